//! Finds a few *candidates*, among which is a state of every bottom SCC.
//!
//! Order the states by their hashes. The least state of a bottom SCC reaches no lesser one, so a
//! state is ruled out once a random walk from it sees a lesser one (as in the search for the cycle
//! leaders of a permutation). A walk that has seen `k` states goes on with probability `1 / k`, so
//! nearly all walks are short. They need no table, and so never wait for memory.

use std::ops::Range;

use tine_lts::{Budget, Limit, StateId};

use super::implicit::{ImplicitProduct, failing};
use crate::buffer::Buffer;
use crate::simd::with_best_instructions;
use crate::stepper::{Expansion, Firing};
use crate::store::table::hash;
use crate::workers::Workers;

/// One thread's piece of work has this many batches.
const JOB_BATCHES: usize = 128;
/// The first step of a walk aims to see this many successors.
const FIRST_SUCCESSORS: usize = 2;
/// After this many steps, an exact search costs less than walking on.
const MAX_STEPS: u64 = 32;

#[derive(Default)]
pub(super) struct Sifted {
    /// Sorted.
    pub candidates: Vec<StateId>,
    /// For each event, whether it leads from some state to a state.
    pub fired: Vec<bool>,
    /// Whether some state has a step into ERROR.
    pub can_fail: bool,
}

pub(super) fn sift(
    product: &ImplicitProduct,
    workers: Workers,
    budget: Budget,
) -> Result<Sifted, Limit> {
    let (count, events) = (product.state_count(), product.stepper.event_count());
    // Each job has a flag for each event, so it must have more states than that.
    let size = (JOB_BATCHES * product.batch_size()).max(events);
    let mut jobs = Vec::new();
    jobs.resize_with(count.div_ceil(size), Sifted::default);
    workers.for_each(&mut jobs, |number, sifted| {
        sifted.fired = vec![false; events];
        let mut sieve = Sieve::new(product, sifted);
        sieve.run(number * size..count.min((number + 1) * size), budget)
    })?;
    let mut all = Sifted { fired: vec![false; events], ..Sifted::default() };
    for job in jobs {
        budget.afford::<StateId>(job.candidates.len())?;
        all.candidates.extend(job.candidates);
        all.fired.iter_mut().zip(job.fired).for_each(|(all, fired)| *all |= fired);
        all.can_fail |= job.can_fail;
    }
    Ok(all)
}

#[derive(Clone, Copy, Default)]
struct Start {
    hash: u64,
    number: u32,
}

/// Walks that have all taken the same number of steps.
#[derive(Default)]
struct Walks {
    starts: Buffer<Start>,
    /// The states that they are in, side by side.
    states: Buffer<u64>,
}

struct Sieve<'a> {
    product: &'a ImplicitProduct,
    sifted: &'a mut Sifted,
    expansion: Expansion,
    /// For each walk of a batch, its successors.
    ahead: Buffer<Ahead>,
    /// The walks that go on.
    next: Walks,
}

#[derive(Clone, Copy, Default)]
struct Ahead {
    least_hash: u64,
    /// Where they end in the expansion, or 0 if there are none.
    end: u32,
}

impl<'a> Sieve<'a> {
    fn new(product: &'a ImplicitProduct, sifted: &'a mut Sifted) -> Self {
        let (expansion, ahead, next) = Default::default();
        Sieve { product, sifted, expansion, ahead, next }
    }

