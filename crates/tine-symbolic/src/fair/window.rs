//! A window: the system as a few neighbouring components see it. The rest is an environment that
//! may take its part in any rule at any time, and that is owed no fairness.
//!
//! A fair cycle of the system projects to a fair cycle of the window. So what a window rules out is
//! ruled out for the system.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;
use tine_lts::{Limit, Neighbours, RuleId};

use super::fixpoint::Obligation;
use super::test::Test;
use crate::chains::{Chain, Chains, Link};
use crate::diagrams::Move;
use crate::forest::{Branch, Forest};
use crate::node::Node;

/// Some levels of a diagram, sorted. In their projection they are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Levels(pub Vec<usize>);

impl Levels {
    pub fn top(&self) -> usize {
        self.0[self.0.len() - 1]
    }

    pub fn has(&self, level: usize) -> bool {
        self.position(level).is_some()
    }

    pub fn position(&self, level: usize) -> Option<usize> {
        self.0.binary_search(&level).ok().map(|at| at + 1)
    }

    /// The positions of the levels that are in `other` too.
    pub fn shared_with(&self, other: &Levels) -> Levels {
        Levels(self.0.iter().positions(|&level| other.has(level)).map(|at| at + 1).collect())
    }

    /// The links of a chain that lie at these levels.
    pub fn cut(&self, chains: &mut Chains, chain: Chain) -> Result<Chain, Limit> {
        let inside = chains
            .links(chain)
            .filter_map(|link| Some(Link { level: self.position(link.level)?, ..link }));
        chains.join(&inside.collect_vec())
    }

    /// `chain`, with the relations of `cut` at these levels.
    pub fn splice(&self, chains: &mut Chains, chain: Chain, cut: Chain) -> Result<Chain, Limit> {
        if cut == Chain::END {
            return Ok(cut);
        }
        let mut links = chains.links(chain).collect_vec();
        for (link, new) in
            links.iter_mut().filter(|link| self.has(link.level)).zip(chains.links(cut))
        {
            link.relation = new.relation;
        }
        chains.join(&links)
    }

    /// The projection of the union of `nodes`, which are at one level, no lower than the top.
    pub fn project(&self, forest: &mut Forest, nodes: &[Node]) -> Result<Node, Limit> {
        let mut known = HashMap::default();
        nodes.iter().try_fold(Node::EMPTY, |all, &node| {
            let some = self.project_node(forest, node, &mut known)?;
            forest.union(all, some)
        })
    }

    fn project_node(
        &self,
        forest: &mut Forest,
        node: Node,
        known: &mut HashMap<Node, Node>,
    ) -> Result<Node, Limit> {
        let level = forest.level(node);
        if level < self.0[0] {
            return Ok(node.min(Node::UNIT));
        }
        if let Some(&result) = known.get(&node) {
            return Ok(result);
        }
        let (position, mark, mut result) =
            (self.position(level), forest.pending.len(), Node::EMPTY);
        forest.meter.charge(1)?;
        for at in 0..forest.branches(node).len() {
            let Branch { value, child } = forest.branches(node)[at];
            let child = self.project_node(forest, child, known)?;
            match position {
                Some(_) => forest.push(value, child),
                None => result = forest.union(result, child)?,
            }
        }
        if let Some(position) = position {
            result = forest.make_node(position, mark)?;
        }
        known.insert(node, result);
        Ok(result)
    }

    /// The members of `node` whose projection is in `allowed`.
    pub fn restrict(
        &self,
        forest: &mut Forest,
        node: Node,
        allowed: Node,
        known: &mut HashMap<(Node, Node), Node>,
    ) -> Result<Node, Limit> {
        if allowed <= Node::UNIT {
            return Ok(if allowed.is_empty() { allowed } else { node });
        }
        if let Some(&result) = known.get(&(node, allowed)) {
            return Ok(result);
        }
        let (level, mark) = (forest.level(node), forest.pending.len());
        let is_inside = self.has(level);
        for at in 0..forest.branches(node).len() {
            let Branch { value, child } = forest.branches(node)[at];
            let below = if is_inside { forest.child(allowed, value) } else { allowed };
            let child = self.restrict(forest, child, below, known)?;
            forest.push(value, child);
        }
        let result = forest.make_node(level, mark)?;
        known.insert((node, allowed), result);
        Ok(result)
    }
}

pub(super) struct Window {
    pub levels: Levels,
    /// The rules that it takes part in. Windows of the same shape have them in the same order.
    pub rules: Vec<RuleId>,
    positions: HashMap<usize, usize>,
    pub widths: Rc<[usize]>,
}

impl Window {
    /// `moves` has one for each rule.
    pub fn around(
        centre: usize,
        size: usize,
        chains: &mut Chains,
        neighbours: &Neighbours,
        moves: &[Move],
    ) -> Result<Window, Limit> {
        let members = neighbours
            .window(chains.component_at(centre), size, |it| chains.level_of(it).abs_diff(centre));
        let levels = Levels(members.iter().map(|&it| chains.level_of(it)).sorted().collect());
        let mut rules = Vec::new();
        for &rule in members.iter().flat_map(|&it| neighbours.rules_of(it)).sorted().dedup() {
            rules.push((levels.cut(chains, moves[rule.index()].chain)?, rule));
        }
        let rules = rules.into_iter().sorted().map(|(_, rule)| rule).collect_vec();
        let positions = rules.iter().map(|rule| rule.index()).zip(0..).collect();
        let widths =
            [0].into_iter().chain(levels.0.iter().map(|&level| chains.width(level))).collect();
        Ok(Window { levels, rules, positions, widths })
    }

    /// What an obligation on the system asks of the window. `None` if the environment could meet it.
    pub fn cut(
        &self,
        chains: &mut Chains,
        obligation: &Obligation,
    ) -> Result<Option<Obligation>, Limit> {
        let moves: Option<Vec<_>> =
            obligation.moves.iter().map(|rule| self.positions.get(rule).copied()).collect();
        let Some(mut moves) = moves else { return Ok(None) };
        moves.sort_unstable();
        let recurring = obligation.recurring.cut(chains, &self.levels)?;
        let persistent = obligation.persistent.cut(chains, &self.levels)?;
        Ok((recurring != Test::TRUE && persistent != Test::TRUE).then_some(Obligation {
            moves,
            recurring,
            persistent,
        }))
    }
}
