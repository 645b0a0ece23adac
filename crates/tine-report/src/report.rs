//! The results, diagnostics and notes of one check.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::comparison::Comparison;
use crate::diagnostic::{Diagnostic, Severity};
use crate::finding::{Finding, Verdict};

/// Its serialised form is what a worker sends. `to_json` is the form for users.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    pub results: Vec<Finding>,
    /// With a reference solution. In the JSON they are results too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    pub notes: Vec<Note>,
    /// Each target's number of states, where that was asked for.
    pub sizes: BTreeMap<String, String>,
}

/// Something that was left unchecked, and why.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Note {
    pub file: String,
    pub target: Option<String>,
    pub message: String,
}

impl Note {
    pub fn new(file: &str, target: Option<&str>, message: impl Into<String>) -> Note {
        Note { file: file.to_owned(), target: target.map(str::to_owned), message: message.into() }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.target.iter().chain([&self.message]).format(": ").fmt(f)
    }
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error)
    }

    pub fn has_results(&self) -> bool {
        !self.results.is_empty() || !self.comparisons.is_empty()
    }

    /// Violated if any result is; otherwise unknown if any result is, if there is none, or if the
    /// model has errors.
    pub fn verdict(&self) -> Verdict {
        let has = |verdict| {
            self.results.iter().any(|result| result.outcome() == verdict)
                || self.comparisons.iter().any(|each| each.verdict == verdict)
        };
        if has(Verdict::Violated) {
            Verdict::Violated
        } else if has(Verdict::Unknown) || !self.has_results() || self.has_errors() {
            Verdict::Unknown
        } else {
            Verdict::Holds
        }
    }

    /// Reports a usage error if the check has no result and no other error.
    pub fn require_a_result(&mut self, file: &str) {
        if !self.has_results() && !self.has_errors() {
            let message = "nothing was checked: no property of the kinds asked for applies";
            self.diagnose([Diagnostic::usage(Some(file), message)]);
        }
    }

    /// Targets that share a process share its diagnostics. The repeats are dropped only now and
    /// then, so a finished report needs [`Self::drop_repeats`].
    pub fn diagnose(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        let capacity = self.diagnostics.capacity();
        self.diagnostics.extend(diagnostics);
        if self.diagnostics.capacity() > capacity {
            self.drop_repeats();
            self.diagnostics.reserve(self.diagnostics.len());
        }
    }

    pub fn drop_repeats(&mut self) {
        self.diagnostics = self.diagnostics.drain(..).unique_by(Diagnostic::identity).collect();
        self.notes = self.notes.drain(..).unique().collect();
    }

    /// Sorts one model's report, so that its order does not depend on how the check was split into
    /// tasks.
    pub fn put_in_order(&mut self, targets: &[String]) {
        self.drop_repeats();
        let positions: HashMap<_, _> = targets.iter().zip(0..).collect();
        let rank = |name: Option<&String>| {
            let position = name.and_then(|name| positions.get(name).copied());
            (position.unwrap_or(usize::MAX), name.cloned())
        };
        let mut unasked = HashSet::new();
        self.results
            .retain(|it| !it.unasked || unasked.insert((it.target.clone(), it.property.clone())));
        self.results
            .sort_by_cached_key(|it| (rank(Some(&it.target)), it.kind, it.property.is_none()));
        self.notes.sort_by_cached_key(|note| (rank(note.target.as_ref()), note.message.clone()));
        self.diagnostics.sort_by_key(|each| (each.line().unwrap_or(u32::MAX), each.facts.column));
    }

    pub fn append(&mut self, mut other: Report) {
        self.diagnostics.append(&mut other.diagnostics);
        self.results.append(&mut other.results);
        self.comparisons.append(&mut other.comparisons);
        self.notes.append(&mut other.notes);
        self.sizes.append(&mut other.sizes);
    }
}
