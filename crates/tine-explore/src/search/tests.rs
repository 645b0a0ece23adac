//! Compares the search with the reference implementation, on generated networks.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use tine_lts::generate::{Shape, families};
use tine_lts::{
    ActionId, GraphBuilder, Lts, Monitor, Process, Role, RuleId, StateId, Step, generate, plain,
};

use super::*;
use crate::{ImplicitProduct, Product};

fn with_threads(threads: usize) -> Budget<'static> {
    tine_host::unlimited(threads)
}

/// A process that goes round `labels`, one to a state.
fn ring(labels: impl IntoIterator<Item = String>) -> Network {
    let alphabet: Vec<_> = labels.into_iter().map(Into::into).collect();
    let mut builder = GraphBuilder::new();
    for state in 1..=alphabet.len() as u32 {
        builder.edge(ActionId(state), StateId(state % alphabet.len() as u32));
        builder.close_state();
    }
    let lts = Lts { graph: builder.finish(None), alphabet };
    Network::of_process(lts, Process::new("RING", Role::Ordinary))
}

fn clocks(count: usize, period: usize) -> Vec<Network> {
    (0..count).map(|clock| ring((0..period).map(|tick| format!("c{clock}.{tick}")))).collect()
}

fn in_parallel_with(network: Network, others: Vec<Network>) -> Network {
    let network = if network.can_stay_flat() {
        network
    } else {
        crate::build(network, with_threads(1)).unwrap()
    };
    let mut operands = others;
    operands.insert(operands.len() / 2, network);
    Network::parallel(operands).unwrap()
}

/// Components that move in lock-step: many bits, but only three states between them.
fn lock_step(count: usize) -> Vec<Network> {
    (0..count).map(|_| ring((0..3).map(|tick| format!("all.{tick}")))).collect()
}

fn assert_agrees(network: &Network, goals: &[Goal], context: &str) {
    let expected = plain::search(network, goals);
    let lengths = |found: &Findings| -> Vec<_> {
        found.runs.iter().map(|run| run.as_ref().map(Vec::len)).collect()
    };
    for method in [Method::Dense, Method::Grouped, Method::Sparse] {
        let search = Search { method, ..Search::new(network).goals(goals).exhaustive() };
        let alone = search.run(with_threads(1));
        assert_eq!(
            (alone.states, alone.transitions, lengths(&alone), &alone.limit),
            (expected.states, expected.transitions, lengths(&expected), &None),
            "{context}, {method:?}"
        );
        for (goal, run) in goals.iter().zip(&alone.runs) {
            assert!(run.as_ref().is_none_or(|run| goal.is_met_by_run(network, run)), "{context}");
        }
        // Only a level of thousands of states is shared among threads.
        for threads in [2, 3, 8].into_iter().filter(|_| expected.states > 500) {
            let shared = search.run(with_threads(threads));
            assert_eq!(
                (shared.states, shared.transitions, &shared.runs),
                (alone.states, alone.transitions, &alone.runs),
                "{context}, {method:?}, {threads} threads"
            );
        }
    }
}

fn assert_same_product(network: &Network, context: &str) {
    let space = plain::Space::of(network);
    let numbers: HashMap<_, _> = space.states.iter().zip(0..).collect();
    for method in [Method::Dense, Method::Grouped, Method::Sparse] {
        let search = Search { method, ..Search::new(network) };
        let with = |threads| {
            let product = ImplicitProduct::from_search(search, with_threads(threads)).unwrap();
            Product::with_edges(product, with_threads(threads)).unwrap()
        };
        let product = with(1);
        let graph = &product.graph;
        assert_eq!(&with(3).graph, graph, "{context}");
        assert_eq!(graph.state_count(), space.states.len(), "{context}");
        let plain_number: Vec<usize> =
            graph.states().map(|at| numbers[&product.state(at)]).collect();
        let mut known = 1;
        for state in graph.states() {
            let edges = graph.edges(state);
            let name = |(step, target): &(Step, Option<usize>)| (step.rule, *target);
            let expected: BTreeSet<_> =
                space.steps[plain_number[state.index()]].iter().map(name).collect();
            let found = edges.iter().map(|edge| {
                (RuleId::from(edge.action), plain_number.get(edge.target.index()).copied())
            });
            assert_eq!(found.collect::<BTreeSet<_>>(), expected, "{context}");
            assert!(edges.len() == expected.len() && edges.is_sorted(), "{context}");
            // Breadth-first: the states that this one finds take the next numbers.
            let new: BTreeSet<_> = edges
                .iter()
                .map(|edge| edge.target.index())
                .filter(|&at| at >= known && at < graph.state_count())
                .collect();
            assert!(new.iter().copied().eq(known..known + new.len()), "{context}");
            known += new.len();
        }
    }
}

