//! What a running task can know and do.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use super::Outcome;
use super::slots::Seat;
use super::wire::{self, Report, Task, child_key};
use super::worker::{Crew, Relieve, TICK};
use crate::space::request::{Mode, Request, Start, Wait};
use crate::space::{BYTES, Claim, STR, Template};
use crate::{Error, Result};

/// Subtasks to a call.
const BATCH: usize = 128;

/// A running task's view of itself, and its means to be a supervisor.
pub struct Context<'a, T, R> {
    attempt: &'a mut dyn Running,
    types: PhantomData<fn(T) -> R>,
}

impl<'a, T: Serialize, R: DeserializeOwned> Context<'a, T, R> {
    pub(super) fn new(attempt: &'a mut dyn Running) -> Self {
        Self { attempt, types: PhantomData }
    }

    /// The task's index, after those of its ancestors: `3`, or `3.0` for the first subtask of that.
    /// It is the same each time the task is run.
    pub fn id(&self) -> &str {
        &self.attempt.task().id
    }

    /// The name of this worker.
    pub fn worker(&self) -> &str {
        self.attempt.worker()
    }

    /// 1, and one more for each earlier error or death.
    pub fn attempt(&self) -> u32 {
        self.attempt.deaths().saturating_add(self.attempt.task().retries).saturating_add(1)
    }

    /// How many more times the task will be run if it keeps returning errors.
    pub fn retries_left(&self) -> u32 {
        let task = self.attempt.task();
        task.limits.retries.saturating_sub(task.retries)
    }

    /// The [token](crate::space::Lease::token) of this run's lease: greater for each later run.
    pub fn token(&self) -> u64 {
        self.attempt.token()
    }

    /// Whether the task should stop, because its lease is lost, its job is closed or its worker is
    /// stopping. An error that it then returns is not held against it.
    pub fn is_cancelled(&self) -> bool {
        self.attempt.is_cancelled()
    }

    /// Farms out subtasks to the job's workers, and returns their outcomes in order.
    ///
    /// The task gives up its slot while it waits, so even one slot is enough for any tree. If it is
    /// run again after a death it must ask for the same subtasks in the same order: it is then
    /// given the outcomes of those that exist, and adds none twice.
    ///
    /// After an error from this, whatever the task returns is dropped, and it goes back to the
    /// space without blame. Only a subtask that cannot be carried is the task's own fault.
    pub fn supervise(&mut self, subtasks: impl IntoIterator<Item = T>) -> Result<Vec<Outcome<R>>> {
        let bodies = subtasks.into_iter().map(|subtask| wire::encode(&subtask, "a task"));
        let reports = self.attempt.supervise(bodies.collect::<Result<_>>()?)?;
        Ok(reports.into_iter().map(Report::into_outcome).collect())
    }
}

impl<T, R> std::fmt::Debug for Context<'_, T, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").field("id", &self.attempt.task().id).finish_non_exhaustive()
    }
}

/// An [`Attempt`] without its lifetime, which would otherwise show in [`Context`].
pub(super) trait Running {
    fn task(&self) -> &Task;
    fn worker(&self) -> &str;
    fn deaths(&self) -> u32;
    fn token(&self) -> u64;
    fn is_cancelled(&self) -> bool;
    fn supervise(&mut self, bodies: Vec<ByteBuf>) -> Result<Vec<Report>>;
}

/// One run of one task.
pub(super) struct Attempt<'a> {
    crew: &'a Crew<'a>,
    relieve: &'a Relieve<'a>,
    claim: &'a mut Claim,
    task: &'a Task,
    deaths: u32,
    seat: Option<Seat<'a>>,
    subtasks: u64,
    /// What stopped a wait for subtasks.
    interruption: Option<Error>,
}

impl<'a> Attempt<'a> {
    pub fn new(
        crew: &'a Crew<'a>,
        relieve: &'a Relieve<'a>,
        claim: &'a mut Claim,
        task: &'a Task,
        deaths: u32,
    ) -> Self {
        Self { crew, relieve, claim, task, deaths, seat: None, subtasks: 0, interruption: None }
    }

    /// Waits for a slot. The task is blamed for a death only while it has one.
    pub fn take_seat(&mut self) -> Result<()> {
        // The death that fails a task must be its own, so on its last life it runs alone.
        let alone = self.deaths > 0 && self.deaths + 1 == self.task.limits.deaths;
        let grant = self.claim.grant();
        let is_blamable = grant.started || grant.entry.expiries > 0 || self.subtasks > 0;
        self.seat = match self.crew.slots.try_take(alone) {
            Some(seat) => Some(seat),
            None => {
                self.claim.set_started(false)?;
                Some(self.crew.slots.take(alone))
            }
        };
        self.claim.set_started(is_blamable || self.deaths > 0)
    }

