//! Compares the search by symmetry with the reference implementation.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use tine_lts::generate::families::{parallel, philosophers, process};
use tine_lts::generate::{Shape, symmetric};
use tine_lts::{Budget, Findings, Goal, Limit, Monitor, Network, StateCap, generate, plain};

use super::Symmetry;
use crate::Search;

/// Keeps the last number of stored states.
#[derive(Default)]
struct Stored(AtomicU64);

impl Monitor for Stored {
    fn permit(&self, _bytes: usize) -> Result<(), Limit> {
        Ok(())
    }

    fn progress(&self, states: u64) {
        self.0.store(states, Relaxed);
    }
}

fn symmetry(network: &Network, goals: &[Goal]) -> Option<Symmetry> {
    Symmetry::of(network, goals, Budget::UNLIMITED).unwrap()
}

/// The findings, and how many orbits were stored.
fn by_symmetry(network: &Network, goals: &[Goal], threads: usize) -> (Findings, u64) {
    let (symmetry, stored) = (symmetry(network, goals), Stored::default());
    let search = Search::new(network).goals(goals).symmetry(symmetry.as_ref()).exhaustive();
    let findings = search.run(Budget { monitor: &stored, ..tine_host::unlimited(threads) });
    (findings, stored.0.into_inner())
}

/// Returns whether the symmetry saved any state.
fn assert_agrees(network: &Network, goals: &[Goal], seed: u64) -> bool {
    if Search::new(network).run(StateCap::new(1500, Budget::UNLIMITED).budget()).limit.is_some() {
        return false;
    }
    let (expected, (found, orbits)) =
        (plain::search(network, goals), by_symmetry(network, goals, 1));
    let summary = |it: &Findings| {
        let lengths: Vec<_> = it.runs.iter().map(|run| run.as_ref().map(Vec::len)).collect();
        (it.states, it.transitions, lengths, it.limit.clone())
    };
    assert_eq!(summary(&found), summary(&expected), "seed {seed}");
    for (goal, run) in goals.iter().zip(&found.runs) {
        assert!(run.as_ref().is_none_or(|run| goal.is_met_by_run(network, run)), "seed {seed}");
    }
    u128::from(orbits) < found.states
}

#[test]
fn planted_symmetries_are_found_and_change_no_answer() {
    let mut reduced = 0;
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let planted = symmetric::network(rng, false);
        let (network, goals) = (&planted.network, planted.goals(rng));
        let order = planted.families.iter().flat_map(|it| 1..=it.len() as u128).product();
        assert!(symmetry(network, &goals).is_some_and(|it| it.order() >= order), "seed {seed}");
        reduced += usize::from(assert_agrees(network, &goals, seed));
    }
    assert!(reduced > 300, "{reduced}");
}

#[test]
fn a_near_symmetry_of_the_network_or_the_goals_is_not_taken_for_one() {
    let mut reduced = 0;
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let planted = symmetric::network(rng, seed % 2 == 0);
        let mut goals = planted.goals(rng);
        if seed % 2 == 1 {
            goals.extend(rng.choice(generate::goals(&mut rng.clone(), &planted.network)));
        }
        reduced += usize::from(assert_agrees(&planted.network, &goals, seed));
    }
    assert!(reduced > 200, "{reduced}");
}

#[test]
fn copies_that_end_hide_and_fail_are_counted_exactly() {
    let mut reduced = 0;
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let shape = Shape { processes: 2, states: 3, priority: false, ..Shape::default() };
        let original = plain::build(generate::network(rng, shape));
        let copy = |number: usize| {
            let mut copy = original.clone();
            copy.rename(|it| {
                vec![if &**it < "a2" { it.clone() } else { format!("{number}.{it}").into() }]
            });
            copy
        };
        let network = parallel((0..rng.usize(2..=4)).map(copy));
        let goals = [Goal::Deadlock, Goal::Error(network.component_ids().collect())];
        reduced += usize::from(assert_agrees(&network, &goals, seed));
    }
    assert!(reduced > 100, "{reduced}");
}

fn counters(count: usize, period: u32) -> Network {
    parallel((0..count).map(|own| {
        let label = format!("tick.{own}");
        process(&(0..period).map(|at| (at, &label[..], (at + 1) % period)).collect::<Vec<_>>())
    }))
}

#[test]
fn a_large_family_of_several_words_has_one_orbit_for_each_multiset() {
    for threads in [1, 3] {
        let (found, orbits) = by_symmetry(&counters(24, 5), &[Goal::Deadlock], threads);
        let states = 5u128.pow(24);
        assert_eq!((found.states, found.transitions), (states, Some(24 * states)));
        assert_eq!(orbits, 28 * 27 * 26 * 25 / 24);
    }
}

#[test]
fn of_clients_and_the_servers_that_they_remember_the_larger_family_is_used() {
    let edges = |client: u32, server: u32| {
        [format!("get.{client}.{server}"), format!("put.{client}.{server}")]
    };
    let holder = |pairs: Vec<[String; 2]>| {
        let edges = pairs
            .iter()
            .zip(1..)
            .flat_map(|([get, put], at)| [(0, &get[..], at), (at, &put[..], 0)]);
        process(&edges.collect::<Vec<_>>())
    };
    let clients = (0..5).map(|client| holder((0..3).map(|server| edges(client, server)).collect()));
    let servers = (0..3).map(|server| holder((0..5).map(|client| edges(client, server)).collect()));
    let network = parallel(clients.chain(servers));
    assert_eq!(symmetry(&network, &[Goal::Deadlock]).unwrap().order(), 120);
    assert!(assert_agrees(&network, &[Goal::Deadlock], 0));
}

#[test]
fn neighbours_in_a_ring_cannot_be_swapped() {
    assert!(symmetry(&philosophers(7, false), &[Goal::Deadlock]).is_none());
}

#[test]
fn a_symmetry_with_too_many_arrangements_gives_way_to_the_plain_search() {
    // Each takes one partner for good, so states are matchings, whose members all look alike.
    let partner = |own: u32| {
        let pair = |other: u32| format!("pair.{}.{}", own.min(other), own.max(other));
        let labels: Vec<_> = (0..10).filter(|&other| other != own).map(pair).collect();
        process(&labels.iter().zip(1..).map(|(label, to)| (0, &label[..], to)).collect::<Vec<_>>())
    };
    let network = parallel((0..10).map(partner));
    assert_eq!(symmetry(&network, &[Goal::Deadlock]).unwrap().order(), 3_628_800);
    let (found, stored) = by_symmetry(&network, &[Goal::Deadlock], 1);
    assert_eq!((found.states, stored, found.runs[0].as_ref().unwrap().len()), (9496, 9496, 5));
}
