//! The verdict on one property of one target.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tine_check::Outcome;
use tine_lts::Step;

use super::{Evidence, OtherModes, StepNote};
use crate::Fairness;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Holds,
    Violated,
    /// The search did not finish, or cannot decide.
    Unknown,
}

/// A kind of property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    Deadlock,
    /// A `property` process, or any other way into ERROR.
    Error,
    Progress,
    Assert,
    /// A run that satisfies an assert. It holds if there is one.
    Witness,
}

/// The verdict on one property of one target, with its evidence.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub(crate) file: String,
    /// The values that a sweep gave.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) defines: BTreeMap<String, String>,
    pub(crate) target: String,
    pub(crate) kind: Kind,
    pub(crate) property: Option<String>,
    pub(crate) fairness: Option<&'static str>,
    pub(crate) verdict: Verdict,
    /// What a comment in the model expects, if that was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expected: Option<Verdict>,
    /// Why the verdict is unknown.
    pub(crate) reason: Option<String>,
    pub(crate) engine: &'static str,
    pub(crate) states: String,
    /// Known only if `states` is all of the finished LTS.
    pub(crate) transitions: Option<String>,
    pub(crate) trace: Option<Vec<String>>,
    pub(crate) cycle: Option<Vec<String>>,
    pub(crate) shortest: bool,
    pub(crate) evidence: Option<Evidence>,
    /// Of a liveness assert, where they cost next to nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) other_modes: Option<OtherModes>,
    /// The trace and then the cycle, as steps of the network that was judged.
    #[serde(skip)]
    pub(crate) steps: Vec<Step>,
    /// For each of those steps, what its label does not tell.
    #[serde(skip)]
    pub(crate) step_notes: Vec<StepNote>,
}

impl Finding {
    pub fn target(&self) -> &str {
        &self.target
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The name of the assert, progress property or `property` process.
    pub fn property(&self) -> Option<&str> {
        self.property.as_deref()
    }

    /// What a liveness assert or a witness was judged under.
    pub fn fairness(&self) -> Option<Fairness> {
        Fairness::ALL.iter().copied().find(|each| Some(each.mode().name()) == self.fairness)
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The labels of a run that shows the violation, in dotted form.
    pub fn trace(&self) -> Option<&[String]> {
        self.trace.as_deref()
    }

    /// The labels that repeat for ever after the trace.
    pub fn cycle(&self) -> Option<&[String]> {
        self.cycle.as_deref()
    }

    /// The verdict; or if one was expected, whether that expectation holds.
    pub(crate) fn outcome(&self) -> Verdict {
        match self.expected {
            Some(expected) if expected == self.verdict => Verdict::Holds,
            Some(_) if self.verdict != Verdict::Unknown => Verdict::Violated,
            _ => self.verdict,
        }
    }

    /// The outcome without its evidence.
    pub(crate) fn new<E>(
        (file, target): (&str, &str),
        kind: Kind,
        property: Option<String>,
        outcome: &Outcome<E>,
    ) -> Finding {
        let (verdict, reason) = match &outcome.verdict {
            tine_check::Verdict::Holds => (Verdict::Holds, None),
            tine_check::Verdict::Violated(_) => (Verdict::Violated, None),
            tine_check::Verdict::Unknown(why) => (Verdict::Unknown, Some(why.to_string())),
        };
        Finding {
            file: file.to_owned(),
            defines: BTreeMap::new(),
            target: target.to_owned(),
            kind,
            property,
            fairness: None,
            verdict,
            expected: None,
            reason,
            engine: outcome.engine.name(),
            states: outcome.states.to_string(),
            transitions: outcome.transitions.as_ref().map(ToString::to_string),
            trace: None,
            cycle: None,
            shortest: false,
            evidence: None,
            other_modes: None,
            steps: Vec::new(),
            step_notes: Vec::new(),
        }
    }
}
