//! The whole reachable product of a network, as a graph.

use crate::plain::Space;
use crate::{
    ActionId, Budget, ComponentId, Edge, Graph, GraphBuilder, Limit, Network, RuleId, StateId, Step,
};

#[derive(Debug)]
pub struct Product {
    /// States are numbered breadth-first, whatever the number of threads. An edge's action is its
    /// rule, so the outcomes of one move lie together. Priority is applied. ENDs are not merged,
    /// nor marked: they are the states without edges that [`Network::has_ended`] accepts.
    pub graph: Graph,
    states: Vec<Vec<StateId>>,
}

impl Product {
    pub fn of(network: &Network, budget: Budget) -> Result<Product, Limit> {
        budget.poll()?;
        let space = Space::of(network);
        let mut builder = GraphBuilder::new();
        for steps in &space.steps {
            for (step, target) in steps {
                let target = target.map_or(StateId::ERROR, |target| StateId(target as u32));
                builder.edge(ActionId(step.rule.0), target);
            }
            builder.close_state();
        }
        Ok(Product { graph: builder.finish(None), states: space.states })
    }

    pub fn local(&self, state: StateId, component: ComponentId) -> StateId {
        self.states[state.index()][component.index()]
    }

    pub fn state(&self, state: StateId) -> Vec<StateId> {
        self.states[state.index()].clone()
    }

    /// The step of `network`, whose product this is, that an edge of `source` stands for.
    pub fn step(&self, network: &Network, source: StateId, edge: Edge) -> Step {
        let rule = RuleId::from(edge.action);
        if edge.target.is_error() {
            let failing = network.outcomes(&self.state(source), rule).find(Step::fails);
            return failing.expect("an edge into ERROR comes from a step that fails");
        }
        let parts = network.rule(rule).parts.iter();
        Step { rule, targets: parts.map(|part| self.local(edge.target, part.component)).collect() }
    }

    /// Keeps only the states.
    pub(crate) fn forget_edges(&mut self) {
        self.graph = Graph::from_rows(vec![0, 0], Vec::new());
    }
}
