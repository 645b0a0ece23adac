//! Tests of the hunt, and of shortening the runs that it finds.

use fastrand::Rng;
use tine_lts::generate::families;
use tine_lts::generate::families::{ERROR, indexed, parallel, process};
use tine_lts::{
    Budget, ComponentId, Goal, Meter, Network, RuleIndex, Step, generate, plain, shorten,
};

use super::{BestFirst, Hunt, Method, OpenGoals, Walks};

/// The shortened run for each goal that the walks find. All replay, before and after.
fn hunt(network: &Network, goals: &[Goal], work: u64) -> Vec<Option<Vec<Step>>> {
    let index = indexed(network);
    hunt_by(Walks::new(&index), &index, goals, work)
}

fn guided(network: &Network, goals: &[Goal], work: u64) -> Vec<Option<Vec<Step>>> {
    let index = indexed(network);
    hunt_by(BestFirst::new(&index), &index, goals, work)
}

fn hunt_by<'a>(
    mut method: impl Method<'a>,
    index: &'a RuleIndex<'a>,
    goals: &'a [Goal],
    work: u64,
) -> Vec<Option<Vec<Step>>> {
    let (open_goals, meter) = (OpenGoals::new(index, goals), Meter::new(Budget::UNLIMITED));
    let mut hunt = Hunt { index, open_goals, meter, rng: Rng::with_seed(0), states: 0 };
    method.advance(&mut hunt, work).unwrap();
    let (network, mut runs) = (index.network, vec![None; goals.len()]);
    for (goal, run) in hunt.open_goals.found {
        assert!(goals[goal].is_met_by_run(network, &run));
        let short = shorten(index, &goals[goal], run.clone(), Budget::UNLIMITED);
        assert!(short.len() <= run.len() && goals[goal].is_met_by_run(network, &short));
        runs[goal] = Some(short);
    }
    runs
}

#[test]
fn finds_nearly_every_fault_by_nearly_the_shortest_run() {
    let (mut faults, mut found, mut steps, mut fewest) = (0, 0, 0, 0);
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let network = families::random(rng, true);
        let goals = generate::goals(rng, &network);
        let runs = hunt(&network, &goals, 10_000);
        for (run, expected) in runs.iter().zip(plain::search(&network, &goals).runs) {
            faults += usize::from(expected.is_some());
            if let Some(run) = run {
                (found, steps, fewest) =
                    (found + 1, steps + run.len(), fewest + expected.unwrap().len());
            }
        }
    }
    assert!(faults > 1000 && 100 * found > 98 * faults, "{found} of {faults}");
    assert!(10 * steps < 12 * fewest, "{steps} steps for {fewest}");
}

#[test]
fn the_guided_search_finds_nearly_every_fault_and_no_other() {
    let (mut faults, mut found) = (0, 0);
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let network = families::random(rng, true);
        let goals = generate::goals(rng, &network);
        found += guided(&network, &goals, 6000).iter().flatten().count();
        faults += plain::search(&network, &goals).runs.iter().flatten().count();
    }
    assert!(faults > 300 && 100 * found > 97 * faults, "{found} of {faults}");
}

#[test]
fn the_guided_search_brings_about_a_rendezvous_that_walks_miss() {
    // The lock opens for one sequence of digits, each of which must come through a relay of two
    // cells. Any wrong digit sends it back, and the philosophers are noise.
    let labelled = |edges: Vec<(u32, String, u32)>| {
        process(&Vec::from_iter(edges.iter().map(|it| (it.0, &it.1[..], it.2))))
    };
    let cell = |at: u32| {
        let of = |digit: u32| {
            [
                (0, format!("cell.{at}.{digit}"), digit + 1),
                (digit + 1, format!("cell.{}.{digit}", at + 1), 0),
            ]
        };
        labelled((0..10).flat_map(of).collect())
    };
    let next = |at: u32, digit| match (digit == (at * at + 7) % 10, at) {
        (false, _) => 0,
        (true, 11) => ERROR,
        (true, _) => at + 1,
    };
    let rung = |at| (0..10).map(move |digit| (at, format!("cell.2.{digit}"), next(at, digit)));
    let lock = labelled((0..12).flat_map(rung).collect());
    let network = parallel([lock, cell(0), cell(1), families::philosophers(10, true)]);
    let goals = [Goal::Error(vec![ComponentId(0)])];
    assert_eq!(guided(&network, &goals, 1_000_000)[0].as_ref().unwrap().len(), 36);
    assert!(hunt(&network, &goals, 1_000_000)[0].is_none());
}

#[test]
fn finds_the_one_deadlock_of_many_philosophers() {
    let runs = hunt(&families::philosophers(200, false), &[Goal::Deadlock], 1_000_000);
    assert_eq!(runs[0].as_ref().unwrap().len(), 400);
}

#[test]
fn climbs_a_counter_that_a_random_walk_keeps_resetting() {
    let rung = |at| [(at, "up", if at == 300 { ERROR } else { at + 1 }), (at, "reset", 0)];
    let counter = process(&(0..=300).flat_map(rung).collect::<Vec<_>>());
    let network = parallel([counter, families::philosophers(20, true)]);
    let runs = hunt(&network, &[Goal::Error(vec![ComponentId(0)])], 1_000_000);
    assert_eq!(runs[0].as_ref().unwrap().len(), 301);
}

#[test]
fn shortening_drops_local_cycles_from_a_long_run_into_deadlock() {
    let network = families::philosophers(6, false);
    let (rng, mut state, mut run) = (&mut Rng::with_seed(1), network.initial(), Vec::new());
    while let Some(step) = rng.choice(network.steps(&state)) {
        network.apply(&mut state, &step);
        run.push(step);
    }
    assert!(run.len() > 50);
    assert_eq!(shorten(&indexed(&network), &Goal::Deadlock, run, Budget::UNLIMITED).len(), 12);
}
