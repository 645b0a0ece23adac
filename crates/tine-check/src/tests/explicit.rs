//! Liveness on generated systems and formulas, compared with the reference implementation.

use std::collections::HashSet;

use fastrand::Rng;
use itertools::Itertools;
use tine_explore::Product;
use tine_logic::generate::Generator;
use tine_logic::{Case, FairSet, Fairness, Formula};
use tine_lts::generate::Shape;
use tine_lts::plain::Space;
use tine_lts::{Budget, Network, Role, generate};

use super::plain;
use crate::engines::explicit::episodes::Episodes;
use crate::evidence::Moves;
use crate::{ActionFairness, Lasso, Liveness, Unknown, Verdict, positions};

pub fn system(rng: &mut Rng) -> (Network, ActionFairness) {
    // A run that ends is fair in every mode, so most systems here have none.
    let may_end = rng.u8(..4) == 0;
    let shape = Shape { processes: 3, states: 3, labels: 5, errors: may_end, ..Shape::default() };
    loop {
        let network = generate::network(rng, shape);
        let steps = Space::of(&network).steps;
        if may_end || (steps.len() > 2 && !steps.iter().any(Vec::is_empty)) {
            let fairness = action_fairness(rng, &network);
            return (network, fairness);
        }
    }
}

/// Now and then some optional rules, and a few declared sets.
pub fn action_fairness(rng: &mut Rng, network: &Network) -> ActionFairness {
    let has_optional = rng.u8(..4) == 0;
    let optional = network.rule_ids().filter(|_| has_optional && rng.bool()).collect();
    let sets = if rng.u8(..3) == 0 { rng.usize(1..=3) } else { 0 };
    let set = |number| FairSet {
        name: format!("SET{number}"),
        is_strong: rng.bool(),
        rules: network.rule_ids().filter(|_| rng.u8(..4) == 0).collect(),
    };
    ActionFairness { optional, declared: (0..sets).map(set).collect() }
}

/// A third of its formulas read states.
pub fn generator<'a>(rng: &'a mut Rng, network: &Network) -> Generator<'a> {
    let reads_state = rng.u8(..3) == 0;
    let generator = Generator::new(rng, 5);
    if reads_state { generator.reading(network) } else { generator }
}

/// The run is one of the system's, and fair by the words of the definition.
pub fn check_run(network: &Network, fairness: &ActionFairness, lasso: &Lasso, mode: Fairness) {
    let entry = network.replay(&lasso.stem).expect("the stem is a run");
    let whole = [&lasso.stem[..], &lasso.cycle].concat();
    assert_eq!(network.replay(&whole), Some(entry.clone()), "the cycle closes");
    assert!(!lasso.steps().any(|step| step.fails()));
    let forced =
        |state| network.enabled(state).into_iter().filter(|r| !fairness.optional.contains(r));
    if lasso.cycle.is_empty() {
        return assert_eq!(forced(&entry).count(), 0, "the run may end");
    }
    let (process_table, sources) = (network.process_table(), lasso.sources(network));
    let on_cycle = &sources[lasso.stem.len()..whole.len()];
    for process in
        process_table.ids().filter(|&p| process_table.member(p).process.role == Role::Ordinary)
    {
        let is_in = |rule| {
            process_table.participants(rule).iter().any(|participant| participant.0 == process)
        };
        let moves = lasso.cycle.iter().any(|step| is_in(step.rule));
        let mut enabled = on_cycle.iter().map(|state| forced(state).any(is_in));
        match mode {
            Fairness::None | Fairness::Choice => {}
            Fairness::Strong => assert!(moves || !enabled.any(|is| is)),
            _ => assert!(moves || !enabled.all(|is| is)),
        }
    }
    for set in fairness.declared.iter().filter(|_| mode != Fairness::Choice) {
        let mut enabled =
            on_cycle.iter().map(|state| forced(state).any(|it| set.rules.contains(&it)));
        let is_owed = if set.is_strong { enabled.any(|is| is) } else { enabled.all(|is| is) };
        assert!(!is_owed || lasso.cycle.iter().any(|step| set.rules.contains(&step.rule)));
    }
    if mode == Fairness::Probabilistic {
        let listed: HashSet<_> = sources.iter().zip(lasso.steps()).skip(lasso.stem.len()).collect();
        for &(state, step) in &listed {
            assert!(network.allows(state, step));
            let mut sides = network.outcomes(state, step.rule);
            let is_answered = sides.all(|side| listed.contains(&(state, &side)));
            assert!(is_answered || lasso.has_more_detours, "every side is answered");
        }
        let mut first = whole.len();
        for detour in &lasso.detours {
            let mut state = sources[detour.coin].clone();
            detour.steps.iter().for_each(|step| network.apply(&mut state, step));
            assert_eq!(state, sources[detour.rejoins]);
            assert!((lasso.stem.len()..first).contains(&detour.rejoins), "it leads to the cycle");
            first += detour.steps.len();
        }
    }
    if mode == Fairness::Choice {
        let space = Space::of(network);
        let reach = |from: usize| {
            let mut seen = indexmap::IndexSet::from([from]);
            for at in 0.. {
                let Some(&state) = seen.get_index(at) else { break };
                seen.extend(space.steps[state].iter().map(|step| step.1.expect("no ERROR")));
            }
            seen
        };
        let entry = space.states.iter().position(|state| *state == entry).unwrap();
        assert!(reach(entry).into_iter().all(|state| reach(state).contains(&entry)), "terminal");
    }
}

