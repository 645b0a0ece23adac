//! Answers a check's questions about one target after another.

use tine_check::{Answer, Checker, SafetyQuery, Settings, count_quickly};
use tine_compile::{DefinitionKind, Precision, nearest};
use tine_lts::{Limit, Network};
use tine_report::{Diagnostic, Finding, JudgedOn, PropertyKind, Report, Verdict};

use super::asserts::Asserts;
use super::safety;
use crate::lints;
use crate::lints::Linted;
use crate::model::Model;
use crate::names::{AssertScope, foreign_progress, unknown};
use crate::questions::{Questions, names_process, progress_name};
use crate::request::Request;
use crate::subject::Subject;

pub(super) struct TargetChecker<'a> {
    model: &'a Model,
    compiled: &'a tine_compile::Model,
    questions: &'a Questions<'a>,
    scope: &'a AssertScope<'a>,
    asserts: Asserts<'a>,
    settings: Settings<'a>,
    report: Report,
    /// Whether every target so far was compiled, so that its `property` processes are known.
    saw_all_targets: bool,
}

impl<'a> TargetChecker<'a> {
    /// It adds its findings to `report`.
    pub fn new(
        model: &'a Model,
        request: &'a Request,
        questions: &'a Questions<'a>,
        scope: &'a AssertScope<'a>,
        settings: Settings<'a>,
        mut report: Report,
    ) -> Self {
        let asserts = Asserts::new(model, request, questions, scope, settings.budget, &mut report);
        let (compiled, saw_all_targets) = (scope.compiled, true);
        TargetChecker {
            model,
            compiled,
            questions,
            scope,
            asserts,
            settings,
            report,
            saw_all_targets,
        }
    }

    pub fn check(&mut self, name: &str) {
        let TargetChecker { model, compiled, settings, .. } = *self;
        let target = match compiled.target(name, settings.budget) {
            Ok(target) => target,
            Err(failure) => {
                self.saw_all_targets = false;
                return match model.diagnose(failure) {
                    Ok(diagnostics) => self.report.diagnose(diagnostics),
                    Err(limit) => self.give_up(name, &limit),
                };
            }
        };
        self.report.diagnose(model.locate(&target.warnings));
        self.judge(Subject { model, compiled, target: &target, settings }, true);
    }

    /// Lints point into the target's text, so they need a target of this checker's own model.
    pub fn judge(&mut self, subject: Subject, runs_lints: bool) {
        let first = self.report.results.len();
        let unasked_errors = self.safety(subject);
        if runs_lints {
            let safety = &self.report.results[first..];
            let warnings = lints::run(Linted { subject, questions: self.questions, safety });
            self.report.diagnose(self.model.locate(&warnings));
        }
        let checker = self.progress(subject);
        self.asserts.examine(subject, checker, &mut self.report);
        if !self.questions.shows_all_errors {
            self.report_unasked_errors(subject, first, unasked_errors);
        }
        if self.questions.count {
            self.count(subject, first);
        }
    }

    /// Returns the verdicts on errors that were not asked for, if the errors were judged.
    fn safety(&mut self, subject: Subject) -> Option<Vec<Finding>> {
        let Questions { deadlock, errors, .. } = *self.questions;
        if !deadlock && !errors {
            return None;
        }
        let target = subject.target;
        let findings = safety::judge(subject, SafetyQuery { deadlock, errors });
        let findings =
            findings.inspect_err(|limit| self.give_up_safety(&target.name, limit)).ok()?;
        let has_errors = findings.iter().any(|each| each.kind == PropertyKind::Error);
        let (mut asked, unasked): (Vec<_>, Vec<_>) = findings.into_iter().partition(|each| {
            each.kind != PropertyKind::Error || self.questions.wants_error(each.property())
        });
        if asked.iter().any(|it| {
            matches!(it.judged_on, JudgedOn::FinishedSystem(_) | JudgedOn::SystemWith(_))
                && it.trace.is_some()
        }) {
            let message =
                "a `property` or `minimal` would hide a fault above, so its run leaves them out";
            self.report.notes.push(subject.note(message));
        }
        self.report.results.append(&mut asked);
        has_errors.then_some(unasked)
    }

