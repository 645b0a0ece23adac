//! The reachable states of a network, and what can be asked of them.

mod bottom_sccs;
mod count;
mod entry;
mod goals;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use tine_lts::{Budget, ComponentId, Limit, RuleId, RuleIndex, StateId, Step, distances};

pub use self::bottom_sccs::{BottomScc, BottomSccs, Feature, SccCondition};
use crate::chains::{Chain, Direction};
use crate::diagrams::{Diagrams, Manner, Move, Transitions};
use crate::forest::Forest;
use crate::node::Node;
use crate::saturate::{Halt, OpenNode, Saturation, without_turns};

/// The reachable states of a network, under one order of its components.
///
/// Its methods recurse once for each component: see [`stack_bytes`].
pub struct StateSpace<'a> {
    pub(crate) diagrams: Diagrams<'a>,
    /// One for each rule.
    pub(crate) moves: Vec<Move>,
    forward: Transitions,
    initial: Node,
    /// While exploring: the states that are being saturated, and all that were reached before.
    seed: Node,
    reached: Node,
    /// Empty until [`Self::explore`] has finished.
    pub(crate) reachable: Region,
    /// The states found so far, while they stand for the reachable ones; otherwise any.
    confined_to: Node,
    /// For each list of optional rules, the reachable states in which no other can fire.
    quiescent: HashMap<Vec<RuleId>, Node>,
    /// For the set of a region, its part in which rules of low priority may fire.
    unpreempted: HashMap<Node, Region>,
    /// A number for each literal, for the cache.
    literals: HashMap<(ComponentId, StateId), u32>,
    /// The chain that keeps just some states of one component.
    identities: HashMap<(ComponentId, Arc<FixedBitSet>), Chain>,
}

/// A set of states, with the nodes of its diagram at each level.
#[derive(Clone)]
pub(crate) struct Region {
    pub set: Node,
    pub layers: Arc<[Vec<Node>]>,
}

impl Region {
    pub fn of(forest: &Forest, set: Node) -> Region {
        Region { set, layers: forest.layers(set).into() }
    }
}

/// Enough stack for a [`StateSpace`] of this many components.
pub fn stack_bytes(components: usize) -> usize {
    (1 << 18) + components * 2048
}

impl<'a> StateSpace<'a> {
    /// `order` goes from the lowest level up.
    pub fn new(
        index: &'a RuleIndex<'a>,
        order: Vec<ComponentId>,
        budget: Budget<'a>,
    ) -> Result<Self, Limit> {
        let mut diagrams = Diagrams::new(index, order, budget)?;
        let moves = diagrams.moves()?;
        let forward = diagrams.transitions(
            &diagrams.chains.widths(),
            &moves,
            Manner::of(Direction::Forward),
        )?;
        diagrams.forest.keep_details();
        let initial = diagrams.point_of(&index.network.initial())?;
        diagrams.forest.meter.charge(8 * diagrams.chains.len())?;
        let reachable = Region::of(&diagrams.forest, Node::EMPTY);
        Ok(StateSpace {
            diagrams,
            moves,
            forward,
            initial,
            seed: initial,
            reached: Node::EMPTY,
            reachable,
            confined_to: Node::ANY,
            quiescent: HashMap::default(),
            unpreempted: HashMap::default(),
            literals: HashMap::default(),
            identities: HashMap::default(),
        })
    }

    pub fn index(&self) -> &'a RuleIndex<'a> {
        self.diagrams.chains.index
    }

    /// Makes it collect garbage as often as it may, which tests do.
    pub fn collect_eagerly(&mut self) {
        self.diagrams.forest.collect_at = 0;
    }

    /// Goes on building the reachable set for about this much work, and says whether it is
    /// complete. Nothing else may be asked until it is.
    pub fn explore(&mut self, work: u64) -> Result<bool, Limit> {
        self.diagrams.forest.meter.start_turn(work);
        let result = self.explore_until_halted();
        self.diagrams.forest.meter.start_turn(u64::MAX);
        if matches!(result, Err(Halt::TurnIsOver)) {
            return Ok(false);
        }
        without_turns(result)?;
        self.reachable = Region::of(&self.diagrams.forest, self.reached);
        Ok(true)
    }

