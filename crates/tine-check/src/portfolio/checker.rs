//! The questions about the infinite runs of one network: which engine judges each, and the product
//! that they share.

use std::cell::OnceCell;

use tine_explore::Product;
use tine_logic::{Conjunct, Fairness, Formula};
use tine_lts::{Limit, Network};

use super::Settings;
use super::liveness::{Answers, LivenessRace};
use crate::answer::{Answer, Verdict};
use crate::engines::explicit::Liveness;
use crate::evidence::{ActionFairness, Counterexample, Lasso, positions};
use crate::observers::with_fluents_for_conditions;

/// The most work that goes into a question whose answer is only a warning.
const WORK_FOR_A_WARNING: u64 = 10_000_000;
/// The most runs of a large system that are sought for one warning.
const RUNS_FOR_A_WARNING: usize = 4;

pub struct Checker<'a> {
    pub network: &'a Network,
    /// Progress properties ignore it.
    pub fairness: ActionFairness,
    pub(super) settings: Settings<'a>,
    pub(super) product: OnceCell<Result<Product, Limit>>,
}

impl<'a> Checker<'a> {
    pub fn new(network: &'a Network, settings: Settings<'a>) -> Self {
        Checker { network, fairness: ActionFairness::default(), settings, product: OnceCell::new() }
    }

    /// For each formula, one answer for each mode.
    ///
    /// The other engines have every formula before the product is built to improve on their
    /// evidence. That may use up the time or the memory, and must not cost an answer.
    pub fn judge(
        &self,
        formulas: &[&Formula],
        modes: &[Fairness],
    ) -> Vec<Vec<Answer<Counterexample>>> {
        let conjuncts: Vec<_> = formulas.iter().map(|formula| formula.conjuncts()).collect();
        let raced = self.race(&conjuncts, modes, u64::MAX);
        formulas
            .iter()
            .zip(raced)
            .map(|(formula, raced)| self.complete(formula, modes, raced))
            .collect()
    }

    /// Gives the explicit engine the modes that the race left to it.
    fn complete(
        &self,
        formula: &Formula,
        modes: &[Fairness],
        mut answers: Vec<Option<Answer<Counterexample>>>,
    ) -> Vec<Answer<Counterexample>> {
        let (open, open_modes): (Vec<_>, Vec<_>) =
            modes.iter().enumerate().filter(|&(at, _)| self.needs_product(&answers[at])).unzip();
        for (at, second) in open.into_iter().zip(self.judge_explicitly(formula, &open_modes)) {
            answers[at] = Some(match answers[at].take() {
                Some(first) => with_best_instances(first, second),
                None => second,
            });
        }
        answers.into_iter().flatten().collect()
    }

    /// Whether the formula can be judged in every mode at negligible cost.
    pub fn is_cheap(&self, formula: &Formula) -> bool {
        self.has_product() && self.explicit().is_ok_and(|engine| engine.is_cheap(formula))
    }

    /// Whether it is certain that the formula holds in this mode. No large product is built for it.
    pub fn surely_holds(&self, formula: &Formula, mode: Fairness) -> bool {
        self.judge_cheaply(formula, mode).is_some_and(|answer| answer.verdict.holds())
    }

