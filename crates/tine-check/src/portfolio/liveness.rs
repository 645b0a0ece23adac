//! The race for one liveness formula: the symbolic engine and fair walks, against the building of
//! the product.

use itertools::Itertools;
use parking_lot::Mutex;
use tine_explore::Product;
use tine_logic::{Case, Conjunct, Fairness};
use tine_lts::{Budget, Limit, Network, StateCap};
use tine_symbolic::StateSpace;

use super::two_engines::head_start;
use super::{Engines, Settings, scheduler};
use crate::answer::Answer;
use crate::cycles::{Findings, Group, Query};
use crate::engines::symbolic::{LivenessSearch, Methods, QUICK_WORK};
use crate::engines::{Race, fair_walk, symbolic};
use crate::evidence::{ActionFairness, Counterexample};

/// The fixpoints cannot be paused for the product's sake. So in a space that could be enumerated
/// they first get only this much work for each state.
const WORK_PER_STATE: u64 = 4;
const MIN_WORK: u64 = 2_000_000;

/// For each formula and mode an answer, or `None` if that is left to the explicit engine.
pub(super) type Answers = Vec<Vec<Option<Answer<Counterexample>>>>;

pub(super) struct LivenessRace<'a> {
    pub network: &'a Network,
    pub fairness: &'a ActionFairness,
    pub settings: Settings<'a>,
    /// The most work for the fixpoints.
    pub max_work: u64,
}

impl LivenessRace<'_> {
    /// The product is returned too if it was finished.
    pub fn run(
        &self,
        formulas: &[Vec<Conjunct>],
        modes: &[Fairness],
    ) -> (Answers, Option<Product>) {
        let build = |budget: Budget| Product::of(self.network, budget);
        let all = |answer| vec![vec![answer; modes.len()]; formulas.len()];
        match head_start(self.network, self.settings, &build) {
            Some(Ok(product)) => return (all(None), Some(product)),
            Some(Err(limit)) => return (all(Some(Answer::unknown(limit))), None),
            None => {}
        }
        let Ok((findings, cases)) = Findings::new(self.network, self.fairness, formulas, modes)
        else {
            return (all(None), None);
        };
        let findings = Mutex::new(findings);
        let mut result = self.race_groups(&cases, modes, &findings);
        let findings = findings.into_inner();
        // If only walks have answered, nothing has counted the states, and they may be few.
        if !findings.is_explored()
            && matches!(result, Ok(None))
            && self.settings.engines == Engines::Auto
        {
            let cap =
                StateCap::new(self.settings.shortest_within(self.network), self.settings.budget);
            result = Ok(build(cap.budget()).ok());
        }
        let answer = |formula, &mode| {
            findings
                .answer(formula, mode, symbolic::NAME)
                .or_else(|| result.as_ref().err().cloned().map(Answer::unknown))
        };
        let answers = (0..formulas.len())
            .map(|formula| modes.iter().map(|mode| answer(formula, mode)).collect());
        (answers.collect(), result.ok().flatten())
    }

    /// Returns the product if that was finished first.
    fn race_groups<'q>(
        &'q self,
        cases: &[Case],
        modes: &[Fairness],
        findings: &Mutex<Findings<'q>>,
    ) -> Result<Option<Product>, Limit> {
        let query = |group: &Group| {
            Query::new(self.network, self.fairness, cases, group, self.settings.budget)
        };
        let direct = Group::direct(cases, modes);
        let mut groups = direct.split_by_formula(&findings.lock());
        // With no case at all it must still explore, to see whether ERROR is reachable.
        if cases.is_empty() || groups.len() > 1 && query(&direct).is_ok_and(|it| it.is_lean()) {
            groups = vec![direct];
        }
        groups.extend(Group::automata(cases, modes));
        // Every group has a short turn first, so that a slow one cannot cost the others' answers.
        let turns =
            groups.iter().dropping_back(1).map(|group| (group, QUICK_WORK.min(self.max_work)));
        let mut result = Ok(None);
        for (group, max_work) in
            turns.chain(groups.iter().rev().map(|group| (group, self.max_work)))
        {
            if !cases.is_empty() && !group.is_needed(&findings.lock()) {
                continue;
            }
            // A formula that is too large for these engines is left to the explicit one.
            let Ok(query) = query(group) else { continue };
            match self.race(&query, findings, max_work) {
                Ok(None) => {}
                Ok(product) => return Ok(product),
                Err(limit) => result = Err(limit),
            }
        }
        result
    }

    fn race<'q>(
        &self,
        query: &Query<'q>,
        findings: &Mutex<Findings<'q>>,
        max_work: u64,
    ) -> Result<Option<Product>, Limit> {
        let mut result =
            self.race_once(query, findings, max_work, !self.settings.is_only_symbolic());
        // The product has failed, so the fixpoints need no longer give way to it.
        if let Err(Stopped {
            had_given_way: true,
            limit: Limit::Memory | Limit::Size(_) | Limit::States(_),
        }) = result
        {
            result = self.race_once(query, findings, max_work, false);
        }
        result.map_err(|stopped| stopped.limit)
    }

    fn race_once<'q>(
        &self,
        query: &Query<'q>,
        findings: &Mutex<Findings<'q>>,
        max_work: u64,
        with_others: bool,
    ) -> Result<Option<Product>, Stopped> {
        let race = Race::new(query.network(), self.settings.budget);
        let (product, is_finished, had_given_way) =
            (Mutex::new(None), Mutex::new(false), Mutex::new(false));
        let build = |budget: Budget| {
            *product.lock() = Some(Product::of(self.network, budget)?);
            race.finish();
            Ok(())
        };
        let ask = |space: &mut StateSpace| {
            let share =
                MIN_WORK.saturating_add(space.states_at_least().saturating_mul(WORK_PER_STATE));
            let gives_way = with_others && race.may_enumerate() && share < max_work;
            let search =
                LivenessSearch { query, findings, methods: Methods::ALL, budget: race.budget() };
            search.run(space, if gives_way { share } else { max_work })?;
            if !gives_way || !query.is_needed(&findings.lock()) {
                *is_finished.lock() = true;
                race.finish();
            } else {
                *had_given_way.lock() = true;
            }
            Ok(())
        };
        let mut tasks = symbolic::tasks(&race, ask);
        tasks.extend(
            (with_others && !query.cases.is_empty())
                .then(|| fair_walk::task(&race, query, findings)),
        );
        let limit = scheduler::run(
            &race,
            tasks,
            with_others.then_some(&build),
            scheduler::Policy::default(),
        );
        let (product, findings) = (product.into_inner(), findings.lock());
        let is_settled = product.is_some()
            || is_finished.into_inner()
            || !query.cases.is_empty() && !query.is_needed(&findings);
        match limit.filter(|_| !is_settled) {
            Some(limit) => Err(Stopped { limit, had_given_way: had_given_way.into_inner() }),
            None => Ok(product),
        }
    }
}

/// Why a race ended with no winner.
struct Stopped {
    limit: Limit,
    /// The fixpoints stopped early, to let the product be built.
    had_given_way: bool,
}
