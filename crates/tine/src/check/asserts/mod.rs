//! Asserts and witnesses: which of them a target is asked, and under which kinds of fairness.

mod assumptions;
mod warnings;

use std::cell::{Cell, OnceCell};

use assumptions::Optional;
use itertools::Itertools;
use tine_check::{
    Groundwork, Liveness, Outcome, Settings, Verdict, check_safety_assert, never_occurring,
    prepare_choice,
};
use tine_compile::{Assert, Target};
use tine_logic::Fairness;
use tine_lts::{Label, Limit, Product, RuleId};

pub(super) use warnings::{foreign, foreign_actions};

use super::questions::Questions;
use super::{Fit, Fitting, Request};
use crate::Model;
use crate::explain::Explainer;
use crate::report::{Finding, Note, OtherModes, PropertyKind, Report};

/// With no fairness asked for, a witness is as fair as can be found.
const FAIREST_FIRST: [Fairness; 4] =
    [Fairness::Choice, Fairness::Strong, Fairness::Weak, Fairness::None];

struct Question<'a> {
    kind: PropertyKind,
    name: &'a str,
    /// It was asked for by name, so it is judged whether or not it fits the target.
    is_named: bool,
    assert: Result<Assert, Limit>,
}

pub(super) struct Asserts<'a> {
    model: &'a Model,
    compiled: &'a tine_compile::Model,
    settings: Settings<'a>,
    questions: Vec<Question<'a>>,
    /// Sorted. Empty if none was asked for.
    modes: Vec<Fairness>,
    optional: Optional,
    fitting: Fitting<'a>,
}

impl<'a> Asserts<'a> {
    /// Reports the faults of the asserts that are asked about, and leaves those asserts out.
    pub fn new(
        (model, compiled): (&'a Model, &'a tine_compile::Model),
        (request, asked): (&'a Request, &Questions<'a>),
        fitting: Fitting<'a>,
        settings: Settings<'a>,
        report: &mut Report,
    ) -> Asserts<'a> {
        let asserts = asked.asserts.iter().map(|&name| (PropertyKind::Assert, name));
        let witnesses = asked.witnesses.iter().map(|&name| (PropertyKind::Witness, name));
        let question = |(kind, name)| {
            let assert = match compiled.assert(name, settings.budget).map_err(|f| model.diagnose(f))
            {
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
        Asserts {
            model,
            compiled,
            settings,
            questions: asserts.chain(witnesses).unique().filter_map(question).collect(),
            modes: request.fairness.iter().map(|each| each.mode()).sorted().dedup().collect(),
            optional: Optional::new(&request.optional, compiled),
            fitting,
        }
    }

    /// `product` is the target's, if it has been built already.
    pub fn examine(&mut self, target: &Target, product: Option<Product>, report: &mut Report) {
        let optional = self.optional.rules(&target.network);
        if self.questions.is_empty() {
            return;
        }
        let alphabet = &target.network.observed_alphabet();
        let needs_product = |question: &Question| {
            question.kind == PropertyKind::Witness
                || question.assert.as_ref().is_ok_and(|assert| !assert.formula.is_safety())
        };
        let inquiry = Inquiry {
            explainer: Explainer::new(&self.model.source, &target.name, &target.network),
            optional: &optional,
            settings: self.settings,
            product: OnceCell::new(),
            inherited: Cell::new(product.filter(|_| self.questions.iter().any(needs_product))),
        };
        let mut notes = Vec::new();
        for question in &self.questions {
            let assert = match &question.assert {
                Ok(assert) => assert,
                Err(limit) => {
                    report.results.extend(self.unanswered(question, &target.name, limit));
                    continue;
                }
            };
            match self.fitting.fit(assert, question.is_named, &target.name, alphabet) {
                Fit::Judged(warning) => report.diagnose(self.model.locate(&warning)),
                Fit::Elsewhere(note) => {
                    notes.push(note);
                    continue;
                }
                Fit::Unchecked(warning) => {
                    report.diagnose(self.model.locate([&warning]));
                    continue;
                }
            }
            let findings = match question.kind {
                PropertyKind::Witness => inquiry.witnesses(assert, &self.modes),
                _ if assert.formula.is_safety() => Ok(vec![inquiry.safety(assert)]),
                _ => inquiry.liveness(assert, &self.liveness_modes()),
            };
            let findings =
                findings.unwrap_or_else(|limit| self.unanswered(question, &target.name, &limit));
            if findings.iter().any(|finding| finding.verdict == crate::Verdict::Holds) {
                let never = |sets: &[&[Label]]| inquiry.never_occurring(sets);
                let warnings = warnings::vacuous(self.compiled, assert, target, alphabet, never);
                report.diagnose(self.model.locate(&warnings));
            }
            report.results.extend(findings);
        }
        if inquiry.product.get().is_some() {
            notes.extend(assumptions::describe(&inquiry.explainer, &optional, &self.modes));
        }
        let note = |message| Note::new(self.model.name(), Some(&target.name), message);
        report.notes.extend(notes.into_iter().map(note));
    }

    /// For a target that could not be built.
    pub fn give_up(&self, target: &str, limit: &Limit, report: &mut Report) {
        let unanswered = |question| self.unanswered(question, target, limit);
        report.results.extend(self.questions.iter().flat_map(unanswered));
    }

    /// Once every target has been examined.
    pub fn finish(&self, report: &mut Report) {
        report.diagnose(self.optional.faults(self.model.name()));
    }

    fn liveness_modes(&self) -> Vec<Fairness> {
        if self.modes.is_empty() { vec![Fairness::default()] } else { self.modes.clone() }
    }

    fn unanswered(&self, question: &Question, target: &str, limit: &Limit) -> Vec<Finding> {
        let assert = question.assert.as_ref();
        let name = assert.map_or(question.name, |assert| &assert.name);
        let outcome = Outcome::<()>::unknown(limit.clone());
        let finding =
            Finding::new((self.model.name(), target), question.kind, Some(name.into()), &outcome);
        if question.kind == PropertyKind::Assert && assert.is_ok_and(|it| it.formula.is_safety()) {
            return vec![finding];
        }
        let under = |mode: Fairness| Finding {
            fairness: Some(crate::Fairness::of(mode)),
            ..finding.clone()
        };
        self.liveness_modes().into_iter().map(under).collect()
    }
}

/// The work on one target, whose product all liveness questions share.
struct Inquiry<'a> {
    explainer: Explainer<'a>,
    optional: &'a [RuleId],
    settings: Settings<'a>,
    product: OnceCell<Result<Product, Limit>>,
    /// What the check of progress built, until a question needs it.
    inherited: Cell<Option<Product>>,
}

