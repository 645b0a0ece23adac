//! Removes the local transitions that no run can take infinitely often. Saturation is much faster
//! without them, and their absence tells a window what its environment cannot do.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use tine_lts::{Limit, Rows, SccSearch, StateId};

use super::fixpoint::Candidates;
use crate::chains::{Chain, Chains};
use crate::diagrams::Diagrams;
use crate::forest::{Branch, Forest};
use crate::node::Node;

/// A level, and a source and a target there.
type LocalTransition = (usize, StateId, StateId);

impl Candidates {
    /// Keeps the local transitions that some step among the states uses, and that lie on a cycle
    /// of their own component.
    pub fn prune(&mut self, diagrams: &mut Diagrams) -> Result<(), Limit> {
        // What each chain was pruned to. The states stay the same, so that need not be done again.
        let mut pruned = HashMap::from_iter([(Chain::END, Chain::END)]);
        if self.states.set.is_empty() {
            return Ok(());
        }
        loop {
            for at in 0..self.moves.len() {
                let chain = self.moves[at].chain;
                if let Entry::Vacant(unknown) = pruned.entry(chain) {
                    let mut usage = Usage {
                        chains: &diagrams.chains,
                        known: HashMap::default(),
                        used: HashSet::default(),
                    };
                    for &node in &self.states.layers[diagrams.chains.top(chain)] {
                        usage.joins(&mut diagrams.forest, node, node, chain)?;
                    }
                    let used = usage.used;
                    let kept = self.retain(diagrams, chain, |it| used.contains(&it))?;
                    unknown.insert(kept);
                    pruned.entry(kept).or_insert(kept);
                }
                self.moves[at].chain = pruned[&chain];
            }
            if !self.keep_local_cycles(diagrams)? {
                return Ok(());
            }
        }
    }

    /// Returns whether any transition went.
    fn keep_local_cycles(&mut self, diagrams: &mut Diagrams) -> Result<bool, Limit> {
        let mut edges = vec![Vec::new(); self.widths.len()];
        let links = self.moves.iter().flat_map(|each| diagrams.chains.links(each.chain));
        for link in links.unique_by(|link| (link.level, link.relation)) {
            edges[link.level].extend_from_slice(diagrams.chains.relations.get(link.relation));
        }
        let mut components = Vec::new();
        for (edges, &width) in edges.into_iter().zip(&*self.widths) {
            diagrams.forest.meter.charge(width + edges.len())?;
            let (rows, budget) = (Rows::new(width, edges), diagrams.forest.meter.budget);
            let mut roots = vec![StateId::INITIAL; width];
            let (states, successors) =
                ((0..width as u32).map(StateId), |state| rows.row(state).iter().copied());
            SccSearch::new(width, budget)?.run(states, successors, budget, |scc| {
                scc.states.iter().for_each(|state| roots[state.index()] = scc.states[0]);
            })?;
            components.push(roots);
        }
        let is_on_a_cycle = |(level, from, to): LocalTransition| {
            components[level][from.index()] == components[level][to.index()]
        };
        let mut has_changed = false;
        for at in 0..self.moves.len() {
            let kept = self.retain(diagrams, self.moves[at].chain, is_on_a_cycle)?;
            has_changed |= std::mem::replace(&mut self.moves[at].chain, kept) != kept;
        }
        Ok(has_changed)
    }

    /// What is left of a chain. A random move goes from a state if one of its outcomes does.
    fn retain(
        &self,
        diagrams: &mut Diagrams,
        chain: Chain,
        keeps: impl Fn(LocalTransition) -> bool,
    ) -> Result<Chain, Limit> {
        let (chains, mut has_changed) = (&mut diagrams.chains, false);
        let mut links = chains.links(chain).collect_vec();
        for link in &mut links {
            let (pairs, is_kept) = (chains.relations.get(link.relation), |&(from, to): &_| {
                keeps((link.level, from, to))
            });
            diagrams.forest.meter.charge(1 + pairs.len() / 4)?;
            if pairs.iter().all(is_kept) {
                continue;
            }
            let together = pairs.chunk_by(|a, b| self.has_random_outcomes && a.0 == b.0);
            let kept =
                together.filter(|pairs| pairs.iter().all(is_kept)).flatten().copied().collect_vec();
            if kept.is_empty() {
                return Ok(Chain::END);
            }
            (link.relation, has_changed) = (chains.relations.intern(kept.into_iter()), true);
        }
        if has_changed { chains.join(&links) } else { Ok(chain) }
    }
}

/// The local transitions of one chain that are used.
struct Usage<'c, 'a> {
    chains: &'c Chains<'a>,
    known: HashMap<(Node, Node), bool>,
    used: HashSet<LocalTransition>,
}

impl Usage<'_, '_> {
    /// Whether the chain takes some member of `from` into `to`. It notes each way in which it does.
    fn joins(
        &mut self,
        forest: &mut Forest,
        from: Node,
        to: Node,
        chain: Chain,
    ) -> Result<bool, Limit> {
        if chain == Chain::END || to.is_empty() {
            return forest.meets(from, to);
        }
        if let Some(&known) = self.known.get(&(from, to)) {
            return Ok(known);
        }
        let (level, mut joins) = (forest.level(from), false);
        let link = self.chains.link_at(chain, level);
        forest.meter.charge(forest.branches(from).len())?;
        for at in 0..forest.branches(from).len() {
            let Branch { value, child } = forest.branches(from)[at];
            let Some(link) = link else {
                joins |= self.joins(forest, child, forest.child(to, value), chain)?;
                continue;
            };
            for &(_, target) in self.chains.relations.pairs_from(link.relation, value) {
                if self.joins(forest, child, forest.child(to, target), link.rest)? {
                    joins = true;
                    self.used.insert((level, value, target));
                }
            }
        }
        self.known.insert((from, to), joins);
        Ok(joins)
    }
}
