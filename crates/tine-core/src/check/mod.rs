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

use std::collections::HashSet;

use itertools::Itertools;
use tine_check::Answer;
use tine_compile::Failure;
use tine_lts::{Budget, Limit, dotted};
use tine_report::{Diagnostic, Finding, PropertyKind, Report, counted};

pub use self::marking::Marking;
use self::target::TargetChecker;
use crate::model::Model;
use crate::names::AssertScope;
use crate::questions::{Questions, prefixes};
use crate::request::Request;

pub fn check(model: &Model, request: &Request, budget: Budget) -> Report {
    if request.expect {
        return expect::run(model, request, budget);
    }
    check_compiled(model, &model.compile_within(budget), request, budget)
}

fn check_compiled(
    model: &Model,
    compiled: &tine_compile::Model,
    request: &Request,
    budget: Budget,
) -> Report {
    let mut report = Report::default();
    report.diagnose(model.locate(compiled.diagnostics()));
    let selection = match compiled.select(&request.targets) {
        Ok(selection) => selection,
        Err(failure) => {
            let usage =
                |limit: Limit| vec![Diagnostic::usage(Some(model.name()), limit.to_string())];
            report.diagnose(model.diagnose(failure).unwrap_or_else(usage));
            report.drop_repeats();
            return report;
        }
    };
    let questions = Questions::new(request, compiled).within(request.part);
    if let Some(refusal) = too_many_results(model, &questions, selection.targets.len(), budget) {
        report.diagnose([refusal]);
        return report;
    }
    let settings = request.settings(budget);
    let scope = AssertScope::new(compiled, &selection.targets, budget);
    let mut checker = TargetChecker::new(model, request, &questions, &scope, settings, report);
    selection.targets.iter().for_each(|target| checker.check(target));
    let mut report = checker.finish();
    if let Err(Failure::Limit(limit)) = compiled.validate() {
        return unread(model, request, &selection.targets[0], limit, report.results);
    }

    omissions::report(model, compiled, &selection, &questions, &mut report);
    if request.part.is_none() {
        report.require_a_result(model.name());
    }
    report.put_in_order(&selection.targets);
    report
}

/// Even a verdict of "unknown" takes memory, and a large file can ask for millions.
fn too_many_results(
    model: &Model,
    questions: &Questions,
    targets: usize,
    budget: Budget,
) -> Option<Diagnostic> {
    /// Fewer always fit.
    const MANY: usize = 100_000;
    /// A growing list doubles, and a result is copied and drawn.
    const COPIES: usize = 4;
    let count = targets.saturating_mul(2 + questions.progress.len()) + questions.asserts.len();
    let is_too_many =
        count > MANY && budget.afford::<[Finding; COPIES]>(count) == Err(Limit::Memory);
    is_too_many.then(|| {
        let message = format!("there is no room in memory for its {}", counted(count, "result"));
        let help = "choose some with --target, --only or --property".to_owned();
        Diagnostic::usage(Some(model.name()), message).with_help(help)
    })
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
    let answered = results.iter().filter_map(Finding::property);
    let answered: HashSet<_> = answered.flat_map(prefixes).map(str::to_owned).collect();
    let open = request.properties.iter().filter(|name| !answered.contains(&dotted(name)));
    results.extend(open.unique().map(|name| unknown(PropertyKind::Assert, Some(name.clone()))));
    if results.is_empty() {
        results.extend(request.kinds.iter().map(|&kind| unknown(kind, None)));
    }
    Report { results, ..Report::default() }
}
