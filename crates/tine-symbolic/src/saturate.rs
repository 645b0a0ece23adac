//! Saturation (Ciardo, Lüttgen and Siminiceanu), optionally confined to a set (Zhao and Ciardo).
//!
//! A node is saturated when it is closed under every rule that begins at its level or below. Nodes
//! are saturated as they are made, so only one is ever open at each level. Open nodes are kept when
//! a turn ends, and the next turn resumes from them.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools;
use tine_lts::{Limit, RuleId, StateId};

use crate::cache::{Key, Operation};
use crate::chains::{Chain, Chains, Direction, Start, Table};
use crate::forest::{Branch, Forest};
use crate::node::Node;

/// Why saturation stopped before its fixpoint.
pub(crate) enum Halt {
    TurnIsOver,
    Limit(Box<Limit>),
}

impl From<Limit> for Halt {
    #[cold]
    fn from(limit: Limit) -> Self {
        Halt::Limit(Box::new(limit))
    }
}

/// The result of work that was not limited to a turn.
pub(crate) fn without_turns<T>(result: Result<T, Halt>) -> Result<T, Limit> {
    result.map_err(|halt| match halt {
        Halt::Limit(limit) => *limit,
        Halt::TurnIsOver => unreachable!("no turn was started"),
    })
}

/// The node being saturated at one level.
#[derive(Clone)]
pub(crate) struct OpenNode {
    /// The operation whose result it will be.
    key: Key,
    /// For each value of the level.
    children: Vec<Node>,
    /// The values that have a child.
    values: Vec<StateId>,
    /// The values whose child has grown since rules were last fired from it.
    queue: VecDeque<StateId>,
    queued: Vec<bool>,
    /// How many of the operand's branches have been processed.
    taken: usize,
    /// The value that rules are being fired from, and how many of them are done.
    firing: Option<(StateId, usize)>,
    /// When a turn has just ended: the value under which the next lower open node will go.
    awaited: Option<StateId>,
}

impl OpenNode {
    pub fn new(width: usize) -> OpenNode {
        OpenNode {
            key: Key::NONE,
            children: vec![Node::EMPTY; width],
            values: Vec::new(),
            queue: VecDeque::new(),
            queued: vec![false; width],
            taken: 0,
            firing: None,
            awaited: None,
        }
    }

    /// Lets it stand for any level of up to this many values.
    pub fn widen(&mut self, width: usize) {
        self.children.resize(width.max(self.children.len()), Node::EMPTY);
        self.queued.resize(self.children.len(), false);
    }

    /// What it has so far.
    pub fn children(&self) -> impl Iterator<Item = Node> {
        self.values.iter().map(|value| self.children[value.index()])
    }

    pub fn reset(&mut self, key: Key) {
        for value in self.values.drain(..) {
            self.children[value.index()] = Node::EMPTY;
            self.queued[value.index()] = false;
        }
        self.queue.clear();
        (self.key, self.taken, self.firing) = (key, 0, None);
    }
}

/// One addition to an open node: `rest` took `source` to `added`, which was added under `to`.
#[derive(Clone, Copy)]
pub(crate) struct Addition {
    /// The rule that began at this level; `None` if the states came from the operand.
    pub rule: Option<RuleId>,
    pub from: StateId,
    pub source: Node,
    pub rest: Chain,
    pub to: StateId,
    pub added: Node,
}

pub(crate) struct Saturation<'s, 'a> {
    pub forest: &'s mut Forest<'a>,
    pub chains: &'s Chains<'a>,
    pub table: &'s Table,
    /// For each level.
    pub open: &'s mut [OpenNode],
    /// What must outlive a collection, besides the operands; `None` forbids collecting.
    pub keep: Option<&'s [Node]>,
}

impl Saturation<'_, '_> {
    /// Applies `chain` to `set`, then all rules until a fixpoint, never leaving `within`. Unless
    /// the chain is [`Chain::STAY`] or there is a bound, the set must be saturated.
    #[inline]
    pub fn fire(&mut self, mut set: Node, mut chain: Chain, within: Node) -> Result<Node, Halt> {
        if set.is_empty() || within.is_empty() {
            return Ok(Node::EMPTY);
        }
        if chain <= Chain::STAY {
            if within != Node::ANY {
                (set, chain) = (self.forest.intersect(set, within)?, Chain::STAY);
            }
            if chain == Chain::END || set == within || set <= Node::UNIT {
                return Ok(set);
            }
        }
        let key = self.key(set, chain, within);
        match self.forest.cached(key) {
            Some(result) => Ok(result),
            None => self.saturate(key, chain, &mut |_| {}),
        }
    }

