//! Seeded comparisons with a plain solver in exact rationals, and with the checker.

mod formulas;
mod plain;
mod reach;

use std::sync::Arc;

use fastrand::Rng;
use tine_logic::FairSet;
use tine_lts::generate::{self, Shape};
use tine_lts::{
    ActionId, GraphBuilder, Kind, Lts, Network, Probability, Process, Role, StateId, WeightedEdge,
};

const PRECISION: f64 = 1e-6;

/// One process in which most moves are coins, and which may stop.
fn gambler(rng: &mut Rng) -> Network {
    let (states, mut graph) = (rng.u32(3..8), GraphBuilder::new());
    for state in 0..states {
        for _ in 0..if state == 1 { 0 } else { rng.usize(1..=2) } {
            let action = ActionId(rng.u32(1..=4));
            (0..rng.usize(1..=3)).for_each(|_| graph.edge(action, StateId(rng.u32(..states))));
        }
        graph.close_state();
    }
    let graph = graph.finish(None).reachable_from(StateId::INITIAL).0;
    let lts = Lts { graph, alphabet: ["a0", "a1", "a2", "a3"].map(Into::into).into() };
    Network::of_process(lts, Process::new("P", Role::Ordinary))
}

/// A small network whose coins are mostly biased.
fn network(rng: &mut Rng, errors: bool) -> Network {
    let (processes, states) = [(1, 8), (2, 5), (3, 3)][rng.usize(..3)];
    let shape = Shape { processes, states, labels: 4, errors, ..Shape::default() };
    let mut network = if rng.bool() { generate::network(rng, shape) } else { gambler(rng) };
    for component in &mut network.components {
        let Kind::Process(process) = &mut component.kind else { continue };
        let mut weights = Vec::new();
        for source in component.graph.states() {
            for edges in component.graph.edges(source).chunk_by(|a, b| a.action == b.action) {
                let shares: Vec<_> =
                    edges.iter().map(|_| [1, 1, 2, 3, 12][rng.usize(..5)]).collect();
                for (&edge, &share) in edges.iter().zip(&shares) {
                    let probability = Probability::new(share, shares.iter().sum()).unwrap();
                    weights.push(WeightedEdge { source, edge, probability });
                }
            }
        }
        Arc::make_mut(process).chance.weights = weights.into();
    }
    network
}

/// Up to two, as a model might declare them.
fn declared_sets(rng: &mut Rng, network: &Network) -> Vec<FairSet> {
    let count = rng.usize(..3);
    let mut set = || {
        let rules = network.rule_ids().filter(|_| rng.u8(..3) == 0).collect();
        FairSet { name: "F".into(), is_strong: rng.bool(), rules }
    };
    (0..count).map(|_| set()).collect()
}
