//! Marks a submission by a rubric and against a reference solution.
//!
//! The three are compiled apart, and share no name. All that is taken from a submission is the
//! network of each target's system. Every question comes from the rubric or from the reference.

mod actions;
mod properties;
mod reference;
mod rubric;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tine_check::{Answer, Settings};
use tine_compile::{Failure, Target};
use tine_lts::{Budget, Limit};
use tine_report::{Diagnostic, Finding, Note, PropertyKind, Report, Severity, Verdict};

use self::reference::Reference;
use self::rubric::Rubric;
use crate::model::Model;
use crate::request::Request;
use crate::subject::Subject;

/// What every submission is held to. It is serialised and sent to the process that marks one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Marking {
    rubric: Option<Model>,
    reference: Option<Model>,
    pub request: Request,
    /// The rubric's actions that a submission may lack, or never perform.
    pub may_omit: Vec<String>,
    /// Lets a verdict rest on a submission's priority and `deterministic`.
    pub is_as_written: bool,
}

/// The rubric and the reference, compiled.
struct Standard<'a> {
    rubric: Rubric<'a>,
    reference: Option<Reference>,
    settings: Settings<'a>,
}

impl Marking {
    pub fn new(rubric: Option<&Model>, reference: Option<&Model>, request: Request) -> Marking {
        let (rubric, reference) =
            (rubric.map(Model::self_contained), reference.map(Model::self_contained));
        Marking { rubric, reference, request, may_omit: Vec::new(), is_as_written: false }
    }

    /// The faults of the rubric and the reference themselves, under these values of `-D`.
    pub fn faults(&self, overrides: &[(String, String)], budget: Budget) -> Vec<Diagnostic> {
        match self.standard(overrides, budget) {
            Ok(standard) => standard.rubric.warnings,
            Err(errors) => errors,
        }
    }

    /// Each value of the submission's `-D` also goes to the rubric and the reference, if they
    /// declare its name.
    pub fn mark(&self, submission: &Model, budget: Budget) -> Report {
        let mut report = Report::default();
        match self.standard(&submission.overrides, budget) {
            Ok(standard) => self.judge(&standard, submission, &mut report),
            Err(errors) => match budget.poll() {
                Ok(()) => report.diagnose(errors),
                Err(limit) => report = self.unknown(submission.name(), limit),
            },
        }
        report.require_a_result(submission.name());
        report.drop_repeats();
        attribute_to(submission, &mut report);
        report
    }

    /// The report on a submission that was given up before it had any verdict.
    pub fn unknown(&self, file: &str, limit: Limit) -> Report {
        let target = self.request.targets.first().map_or("DEFAULT", |name| name);
        let answer = Answer::<()>::unknown(limit);
        let finding = Finding::new(file, target, PropertyKind::Deadlock, None, &answer);
        Report { results: vec![finding], ..Report::default() }
    }

