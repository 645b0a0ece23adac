//! Rules as chains of local relations, from a rule's highest level down.
//!
//! Equal tails are one chain, and so share their cached results.

use foldhash::HashMap;
use tine_lts::{
    ComponentId, Effect, Limit, RelationId, Relations, Rows, RuleId, RuleIndex, StateId,
};

use crate::cache::{Key, Operation};
use crate::forest::Forest;
use crate::node::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Chain(pub u32);

impl Chain {
    /// The identity.
    pub const END: Chain = Chain(0);
    /// The identity too, but on a set that is yet to be saturated.
    pub const STAY: Chain = Chain(1);
}

/// The head of a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub level: usize,
    pub relation: RelationId,
    pub rest: Chain,
}

/// One way for a rule to begin, at its highest level.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub target: StateId,
    pub rest: Chain,
    pub rule: RuleId,
    /// The rule's forward chain, if the rule may be taken only where all its outcomes stay within
    /// bounds. Otherwise [`Chain::END`].
    pub coin: Chain,
}

/// A rule as it goes into a [`Table`].
#[derive(Clone, Copy)]
pub(crate) struct TableRule {
    pub rule: RuleId,
    /// Reversed, in a table that goes backward.
    pub chain: Chain,
    pub coin: Chain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

pub(crate) struct Table {
    /// For each level and each of its values, the rules that begin there.
    pub rows: Vec<Rows<Start>>,
    pub direction: Direction,
    /// Added to a chain, it identifies the table and the chain in the cache.
    pub number: u32,
}

pub(crate) struct Chains<'a> {
    pub index: &'a RuleIndex<'a>,
    /// Those of the index, and any that are made from them.
    pub relations: Relations,
    /// From level 1 up.
    order: Vec<ComponentId>,
    levels: Vec<usize>,
    /// Each chain's head, and whether the chain changes any value. `None` for the identities.
    links: Vec<Option<(Link, bool)>>,
    numbers: HashMap<Link, Chain>,
    reversed: HashMap<Chain, Chain>,
}

impl<'a> Chains<'a> {
    pub fn new(index: &'a RuleIndex<'a>, order: Vec<ComponentId>) -> Self {
        let mut levels = vec![0; order.len()];
        (1..).zip(&order).for_each(|(level, component)| levels[component.index()] = level);
        let relations = index.relations.clone();
        Chains {
            index,
            relations,
            order,
            levels,
            links: vec![None; 2],
            numbers: HashMap::default(),
            reversed: HashMap::default(),
        }
    }

    pub fn height(&self) -> usize {
        self.order.len()
    }

    pub fn level_of(&self, component: ComponentId) -> usize {
        self.levels[component.index()]
    }

    pub fn component_at(&self, level: usize) -> ComponentId {
        self.order[level - 1]
    }

    /// How many values a level has.
    pub fn width(&self, level: usize) -> usize {
        self.index.network.graph(self.component_at(level)).state_count()
    }

    /// For each level, from level 0.
    pub fn widths(&self) -> Vec<usize> {
        [0].into_iter().chain((1..=self.height()).map(|level| self.width(level))).collect()
    }

    pub fn len(&self) -> usize {
        self.links.len()
    }

    /// The highest level of a chain, or zero for the identity.
    #[inline]
    pub fn top(&self, chain: Chain) -> usize {
        self.links[chain.0 as usize].map_or(0, |(link, _)| link.level)
    }

    /// The chain's head, if that is at this level.
    #[inline]
    pub fn link_at(&self, chain: Chain, level: usize) -> Option<Link> {
        self.links[chain.0 as usize].map(|(link, _)| link).filter(|link| link.level == level)
    }

    fn moves(&self, chain: Chain) -> bool {
        self.links[chain.0 as usize].is_some_and(|(_, moves)| moves)
    }

    /// The chain of one relation for each part of a rule.
    pub fn of(
        &mut self,
        rule: RuleId,
        relation: impl Fn(ComponentId, &Effect) -> RelationId,
    ) -> Result<Chain, Limit> {
        let parts = self.index.parts(rule).iter();
        let mut parts: Vec<_> =
            parts.map(|(part, effect)| (self.level_of(*part), relation(*part, effect))).collect();
        parts.sort_unstable_by_key(|(level, _)| *level);
        parts.into_iter().try_fold(Chain::END, |rest, (level, relation)| {
            self.link(Link { level, relation, rest })
        })
    }

