//! Shares cores and memory between the breadth-first search and the tasks that work in turns.
//!
//! The search cannot be paused. The tasks have helper threads, which work while the [`Allowance`]
//! lasts, and for each of which the search leaves a thread idle. With only one core, the tasks take
//! their turns between the search's rounds. Among themselves the tasks use stride scheduling.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};
use tine_lts::{Budget, Job, Limit, Monitor, Pace};
use tine_symbolic::stack_bytes;

use super::allowance::Allowance;
use crate::engines::{Race, Task, Turn};

/// The least work in a turn.
const TURN: u64 = 1 << 13;
/// A helper is woken for no less work than this.
const SHIFT: u64 = 8 * TURN;
/// The search's threads have this much stack to spare for a task.
const POOL_STACK: usize = 1 << 19;
/// After running out of memory together, the search and up to this many tasks start again, one at a
/// time.
const MAX_RESTARTS: usize = 2;

/// Work by the breadth-first search.
pub(super) type Explicit<'a, T> = &'a (dyn Fn(Budget) -> Result<T, Limit> + Sync);

#[derive(Clone, Copy, Default)]
pub(super) struct Policy {
    /// The search stores this many states even if it has no chance to finish.
    pub min_states: u64,
    /// No task keeps its thread for long, unless it is about to win. So the search may lend its own.
    pub has_short_turns: bool,
}

/// Runs until the race is finished or all have given up, and returns the limit that best says why
/// they did.
pub(super) fn run(
    race: &Race,
    tasks: Vec<Task>,
    search: Option<Explicit<()>>,
    Policy { min_states, has_short_turns }: Policy,
) -> Option<Limit> {
    let provers = tasks.iter().filter(|task| task.can_prove).count();
    race.provers.store(provers + usize::from(search.is_some()), Relaxed);
    let Budget { threads, host, .. } = race.limits;
    let helpers = if search.is_some() && threads > 1 { (threads / 4).max(1) } else { threads - 1 };
    let helpers = helpers.min(tasks.len());
    let stack = stack_bytes(race.network.components.len());
    let scheduler = Scheduler {
        race,
        waiting: Mutex::new(
            tasks
                .into_iter()
                .map(|task| Queued { virtual_time: task.delay, spent: 0, task })
                .collect(),
        ),
        out_of_memory: Mutex::default(),
        limit: Mutex::default(),
        spent: AtomicU64::new(0),
        stored: AtomicU64::new(0),
        min_states,
        allowance: Mutex::new(Allowance::FIRST),
        has_allowance: Condvar::new(),
        busy_helpers: AtomicUsize::new(0),
        may_lend: has_short_turns && stack <= POOL_STACK,
        owed: AtomicI64::new(0),
        is_interleaved: AtomicBool::new(helpers == 0),
    };
    let budget = Budget { threads, monitor: &scheduler, host };
    let mut search_ran_out = false;
    let together = |has_helpers: bool| {
        scheduler.is_interleaved.fetch_or(!has_helpers, Relaxed);
        let release = ReleaseHelpers(&scheduler);
        if let Some(search) = search {
            let result = search(budget);
            search_ran_out = result == Err(Limit::Memory);
            scheduler.record_end(result, true);
        }
        drop(release);
        scheduler.work_until(|| u64::MAX);
    };
    let helper = |_| Box::new(|| scheduler.help()) as Job;
    let mut started =
        host.run_with_helpers(stack, (0..helpers).map(helper).collect(), Box::new(together));

    let one_by_one = |_| {
        if let Some(search) = search.filter(|_| search_ran_out && race.may_enumerate()) {
            scheduler.record_end(search(budget), false);
        }
        let failed = std::mem::take(&mut *scheduler.out_of_memory.lock());
        for queued in failed.into_iter().take(MAX_RESTARTS) {
            race.provers.fetch_add(1, Relaxed);
            scheduler.waiting.lock().push(queued);
            scheduler.work_until(|| u64::MAX);
        }
    };
    if started.is_ok() && !race.is_over() {
        started = host.run_with_helpers(stack, Vec::new(), Box::new(one_by_one));
    }
    started.err().or(scheduler.limit.into_inner())
}

/// Lets the helpers work freely once the search has ended, even if it panics.
struct ReleaseHelpers<'a, 's, 'r, 't>(&'a Scheduler<'s, 'r, 't>);

impl Drop for ReleaseHelpers<'_, '_, '_, '_> {
    fn drop(&mut self) {
        *self.0.allowance.lock() = Allowance::UNLIMITED;
        self.0.has_allowance.notify_all();
    }
}

struct Queued<'a> {
    task: Task<'a>,
    /// Its virtual time. The task with the least goes next.
    virtual_time: u64,
    spent: u64,
}

