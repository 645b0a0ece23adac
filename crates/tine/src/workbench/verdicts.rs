//! Checks, in the words of `tine check`.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::refusal::Answer;
use super::subject::Subject;
use super::{Workbench, analysis};
use crate::report::Finding;
use crate::{Check, Fairness, Limits, Model, PropertyKind, render};

/// A check that nobody asked for should not fill the machine's memory while they are away.
const UNASKED_TIME: Duration = Duration::from_secs(15);

/// Kept so that a counterexample can be replayed.
pub(super) struct Checked {
    pub model: Model,
    pub findings: Vec<Finding>,
}

#[derive(Deserialize)]
pub(super) struct Request {
    subject: Subject,
    target: String,
    scope: Scope,
    /// Actions that fairness never forces, as an FSP label or set.
    #[serde(default)]
    optional: String,
    /// The user pressed a button for it, and did not just stop typing.
    asked: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Declared,
    /// With the default progress property too.
    Progress,
    /// Each assert under each kind of fairness.
    Fairness,
}

pub(super) fn check(workbench: &Workbench, request: Request, limits: &Limits) -> Answer {
    let model = request.subject.into_model(workbench)?;
    let limits = if request.asked { limits.clone() } else { limits.clone().within(UNASKED_TIME) };
    let check = Check::new().target(request.target).limits(limits);
    let check = match request.scope {
        Scope::Declared => check,
        Scope::Progress => {
            let kinds = [
                PropertyKind::Deadlock,
                PropertyKind::Error,
                PropertyKind::Progress,
                PropertyKind::Assert,
            ];
            kinds.into_iter().fold(check, Check::only)
        }
        Scope::Fairness => {
            Fairness::ALL.iter().copied().fold(check.only(PropertyKind::Assert), Check::fairness)
        }
    };
    let check = match request.optional.trim() {
        "" => check,
        labels => check.optional(format!("{{{labels}}}")),
    };
    let mut report = check.run(&model);
    if matches!(request.scope, Scope::Fairness) && model.compile().asserts().next().is_none() {
        // The page asks for the table of every model, and says itself that this one is empty.
        report.diagnostics.retain(|each| each.line().is_some());
    }
    let results: Value = report.results.iter().map(|it| result(it, &report.results)).collect();
    let notes: Value = report.notes.iter().map(|note| note.message.as_str()).collect();
    let (verdict, problems) = (report.verdict(), analysis::problems(&model, &report.diagnostics));
    let number = workbench.reports.put(Checked { model, findings: report.results });
    Ok(json!({
        "report": number,
        "verdict": verdict,
        "results": results,
        "notes": notes,
        "problems": problems,
    }))
}

fn result(finding: &Finding, siblings: &[Finding]) -> Value {
    let (headline, evidence) = render::account(finding, siblings);
    json!({
        "kind": finding.kind,
        "property": finding.property,
        "fairness": finding.fairness,
        "verdict": finding.verdict,
        "states": render::counted(&finding.states, "state"),
        "transitions": finding.transitions.as_ref().map(|it| render::counted(it, "transition")),
        "steps": finding.trace.as_ref().map(|_| finding.steps.len()),
        "headline": headline,
        "evidence": evidence,
    })
}
