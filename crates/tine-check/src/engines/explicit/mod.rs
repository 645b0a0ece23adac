//! The explicit engine, which visits every state breadth-first. Progress and liveness are judged on
//! the whole product.

mod case_graph;
mod end_component;
pub(crate) mod episodes;
mod liveness;
mod paths;
mod progress;
mod region;
mod terminal_sets;

use num_bigint::BigUint;
use tine_lts::Findings;

pub use self::liveness::Liveness;
pub use self::progress::check_progress_of;
use crate::answer::{Answer, EXPLICIT, Verdict};
use crate::evidence::Run;

/// For each goal of a search, a shortest run that meets it.
pub(crate) fn answers(findings: Findings) -> Vec<Answer<Run>> {
    let Findings { runs, states, transitions, horizon, limit } = findings;
    let answer = |run| {
        let verdict = match (run, &limit) {
            (Some(steps), _) => Verdict::Violated(Run { steps, shortest: true }),
            (None, Some(limit)) => Verdict::Unknown(limit.clone().into()),
            (None, None) => Verdict::Holds,
        };
        let transitions = transitions.map(BigUint::from);
        Answer { transitions, horizon, ..Answer::by(EXPLICIT, verdict, states.into()) }
    };
    runs.into_iter().map(answer).collect()
}
