//! A network and its goals as a relational structure: vertices, and facts about them.
//!
//! The facts say all that a search for the goals depends on, and leave out labels and names. So a
//! permutation of the vertices that keeps the facts maps runs to runs, and each goal to itself.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use tine_lts::{Columns, ComponentId, Goal, Network, Predicate, RuleId, StateId, distances};

pub(super) type Vertex = u32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Relation {
    /// A local state, with its component and its distance from the initial one.
    State(u32),
    End,
    /// An action of a component, its source and its target.
    Edge,
    Fails,
    /// A rule, and an action that takes part.
    Part,
    LowPriority,
    /// The goal of this number blames a component.
    Blames(u32),
    /// A rule and a guard raise an alarm of the goal.
    Raises(u32),
    Optional(u32),
    /// The goal wants a state that satisfies a predicate.
    Wants(u32),
    Predicate(Connective),
    /// A predicate, and one of its terms or states.
    Operand,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Connective {
    Among,
    Not,
    All,
    Any,
}

/// A fact about fewer than three vertices repeats the last.
pub(super) type Fact = (Relation, [Vertex; 3]);

/// The first vertices are the components, and the next their states.
pub(super) struct Structure {
    pub vertices: usize,
    /// Sorted.
    pub facts: Vec<Fact>,
    /// For each component, the vertices of its states.
    pub states: Vec<Range<usize>>,
    /// Predicates that differ only in the order of their terms share a vertex.
    predicates: HashMap<(Connective, Vec<Vertex>), Vertex>,
}

impl Structure {
    pub fn of(network: &Network, columns: &Columns, goals: &[Goal]) -> Structure {
        let (facts, states, predicates) = Default::default();
        let mut structure =
            Structure { vertices: network.components.len(), facts, states, predicates };
        for component in &network.components {
            let states = structure.add_vertices(component.graph.state_count());
            structure.states.push(states);
        }
        let first_rule = structure.add_vertices(network.rules.len()).start as Vertex;
        let live = |id: RuleId| columns.is_live(network.rule(id)).then_some(first_rule + id.0);
        let mut actions = HashMap::default();
        for (rule, vertex) in
            network.rule_ids().filter_map(|id| Some((network.rule(id), live(id)?)))
        {
            for &part in &rule.parts {
                let add = || structure.add_vertices(1).start as Vertex;
                let action = *actions.entry((part.component, part.action)).or_insert_with(add);
                structure.add(Relation::Part, vertex, action);
            }
            if rule.is_low_priority {
                structure.add(Relation::LowPriority, vertex, vertex);
            }
        }
        for component in network.component_ids() {
            let graph = network.graph(component);
            let edges = |state| {
                let edges = graph.edges(state).iter();
                edges.filter_map(|edge| {
                    Some((*actions.get(&(component, edge.action))?, edge.target))
                })
            };
            let targets = |state| edges(state).map(|(_, target)| target);
            let depths = distances(graph.state_count(), [StateId::INITIAL], targets);
            for (state, depth) in graph.states().zip(depths) {
                let source = structure.state(component, state);
                structure.add(Relation::State(depth), source, component.0);
                if graph.end() == Some(state) {
                    structure.add(Relation::End, source, source);
                }
                for (action, target) in edges(state).filter(|_| depth != u32::MAX) {
                    structure.facts.push(match target {
                        StateId::ERROR => (Relation::Fails, [action, source, source]),
                        _ => (Relation::Edge, [action, source, structure.state(component, target)]),
                    });
                }
            }
        }
        (0..)
            .zip(goals)
            .for_each(|(number, goal)| structure.add_goal(number, goal, network, &live));
        structure.facts.sort_unstable();
        structure.facts.dedup();
        structure
    }

    fn add_goal(
        &mut self,
        number: u32,
        goal: &Goal,
        network: &Network,
        live: &dyn Fn(RuleId) -> Option<Vertex>,
    ) {
        let wanted = match goal {
            Goal::Deadlock | Goal::Alarms(_) => None,
            Goal::State(wanted) => Some(wanted),
            Goal::Error(blamed) => {
                for culprit in blamed.iter().filter(|&&each| network.graph(each).can_fail()) {
                    self.add(Relation::Blames(number), culprit.0, culprit.0);
                }
                None
            }
            Goal::AlarmsOrQuiescence(_, quiescence) => {
                for rule in quiescence.optional.iter().copied().filter_map(live) {
                    self.add(Relation::Optional(number), rule, rule);
                }
                Some(&quiescence.guard)
            }
        };
        if let Some(wanted) = wanted {
            let wanted = self.predicate(wanted);
            self.add(Relation::Wants(number), wanted, wanted);
        }
        for alarm in goal.alarms() {
            let guard = self.predicate(&alarm.guard);
            for rule in alarm.rules.iter().copied().filter_map(live) {
                self.add(Relation::Raises(number), rule, guard);
            }
        }
    }

    fn predicate(&mut self, predicate: &Predicate) -> Vertex {
        let (connective, operands) = match predicate {
            &Predicate::In(component, state) => {
                (Connective::Among, vec![self.state(component, state)])
            }
            Predicate::Among(component, states) => {
                let vertices = self.states[component.index()].clone().enumerate();
                let members = vertices.filter(|&(state, _)| states.contains(state));
                (Connective::Among, members.map(|(_, vertex)| vertex as Vertex).collect())
            }
            Predicate::Not(inner) => (Connective::Not, vec![self.predicate(inner)]),
            Predicate::All(_) => (Connective::All, self.terms(predicate)),
            Predicate::Any(_) => (Connective::Any, self.terms(predicate)),
        };
        let key = (connective, operands.into_iter().sorted_unstable().dedup().collect_vec());
        if let (Connective::All | Connective::Any, &[only]) = (connective, &key.1[..]) {
            return only;
        }
        if let Some(&known) = self.predicates.get(&key) {
            return known;
        }
        let vertex = self.add_vertices(1).start as Vertex;
        self.add(Relation::Predicate(connective), vertex, vertex);
        key.1.iter().for_each(|&operand| self.add(Relation::Operand, vertex, operand));
        *self.predicates.entry(key).or_insert(vertex)
    }

    /// The terms of a conjunction or disjunction, with those of any like it within.
    fn terms(&mut self, junction: &Predicate) -> Vec<Vertex> {
        let (mut pending, mut vertices) = (vec![junction], Vec::new());
        while let Some(next) = pending.pop() {
            match (junction, next) {
                (Predicate::All(_), Predicate::All(terms))
                | (Predicate::Any(_), Predicate::Any(terms)) => pending.extend(terms),
                _ => vertices.push(self.predicate(next)),
            }
        }
        vertices
    }

    fn state(&self, component: ComponentId, state: StateId) -> Vertex {
        let vertex = self.states[component.index()].clone().nth(state.index());
        vertex.expect("the component has this state") as Vertex
    }

    /// How many vertices are components or their states.
    pub fn state_vertices(&self) -> usize {
        self.states.last().map_or(0, |last| last.end)
    }

    fn add_vertices(&mut self, count: usize) -> Range<usize> {
        self.vertices += count;
        self.vertices - count..self.vertices
    }

    fn add(&mut self, relation: Relation, first: Vertex, second: Vertex) {
        self.facts.push((relation, [first, second, second]));
    }

    /// The vertices of a fact that a permutation does not keep. With `None` it is an automorphism.
    pub fn broken_by(&self, permutation: &[Vertex]) -> Option<[Vertex; 3]> {
        let is_kept = |&&(relation, vertices): &&Fact| {
            let images = vertices.map(|vertex| permutation[vertex as usize]);
            images == vertices || self.facts.binary_search(&(relation, images)).is_ok()
        };
        self.facts.iter().find(|fact| !is_kept(fact)).map(|fact| fact.1)
    }
}
