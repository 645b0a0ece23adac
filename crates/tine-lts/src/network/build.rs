//! The operations on networks that need the whole product.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Built, Component, ComponentId, Kind, Network, Part, ProcessId, Rule};
use crate::{ActionId, Budget, Graph, GraphBuilder, Limit, Lts, Product, StateId};

impl Network {
    /// The finished LTS: hidden steps are tau and all ENDs are one state. States are numbered
    /// breadth-first and the alphabet is sorted.
    pub fn to_lts(&self, budget: Budget) -> Result<Lts, Limit> {
        let alphabet = self.alphabet();
        let numbers: HashMap<_, _> = alphabet.iter().zip((1..).map(ActionId)).collect();
        let action = |rule: &Rule| rule.final_label().map_or(ActionId::TAU, |label| numbers[label]);
        let actions: Vec<_> = self.rules.iter().map(action).collect();
        let product = Product::of(self, budget)?;
        let (graph, _) = self.merge_ends(&product, |rule| actions[rule.index()], budget)?;
        Ok(Lts { graph, alphabet })
    }

    /// The same system as one component, which [can stay flat](Self::can_stay_flat). Its rules
    /// keep their order.
    pub fn build(self, budget: Budget) -> Result<Network, Limit> {
        let (component, can_end) = self.clone().into_component(budget)?;
        let rule = |(action, rule): (u32, Rule)| {
            let part = Part { component: ComponentId(0), action: ActionId(action) };
            Rule { parts: vec![part], yields: false, ..rule }
        };
        let rules = (0..).zip(self.rules).map(rule).collect();
        Ok(Network { components: vec![component], rules, can_end })
    }

    fn into_component(self, budget: Budget) -> Result<(Component, bool), Limit> {
        let mut product = Product::of(&self, budget)?;
        let (graph, origins) = self.merge_ends(&product, |rule| rule, budget)?;
        product.forget_edges();
        let can_end = graph.end().is_some();
        let kind = Kind::Built(Arc::new(Built { network: self, product, origins }));
        Ok((Component { graph: Arc::new(graph), prefix: None, kind }, can_end))
    }

    /// The network in which the chosen `property` processes accept everything, so that a search
    /// goes on past their failure. Rules and the roster keep their order.
    pub fn disarm(
        &self,
        chosen: &dyn Fn(ProcessId) -> bool,
        budget: Budget,
    ) -> Result<Network, Limit> {
        let roster = self.roster();
        let mut network = self.clone();
        let mut first = 0;
        for members in roster.members.chunk_by(|a, b| a.component == b.component) {
            let within = move |inner: ProcessId| chosen(ProcessId(first + inner.0));
            first += members.len() as u32;
            if !(0..members.len() as u32).map(ProcessId).any(within) {
                continue;
            }
            let component = &mut network.components[members[0].component.index()];
            match &component.kind {
                Kind::Process(_) => {
                    component.graph = Arc::new(self.permissive(members[0].component))
                }
                Kind::Built(built) => {
                    let (rebuilt, _) =
                        built.network.disarm(&within, budget)?.into_component(budget)?;
                    *component = Component { prefix: component.prefix.clone(), ..rebuilt };
                }
            }
        }
        Ok(network)
    }

    /// The product's graph with one END, and each of its states' number in the product.
    fn merge_ends(
        &self,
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
            let ended = graph.edges(state).is_empty() && self.has_ended(&product.state(state));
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
    fn permissive(&self, property: ComponentId) -> Graph {
        let mut builder = GraphBuilder::new();
        for part in self.rules.iter().flat_map(|rule| &rule.parts) {
            if part.component == property && part.action != ActionId::TAU {
                builder.edge(part.action, StateId::INITIAL);
            }
        }
        builder.close_state();
        builder.finish(None)
    }
}
