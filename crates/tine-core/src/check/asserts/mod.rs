//! Asserts and witnesses: which of them a target is asked, and under which kinds of fairness.

mod assumptions;
mod declared;
mod target;
mod vacuity;
mod verdicts;

use itertools::Itertools;
use tine_check::{Answer, Checker};
use tine_compile::Assert;
use tine_logic::Fairness;
use tine_lts::{Budget, Limit};
use tine_report::{Finding, PropertyKind, Report};

use self::assumptions::Optional;
use self::declared::Declared;
use self::target::TargetAsserts;
pub(super) use self::vacuity::VACUOUS_ASSERT;
use crate::model::Model;
use crate::names::AssertScope;
use crate::questions::Questions;
use crate::request::Request;
use crate::subject::Subject;

struct Question<'a> {
    kind: PropertyKind,
    name: &'a str,
    /// It was asked for by name, so it is judged whether or not it fits the target.
    is_named: bool,
    assert: Result<Assert, Limit>,
}

pub(super) struct Asserts<'a> {
    model: &'a Model,
    questions: Vec<Question<'a>>,
    assumptions: Vec<Assert>,
    /// Sorted. Empty if none was asked for.
    modes: Vec<Fairness>,
    optional: Optional,
    scope: &'a AssertScope<'a>,
}

impl<'a> Asserts<'a> {
    /// Reports the faults of the asserts that are asked about, and leaves those asserts out.
    pub fn new(
        model: &'a Model,
        request: &'a Request,
        asked: &Questions<'a>,
        scope: &'a AssertScope<'a>,
        budget: Budget,
        report: &mut Report,
    ) -> Asserts<'a> {
        let compiled = scope.compiled;
        let asserts = asked.asserts.iter().map(|&name| (PropertyKind::Assert, name));
        let witnesses = asked.witnesses.iter().map(|&name| (PropertyKind::Witness, name));
        let asked_for = asserts.chain(witnesses).unique().collect_vec();
        // A check of everything judges the assumptions even if there is no assert.
        let assumptions = if asked_for.is_empty() && !asked.lints {
            Ok(Vec::new())
        } else {
            compiled.assumptions(budget)
        };
        let question = |(kind, name)| {
            let assert = assumptions
                .as_ref()
                .map_err(Clone::clone)
                .and_then(|_| compiled.assert(name, budget));
            let assert = match assert.map_err(|failure| model.diagnose(failure)) {
                Ok(assert) => Ok(assert),
                Err(Err(limit)) => Err(limit),
                Err(Ok(diagnostics)) => {
                    report.diagnose(diagnostics);
                    return None;
                }
            };
            let is_named = kind == PropertyKind::Witness || asked.asserts_are_named;
            Some(Question { kind, name, is_named, assert })
        };
        let questions = asked_for.into_iter().filter_map(question).collect();
        let assumptions = assumptions.unwrap_or_else(|failure| {
            report.diagnose(model.diagnose(failure).unwrap_or_default());
            Vec::new()
        });
        Asserts {
            model,
            questions,
            assumptions,
            modes: request.fairness.iter().copied().sorted().dedup().collect(),
            optional: Optional::new(&request.optional, scope),
            scope,
        }
    }

    /// Judges one target. `earlier` may have built the product already.
    pub fn examine<'t>(
        &mut self,
        subject: Subject<'t>,
        earlier: Option<Checker<'t>>,
        report: &mut Report,
    ) {
        self.optional.note_labels(&subject.target.network);
        if self.questions.is_empty() && self.assumptions.is_empty() {
            return;
        }
        if let Err(limit @ (Limit::Time | Limit::Interrupted)) = subject.settings.budget.poll() {
            return self.give_up(&subject.target.name, &limit, report);
        }
        let alphabet = subject.system_alphabet();
        match Declared::new(subject, &self.assumptions, self.scope, &alphabet)
            .map_err(|it| self.model.diagnose(it))
        {
            Ok(declared) => {
                TargetAsserts { asserts: self, subject, alphabet, declared }.judge(earlier, report)
            }
            Err(Ok(diagnostics)) => report.diagnose(diagnostics),
            Err(Err(limit)) => self.give_up(&subject.target.name, &limit, report),
        }
    }

    /// Answers every question as unknown, for a target that could not be built.
    pub fn give_up(&self, target: &str, limit: &Limit, report: &mut Report) {
        let unanswered = |question| self.unanswered(question, target, limit);
        report.results.extend(self.questions.iter().flat_map(unanswered));
    }

    /// Reports the optional labels that matched nothing. Call it after the last target.
    pub fn finish(&self, report: &mut Report) {
        report.diagnose(self.optional.faults(self.model.name()));
    }

    fn liveness_modes(&self) -> Vec<Fairness> {
        if self.modes.is_empty() {
            vec![self.scope.compiled.default_fairness()]
        } else {
            self.modes.clone()
        }
    }

    fn unanswered(&self, question: &Question, target: &str, limit: &Limit) -> Vec<Finding> {
        let assert = question.assert.as_ref();
        let name = assert.map_or(question.name, |assert| &assert.name);
        let answer = Answer::<()>::unknown(limit.clone());
        let finding =
            Finding::new(self.model.name(), target, question.kind, Some(name.into()), &answer);
        if question.kind == PropertyKind::Assert && assert.is_ok_and(|it| it.formula.is_safety()) {
            return vec![finding];
        }
        let under = |mode: Fairness| Finding { fairness: Some(mode), ..finding.clone() };
        self.liveness_modes().into_iter().map(under).collect()
    }
}
