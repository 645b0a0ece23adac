//! Limits on long computations and reports of their progress, for crates with no clock and no I/O.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::host::{Host, NoHost};
use crate::limit::Limit;

/// Lets the caller stop a computation and follow its progress.
pub trait Monitor: Sync {
    /// Fails if the work must stop, or may not allocate `bytes` more. It costs about as much as
    /// reading a clock.
    fn permit(&self, bytes: usize) -> Result<(), Limit>;

    /// Reports how many states the current search has reached.
    fn progress(&self, _states: u64) {}

    /// A breadth-first search calls it before each round. It returns how many of the search's
    /// threads must stay idle in that round, because other work has their cores.
    fn pace(&self, _pace: Pace) -> usize {
        0
    }
}

/// How a breadth-first search is getting on.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// In the units of a [`Meter`](crate::Meter).
    pub work: u64,
    pub expanded: u64,
    /// How many it expects to expand in all. It is only a guess.
    pub forecast: u64,
    /// How many states of the system those stand for. It is more if there is a symmetry.
    pub states: u128,
    /// The width of its level over that of the one before.
    pub growth: f64,
}

struct Unlimited;

impl Monitor for Unlimited {
    fn permit(&self, _bytes: usize) -> Result<(), Limit> {
        Ok(())
    }
}

/// What a piece of work may use.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// At least one. With one, no thread is spawned.
    pub threads: usize,
    pub monitor: &'a dyn Monitor,
    pub host: &'a dyn Host,
}

impl Budget<'_> {
    /// One thread, no operating system and no limit.
    pub const UNLIMITED: Budget<'static> =
        Budget { threads: 1, monitor: &Unlimited, host: &NoHost };

    /// Every long loop calls this, or [`Self::poll_at`], at least once a millisecond or so.
    pub fn poll(&self) -> Result<(), Limit> {
        self.monitor.permit(0)
    }

    /// Polls on every 4,096th round of a loop.
    #[inline]
    pub fn poll_at(&self, round: usize) -> Result<(), Limit> {
        if round.is_multiple_of(4096) { self.poll() } else { Ok(()) }
    }

    /// Asks before allocating `count` values of `T` at once.
    pub fn afford<T>(&self, count: usize) -> Result<(), Limit> {
        self.monitor.permit(count.saturating_mul(size_of::<T>()))
    }
}

/// Stops a breadth-first search once it has stored more than a given number of states.
pub struct StateCap<'a> {
    budget: Budget<'a>,
    max: u64,
    stored: AtomicU64,
}

impl<'a> StateCap<'a> {
    pub fn new(max: u64, budget: Budget<'a>) -> Self {
        StateCap { budget, max, stored: AtomicU64::new(0) }
    }

    pub fn budget(&self) -> Budget<'_> {
        Budget { monitor: self, ..self.budget }
    }

    pub fn stored(&self) -> u64 {
        self.stored.load(Relaxed)
    }
}

impl Monitor for StateCap<'_> {
    fn permit(&self, bytes: usize) -> Result<(), Limit> {
        if self.stored() > self.max {
            return Err(Limit::States(self.max));
        }
        self.budget.monitor.permit(bytes)
    }

    fn progress(&self, states: u64) {
        self.stored.fetch_max(states, Relaxed);
        self.budget.monitor.progress(states);
    }

    fn pace(&self, pace: Pace) -> usize {
        self.budget.monitor.pace(pace)
    }
}
