//! Checks a model: from its text and a request to a report.

mod asserts;
mod directives;
mod expect;
#[cfg(test)]
mod laws;
mod marking;
mod omissions;
mod safety;
mod target;

use tine_check::{Answer, Settings};
use tine_compile::Failure;
use tine_lts::{Budget, Limit};
use tine_report::{Diagnostic, Finding, PropertyKind, Report};

use self::asserts::Asserts;
pub use self::marking::Marking;
use self::omissions::property_processes;
use self::target::TargetChecker;
use crate::model::Model;
use crate::names::AssertScope;
use crate::questions::{Questions, covers};
use crate::request::Request;

pub fn check(model: &Model, request: &Request, budget: Budget) -> Report {
    if request.expect {
        return expect::run(model, request, budget);
    }
    let compiled = model.compile_within(budget);
    let mut report = Report::default();
    report.diagnose(model.locate(compiled.diagnostics()));
    let selection = match compiled.select(&request.targets) {
        Ok(selection) => selection,
        Err(failure) => {
            let usage =
                |limit: Limit| vec![Diagnostic::usage(Some(model.name()), limit.to_string())];
            report.diagnose(model.diagnose(failure).unwrap_or_else(usage));
            return report;
        }
    };
    let questions = Questions::new(request, &compiled).within(request.part);
    let settings =
        Settings::new(budget).with_engines(request.engine).with_reduction(!request.unreduced);
    let scope = AssertScope::new(&compiled, &selection.targets, budget);
    let asserts = Asserts::new(model, request, &questions, &scope, budget, &mut report);
    let mut checker = TargetChecker {
        model,
        compiled: &compiled,
        questions: &questions,
        scope: &scope,
        asserts,
        settings,
        report,
        saw_all_targets: true,
    };
    selection.targets.iter().for_each(|target| checker.check(target));
    let mut report = checker.finish();
    if let Err(Failure::Limit(limit)) = compiled.validate() {
        return unread(model, request, &selection.targets[0], limit, report.results);
    }

    omissions::report(model, &compiled, &selection, &questions, &mut report);
    if request.part.is_none() {
        report.require_a_result(model.name());
    }
    report.put_in_order(&selection.targets);
    report
}

/// The report on a model that met a limit while it was read. What was asked for may lie in the part
/// that was not read, so it is unknown, and no error.
fn unread(
    model: &Model,
    request: &Request,
    target: &str,
    limit: Limit,
    mut results: Vec<Finding>,
) -> Report {
    let answer = Answer::<()>::unknown(limit);
    let unknown = |kind, name| Finding::new(model.name(), target, kind, name, &answer);
    for name in &request.properties {
        if !results.iter().filter_map(Finding::property).any(|it| covers(name, it)) {
            results.push(unknown(PropertyKind::Assert, Some(name.clone())));
        }
    }
    if results.is_empty() {
        results.extend(request.kinds.iter().map(|&kind| unknown(kind, None)));
    }
    Report { results, ..Report::default() }
}
