//! How long work is stopped and observed, in crates that have no clock and no I/O.

use std::fmt;

/// Why work ended before it had an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    Interrupted,
    Time,
    Memory,
    /// Something outgrew a fixed bound. The text names it: "more than 4,294,967,294 states".
    Size(String),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Limit::Interrupted => "interrupted",
            Limit::Time => "out of time",
            Limit::Memory => "out of memory",
            Limit::Size(what) => what,
        })
    }
}

impl std::error::Error for Limit {}

/// The caller's watch over a piece of work.
pub trait Monitor: Sync {
    /// May the work go on, and take `bytes` more memory? Costs about as much as reading a clock.
    fn permit(&self, bytes: usize) -> Result<(), Limit>;

    /// The work in hand has reached this many states.
    fn progress(&self, _states: u64) {}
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
    /// At least one. Asked for one, work spawns none.
    pub threads: usize,
    pub monitor: &'a dyn Monitor,
}

impl Budget<'_> {
    /// One thread, and no limit.
    pub const UNLIMITED: Budget<'static> = Budget { threads: 1, monitor: &Unlimited };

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
