//! A report on its way from a worker: the JSON, and what else it takes to print it as text.

use serde::{Deserialize, Serialize};
use tine_check::Engine;
use tine_lts::{RuleId, StateId, Step};

use super::{
    Diagnostic, Evidence, Finding, Kind, Note, OtherModes, Report, Severity, StepNote, Verdict,
};
use crate::Fairness;

#[derive(Serialize, Deserialize)]
pub(crate) struct Parcel {
    json: String,
    /// Each diagnostic, with its excerpt.
    drawn: Vec<String>,
    runs: Vec<Unprinted>,
}

/// What the JSON leaves out of a result.
#[derive(Serialize, Deserialize)]
struct Unprinted {
    /// Each step's rule and targets.
    steps: Vec<(u32, Vec<u32>)>,
    step_notes: Vec<StepNote>,
    detour_notes: Vec<Vec<StepNote>>,
}

#[derive(Deserialize)]
struct Json {
    diagnostics: Vec<JsonDiagnostic>,
    results: Vec<JsonFinding>,
    notes: Vec<Note>,
}

#[derive(Deserialize)]
struct JsonDiagnostic {
    severity: Severity,
    code: String,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    message: String,
    help: Option<String>,
}

#[derive(Deserialize)]
struct JsonFinding {
    file: String,
    target: String,
    kind: Kind,
    property: Option<String>,
    fairness: Option<String>,
    verdict: Verdict,
    expected: Option<Verdict>,
    reason: Option<String>,
    engine: String,
    states: String,
    transitions: Option<String>,
    trace: Option<Vec<String>>,
    cycle: Option<Vec<String>>,
    shortest: bool,
    evidence: Option<Evidence>,
    other_modes: Option<JsonModes>,
}

#[derive(Deserialize)]
struct JsonModes {
    holds: Vec<String>,
    violated: Vec<String>,
}

impl Parcel {
    pub fn pack(report: &Report) -> Parcel {
        let unprinted = |finding: &Finding| {
            let detours = match &finding.evidence {
                Some(Evidence::Assert(evidence)) => &evidence.detours[..],
                _ => &[],
            };
            let numbers = |step: &Step| (step.rule.0, step.targets.iter().map(|it| it.0).collect());
            Unprinted {
                steps: finding.steps.iter().map(numbers).collect(),
                step_notes: finding.step_notes.clone(),
                detour_notes: detours.iter().map(|detour| detour.notes.clone()).collect(),
            }
        };
        Parcel {
            json: report.to_json(),
            drawn: report.diagnostics.iter().map(Diagnostic::to_string).collect(),
            runs: report.results.iter().map(unprinted).collect(),
        }
    }

    pub fn unpack(self) -> serde_json::Result<Report> {
        let Json { diagnostics, results, notes } = serde_json::from_str(&self.json)?;
        Ok(Report {
            diagnostics: diagnostics.into_iter().zip(self.drawn).map(diagnostic).collect(),
            results: results.into_iter().zip(self.runs).map(finding).collect(),
            notes,
        })
    }
}

fn diagnostic((json, drawn): (JsonDiagnostic, String)) -> Diagnostic {
    let JsonDiagnostic { severity, code, file, line, column, message, help } = json;
    let (code, drawn) = (code.into(), Some(drawn));
    Diagnostic { severity, code, file, line, column, message, help, excerpt: None, drawn }
}

fn finding((mut json, run): (JsonFinding, Unprinted)) -> Finding {
    let mode = |name: &String| {
        Fairness::ALL.iter().map(|each| each.mode().name()).find(|known| known == name)
    };
    let modes = |names: &[String]| names.iter().filter_map(mode).collect();
    let engines = [Engine::Reduced, Engine::Symbolic, Engine::Hunt];
    let engine = engines.into_iter().find(|engine| engine.name() == json.engine);
    let step = |(rule, targets): (u32, Vec<u32>)| Step {
        rule: RuleId(rule),
        targets: targets.into_iter().map(StateId).collect(),
    };
    if let Some(Evidence::Assert(evidence)) = &mut json.evidence {
        evidence
            .detours
            .iter_mut()
            .zip(run.detour_notes)
            .for_each(|(detour, notes)| detour.notes = notes);
    }
    Finding {
        file: json.file,
        defines: Default::default(),
        target: json.target,
        kind: json.kind,
        property: json.property,
        fairness: json.fairness.as_ref().and_then(mode),
        verdict: json.verdict,
        expected: json.expected,
        reason: json.reason,
        engine: engine.unwrap_or(Engine::Explicit).name(),
        states: json.states,
        transitions: json.transitions,
        trace: json.trace,
        cycle: json.cycle,
        shortest: json.shortest,
        evidence: json.evidence,
        other_modes: json.other_modes.map(|other| OtherModes {
            holds: modes(&other.holds),
            violated: modes(&other.violated),
        }),
        steps: run.steps.into_iter().map(step).collect(),
        step_notes: run.step_notes,
    }
}
