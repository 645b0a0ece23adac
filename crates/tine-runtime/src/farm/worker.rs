//! The worker's side: leasing tasks, running them, and recording their outcomes.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Scope};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use super::context::{Attempt, Running};
use super::slots::Slots;
use super::wire::{self, Fault, Report, Tags, Task, sweep, unusable};
use super::{Context, TaskError};
use crate::space::request::{Mode, Request, Start, Wait};
use crate::space::waiting::lock;
use crate::space::{BYTES, Claim, INT, STR, Space, Tuple};
use crate::{Error, Result};

/// A task that waits runs its subtasks on its own stack, so this bounds the depth of a tree.
const STACK_BYTES: usize = 16 << 20;
/// How often a wait looks up to see whether a lease has been lost.
pub(super) const TICK: Duration = Duration::from_secs(1);

/// The settings of one worker of a [`Job`](super::Job).
#[derive(Debug)]
#[must_use = "a worker does nothing until it is run"]
pub struct Worker<T, R> {
    space: Space,
    tags: Tags,
    name: String,
    slots: usize,
    batch: usize,
    types: PhantomData<fn(T) -> R>,
}

impl<T, R> Worker<T, R>
where
    T: Serialize + DeserializeOwned,
    R: Serialize + DeserializeOwned,
{
    pub(super) fn new(space: &Space, tags: &Tags) -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        let name = format!("{}-{}", std::process::id(), LAST.fetch_add(1, Ordering::Relaxed) + 1);
        Self {
            space: space.clone(),
            tags: tags.clone(),
            name,
            slots: 1,
            batch: 1,
            types: PhantomData,
        }
    }

    /// The name that outcomes carry. It is only a label: two workers may share one.
    pub fn name(mut self, name: &str) -> Self {
        name.clone_into(&mut self.name);
        self
    }

    /// How many tasks to run at once, each on a thread; 1 unless set.
    pub fn slots(mut self, slots: usize) -> Self {
        self.slots = slots.max(1);
        self
    }

    /// How many tasks each slot takes, and then completes, in one call; 1 unless set. For tasks so
    /// short that the calls to a server would cost more than they do.
    ///
    /// If the worker dies, no task of a batch is blamed. Each is then run and reported by itself.
    pub fn batch(mut self, tasks: usize) -> Self {
        self.batch = tasks.max(1);
        self
    }

    /// Serves the job with `function` until the job is closed, waiting for it to be opened if need
    /// be. A panic in `function` counts as a death of the worker, which carries on.
    ///
    /// [Closing](Space::close) the job's space handle stops the worker in good order: it takes no
    /// more tasks, and those that do not end with a result go back without blame.
    pub fn run(
        self,
        function: impl Fn(T, &mut Context<'_, T, R>) -> Result<R, TaskError> + Sync,
    ) -> Result<()> {
        let untyped = |attempt: &mut dyn Running| {
            let task = wire::decode(&attempt.task().body, "a task").map_err(unusable)?;
            let result = function(task, &mut Context::new(attempt));
            let result = result.map_err(|error| Fault::Error(error.to_string()))?;
            wire::encode(&result, "a result").map_err(unusable)
        };
        let crew = Crew {
            space: self.space.client(&self.name),
            tags: self.tags,
            function: &untyped,
            slots: Slots::new(self.slots),
            batch: self.batch,
            surplus_threads: AtomicUsize::new(0),
            closed_run: OnceLock::new(),
            error: Mutex::new(None),
        };
        thread::scope(|scope| crew.stop_on_error(crew.serve(scope, self.slots)));
        crew.error.into_inner().ok().flatten().map_or(Ok(()), Err)
    }
}

type Function<'a> = dyn Fn(&mut dyn Running) -> Result<ByteBuf, Fault> + Sync + 'a;

/// A running worker.
pub(super) struct Crew<'a> {
    /// Is closed when the worker stops.
    pub space: Space,
    pub tags: Tags,
    function: &'a Function<'a>,
    pub slots: Slots,
    batch: usize,
    /// Threads that were added for a task that has since stopped waiting.
    surplus_threads: AtomicUsize,
    closed_run: OnceLock<i64>,
    error: Mutex<Option<Error>>,
}

/// Adds a thread that takes tasks, in place of one that is about to wait.
pub(super) type Relieve<'a> = dyn Fn() -> Result<()> + 'a;

/// A task that has been run, and what is to replace it in the space.
struct Ended {
    claim: Claim,
    task: Task,
    attempts: u32,
    replacement: Tuple,
    has_subtasks: bool,
}

