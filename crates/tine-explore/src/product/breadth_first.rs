//! Breadth-first search of an implicit product, from any state.
//!
//! The threads compute the edges of a few batches, and then one reads them in order. As in the
//! first search, sleep sets leave out most edges, but no state and no shortest path.

use std::ops::ControlFlow;

use fixedbitset::FixedBitSet;
use tine_lts::{ActionId, Budget, Edge, Limit, Network, StateId, Step};

use super::implicit::{Edges, ImplicitProduct, failing};
use crate::stepper::Firing;
use crate::workers::Workers;

/// Sleep sets leave so few edges that a batch can have this many times the usual states.
const BATCH_FACTOR: usize = 2;
const BATCHES_PER_THREAD: usize = 12;

/// An edge that the search has followed.
#[derive(Clone, Copy)]
pub(super) struct Followed {
    /// Its source's position in the queue.
    pub parent: usize,
    pub event: u32,
    pub target: StateId,
    /// No earlier edge has led to the target.
    pub is_new: bool,
}

/// Why a search ended.
pub(super) enum End<T> {
    Complete,
    Stopped(T),
    /// It met a step into ERROR.
    Failed,
}

/// Runs many searches, each in time proportional to the states that it visits.
pub(super) struct BreadthFirst<'a> {
    product: &'a ImplicitProduct,
    workers: Workers<'a>,
    budget: Budget<'a>,
    /// The states that the last search found, in order.
    pub queue: Vec<StateId>,
    seen: FixedBitSet,
    batches: Vec<Edges>,
}

impl<'a> BreadthFirst<'a> {
    pub fn new(
        product: &'a ImplicitProduct,
        workers: Workers<'a>,
        budget: Budget<'a>,
    ) -> Result<Self, Limit> {
        budget.afford::<u8>(product.state_count() / 8)?;
        let seen = FixedBitSet::with_capacity(product.state_count());
        let count = if workers.threads == 1 { 1 } else { workers.threads * BATCHES_PER_THREAD };
        let batches = std::iter::repeat_with(Edges::default).take(count).collect();
        Ok(BreadthFirst { product, workers, budget, queue: Vec::new(), seen, batches })
    }

    /// Every event that is enabled in a state that `from` reaches is followed somewhere.
    pub fn run<T>(
        &mut self,
        from: StateId,
        mut follow: impl FnMut(Followed) -> ControlFlow<T>,
    ) -> Result<End<T>, Limit> {
        let Self { product, workers, budget, queue, seen, batches } = self;
        queue.drain(..).for_each(|state| seen.remove(state.index()));
        queue.push(from);
        seen.insert(from.index());
        let (sets, size) =
            (&product.stepper.sleep_keeping_events, BATCH_FACTOR * product.batch_size());
        // The sleep sets of this level and of the next.
        let (mut sleep, mut next_sleep) = (vec![0; sets.words], Vec::new());
        let (mut level, mut expanded, mut chosen) = (0..1, 0, Vec::new());
        while expanded < queue.len() {
            if expanded == level.end {
                level = expanded..queue.len();
                std::mem::swap(&mut sleep, &mut next_sleep);
                next_sleep.clear();
            }
            budget.poll()?;
            let count = (level.end - expanded).div_ceil(size).min(batches.len());
            let parents =
                |batch| expanded + batch * size..level.end.min(expanded + (batch + 1) * size);
            let sleep_of = |batch| &sleep[(parents(batch).start - level.start) * sets.words..];
            let workers = if count < 4 { Workers::ONE } else { *workers };
            workers.for_each(&mut batches[..count], |batch, edges| {
                let firing = Firing::AwakeWithLoops(sleep_of(batch));
                product.edges(&queue[parents(batch)], firing, edges)
            })?;
            for (batch, Edges { expansion, targets, .. }) in batches[..count].iter().enumerate() {
                if failing(expansion).next().is_some() {
                    return Ok(End::Failed);
                }
                let first = parents(batch).start;
                chosen.clear();
                for ((origin, target), at) in expansion.origins.iter().zip(targets.iter()).zip(0..)
                {
                    let is_new = !seen.put(target.index());
                    if is_new {
                        queue.push(target);
                        chosen.push(at);
                    }
                    let parent = first + origin.parent as usize;
                    let edge = Followed { parent, event: origin.event, target, is_new };
                    if let ControlFlow::Break(result) = follow(edge) {
                        return Ok(End::Stopped(result));
                    }
                }
                let known = next_sleep.len();
                next_sleep.resize(known + chosen.len() * sets.words, 0);
                sets.inherit(
                    sleep_of(batch),
                    &expansion.origins,
                    &chosen,
                    &mut next_sleep[known..],
                );
            }
            expanded = parents(count - 1).end;
        }
        Ok(End::Complete)
    }
}

impl ImplicitProduct {
    /// A shortest path that ends with a wanted edge, and its last state. An edge must be wanted for
    /// its rule alone or for its target alone, and `from` must reach one but not ERROR.
    pub fn shortest_path(
        &self,
        network: &Network,
        from: StateId,
        is_wanted: impl Fn(&Edge) -> bool + Send + Sync,
        budget: Budget,
    ) -> Result<(Vec<Step>, StateId), Limit> {
        Workers::start(budget, |workers| {
            let mut search = BreadthFirst::new(self, workers, budget)?;
            // For each state of the queue, its parent's position.
            let mut parents = vec![0];
            let end = search.run(from, |followed| {
                let action = ActionId(self.stepper.rule(followed.event).0);
                if is_wanted(&Edge { action, target: followed.target }) {
                    return ControlFlow::Break(followed);
                }
                if followed.is_new {
                    parents.push(followed.parent as u32);
                }
                ControlFlow::Continue(())
            })?;
            let End::Stopped(last) = end else { unreachable!("the caller knows of a path") };
            let step = |event, target: StateId| {
                self.store.step_into(network, self.stepper.rule(event), target.index())
            };
            let (mut path, mut edges) = (vec![step(last.event, last.target)], Edges::default());
            let mut at = last.parent;
            while at > 0 {
                budget.poll_at(path.len())?;
                let child = search.queue[at];
                at = parents[at] as usize;
                self.edges(&[search.queue[at]], Firing::All, &mut edges)?;
                let nth = edges.targets.iter().position(|target| target == child);
                let origin = edges.expansion.origins[nth.expect("a parent leads to its child")];
                path.push(step(origin.event, child));
            }
            path.reverse();
            Ok((path, last.target))
        })
    }
}
