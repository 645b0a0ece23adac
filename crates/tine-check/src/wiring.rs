//! A network indexed for the engines that do not enumerate it: what each rule does to each
//! component, and which rules each local state offers.
//!
//! Rules that can never fire are left out, and so are parts that neither block nor move.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use tine_lts::{Budget, ComponentId, Graph, Limit, Network, RuleId, StateId, Step};

use crate::meter::Meter;

/// Sorted pairs of local states, none of them ERROR.
pub(crate) type Relation = [(StateId, StateId)];

/// Equal relations have one number, whichever components they belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RelationId(u32);

/// What one action does in one graph.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effect {
    pub forward: RelationId,
    pub backward: RelationId,
    /// The identity on the states that have the action, if only into ERROR.
    pub offered: RelationId,
    /// The identity on the states that it can take into ERROR, if there are any.
    pub failing: Option<RelationId>,
    /// Every state has it as a self-loop, and as nothing else.
    idle: bool,
}

pub(crate) struct Wiring<'a> {
    pub network: &'a Network,
    relations: Vec<Arc<Relation>>,
    /// For each rule; empty if it can never fire.
    parts: Vec<Vec<(ComponentId, Effect)>>,
    offers: Vec<Rows<RuleId>>,
}

impl<'a> Wiring<'a> {
    pub fn new(network: &'a Network, budget: Budget) -> Result<Self, Limit> {
        let mut relations = Relations::default();
        let mut effects = HashMap::default();
        for component in &network.components {
            let graph = &component.graph;
            if let Entry::Vacant(unseen) = effects.entry(Arc::as_ptr(graph)) {
                unseen.insert(relations.effects_in(graph, budget)?);
            }
        }
        let effects: Vec<_> =
            network.components.iter().map(|each| &effects[&Arc::as_ptr(&each.graph)]).collect();
        let mut offers = vec![Vec::new(); network.components.len()];
        let mut parts = Vec::with_capacity(network.rules.len());
        let mut meter = Meter::new(budget);
        for id in network.rule_ids() {
            let all = network.rule(id).parts.iter().map(|part| {
                let effect = effects[part.component.index()].get(part.action.index())?;
                Some((part.component, (*effect)?))
            });
            let mut all: Vec<_> = all.collect::<Option<_>>().unwrap_or_default();
            let first = all.first().copied();
            all.retain(|(_, effect)| !effect.idle);
            all.extend(first.filter(|_| all.is_empty()));
            for (component, effect) in &all {
                let states = relations.list[effect.offered.0 as usize].iter();
                meter.charge(states.len())?;
                meter.reserve(&mut offers[component.index()], states.len())?;
                offers[component.index()].extend(states.map(|&(state, _)| (state, id)));
            }
            parts.push(all);
        }
        let rows = |(id, offers)| Rows::new(network.graph(id).state_count(), offers);
        let offers = network.component_ids().zip(offers).map(rows).collect();
        Ok(Wiring { network, relations: relations.list, parts, offers })
    }

    /// The rules that may fire somewhere.
    pub fn rules(&self) -> impl Iterator<Item = RuleId> + Clone {
        (0..self.parts.len() as u32).map(RuleId).filter(|&rule| !self.parts(rule).is_empty())
    }

    #[inline]
    pub fn parts(&self, rule: RuleId) -> &[(ComponentId, Effect)] {
        &self.parts[rule.index()]
    }

    #[inline]
    pub fn relation(&self, relation: RelationId) -> &Relation {
        &self.relations[relation.0 as usize]
    }

    /// The pairs of a relation that start at `source`.
    #[inline]
    pub fn pairs_from(&self, relation: RelationId, source: StateId) -> &Relation {
        let pairs = self.relation(relation);
        let rest = &pairs[pairs.partition_point(|pair| pair.0 < source)..];
        &rest[..rest.iter().take_while(|pair| pair.0 == source).count()]
    }

    #[inline]
    pub fn applies(&self, relation: RelationId, source: StateId) -> bool {
        self.relation(relation).binary_search_by_key(&source, |pair| pair.0).is_ok()
    }

    #[inline]
    pub fn offers(&self, component: ComponentId, state: StateId) -> &[RuleId] {
        self.offers[component.index()].row(state)
    }

