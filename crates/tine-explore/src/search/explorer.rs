//! The breadth-first search itself.
//!
//! It goes in rounds of three phases, each shared among the threads: *expand* batches of the queue;
//! *insert* their successors, each shard of the table by one thread, in the order of the queue;
//! *commit* the new ones to the queue. No thread touches what another writes, so there are no
//! locks, and each thread can grow its own shard. States are numbered as one thread would number
//! them.

use tine_lts::{Budget, Horizon, Limit, Pace};

use super::batch::{Batch, Plan};
use super::count::Tally;
use super::goals::Hit;
use super::levels::Levels;
use super::queue::{Block, Queue};
use super::spanning_tree::SpanningTree;
use crate::store::StateStore;
use crate::store::tree::{CODE_BITS, Tree};
use crate::store::visited::{Scrambler, Visited};
use crate::workers::Workers;

/// A level narrower than this is not worth waking threads for.
const WIDE_LEVEL: usize = 8192;
/// A batch aims at this many words of successors, so that it stays in the cache.
const BATCH_WORDS: usize = 4096;
const BATCHES_PER_THREAD: usize = 16;
/// Finding the representative of a successor costs about this many times what storing it does.
const SYMMETRY_COST: usize = 3;

/// What a search has learnt.
#[derive(Default)]
pub(super) struct Explored {
    pub spanning_tree: SpanningTree,
    /// The expanded states in full, if they are wanted.
    pub store: Option<StateStore>,
    pub found: Vec<Option<Hit>>,
    /// Of the expanded states.
    pub tally: Tally,
    pub expanded: usize,
    pub stored: usize,
    pub horizon: Option<Horizon>,
}

impl Explored {
    /// Of the whole system, with all ENDs as one. It is a lower bound if the search is unfinished.
    pub fn state_count(&self) -> u128 {
        let Tally { states, ends, .. } = self.tally;
        states.saturating_add((self.stored - self.expanded) as u128) - ends.saturating_sub(1)
    }
}

pub(super) struct Explorer<'a> {
    plan: Plan<'a>,
    budget: Budget<'a>,
    pub explored: Explored,
    pub max_depth: usize,
    visited: Visited,
    /// It gives codes to states of several words.
    tree: Option<Tree>,
    queue: Queue,
    levels: Levels,
    batches: Vec<Batch>,
    batch_size: usize,
    /// In the units of a [`tine_lts::Meter`].
    work: u64,
    open_goals: usize,
    /// A shorter run to a goal may still be found until this many states are expanded.
    min_expanded: usize,
    /// A step beyond the greatest depth meets a goal.
    has_passed_over_a_hit: bool,
}

impl<'a> Explorer<'a> {
    pub fn new(plan: Plan<'a>, budget: Budget<'a>) -> Result<Self, Limit> {
        let layout = &plan.stepper.layout;
        let tree = (layout.width > 1).then(|| Tree::new(layout.width, budget)).transpose()?;
        let bits = if tree.is_some() { CODE_BITS } else { layout.bits() };
        let mut queue = Queue::default();
        let states = vec![0; if plan.queues_codes() { 1 } else { layout.width }];
        queue.push(Block { len: 1, states, sleep: vec![0; plan.stepper.sleep.words] });
        queue.start_next_level();
        let found = vec![None; plan.tests.possible.len()];
        Ok(Explorer {
            plan,
            budget,
            explored: Explored { found, stored: 1, ..Explored::default() },
            max_depth: usize::MAX,
            visited: Visited::new(Scrambler::for_bits(bits), budget)?,
            tree,
            queue,
            levels: Levels::new(),
            batches: Vec::new(),
            batch_size: 1,
            work: 0,
            open_goals: plan.tests.possible.iter().filter(|&&possible| possible).count(),
            min_expanded: 0,
            has_passed_over_a_hit: false,
        })
    }

    /// Searches until every state is expanded, or until every goal is met and at least `min_states`
    /// are expanded.
    pub fn run(&mut self, min_states: usize) -> Result<(), Limit> {
        let has_goals = self.open_goals > 0;
        let is_done = |this: &Self| {
            let Explored { expanded, stored, .. } = this.explored;
            let settled = has_goals && this.open_goals == 0;
            expanded == stored || settled && expanded >= min_states.max(this.min_expanded)
        };
        while !is_done(self) && !self.is_at_wide_level() {
            self.round(Workers::ONE)?;
        }
        if !is_done(self) {
            Workers::start(self.budget, |workers| {
                if workers.threads > 1 {
                    self.visited.split(workers.threads, self.budget)?;
                }
                while !is_done(self) {
                    self.round(if self.is_at_wide_level() { workers } else { Workers::ONE })?;
                }
                Ok(())
            })?;
        }
        if self.has_passed_over_a_hit { Err(Limit::Depth(self.max_depth)) } else { Ok(()) }
    }

    /// Frees all that only the search needs.
    pub fn finish(self) -> Explored {
        self.explored
    }

    fn is_at_wide_level(&self) -> bool {
        self.levels.current.len() * self.plan.stepper.layout.width >= WIDE_LEVEL
    }

