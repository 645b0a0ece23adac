//! The answer to one question about one network.

use std::fmt;

use num_bigint::BigUint;
use tine_lts::{Horizon, Limit};

/// The name of the engine that visits every state.
pub(crate) const EXPLICIT: &str = "explicit";

#[derive(Clone, Debug)]
pub struct Answer<Evidence> {
    pub verdict: Verdict<Evidence>,
    /// The name of the engine that answered.
    pub engine: &'static str,
    /// How many states the search visited.
    pub states: BigUint,
    /// The finished LTS's transitions, if the search saw all of it and counted them.
    pub transitions: Option<BigUint>,
    /// If the verdict is unknown, how far a breadth-first search got without a violation.
    pub horizon: Option<Horizon>,
}

impl<Evidence> Answer<Evidence> {
    /// For a search that could not even start.
    pub fn unknown(why: impl Into<Unknown>) -> Self {
        Answer::explicit(Verdict::Unknown(why.into()), 0)
    }

    pub fn explicit(verdict: Verdict<Evidence>, states: u64) -> Self {
        Answer::by(EXPLICIT, verdict, states.into())
    }

    pub(crate) fn by(engine: &'static str, verdict: Verdict<Evidence>, states: BigUint) -> Self {
        Answer { verdict, engine, states, transitions: None, horizon: None }
    }

    /// The same, unless its evidence fails `is_genuine`, which shares no code with the engine.
    pub(crate) fn verified(self, is_genuine: impl FnOnce(&Evidence) -> bool) -> Self {
        match self.verdict.evidence().is_none_or(is_genuine) {
            true => self,
            false => Answer { verdict: Verdict::Unknown(Unknown::BAD_COUNTEREXAMPLE), ..self },
        }
    }

    /// Combines this answer with a second engine's answer to the same question. The second engine's
    /// evidence is preferred. A contradiction is an internal error.
    pub(crate) fn confirmed_by(self, second: Self) -> Self {
        match (&self.verdict, &second.verdict) {
            (Verdict::Holds, Verdict::Holds)
            | (Verdict::Unknown(Unknown::InternalError(_)), _)
            | (_, Verdict::Unknown(Unknown::Limit(_))) => self,
            (Verdict::Violated(_), Verdict::Violated(_))
            | (Verdict::Unknown(Unknown::ErrorIsReachable), Verdict::Unknown(_))
            | (Verdict::Unknown(Unknown::Limit(_)), _) => second,
            _ => Answer { verdict: Verdict::Unknown(Unknown::ENGINES_DISAGREE), ..second },
        }
    }

    pub fn map<Other>(self, explain: impl FnOnce(Evidence) -> Other) -> Answer<Other> {
        let verdict = match self.verdict {
            Verdict::Holds => Verdict::Holds,
            Verdict::Violated(evidence) => Verdict::Violated(explain(evidence)),
            Verdict::Unknown(why) => Verdict::Unknown(why),
        };
        let Answer { engine, states, transitions, horizon, .. } = self;
        Answer { verdict, engine, states, transitions, horizon }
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
    /// An internal consistency check failed. The text says which.
    InternalError(&'static str),
}

impl Unknown {
    pub(crate) const ENGINES_DISAGREE: Unknown = Unknown::InternalError("two engines disagree");
    pub(crate) const BAD_COUNTEREXAMPLE: Unknown =
        Unknown::InternalError("a counterexample does not replay");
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
            Unknown::InternalError(what) => write!(f, "internal error: {what}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_answer_that_contradicts_the_first_is_an_internal_error() {
        let combined = |first: Verdict<u8>, second| {
            Answer::explicit(first, 1).confirmed_by(Answer::explicit(second, 1)).verdict
        };
        let (run, error) = (Verdict::Violated, || Verdict::Unknown(Unknown::ErrorIsReachable));
        for (first, second) in [
            (Verdict::Holds, run(1)),
            (run(1), Verdict::Holds),
            (run(1), error()),
            (error(), Verdict::Holds),
            (Verdict::Unknown(Unknown::ENGINES_DISAGREE), run(1)),
        ] {
            assert!(matches!(combined(first, second), Verdict::Unknown(Unknown::ENGINES_DISAGREE)));
        }
        assert_eq!(combined(run(1), run(2)).evidence(), Some(&2));
        assert_eq!(combined(run(1), Verdict::Unknown(Limit::Memory.into())).evidence(), Some(&1));
        assert!(combined(Verdict::Unknown(Limit::Memory.into()), Verdict::Holds).holds());
    }
}