    fn standard<'a>(
        &'a self,
        overrides: &[(String, String)],
        budget: Budget<'a>,
    ) -> Result<Standard<'a>, Vec<Diagnostic>> {
        let with_own = |model: &Model| {
            let declared = declared_in(model, overrides, budget);
            model.clone().with_overrides(declared)
        };
        let rubric = self.rubric.as_ref().map(with_own);
        let rubric = Rubric::new(rubric, &self.request, &self.may_omit, budget)?;
        let reference = self.reference.as_ref().map(with_own);
        let reference = reference.map(|model| {
            let built = Reference::new(&model, &self.request.targets, budget);
            built.map_err(|failure| errors_of(&model, failure))
        });
        let settings = self.request.settings(budget);
        Ok(Standard { rubric, reference: reference.transpose()?, settings })
    }

    fn judge(&self, standard: &Standard, submission: &Model, report: &mut Report) {
        let budget = standard.settings.budget;
        let submission = &standard.with_overrides_for(submission);
        let compiled = submission.compile_within(budget);
        report.diagnose(submission.locate(compiled.diagnostics()));
        let included = compiled.included_files().iter().map(|file| &file.path).join(", ");
        if !included.is_empty() {
            report.notes.push(Note::new(
                submission.name(),
                None,
                format!("it includes {included}"),
            ));
        }
        let asked = standard.reference.as_ref().and_then(Reference::required_targets);
        let names = match compiled.select(asked.as_ref().unwrap_or(&self.request.targets)) {
            Ok(selection) => selection.targets,
            Err(failure) => return report.diagnose(errors_of(submission, failure)),
        };
        let mut unrelated = Vec::new();
        for name in &names {
            let written = match compiled.system_alone(name, true, budget) {
                Ok(written) => written,
                Err(failure) => {
                    self.record_failure(submission, name, failure, report);
                    continue;
                }
            };
            report.diagnose(submission.locate(&written.warnings));
            if asked.is_none() && self.request.targets.is_empty() && !standard.concerns(&written) {
                unrelated.push(name);
            } else {
                self.judge_target(standard, submission, &compiled, written, report);
            }
        }
        if unrelated.len() == names.len() {
            let message = format!(
                "no target has any of the actions that are marked: {}",
                crate::names::quoted(&standard.actions())
            );
            report.diagnose([actions::missing_action(submission, message)]);
        } else if !unrelated.is_empty() {
            let names = unrelated.iter().join(", ");
            let message = format!("not marked, for lack of any action that is marked: {names}");
            report.notes.push(Note::new(submission.name(), None, message));
        }
        report.put_in_order(&names);
    }

    fn judge_target(
        &self,
        standard: &Standard,
        submission: &Model,
        compiled: &tine_compile::Model,
        written: Target,
        report: &mut Report,
    ) {
        let Standard { rubric, reference, settings } = standard;
        let (name, settings) = (&written.name.clone(), *settings);
        let solution = reference.as_ref().map(|reference| reference.solution_for(name));
        let judge = |target: &Target| {
            let subject =
                Subject { model: submission, compiled: &rubric.compiled, target, settings };
            rubric.judge(subject, solution.map(|it| it.allowed).unwrap_or_default())
        };
        let shown = rubric.view_of(written.clone());
        let mut found = judge(&shown);

        let compare =
            |target: &Target| solution.map(|it| it.compare(submission, target, settings.budget));
        let mut comparison = compare(&written);

        let is_trusted = self.is_as_written || solution.is_some_and(|it| it.is_restricted);
        if !is_trusted && compiled.is_restricted(name) {
            match compiled.system_alone(name, false, settings.budget) {
                Ok(free) => {
                    let has_passed =
                        comparison.as_ref().is_some_and(|it| it.verdict == Verdict::Holds);
                    let second = has_passed.then(|| compare(&free)).flatten();
                    if let Some(worse) = second.filter(|it| it.verdict != Verdict::Holds) {
                        comparison = Some(worse);
                        found.notes.push(restriction_left_out(submission, name));
                    }
                    overrule(&mut found, judge(&rubric.view_of(free)), submission);
                }
                Err(failure) => {
                    found.results.retain(|finding| finding.verdict != Verdict::Holds);
                    comparison.take_if(|it| it.verdict == Verdict::Holds);
                    self.record_failure(submission, name, failure, &mut found);
                }
            }
        }
        rubric.actions.require(submission, &shown, settings, &mut found);
        found.comparisons.extend(comparison);
        found.notes.dedup_by(|a, b| a.message == b.message);
        let allowed = solution.map(|it| it.allowed).unwrap_or_default();
        for (_, fault) in
            [(allowed.deadlock, "deadlock"), (allowed.error, "ERROR")].iter().filter(|it| it.0)
        {
            let message = format!("{fault} is not checked, because the reference can reach it too");
            found.notes.push(Note::new(submission.name(), Some(name), message));
        }
        report.append(found);
    }

    fn record_failure(
        &self,
        submission: &Model,
        target: &str,
        failure: Failure,
        into: &mut Report,
    ) {
        match submission.diagnose(failure) {
            Ok(errors) => into.diagnose(errors),
            Err(limit) => {
                let unknown = self.unknown(submission.name(), limit).results.into_iter();
                into.results.extend(unknown.map(|it| Finding { target: target.to_owned(), ..it }));
            }
        }
    }
}

