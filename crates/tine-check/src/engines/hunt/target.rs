//! One way of meeting a goal, drawn at random: some local states for each of a few components.

use std::collections::BTreeMap;

use fastrand::Rng;
use tine_lts::{ComponentId, Graph, Network, Predicate, Rows, RuleIndex, StateId, distances};

use crate::engines::open_goals::OpenGoals;

/// It is empty if the aim is a deadlock. The states are sorted.
#[derive(Default)]
pub(super) struct Target(pub BTreeMap<ComponentId, Vec<StateId>>);

impl Target {
    pub fn draw(index: &RuleIndex, open_goals: &OpenGoals, rng: &mut Rng) -> Target {
        let (network, mut target) = (index.network, Target::default());
        let states: Vec<_> = open_goals.wanted_states().collect();
        let rules: Vec<_> = index.rules().filter(|&rule| open_goals.may_meet(rule)).collect();
        if open_goals.wants_no_step() && rng.u32(..4) == 0 {
            return target;
        }
        if let Some(wanted) = rng.choice(states).filter(|_| rules.is_empty() || rng.bool()) {
            target.make(wanted, true, network, rng);
        } else if let Some(rule) = rng.choice(rules) {
            for &(part, effect) in index.parts(rule) {
                let wanted =
                    effect.failing.filter(|_| open_goals.blames(part)).unwrap_or(effect.offered);
                target.want(part, index.relation(wanted).iter().map(|pair| pair.0));
            }
            if let Some(alarm) = rng.choice(open_goals.alarms_of(rule).collect::<Vec<_>>()) {
                target.make(&alarm.guard, true, network, rng);
            }
        }
        target.0.retain(|&component, states| states.len() < network.graph(component).state_count());
        target
    }

    fn make(&mut self, predicate: &Predicate, value: bool, network: &Network, rng: &mut Rng) {
        match predicate {
            &Predicate::In(component, _) | &Predicate::Among(component, _) => {
                let states = network.graph(component).states();
                self.want(component, states.filter(|&each| predicate.holds(&|_| each) == value));
            }
            Predicate::Not(inner) => self.make(inner, !value, network, rng),
            Predicate::All(terms) | Predicate::Any(terms) => {
                if matches!(predicate, Predicate::All(_)) == value {
                    terms.iter().for_each(|term| self.make(term, value, network, rng));
                } else if let Some(term) = rng.choice(terms) {
                    self.make(term, value, network, rng);
                }
            }
        }
    }

    fn want(&mut self, component: ComponentId, states: impl Iterator<Item = StateId>) {
        let earlier = self.0.remove(&component);
        let agrees =
            |state: &StateId| earlier.as_ref().is_none_or(|it| it.binary_search(state).is_ok());
        self.0.insert(component, states.filter(agrees).collect());
    }
}

/// For each state of a graph, the fewest steps to a wanted one; `u32::MAX` if there is no way.
pub(super) fn distances_to(graph: &Graph, wanted: impl IntoIterator<Item = StateId>) -> Vec<u32> {
    let into = |state| graph.edges(state).iter().map(move |edge| (edge.target, state));
    let edges = graph.states().flat_map(into).filter(|(target, _)| !target.is_error());
    let sources = Rows::new(graph.state_count(), edges.collect());
    distances(graph.state_count(), wanted, |state| sources.row(state).iter().copied())
}
