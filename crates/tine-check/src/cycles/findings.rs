//! What the engines have found of each case of some formulas, in each mode. It outlives an engine
//! that gives up, so an answer once found is kept.

use std::collections::BTreeMap;

use num_bigint::BigUint;
use tine_logic::{Case, Conjunct, Fairness};
use tine_lts::{Limit, Network};

use crate::answer::{Answer, Unknown, Verdict};
use crate::evidence::{ActionFairness, Counterexample, Instances, Lasso};

pub(crate) struct Findings<'a> {
    system: &'a Network,
    fairness: &'a ActionFairness,
    formulas: &'a [Vec<Conjunct>],
    /// For each case, the number of its formula, and its conjunct.
    owners: Vec<(usize, &'a Conjunct)>,
    modes: BTreeMap<Fairness, InMode>,
    /// For each formula, the reachable states with its observers, once they have been counted.
    states: Vec<Option<BigUint>>,
    error_is_reachable: bool,
}

struct InMode {
    /// For each case, whether some fair run is in it, if that is known.
    has_run: Vec<Option<bool>>,
    /// For each formula, the first that was found.
    runs: Vec<Option<FoundRun>>,
}

#[derive(Clone)]
struct FoundRun {
    lasso: Lasso,
    case: usize,
    engine: &'static str,
}

impl<'a> Findings<'a> {
    /// Each formula is a list of conjuncts. It returns the cases too, and refers to them by their
    /// numbers.
    pub fn new(
        system: &'a Network,
        fairness: &'a ActionFairness,
        formulas: &'a [Vec<Conjunct>],
        modes: &[Fairness],
    ) -> Result<(Self, Vec<Case>), Limit> {
        let (mut cases, mut owners) = (Vec::new(), Vec::new());
        for (formula, conjuncts) in formulas.iter().enumerate() {
            for conjunct in conjuncts {
                cases.extend(Case::all_of(&!conjunct.formula.clone())?);
                owners.resize(cases.len(), (formula, conjunct));
            }
        }
        let modes = modes
            .iter()
            .map(|&mode| {
                (
                    mode,
                    InMode { has_run: vec![None; cases.len()], runs: vec![None; formulas.len()] },
                )
            })
            .collect();
        let states = vec![None; formulas.len()];
        Ok((
            Findings {
                system,
                fairness,
                formulas,
                owners,
                modes,
                states,
                error_is_reachable: false,
            },
            cases,
        ))
    }

    pub fn formula_of(&self, case: usize) -> usize {
        self.owners[case].0
    }

    pub fn is_ruled_out(&self, case: usize, mode: Fairness) -> bool {
        self.modes[&mode].has_run[case] == Some(false)
    }

    /// Whether the case's formula is known to be violated.
    pub fn is_violated(&self, case: usize, mode: Fairness) -> bool {
        self.modes[&mode].runs[self.formula_of(case)].is_some()
    }

    /// Whether the verdict on the case's formula still depends on it.
    pub fn is_needed(&self, case: usize, mode: Fairness) -> bool {
        self.modes[&mode].has_run[case].is_none() && !self.is_violated(case, mode)
    }

    /// Whether it is needed, or would tell of a further instance.
    pub fn is_wanted(&self, case: usize, mode: Fairness) -> bool {
        self.is_needed(case, mode)
            || self.modes[&mode].has_run[case].is_none() && !self.owners[case].1.binding.is_empty()
    }

    /// Whether the reachable states have been found, with some observers or other.
    pub fn is_explored(&self) -> bool {
        self.states.iter().any(Option::is_some)
    }

    /// The reachable states have been found with the observers of these cases.
    pub fn note_exploration(
        &mut self,
        cases: impl Iterator<Item = usize>,
        states: &BigUint,
        error_is_reachable: bool,
    ) {
        self.error_is_reachable = error_is_reachable;
        self.states.iter_mut().filter(|it| it.is_none()).for_each(|it| *it = Some(states.clone()));
        cases.for_each(|case| self.states[self.owners[case].0] = Some(states.clone()));
    }

    /// No fair run is in the case, and so none that is fairer.
    pub fn rule_out(&mut self, case: usize, mode: Fairness) {
        let fairer = self.modes.iter_mut().filter(|(other, _)| mode.implies(**other));
        fairer.for_each(|(_, known)| known.has_run[case] = known.has_run[case].or(Some(false)));
    }

    /// The lasso may be left out if the formula is violated already.
    pub fn add_run(
        &mut self,
        case: usize,
        mode: Fairness,
        lasso: Option<Lasso>,
        engine: &'static str,
    ) {
        let known = self.modes.get_mut(&mode).expect("the mode was asked about");
        known.has_run[case] = Some(true);
        let run = &mut known.runs[self.owners[case].0];
        *run = run.take().or(lasso.map(|lasso| FoundRun { lasso, case, engine }));
    }

    /// Whether the lasso is a fair run of the system that breaks the case's conjunct.
    pub fn is_genuine(&self, lasso: &Lasso, case: usize, mode: Fairness) -> bool {
        lasso.is_fair_witness_of(
            &!self.owners[case].1.formula.clone(),
            self.system,
            self.fairness,
            mode,
        )
    }

    /// `None` if it is not decided. `prover` names the engine that rules cases out.
    pub fn answer(
        &self,
        formula: usize,
        mode: Fairness,
        prover: &'static str,
    ) -> Option<Answer<Counterexample>> {
        let known = &self.modes[&mode];
        let own =
            self.owners.iter().zip(&known.has_run).filter(|((owner, _), _)| *owner == formula);
        let mut own = own.map(|(&(_, conjunct), &has_run)| (conjunct, has_run));
        let (verdict, engine) = match known.runs[formula].clone() {
            Some(FoundRun { lasso, case, engine }) if self.is_genuine(&lasso, case, mode) => {
                // A conjunct that has no case holds.
                let instances = Instances::of(
                    self.formulas[formula].iter().map(|it| (it, Some(false))).chain(own),
                );
                (
                    Verdict::Violated(Counterexample {
                        conjunct: self.owners[case].1.clone(),
                        lasso,
                        instances,
                    }),
                    engine,
                )
            }
            Some(run) => (Verdict::Unknown(Unknown::BAD_COUNTEREXAMPLE), run.engine),
            None if !self.is_explored() || own.any(|(_, has_run)| has_run != Some(false)) => {
                return None;
            }
            None if self.error_is_reachable => {
                (Verdict::Unknown(Unknown::ErrorIsReachable), prover)
            }
            None => (Verdict::Holds, prover),
        };
        Some(Answer {
            verdict,
            engine,
            states: self.states[formula].clone().unwrap_or_default(),
            transitions: None,
            horizon: None,
        })
    }
}
