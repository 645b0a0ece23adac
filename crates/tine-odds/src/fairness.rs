//! Whether a run that takes every move of an end component again and again is fair.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};
use tine_logic::FairSet;
use tine_lts::Network;

use crate::end_components::Nodes;
use crate::mdp::Mdp;

pub(crate) enum Judgement {
    Fair,
    /// Nor is any part of it fair.
    Unfair,
    /// A fair run must keep to these nodes.
    Narrowed(Nodes),
}

#[derive(Default)]
pub(crate) struct Fairness {
    /// For each rule, the sets that it is in.
    sets: Vec<Vec<usize>>,
    is_strong: Vec<bool>,
}

impl Fairness {
    pub fn new(network: &Network, fair: &[FairSet]) -> Fairness {
        let mut sets = vec![Vec::new(); network.rules.len()];
        for (number, set) in fair.iter().enumerate() {
            set.rules.iter().for_each(|rule| sets[rule.index()].push(number));
        }
        Fairness { sets, is_strong: fair.iter().map(|set| set.is_strong).collect() }
    }

    /// `inside` has the component's nodes.
    pub fn judge(&self, mdp: &Mdp, component: &[usize], inside: &FixedBitSet) -> Judgement {
        if self.is_strong.is_empty() {
            return Judgement::Fair;
        }
        let sets_of = |edge: usize| self.sets.get(mdp.rules[edge].index()).into_iter().flatten();
        let states = || component.iter().copied().filter(|&node| mdp.is_state(node));
        let moves = states().flat_map(|state| mdp.edges(state));
        let served: HashSet<_> =
            moves.filter(|&edge| inside.contains(mdp.target(edge))).flat_map(sets_of).collect();
        let neglected =
            |state| mdp.edges(state).flat_map(sets_of).filter(|it| !served.contains(it));
        // For each neglected set, the last state that enables it, and how many do.
        let mut enabling = HashMap::<usize, (usize, usize)>::default();
        for state in states() {
            for &set in neglected(state) {
                let (last, count) = enabling.entry(set).or_insert((state, 1));
                *count += usize::from(std::mem::replace(last, state) != state);
            }
        }
        let total = states().count();
        if enabling.values().any(|&(_, count)| count == total) {
            return Judgement::Unfair;
        }
        if !enabling.keys().any(|&set| self.is_strong[set]) {
            return Judgement::Fair;
        }
        let may_recur =
            |&node: &usize| !mdp.is_state(node) || !neglected(node).any(|&it| self.is_strong[it]);
        Judgement::Narrowed(component.iter().copied().filter(may_recur).collect())
    }
}
