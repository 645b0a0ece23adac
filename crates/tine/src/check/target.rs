//! Answers a check's questions about one target after another.

use tine_check::{Outcome, SafetyQuery, Settings, check_progress, check_safety};
use tine_compile::{Target, nearest};
use tine_lts::{Limit, Network};

use super::asserts::Asserts;
use super::questions::{Questions, names_process, progress_name};
use super::unused::unreachable_actions;
use crate::Model;
use crate::explain::Explainer;
use crate::report::{Diagnostic, Finding, Kind, Note, Report, Verdict};

pub(super) struct Examiner<'a> {
    model: &'a Model,
    compiled: &'a tine_compile::Model,
    questions: &'a Questions<'a>,
    asserts: Asserts<'a>,
    settings: Settings<'a>,
    report: Report,
    /// Whether every target so far was compiled, so that its `property` processes are known.
    saw_all_targets: bool,
}

impl<'a> Examiner<'a> {
    pub fn new(
        model: &'a Model,
        compiled: &'a tine_compile::Model,
        questions: &'a Questions<'a>,
        asserts: Asserts<'a>,
        settings: Settings<'a>,
        report: Report,
    ) -> Self {
        Examiner { model, compiled, questions, asserts, settings, report, saw_all_targets: true }
    }

    pub fn examine(&mut self, name: &str) {
        let target = match self.compiled.target(name, self.settings.budget) {
            Ok(target) => target,
            Err(failure) => {
                self.saw_all_targets = false;
                return match self.model.diagnose(failure) {
                    Ok(diagnostics) => self.report.diagnose(diagnostics),
                    Err(limit) => self.give_up(name, &limit),
                };
            }
        };
        self.report.diagnose(self.model.locate(&target.warnings));
        if self.questions.deadlock || self.questions.errors {
            self.safety(&target);
        }
        if !self.questions.progress.is_empty() {
            let explainer = Explainer::new(&self.model.source, &target.name, &target.network);
            let outcomes = check_progress(&target.network, &self.questions.progress, self.settings);
            for (&property, outcome) in self.questions.progress.iter().zip(&outcomes) {
                self.report.results.push(explainer.progress(progress_name(property), outcome));
            }
        }
        self.asserts.examine(&target, &mut self.report);
    }

    fn safety(&mut self, target: &Target) {
        let query =
            SafetyQuery { deadlock: self.questions.deadlock, errors: self.questions.errors };
        let mut findings = match target.finished(self.settings.budget) {
            Ok(network) => self.judge_safety(target, &network, query),
            Err(limit) => return self.give_up_safety(&target.name, &limit),
        };
        if target.is_reduced() && query.errors {
            // The finished LTS has one ERROR for all, so the properties within are judged before.
            let within = self.judge_safety(
                target,
                &target.network,
                SafetyQuery { deadlock: false, ..query },
            );
            findings.extend(within.into_iter().filter(|finding| finding.property.is_some()));
        }
        findings
            .retain(|each| each.kind != Kind::Error || self.questions.wants_error(each.property()));
        // What a fault cuts off needs no warning of its own.
        if self.questions.lints && findings.iter().all(|each| each.verdict == Verdict::Holds) {
            let warning = unreachable_actions(target, self.settings.budget);
            self.report.diagnose(self.model.locate(&warning));
        }
        self.report.results.append(&mut findings);
    }

    fn judge_safety(&self, target: &Target, network: &Network, query: SafetyQuery) -> Vec<Finding> {
        let explainer = Explainer::new(&self.model.source, &target.name, network);
        let safety = check_safety(network, query, self.settings);
        let properties = explainer
            .property_names()
            .into_iter()
            .map(|(process, name)| (Some(process), Some(name)));
        let failures = properties.chain([(None, None)]).filter_map(|(process, name)| {
            Some(explainer.failure(name, safety.errors.get(&process)?))
        });
        safety.deadlock.iter().map(|outcome| explainer.deadlock(outcome)).chain(failures).collect()
    }

    /// Every question about a target that could not be built is still answered, as unknown.
    fn give_up(&mut self, target: &str, limit: &Limit) {
        self.give_up_safety(target, limit);
        for &property in &self.questions.progress {
            self.unknown(target, Kind::Progress, Some(progress_name(property)), limit);
        }
        self.asserts.give_up(target, limit, &mut self.report);
    }

    fn give_up_safety(&mut self, target: &str, limit: &Limit) {
        self.saw_all_targets = false;
        if self.questions.deadlock {
            self.unknown(target, Kind::Deadlock, None, limit);
        }
        if self.questions.errors {
            self.unknown(target, Kind::Error, None, limit);
        }
    }

    fn unknown(&mut self, target: &str, kind: Kind, property: Option<&str>, limit: &Limit) {
        let (outcome, property) =
            (Outcome::<()>::unknown(limit.clone()), property.map(str::to_owned));
        self.report.results.push(Finding::new(
            (self.model.name(), target),
            kind,
            property,
            &outcome,
        ));
    }

    /// The report, in which no question has passed in silence for want of an answer.
    pub fn finish(mut self) -> Report {
        if self.saw_all_targets {
            self.asserts.finish(&mut self.report);
        }
        for &asked in self.questions.unmatched.iter().filter(|_| self.saw_all_targets) {
            let mut answered = self.report.results.iter().filter_map(Finding::property);
            if !answered.any(|name| names_process(asked, name)) {
                let known = self.compiled.definitions().iter().map(|each| &*each.name);
                let message = format!(
                    "`{asked}` is no assert, progress property or `property` process of what is checked"
                );
                let help = nearest(asked, known).map(|name| format!("did you mean `{name}`?"));
                self.report.diagnose([Diagnostic {
                    help,
                    ..Diagnostic::usage(Some(self.model.name()), message)
                }]);
            }
        }
        if self.report.results.is_empty()
            && self.report.notes.is_empty()
            && self.report.verdict() == Verdict::Holds
        {
            let message = "the model has no property of the kinds that were asked for".to_owned();
            self.report.notes.push(Note {
                file: self.model.name().to_owned(),
                target: None,
                message,
            });
        }
        self.report
    }
}