    /// Gives up the slot. Returns whether the task had subtasks, or what interrupted it.
    pub fn end(self) -> Result<bool> {
        self.interruption.map_or(Ok(self.subtasks > 0), Err)
    }

    fn put_subtasks(&self, family: &str, first: u64, bodies: Vec<ByteBuf>) -> Result<()> {
        let tags = &self.crew.tags;
        let subtask = |(index, body)| {
            let (family, id) = (family.to_owned(), format!("{}.{index}", self.task.id));
            let Task { run, limits, .. } = *self.task;
            let task = Task { run, family, index, id, limits, retries: 0, earlier_deaths: 0, body };
            let tuple = task.to_tuple(tags)?;
            self.crew.space.check_size(&tuple).map(|()| tuple)
        };
        let subtasks = (first..).zip(bodies).map(subtask).collect::<Result<Vec<_>>>()?;
        let (mut subtasks, mut next) = (subtasks.into_iter(), first);
        while subtasks.len() > 0 {
            let key = format!("{family}/from {next}");
            let mut batch: Vec<_> = subtasks.by_ref().take(BATCH).collect();
            next += batch.len() as u64;
            batch.push((&tags.child, family, &key, Vec::new()).into());
            let marker = Template::new(&tags.child).field(STR).field(key).field(BYTES);
            self.claim.put_unless(marker, batch)?;
        }
        Ok(())
    }

    /// Runs those of its own subtasks that nobody has taken, and then waits for the rest. So a
    /// tree is worked depth first, and few threads are ever waiting.
    fn await_subtasks(&mut self, family: &str, first: u64) -> Result<Vec<Report>> {
        let Crew { space, tags, .. } = self.crew;
        self.claim.set_started(false)?;
        self.seat = None;
        let request = Request::one(Mode::Lease(Start::UnlessExpiredBefore), Wait::No);
        while !self.is_cancelled() {
            let own = space.claim((&tags.task, family, BYTES), request)?;
            if own.is_empty() {
                break;
            }
            self.crew.run_all(own, self.relieve)?;
        }

        let mut is_relieved = false;
        let outcome_of = |index| loop {
            let wait = if is_relieved { Wait::at_least(TICK) } else { Wait::No };
            let outcome = (&tags.child, STR, child_key(family, index), BYTES);
            match space.one(outcome, Mode::Read, wait)? {
                Some((_, _, bytes)) => return Report::from_bytes(&bytes),
                None if self.claim.is_lost() => return Err(Error::LeaseLost),
                None if space.is_closed() => return Err(Error::Closed),
                None if is_relieved => {}
                None => is_relieved = (self.relieve)().map(|()| true)?,
            }
        };
        let reports = (first..self.subtasks).map(outcome_of).collect::<Result<Vec<_>>>();
        if is_relieved {
            self.crew.report_back();
        }
        reports.and_then(|reports| self.take_seat().map(|()| reports))
    }
}

impl Running for Attempt<'_> {
    fn task(&self) -> &Task {
        self.task
    }

    fn worker(&self) -> &str {
        self.crew.space.client_name()
    }

    fn deaths(&self) -> u32 {
        self.deaths
    }

    fn token(&self) -> u64 {
        self.claim.grant().token
    }

    fn is_cancelled(&self) -> bool {
        self.interruption.is_some() || self.crew.space.is_closed() || self.claim.is_lost()
    }

    fn supervise(&mut self, bodies: Vec<ByteBuf>) -> Result<Vec<Report>> {
        if bodies.is_empty() {
            return Ok(Vec::new());
        }
        let (family, first, count) = (self.task.own_family(), self.subtasks, bodies.len() as u64);
        let reports = match self.put_subtasks(&family, first, bodies) {
            Err(error @ (Error::TooLarge { .. } | Error::Encoding(_))) => return Err(error),
            Err(error) => Err(error),
            Ok(()) => {
                self.subtasks += count;
                self.await_subtasks(&family, first)
            }
        };
        reports.map_err(|error| {
            let told = match &error {
                Error::Closed => Error::Closed,
                Error::LeaseLost => Error::LeaseLost,
                other => Error::Server(other.to_string()),
            };
            self.interruption.get_or_insert(error);
            told
        })
    }
}