    /// Returns the checker, whose product the asserts may use too.
    fn progress<'t>(&mut self, subject: Subject<'t>) -> Option<Checker<'t>> {
        let (asked, target) = (&self.questions.progress, subject.target);
        if asked.is_empty() {
            return None;
        }
        let system = subject.system(Precision::Observable);
        let system = system.inspect_err(|limit| self.give_up_progress(&target.name, limit)).ok()?;
        let checker = Checker::new(system, subject.settings);
        let answers = checker.progress(asked);
        let explainer = subject.explainer(system, JudgedOn::System(Precision::Observable));
        let alphabet = subject.system_alphabet();
        for (&property, answer) in asked.iter().zip(&answers) {
            let mut findings = vec![explainer.progress(progress_name(property), answer)];
            if let Some(property) = property {
                let fault = unknown::in_condition(property, &alphabet, self.scope);
                let errors = unknown::replace_holds_with_error(&mut findings, fault);
                self.report.diagnose(self.model.locate(&errors));
            }
            self.report.results.append(&mut findings);
        }
        let warnings = foreign_progress(self.compiled, asked, &target.name, &alphabet);
        self.report.diagnose(self.model.locate(&warnings));
        Some(checker)
    }

    /// Nothing leaves ERROR, so a search that found no violation says nothing about what would
    /// follow it. A reachable ERROR is therefore reported even if it was not asked about. The
    /// exception is the failure of a `property` process: the searches for a safety assert and for
    /// another `property` go past it.
    fn report_unasked_errors(
        &mut self,
        subject: Subject,
        first: usize,
        known: Option<Vec<Finding>>,
    ) {
        let found_no_run = |each: &&Finding| each.trace.is_none();
        let open: Vec<_> = self.report.results[first..].iter().filter(found_no_run).collect();
        let is_about_whole_runs = open.iter().any(|each| {
            matches!(each.kind, PropertyKind::Deadlock | PropertyKind::Progress)
                || each.fairness.is_some()
        });
        let has_passed = open.iter().any(|each| each.verdict == Verdict::Holds);
        let system_can_fail = || subject.system(Precision::Observable).is_ok_and(Network::can_fail);
        if open.is_empty()
            || !subject.target.network.can_fail()
            || !is_about_whole_runs && known.is_none() && !system_can_fail()
        {
            return;
        }
        let query = SafetyQuery { deadlock: false, errors: true };
        let errors = known.map_or_else(|| safety::judge(subject, query), Ok);
        let unknown =
            |limit| vec![self.unknown(&subject.target.name, PropertyKind::Error, None, &limit)];
        let mut errors = errors.unwrap_or_else(unknown);
        errors.retain(|each| {
            (is_about_whole_runs || each.property.is_none())
                && (each.trace.is_some() || has_passed && each.verdict == Verdict::Unknown)
        });
        if !errors.is_empty() {
            let message = "ERROR is reported unasked, because no run goes on past it";
            self.report.notes.push(subject.note(message));
        }
        self.report.results.extend(errors.into_iter().map(|it| Finding { unasked: true, ..it }));
    }

    fn count(&mut self, subject: Subject, first: usize) {
        let is_count = |each: &&Finding| {
            each.transitions.is_some() && each.judged_on == JudgedOn::FinishedTarget
        };
        let known = self.report.results[first..].iter().find(is_count);
        let states = known.map(|finding| finding.states.clone()).or_else(|| {
            let finished = subject.network(JudgedOn::FinishedTarget).ok()?;
            Some(count_quickly(&finished, self.settings)?.states.to_string())
        });
        self.report.sizes.extend(states.map(|states| (subject.target.name.clone(), states)));
    }

    /// Every question about a target that could not be built is still answered, as unknown.
    fn give_up(&mut self, target: &str, limit: &Limit) {
        self.give_up_safety(target, limit);
        self.give_up_progress(target, limit);
        self.asserts.give_up(target, limit, &mut self.report);
    }

    fn give_up_progress(&mut self, target: &str, limit: &Limit) {
        for &property in &self.questions.progress {
            let name = Some(progress_name(property));
            self.report.results.push(self.unknown(target, PropertyKind::Progress, name, limit));
        }
    }

    fn give_up_safety(&mut self, target: &str, limit: &Limit) {
        self.saw_all_targets = false;
        let Questions { deadlock, errors, processes, .. } = self.questions;
        let mut asked = Vec::from_iter(deadlock.then_some((PropertyKind::Deadlock, None)));
        asked.extend(self.questions.wants_error(None).then_some((PropertyKind::Error, None)));
        asked.extend(
            processes.iter().filter(|_| *errors).map(|&it| (PropertyKind::Error, Some(it))),
        );
        for (kind, property) in asked {
            self.report.results.push(self.unknown(target, kind, property, limit));
        }
    }

    fn unknown(
        &self,
        target: &str,
        kind: PropertyKind,
        property: Option<&str>,
        limit: &Limit,
    ) -> Finding {
        let answer = Answer::<()>::unknown(limit.clone());
        Finding::new(self.model.name(), target, kind, property.map(str::to_owned), &answer)
    }

    /// The report, with an error for each name asked for that has no result.
    pub fn finish(mut self) -> Report {
        if self.saw_all_targets {
            self.asserts.finish(&mut self.report);
        }
        for &asked in &self.questions.unmatched {
            let mut answered = self.report.results.iter().filter_map(Finding::property);
            // Its result is unknown if it may be in a target that was not built.
            let may_exist = !self.saw_all_targets && self.questions.processes.contains(&asked);
            if !may_exist && !answered.any(|name| names_process(asked, name)) {
                self.report.diagnose([self.no_such_property(asked)]);
            }
        }
        let bugs = self.report.results.iter().filter(|each| each.is_internal_error);
        let reasons: Vec<_> = bugs.filter_map(|each| each.reason.clone()).collect();
        self.report
            .diagnose(reasons.into_iter().map(|it| Diagnostic::internal(self.model.name(), it)));
        self.report
    }

    fn no_such_property(&self, asked: &str) -> Diagnostic {
        let message = format!(
            "`{asked}` is no assert, progress property or `property` process of what is checked"
        );
        let kind = asked.to_lowercase();
        let help = if ["deadlock", "error", "safety", "progress", "assert"].contains(&&*kind) {
            Some(format!("a kind of property is chosen with `--only {kind}`"))
        } else {
            let declared = self.compiled.definitions().iter().filter(|each| {
                matches!(each.kind, DefinitionKind::Assert | DefinitionKind::Progress)
            });
            let known = declared.chain(self.compiled.properties()).map(|each| &*each.name);
            let near = nearest(asked, known.filter(|&name| name != asked));
            near.map(|name| format!("did you mean `{name}`?"))
        };
        Diagnostic::usage(Some(self.model.name()), message).with_help(help)
    }
}