fn assert_all_agree(seeds: std::ops::Range<u64>, make: impl Fn(&mut Rng) -> Network) {
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let network = make(rng);
        assert_agrees(&network, &generate::goals(rng, &network), &format!("seed {seed}"));
        assert_same_product(&network, &format!("seed {seed}"));
    }
}

#[test]
fn small_networks() {
    assert_all_agree(0..3000, |rng| generate::network(rng, Shape::default()));
}

#[test]
fn loosely_coupled_networks() {
    let shape = Shape { processes: 6, labels: 24, ..Shape::default() };
    assert_all_agree(0..400, |rng| generate::network(rng, shape));
}

#[test]
fn states_of_several_words() {
    assert_all_agree(0..200, |rng| {
        let network = in_parallel_with(
            generate::network(rng, Shape::default()),
            lock_step(rng.usize(28..100)),
        );
        assert!(network.components.len() < 33 || Search::state_words(&network) > 1);
        network
    });
}

#[test]
fn masks_of_every_size() {
    let shape = Shape { processes: 2, ..Shape::default() };
    assert_all_agree(0..18, |rng| {
        in_parallel_with(generate::network(rng, shape), clocks(1, rng.usize(40..1100)))
    });
}

#[test]
fn levels_wide_enough_for_threads() {
    let shape = Shape { processes: 2, states: 2, ..Shape::default() };
    assert_all_agree(0..2, |rng| in_parallel_with(generate::network(rng, shape), clocks(15, 2)));
    assert_all_agree(0..2, |rng| {
        in_parallel_with(generate::network(rng, shape), [clocks(12, 2), lock_step(60)].concat())
    });
}

#[test]
fn tables_grow_under_threads() {
    for extra in [0, 40] {
        let network = Network::parallel([clocks(9, 4), lock_step(extra)].concat()).unwrap();
        let (states, degree) = if extra == 0 { (1 << 18, 9) } else { (3 << 18, 10) };
        for threads in [1, 2, 8] {
            let found = Search::new(&network).run(with_threads(threads));
            assert_eq!((found.states, found.transitions), (states, Some(states * degree)));
        }
    }
}

#[test]
fn a_long_path_needs_no_stack() {
    let network = ring((0..200_000).map(|tick| format!("t.{tick}")));
    let last = tine_lts::Alarm {
        rules: vec![RuleId(199_999)],
        guard: tine_lts::Predicate::All(Vec::new()),
    };
    let goals = [Goal::Alarms(vec![last])];
    let found = Search::new(&network).goals(&goals).run(with_threads(2));
    assert_eq!(found.runs[0].as_ref().map(Vec::len), Some(200_000));
}

#[test]
fn a_stopped_search_keeps_its_runs_and_reports_the_limit() {
    struct Countdown(AtomicUsize);
    impl Monitor for Countdown {
        fn permit(&self, _bytes: usize) -> Result<(), Limit> {
            let left = self
                .0
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
            left.map(drop).map_err(|_| Limit::Time)
        }
    }
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let network = generate::network(rng, Shape::default());
        let goals = generate::goals(rng, &network);
        let expected = plain::search(&network, &goals);
        for polls in 0..12 {
            let budget = Budget { monitor: &Countdown(polls.into()), ..Budget::UNLIMITED };
            let found = Search::new(&network).goals(&goals).run(budget);
            assert!(polls > 0 || found.limit.is_some());
            for ((goal, run), expected) in goals.iter().zip(&found.runs).zip(&expected.runs) {
                match run {
                    Some(run) => assert!(goal.is_met_by_run(&network, run), "seed {seed}"),
                    None => {
                        let is_beyond =
                            |run: &Vec<_>| found.horizon.is_none_or(|it| it.steps < run.len());
                        assert!(expected.is_none() || found.limit.is_some(), "seed {seed}");
                        assert!(expected.as_ref().is_none_or(is_beyond), "seed {seed}");
                    }
                }
            }
        }
    }
}

