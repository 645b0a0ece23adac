//! The object that `--format json` prints. `docs/report.schema.json` describes it.

use serde::Serialize;

use crate::comparison::Comparison;
use crate::diagnostic::{Diagnostic, Facts};
use crate::finding::Finding;
use crate::report::{Note, Report};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Answers<'a, T> {
    /// Verdicts.
    Results(&'a [T]),
    /// Sizes, from `tine show`.
    Targets(&'a [T]),
    /// Figures, from `tine odds`.
    Odds(&'a [T]),
}

pub fn to_json<T: Serialize>(
    diagnostics: &[Diagnostic],
    answers: Answers<T>,
    notes: &[Note],
) -> String {
    #[derive(Serialize)]
    struct Object<'a, T> {
        schema: u32,
        diagnostics: Vec<&'a Facts>,
        #[serde(flatten)]
        answers: Answers<'a, T>,
        notes: &'a [Note],
    }
    let diagnostics = diagnostics.iter().map(|each| &each.facts).collect();
    serde_json::to_string(&Object { schema: SCHEMA, diagnostics, answers, notes })
        .expect("every key is a string")
}

impl Report {
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Each<'a> {
            Finding(&'a Finding),
            Comparison(&'a Comparison),
        }
        let findings = self.results.iter().map(Each::Finding);
        let all: Vec<_> = findings.chain(self.comparisons.iter().map(Each::Comparison)).collect();
        to_json(&self.diagnostics, Answers::Results(&all), &self.notes)
    }
}