    /// A closure of the initial state that can be resumed, and that collects garbage.
    fn explore_until_halted(&mut self) -> Result<(), Halt> {
        while !self.seed.is_empty() {
            let keep = [self.initial, self.seed, self.reached];
            let mut saturation =
                Saturation { keep: Some(&keep), ..self.diagrams.saturation(&self.forward.normal) };
            let saturated = saturation.fire(self.seed, Chain::STAY, Node::ANY)?;
            self.reached = self.diagrams.forest.union(self.reached, saturated)?;
            let next = self.diagrams.low_priority_step(saturated, Node::ANY, &self.forward)?;
            self.seed = self.diagrams.forest.minus(next, self.reached)?;
        }
        Ok(())
    }

    /// Lets `ask` put goals to the states found so far, as if there were no others. A run that it
    /// gets is real, but `None` proves nothing. Call it only when `explore` has returned false.
    pub fn so_far(
        &mut self,
        ask: impl FnOnce(&mut Self) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let top = self.diagrams.forest.level(self.initial);
        let found = self.diagrams.saturation(&self.forward.normal).found_so_far(top)?;
        let forest = &mut self.diagrams.forest;
        let before = forest.union(self.reached, self.seed)?;
        self.confined_to = forest.union(before, found)?;
        self.reachable = Region::of(forest, self.confined_to);
        // Finding a run saturates again, in the same open nodes.
        let halted = self.diagrams.open.clone();
        self.diagrams.abandon();
        let asked = ask(self);
        (self.diagrams.open, self.confined_to) = (halted, Node::ANY);
        self.quiescent.clear();
        self.unpreempted.clear();
        asked
    }

    /// The work done so far.
    pub fn work(&self) -> u64 {
        self.diagrams.forest.meter.spent()
    }

    /// A lower bound on the number of reachable states. It is valid during the search, since each
    /// open node holds the lower levels of reachable states.
    pub fn states_at_least(&self) -> u64 {
        let mut known = HashMap::default();
        let size = |open: &OpenNode| {
            let sizes = open
                .children()
                .map(|child| self.diagrams.forest.saturating_count(child, &mut known));
            sizes.fold(0, u64::saturating_add)
        };
        let so_far = self.diagrams.open.iter().map(size).max().unwrap_or(0);
        so_far.max(self.diagrams.forest.saturating_count(self.reached, &mut known))
    }

    /// If a collection is due, frees all but the space's own sets and `kept`. Call it only between
    /// questions.
    pub(crate) fn collect_if_needed(
        &mut self,
        kept: impl IntoIterator<Item = Node>,
    ) -> Result<(), Limit> {
        if !self.diagrams.forest.needs_collection() || self.confined_to != Node::ANY {
            return Ok(());
        }
        self.unpreempted.clear();
        let own =
            [self.initial, self.reachable.set].into_iter().chain(self.quiescent.values().copied());
        self.diagrams.forest.collect(own.chain(kept).collect())
    }

    /// The part of a region in which priority lets the rule fire.
    fn allowing(&mut self, region: &Region, rule: RuleId) -> Result<Region, Limit> {
        if !self.diagrams.is_low_priority(rule) {
            return Ok(region.clone());
        }
        if !self.unpreempted.contains_key(&region.set) {
            let set = self.diagrams.unpreempted(region.set)?;
            self.unpreempted.insert(region.set, Region::of(&self.diagrams.forest, set));
        }
        Ok(self.unpreempted[&region.set].clone())
    }

    /// A point of `set` whose components are each, on their own, close to where they began.
    pub(crate) fn nearest(&mut self, set: Node) -> Result<Node, Limit> {
        let depths = self.depths();
        self.diagrams.forest.cheapest(set, |level, value| depths[level - 1][value.index()])
    }

    /// For each level from 1 and each of its values, the fewest local steps that reach the value.
    fn depths(&self) -> Vec<Vec<u32>> {
        let network = self.diagrams.chains.index.network;
        let depths = |level| {
            let graph = network.graph(self.diagrams.chains.component_at(level));
            let targets = |state| graph.edges(state).iter().map(|edge| edge.target);
            distances(graph.state_count(), [StateId::INITIAL], targets)
        };
        (1..=self.diagrams.chains.height()).map(depths).collect()
    }

    /// A short path from one point to another that it can reach.
    fn short_path(&mut self, from: Node, to: Node) -> Result<Vec<Step>, Limit> {
        self.diagrams.short_path(from, to, &self.forward)
    }
}