/// Returns, for each pair of neighbouring modes, how many formulas told them apart.
fn compare(seeds: u64, formula: impl Fn(&mut Generator) -> Formula) -> [usize; 4] {
    let mut told_apart = [0; 4];
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let (network, fairness) = system(rng);
        let mut formulas = generator(rng, &network);
        let mut formulas = std::iter::repeat_with(|| formula(&mut formulas));
        let formula = formulas.find(|formula| plain::operators(formula) <= 4).unwrap();
        let product = Product::of(&network, Budget::UNLIMITED).unwrap();
        let liveness = Liveness::new(&network, &product, &fairness, Budget::UNLIMITED);
        let answers = liveness.judge(&formula, &Fairness::ALL);
        let mut fails = Vec::new();
        for (mode, answer) in Fairness::ALL.into_iter().zip(answers) {
            let context = format!("seed {seed}, {mode}: {formula}");
            let expected = plain::fails(&network, &formula, &fairness, mode);
            let alone = liveness.judge(&formula, &[mode]).remove(0);
            assert_eq!(alone.verdict.evidence().is_some(), expected, "{context}");
            assert_eq!(answer.verdict.evidence().is_some(), expected, "{context}");
            match answer.verdict {
                Verdict::Holds => assert!(!product.graph.can_fail(), "{context}"),
                Verdict::Unknown(why) => {
                    assert!(product.graph.can_fail() && why == Unknown::ErrorIsReachable);
                }
                Verdict::Violated(found) => {
                    check_run(&network, &fairness, &found.lasso, mode);
                    assert!(!found.lasso.has_more_detours);
                    let stem = positions(&network, &found.lasso.stem);
                    let cycle = positions(&network, &found.lasso.cycle);
                    assert!(!formula.holds_on_lasso(&stem, &cycle), "{context}");
                }
            }
            fails.push(expected);
        }
        for [(weaker, weaker_fails), (stronger, stronger_fails)] in
            Fairness::ALL.into_iter().zip(fails.clone()).array_combinations()
        {
            assert!(
                !weaker.implies(stronger) || weaker_fails || !stronger_fails,
                "seed {seed}: {formula}"
            );
        }
        (0..4).for_each(|at| told_apart[at] += usize::from(fails[at] != fails[at + 1]));
    }
    told_apart
}

