//! The one way in to the reachability engines.

use num_bigint::BigUint;
use tine_lts::{Budget, Goal, Limit, Network, Search};

use crate::{Engine, Outcome, Run, Verdict};

/// How to search.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub budget: Budget<'a>,
}

impl<'a> Settings<'a> {
    pub fn new(budget: Budget<'a>) -> Self {
        Settings { budget }
    }
}

/// For each goal, whether some run meets it, which is a violation.
pub fn reach(network: &Network, goals: &[Goal], settings: Settings) -> Vec<Outcome<Run>> {
    let found = Search::new(network).goals(goals).run(settings.budget);
    let outcome = |(goal, run): (&Goal, Option<Vec<_>>)| {
        let verdict = match (run, &found.limit) {
            (Some(steps), _) => {
                assert!(goal.is_met_by_run(network, &steps), "a counterexample does not replay");
                Verdict::Violated(Run { steps, shortest: true })
            }
            (None, Some(limit)) => Verdict::Unknown(limit.clone().into()),
            (None, None) => Verdict::Holds,
        };
        let transitions = found.transitions.map(BigUint::from);
        Outcome { transitions, ..Outcome::explicit(verdict, found.states) }
    };
    goals.iter().zip(found.runs).map(outcome).collect()
}

/// The exact size of a finished LTS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    pub states: BigUint,
    pub transitions: BigUint,
    pub engine: Engine,
}

pub fn count(network: &Network, settings: Settings) -> Result<Size, Limit> {
    let found = Search::new(network).exhaustive().run(settings.budget);
    if let Some(limit) = found.limit {
        return Err(limit);
    }
    let transitions = found.transitions.expect("an exhaustive search counts transitions").into();
    Ok(Size { states: found.states.into(), transitions, engine: Engine::Explicit })
}
