//! Operations on sets. Both operands of an operation are at the same level.

use foldhash::HashMap;
use itertools::{EitherOrBoth, Itertools};
use tine_lts::{Limit, StateId};

use crate::cache::{Key, Operation};
use crate::forest::{Branch, Forest};
use crate::node::Node;

impl Forest<'_> {
    /// The node with the values of `node`, and children given by `child`.
    #[inline]
    pub fn map(
        &mut self,
        key: Key,
        node: Node,
        mut child: impl FnMut(&mut Self, Branch) -> Result<Node, Limit>,
    ) -> Result<Node, Limit> {
        if let Some(result) = self.cached(key) {
            return Ok(result);
        }
        let mark = self.pending.len();
        for at in 0..self.branches(node).len() {
            let branch = self.branches(node)[at];
            let child = child(self, branch)?;
            self.push(branch.value, child);
        }
        let result = self.make_node(self.level(node), mark)?;
        self.cache_result(key, result)
    }

    #[inline]
    pub fn union(&mut self, a: Node, b: Node) -> Result<Node, Limit> {
        match (a.min(b), a.max(b)) {
            (low, high) if low == high || low.is_empty() => Ok(high),
            (low, high) => self.merge(low, high),
        }
    }

    fn merge(&mut self, a: Node, b: Node) -> Result<Node, Limit> {
        let key = Key::new(Operation::Union, a, b, 0);
        if let Some(result) = self.cached(key) {
            return Ok(result);
        }
        if self.is_worth_prefetching() {
            let by_value = |left: &&Branch, right: &&Branch| left.value.cmp(&right.value);
            let pairs = self.branches(a).iter().merge_join_by(self.branches(b), by_value);
            for (left, right) in pairs.filter_map(EitherOrBoth::both) {
                let (low, high) = (left.child.min(right.child), left.child.max(right.child));
                if low != high {
                    self.prefetch(Key::new(Operation::Union, low, high, 0));
                }
            }
        }
        let mark = self.pending.len();
        let (mut i, mut j) = (0, 0);
        loop {
            let (left, right) = (self.branches(a).get(i), self.branches(b).get(j));
            let branch = match (left.copied(), right.copied()) {
                (Some(left), Some(right)) if left.value == right.value => {
                    (i, j) = (i + 1, j + 1);
                    Branch { child: self.union(left.child, right.child)?, ..left }
                }
                (Some(left), right) if right.is_none_or(|right| left.value < right.value) => {
                    i += 1;
                    left
                }
                (_, Some(right)) => {
                    j += 1;
                    right
                }
                _ => break,
            };
            self.pending.push(branch);
        }
        let result = self.make_node(self.level(a), mark)?;
        self.cache_result(key, result)
    }

    pub fn intersect(&mut self, a: Node, b: Node) -> Result<Node, Limit> {
        let (a, b) = (a.min(b), a.max(b));
        if a == b || a.is_empty() {
            return Ok(a);
        }
        self.map(Key::new(Operation::Intersect, a, b, 0), a, |forest, branch| {
            forest.intersect(branch.child, forest.child(b, branch.value))
        })
    }

    pub fn minus(&mut self, a: Node, b: Node) -> Result<Node, Limit> {
        if a == b || a.is_empty() {
            return Ok(Node::EMPTY);
        }
        if b.is_empty() {
            return Ok(a);
        }
        self.map(Key::new(Operation::Minus, a, b, 0), a, |forest, branch| {
            forest.minus(branch.child, forest.child(b, branch.value))
        })
    }

    /// Whether the sets have a member in common.
    pub fn meets(&mut self, a: Node, b: Node) -> Result<bool, Limit> {
        let (a, b) = (a.min(b), a.max(b));
        if a == b || a.is_empty() {
            return Ok(!a.is_empty());
        }
        let key = Key::new(Operation::Meets, a, b, 0);
        if let Some(result) = self.cached(key) {
            return Ok(!result.is_empty());
        }
        let mut found = Node::EMPTY;
        for at in 0..self.branches(a).len() {
            self.meter.charge(1)?;
            let Branch { value, child } = self.branches(a)[at];
            if self.meets(child, self.child(b, value))? {
                found = Node::UNIT;
                break;
            }
        }
        Ok(!self.cache_result(key, found)?.is_empty())
    }

    /// The set with these `layers`, in which each node from the level `lowest` up is replaced by
    /// what `change` makes of it. `change` is given the node as it was and as it is, after the
    /// changes below it.
    pub fn rewrite(
        &mut self,
        layers: &[Vec<Node>],
        lowest: usize,
        mut change: impl FnMut(&mut Self, Node, Node) -> Result<Node, Limit>,
    ) -> Result<Node, Limit> {
        let (mut below, mut last) = (HashMap::<Node, Node>::default(), Node::EMPTY);
        for (level, layer) in layers.iter().enumerate().skip(lowest) {
            let mut changed = HashMap::default();
            for &old in layer {
                last = old;
                if !below.is_empty() {
                    let mark = self.pending.len();
                    for at in 0..self.branches(old).len() {
                        let Branch { value, child } = self.branches(old)[at];
                        self.push(value, below.get(&child).copied().unwrap_or(child));
                    }
                    last = self.make_node(level, mark)?;
                }
                last = if last.is_empty() { last } else { change(self, old, last)? };
                changed.extend((last != old).then_some((old, last)));
            }
            below = changed;
        }
        Ok(last)
    }

    /// The members of `set` that satisfy `literal`, whose level is not above it.
    pub fn restrict(&mut self, set: Node, literal: Literal) -> Result<Node, Limit> {
        if set.is_empty() {
            return Ok(set);
        }
        if self.level(set) == literal.level {
            return self.single(literal.level, literal.value, self.child(set, literal.value));
        }
        let key = Key::new(Operation::Restrict, set, Node::EMPTY, literal.number);
        self.map(key, set, |forest, branch| forest.restrict(branch.child, literal))
    }

    pub fn single(&mut self, level: usize, value: StateId, child: Node) -> Result<Node, Limit> {
        let mark = self.pending.len();
        self.push(value, child);
        self.make_node(level, mark)
    }

    /// Whether `set` has the one member of `point`.
    pub fn contains(&mut self, set: Node, point: Node) -> Result<bool, Limit> {
        if set == point || set.is_empty() {
            return Ok(set == point);
        }
        let key = Key::new(Operation::Contains, set, point, 0);
        if let Some(result) = self.cached(key) {
            return Ok(!result.is_empty());
        }
        self.meter.charge(1)?;
        let Branch { value, child } = self.branches(point)[0];
        let found = self.contains(self.child(set, value), child)?;
        self.cache_result(key, if found { Node::UNIT } else { Node::EMPTY })?;
        Ok(found)
    }

    /// How many members a set has, up to `u64::MAX`.
    pub fn saturating_count(&self, set: Node, known: &mut HashMap<Node, u64>) -> u64 {
        if let Some(&size) = known.get(&set) {
            return size;
        }
        let sizes =
            self.branches(set).iter().map(|branch| self.saturating_count(branch.child, known));
        let size = sizes.fold(u64::from(set == Node::UNIT), u64::saturating_add);
        known.insert(set, size);
        size
    }

    /// The nodes of a set's diagram at each level.
    pub fn layers(&self, set: Node) -> Vec<Vec<Node>> {
        let mut layers = vec![Vec::new(); self.level(set) + 1];
        layers[self.level(set)].extend(Some(set).filter(|set| !set.is_empty()));
        for level in (1..layers.len()).rev() {
            let branches = layers[level].iter().flat_map(|&node| self.branches(node));
            let mut below: Vec<_> = branches.map(|branch| branch.child).collect();
            below.sort_unstable();
            below.dedup();
            layers[level - 1] = below;
        }
        layers
    }

    /// A point of `set`, which must not be empty: the member whose values have the least total
    /// cost.
    pub fn cheapest(
        &mut self,
        set: Node,
        cost: impl Fn(usize, StateId) -> u32,
    ) -> Result<Node, Limit> {
        let mut best = HashMap::from_iter([(Node::UNIT, (0, None))]);
        for (level, layer) in self.layers(set).into_iter().enumerate().skip(1) {
            self.meter.charge(layer.len())?;
            for node in layer {
                let choices = self.branches(node).iter().map(|&branch| {
                    (best[&branch.child].0 + u64::from(cost(level, branch.value)), Some(branch))
                });
                let choice = choices.min_by_key(|(cost, _)| *cost).expect("a node has a branch");
                best.insert(node, choice);
            }
        }
        let path: Vec<Branch> =
            std::iter::successors(best[&set].1, |branch| best[&branch.child].1).collect();
        self.point(path.iter().rev().map(|branch| branch.value))
    }

    /// A *point*: the set with one member, whose values are given from the lowest level up.
    pub fn point(&mut self, values: impl Iterator<Item = StateId>) -> Result<Node, Limit> {
        (1..).zip(values).try_fold(Node::UNIT, |below, (level, at)| self.single(level, at, below))
    }
}

/// One level having one value.
#[derive(Clone, Copy)]
pub(crate) struct Literal {
    pub level: usize,
    pub value: StateId,
    /// Different for each literal of a forest.
    pub number: u32,
}
