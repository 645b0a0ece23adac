//! Time, memory and cancellation: what ends a search early.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tine_lts::{Budget, Limit, Monitor};

use crate::{cgroups, system};

/// Memory is measured this often, and before every large allocation.
const MEASURING_PERIOD: Duration = Duration::from_millis(5);
const LARGE_ALLOCATION: usize = 1 << 20;

/// What the work on one model may use. Work that meets a limit ends as unknown.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub threads: Option<usize>,
    pub memory: Option<u64>,
    pub time: Option<Duration>,
    cancelled: Arc<AtomicBool>,
    /// The number of states reached so far, for a display of progress.
    pub states: Arc<AtomicU64>,
}

impl Limits {
    /// All cores, most of the free memory, and no limit on time.
    pub fn new() -> Limits {
        Limits::default()
    }

    pub fn threads(self, threads: usize) -> Limits {
        Limits { threads: Some(threads.max(1)), ..self }
    }

    /// The most memory, in bytes, that the whole process may have in use.
    pub fn max_memory(self, bytes: u64) -> Limits {
        Limits { memory: Some(bytes), ..self }
    }

    pub fn timeout(self, time: Duration) -> Limits {
        Limits { time: Some(time), ..self }
    }

    /// Stops the work soon after `flag` becomes true.
    pub fn cancel_on(self, flag: Arc<AtomicBool>) -> Limits {
        Limits { cancelled: flag, ..self }
    }

    /// Sets the timeout, unless a shorter one is set.
    pub fn within(self, time: Duration) -> Limits {
        Limits { time: Some(self.time.map_or(time, |own| own.min(time))), ..self }
    }

    /// Starts the clock.
    pub fn start(&self) -> Watchdog {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Watchdog {
            threads: self.threads.unwrap_or_else(cores),
            limits: self.clone(),
            started: Instant::now(),
            next_measurement: AtomicU64::new(0),
        }
    }
}

/// Enforces [`Limits`] on running work.
pub struct Watchdog {
    limits: Limits,
    threads: usize,
    started: Instant,
    /// In microseconds from the start.
    next_measurement: AtomicU64,
}

impl Watchdog {
    pub fn budget(&self) -> Budget<'_> {
        Budget { monitor: self, ..system::unlimited(self.threads) }
    }

    fn has_room_for(&self, bytes: u64) -> bool {
        let Some(used) = memory_stats::memory_stats() else { return true };
        let resident = used.physical_mem as u64;
        let limit = self.limits.memory.unwrap_or_else(|| default_memory(resident));
        resident.saturating_add(bytes) <= limit
            && (used.virtual_mem as u64).saturating_add(bytes) <= address_space()
    }
}

impl Monitor for Watchdog {
    fn permit(&self, bytes: usize) -> Result<(), Limit> {
        if self.limits.cancelled.load(Ordering::Relaxed) {
            return Err(Limit::Interrupted);
        }
        let elapsed = self.started.elapsed();
        if self.limits.time.is_some_and(|time| elapsed > time) {
            return Err(Limit::Time);
        }
        let is_due = elapsed.as_micros() as u64 >= self.next_measurement.load(Ordering::Relaxed);
        if is_due || bytes >= LARGE_ALLOCATION {
            // A refusal is not remembered: the next piece of work starts with that memory freed.
            if !self.has_room_for(bytes as u64) {
                return Err(Limit::Memory);
            }
            let next = (elapsed + MEASURING_PERIOD).as_micros() as u64;
            self.next_measurement.store(next, Ordering::Relaxed);
        }
        Ok(())
    }

    fn progress(&self, states: u64) {
        self.limits.states.store(states, Ordering::Relaxed);
    }
}

/// Four fifths of what the machine and the process's control groups had free at the first call.
fn default_memory(resident: u64) -> u64 {
    static FREE: OnceLock<u64> = OnceLock::new();
    *FREE.get_or_init(|| {
        let machine = sysinfo::System::new().ok().map(|mut system| {
            system.refresh_memory();
            system.available_memory()
        });
        // `sysinfo` returns 0 where it cannot measure.
        let free = machine.filter(|&free| free > 0).into_iter().chain(cgroups::free_memory());
        free.min().map_or(u64::MAX, |free| resident + free / 5 * 4)
    })
}

/// Two thirds of `ulimit -v`, which leaves a growing list room to double.
fn address_space() -> u64 {
    #[cfg(unix)]
    if let Ok(limit) = rlimit::Resource::AS.get_soft() {
        return limit / 3 * 2;
    }
    u64::MAX
}
