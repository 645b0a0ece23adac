//! Closures under the rules of a network, and the paths that show them.
//!
//! Priority is a guard on the whole state, which saturation cannot express. So a closure saturates
//! the rules of normal priority, takes one step of the others from the states that offer none of
//! those, and repeats.

use tine_lts::{Budget, ComponentId, Limit, RuleId, RuleIndex, StateId, Step, shorten_path};

use crate::cache::Key;
use crate::chains::{Chain, Chains, Direction, Table, TableRule};
use crate::forest::Forest;
use crate::node::Node;
use crate::retrace::{Firing, Retrace};
use crate::saturate::{Halt, OpenNode, Saturation, without_turns};

/// The nodes and the chains of one network, under one order of its components.
pub(crate) struct Diagrams<'a> {
    pub forest: Forest<'a>,
    pub chains: Chains<'a>,
    /// For each level.
    pub open: Vec<OpenNode>,
    /// The offers of the rules of normal priority, if the network has priority.
    preferred: Option<Table>,
}

/// A rule, or as much of it as is left to consider.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Move {
    pub rule: RuleId,
    /// Forward. [`Chain::END`] if nothing is left of it.
    pub chain: Chain,
    pub is_low_priority: bool,
}

/// Moves, ready to be taken in one direction.
pub(crate) struct Transitions {
    pub normal: Table,
    low: Option<Table>,
    moves: Vec<Move>,
    has_random_outcomes: bool,
}

/// How [`Transitions`] are taken.
#[derive(Clone, Copy)]
pub(crate) struct Manner {
    pub direction: Direction,
    /// A move may be taken only where all its outcomes stay within the bound.
    pub has_random_outcomes: bool,
    /// Steps that change no state are kept. Only [`Diagrams::step`] needs them.
    pub has_self_loops: bool,
}

impl Manner {
    pub fn of(direction: Direction) -> Manner {
        Manner { direction, has_random_outcomes: false, has_self_loops: false }
    }
}

impl<'a> Diagrams<'a> {
    /// `order` goes from the lowest level up.
    pub fn new(
        index: &'a RuleIndex<'a>,
        order: Vec<ComponentId>,
        budget: Budget<'a>,
    ) -> Result<Self, Limit> {
        let (mut forest, mut chains) = (Forest::new(budget), Chains::new(index, order));
        let normal = index.rules().filter(|&rule| !index.network.rule(rule).is_low_priority);
        let preferred =
            index.network.has_priority().then(|| chains.offers(&mut forest, normal)).transpose()?;
        let open = chains.widths().into_iter().map(OpenNode::new).collect();
        Ok(Diagrams { forest, chains, open, preferred })
    }

    pub fn is_low_priority(&self, rule: RuleId) -> bool {
        self.preferred.is_some() && self.chains.index.network.rule(rule).is_low_priority
    }

    /// One for each rule of the network, in their order.
    pub fn moves(&mut self) -> Result<Vec<Move>, Limit> {
        let rules = self.chains.index.network.rule_ids();
        let of = |rule| {
            let chain = self.chains.of(rule, |_, effect| effect.forward)?;
            Ok(Move { rule, chain, is_low_priority: self.is_low_priority(rule) })
        };
        rules.map(of).collect()
    }

    pub fn transitions(
        &mut self,
        widths: &[usize],
        moves: &[Move],
        manner: Manner,
    ) -> Result<Transitions, Limit> {
        let Manner { direction, has_random_outcomes, has_self_loops } = manner;
        let moves: Vec<_> = moves.iter().filter(|it| it.chain != Chain::END).copied().collect();
        let mut rules = [Vec::new(), Vec::new()];
        for &Move { rule, chain, is_low_priority } in &moves {
            let coin =
                if has_random_outcomes && self.chains.is_coin(chain) { chain } else { Chain::END };
            rules[usize::from(is_low_priority)].push(TableRule {
                rule,
                chain: self.chains.directed(chain, direction)?,
                coin,
            });
        }
        let mut table =
            |rules| self.chains.table(&mut self.forest, widths, rules, direction, has_self_loops);
        let (normal, low) =
            (table(&rules[0])?, (!rules[1].is_empty()).then(|| table(&rules[1])).transpose()?);
        Ok(Transitions { normal, low, moves, has_random_outcomes })
    }

