//! Compares the symbolic engine with the reference implementation and the explicit engine.

use fastrand::Rng;
use num_bigint::BigUint;
use tine_explore::Product;
use tine_logic::Progress;
use tine_lts::generate::families;
use tine_lts::generate::families::indexed;
use tine_lts::{Budget, Goal, RuleIndex, generate, plain, shorten};
use tine_symbolic::{StateSpace, orders};

use super::check_progress;
use crate::{Verdict, check_progress_of};

/// Under a random order, in tiny turns, and half the time collecting as often as it may.
pub(super) fn explored<'a>(index: &'a RuleIndex<'a>, rng: &mut Rng) -> StateSpace<'a> {
    let mut order: Vec<_> = index.network.component_ids().collect();
    rng.shuffle(&mut order);
    let mut space = StateSpace::new(index, order, Budget::UNLIMITED).unwrap();
    if rng.bool() {
        space.collect_eagerly();
    }
    let mut work = rng.u64(1..40);
    while !space.explore(work).unwrap() {
        work += 1;
    }
    space
}

#[test]
fn agrees_with_the_plain_search() {
    let (mut runs, mut merged_ends) = (0, 0);
    for seed in 0..10_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut network = families::random(rng, seed % 3 == 0);
        if rng.u32(..4) == 0 {
            network.hide(|_| rng.bool());
        }
        let goals = generate::goals(rng, &network);
        let expected = plain::search(&network, &goals);
        let index = indexed(&network);
        let mut space = explored(&index, rng);
        let size = (expected.states.into(), expected.transitions.unwrap().into());
        assert_eq!(space.size().unwrap(), size, "seed {seed}");
        merged_ends +=
            usize::from(plain::Space::of(&network).states.len() as u128 > expected.states);
        for (goal, expected) in goals.iter().zip(expected.runs) {
            let run = space.run_to(goal).unwrap();
            assert_eq!(run.is_some(), expected.is_some(), "seed {seed}, {goal:?}");
            runs += usize::from(run.is_some());
            assert!(run.is_none_or(|run| goal.is_met_by_run(&network, &run)), "seed {seed}");
        }
    }
    assert!(runs > 5000 && merged_ends > 5, "{runs} runs, {merged_ends} with merged ENDs");
}

#[test]
fn an_unfinished_saturation_gives_real_runs_and_goes_on_unharmed() {
    let mut early = 0;
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let network = families::random(rng, seed % 3 == 0);
        let (goals, index) = (generate::goals(rng, &network), indexed(&network));
        let mut order: Vec<_> = network.component_ids().collect();
        rng.shuffle(&mut order);
        let mut space = StateSpace::new(&index, order, Budget::UNLIMITED).unwrap();
        if rng.bool() {
            space.collect_eagerly();
        }
        let mut work = rng.u64(1..20);
        while !space.explore(work).unwrap() {
            let ask = |space: &mut StateSpace| {
                for goal in &goals {
                    let run = space.run_to(goal)?;
                    early += usize::from(run.as_ref().is_some_and(|run| !run.is_empty()));
                    assert!(
                        run.is_none_or(|run| goal.is_met_by_run(&network, &run)),
                        "seed {seed}"
                    );
                }
                Ok(())
            };
            space.so_far(ask).unwrap();
            work += 1 + work / 4;
        }
        let expected = plain::search(&network, &goals);
        assert_eq!(space.states().unwrap(), expected.states.into(), "seed {seed}");
        for (goal, expected) in goals.iter().zip(expected.runs) {
            assert_eq!(space.run_to(goal).unwrap().is_some(), expected.is_some(), "seed {seed}");
        }
    }
    assert!(early > 1000, "{early}");
}

#[test]
fn each_order_has_each_component_once() {
    for seed in 0..500 {
        let network = families::random(&mut Rng::with_seed(seed), seed % 3 == 0);
        for mut order in orders(&indexed(&network)) {
            order.sort();
            assert!(order.into_iter().eq(network.component_ids()), "seed {seed}");
        }
    }
}

/// The first order to finish within a bound on work, which stands in for time.
fn explored_in_a_good_order<'a>(index: &'a RuleIndex<'a>) -> StateSpace<'a> {
    let spaces =
        orders(index).into_iter().map(|order| StateSpace::new(index, order, Budget::UNLIMITED));
    let finish = |mut space: StateSpace<'a>| space.explore(200_000).unwrap().then_some(space);
    spaces.flatten().find_map(finish).expect("a good order")
}

#[test]
fn counts_a_hundred_philosophers_declared_before_their_forks() {
    let network = families::philosophers(100, true);
    let index = indexed(&network);
    let mut space = explored_in_a_good_order(&index);
    let states = "44765274560427111036526096547308791581849877964597842097393572330474853515624";
    assert_eq!(space.size().unwrap().0.to_string(), states);
    assert_eq!(space.run_to(&Goal::Deadlock).unwrap(), None);
}