    /// As `fire`, for a result that goes under `value` in the open node of `level`.
    #[inline]
    fn fire_below(
        &mut self,
        level: usize,
        value: StateId,
        set: Node,
        chain: Chain,
        within: Node,
    ) -> Result<Node, Halt> {
        self.fire(set, chain, within).inspect_err(|_| self.open[level].awaited = Some(value))
    }

    /// The states that a saturation from this level has found, when its turn has just ended.
    pub fn found_so_far(&mut self, level: usize) -> Result<Node, Limit> {
        let awaited = self.open[level].awaited;
        let below = awaited.map_or(Ok(Node::EMPTY), |_| self.found_so_far(level - 1))?;
        let (open, mark) = (&self.open[level], self.forest.pending.len());
        for &value in open.values.iter().sorted_unstable() {
            self.forest.push(value, open.children[value.index()]);
        }
        let own = self.forest.make_node(level, mark)?;
        let Some(value) = awaited.filter(|_| !below.is_empty()) else { return Ok(own) };
        let coming = self.forest.single(level, value, below)?;
        self.forest.union(own, coming)
    }

    #[inline]
    fn key(&self, set: Node, chain: Chain, within: Node) -> Key {
        Key::new(Operation::Saturate, set, within, self.table.number + chain.0)
    }

    /// How `fire` grew at its top level, in order. The table must go forward.
    pub fn history(
        &mut self,
        set: Node,
        chain: Chain,
        within: Node,
    ) -> Result<Vec<Addition>, Halt> {
        let mut history = Vec::new();
        self.open[self.forest.level(set)].reset(Key::NONE);
        let key = self.key(set, chain, within);
        self.saturate(key, chain, &mut |addition| history.push(addition))?;
        Ok(history)
    }

    fn saturate(
        &mut self,
        key: Key,
        chain: Chain,
        record: &mut impl FnMut(Addition),
    ) -> Result<Node, Halt> {
        let Key { first: set, second: within, .. } = key;
        let level = self.forest.level(set);
        if self.open[level].key != key {
            self.open[level].reset(key);
        }
        self.open[level].awaited = None;
        if self.forest.meter.turn_is_over() {
            return Err(Halt::TurnIsOver);
        }
        if self.forest.needs_collection() {
            self.collect()?;
        }

        let link = self.chains.link_at(chain, level);
        let rest = link.map_or(chain, |link| link.rest);
        let prefetches = within == Node::ANY && self.forest.is_worth_prefetching();
        if prefetches && link.is_none() {
            for branch in self.forest.branches(set) {
                self.forest.prefetch(self.key(branch.child, rest, within));
            }
        }
        while let Some(&branch) = self.forest.branches(set).get(self.open[level].taken) {
            let Branch { value: from, child: source } = branch;
            let stay = [(from, from)];
            let relations = &self.chains.relations;
            for &(_, to) in link.map_or(&stay[..], |link| relations.pairs_from(link.relation, from))
            {
                let added =
                    self.fire_below(level, to, source, rest, self.forest.child(within, to))?;
                if self.grow(level, to, added)? {
                    record(Addition { rule: None, from, source, rest, to, added });
                }
            }
            self.open[level].taken += 1;
        }

        let table = &self.table.rows[level];
        while let Some((from, done)) = self.next_to_fire(level).filter(|_| !table.is_empty()) {
            let starts = table.row(from);
            self.forest.meter.charge(starts.len() - done)?;
            if prefetches {
                let source = self.open[level].children[from.index()];
                starts
                    .iter()
                    .for_each(|it| self.forest.prefetch(self.key(source, it.rest, within)));
            }
            for (done, start) in starts.iter().enumerate().skip(done) {
                self.open[level].firing = Some((from, done));
                let (children, to) = (&self.open[level].children, start.target);
                let (mut source, mut rest) = (children[from.index()], start.rest);
                let bound = self.forest.child(within, to);
                if children[to.index()] == bound {
                    continue;
                }
                if start.coin != Chain::END {
                    (source, rest) = self.only_where_safe(source, from, start, within)?;
                }
                let added = self.fire_below(level, to, source, rest, bound)?;
                if self.grow(level, to, added)? {
                    let rule = Some(start.rule);
                    record(Addition { rule, from, source, rest, to, added });
                }
            }
            self.open[level].firing = None;
        }

        let (open, mark) = (&mut self.open[level], self.forest.pending.len());
        open.values.sort_unstable();
        open.values.iter().for_each(|&value| self.forest.push(value, open.children[value.index()]));
        open.reset(Key::NONE);
        let result = self.forest.make_node(level, mark)?;
        Ok(self.forest.cache_result(key, result)?)
    }