pub fn seeds(usual: u64) -> u64 {
    usual * std::env::var("TINE_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

#[test]
fn the_common_shapes_agree_with_the_reference() {
    let told_apart = compare(seeds(1500), |formulas| formulas.common(0));
    assert!(told_apart.iter().all(|&count| count > 0), "{told_apart:?}");
}

#[test]
fn fairness_premises_agree_with_the_reference() {
    compare(seeds(200), |formulas| formulas.common(1));
}

/// `f U f` is `f`, but hides its shape.
fn disguise(formula: &Formula) -> Formula {
    use Formula::*;
    match formula {
        All(terms) => All(terms.iter().map(disguise).collect()),
        Any(terms) => Any(terms.iter().map(disguise).collect()),
        Implies(f, g) => Implies(Box::new(disguise(f)), Box::new(disguise(g))),
        other => Until(Box::new(other.clone()), Box::new(other.clone())),
    }
}

/// These are too large for the reference, which the automata agree with on smaller ones.
#[test]
fn many_premises_agree_with_their_automaton() {
    let mut compared = 0;
    for seed in 0..seeds(300) {
        let rng = &mut Rng::with_seed(seed);
        let (network, fairness) = system(rng);
        let formula = generator(rng, &network).common(2);
        let product = Product::of(&network, Budget::UNLIMITED).unwrap();
        let liveness = Liveness::new(&network, &product, &fairness, Budget::UNLIMITED);
        let [direct, general] =
            [&formula, &disguise(&formula)].map(|formula| liveness.judge(formula, &Fairness::ALL));
        for (direct, general) in direct.iter().zip(general) {
            if !matches!(general.verdict, Verdict::Unknown(_)) {
                assert_eq!(direct.verdict.holds(), general.verdict.holds(), "{seed}: {formula}");
                compared += 1;
            }
        }
    }
    assert!(compared > 1000);
}

#[test]
fn any_formula_agrees_with_the_reference() {
    let told_apart = compare(seeds(600), |formulas| formulas.formula(3));
    assert!(told_apart[3] > 0, "{told_apart:?}");
}

#[test]
fn a_witness_is_found_just_when_the_negation_fails() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (network, fairness) = system(rng);
        let formula = generator(rng, &network).formula(2);
        let mode = Fairness::ALL[rng.usize(..5)];
        let product = Product::of(&network, Budget::UNLIMITED).unwrap();
        let liveness = Liveness::new(&network, &product, &fairness, Budget::UNLIMITED);
        let witness = liveness.witness(&formula, mode).verdict.evidence().cloned();
        let exists = plain::fails(&network, &!formula.clone(), &fairness, mode);
        let Some(lasso) = witness else {
            assert!(!exists, "seed {seed}, {mode}: {formula}");
            continue;
        };
        check_run(&network, &fairness, &lasso, mode);
        let (stem, cycle) = (positions(&network, &lasso.stem), positions(&network, &lasso.cycle));
        assert!(exists && formula.holds_on_lasso(&stem, &cycle), "seed {seed}: {formula}");
    }
}

#[test]
fn a_case_that_its_episodes_rule_out_has_no_run() {
    let mut ruled_out = 0;
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let (network, fairness) = system(rng);
        let mut generator = generator(rng, &network);
        let stay = Formula::Always(Box::new(generator.proposition()));
        let triggered = Formula::All(vec![generator.proposition(), stay.clone()]);
        let formula = if seed % 4 == 0 { stay } else { Formula::Eventually(Box::new(triggered)) };
        let product = Product::of(&network, Budget::UNLIMITED).unwrap();
        let episodes = Episodes::new(&network, &product.graph, Budget::UNLIMITED).unwrap();
        let moves = Moves::new(&network, &fairness, Fairness::None);
        let cases = Case::all_of(&formula).unwrap();
        if !cases.is_empty()
            && cases.iter().all(|it| episodes.rule_out(it, |edges| moves.may_end(edges)))
        {
            let engine = Liveness::new(&network, &product, &fairness, Budget::UNLIMITED);
            let found = engine.witness(&formula, Fairness::None);
            assert!(found.verdict.evidence().is_none(), "seed {seed}: {formula}");
            ruled_out += 1;
        }
    }
    assert!(ruled_out > 100, "{ruled_out}");
}
