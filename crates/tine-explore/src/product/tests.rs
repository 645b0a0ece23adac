//! Compares the searches of the implicit product with plain ones of the stored product.

use fastrand::Rng;
use tine_lts::generate::families::{self, ERROR, parallel, process};
use tine_lts::{Budget, Edge, Graph, Limit, Network, RuleId, SccSearch, StateId, distances};

use super::bottom_sccs::Effort;
use super::{ImplicitProduct, Product};
use crate::Search;
use crate::stepper::Method;

/// The entry and the rules of each bottom SCC, sorted.
type BottomSccs = Vec<(StateId, Vec<RuleId>)>;

fn plain_bottom_sccs(graph: &Graph) -> BottomSccs {
    let mut found = Vec::new();
    let targets = |state| graph.edges(state).iter().map(|edge| edge.target);
    let mut search = SccSearch::new(graph.state_count(), Budget::UNLIMITED).unwrap();
    let visit = |scc: tine_lts::Scc| {
        let edges = scc.states.iter().flat_map(|&state| graph.edges(state));
        let rules: std::collections::BTreeSet<_> = edges.map(|edge| edge.action.into()).collect();
        if scc.is_bottom {
            found.push((*scc.states.iter().min().unwrap(), Vec::from_iter(rules)));
        }
    };
    search.run(graph.states(), targets, Budget::UNLIMITED, visit).unwrap();
    found.sort();
    found
}

fn bottom_sccs(
    product: &ImplicitProduct,
    effort: Effort,
    budget: Budget,
) -> Result<(BottomSccs, bool), Limit> {
    let mut found = Vec::new();
    let can_fail = product
        .bottom_sccs_with(effort, budget, &mut |scc| found.push((scc.entry, scc.rules.to_vec())))?;
    found.sort();
    Ok((found, can_fail))
}

/// The path must be as short as any, and a run that goes on from the one to `from`.
fn assert_shortest_path(
    (network, product, graph): (&Network, &ImplicitProduct, &Graph),
    from: StateId,
    is_wanted: impl Fn(&Edge) -> bool + Send + Sync,
    budget: Budget,
) {
    let targets = |state| graph.edges(state).iter().map(|edge| edge.target);
    let distances = distances(graph.state_count(), [from], targets);
    let sources = graph.states().filter(|&state| graph.edges(state).iter().any(&is_wanted));
    let nearest = sources.map(|state| distances[state.index()]).min().unwrap();
    let (path, last) = product.shortest_path(network, from, &is_wanted, budget).unwrap();
    assert_eq!(path.len(), nearest as usize + 1);
    let action = tine_lts::ActionId(path[path.len() - 1].rule.0);
    assert!(is_wanted(&Edge { action, target: last }));
    assert_eq!(product.shortest_path(network, from, is_wanted, Budget::UNLIMITED).unwrap().0, path);
    let run = [product.run_to(network, from), path].concat();
    assert_eq!(network.replay(&run), Some(product.state(last)));
}

fn assert_all_agree(seeds: std::ops::Range<u64>, make: impl Fn(&mut Rng) -> Network) {
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let network = make(rng);
        let mut search = Search::new(&network);
        search.method = [Method::Dense, Method::Grouped, Method::Sparse][rng.usize(..3)];
        let explore = |budget| ImplicitProduct::from_search(search, budget).unwrap();
        let plain = Budget::UNLIMITED;
        let graph = Product::with_edges(explore(plain), plain).unwrap().graph;
        let expected = (plain_bottom_sccs(&graph), graph.can_fail());

        let is_large = graph.state_count() > 5000;
        let budget = tine_host::unlimited(if is_large || seed % 16 == 0 { 3 } else { 1 });
        let product = explore(budget);
        for depth_first in [1, rng.usize(2..12), 1024] {
            for wasted in [0, rng.usize(..=graph.state_count()), usize::MAX] {
                let effort =
                    Effort { depth_first, best_first: [0, 0, 3, 50][rng.usize(..4)], wasted };
                let found = bottom_sccs(&product, effort, budget).unwrap();
                assert!(found == expected, "seed {seed}, effort {depth_first} and {wasted}");
            }
        }
        for (entry, rules) in expected.0.iter().filter(|(_, rules)| !rules.is_empty()).take(2) {
            let (all, rule) = ((&network, &product, &graph), rules[rng.usize(..rules.len())]);
            assert_shortest_path(all, *entry, |edge| edge.target == *entry, budget);
            assert_shortest_path(all, *entry, |edge| RuleId::from(edge.action) == rule, budget);
        }
    }
}

/// A process of several cycles, with random edges within each and to later ones.
fn layered(rng: &mut Rng, name: &str, layers: u32, max_size: u32, can_fail: bool) -> Network {
    let labels = ["a", "b", "c", "d"].map(|label| format!("{name}.{label}"));
    let (mut edges, mut first) = (Vec::new(), 0);
    for _ in 0..rng.u32(1..=layers) {
        let size = rng.u32(1..=max_size);
        let mut edge =
            |rng: &mut Rng, from, to| edges.push((from, &labels[rng.usize(..4)][..], to));
        for _ in 0..if first == 0 { 0 } else { rng.u32(1..=2) } {
            let (from, to) = (rng.u32(..first), first + rng.u32(..size));
            edge(rng, from, to);
        }
        for at in 0..if first > 0 && size == 1 && rng.bool() { 0 } else { size } {
            edge(rng, first + at, first + (at + 1) % size);
            if rng.u32(..3) == 0 {
                let to = first + rng.u32(..size);
                edge(rng, first + at, to);
            }
        }
        if can_fail && rng.u32(..8) == 0 {
            edge(rng, first, ERROR);
        }
        first += size;
    }
    process(&edges)
}

#[test]
fn random_networks() {
    assert_all_agree(0..1500, |rng| families::random(rng, true));
}

#[test]
fn many_sccs_and_long_cycles() {
    assert_all_agree(0..150, |rng| layered(rng, "p", 12, 80, true));
    assert_all_agree(0..150, |rng| parallel(["p", "q"].map(|it| layered(rng, it, 6, 7, true))));
}

#[test]
fn states_of_several_words() {
    let tick = process(&[(0, "tick", 1), (1, "tick", 2), (2, "tick", 0)]);
    assert_all_agree(0..60, |rng| {
        parallel(vec![tick.clone(); 40].into_iter().chain([layered(rng, "p", 8, 12, true)]))
    });
}

#[test]
fn sccs_large_enough_for_threads() {
    assert_all_agree(0..3, |rng| {
        parallel([layered(rng, "p", 4, 2, false), families::philosophers(6, true)])
    });
}

/// Only after its first batch does the sieve leave events out, which must hide no step into ERROR.
#[test]
fn a_failure_far_from_the_start() {
    let mut edges: Vec<_> = (0..40).map(|at| (at, "tick", (at + 1) % 40)).collect();
    edges.push((39, "tick", ERROR));
    assert_all_agree(0..2, |_| parallel([process(&edges), families::philosophers(4, true)]));
}

#[test]
fn threads_number_the_states_alike() {
    let network = families::scheduler(14);
    let graph = |threads| Product::of(&network, tine_host::unlimited(threads)).unwrap().graph;
    assert!(graph(5) == graph(1));
}