    /// The step of `rule` from `state` that moves these components there, and no others.
    pub fn step(&self, state: &[StateId], rule: RuleId, moves: &[(ComponentId, StateId)]) -> Step {
        let mut targets = Vec::new();
        let parts = &self.network.rule(rule).parts;
        targets.extend(parts.iter().map(|part| state[part.component.index()]));
        for &(component, target) in moves {
            if let Ok(at) = parts.binary_search_by_key(&component, |part| part.component) {
                targets[at] = target;
            }
        }
        Step { rule, targets }
    }

    /// A step of an offered rule that takes into ERROR every part that it can.
    pub fn last_step(&self, state: &[StateId], rule: RuleId) -> Step {
        let targets = self.network.rule(rule).parts.iter().map(|part| {
            let graph = self.network.graph(part.component);
            let edges = graph.edges_on(state[part.component.index()], part.action);
            edges.last().expect("the rule is offered").target
        });
        Step { rule, targets: targets.collect() }
    }
}

#[derive(Default)]
struct Relations {
    list: Vec<Arc<Relation>>,
    numbers: HashMap<Arc<Relation>, RelationId>,
}

impl Relations {
    fn intern(&mut self, pairs: impl Iterator<Item = (StateId, StateId)>) -> RelationId {
        let mut pairs: Vec<_> = pairs.collect();
        pairs.sort_unstable();
        pairs.dedup();
        *self.numbers.entry(pairs.into()).or_insert_with_key(|pairs| {
            self.list.push(pairs.clone());
            RelationId(self.list.len() as u32 - 1)
        })
    }

    /// For each action, if some edge has it.
    fn effects_in(&mut self, graph: &Graph, budget: Budget) -> Result<Vec<Option<Effect>>, Limit> {
        budget.afford::<[(StateId, StateId); 4]>(graph.all_edges().len())?;
        let actions = graph.all_edges().iter().map(|edge| edge.action.index() + 1).max();
        let mut edges = vec![Vec::new(); actions.unwrap_or(0)];
        for state in graph.states() {
            budget.poll_at(state.index())?;
            for edge in graph.edges(state) {
                edges[edge.action.index()].push((state, edge.target));
            }
        }
        let effect = |edges: &Vec<(StateId, StateId)>| {
            if edges.len() > 1000 {
                budget.poll()?;
            }
            let moves = edges.iter().copied().filter(|(_, to)| !to.is_error());
            let mut fails = edges.iter().filter(|(_, to)| to.is_error()).peekable();
            Ok((!edges.is_empty()).then(|| Effect {
                forward: self.intern(moves.clone()),
                backward: self.intern(moves.map(|(from, to)| (to, from))),
                offered: self.intern(edges.iter().map(|&(from, _)| (from, from))),
                failing: (fails.peek().is_some())
                    .then(|| self.intern(fails.map(|&(from, _)| (from, from)))),
                idle: edges.len() == graph.state_count() && edges.iter().all(|(a, b)| a == b),
            }))
        };
        edges.iter().map(effect).collect()
    }
}

/// A list of items for each state of a graph.
pub(crate) struct Rows<T> {
    first: Vec<u32>,
    items: Vec<T>,
}

impl<T> Rows<T> {
    /// Items of one state keep their order.
    pub fn new(states: usize, mut items: Vec<(StateId, T)>) -> Self {
        items.sort_by_key(|(state, _)| *state);
        let mut first = vec![0; states + 1];
        items.iter().for_each(|(state, _)| first[state.index() + 1] += 1);
        (0..states).for_each(|state| first[state + 1] += first[state]);
        Rows { first, items: items.into_iter().map(|(_, item)| item).collect() }
    }

    #[inline]
    pub fn row(&self, state: StateId) -> &[T] {
        &self.items[self.first[state.index()] as usize..self.first[state.index() + 1] as usize]
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}

/// For each state, the fewest steps to it from one of `sources`; `u32::MAX` if there is no way.
pub(crate) fn distances<I: IntoIterator<Item = StateId>>(
    states: usize,
    sources: impl IntoIterator<Item = StateId>,
    neighbours: impl Fn(StateId) -> I,
) -> Vec<u32> {
    let mut distances = vec![u32::MAX; states];
    let mut queue: VecDeque<_> = sources.into_iter().collect();
    queue.iter().for_each(|source| distances[source.index()] = 0);
    while let Some(state) = queue.pop_front() {
        for next in neighbours(state) {
            if distances.get(next.index()) == Some(&u32::MAX) {
                distances[next.index()] = distances[state.index()] + 1;
                queue.push_back(next);
            }
        }
    }
    distances
}