    /// The chain with this head.
    pub fn link(&mut self, link: Link) -> Result<Chain, Limit> {
        if let Some(&known) = self.numbers.get(&link) {
            return Ok(known);
        }
        // A table takes one detail of a key for each chain, and several tables may be in use.
        if self.links.len() >= Key::MAX_DETAIL / 16 {
            return Err(Limit::Size("too many actions for the symbolic engine".into()));
        }
        let pairs = self.relations.get(link.relation);
        let moves = self.moves(link.rest) || pairs.iter().any(|(from, to)| from != to);
        let chain = Chain(self.links.len() as u32);
        self.links.push(Some((link, moves)));
        self.numbers.insert(link, chain);
        Ok(chain)
    }

    /// The chain of these links, which go from the highest level down. Their `rest` is ignored.
    pub fn join(&mut self, links: &[Link]) -> Result<Chain, Limit> {
        links.iter().rev().try_fold(Chain::END, |rest, &link| self.link(Link { rest, ..link }))
    }

    /// From the highest level down.
    pub fn links(&self, chain: Chain) -> impl Iterator<Item = Link> {
        let head = |chain: Chain| self.links[chain.0 as usize].map(|(link, _)| link);
        std::iter::successors(head(chain), move |link| head(link.rest))
    }

    /// The chain that takes a forward chain's steps in this direction.
    pub fn directed(&mut self, chain: Chain, direction: Direction) -> Result<Chain, Limit> {
        if direction == Direction::Forward {
            return Ok(chain);
        }
        if let Some(&known) = self.reversed.get(&chain) {
            return Ok(known);
        }
        let mut links: Vec<_> = self.links(chain).collect();
        for link in &mut links {
            let pairs = self.relations.get(link.relation).to_vec();
            link.relation = self.relations.intern(pairs.into_iter().map(|(from, to)| (to, from)));
        }
        let reversed = self.join(&links)?;
        self.reversed.insert(chain, reversed);
        Ok(reversed)
    }

    /// Whether the chain has several outcomes from some state.
    pub fn is_coin(&self, chain: Chain) -> bool {
        self.links(chain)
            .any(|link| self.relations.get(link.relation).windows(2).any(|it| it[0].0 == it[1].0))
    }

    /// Without `self_loops`, it leaves out what can change no state.
    pub fn table(
        &self,
        forest: &mut Forest,
        widths: &[usize],
        rules: &[TableRule],
        direction: Direction,
        self_loops: bool,
    ) -> Result<Table, Limit> {
        let mut starts = vec![Vec::new(); widths.len()];
        for &TableRule { rule, chain, coin } in rules {
            let Some(Link { level, relation, rest }) = self.links(chain).next() else { continue };
            forest.meter.charge(self.relations.get(relation).len())?;
            for &(source, target) in self.relations.get(relation) {
                if self_loops || source != target || self.moves(rest) {
                    starts[level].push((source, Start { target, rest, rule, coin }));
                }
            }
        }
        let rows = |(&width, mut starts): (&usize, Vec<(StateId, Start)>)| {
            let key = |(source, start): &(StateId, Start)| {
                (*source, start.rest, start.target, start.coin)
            };
            starts.sort_by_key(key);
            starts.dedup_by_key(|start| key(start));
            Rows::new(width, starts)
        };
        let rows = widths.iter().zip(starts).map(rows).collect();
        Ok(Table { rows, direction, number: forest.fresh_details(self.len()) })
    }

    /// The table in which a rule begins wherever it is offered.
    pub fn offers(
        &mut self,
        forest: &mut Forest,
        rules: impl Iterator<Item = RuleId>,
    ) -> Result<Table, Limit> {
        let offer = |rule| {
            Ok(TableRule {
                rule,
                chain: self.of(rule, |_, effect| effect.offered)?,
                coin: Chain::END,
            })
        };
        let rules: Vec<_> = rules.map(offer).collect::<Result<_, Limit>>()?;
        self.table(forest, &self.widths(), &rules, Direction::Forward, true)
    }

