//! The verdict on one property of one target.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tine_check::{Answer, Unknown};
use tine_compile::Precision;
use tine_logic::Fairness;
use tine_lts::{Limit, Step};

use crate::advice::advice;
use crate::evidence::{Change, Evidence, OtherModes, StepNote};
use crate::page::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Holds,
    Violated,
    /// The search did not finish, or cannot decide.
    Unknown,
}

/// A kind of property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PropertyKind {
    Deadlock,
    /// A `property` process, or any other way into ERROR.
    Error,
    Progress,
    Assert,
    /// A run that satisfies an assert. It holds if there is one.
    Witness,
}

/// One result, with its evidence. Its serialised form is the JSON, and what a worker sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub file: String,
    /// The values that a sweep gave.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub defines: BTreeMap<String, String>,
    pub target: String,
    pub kind: PropertyKind,
    pub property: Option<String>,
    pub fairness: Option<Fairness>,
    pub verdict: Verdict,
    /// What a comment in the model expects, if that was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Verdict>,
    /// The values that the expectation's `-D` gave.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub expected_with: BTreeMap<String, String>,
    /// Why the verdict is unknown.
    pub reason: Option<String>,
    /// If it is unknown: no run of this many steps or fewer is a violation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe_depth: Option<usize>,
    /// If it is unknown: what would be likely to settle it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    pub engine: Cow<'static, str>,
    pub states: String,
    /// Known only if `states` is all of the finished LTS.
    pub transitions: Option<String>,
    pub trace: Option<Vec<String>>,
    pub cycle: Option<Vec<String>>,
    pub shortest: bool,
    pub evidence: Option<Evidence>,
    /// For a liveness assert, its verdicts under the other kinds of fairness, if they were cheap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_modes: Option<OtherModes>,
    /// A note for each step of the trace and then of the cycle.
    pub step_notes: Vec<StepNote>,
    /// What each of those steps changes.
    pub step_changes: Vec<Vec<Change>>,
    /// It is an ERROR that was not asked about, and that cut the search for another result short.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unasked: bool,
    /// The same steps in the network that was judged, for a replay on the same machine.
    #[serde(skip)]
    pub steps: Vec<Step>,
    #[serde(skip)]
    pub judged_on: JudgedOn,
    /// It is unknown because an internal consistency check failed.
    #[serde(skip)]
    pub is_internal_error: bool,
}

/// Which of a target's networks a result is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum JudgedOn {
    /// As it is written, before its own modifiers.
    #[default]
    Target,
    FinishedTarget,
    System(Precision),
    FinishedSystem(Precision),
    /// The system with just this one of the target's `property` definitions.
    SystemWith(usize),
}

impl Finding {
    pub fn property(&self) -> Option<&str> {
        self.property.as_deref()
    }

    /// Those of its expectation, each after a space.
    pub(crate) fn flags(&self) -> String {
        self.expected_with.iter().map(|(name, value)| format!(" -D {name}={value}")).collect()
    }

    pub fn trace(&self) -> Option<&[String]> {
        self.trace.as_deref()
    }

    pub fn cycle(&self) -> Option<&[String]> {
        self.cycle.as_deref()
    }

    /// Given one assert's results in order of increasing fairness, the one whose run is shown. The
    /// fairest run is preferred, but a probabilistic one only if it has detours.
    pub fn most_informative<'a>(
        mut findings: impl DoubleEndedIterator<Item = &'a Finding> + Clone,
    ) -> Option<&'a Finding> {
        let adds_something = |finding: &&Finding| {
            finding.fairness != Some(Fairness::Probabilistic)
                || matches!(&finding.evidence, Some(Evidence::Assert(it)) if !it.detours.is_empty())
        };
        findings.clone().rfind(adds_something).or_else(|| findings.next())
    }

    /// The verdict; or if one was expected, whether that expectation holds.
    pub fn outcome(&self) -> Verdict {
        match self.expected {
            Some(expected) if expected == self.verdict => Verdict::Holds,
            Some(_) if self.verdict != Verdict::Unknown => Verdict::Violated,
            _ => self.verdict,
        }
    }

    /// Makes the verdict unknown, because a search that had to confirm it met a limit.
    pub fn give_up(&mut self, limit: &Limit) {
        (self.verdict, self.reason) = (Verdict::Unknown, Some(limit.to_string()));
        (self.safe_depth, self.advice) = (None, advice(limit, None));
    }

    /// Why it is unknown, and what the search had learnt by then.
    pub fn why_unknown(&self) -> Option<String> {
        let reason = self.reason.as_ref()?;
        let Some(depth) = self.safe_depth else { return Some(reason.clone()) };
        let (steps, states) = (counted(depth, "step"), counted(&self.states, "state"));
        Some(format!("{reason}; no violation within {steps}, after {states}"))
    }

    /// The finding for an answer, without its evidence.
    pub fn new<E>(
        file: &str,
        target: &str,
        kind: PropertyKind,
        property: Option<String>,
        answer: &Answer<E>,
    ) -> Finding {
        let (verdict, reason) = match &answer.verdict {
            tine_check::Verdict::Holds => (Verdict::Holds, None),
            tine_check::Verdict::Violated(_) => (Verdict::Violated, None),
            tine_check::Verdict::Unknown(why) => (Verdict::Unknown, Some(why.to_string())),
        };
        let limit = match &answer.verdict {
            tine_check::Verdict::Unknown(Unknown::Limit(limit)) => Some(limit),
            _ => None,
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
            expected_with: BTreeMap::new(),
            reason,
            safe_depth: limit.and(answer.horizon).map(|horizon| horizon.steps),
            advice: limit.and_then(|limit| advice(limit, answer.horizon)),
            engine: answer.engine.into(),
            states: answer.states.to_string(),
            transitions: answer.transitions.as_ref().map(ToString::to_string),
            trace: None,
            cycle: None,
            shortest: false,
            evidence: None,
            other_modes: None,
            unasked: false,
            steps: Vec::new(),
            judged_on: JudgedOn::Target,
            is_internal_error: matches!(
                answer.verdict,
                tine_check::Verdict::Unknown(Unknown::InternalError(_))
            ),
            step_notes: Vec::new(),
            step_changes: Vec::new(),
        }
    }
}
