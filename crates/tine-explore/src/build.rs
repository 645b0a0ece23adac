//! The operations on networks that need the whole product.

use std::sync::Arc;

use foldhash::HashMap;
use tine_lts::{
    ActionId, Budget, Component, Graph, GraphBuilder, Kind, Limit, Lts, Network, ProcessId, Rule,
    StateId,
};

use crate::Product;

/// The finished LTS: hidden steps are tau and all ENDs are one state. States are numbered
/// breadth-first and the alphabet is sorted.
pub fn to_lts(network: &Network, budget: Budget) -> Result<Lts, Limit> {
    let alphabet = network.alphabet();
    let numbers: HashMap<_, _> = alphabet.iter().zip((1..).map(ActionId)).collect();
    let action = |rule: &Rule| rule.final_label().map_or(ActionId::TAU, |label| numbers[label]);
    let actions: Vec<_> = network.rules.iter().map(action).collect();
    let product = Product::of(network, budget)?;
    let (graph, _) = merge_ends(network, &product, |rule| actions[rule.index()], budget)?;
    Ok(Lts { graph, alphabet })
}

/// The same system as one component, which [can stay flat](Network::can_stay_flat). Its rules keep
/// their order.
pub fn build(network: Network, budget: Budget) -> Result<Network, Limit> {
    let product = Product::of(&network, budget)?;
    let (graph, origins) = merge_ends(&network, &product, |rule| rule, budget)?;
    budget.afford::<u64>(origins.len() * product.packed(StateId::INITIAL).len())?;
    let states = origins.iter().flat_map(|&state| product.packed(state)).copied().collect();
    Ok(network.into_built(graph, product.layout().clone(), states))
}

/// The network in which the chosen `property` processes accept everything, so that a search goes on
/// past their failure. Rules and the process table keep their order.
pub fn relax_properties(
    network: &Network,
    chosen: &dyn Fn(ProcessId) -> bool,
    budget: Budget,
) -> Result<Network, Limit> {
    let (process_table, mut relaxed) = (network.process_table(), network.clone());
    let mut alphabets = vec![Vec::new(); network.components.len()];
    for part in network.rules.iter().flat_map(|rule| &rule.parts) {
        alphabets[part.component.index()].push(part.action);
    }
    let mut first = 0;
    for members in process_table.members.chunk_by(|a, b| a.component == b.component) {
        let within = move |inner: ProcessId| chosen(ProcessId(first + inner.0));
        first += members.len() as u32;
        if !(0..members.len() as u32).map(ProcessId).any(within) {
            continue;
        }
        let component = &mut relaxed.components[members[0].component.index()];
        match &component.kind {
            Kind::Process(_) => {
                component.graph =
                    Arc::new(permissive_graph(&alphabets[members[0].component.index()]))
            }
            Kind::Built(built) => {
                let mut rebuilt =
                    build(relax_properties(&built.network, &within, budget)?, budget)?;
                *component =
                    Component { prefix: component.prefix.clone(), ..rebuilt.components.remove(0) };
            }
        }
    }
    Ok(relaxed)
}

/// The product's graph with one END, and each of its states' number in the product.
fn merge_ends(
    network: &Network,
    product: &Product,
    action: impl Fn(ActionId) -> ActionId,
    budget: Budget,
) -> Result<(Graph, Vec<StateId>), Limit> {
    let graph = &product.graph;
    budget.afford::<u64>(graph.all_edges().len() + 2 * graph.state_count())?;
    let mut end = None;
    let mut origins = Vec::new();
    let mut numbers = Vec::with_capacity(graph.state_count());
    for state in graph.states() {
        let fresh = StateId(origins.len() as u32);
        let ended = graph.edges(state).is_empty() && network.has_ended(&product.state(state));
        let number = if ended { *end.get_or_insert(fresh) } else { fresh };
        if number == fresh {
            origins.push(state);
        }
        numbers.push(number);
    }
    let mut builder = GraphBuilder::new();
    for &state in &origins {
        budget.poll_at(state.index())?;
        for edge in graph.edges(state) {
            let target = numbers.get(edge.target.index()).copied().unwrap_or(StateId::ERROR);
            builder.edge(action(edge.action), target);
        }
        builder.close_state();
    }
    Ok((builder.finish(end), origins))
}

/// One state that allows each action of a property's alphabet.
fn permissive_graph(alphabet: &[ActionId]) -> Graph {
    let mut builder = GraphBuilder::new();
    for &action in alphabet.iter().filter(|&&action| action != ActionId::TAU) {
        builder.edge(action, StateId::INITIAL);
    }
    builder.close_state();
    builder.finish(None)
}