impl Inquiry<'_> {
    fn inherit(&self) {
        if let Some(product) = self.inherited.take() {
            self.product.get_or_init(|| Ok(product));
        }
    }

    fn product(&self) -> Result<&Product, Limit> {
        self.inherit();
        let explore = || Product::of(self.explainer.network, self.settings.budget);
        self.product.get_or_init(explore).as_ref().map_err(Limit::clone)
    }

    fn judge(&self) -> Result<Liveness<'_>, Limit> {
        let (network, budget) = (self.explainer.network, self.settings.budget);
        Ok(Liveness::new(network, self.product()?, self.optional, budget))
    }

    fn safety(&self, assert: &Assert) -> Finding {
        let outcome = check_safety_assert(self.explainer.network, &assert.formula, self.settings);
        self.explainer.safety_assert(&assert.name, &outcome)
    }

    fn liveness(&self, assert: &Assert, modes: &[Fairness]) -> Result<Vec<Finding>, Limit> {
        let explain = |(&mode, outcome): (&Fairness, &_)| {
            self.explainer.liveness_assert(&assert.name, (mode, self.optional), outcome)
        };
        self.inherit();
        let has_product = self.product.get().is_some_and(Result::is_ok);
        if modes == [Fairness::Choice] && self.optional.is_empty() && !has_product {
            match prepare_choice(self.explainer.network, &assert.formula, self.settings)
                .transpose()?
            {
                Some(Groundwork::Judged(outcome)) => {
                    return Ok(vec![explain((&modes[0], &outcome))]);
                }
                Some(Groundwork::Product(product)) => drop(self.product.set(Ok(product))),
                None => {}
            }
        }
        let judge = self.judge()?;
        let outcomes = judge.judge(&assert.formula, modes);
        let mut findings: Vec<_> = modes.iter().zip(&outcomes).map(explain).collect();
        if let [only] = &mut findings[..]
            && judge.is_cheap(&assert.formula)
        {
            let others = Fairness::ALL.into_iter().filter(|&mode| mode != modes[0]).collect_vec();
            let mut verdicts = OtherModes::default();
            for (&mode, outcome) in others.iter().zip(judge.judge(&assert.formula, &others)) {
                match outcome.verdict {
                    Verdict::Holds => verdicts.holds.push(crate::Fairness::of(mode)),
                    Verdict::Violated(_) => verdicts.violated.push(crate::Fairness::of(mode)),
                    Verdict::Unknown(_) => {}
                }
            }
            only.other_modes = Some(verdicts);
        }
        Ok(findings)
    }

    fn witnesses(&self, assert: &Assert, modes: &[Fairness]) -> Result<Vec<Finding>, Limit> {
        let (judge, states) = (self.judge()?, self.product()?.graph.state_count() as u64);
        let under = |&mode: &Fairness| {
            let found = judge.witness(&assert.formula, mode);
            let asked = (&*assert.name, &assert.formula);
            self.explainer.witness(asked, (mode, self.optional), found, states)
        };
        if !modes.is_empty() {
            return Ok(modes.iter().map(under).collect());
        }
        let is_found = |finding: &Finding| finding.verdict == crate::Verdict::Holds;
        Ok(Vec::from_iter(FAIREST_FIRST.iter().map(under).find_or_last(is_found)))
    }

    /// For each set of actions, whether it is certain that none of them happens.
    fn never_occurring(&self, sets: &[&[Label]]) -> Vec<bool> {
        match self.product.get().map(|_| self.judge()) {
            Some(Ok(judge)) => judge.never_occurring(sets),
            _ => never_occurring(self.explainer.network, sets, self.settings),
        }
    }
}
