//! The probability of a formula: against the checker, and against laws that a guessing automaton breaks.

use fastrand::Rng;
use tine_check::{ActionFairness, Liveness, Verdict};
use tine_explore::Product;
use tine_logic::generate::Generator;
use tine_logic::{FairSet, Fairness, Formula};
use tine_lts::{Budget, Network};

use super::{PRECISION, declared_sets, network};
use crate::{Bounds, Objective, Quantity, Scheduler, Solver};

const SEEDS: u64 = 1000;

/// The least, the greatest and the random probability.
fn odds(network: &Network, objective: Objective, fair: &[FairSet]) -> [Bounds; 3] {
    let solver = Solver::new(network, objective, fair, Budget::UNLIMITED).unwrap();
    let figures = Scheduler::ALL.map(|scheduler| (Quantity::Probability, scheduler));
    let estimates = solver.estimates(&figures, PRECISION, Budget::UNLIMITED);
    assert!(estimates.iter().all(|it| it.limit.is_none()), "{estimates:?}");
    std::array::from_fn(|at| estimates[at].bounds)
}

fn formula(rng: &mut Rng, network: &Network) -> Formula {
    let (reads_states, is_common) = (rng.bool(), rng.u8(..4) == 0);
    let generator = Generator::new(rng, 4);
    let mut generator = if reads_states { generator.reading(network) } else { generator };
    if is_common { generator.common(2) } else { generator.formula(3) }
}

fn overlap(a: Bounds, b: Bounds) -> bool {
    a.lower <= b.upper && b.lower <= a.upper
}

#[test]
fn a_probability_is_one_exactly_when_the_check_holds() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let network = network(rng, seed % 4 == 0);
        let (formula, mut fair) = (formula(rng, &network), declared_sets(rng, &network));
        let declared = fair.clone();
        let fairness = ActionFairness { declared, ..ActionFairness::default() };
        let product = Product::of(&network, Budget::UNLIMITED).unwrap();
        let checker = Liveness::new(&network, &product, &fairness, Budget::UNLIMITED);
        let answers = checker.judge(&formula, &[Fairness::Probabilistic, Fairness::Choice]);
        fair.extend(FairSet::of_processes(&network));
        let [min, _, random] = odds(&network, Objective::Satisfy(formula.clone()), &fair);
        for (bounds, answer) in [min, random].into_iter().zip(answers) {
            let holds = matches!(answer.verdict, Verdict::Holds);
            assert_eq!(bounds == Bounds::exactly(1.0), holds, "seed {seed}: {formula}");
        }
    }
}

#[test]
fn a_formula_and_its_negation_share_all_runs() {
    let mut fractions = 0;
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let network = network(rng, false);
        let (formula, fair) = (formula(rng, &network), FairSet::of_processes(&network));
        let [min, max, random] = odds(&network, Objective::Satisfy(formula.clone()), &fair);
        let [_, _, negated] = odds(&network, Objective::Satisfy(!formula.clone()), &fair);
        let sum =
            Bounds { lower: random.lower + negated.lower, upper: random.upper + negated.upper };
        assert!(overlap(sum, Bounds::exactly(1.0)), "seed {seed}: {formula}");
        assert!(min.lower <= random.upper && random.lower <= max.upper, "seed {seed}: {formula}");
        fractions += usize::from(!random.is_exact());
    }
    assert!(fractions > 100, "{fractions}");
}

#[test]
fn reaching_a_step_has_the_odds_of_a_formula_that_must_guess() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let network = network(rng, false);
        let (other, fair) = (Generator::new(rng, 4).formula(2), declared_sets(rng, &network));
        let is_goal =
            |&rule: &_| network.rule(rule).observed_label().is_some_and(|it| &**it == "a0");
        let rules = network.rule_ids().filter(is_goal).collect();
        let reach =
            odds(&network, Objective::Reach { rules, within: None, counted: Vec::new() }, &fair);
        let goal_and = |next| {
            let both = vec![Formula::Actions(vec!["a0".into()]), Formula::Next(Box::new(next))];
            Formula::Eventually(Box::new(Formula::All(both)))
        };
        let either = Formula::Any(vec![goal_and(other.clone()), goal_and(!other)]);
        let satisfy = odds(&network, Objective::Satisfy(either), &fair);
        assert!(reach.into_iter().zip(satisfy).all(|(a, b)| overlap(a, b)), "seed {seed}");
    }
}