    /// The states that have a step along a forward chain, and no such step that leaves `set`.
    pub fn safe(&self, forest: &mut Forest, set: Node, chain: Chain) -> Result<Node, Limit> {
        if set.is_empty() || chain == Chain::END {
            return Ok(set);
        }
        let (key, level) =
            (Key::new(Operation::Safe, set, Node::EMPTY, chain.0), forest.level(set));
        let Some(link) = self.link_at(chain, level) else {
            return forest.map(key, set, |forest, branch| self.safe(forest, branch.child, chain));
        };
        if let Some(result) = forest.cached(key) {
            return Ok(result);
        }
        let mark = forest.pending.len();
        for outcomes in self.relations.get(link.relation).chunk_by(|a, b| a.0 == b.0) {
            let mut common = forest.child(set, outcomes[0].1);
            for &(_, target) in &outcomes[1..] {
                common = forest.intersect(common, forest.child(set, target))?;
            }
            let safe = self.safe(forest, common, link.rest)?;
            forest.push(outcomes[0].0, safe);
        }
        let result = forest.make_node(level, mark)?;
        forest.cache_result(key, result)
    }

    /// The image of `set` under the chain.
    pub fn image(&self, forest: &mut Forest, set: Node, chain: Chain) -> Result<Node, Limit> {
        if set.is_empty() || chain == Chain::END {
            return Ok(set);
        }
        let (key, level) =
            (Key::new(Operation::Image, set, Node::EMPTY, chain.0), forest.level(set));
        let Some(link) = self.link_at(chain, level) else {
            return forest.map(key, set, |forest, branch| self.image(forest, branch.child, chain));
        };
        if let Some(result) = forest.cached(key) {
            return Ok(result);
        }
        let mut moves = self.moves_in(forest, set, link);
        moves.sort_by_key(|(target, _)| *target);
        let mark = forest.pending.len();
        for arrivals in moves.chunk_by(|a, b| a.0 == b.0) {
            let mut all = Node::EMPTY;
            for &(_, child) in arrivals {
                let moved = self.image(forest, child, link.rest)?;
                all = forest.union(all, moved)?;
            }
            forest.push(arrivals[0].0, all);
        }
        let result = forest.make_node(level, mark)?;
        forest.cache_result(key, result)
    }

    /// For each move that `link` makes from a branch of `set`, its target and that branch's child.
    pub fn moves_in(&self, forest: &Forest, set: Node, link: Link) -> Vec<(StateId, Node)> {
        let (pairs, branches) = (self.relations.get(link.relation), forest.branches(set));
        if pairs.len() < branches.len() {
            let moves = pairs.iter().map(|&(source, target)| (target, forest.child(set, source)));
            return moves.filter(|(_, child)| !child.is_empty()).collect();
        }
        let moves = branches.iter().flat_map(|branch| {
            let pairs = self.relations.pairs_from(link.relation, branch.value);
            pairs.iter().map(|&(_, target)| (target, branch.child))
        });
        moves.collect()
    }

    /// The members of `set` that have no image under the chain.
    pub fn blocked(&self, forest: &mut Forest, set: Node, chain: Chain) -> Result<Node, Limit> {
        if set.is_empty() || chain == Chain::END {
            return Ok(Node::EMPTY);
        }
        let link = self.link_at(chain, forest.level(set));
        let key = Key::new(Operation::Blocked, set, Node::EMPTY, chain.0);
        forest.map(key, set, |forest, branch| match link {
            Some(link) if !self.relations.applies(link.relation, branch.value) => Ok(branch.child),
            _ => self.blocked(forest, branch.child, link.map_or(chain, |link| link.rest)),
        })
    }

    /// The members of `set` in which nothing of `table` can begin.
    pub fn stuck(&self, forest: &mut Forest, set: Node, table: &Table) -> Result<Node, Limit> {
        let level = forest.level(set);
        if level == 0 {
            return Ok(set);
        }
        forest.map(
            Key::new(Operation::Stuck, set, Node::EMPTY, table.number),
            set,
            |forest, branch| {
                let starts = table.rows[level].row(branch.value);
                if starts.first().is_some_and(|start| start.rest == Chain::END) {
                    return Ok(Node::EMPTY);
                }
                let below = self.stuck(forest, branch.child, table)?;
                starts.iter().try_fold(below, |left, start| self.blocked(forest, left, start.rest))
            },
        )
    }

    /// The members of `set` in which each component that has an END is in it.
    pub fn ended(&self, forest: &mut Forest, set: Node) -> Result<Node, Limit> {
        let level = forest.level(set);
        if level == 0 {
            return Ok(set);
        }
        let end = self.index.network.graph(self.component_at(level)).end();
        forest.map(Key::new(Operation::Ended, set, Node::EMPTY, 0), set, |forest, branch| {
            let is_there = end.is_none_or(|end| end == branch.value);
            self.ended(forest, if is_there { branch.child } else { Node::EMPTY })
        })
    }
}
