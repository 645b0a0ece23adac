use fastrand::Rng;
use num_bigint::BigUint;
use tine_lts::{Budget, Goal, generate, plain};

use super::{Space, orders};
use crate::families;
use crate::hunt::shorten;
use crate::wiring::Wiring;

/// Under a random order, in tiny turns, and half the time collecting as often as it may.
pub(super) fn explored<'a>(wiring: &'a Wiring<'a>, rng: &mut Rng) -> Space<'a> {
    let mut order: Vec<_> = wiring.network.component_ids().collect();
    rng.shuffle(&mut order);
    let mut space = Space::new(wiring, order, Budget::UNLIMITED).unwrap();
    if rng.bool() {
        space.forest.collect_at = 0;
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
    for seed in 0..12_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut network = families::random(rng, false);
        if rng.u32(..4) == 0 {
            network.hide(|_| rng.bool());
        }
        let goals = generate::goals(rng, &network);
        let right = plain::search(&network, &goals);
        let wiring = Wiring::new(&network);
        let mut space = explored(&wiring, rng);
        let size = (right.states.into(), right.transitions.unwrap().into());
        assert_eq!(space.size().unwrap(), size, "seed {seed}");
        merged_ends += usize::from(plain::Space::of(&network).states.len() as u64 > right.states);
        for (goal, right) in goals.iter().zip(right.runs) {
            let run = space.run_to(goal).unwrap();
            assert_eq!(run.is_some(), right.is_some(), "seed {seed}, {goal:?}");
            runs += usize::from(run.is_some());
            assert!(run.is_none_or(|run| goal.is_met_by_run(&network, &run)), "seed {seed}");
        }
    }
    assert!(runs > 5000 && merged_ends > 5, "{runs} runs, {merged_ends} with merged ENDs");
}

#[test]
fn each_order_has_each_component_once() {
    for seed in 0..500 {
        let network = families::random(&mut Rng::with_seed(seed), false);
        for mut order in orders(&Wiring::new(&network)) {
            order.sort();
            assert!(order.into_iter().eq(network.component_ids()), "seed {seed}");
        }
    }
}

/// The first order to finish within a bound on work, which stands in for time.
fn quickly<'a>(wiring: &'a Wiring<'a>) -> Space<'a> {
    let spaces = orders(wiring).into_iter().map(|order| Space::new(wiring, order, Budget::UNLIMITED));
    let finish = |mut space: Space<'a>| space.explore(200_000).unwrap().then_some(space);
    spaces.flatten().find_map(finish).expect("a good order")
}

#[test]
fn counts_a_hundred_philosophers_declared_before_their_forks() {
    let network = families::philosophers(100, true);
    let wiring = Wiring::new(&network);
    let mut space = quickly(&wiring);
    let states = "44765274560427111036526096547308791581849877964597842097393572330474853515624";
    assert_eq!(space.size().unwrap().0.to_string(), states);
    assert_eq!(space.run_to(&Goal::Deadlock).unwrap(), None);
}

#[test]
fn counts_the_scheduler() {
    let network = families::scheduler(100);
    let size = (BigUint::from(300u32) << 99, BigUint::from(300u32 * 101) << 98);
    assert_eq!(quickly(&Wiring::new(&network)).size().unwrap(), size);
}

#[test]
fn leads_a_hundred_philosophers_into_deadlock() {
    let network = families::philosophers(100, false);
    let wiring = Wiring::new(&network);
    let run = quickly(&wiring).run_to(&Goal::Deadlock).unwrap().unwrap();
    let run = shorten(&wiring, &Goal::Deadlock, run, Budget::UNLIMITED);
    assert!(Goal::Deadlock.is_met_by_run(&network, &run));
    assert_eq!(run.len(), 200);
}
