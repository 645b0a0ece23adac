//! The result of checking a recorded run against its model.

use std::fmt;

use serde::{Serialize, Serializer};
use tine_lts::Limit;
use tine_report::{Answers, Colour, Diagnostic, LocalState, Note, PropertyKind, Verdict, render};

use super::Conform;
use crate::model::Model;

/// It displays as the text that `tine conform` prints.
#[derive(Clone, Debug)]
pub struct Conformance {
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if there is an error.
    pub(super) result: Option<Judgement>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Judgement {
    pub file: String,
    pub trace_file: String,
    pub target: String,
    pub kind: &'static str,
    pub verdict: Verdict,
    /// The number of events that fitted.
    #[serde(serialize_with = "as_text")]
    pub events: u64,
    #[serde(serialize_with = "as_text")]
    pub passed_over: u64,
    #[serde(flatten)]
    pub conclusion: Conclusion,
    /// The asserts that were monitored.
    pub asserts: Vec<String>,
    #[serde(skip)]
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub(super) enum Conclusion {
    WholeRun,
    /// Nothing says where the run ended: the trace is a list of labels, or is accepted as a prefix.
    Prefix,
    Rejected {
        #[serde(flatten)]
        at: Position,
        refusers: Vec<Refuser>,
        /// If no process refuses, the action that has priority.
        yields_to: Option<String>,
        allowed: Vec<String>,
        /// The limit on states was met before every action had been tried.
        allowed_is_partial: bool,
    },
    /// Every run that fits fails.
    Violation {
        /// `None` if the model starts in ERROR.
        #[serde(flatten)]
        at: Option<Position>,
        violations: Vec<Violation>,
    },
    /// Some runs that fit fail, and some do not.
    PossibleViolation {
        violations: Vec<Violation>,
    },
    Empty,
    Truncated,
    Gap {
        line: u64,
        number_due: u64,
        number_found: u64,
    },
    Limit {
        reason: String,
    },
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Position {
    pub event: Event,
    /// The last few events that fitted.
    pub after: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Event {
    pub seq: u64,
    pub line: u64,
    pub action: String,
    pub by: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Refuser {
    #[serde(flatten)]
    pub at: LocalState,
    /// The text of its line.
    pub source: Option<String>,
    /// What it offers there, whether or not others do.
    pub allowed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Violation {
    /// An assert, or an error.
    pub kind: PropertyKind,
    /// The assert or `property` process.
    pub property: Option<String>,
    /// The process that goes into ERROR.
    pub process: Option<String>,
    pub line: Option<u32>,
    /// For an assert, its part that fails.
    pub instance: Option<String>,
    pub formula: Option<String>,
    /// For a possible violation: how many observed events it takes.
    pub within_events: Option<u64>,
}

impl Conclusion {
    pub fn limit(limit: &Limit) -> Conclusion {
        Conclusion::Limit { reason: limit.to_string() }
    }

    fn verdict(&self) -> Verdict {
        match self {
            Conclusion::WholeRun | Conclusion::Prefix => Verdict::Holds,
            Conclusion::Rejected { .. } | Conclusion::Violation { .. } => Verdict::Violated,
            _ => Verdict::Unknown,
        }
    }
}

impl Judgement {
    pub fn new(
        model: &Model,
        target: &str,
        conform: &Conform,
        conclusion: Conclusion,
    ) -> Judgement {
        Judgement {
            file: model.name().to_owned(),
            trace_file: conform.trace_name.clone(),
            target: target.to_owned(),
            kind: "conform",
            verdict: conclusion.verdict(),
            events: 0,
            passed_over: 0,
            conclusion,
            asserts: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn ending_in(self, conclusion: Conclusion) -> Judgement {
        Judgement { verdict: conclusion.verdict(), conclusion, ..self }
    }
}

impl Conformance {
    pub fn is_whole_run(&self) -> bool {
        matches!(self.result, Some(Judgement { conclusion: Conclusion::WholeRun, .. }))
    }

    pub fn verdict(&self) -> Verdict {
        self.result.as_ref().map_or(Verdict::Unknown, |result| result.verdict)
    }

    pub fn target(&self) -> Option<&str> {
        self.result.as_ref().map(|result| &*result.target)
    }

    pub fn events(&self) -> u64 {
        self.result.as_ref().map_or(0, |result| result.events)
    }

    pub fn failed_event(&self) -> Option<u64> {
        match &self.result.as_ref()?.conclusion {
            Conclusion::Rejected { at, .. } | Conclusion::Violation { at: Some(at), .. } => {
                Some(at.event.seq)
            }
            _ => None,
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.result.iter().flat_map(|result| &result.notes).map(|note| note.message.clone())
    }

    pub fn has_errors(&self) -> bool {
        self.result.is_none()
    }

    pub fn to_json(&self) -> String {
        let notes = self.result.as_ref().map_or(&[][..], |result| &result.notes);
        tine_report::to_json(&self.diagnostics, Answers::Results(self.result.as_slice()), notes)
    }

    pub fn failed(diagnostics: Vec<Diagnostic>) -> Conformance {
        Conformance { diagnostics, result: None }
    }

    pub fn text(&self, colour: Colour) -> String {
        self.result.as_ref().map(|result| super::render::text(result, colour)).unwrap_or_default()
    }
}

impl fmt::Display for Conformance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&render::diagnostics(&self.diagnostics, Colour::Off))?;
        f.write_str(&self.text(Colour::Off))
    }
}

fn as_text<S: Serializer>(count: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(count)
}
