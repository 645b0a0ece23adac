//! One round of the search: some batches from the head of the queue, shared among the threads.
//!
//! A thread takes a batch through every stage, so that its data stays in that thread's cache. Only
//! the tables are shared. Batches take turns at each in the order of the queue, so states are
//! numbered as one thread would number them.

use std::collections::VecDeque;

use itertools::Itertools;
use parking_lot::Mutex;
use tine_lts::{Budget, Limit};

use super::batch::{Batch, Plan, Summary};
use super::goals::Hit;
use super::queue::{Block, Queue};
use super::ticket_lock::TicketLock;
use crate::store::compact::CompactTable;
use crate::store::tree::{NewValues, Tree};
use crate::store::visited::{Scrambler, Visited};
use crate::workers::Workers;

/// A thread that would have to wait expands another batch, until it has this many.
const MAX_EXPANDED: usize = 6;

/// Hands out a round's parents, each batch with a ticket.
pub(super) struct Feed<'a> {
    pub queue: &'a mut Queue,
    /// The number of the state at the head of the queue.
    pub head: usize,
    pub batch_size: usize,
    pub tickets: std::ops::Range<usize>,
}

impl Feed<'_> {
    fn take(&mut self) -> Option<(usize, usize, Block)> {
        let (ticket, block) = (self.tickets.next()?, self.queue.take(self.batch_size)?);
        self.head += block.len;
        Some((ticket, self.head - block.len, block))
    }
}

/// What one thread keeps from round to round.
#[derive(Default)]
#[repr(align(128))] // Threads write to neighbouring lanes.
pub(super) struct Lane {
    idle: Vec<Batch>,
    /// The batches that have passed each stage, with their tickets.
    expanded: VecDeque<(usize, Batch)>,
    inserted: Vec<(usize, Batch)>,
    finished: Vec<(usize, Summary)>,
}

pub(super) struct Round<'a> {
    plan: Plan<'a>,
    budget: Budget<'a>,
    found: &'a [Option<Hit>],
    scrambler: Scrambler,
    feed: Mutex<Feed<'a>>,
    tree: Option<(&'a Tree, TicketLock<&'a mut NewValues>)>,
    shards: Vec<TicketLock<&'a mut CompactTable>>,
}

impl<'a> Round<'a> {
    pub fn new(
        plan: Plan<'a>,
        feed: Feed<'a>,
        found: &'a [Option<Hit>],
        tree: Option<&'a mut (Tree, NewValues)>,
        visited: &'a mut Visited,
        budget: Budget<'a>,
    ) -> Self {
        Round {
            plan,
            budget,
            found,
            scrambler: visited.scrambler,
            feed: Mutex::new(feed),
            tree: tree.map(|(tree, new_values)| (&*tree, TicketLock::new(new_values))),
            shards: visited.shards.iter_mut().map(TicketLock::new).collect(),
        }
    }

    /// The summaries of the batches, in order. Each lane gets a thread.
    pub fn run(self, lanes: &mut [Lane], workers: Workers) -> Result<Vec<Summary>, Limit> {
        workers.for_each(lanes, |_, lane| {
            // A lane that fails or panics holds tickets that the others would wait for.
            let on_failure = scopeguard::guard((), |()| self.close());
            self.work(lane)?;
            scopeguard::ScopeGuard::into_inner(on_failure);
            Ok(())
        })?;
        let finished = lanes.iter_mut().flat_map(|lane| lane.finished.drain(..));
        Ok(finished.sorted_unstable_by_key(|each| each.0).map(|each| each.1).collect())
    }

    fn close(&self) {
        self.tree.iter().for_each(|(_, new_values)| new_values.close());
        self.shards.iter().for_each(TicketLock::close);
    }

    /// Returns when the feed is empty, or another lane has failed. The table is what threads wait
    /// for, so a batch whose turn has come goes before all other work.
    fn work(&self, Lane { idle, expanded, inserted, finished }: &mut Lane) -> Result<(), Limit> {
        let tree = self.tree.as_ref().map(|(tree, _)| *tree);
        let take = || self.feed.lock().take();
        loop {
            let has_turn = expanded.front().is_some_and(|it| self.shards[0].is_ready_for(it.0));
            if !has_turn && let Some((ticket, mut batch)) = inserted.pop() {
                finished.push((ticket, batch.finish(self.plan)));
                idle.push(batch);
            } else if !has_turn
                && expanded.len() < MAX_EXPANDED
                && let Some((ticket, first, block)) = take()
            {
                self.budget.poll()?;
                let mut batch = idle.pop().unwrap_or_default();
                batch.expand(first, block, self.plan, tree, self.scrambler, self.found)?;
                expanded.push_back((ticket, batch));
            } else if let Some((ticket, mut batch)) = expanded.pop_front()
                && self.insert(ticket, &mut batch)?
            {
                inserted.push((ticket, batch));
            } else {
                return Ok(());
            }
        }
    }

    /// False if another lane has failed.
    fn insert(&self, ticket: usize, batch: &mut Batch) -> Result<bool, Limit> {
        if let Some((tree, lock)) = &self.tree
            && !lock.with(ticket, |new| batch.learn(self.plan, tree, self.scrambler, new))?
        {
            return Ok(false);
        }
        batch.candidates.distribute(self.shards.len());
        for (number, lock) in self.shards.iter().enumerate() {
            if !lock.with(ticket, |shard| batch.candidates.insert(number, shard, self.budget))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
