//! The breadth-first search itself, a [round](super::round) at a time.

use tine_lts::{Budget, Horizon, Limit, Pace};

use super::batch::{Plan, Summary};
use super::count::Tally;
use super::goals::Hit;
use super::levels::Levels;
use super::queue::{Block, Queue};
use super::round::{Feed, Lane, Round};
use super::spanning_tree::SpanningTree;
use crate::store::StateStore;
use crate::store::tree::{CODE_BITS, NewValues, Tree};
use crate::store::visited::{Scrambler, Visited};
use crate::workers::Workers;

/// A level narrower than this is not worth waking threads for.
const WIDE_LEVEL: usize = 8192;
/// A batch aims at this many words of successors, so that it stays in the cache.
const BATCH_WORDS: usize = 4096;
const BATCHES_PER_THREAD: usize = 64;
/// A thread spends under half of its time in the table, so two can share a shard with little waiting.
const THREADS_PER_SHARD: usize = 2;
/// Finding the representative of a successor costs about this many times what storing it does.
const SYMMETRY_COST: usize = 3;
/// A forecast is trusted up to this many times the states so far.
const MAX_FORECAST: f64 = 16.0;

/// What a search has learnt.
pub(super) struct Explored {
    pub spanning_tree: SpanningTree,
    /// The expanded states in full, if the plan keeps them.
    pub store: StateStore,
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
    tree: Option<(Tree, NewValues)>,
    queue: Queue,
    levels: Levels,
    /// How many states there will be, as the last wide level foretold.
    forecast: u64,
    lanes: Vec<Lane>,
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
        let explored = Explored {
            spanning_tree: SpanningTree::default(),
            store: StateStore::new(layout.clone()),
            found: vec![None; plan.tests.possible.len()],
            tally: Tally::default(),
            expanded: 0,
            stored: 1,
            horizon: None,
        };
        Ok(Explorer {
            plan,
            budget,
            explored,
            max_depth: usize::MAX,
            visited: Visited::new(Scrambler::for_bits(bits), budget)?,
            tree,
            queue,
            levels: Levels::new(),
            forecast: 0,
            lanes: Vec::new(),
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
                if workers.threads > THREADS_PER_SHARD {
                    self.visited.split(workers.threads.div_ceil(THREADS_PER_SHARD), self.budget)?;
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
        let pace = Pace {
            work: self.work,
            expanded: self.explored.expanded as u64,
            forecast: self.forecast,
            states: self.explored.tally.states,
            growth: self.levels.growth(),
        };
        let workers = workers.less(self.budget.monitor.pace(pace));
        let summaries = self.expand(workers)?;
        self.note_costs(&summaries);
        summaries.into_iter().try_for_each(|summary| self.record(summary))?;
        if let Some((tree, new_values)) = &mut self.tree {
            tree.absorb(new_values, self.budget)?;
        }
        if self.explored.expanded == self.levels.current.end {
            let steps = self.levels.depth();
            self.levels.advance(self.explored.stored);
            self.explored.horizon = Some(Horizon { steps, growth: self.levels.growth() });
            self.queue.start_next_level();
            if self.is_at_wide_level() {
                self.forecast =
                    self.levels.forecast(MAX_FORECAST * self.explored.stored as f64) as u64;
            }
        }
        self.budget.monitor.progress(self.explored.stored as u64);
        Ok(())
    }

    /// Takes states from the head of the queue, and adds their successors to the table.
    fn expand(&mut self, workers: Workers) -> Result<Vec<Summary>, Limit> {
        let Explored { expanded, stored, ref found, .. } = self.explored;
        let batches = if workers.threads == 1 { 1 } else { workers.threads * BATCHES_PER_THREAD };
        let level = &self.levels.current;
        let batch_size = self.batch_size.min(level.len().div_ceil(batches.div_ceil(8)));
        let parents = (batches * batch_size).min(level.end - expanded);
        // One sudden widening says little about the next level.
        let expected =
            stored + stored.min((parents as f64 * self.levels.growth().max(1.0)) as usize);
        if let Some(slots) = self.levels.slots_wanted(expected, self.visited.slots()) {
            let slots = self.visited.affordable(slots, expected + expected / 4, self.budget);
            self.visited.grow_to(slots, workers, self.budget)?;
        }
        self.lanes.resize_with(self.lanes.len().max(workers.threads), Lane::default);
        let feed = Feed { queue: &mut self.queue, head: expanded, batch_size, tickets: 0..batches };
        Round::new(self.plan, feed, found, self.tree.as_mut(), &mut self.visited, self.budget)
            .run(&mut self.lanes[..workers.threads], workers)
    }

    /// Counts the work of a round, and sizes the batches of the next.
    fn note_costs(&mut self, summaries: &[Summary]) {
        let width = self.plan.stepper.layout.width;
        let parents: usize = summaries.iter().map(|summary| summary.parents.len()).sum();
        let fired: usize = summaries.iter().map(|summary| summary.fired).sum();
        let (words, room) = (fired.max(parents) * width, BATCH_WORDS * width.min(2));
        self.batch_size = (room * parents / words).clamp(1, 2 * self.batch_size.max(8));
        let cost = if self.plan.symmetry.is_some() { SYMMETRY_COST } else { 1 };
        self.work += ((parents + words * cost) / 4) as u64;
    }

    fn record(&mut self, summary: Summary) -> Result<(), Limit> {
        let Summary { parents, states, tally, hits, children, bit_strings, .. } = summary;
        let (explored, budget, end) = (&mut self.explored, self.budget, parents.end);
        let edges = tally.edges as u64;
        explored.spanning_tree.push(parents, edges, explored.stored, &bit_strings, budget)?;
        explored.store.extend(&states, budget)?;
        explored.tally.add(tally)?;
        (explored.expanded, explored.stored) = (end, explored.stored + children.len);
        self.queue.push(children);
        self.note_hits(&hits);
        Ok(())
    }

    fn note_hits(&mut self, hits: &[Hit]) {
        let level = &self.levels.current;
        for hit in hits {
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
}
