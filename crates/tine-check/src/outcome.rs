//! The answer to one question about one network.

use std::fmt;

use num_bigint::BigUint;
use tine_lts::{Limit, Step};

#[derive(Clone, Debug)]
pub struct Outcome<Evidence> {
    pub verdict: Verdict<Evidence>,
    pub engine: Engine,
    /// How many states the search visited.
    pub states: BigUint,
    /// The finished LTS's transitions, if the search saw all of it and counted them.
    pub transitions: Option<BigUint>,
}

impl<Evidence> Outcome<Evidence> {
    /// For a search that could not even start.
    pub fn unknown(why: impl Into<Unknown>) -> Self {
        Outcome::explicit(Verdict::Unknown(why.into()), 0)
    }

    pub fn explicit(verdict: Verdict<Evidence>, states: u64) -> Self {
        Outcome { verdict, engine: Engine::Explicit, states: states.into(), transitions: None }
    }

    pub fn map<Other>(self, explain: impl FnOnce(Evidence) -> Other) -> Outcome<Other> {
        let verdict = match self.verdict {
            Verdict::Holds => Verdict::Holds,
            Verdict::Violated(evidence) => Verdict::Violated(explain(evidence)),
            Verdict::Unknown(why) => Verdict::Unknown(why),
        };
        Outcome { verdict, engine: self.engine, states: self.states, transitions: self.transitions }
    }
}

/// A search that did not finish never says [`Verdict::Holds`].
#[derive(Clone, Debug)]
pub enum Verdict<Evidence> {
    Holds,
    Violated(Evidence),
    Unknown(Unknown),
}

impl<Evidence> Verdict<Evidence> {
    pub fn holds(&self) -> bool {
        matches!(self, Verdict::Holds)
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        match self {
            Verdict::Violated(evidence) => Some(evidence),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unknown {
    Limit(Limit),
    /// No run that avoids ERROR breaks the property, but what a run does after ERROR is undefined.
    ErrorIsReachable,
}

impl From<Limit> for Unknown {
    fn from(limit: Limit) -> Self {
        Unknown::Limit(limit)
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unknown::Limit(limit) => limit.fmt(f),
            Unknown::ErrorIsReachable => {
                f.write_str("ERROR is reachable, and no run that avoids it is a violation")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Explicit,
    Reduced,
    Symbolic,
    Hunt,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Engine::Explicit => "explicit",
            Engine::Reduced => "reduced",
            Engine::Symbolic => "symbolic",
            Engine::Hunt => "hunt",
        }
    }
}

/// A finite run from the initial state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub steps: Vec<Step>,
    /// No shorter run would do, and this one does not depend on the number of threads.
    pub shortest: bool,
}