    fn run(&mut self, numbers: Range<usize>, budget: Budget) -> Result<(), Limit> {
        let ImplicitProduct { store, stepper, .. } = self.product;
        let (size, width) = (self.product.batch_size(), store.layout.width);
        let (mut walks, mut asleep) = (Walks::default(), Vec::new());
        for (batch, first) in numbers.clone().step_by(size).enumerate() {
            budget.poll()?;
            if (batch + 1).is_power_of_two() {
                asleep = self.left_out_of_first_step().repeat(size);
            }
            let states = store.batch(first..numbers.end.min(first + size));
            let starts = walks.starts.refill(states.len() / width);
            for (at, (start, state)) in starts.iter_mut().zip(states.chunks(width)).enumerate() {
                *start = Start { hash: hash(state), number: (first + at) as u32 };
            }
            stepper.expand(states, Firing::AwakeWithLoops(&asleep), &mut self.expansion)?;
            self.sifted.can_fail |= failing(&self.expansion).next().is_some();
            self.advance(starts, states, 0);
        }
        // With nothing asleep, this leaves out only the self-loops.
        let awake = vec![0; size * stepper.sleep.words];
        let mut left_before = numbers.len();
        for step in 1..MAX_STEPS {
            // Walks in small SCCs see nothing new, and then twice the steps rule out few more.
            if step.is_power_of_two() {
                let left = self.next.starts.len();
                if step > 2 && left > left_before / 8 * 7 {
                    break;
                }
                left_before = left;
            }
            std::mem::swap(&mut walks, &mut self.next);
            self.next.starts.clear();
            self.next.states.clear();
            for (starts, states) in walks.starts.chunks(size).zip(walks.states.chunks(size * width))
            {
                budget.poll()?;
                stepper.expand(states, Firing::Awake(&awake), &mut self.expansion)?;
                self.advance(starts, states, step);
            }
        }
        self.sifted.candidates.extend(self.next.starts.iter().map(|start| StateId(start.number)));
        self.sifted.candidates.sort_unstable();
        Ok(())
    }

    /// A few successors rule out most states, so the first step fires only a sample of the events,
    /// and those that have not been seen to fire.
    fn left_out_of_first_step(&self) -> Vec<u64> {
        let period = (self.product.degree() / FIRST_SUCCESSORS).max(1) as u64;
        self.product.stepper.sleep.set_of(|event, class| {
            self.sifted.fired[event] && !(hash(&[u64::from(class)]) >> 32).is_multiple_of(period)
        })
    }

    /// Ends the walks that see a lesser state or ERROR, and moves the others to a successor.
    fn advance(&mut self, starts: &[Start], states: &[u64], step: u64) {
        with_best_instructions!(|_| match self.product.store.layout.width {
            1 => self.advance_sized(starts, states, step, 1),
            width => self.advance_sized(starts, states, step, width),
        });
    }

    #[inline(always)]
    fn advance_sized(&mut self, starts: &[Start], states: &[u64], step: u64, width: usize) {
        let Expansion { successors, origins, .. } = &self.expansion;
        let ahead = self.ahead.refill(starts.len());
        ahead.fill(Ahead { least_hash: u64::MAX, end: 0 });
        // The minimum runs in a register: reading it back from `ahead` takes three times as long.
        let (fired, mut parent, mut least_hash) = (&mut self.sifted.fired[..], 0, u64::MAX);
        for (at, (successor, origin)) in successors.chunks_exact(width).zip(&**origins).enumerate()
        {
            let reset = 0u64.wrapping_sub(u64::from(origin.parent != parent));
            (parent, least_hash) = (origin.parent, (least_hash | reset).min(hash(successor)));
            ahead[parent as usize] = Ahead { least_hash, end: at as u32 + 1 };
            fired[origin.event as usize] = true;
        }
        failing(&self.expansion).for_each(|parent| ahead[parent].least_hash = 0);

        let next_starts = self.next.starts.spare(starts.len());
        let next_states = self.next.states.spare(states.len());
        let (mut kept, mut first) = (0, 0);
        for (at, (&start, &Ahead { least_hash, end })) in starts.iter().zip(&*ahead).enumerate() {
            let state = &states[at * width..][..width];
            if end == 0 && step > 0 {
                // A state that leads nowhere else shares its SCC with no other.
                if least_hash >= start.hash && hash(state) == start.hash {
                    self.sifted.candidates.push(StateId(start.number));
                }
                continue;
            }
            let random = hash(&[least_hash ^ step]) >> 32;
            let count = end.saturating_sub(first);
            let chosen = (first as usize + ((random * u64::from(count)) >> 32) as usize) * width;
            let successor = successors.get(chosen..chosen + width).unwrap_or(state);
            let next = std::hint::select_unpredictable(count == 0, state, successor);
            next_states[kept * width..][..width].copy_from_slice(next);
            next_starts[kept] = start;
            kept += usize::from(least_hash >= start.hash);
            first += count;
        }
        self.next.starts.keep(kept);
        self.next.states.keep(kept * width);
    }
}