#[test]
fn a_forecast_that_does_not_fit_gives_way_to_a_smaller_table() {
    struct LargestBlock(usize);
    impl Monitor for LargestBlock {
        fn permit(&self, bytes: usize) -> Result<(), Limit> {
            if bytes <= self.0 { Ok(()) } else { Err(Limit::Memory) }
        }
    }
    let budget = Budget { monitor: &LargestBlock(3 << 20), ..Budget::UNLIMITED };
    let labels: Vec<_> = (0..5000).map(|leaf| format!("visit.{leaf}")).collect();
    let edges =
        labels.iter().zip(1..).flat_map(|(it, leaf)| [(0, &it[..], leaf), (leaf, "back", 0)]);
    let star = Search::new(&families::process(&edges.collect::<Vec<_>>())).run(budget);
    assert_eq!((star.states, star.limit), (5001, None));

    let network = Network::parallel(clocks(10, 4)).unwrap();
    let found = Search::new(&network).run(budget);
    assert_eq!((found.states, found.limit), (1 << 20, None));
}

#[test]
fn a_limit_on_depth_keeps_exactly_the_runs_within_it() {
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let network = generate::network(rng, Shape::default());
        let goals = generate::goals(rng, &network);
        let (expected, max) = (plain::search(&network, &goals), rng.usize(..5));
        let found = Search::new(&network).goals(&goals).max_depth(Some(max)).run(with_threads(1));
        for (run, expected) in found.runs.iter().zip(&expected.runs) {
            let length = expected.as_ref().map(Vec::len);
            assert_eq!(run.as_ref().map(Vec::len), length.filter(|&it| it <= max), "seed {seed}");
            assert!(run.is_some() || length.is_none() || found.limit.is_some(), "seed {seed}");
        }
        match found.limit {
            Some(limit) => {
                assert_eq!((limit, found.horizon.unwrap().steps), (Limit::Depth(max), max))
            }
            None => assert_eq!(found.states, expected.states, "seed {seed}"),
        }
    }
}

#[test]
fn messages_of_many_values_between_few_processes() {
    assert_all_agree(0..12, |rng| {
        let values = rng.u32(30..90);
        let mut peer = |own: u32| {
            let mut edges = vec![(0, format!("make.{own}"), 1)];
            for value in 0..values {
                let next = if rng.u32(..40) == 0 { 0 } else { value };
                edges.push((0, format!("pass.{}.{value}", 1 - own), value + 1));
                edges.push((value + 1, format!("pass.{own}.{next}"), 0));
                edges.push((value + 1, format!("add.{own}"), (value + 1) % values + 1));
            }
            families::process(&Vec::from_iter(edges.iter().map(|it| (it.0, &it.1[..], it.2))))
        };
        families::parallel([peer(0), peer(1)])
    });
}

#[test]
fn too_many_outcomes_are_refused() {
    let mut builder = GraphBuilder::new();
    for _ in 0..2 {
        (0..2).for_each(|target| builder.edge(ActionId(1), StateId(target)));
        builder.close_state();
    }
    let lts = Lts { graph: builder.finish(None), alphabet: vec!["toss".into()] };
    let coin = Network::of_process(lts, Process::new("COIN", Role::Ordinary));
    let network = Network::parallel(vec![coin; 70]).unwrap();
    assert!(matches!(Search::new(&network).run(with_threads(1)).limit, Some(Limit::Size(_))));
}