    /// Those of the propositions that are certainly never true on a fair run that meets the premise.
    /// One run usually shows many to be true, so they are not judged one by one.
    pub fn surely_never<'f>(
        &self,
        mut propositions: Vec<&'f Formula>,
        premise: &Formula,
        mode: Fairness,
    ) -> Vec<&'f Formula> {
        let happens = |it: Formula| Formula::Eventually(it.into());
        for runs in 0.. {
            if propositions.is_empty() || runs >= RUNS_FOR_A_WARNING && !self.has_product() {
                break;
            }
            let any = Formula::Any(propositions.iter().copied().cloned().collect());
            let denial = (!happens(any)).including_initial_state();
            let claim = Formula::Implies(premise.clone().into(), denial.into());
            let lasso = match self.judge_cheaply(&claim, mode).map(|answer| answer.verdict) {
                Some(Verdict::Holds) => return propositions,
                Some(Verdict::Violated(found)) => found.lasso,
                _ => break,
            };
            let [stem, cycle] = [&lasso.stem, &lasso.cycle].map(|it| positions(self.network, it));
            let before = propositions.len();
            propositions.retain(|&it| {
                !happens(it.clone()).including_initial_state().holds_on_lasso(&stem, &cycle)
            });
            if propositions.len() == before {
                break;
            }
        }
        Vec::new()
    }

    fn judge_cheaply(&self, formula: &Formula, mode: Fairness) -> Option<Answer<Counterexample>> {
        let raced =
            self.race(&[formula.conjuncts()], &[mode], WORK_FOR_A_WARNING).remove(0).remove(0);
        raced.or_else(|| {
            self.has_product().then(|| self.judge_explicitly(formula, &[mode]).remove(0))
        })
    }

    /// As [`Self::witness`], for a caller that will show no run.
    pub fn search_for(&self, formula: &Formula, mode: Fairness) -> Verdict<()> {
        let denial = !formula.clone();
        let raced = self.race(&[denial.conjuncts()], &[mode], u64::MAX).remove(0).remove(0);
        raced.unwrap_or_else(|| self.judge_explicitly(&denial, &[mode]).remove(0)).map(drop).verdict
    }

    /// Searches for a fair run that satisfies the formula. The verdict is `Holds` if there is none.
    pub fn witness(&self, formula: &Formula, mode: Fairness) -> Answer<Lasso> {
        let denial = Conjunct { formula: !formula.clone(), binding: String::new() };
        let first = self
            .race(&[vec![denial]], &[mode], u64::MAX)
            .remove(0)
            .remove(0)
            .map(|it| it.map(|found| found.lasso));
        let second =
            || self.explicit().map_or_else(Answer::unknown, |engine| engine.witness(formula, mode));
        match (self.needs_product(&first), first) {
            (false, Some(first)) => first,
            (true, Some(first)) => first.confirmed_by(second()),
            (_, None) => second(),
        }
    }

    /// Whether there is no answer yet, or the explicit engine should give its shorter evidence.
    fn needs_product<E>(&self, answer: &Option<Answer<E>>) -> bool {
        answer.as_ref().is_none_or(|it| {
            it.verdict.evidence().is_some() && self.has_product()
                || self.settings.should_recheck_explicitly(self.network, it)
        })
    }

    /// For each formula and mode, the answer of an engine that needs no product, unless the product
    /// is there.
    fn race(&self, formulas: &[Vec<Conjunct>], modes: &[Fairness], max_work: u64) -> Answers {
        if self.has_product() || !self.settings.allows_symbolic() || formulas.is_empty() {
            return vec![vec![None; modes.len()]; formulas.len()];
        }
        let observable = |Conjunct { binding, formula }: &Conjunct| Conjunct {
            binding: binding.clone(),
            formula: with_fluents_for_conditions(formula, self.network),
        };
        let formulas: Vec<Vec<_>> =
            formulas.iter().map(|it| it.iter().map(observable).collect()).collect();
        let race = LivenessRace {
            network: self.network,
            fairness: &self.fairness,
            settings: self.settings,
            max_work,
        };
        let (answers, product) = race.run(&formulas, modes);
        product.into_iter().for_each(|product| drop(self.product.set(Ok(product))));
        answers
    }

    fn has_product(&self) -> bool {
        matches!(self.product.get(), Some(Ok(_)))
    }

    fn product(&self) -> Result<&Product, Limit> {
        let product = self.product.get_or_init(|| {
            self.settings.permit_all_of(self.network)?;
            Product::of(self.network, self.settings.budget)
        });
        product.as_ref().map_err(Limit::clone)
    }

    fn explicit(&self) -> Result<Liveness<'_>, Limit> {
        Ok(Liveness::new(self.network, self.product()?, &self.fairness, self.settings.budget))
    }

    fn judge_explicitly(
        &self,
        formula: &Formula,
        modes: &[Fairness],
    ) -> Vec<Answer<Counterexample>> {
        if modes.is_empty() {
            return Vec::new();
        }
        match self.explicit() {
            Ok(engine) => engine.judge(formula, modes),
            Err(limit) => vec![Answer::unknown(limit); modes.len()],
        }
    }
}

/// As [`Answer::confirmed_by`], but it keeps the fuller account of the instances.
fn with_best_instances(
    first: Answer<Counterexample>,
    second: Answer<Counterexample>,
) -> Answer<Counterexample> {
    let instances = first.verdict.evidence().map(|found| found.instances.clone());
    first.confirmed_by(second).map(|found| {
        let fuller = instances.filter(|it| it.unjudged.len() < found.instances.unjudged.len());
        Counterexample { instances: fuller.unwrap_or(found.instances), ..found }
    })
}