struct Scheduler<'s, 'r, 't> {
    race: &'s Race<'r>,
    waiting: Mutex<Vec<Queued<'t>>>,
    out_of_memory: Mutex<Vec<Queued<'t>>>,
    limit: Mutex<Option<Limit>>,
    spent: AtomicU64,
    /// The number of states that the search has stored.
    stored: AtomicU64,
    min_states: u64,
    allowance: Mutex<Allowance>,
    has_allowance: Condvar,
    busy_helpers: AtomicUsize,
    may_lend: bool,
    /// The work that the search has lent, and that the tasks have yet to do.
    owed: AtomicI64,
    /// The tasks have no thread of their own.
    is_interleaved: AtomicBool,
}

impl<'t> Scheduler<'_, '_, 't> {
    /// A helper thread's whole life.
    fn help(&self) {
        loop {
            self.busy_helpers.fetch_add(1, Relaxed);
            let has_more = self.work_until(|| self.allowance.lock().total);
            self.busy_helpers.fetch_sub(1, Relaxed);
            if !has_more {
                return;
            }
            self.has_allowance.wait_while(&mut self.allowance.lock(), |it| !self.has_shift(it));
        }
    }

    fn has_shift(&self, allowance: &Allowance) -> bool {
        allowance.total >= self.spent.load(Relaxed) + SHIFT
    }

    /// Gives out turns until `total` work is done. False if none is left for this thread.
    fn work_until(&self, total: impl Fn() -> u64) -> bool {
        while self.spent.load(Relaxed) < total() {
            if self.give_turn().is_none() {
                return false;
            }
        }
        true
    }

    /// Returns the work of the turn, if a task was waiting.
    fn give_turn(&self) -> Option<u64> {
        let mut queued = self.next().filter(|_| !self.race.is_over())?;
        let (work, can_prove) = (TURN.max(queued.spent / 64), queued.task.can_prove);
        self.spent.fetch_add(work, Relaxed);
        queued.spent += work;
        match (queued.task.advance)(work) {
            Ok(Turn::Again { stride }) => {
                queued.virtual_time += work * stride;
                self.waiting.lock().push(queued);
            }
            Ok(Turn::Done) => self.record_end(Ok(()), can_prove),
            Err(limit) => {
                let may_restart = limit == Limit::Memory && can_prove;
                self.record_end(Err(limit), can_prove);
                self.out_of_memory.lock().extend(may_restart.then_some(queued));
            }
        }
        Some(work)
    }

    /// Gives out turns on the search's thread.
    fn lend(&self, work: u64) {
        self.owed.fetch_add(work as i64, Relaxed);
        while self.owed.load(Relaxed) > 0 {
            let Some(work) = self.give_turn() else { return self.owed.store(0, Relaxed) };
            self.owed.fetch_sub(work as i64, Relaxed);
        }
    }

    fn record_end(&self, result: Result<(), Limit>, can_prove: bool) {
        self.race.provers.fetch_sub(usize::from(can_prove), Relaxed);
        let Err(limit) = result else { return };
        if !self.race.is_over() {
            let stops_all = matches!(limit, Limit::Time | Limit::Interrupted);
            let mut first = self.limit.lock();
            if stops_all || matches!(*first, None | Some(Limit::States(_))) {
                *first = Some(limit);
            }
            if stops_all {
                self.race.finish();
            }
        }
    }

    fn next(&self) -> Option<Queued<'t>> {
        let mut waiting = self.waiting.lock();
        let next = (0..waiting.len()).min_by_key(|&at| waiting[at].virtual_time)?;
        Some(waiting.remove(next))
    }
}

/// The search's monitor.
impl Monitor for Scheduler<'_, '_, '_> {
    fn permit(&self, bytes: usize) -> Result<(), Limit> {
        if !self.race.may_enumerate() && self.stored.load(Relaxed) > self.min_states {
            return Err(Limit::States(self.min_states));
        }
        self.race.permit(bytes)
    }

    fn progress(&self, states: u64) {
        self.stored.store(states, Relaxed);
        self.race.limits.monitor.progress(states);
    }

    fn pace(&self, pace: Pace) -> usize {
        let (is_interleaved, spent) = (self.is_interleaved.load(Relaxed), self.spent.load(Relaxed));
        let mut allowance = self.allowance.lock();
        let lent = allowance.update(pace, spent, self.race.coverage(), !is_interleaved);
        let (total, has_shift) = (allowance.total, self.has_shift(&allowance));
        drop(allowance);
        if is_interleaved {
            self.work_until(|| total);
        } else if has_shift {
            self.has_allowance.notify_all();
        }
        if self.may_lend {
            self.lend(lent);
        }
        self.busy_helpers.load(Relaxed)
    }
}