    /// A set, and a chain to fire on it, that together take a coin from `source` only in the states
    /// where none of its outcomes leaves `within`.
    fn only_where_safe(
        &mut self,
        source: Node,
        from: StateId,
        start: &Start,
        within: Node,
    ) -> Result<(Node, Chain), Limit> {
        let safe = self.chains.safe(self.forest, within, start.coin)?;
        Ok(match self.table.direction {
            Direction::Forward => {
                (self.forest.intersect(source, self.forest.child(safe, from))?, start.rest)
            }
            Direction::Backward => {
                let before = self.chains.image(self.forest, source, start.rest)?;
                (self.forest.intersect(before, self.forest.child(safe, start.target))?, Chain::STAY)
            }
        })
    }

    /// The states of `within` that one step of the table leads to from `set`.
    pub fn step(&mut self, set: Node, within: Node) -> Result<Node, Limit> {
        if set <= Node::UNIT || within.is_empty() {
            return Ok(Node::EMPTY);
        }
        let key = Key::new(Operation::Step, set, within, self.table.number);
        if let Some(result) = self.forest.cached(key) {
            return Ok(result);
        }
        let (level, mut arrivals) = (self.forest.level(set), BTreeMap::new());
        let mut add = |forest: &mut Forest, to: StateId, more| {
            let all = arrivals.entry(to).or_insert(Node::EMPTY);
            forest.union(*all, more).map(|union| *all = union)
        };
        for Branch { value: from, child } in self.forest.branches(set).to_vec() {
            let below = self.step(child, self.forest.child(within, from))?;
            add(self.forest, from, below)?;
            for start in self.table.rows[level].row(from) {
                let (mut moved, mut rest) = (child, start.rest);
                if start.coin != Chain::END {
                    (moved, rest) = self.only_where_safe(child, from, start, within)?;
                }
                if rest != Chain::STAY {
                    moved = self.chains.image(self.forest, moved, rest)?;
                }
                if within != Node::ANY {
                    moved =
                        self.forest.intersect(moved, self.forest.child(within, start.target))?;
                }
                add(self.forest, start.target, moved)?;
            }
        }
        let mark = self.forest.pending.len();
        arrivals.into_iter().for_each(|(value, child)| self.forest.push(value, child));
        let result = self.forest.make_node(level, mark)?;
        self.forest.cache_result(key, result)
    }

    #[inline]
    fn next_to_fire(&mut self, level: usize) -> Option<(StateId, usize)> {
        let open = &mut self.open[level];
        open.firing.or_else(|| {
            let value = open.queue.pop_front()?;
            open.queued[value.index()] = false;
            Some((value, 0))
        })
    }

    /// Adds `added` under `value`, and returns whether any of it was new.
    #[inline]
    fn grow(&mut self, level: usize, value: StateId, added: Node) -> Result<bool, Limit> {
        let open = &mut self.open[level];
        let old = open.children[value.index()];
        let new = self.forest.union(old, added)?;
        if new == old {
            return Ok(false);
        }
        if old.is_empty() {
            open.values.push(value);
        }
        open.children[value.index()] = new;
        if !std::mem::replace(&mut open.queued[value.index()], true) {
            open.queue.push_back(value);
        }
        Ok(true)
    }

    #[cold]
    fn collect(&mut self) -> Result<(), Limit> {
        let Some(keep) = self.keep else { return Ok(()) };
        let mut roots = keep.to_vec();
        for open in &*self.open {
            roots.extend([open.key.first, open.key.second]);
            roots.extend(open.children());
        }
        self.forest.collect(roots)
    }
}
