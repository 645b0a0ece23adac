//! Exact sizes of the finished LTS.
//!
//! Two rules with one label may join the same two states, which counts as one transition. So the
//! rules of a label are followed down the diagram together, as in a subset construction: a front
//! holds the rules that agree with the source and the destination so far.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use num_bigint::BigUint;
use tine_lts::{Limit, RuleId, StateId};

use super::StateSpace;
use crate::chains::{Chain, Chains};
use crate::forest::{Branch, Forest};
use crate::node::Node;

impl StateSpace<'_> {
    /// States and transitions, as `tine_lts::plain::search` defines them.
    pub fn size(&mut self) -> Result<(BigUint, BigUint), Limit> {
        // No state has steps of both priorities.
        let (low, normal) = self
            .diagrams
            .chains
            .index
            .rules()
            .partition(|&rule| self.diagrams.is_low_priority(rule));
        Ok((self.states()?, self.transitions_by(normal)? + self.transitions_by(low)?))
    }

    /// The rules must have one priority.
    fn transitions_by(&mut self, mut rules: Vec<RuleId>) -> Result<BigUint, Limit> {
        let (index, Some(&first)) = (self.diagrams.chains.index, rules.first()) else {
            return Ok(BigUint::ZERO);
        };
        let label = |rule: &RuleId| index.network.rule(*rule).final_label();
        rules.sort_by_key(label);
        let labels: Vec<_> = rules.chunk_by(|a, b| label(a) == label(b)).collect();

        let mut counter = Counter::default();
        counter.add_labels(&mut self.diagrams.chains, &labels)?;
        let (reachable, ends) = (self.allowing(&self.reachable.clone(), first)?.set, self.ends()?);
        let mut transitions = counter.all_labels(self, reachable, Node::ANY)?;
        let end_count = counter.members(&mut self.diagrams.forest, ends)?;
        let merges = end_count > BigUint::from(1u8);
        if merges {
            transitions -= counter.all_labels(self, reachable, ends)?;
        }
        for rules in labels {
            // ERROR is one target and so is END, so a source counts once for each.
            let into_error = self.failing_by(rules.iter().copied())?;
            let mut into_end = Node::EMPTY;
            for &rule in rules.iter().filter(|_| merges) {
                let chain = self.diagrams.chains.of(rule, |_, effect| effect.backward)?;
                let sources = self.diagrams.chains.image(&mut self.diagrams.forest, ends, chain)?;
                into_end = self.diagrams.forest.union(into_end, sources)?;
            }
            into_end = self.diagrams.forest.intersect(into_end, reachable)?;
            transitions += counter.members(&mut self.diagrams.forest, into_error)?;
            transitions += counter.members(&mut self.diagrams.forest, into_end)?;
        }
        Ok(transitions)
    }

    /// How many states are reachable. All END states count as one.
    pub fn states(&mut self) -> Result<BigUint, Limit> {
        let (mut counter, ends) = (Counter::default(), self.ends()?);
        let all = counter.members(&mut self.diagrams.forest, self.reachable.set)?;
        Ok(all - counter.members(&mut self.diagrams.forest, ends)? + u8::from(!ends.is_empty()))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Group {
    started: Vec<Chain>,
    /// A range of [`Counter::chains`]: the rules that begin at a lower level. They apply only while
    /// no value has changed.
    waiting: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Front {
    One(Chain),
    Group(u32),
}

type Successors = Rc<[(StateId, Front)]>;

#[derive(Default)]
struct Counter {
    /// Label by label, and within a label from the highest down.
    chains: Vec<Chain>,
    /// For each level, the labels whose highest rule begins there.
    labels: Vec<Vec<Front>>,
    groups: Vec<Group>,
    numbers: HashMap<Group, u32>,
    successors: HashMap<(u32, usize, StateId), Successors>,
    members: HashMap<Node, BigUint>,
    of_front: HashMap<(Node, Node, Front), BigUint>,
    of_all: HashMap<(Node, Node), BigUint>,
}

impl Counter {
    fn add_labels(&mut self, chains: &mut Chains, labels: &[&[RuleId]]) -> Result<(), Limit> {
        self.labels = vec![Vec::new(); chains.height() + 1];
        for rules in labels {
            let first = self.chains.len();
            for &rule in *rules {
                self.chains.push(chains.of(rule, |_, effect| effect.forward)?);
            }
            self.chains[first..].sort_by_key(|&chain| std::cmp::Reverse(chains.top(chain)));
            let front = self.front(Vec::new(), first..self.chains.len());
            self.labels[chains.top(self.chains[first])].push(front);
        }
        Ok(())
    }

    fn front(&mut self, started: Vec<Chain>, waiting: Range<usize>) -> Front {
        if let ([one], []) | ([], [one]) = (&started[..], &self.chains[waiting.clone()]) {
            return Front::One(*one);
        }
        let group = Group { started, waiting: if waiting.is_empty() { 0..0 } else { waiting } };
        Front::Group(*self.numbers.entry(group).or_insert_with_key(|group| {
            self.groups.push(group.clone());
            self.groups.len() as u32 - 1
        }))
    }

    /// Each value that a group's rules can take `value` to, with the rules that do.
    fn successors(
        &mut self,
        chains: &Chains,
        group: u32,
        level: usize,
        value: StateId,
    ) -> Successors {
        if let Some(known) = self.successors.get(&(group, level, value)) {
            return known.clone();
        }
        let Group { started, waiting } = &self.groups[group as usize];
        let due = self.chains[waiting.clone()].partition_point(|&chain| chains.top(chain) == level);
        let later = waiting.start + due..waiting.end;
        let mut moves = Vec::from_iter((!later.is_empty()).then_some((value, None)));
        for &chain in started.iter().chain(&self.chains[waiting.start..later.start]) {
            match chains.link_at(chain, level) {
                None => moves.push((value, Some(chain))),
                Some(link) => {
                    let pairs = chains.index.pairs_from(link.relation, value);
                    moves.extend(pairs.iter().map(|&(_, target)| (target, Some(link.rest))));
                }
            }
        }
        moves.sort_unstable();
        moves.dedup();
        let fronts = moves.chunk_by(|a, b| a.0 == b.0).map(|moves| {
            let (target, started) = (moves[0].0, moves.iter().filter_map(|each| each.1).collect());
            (target, self.front(started, if target == value { later.clone() } else { 0..0 }))
        });
        let fronts: Rc<[_]> = fronts.collect();
        self.successors.insert((group, level, value), fronts.clone());
        fronts
    }

    fn members(&mut self, forest: &mut Forest, set: Node) -> Result<BigUint, Limit> {
        let mut total = BigUint::ZERO;
        self.add_members(forest, set, &mut total)?;
        Ok(total)
    }

    fn add_members(
        &mut self,
        forest: &mut Forest,
        set: Node,
        to: &mut BigUint,
    ) -> Result<(), Limit> {
        if forest.level(set) == 0 {
            *to += u8::from(!set.is_empty());
        } else if let Some(known) = self.members.get(&set) {
            *to += known;
        } else {
            let mut total = BigUint::ZERO;
            for at in 0..forest.branches(set).len() {
                forest.meter.charge(1)?;
                self.add_members(forest, forest.branches(set)[at].child, &mut total)?;
            }
            *to += &total;
            self.members.insert(set, total);
        }
        Ok(())
    }

    /// Adds how many pairs of a state of `from` and one of `into` some rule of the front joins.
    fn add_pairs(
        &mut self,
        space: &mut StateSpace,
        from: Node,
        into: Node,
        front: Front,
        to: &mut BigUint,
    ) -> Result<(), Limit> {
        let level = space.diagrams.forest.level(from);
        if into.is_empty() {
            return Ok(());
        }
        if level == 0 || (front == Front::One(Chain::END) && into == Node::ANY) {
            return self.add_members(&mut space.diagrams.forest, from, to);
        }
        if let Some(known) = self.of_front.get(&(from, into, front)) {
            *to += known;
            return Ok(());
        }
        let branches = space.diagrams.forest.branches(from).iter();
        let moves: Vec<_> = match front {
            Front::One(chain) => match space.diagrams.chains.link_at(chain, level) {
                None => branches.map(|branch| (branch.value, branch.child, front)).collect(),
                Some(link) => {
                    let moves = space
                        .diagrams
                        .chains
                        .moves_in(&space.diagrams.forest, from, link)
                        .into_iter();
                    moves.map(|(target, child)| (target, child, Front::One(link.rest))).collect()
                }
            },
            Front::Group(group) => {
                let mut moves = Vec::new();
                for branch in branches {
                    let next = self.successors(&space.diagrams.chains, group, level, branch.value);
                    moves.extend(next.iter().map(|&(target, front)| (target, branch.child, front)));
                }
                moves
            }
        };
        space.diagrams.forest.meter.charge(1 + moves.len())?;
        let mut total = BigUint::ZERO;
        for (target, child, front) in moves {
            self.add_pairs(
                space,
                child,
                space.diagrams.forest.child(into, target),
                front,
                &mut total,
            )?;
        }
        *to += &total;
        if self.of_front.len() == self.of_front.capacity() {
            space.diagrams.forest.meter.budget.afford::<[u64; 16]>(self.of_front.len())?;
        }
        self.of_front.insert((from, into, front), total);
        Ok(())
    }

    /// The transitions from `from` into `into`, of the labels that begin at their level or below.
    fn all_labels(
        &mut self,
        space: &mut StateSpace,
        from: Node,
        into: Node,
    ) -> Result<BigUint, Limit> {
        let level = space.diagrams.forest.level(from);
        if level == 0 || into.is_empty() {
            return Ok(BigUint::ZERO);
        }
        if let Some(known) = self.of_all.get(&(from, into)) {
            return Ok(known.clone());
        }
        let mut total = BigUint::ZERO;
        for at in 0..space.diagrams.forest.branches(from).len() {
            let Branch { value, child } = space.diagrams.forest.branches(from)[at];
            total += self.all_labels(space, child, space.diagrams.forest.child(into, value))?;
        }
        for at in 0..self.labels[level].len() {
            self.add_pairs(space, from, into, self.labels[level][at], &mut total)?;
        }
        self.of_all.insert((from, into), total.clone());
        Ok(total)
    }
}