impl Crew<'_> {
    fn serve<'s>(&'s self, scope: &'s Scope<'s, '_>, threads: usize) -> Result<()> {
        let closed = (&self.tags.closed, INT);
        if self.space.rdp(closed)?.is_some() {
            return Ok(());
        }
        let mut presence = self.announce()?;
        (0..threads).try_for_each(|_| self.add_thread(scope))?;
        let outcome = loop {
            match self.space.one(closed, Mode::Read, Wait::at_least(TICK)) {
                Ok(Some(run)) => {
                    self.closed_run.get_or_init(|| run);
                    break Ok(());
                }
                Ok(None) if presence.is_lost() => presence = self.announce()?,
                Ok(None) => {}
                Err(error) => break Err(error),
            }
        };
        self.space.close();
        // Its tuple is left behind only if the server is away, and then the supervisor removes it.
        if matches!(outcome, Ok(()) | Err(Error::Closed)) {
            let _ = Claim::finish(vec![presence], Vec::new());
        }
        outcome
    }

    /// Leases a tuple for as long as this worker lives, so that it can be counted.
    fn announce(&self) -> Result<Claim> {
        let presence = (&self.tags.worker, self.space.client_name());
        let request = Request::one(Mode::Lease(Start::Never), Wait::No);
        loop {
            match self.space.claim(presence, request)?.pop() {
                Some(claim) => return Ok(claim),
                None => self.space.out(presence)?,
            }
        }
    }

    fn stop_on_error(&self, outcome: Result<()>) {
        match outcome {
            Ok(()) | Err(Error::Closed) => {}
            Err(error) => drop(lock(&self.error).get_or_insert(error)),
        }
        self.space.close();
    }

    fn add_thread<'s>(&'s self, scope: &'s Scope<'s, '_>) -> Result<()> {
        let thread = thread::Builder::new().name("tine-worker".into()).stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, move || {
            let relieve = || if self.claim_surplus() { Ok(()) } else { self.add_thread(scope) };
            if let Err(error) = self.take_tasks(&relieve) {
                self.stop_on_error(Err(error));
            }
        })?;
        Ok(())
    }

    fn claim_surplus(&self) -> bool {
        let one_less = |surplus: usize| surplus.checked_sub(1);
        self.surplus_threads.fetch_update(Ordering::SeqCst, Ordering::SeqCst, one_less).is_ok()
    }

    /// Says that a thread that was relieved is back.
    pub fn report_back(&self) {
        self.surplus_threads.fetch_add(1, Ordering::SeqCst);
    }

    fn take_tasks(&self, relieve: &Relieve<'_>) -> Result<()> {
        let start = if self.batch == 1 { Start::UnlessExpiredBefore } else { Start::Never };
        let request = Request { mode: Mode::Lease(start), max: self.batch, wait: Wait::Forever };
        while !self.space.is_closed() && !self.claim_surplus() {
            self.run_all(self.space.claim((&self.tags.task, STR, BYTES), request)?, relieve)?;
        }
        Ok(())
    }

    pub fn run_all(&self, claims: Vec<Claim>, relieve: &Relieve<'_>) -> Result<()> {
        let mut ended = Vec::new();
        for claim in claims {
            // It may kill this worker, so it must not take the outcomes of others with it.
            if claim.grant().entry.expiries > 0 {
                self.record(std::mem::take(&mut ended))?;
            }
            match self.run(claim, relieve) {
                Ok(Some(one)) if one.claim.grant().started => self.record(vec![one])?,
                Ok(one) => ended.extend(one),
                Err(Error::LeaseLost) => {}
                Err(error) => return Err(error),
            }
        }
        self.record(ended)
    }

    /// `None` if the task has gone back to the space, or been discarded.
    fn run(&self, mut claim: Claim, relieve: &Relieve<'_>) -> Result<Option<Ended>> {
        let mut task = Task::from_tuple(claim.tuple())?;
        let deaths = task.earlier_deaths.saturating_add(claim.grant().entry.deaths);
        let attempts = deaths.saturating_add(task.retries);
        if deaths >= task.limits.deaths {
            let replacement = self.outcome(&task, attempts, Err(Fault::Died(deaths)))?;
            return Ok(Some(Ended { claim, task, attempts, replacement, has_subtasks: true }));
        }

        let mut attempt = Attempt::new(self, relieve, &mut claim, &task, deaths);
        attempt.take_seat()?;
        let result = (!attempt.is_cancelled())
            .then(|| catch_unwind(AssertUnwindSafe(|| (self.function)(&mut attempt))));
        let is_cancelled = attempt.is_cancelled();
        let has_subtasks = attempt.end()?;
        if self.closed_run.get() == Some(&task.run) {
            return Claim::finish(vec![claim], Vec::new()).map(|()| None);
        }

        let attempts = attempts.saturating_add(1);
        let replacement = match result {
            None => return Ok(None),
            Some(Err(_panic)) => {
                claim.set_started(true)?;
                claim.die();
                return Ok(None);
            }
            Some(Ok(Err(_))) if is_cancelled => return Ok(None),
            Some(Ok(Err(_))) if task.retries < task.limits.retries => {
                let body = std::mem::take(&mut task.body);
                let retries = task.retries + 1;
                Task { retries, earlier_deaths: deaths, body, ..task.clone() }
                    .to_tuple(&self.tags)?
            }
            Some(Ok(result)) => self.outcome(&task, attempts, result)?,
        };
        Ok(Some(Ended { claim, task, attempts, replacement, has_subtasks }))
    }

    fn outcome(&self, task: &Task, attempts: u32, result: Result<ByteBuf, Fault>) -> Result<Tuple> {
        let worker = self.space.client_name().to_owned();
        task.outcome(&self.tags, &Report { index: task.index, attempts, worker, result })
    }

    fn record(&self, ended: Vec<Ended>) -> Result<()> {
        if ended.is_empty() {
            return Ok(());
        }
        let (mut claims, mut replacements, mut families) = (Vec::new(), Vec::new(), Vec::new());
        for Ended { claim, task, attempts, replacement, has_subtasks } in ended {
            // A result that the space would refuse must fail its task, or it would run for ever.
            replacements.push(match self.space.check_size(&replacement) {
                Ok(()) => replacement,
                Err(error) => self.outcome(&task, attempts, Err(unusable(error)))?,
            });
            claims.push(claim);
            families.extend(has_subtasks.then(|| task.own_family()));
        }
        match Claim::finish(claims, replacements) {
            Err(Error::LeaseLost) => return Ok(()),
            finished => finished?,
        }
        families.iter().try_for_each(|family| {
            sweep(&self.space, (&self.tags.task, family, BYTES))?;
            sweep(&self.space, (&self.tags.child, family, STR, BYTES))
        })
    }
}
