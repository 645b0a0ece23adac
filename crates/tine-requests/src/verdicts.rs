//! Checks, in the words of `tine check`.

use serde::Deserialize;
use serde_json::{Value, json};
use tine_check::Engines;
use tine_core::{Model, Request};
use tine_logic::Fairness;
use tine_lts::Budget;
use tine_report::{Finding, PropertyKind, counted, render};

use crate::counterexample::Counterexample;
use crate::environment::{Environment, time_limit};
use crate::problems::{is_fault_of_overrides, problems};
use crate::refusal::Answer;
use crate::subject::Subject;
use crate::wording::for_page;

#[derive(Deserialize)]
pub(crate) struct Call {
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
    /// Deadlock and ERROR, by a visit to every state. The page's benchmark times this.
    Exhaustive,
}

pub(crate) fn check(request: Call, environment: &dyn Environment) -> Answer {
    let model = request.subject.into_model(environment)?;
    let (kinds, fairness) = match request.scope {
        Scope::Declared => (Vec::new(), Vec::new()),
        Scope::Progress => {
            use PropertyKind::{Assert, Deadlock, Error, Progress};
            (vec![Deadlock, Error, Progress, Assert], Vec::new())
        }
        Scope::Fairness => (vec![PropertyKind::Assert], Fairness::ALL.to_vec()),
        Scope::Exhaustive => (vec![PropertyKind::Deadlock, PropertyKind::Error], Vec::new()),
    };
    let optional = Some(request.optional.trim()).filter(|labels| !labels.is_empty());
    let optional = Vec::from_iter(optional.map(|labels| format!("{{{labels}}}")));
    let mut check =
        Request { targets: vec![request.target], kinds, fairness, optional, ..Request::default() };
    if matches!(request.scope, Scope::Exhaustive) {
        (check.engine, check.unreduced) = (Engines::Explicit, true);
    }
    environment.limited(time_limit(request.asked), &mut |budget| Ok(report(&model, &check, budget)))
}

fn report(model: &Model, check: &Request, budget: Budget) -> Value {
    let mut report = tine_core::check(model, check, budget);
    if !check.fairness.is_empty() && model.compile_within(budget).asserts().next().is_none() {
        // The page asks for the table of every model, and says itself that this one is empty.
        report.diagnostics.retain(|each| each.line().is_some());
    }
    let results = report.results.iter().map(|it| result(it, &report.results));
    let target = check.targets.first().map(String::as_str);
    json!({
        "verdict": report.verdict(),
        "results": results.collect::<Value>(),
        "notes": report.notes.iter().map(|note| for_page(&note.message)).collect::<Value>(),
        "problems": problems(model, &report.diagnostics),
        "blames_constants": report.results.is_empty() && report.has_errors() && is_fault_of_overrides(model, target, budget),
    })
}

fn result(finding: &Finding, siblings: &[Finding]) -> Value {
    let (headline, evidence) = render::headline_and_details(finding, siblings);
    json!({
        "kind": finding.kind,
        "property": finding.property,
        "fairness": finding.fairness,
        "verdict": finding.verdict,
        "states": counted(&finding.states, "state"),
        "transitions": finding.transitions.as_ref().map(|it| counted(it, "transition")),
        "steps": finding.trace.as_ref().map(|_| finding.steps.len()),
        "counterexample": finding.trace.as_ref().map(|_| Counterexample::of(finding)),
        "reason": finding.reason,
        "headline": headline,
        "evidence": evidence.iter().map(|line| for_page(line)).collect::<Value>(),
    })
}