impl Standard<'_> {
    /// A value that nobody declares stays, and so is reported.
    fn with_overrides_for(&self, submission: &Model) -> Model {
        let mut own = submission.overrides.clone();
        let declared = declared_in(submission, &own, self.settings.budget);
        let of_reference = self.reference.iter().flat_map(|it| &it.overrides);
        let taken = self.rubric.model.overrides.iter().chain(of_reference).collect_vec();
        own.retain(|each| declared.contains(each) || !taken.contains(&each));
        submission.clone().with_overrides(own)
    }

    /// Those of the rubric and the reference, sorted.
    fn actions(&self) -> Vec<&tine_lts::Label> {
        let of_reference = self.reference.iter().flat_map(Reference::actions);
        self.rubric.actions.named.iter().chain(of_reference).sorted().dedup().collect()
    }

    fn concerns(&self, target: &Target) -> bool {
        let (actions, own) = (self.actions(), target.network.observed_alphabet());
        actions.is_empty() || own.iter().any(|label| actions.binary_search(&label).is_ok())
    }
}

/// Those of the values whose names the model has as a constant, a set or a parameter.
fn declared_in(
    model: &Model,
    overrides: &[(String, String)],
    budget: Budget,
) -> Vec<(String, String)> {
    use tine_compile::DefinitionKind::{Constant, Set};
    if overrides.is_empty() {
        return Vec::new();
    }
    let compiled = model.clone().with_overrides(Vec::new()).compile_within(budget);
    let targets = compiled.select(&[]).map_or(Vec::new(), |it| it.targets);
    let is_declared = |(name, _): &&(String, String)| {
        compiled.definitions().iter().any(|it| {
            matches!(it.kind, Constant | Set) && it.name == *name
                || targets.contains(&it.name) && it.parameters.iter().any(|(own, _)| own == name)
        })
    };
    overrides.iter().filter(is_declared).cloned().collect()
}

/// For work without which nothing can be judged, so that a limit is an error too.
fn errors_of(model: &Model, failure: Failure) -> Vec<Diagnostic> {
    let usage = |limit: Limit| vec![Diagnostic::usage(Some(model.name()), limit.to_string())];
    model.diagnose(failure).unwrap_or_else(usage)
}

/// Replaces each verdict that holds only because priority or `deterministic` rules some runs out.
fn overrule(written: &mut Report, free: Report, submission: &Model) {
    let mut target = None;
    for other in free.results.into_iter().filter(|other| other.verdict != Verdict::Holds) {
        let is_same = |own: &&mut Finding| {
            (own.kind, &own.property, own.fairness) == (other.kind, &other.property, other.fairness)
        };
        let name = other.target.clone();
        match written.results.iter_mut().find(is_same) {
            Some(own) if own.verdict != Verdict::Holds => continue,
            Some(own) => *own = other,
            None => written.results.push(other),
        }
        target = Some(name);
    }
    written.diagnose(free.diagnostics.into_iter().filter(|it| it.severity() == Severity::Error));
    written.notes.extend(target.map(|target| restriction_left_out(submission, &target)));
}

fn restriction_left_out(submission: &Model, target: &str) -> Note {
    let message = "priority or `deterministic` would hide a fault above, so its run leaves them \
        out, unless --as-written allows them";
    Note::new(submission.name(), Some(target), message)
}

/// Makes everything in the report the submission's, even if its line is in another file.
fn attribute_to(submission: &Model, report: &mut Report) {
    let file = submission.name();
    report.results.iter_mut().for_each(|finding| finding.file = file.to_owned());
    report.notes.iter_mut().for_each(|note| note.file = file.to_owned());
    for diagnostic in &mut report.diagnostics {
        let facts = &mut diagnostic.facts;
        if let Some(other) = facts.file.replace(file.to_owned()).filter(|other| other != file) {
            let line = facts.line.take().map(|line| format!(":{line}")).unwrap_or_default();
            facts.message = format!("{} ({other}{line})", facts.message);
            (facts.column, diagnostic.excerpt) = (None, None);
        }
    }
}
