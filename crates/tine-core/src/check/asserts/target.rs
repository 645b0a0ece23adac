//! The asserts and witnesses of one target: safety first, then infinite runs, and then the reasons
//! why a "holds" may say nothing.

use itertools::Itertools;
use tine_check::{ActionFairness, Checker, check_safety_assert};
use tine_compile::{Assert, Precision};
use tine_logic::{FairSet, Formula};
use tine_lts::{Label, Limit};
use tine_report::{Finding, PropertyKind, Report, Verdict};
use tine_syntax::Diagnostic;

use super::declared::Declared;
use super::verdicts::InfiniteRuns;
use super::{Asserts, Question, assumptions, vacuity, verdicts};
use crate::names::{Applicability, unknown};
use crate::subject::Subject;

pub(super) struct TargetAsserts<'a, 't> {
    pub asserts: &'a Asserts<'a>,
    pub subject: Subject<'t>,
    pub alphabet: Vec<Label>,
    pub declared: Declared,
}

/// A question that the target is asked.
struct Item<'a> {
    question: &'a Question<'a>,
    /// Its formula includes the initial state.
    assert: Assert,
    /// Its formula as it is written.
    written: Formula,
    /// The warning that the target lacks some of the assert's actions.
    foreign: Option<Diagnostic>,
    findings: Vec<Finding>,
}

impl Item<'_> {
    fn is_safety_assert(&self) -> bool {
        self.question.kind == PropertyKind::Assert && self.written.is_safety()
    }
}

