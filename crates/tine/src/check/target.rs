//! Answers a check's questions about one target after another.

use tine_check::{
    Outcome, SafetyQuery, Settings, check_progress_keeping_product, check_safety, reach,
};
use tine_compile::{DefinitionKind, Target, nearest};
use tine_lts::{Goal, Limit, Network};
use tine_syntax::Code;

use super::asserts::Asserts;
use super::questions::{Questions, names_process, progress_name};
use super::unused::unreachable_actions;
use super::{idle, property_processes};
use crate::Model;
use crate::explain::Explainer;
use crate::report::{Diagnostic, Finding, Note, PropertyKind, Report, Verdict};

const STOPPED_AT_ERROR: Code = Code("stopped-at-error");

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
        let mut product = None;
        if !self.questions.progress.is_empty() {
            let warnings = idle::foreign_progress(self.compiled, &self.questions.progress, &target);
            self.report.diagnose(self.model.locate(&warnings));
            let explainer = Explainer::new(&self.model.source, &target.name, &target.network);
            let outcomes;
            (outcomes, product) = check_progress_keeping_product(
                &target.network,
                &self.questions.progress,
                self.settings,
            );
            for (&property, outcome) in self.questions.progress.iter().zip(&outcomes) {
                self.report.results.push(explainer.progress(progress_name(property), outcome));
            }
        }
        self.asserts.examine(&target, product, &mut self.report);
    }

    fn safety(&mut self, target: &Target) {
        let query =
            SafetyQuery { deadlock: self.questions.deadlock, errors: self.questions.errors };
        let finished = match target.finished(self.settings.budget) {
            Ok(network) => network,
            Err(limit) => return self.give_up_safety(&target.name, &limit),
        };
        let mut findings = self.judge_safety(target, &finished, query);
        if query.errors {
            self.report.diagnose(self.model.locate(&idle::detached_properties(target)));
        }
        if target.is_reduced() && query.errors {
            // The finished LTS has one ERROR for all, so the properties within are judged before.
            let within = self.judge_safety(
                target,
                &target.network,
                SafetyQuery { deadlock: false, ..query },
            );
            findings.extend(within.into_iter().filter(|finding| finding.property.is_some()));
        }
        findings.retain(|each| {
            each.kind != PropertyKind::Error || self.questions.wants_error(each.property())
        });
        let all_hold = findings.iter().all(|each| each.verdict == Verdict::Holds);
        if all_hold && query.deadlock && !self.questions.wants_error(None) {
            self.tell_if_error_is_reachable(target, &finished);
        }
        // What a fault cuts off needs no warning of its own.
        if self.questions.lints && all_hold {
            let warning = unreachable_actions(target, self.settings.budget);
            self.report.diagnose(self.model.locate(&warning));
        }
        self.report.results.append(&mut findings);
    }

    /// The search for deadlock stops at ERROR, which no result shows unless errors are checked.
    fn tell_if_error_is_reachable(&mut self, target: &Target, network: &Network) {
        let fallible = network.component_ids().filter(|&each| network.graph(each).can_fail());
        let fallible: Vec<_> = fallible.collect();
        if fallible.is_empty() {
            return;
        }
        let outcomes = reach(network, &[Goal::Error(fallible)], self.settings.with_any_run());
        match &outcomes[0].verdict {
            tine_check::Verdict::Holds => {}
            tine_check::Verdict::Violated(_) => {
                let message = format!(
                    "`{}` can reach ERROR, and no deadlock was looked for beyond it",
                    target.name
                );
                let warning = tine_syntax::Diagnostic::warning(
                    STOPPED_AT_ERROR,
                    target.span.clone(),
                    message,
                );
                let warning = warning.help("`--only error` shows the way there");
                self.report.diagnose(self.model.locate([&warning]));
            }
            tine_check::Verdict::Unknown(why) => {
                let message = format!(
                    "no deadlock was looked for beyond ERROR, which may be reachable: {why}"
                );
                self.report.notes.push(Note::new(self.model.name(), Some(&target.name), message));
            }
        }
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
            self.unknown(target, PropertyKind::Progress, Some(progress_name(property)), limit);
        }
        self.asserts.give_up(target, limit, &mut self.report);
    }

    fn give_up_safety(&mut self, target: &str, limit: &Limit) {
        self.saw_all_targets = false;
        if self.questions.deadlock {
            self.unknown(target, PropertyKind::Deadlock, None, limit);
        }
        if self.questions.wants_error(None) {
            self.unknown(target, PropertyKind::Error, None, limit);
        }
        for &process in self.questions.processes.iter().filter(|_| self.questions.errors) {
            self.unknown(target, PropertyKind::Error, Some(process), limit);
        }
    }

    fn unknown(&mut self, target: &str, kind: PropertyKind, property: Option<&str>, limit: &Limit) {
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
        for &asked in &self.questions.unmatched {
            let mut answered = self.report.results.iter().filter_map(Finding::property);
            // Its result is unknown if it may be in a target that was not built.
            let may_exist = !self.saw_all_targets && self.questions.processes.contains(&asked);
            if !may_exist && !answered.any(|name| names_process(asked, name)) {
                self.report.diagnose([self.no_such_property(asked)]);
            }
        }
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
            let known = declared.chain(property_processes(self.compiled)).map(|each| &*each.name);
            let near = nearest(asked, known.filter(|&name| name != asked));
            near.map(|name| format!("did you mean `{name}`?"))
        };
        Diagnostic::usage(Some(self.model.name()), message).with_help(help)
    }
}
