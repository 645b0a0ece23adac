//! Reaching a step: every figure, its scheduler, and its bounds at a limit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use num_rational::BigRational as Exact;
use num_traits::{One, ToPrimitive, Zero};
use tine_logic::FairSet;
use tine_lts::{Budget, Limit, Monitor, RuleId};

use super::plain::{Extended, Plain, Policy, expected, probability};
use super::{PRECISION, declared_sets, network};
use crate::{Bounds, Objective, Quantity, Scheduler, Solver, Strategy};

const SEEDS: u64 = 1500;

struct Example {
    plain: Plain,
    solver: Solver,
    fair: Vec<FairSet>,
    within: Option<u64>,
    counted: Vec<RuleId>,
}

fn examples(seeds: u64) -> impl Iterator<Item = (u64, Example)> {
    (0..seeds).filter_map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let network = network(rng, seed % 2 == 0);
        let rules = network.rule_ids().filter(|_| rng.u8(..4) == 0).collect_vec();
        let plain =
            Plain::new(&network, &rules).filter(|it| it.moves.len() > 2 && !rules.is_empty())?;
        let (within, counts_all) = ((rng.u8(..4) == 0).then(|| rng.u64(..9)), rng.bool());
        let counted = network.rule_ids().filter(|_| counts_all || rng.bool()).collect_vec();
        let mut fair = declared_sets(rng, &network);
        fair.extend(rng.bool().then(|| FairSet::of_processes(&network)).into_iter().flatten());
        let objective = Objective::Reach { rules, within, counted: counted.clone() };
        let solver = Solver::new(&network, objective, &fair, Budget::UNLIMITED).unwrap();
        Some((seed, Example { plain, solver, fair, within, counted }))
    })
}

impl Example {
    fn exact(&self, quantity: Quantity, scheduler: Scheduler) -> Extended {
        let plain = &self.plain;
        let expectations = || plain.policies().map(|it| expected(&it, &self.counted));
        match (quantity, scheduler, self.within) {
            (Quantity::Expected, Scheduler::Min, _) => expectations().flatten().min(),
            (Quantity::Expected, Scheduler::Max, _) => {
                expectations().max_by_key(|it| (it.is_none(), it.clone()))?
            }
            (Quantity::Expected, Scheduler::Random, _) => expected(&plain.random(), &self.counted),
            (_, _, Some(steps)) => Some(plain.within(steps, scheduler, |_| plain.random())),
            (_, Scheduler::Min, _) => Some(plain.least_fair(&self.fair)),
            (_, Scheduler::Max, _) => plain.policies().map(|it| probability(&it)).max(),
            (_, Scheduler::Random, _) => Some(probability(&plain.random())),
        }
    }

    fn policy(&self, strategy: &Strategy, left: Option<u64>) -> Policy<'_> {
        let states = self.plain.states.iter().zip(&self.plain.moves);
        let chosen = states.map(|(state, moves)| (strategy.moves(state, left), moves));
        chosen
            .map(|(rules, moves)| moves.iter().filter(|it| rules.contains(&it.rule)).collect())
            .collect()
    }
}

fn contains(Bounds { lower, upper }: Bounds, exact: &Extended) -> bool {
    let (lower, upper) = (Exact::from_float(lower), Exact::from_float(upper));
    match exact {
        None => upper.is_none(),
        Some(exact) => lower.is_some_and(|it| it <= *exact) && upper.is_none_or(|it| *exact <= it),
    }
}

fn all_figures() -> Vec<(Quantity, Scheduler)> {
    iproduct!(Quantity::ALL, Scheduler::ALL).collect()
}

#[test]
fn the_exact_figure_is_between_narrow_bounds() {
    let mut fractions = 0;
    for (seed, example) in examples(SEEDS) {
        let estimates = example.solver.estimates(&all_figures(), PRECISION, Budget::UNLIMITED);
        for ((quantity, scheduler), estimate) in all_figures().into_iter().zip(estimates) {
            let exact = example.exact(quantity, scheduler);
            let context =
                format!("seed {seed}, {quantity:?} {scheduler:?}: {estimate:?}, {exact:?}");
            assert!(contains(estimate.bounds, &exact) && estimate.limit.is_none(), "{context}");
            let is_settled =
                |it: &Exact| it.is_zero() || it.is_one() && quantity == Quantity::Probability;
            assert_eq!(
                estimate.bounds.is_exact(),
                exact.as_ref().is_none_or(is_settled),
                "{context}"
            );
            fractions += usize::from(exact.is_some_and(|it| !it.is_integer()));
        }
    }
    assert!(fractions > 300, "{fractions}");
}

#[test]
fn a_strategy_achieves_its_figure() {
    for (seed, example) in examples(SEEDS) {
        let Example { solver, plain, .. } = &example;
        for (quantity, scheduler) in all_figures() {
            let strategy = solver.strategy(quantity, scheduler, PRECISION, Budget::UNLIMITED);
            let strategy = strategy.unwrap().unwrap();
            let policy = |left| example.policy(&strategy, left);
            let achieved = match (quantity, example.within) {
                (Quantity::Expected, _) => expected(&policy(None), &example.counted),
                (_, Some(steps)) => {
                    Some(plain.within(steps, Scheduler::Random, |it| policy(Some(it))))
                }
                (_, None) => Some(probability(&policy(None))),
            };
            let achieved = achieved.map_or(f64::INFINITY, |it| it.to_f64().unwrap());
            let found = solver.estimates(&[(quantity, scheduler)], PRECISION, Budget::UNLIMITED);
            let Bounds { lower, upper } = found[0].bounds;
            assert!((lower..=upper).contains(&achieved), "seed {seed}, {quantity:?} {scheduler:?}");
        }
    }
}

#[test]
fn a_curve_has_the_probability_for_each_number_of_steps() {
    for (seed, Example { plain, solver, .. }) in examples(SEEDS / 4) {
        for scheduler in Scheduler::ALL {
            let curve = solver.curve(scheduler, 5, Budget::UNLIMITED).unwrap();
            assert_eq!(curve.len(), 6);
            for (steps, bounds) in (0..).zip(curve) {
                let exact = plain.within(steps, scheduler, |_| plain.random());
                assert!(contains(bounds, &Some(exact)) && bounds.is_within(1e-12), "seed {seed}");
            }
        }
    }
}

/// Permits this many polls.
struct Countdown(AtomicUsize);

impl Monitor for Countdown {
    fn permit(&self, _bytes: usize) -> Result<(), Limit> {
        self.0
            .try_update(Relaxed, Relaxed, |left| left.checked_sub(1))
            .map(drop)
            .or(Err(Limit::Time))
    }
}

#[test]
fn bounds_hold_wherever_the_work_is_stopped() {
    for (seed, example) in examples(SEEDS / 4) {
        for figure @ (quantity, scheduler) in all_figures() {
            let exact = example.exact(quantity, scheduler);
            for polls in (0..30).rev() {
                let budget = Budget { monitor: &Countdown(polls.into()), ..Budget::UNLIMITED };
                // Rounding ends the search for this precision.
                let estimate = example.solver.estimates(&[figure], 1e-17, budget).remove(0);
                assert!(contains(estimate.bounds, &exact), "seed {seed}, {figure:?}: {estimate:?}");
            }
        }
    }
}
