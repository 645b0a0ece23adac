//! The whole reachable product of a network, as a graph.

use tine_lts::{Budget, ComponentId, Edge, Graph, Layout, Limit, Network, RuleId, StateId, Step};

use super::ImplicitProduct;
use crate::store::StateStore;

pub struct Product {
    /// States are numbered breadth-first, whatever the number of threads. An edge's action is its
    /// rule, so the outcomes of one move lie together. Priority is applied. ENDs are not merged,
    /// nor marked: they are the states without edges that `Network::has_ended` accepts.
    pub graph: Graph,
    states: StateStore,
}

impl Product {
    pub fn of(network: &Network, budget: Budget) -> Result<Product, Limit> {
        Product::with_edges(ImplicitProduct::of(network, budget)?, budget)
    }

    /// Computes and stores all edges. States keep their numbers.
    pub fn with_edges(product: ImplicitProduct, budget: Budget) -> Result<Product, Limit> {
        Ok(Product { graph: product.graph(budget)?, states: product.store })
    }

    pub fn local(&self, state: StateId, component: ComponentId) -> StateId {
        self.states.local(state.index(), component)
    }

    pub fn state(&self, state: StateId) -> Vec<StateId> {
        self.states.state(state.index())
    }

    /// The step of `network`, whose product this is, that an edge of `source` stands for.
    pub fn step(&self, network: &Network, source: StateId, edge: Edge) -> Step {
        let rule = RuleId::from(edge.action);
        if edge.target.is_error() {
            let failing = network.outcomes(&self.state(source), rule).find(Step::fails);
            return failing.expect("an edge into ERROR comes from a step that fails");
        }
        self.states.step_into(network, rule, edge.target.index())
    }

    /// A shortest run from the start to a state.
    pub fn run_to(&self, network: &Network, goal: StateId) -> Vec<Step> {
        // States are numbered as they are found, so an edge to the next number is a tree edge.
        let mut parents = vec![StateId::INITIAL];
        for source in self.graph.states() {
            if parents.len() > goal.index() {
                break;
            }
            let found = self.graph.edges(source).iter().filter(|edge| !edge.target.is_error());
            let known = found.map(|edge| edge.target.index() + 1).fold(parents.len(), usize::max);
            parents.resize(known, source);
        }
        let mut run = Vec::new();
        let mut at = goal;
        while at != StateId::INITIAL {
            let parent = parents[at.index()];
            let edge = self.graph.edges(parent).iter().find(|edge| edge.target == at);
            run.push(self.step(network, parent, *edge.expect("a parent has an edge to its child")));
            at = parent;
        }
        run.reverse();
        run
    }

    /// Frees the edges.
    pub fn into_states(self) -> StateStore {
        self.states
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.states.layout
    }

    pub(crate) fn packed(&self, state: StateId) -> &[u64] {
        self.states.packed(state.index())
    }
}