impl<'t> TargetAsserts<'_, 't> {
    pub fn judge(&self, earlier: Option<Checker<'t>>, report: &mut Report) {
        let (mut items, premise) = (self.items(report), self.declared.premise());
        // Safety comes first, as the product for liveness may use up the time.
        for item in items.iter_mut().filter(|item| item.is_safety_assert()) {
            let Assert { name, formula, .. } = &item.assert;
            let finding = verdicts::safety(self.subject, name, formula, &self.asserts.optional);
            item.findings =
                finding.map_or_else(|limit| self.unanswered(item.question, &limit), |it| vec![it]);
        }
        // A finite run counts only if it can go on so that the assumptions are met.
        let is_open = |item: &&mut Item| {
            !item.is_safety_assert()
                || premise.is_some() && item.findings[0].verdict == Verdict::Violated
        };
        let open = items.iter_mut().filter(is_open).collect_vec();
        let mut infinite_runs = None;
        if !open.is_empty() || premise.is_some() {
            match self.infinite_runs(premise, earlier, report) {
                Ok(runs) => self.judge_infinite_runs(infinite_runs.insert(runs), open),
                Err(limit) => open
                    .into_iter()
                    .for_each(|item| item.findings = self.unanswered(item.question, &limit)),
            }
        }
        let mut diagnostics = self.declared.warnings.clone();
        if let Some(runs) = &infinite_runs {
            diagnostics.extend(self.check_assumptions(runs, &mut items));
        }
        for mut item in items {
            if item.is_safety_assert()
                && item
                    .findings
                    .iter()
                    .any(|it| it.fairness.is_some() && it.verdict == Verdict::Holds)
            {
                let note = format!(
                    "some runs break {}, but none that can go on to meet the assumptions",
                    item.assert.name
                );
                report.notes.push(self.subject.note(note));
            }
            let fault = unknown::in_assert(&item.assert, &self.alphabet, self.asserts.scope);
            match unknown::replace_holds_with_error(&mut item.findings, fault) {
                Some(error) => diagnostics.push(error),
                None => diagnostics.extend(
                    item.foreign.iter().cloned().chain(self.vacuity(&item, infinite_runs.as_ref())),
                ),
            }
            report.results.append(&mut item.findings);
        }
        report.diagnose(self.asserts.model.locate(&diagnostics));
    }

    /// The questions that apply to the target. The others get a note, a diagnostic or an unknown result.
    fn items(&self, report: &mut Report) -> Vec<Item<'_>> {
        let (Asserts { model, scope, questions, .. }, mut items) = (self.asserts, Vec::new());
        for question in questions {
            let applicability =
                question.assert.as_ref().map_err(|limit| Err(limit.clone())).and_then(|assert| {
                    let applicability = scope.applicability(
                        assert,
                        question.is_named,
                        self.subject.target,
                        &self.alphabet,
                    );
                    applicability.map_err(|failure| model.diagnose(failure))
                });
            match applicability {
                Err(Err(limit)) => report.results.extend(self.unanswered(question, &limit)),
                Err(Ok(errors)) => report.diagnose(errors),
                Ok(Applicability::Elsewhere(note)) => report.notes.push(self.subject.note(note)),
                Ok(Applicability::Unchecked(warning)) => report.diagnose(model.locate([&warning])),
                Ok(Applicability::Judged(mut assert, foreign)) => {
                    let judged = assert.formula.including_initial_state();
                    let written = std::mem::replace(&mut assert.formula, judged);
                    items.push(Item {
                        question,
                        assert: *assert,
                        written,
                        foreign,
                        findings: Vec::new(),
                    });
                }
            }
        }
        items
    }

    fn infinite_runs(
        &self,
        premise: Option<Formula>,
        earlier: Option<Checker<'t>>,
        report: &mut Report,
    ) -> Result<InfiniteRuns<'t>, Limit> {
        self.subject.settings.budget.poll()?;
        let system = self.subject.system(Precision::EveryStep)?;
        let fairness = ActionFairness {
            optional: self.asserts.optional.rules(system),
            declared: FairSet::declared(self.subject.compiled.fairness(), system),
        };
        let runs = InfiniteRuns::new(self.subject, system, fairness, premise, earlier);
        let ActionFairness { optional, declared } = &runs.checker.fairness;
        let notes = assumptions::describe(&runs.explainer, optional, &self.asserts.modes);
        report.notes.extend(
            notes.into_iter().chain(self.declared.note(declared)).map(|it| self.subject.note(it)),
        );
        Ok(runs)
    }

    fn judge_infinite_runs(&self, runs: &InfiniteRuns, items: Vec<&mut Item>) {
        let (witnesses, mut liveness): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|item| item.question.kind == PropertyKind::Witness);
        let asserts = liveness.iter().map(|item| &item.assert).collect_vec();
        let findings = runs.liveness(&asserts, &self.asserts.liveness_modes());
        for (item, findings) in liveness.iter_mut().zip(findings) {
            item.findings = findings;
            if runs.premise.is_none() {
                self.refute_by_safety_part(item);
            }
        }
        for item in witnesses {
            item.findings = runs.witnesses(&item.assert, &self.asserts.modes);
        }
    }

    /// A conjunction is violated if its safety part is, even where the rest cannot be decided.
    fn refute_by_safety_part(&self, item: &mut Item) {
        let is_open = |it: &Finding| it.verdict == Verdict::Unknown && !it.is_internal_error;
        if !item.findings.iter().any(is_open) {
            return;
        }
        let part = item.assert.formula.safety_part();
        let Ok(found) =
            verdicts::safety(self.subject, &item.assert.name, &part, &self.asserts.optional)
        else {
            return;
        };
        for finding in item.findings.iter_mut().filter(|it| is_open(it) && found.trace.is_some()) {
            *finding = Finding { fairness: finding.fairness, ..found.clone() };
        }
    }

    /// Returns an error for each mode in which no run counts, and withdraws what holds in it.
    fn check_assumptions(&self, runs: &InfiniteRuns, items: &mut [Item]) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for mode in self.asserts.liveness_modes() {
            let is_in_mode = |it: &Finding| it.fairness == Some(mode);
            let has_run = items
                .iter()
                .flat_map(|item| &item.findings)
                .any(|it| is_in_mode(it) && it.trace.is_some());
            let is_held = |it: &Finding| {
                is_in_mode(it) && it.kind == PropertyKind::Assert && it.verdict == Verdict::Holds
            };
            let fault = if has_run {
                Ok(None)
            } else {
                self.declared.unmet(&runs.checker, &self.subject.target.name, mode)
            };
            for Item { findings, .. } in items.iter_mut() {
                match &fault {
                    Ok(None) => {}
                    Ok(Some(_)) => findings.retain(|it| !is_held(it)),
                    Err(limit) => findings
                        .iter_mut()
                        .filter(|it| is_held(it))
                        .for_each(|it| it.give_up(limit)),
                }
            }
            errors.extend(fault.ok().flatten());
        }
        errors
    }

    fn vacuity(&self, item: &Item, runs: Option<&InfiniteRuns>) -> Vec<Diagnostic> {
        // The strongest fairness admits the fewest runs.
        let Some(held) = item.findings.iter().rfind(|it| it.verdict == Verdict::Holds) else {
            return Vec::new();
        };
        let subject = self.subject;
        let Ok(system) = subject.system(verdicts::precision_for(subject, &item.written)) else {
            return Vec::new();
        };
        // A safety verdict has no fairness of its own, but the assumptions do.
        let mode = held.fairness.or(self.asserts.liveness_modes().pop());
        let runs = runs.zip(mode);
        let assumed = runs.and_then(|(runs, mode)| Some((runs, runs.premise.as_ref()?, mode)));
        let is_excluded = |premise: &Formula| {
            let negation = (!premise.clone()).including_initial_state();
            if negation.is_safety() {
                let (optional, settings) =
                    (self.asserts.optional.rules(system), subject.settings.with_any_run());
                let holds =
                    check_safety_assert(system, &negation, &optional, settings).verdict.holds();
                if holds || assumed.is_none() {
                    return holds;
                }
            }
            runs.is_some_and(|(it, mode)| it.checker.surely_holds(&it.claim(&negation), mode))
        };
        vacuity::warnings(subject, &item.assert, &item.written, system, is_excluded, |triggers| {
            assumed.map_or(Vec::new(), |(runs, premise, mode)| {
                runs.checker.surely_never(triggers, premise, mode)
            })
        })
    }

    fn unanswered(&self, question: &Question, limit: &Limit) -> Vec<Finding> {
        self.asserts.unanswered(question, &self.subject.target.name, limit)
    }
}