    fn round(&mut self, workers: Workers) -> Result<(), Limit> {
        if self.levels.depth() > self.max_depth {
            return Err(Limit::Depth(self.max_depth));
        }
        self.budget.poll()?;
        let pace = Pace {
            work: self.work,
            expanded: self.explored.expanded as u64,
            states: self.explored.tally.states,
            growth: self.levels.growth(),
        };
        let workers = workers.less(self.budget.monitor.pace(pace));
        let count = self.take_batches(workers);
        self.expand(workers, count)?;
        self.note_hits(count);
        self.insert(workers, count)?;
        self.commit(workers, count)?;
        if self.explored.expanded == self.levels.current.end {
            let steps = self.levels.depth();
            self.levels.advance(self.explored.stored);
            self.explored.horizon = Some(Horizon { steps, growth: self.levels.growth() });
            self.queue.start_next_level();
        }
        self.budget.monitor.progress(self.explored.stored as u64);
        Ok(())
    }

    /// Fills batches from the head of the queue, and returns their number.
    fn take_batches(&mut self, workers: Workers) -> usize {
        let max = if workers.threads == 1 { 1 } else { workers.threads * BATCHES_PER_THREAD };
        let size = self.batch_size.min(self.levels.current.len().div_ceil(max.div_ceil(8)));
        self.batches.resize_with(self.batches.len().max(max), Batch::default);
        let mut next = self.explored.expanded;
        let blocks = std::iter::from_fn(|| self.queue.take(size));
        let fill = |(batch, block): (&mut Batch, Block)| {
            batch.parents = next..next + block.len;
            (next, batch.block) = (batch.parents.end, block);
        };
        self.batches[..max].iter_mut().zip(blocks).map(fill).count()
    }

    fn expand(&mut self, workers: Workers, count: usize) -> Result<(), Limit> {
        let (batches, scrambler) = (&mut self.batches[..count], self.visited.scrambler);
        workers.for_each(batches, |_, batch| {
            batch.expand(self.plan, self.tree.as_ref(), scrambler, &self.explored.found)
        })?;
        for batch in &mut *batches {
            if let Some(tree) = &mut self.tree {
                batch.learn(self.plan, tree, scrambler, self.budget)?;
            }
            if let Some(store) = &mut self.explored.store {
                store.extend(batch.states(self.plan), self.budget)?;
            }
        }
        let parents = batches[count - 1].parents.end - self.explored.expanded;
        let words: usize = batches.iter().map(|batch| batch.expansion.successors.len()).sum();
        let words = words.max(parents * self.plan.stepper.layout.width);
        let room = BATCH_WORDS * self.plan.stepper.layout.width.min(2);
        self.batch_size = (room * parents / words).clamp(1, 2 * self.batch_size.max(8));
        let cost = if self.plan.symmetry.is_some() { SYMMETRY_COST } else { 1 };
        self.work += ((parents + words * cost) / 4) as u64;
        Ok(())
    }

    fn note_hits(&mut self, count: usize) {
        let level = &self.levels.current;
        for hit in self.batches[..count].iter().flat_map(|batch| &batch.findings.hits) {
            if self.levels.depth() == self.max_depth && hit.rule.is_some() {
                self.has_passed_over_a_hit = true;
                continue;
            }
            let known = &mut self.explored.found[hit.goal];
            let is_shorter = |earlier: Hit| {
                hit.rule.is_none() && earlier.rule.is_some() && earlier.state >= level.start
            };
            if known.is_none_or(is_shorter) {
                self.open_goals -= usize::from(known.is_none());
                *known = Some(*hit);
                if self.plan.tests.has_quiescence(hit.goal) {
                    self.min_expanded = level.end;
                }
            }
        }
    }

    fn insert(&mut self, workers: Workers, count: usize) -> Result<(), Limit> {
        let keys: Vec<_> = self.batches[..count].iter().map(|batch| &batch.keys[..]).collect();
        let at_most = self.explored.stored + keys.iter().map(|keys| keys.len()).sum::<usize>();
        // All shards grow in the same round, so that no thread waits while another grows.
        let slots = self.levels.slots_wanted(at_most, self.visited.slots());
        if let Some(slots) = slots {
            self.budget.afford::<[u8; 6]>(slots.saturating_sub(self.visited.slots()))?;
        }
        self.visited.insert(&keys, slots, workers, self.budget)
    }

    fn commit(&mut self, workers: Workers, count: usize) -> Result<(), Limit> {
        let (batches, explored) = (&mut self.batches[..count], &mut self.explored);
        workers.for_each(batches, |number, batch| {
            batch.commit(number, self.plan, &self.visited);
            Ok(())
        })?;
        for Batch { parents, block, tally, branches, .. } in batches {
            let (edges, first_child) = (tally.edges as u64, explored.stored);
            explored.spanning_tree.push(
                parents.clone(),
                edges,
                first_child,
                branches,
                self.budget,
            )?;
            explored.tally.add(*tally)?;
            (explored.expanded, explored.stored) = (parents.end, first_child + block.len);
            self.queue.push(std::mem::take(block));
        }
        Ok(())
    }
}
