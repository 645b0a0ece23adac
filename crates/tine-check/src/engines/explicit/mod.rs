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
use tine_explore::Search;
use tine_lts::{Budget, Findings, Goal, Network};

pub use self::liveness::Liveness;
pub use self::progress::check_progress_of;
use crate::answer::{Answer, Verdict};
use crate::evidence::Run;

/// For each goal, a shortest run that meets it.
pub(crate) fn search(network: &Network, goals: &[Goal], budget: Budget) -> Vec<Answer<Run>> {
    let Findings { runs, states, transitions, limit } =
        Search::new(network).goals(goals).run(budget);
    let answer = |run| {
        let verdict = match (run, &limit) {
            (Some(steps), _) => Verdict::Violated(Run { steps, shortest: true }),
            (None, Some(limit)) => Verdict::Unknown(limit.clone().into()),
            (None, None) => Verdict::Holds,
        };
        Answer { transitions: transitions.map(BigUint::from), ..Answer::explicit(verdict, states) }
    };
    runs.into_iter().map(answer).collect()
}