    pub fn saturation<'s>(&'s mut self, table: &'s Table) -> Saturation<'s, 'a> {
        Saturation {
            forest: &mut self.forest,
            chains: &self.chains,
            table,
            open: &mut self.open,
            keep: None,
        }
    }

    /// Forgets a saturation that was halted, and will not be resumed.
    pub fn abandon(&mut self) {
        self.open.iter_mut().for_each(|open| open.reset(Key::NONE));
    }

    /// The members of `set` in which a rule of low priority may fire.
    pub fn unpreempted(&mut self, set: Node) -> Result<Node, Limit> {
        self.preferred
            .as_ref()
            .map_or(Ok(set), |table| self.chains.stuck(&mut self.forest, set, table))
    }

    /// The states of `within` that one step of low priority leads to from `set`.
    pub fn low_priority_step(
        &mut self,
        set: Node,
        within: Node,
        by: &Transitions,
    ) -> Result<Node, Limit> {
        let Some(table) = &by.low else { return Ok(Node::EMPTY) };
        if table.direction == Direction::Forward {
            let sources = self.unpreempted(set)?;
            return self.saturation(table).step(sources, within);
        }
        let sources = self.saturation(table).step(set, within)?;
        self.unpreempted(sources)
    }

    /// The states of `within` that one step leads to from `set`.
    pub fn step(&mut self, set: Node, within: Node, by: &Transitions) -> Result<Node, Limit> {
        let normal = self.saturation(&by.normal).step(set, within)?;
        let low = self.low_priority_step(set, within, by)?;
        self.forest.union(normal, low)
    }

    /// The states that those of `set` lead to, on paths that lie wholly in `within`.
    pub fn closure(&mut self, set: Node, within: Node, by: &Transitions) -> Result<Node, Halt> {
        let (mut all, mut seed) = (Node::EMPTY, set);
        while !seed.is_empty() {
            (_, seed) = self.next_round(seed, &mut all, within, by)?;
        }
        Ok(all)
    }

    /// Saturates `seed`, and adds the result to `all`. Returns that result, and the next seed.
    fn next_round(
        &mut self,
        seed: Node,
        all: &mut Node,
        within: Node,
        by: &Transitions,
    ) -> Result<(Node, Node), Halt> {
        let reached = self.saturation(&by.normal).fire(seed, Chain::STAY, within)?;
        *all = self.forest.union(*all, reached)?;
        if by.low.is_some() && self.forest.meter.turn_is_over() {
            return Err(Halt::TurnIsOver);
        }
        let next = self.low_priority_step(reached, within, by)?;
        Ok((reached, self.forest.minus(next, *all)?))
    }

    /// A point of `from`, and a path from it to the point `to`, which must be in their closure.
    pub fn path(
        &mut self,
        from: Node,
        to: Node,
        within: Node,
        by: &Transitions,
    ) -> Result<(Node, Vec<Step>), Limit> {
        let (mut all, mut seed, mut rounds) = (Node::EMPTY, from, Vec::new());
        while !self.forest.contains(all, to)? {
            assert!(!seed.is_empty(), "the point is in the closure");
            let (reached, next) = without_turns(self.next_round(seed, &mut all, within, by))?;
            rounds.push((seed, reached));
            seed = next;
        }
        let (mut point, mut firings) = (to, Vec::new());
        while let Some((seed, _)) = rounds.pop() {
            let mut retrace = Retrace::new(self.saturation(&by.normal));
            point =
                without_turns(retrace.origin(seed, Chain::STAY, within, point, &mut Vec::new()))?;
            firings.append(&mut retrace.firings);
            if let Some(&(_, earlier)) = rounds.last() {
                let (source, firing) = self.predecessor(point, earlier, within, by)?;
                firings.push(firing);
                point = source;
            }
        }
        let (index, mut state) = (self.chains.index, self.state_of(point));
        let steps = firings.into_iter().rev().map(|(rule, moves)| {
            let step = index.step(&state, rule, &moves);
            index.network.apply(&mut state, &step);
            step
        });
        Ok((point, steps.collect()))
    }

    /// The same, made shorter by steps that need not be among the transitions.
    pub fn short_path(
        &mut self,
        from: Node,
        to: Node,
        by: &Transitions,
    ) -> Result<Vec<Step>, Limit> {
        let (_, path) = self.path(from, to, Node::ANY, by)?;
        Ok(shorten_path(self.chains.index, &self.state_of(from), path, self.forest.meter.budget))
    }

    /// A point of `among` that has a step to `point`, which there must be, and that step.
    pub fn predecessor(
        &mut self,
        point: Node,
        among: Node,
        within: Node,
        by: &Transitions,
    ) -> Result<(Node, Firing), Limit> {
        for &each in &by.moves {
            let backward = self.chains.directed(each.chain, Direction::Backward)?;
            let mut sources = self.chains.image(&mut self.forest, point, backward)?;
            sources = self.forest.intersect(sources, among)?;
            if !sources.is_empty() {
                sources =
                    self.able_to_take(each, sources, by.has_random_outcomes.then_some(within))?;
            }
            if !sources.is_empty() {
                let moves = self.chains.index.network.component_ids().zip(self.state_of(point));
                return Ok((
                    self.forest.cheapest(sources, |_, _| 0)?,
                    (each.rule, moves.collect()),
                ));
            }
        }
        unreachable!("the point was reached by one of the moves")
    }

    /// The members of `set` in which priority allows the move, and in which none of its outcomes
    /// leaves the `bound`, if there is one.
    pub fn able_to_take(
        &mut self,
        each: Move,
        mut set: Node,
        bound: Option<Node>,
    ) -> Result<Node, Limit> {
        if let Some(bound) = bound.filter(|_| self.chains.is_coin(each.chain)) {
            let safe = self.chains.safe(&mut self.forest, bound, each.chain)?;
            set = self.forest.intersect(set, safe)?;
        }
        if each.is_low_priority { self.unpreempted(set) } else { Ok(set) }
    }

    pub fn point_of(&mut self, state: &[StateId]) -> Result<Node, Limit> {
        let levels = 1..=self.chains.height();
        self.forest.point(levels.map(|level| state[self.chains.component_at(level).index()]))
    }

    pub fn state_of(&self, mut point: Node) -> Vec<StateId> {
        let mut state = self.chains.index.network.initial();
        while let [branch] = self.forest.branches(point) {
            state[self.chains.component_at(self.forest.level(point)).index()] = branch.value;
            point = branch.child;
        }
        state
    }
}