#[test]
fn counts_the_scheduler() {
    let network = families::scheduler(100);
    let size = (BigUint::from(300u32) << 99, BigUint::from(300u32 * 101) << 98);
    assert_eq!(explored_in_a_good_order(&indexed(&network)).size().unwrap(), size);
}

#[test]
fn leads_a_hundred_philosophers_into_deadlock() {
    let network = families::philosophers(100, false);
    let index = indexed(&network);
    let run = explored_in_a_good_order(&index).run_to(&Goal::Deadlock).unwrap().unwrap();
    let run = shorten(&index, &Goal::Deadlock, run, Budget::UNLIMITED);
    assert!(Goal::Deadlock.is_met_by_run(&network, &run));
    assert_eq!(run.len(), 200);
}

#[test]
fn judges_progress_as_the_explicit_engine_does() {
    let mut verdicts = [0; 3];
    for seed in 0..4000 {
        let rng = &mut Rng::with_seed(seed);
        let network = families::random(rng, seed % 3 == 0);
        let alphabet = network.observed_alphabet();
        let some = |rng: &mut Rng| alphabet.iter().filter(|_| rng.u32(..3) == 0).cloned().collect();
        let property = |conditional: bool| Progress {
            name: String::new(),
            condition: conditional.then(|| some(rng)),
            actions: some(rng),
        };
        let declared = [false, true, true].map(property);
        let properties: Vec<_> = declared.iter().map(Some).chain([None]).collect();
        let product = Product::of(&network, Budget::UNLIMITED).unwrap();
        let expected =
            check_progress_of(&network, &product, &properties, Budget::UNLIMITED).unwrap();
        let index = indexed(&network);
        let answers = check_progress(&mut explored(&index, rng), &properties).unwrap();
        for ((answer, expected), property) in answers.into_iter().zip(expected).zip(properties) {
            let found = match (answer.verdict, expected.verdict) {
                (Verdict::Holds, Verdict::Holds) => {
                    verdicts[0] += 1;
                    continue;
                }
                (Verdict::Unknown(_), Verdict::Unknown(_)) => {
                    verdicts[1] += 1;
                    continue;
                }
                (Verdict::Violated(found), Verdict::Violated(_)) => found,
                differing => panic!("seed {seed}: {differing:?}"),
            };
            verdicts[2] += 1;
            let entry = network.replay(&found.run.steps).unwrap();
            let round = network.replay(&[&found.run.steps[..], &found.cycle].concat());
            assert_eq!(round.as_ref(), Some(&entry), "seed {seed}");
            assert_eq!(found.cycle.is_empty(), network.enabled(&entry).is_empty(), "seed {seed}");
            let labels =
                found.cycle.iter().filter_map(|step| network.rule(step.rule).observed_label());
            assert!(labels.clone().all(|label| found.recurring.contains(label)), "seed {seed}");
            if let Some(Progress { condition, actions, .. }) = property {
                assert_eq!(&found.missing, actions, "seed {seed}");
                let is_asked = |asked: &Vec<_>| labels.clone().any(|label| asked.contains(label));
                assert!(condition.as_ref().is_none_or(is_asked), "seed {seed}");
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 600), "{verdicts:?}");
}

/// Each of 40 processes settles in one of two loops, which makes 2^40 terminal sets.
#[test]
fn finds_the_few_bad_terminal_sets_among_many() {
    let chooser = |i: usize| {
        let [left, right, tick, tock] =
            ["left", "right", "tick", "tock"].map(|a| format!("{a}.{i}"));
        families::process(&[(0, &left, 1), (0, &right, 2), (1, &tick, 1), (2, &tock, 2)])
    };
    let network = families::parallel((0..40).map(chooser));
    let label = |i: usize| format!("{}.{i}", ["tick", "tock"][i % 2]).into();
    let progress = |actions| Progress { name: String::new(), condition: None, actions };
    let rare = progress((0..40).map(label).collect());
    let sure = progress(vec!["tick.7".into(), "tock.7".into()]);
    let answers = check_progress(
        &mut explored_in_a_good_order(&indexed(&network)),
        &[Some(&rare), Some(&sure)],
    )
    .unwrap();
    assert_eq!(answers[0].verdict.evidence().unwrap().run.steps.len(), 40);
    assert!(answers[1].verdict.holds());
}

#[test]
fn its_running_count_is_a_lower_bound() {
    for seed in 0..500 {
        let network = families::random(&mut Rng::with_seed(seed), seed % 3 == 0);
        let (index, expected) = (indexed(&network), plain::Space::of(&network).states.len() as u64);
        let mut space =
            StateSpace::new(&index, orders(&index).remove(0), Budget::UNLIMITED).unwrap();
        while !space.explore(20).unwrap() {
            assert!(space.states_at_least() <= expected, "seed {seed}");
        }
        assert_eq!(space.states_at_least(), expected, "seed {seed}");
    }
}
