//! The supervisor's side: opening a job, submitting tasks, collecting outcomes, closing it.

use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Outcome;
use super::wire::{self, Limits, Report, SWEPT, Tags, Task};
use crate::space::request::{Mode, Request, Start, Wait};
use crate::space::waiting::lock;
use crate::space::{BYTES, Claim, INT, Pattern, STR, Space, Template, Tuple};
use crate::{Error, Result};

/// Tasks to a call, and outcomes to a call.
const BATCH: usize = 128;
/// How often a wait looks up to see whether the job is still this supervisor's.
const TICK: Duration = Duration::from_millis(500);

/// What a submitter and its outcomes share.
#[derive(Debug)]
struct Run {
    space: Space,
    tags: Tags,
    id: i64,
    limits: Limits,
    window: u64,
    /// Locked while tasks are put, so that none is put after the run has been sealed.
    is_putting_allowed: Mutex<bool>,
    tally: Mutex<Tally>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Tally {
    submitted: u64,
    /// Outcomes that have been read, and tasks that have been withdrawn.
    settled: u64,
    sealed: bool,
    /// Why it is not known whether the last batch was submitted, and so how many outcomes are due.
    doubt: Option<String>,
}

impl Run {
    fn update(&self, change: impl FnOnce(&mut Tally)) {
        change(&mut lock(&self.tally));
        self.changed.notify_all();
    }

    fn seal(&self) {
        *lock(&self.is_putting_allowed) = false;
        self.update(|tally| tally.sealed = true);
    }

    /// Waits for up to `timeout` while `is_stuck`, and then gives the tally whether or not it is.
    fn wait(&self, timeout: Duration, is_stuck: impl Fn(&Tally) -> bool) -> MutexGuard<'_, Tally> {
        let waited = self.changed.wait_timeout_while(lock(&self.tally), timeout, |it| is_stuck(it));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Under the owner's lease, so that a supervisor that has been replaced discards nothing.
    fn sweep(&self, owner: &Claim) -> Result<()> {
        fn discard(owner: &Claim, pattern: impl Pattern + Copy) -> Result<()> {
            while !owner.take(pattern, SWEPT)?.is_empty() {}
            Ok(())
        }
        discard(owner, (&self.tags.closed, INT))?;
        discard(owner, (&self.tags.task, STR, BYTES))?;
        discard(owner, (&self.tags.outcome, INT, BYTES))?;
        discard(owner, (&self.tags.child, STR, STR, BYTES))?;
        discard(owner, (&self.tags.worker, STR))
    }
}

/// Leases the owner tuple, allowing time for a dead holder's lease to expire.
fn own(space: &Space, tags: &Tags, owner: impl Pattern) -> Result<Claim> {
    let patience = space.lease_period() + space.lease_period().min(Duration::from_secs(1));
    let request = Request::one(Mode::Lease(Start::Never), Wait::at_least(patience));
    space.claim(owner, request)?.pop().ok_or_else(|| Error::JobTaken(tags.name.clone()))
}

pub(super) fn open<T, R>(
    space: &Space,
    tags: &Tags,
    limits: Limits,
    window: u64,
) -> Result<(Submitter<T>, Outcomes<R>)> {
    let first = vec![(&tags.made,).into(), (&tags.owner, 0).into()];
    space.put_unless(Template::new(&tags.made), first)?;
    let earlier = own(space, tags, (&tags.owner, INT))?;
    let id = earlier.grant().token as i64;
    Claim::finish(vec![earlier], vec![(&tags.owner, id).into()])?;
    let owner = own(space, tags, (&tags.owner, id))?;

    let run = Arc::new(Run {
        space: space.clone(),
        tags: tags.clone(),
        id,
        limits,
        window,
        is_putting_allowed: Mutex::new(true),
        tally: Mutex::default(),
        changed: Condvar::new(),
    });
    let mut outcomes = Outcomes {
        run: Arc::clone(&run),
        owner: Some(owner),
        fetched: 0,
        ready: VecDeque::new(),
        order: None,
        result_type: PhantomData,
    };
    outcomes.as_owner(|owner| run.sweep(owner))?;
    Ok((Submitter { run, task_type: PhantomData }, outcomes))
}

/// Adds tasks to an open job. Dropping it says that there will be no more.
#[derive(Debug)]
pub struct Submitter<T> {
    run: Arc<Run>,
    task_type: PhantomData<fn(T)>,
}

impl<T: Serialize> Submitter<T> {
    /// Adds one task. Fails with [`Error::Closed`] once the job has been halted or closed.
    pub fn submit(&mut self, task: T) -> Result<()> {
        self.submit_all([task])
    }

    /// Adds tasks, in batches. After an error, [`submitted`](Self::submitted) says how far it got.
    /// [`Error::OutcomeUnknown`] ends the job, and the outcomes end with it too.
    pub fn submit_all(&mut self, tasks: impl IntoIterator<Item = T>) -> Result<()> {
        let mut tasks = tasks.into_iter().peekable();
        while tasks.peek().is_some() {
            let (first, room) = self.wait_for_room()?;
            let batch = (first..).zip(tasks.by_ref().take(room));
            let batch = batch.map(|(index, task)| self.tuple(index, &task));
            let batch = batch.collect::<Result<Vec<_>>>()?;
            let count = batch.len() as u64;

            let mut is_allowed = lock(&self.run.is_putting_allowed);
            if !*is_allowed {
                return Err(Error::Closed);
            }
            let put = self.run.space.out_all(batch);
            if let Err(Error::OutcomeUnknown(cause)) = &put {
                *is_allowed = false;
                self.run.update(|tally| (tally.sealed, tally.doubt) = (true, Some(cause.clone())));
            }
            put?;
            self.run.update(|tally| tally.submitted += count);
        }
        Ok(())
    }

    /// How many tasks have been added, which is also the index of the next.
    pub fn submitted(&self) -> u64 {
        lock(&self.run.tally).submitted
    }

    /// The next index, and how many tasks may be added.
    fn wait_for_room(&self) -> Result<(u64, usize)> {
        let room = |tally: &Tally| self.run.window - (tally.submitted - tally.settled);
        loop {
            let tally = self.run.wait(TICK, |tally| room(tally) == 0 && !tally.sealed);
            if tally.sealed || (room(&tally) == 0 && self.run.space.is_closed()) {
                return Err(Error::Closed);
            }
            if room(&tally) > 0 {
                return Ok((tally.submitted, room(&tally).min(BATCH as u64) as usize));
            }
        }
    }

    fn tuple(&self, index: u64, task: &T) -> Result<Tuple> {
        let task = Task {
            run: self.run.id,
            family: String::new(),
            index,
            id: index.to_string(),
            limits: self.run.limits,
            retries: 0,
            earlier_deaths: 0,
            body: wire::encode(task, "a task")?,
        };
        task.to_tuple(&self.run.tags)
    }
}

impl<T> Drop for Submitter<T> {
    fn drop(&mut self) {
        self.run.seal();
    }
}

/// The outcomes of a job's tasks, one for each, as they come or [in order](Self::in_order).
///
/// It ends after the last, or after an error. Then, or when it is dropped, the job is closed: tasks
/// that have not ended are discarded, and the workers stop.
#[derive(Debug)]
#[must_use = "dropping the outcomes closes the job"]
pub struct Outcomes<R> {
    run: Arc<Run>,
    /// `None` once the job is closed.
    owner: Option<Claim>,
    /// Outcomes that have been fetched from the space, and tasks that have been withdrawn.
    fetched: u64,
    ready: VecDeque<Report>,
    order: Option<Order>,
    result_type: PhantomData<fn() -> R>,
}

/// Outcomes that came before their turn. A task that was withdrawn has none.
#[derive(Debug, Default)]
struct Order {
    next: u64,
    early: BTreeMap<u64, Option<Report>>,
}

impl<R: DeserializeOwned> Outcomes<R> {
    /// Gives the outcomes in the order of submission.
    ///
    /// # Panics
    /// If any has been fetched, or [`halt`](Self::halt) has withdrawn a task.
    pub fn in_order(mut self) -> Self {
        assert!(self.fetched == 0, "`in_order` must come before any outcome is read");
        self.order = Some(Order::default());
        self
    }

    /// The next outcome, or `None` if there is none within `timeout` or the job
    /// [is finished](Self::is_finished).
    pub fn next_timeout(&mut self, timeout: Duration) -> Result<Option<Outcome<R>>> {
        let deadline = Instant::now().checked_add(timeout);
        while self.ready.is_empty() && self.owner.is_some() {
            let left = deadline.map_or(TICK, |it| it.saturating_duration_since(Instant::now()));
            self.fetch(left.min(TICK)).inspect_err(|error| self.give_up(error))?;
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                break;
            }
        }
        let Some(report) = self.ready.pop_front() else { return Ok(None) };
        self.settle();
        Ok(Some(report.into_outcome()))
    }
}

impl<R> Outcomes<R> {
    /// Whether the job is closed and every outcome has been read.
    pub fn is_finished(&self) -> bool {
        self.owner.is_none() && self.ready.is_empty()
    }

    /// Refuses further tasks and withdraws those that no worker has, returning how many. The rest
    /// run to their outcomes.
    pub fn halt(&mut self) -> Result<u64> {
        self.run.seal();
        let (run, mut withdrawn) = (Arc::clone(&self.run), 0);
        let take = |owner: &Claim| owner.take((&run.tags.task, "", BYTES), SWEPT);
        while let Some(waiting) = self.as_owner(take)? {
            if waiting.is_empty() {
                break;
            }
            for (_, bytes) in waiting {
                let task: Task = wire::decode(&bytes, "a task")?;
                if task.run == run.id {
                    withdrawn += 1;
                    self.settle();
                    self.accept(task.index, None);
                }
            }
        }
        Ok(withdrawn)
    }

    /// Closes the job now. Unlike dropping this, it reports a failure to do so.
    pub fn close(mut self) -> Result<()> {
        self.close_job()
    }

    fn settle(&self) {
        let mut tally = lock(&self.run.tally);
        let was_full = tally.submitted - tally.settled == self.run.window;
        tally.settled += 1;
        if was_full {
            self.run.changed.notify_all();
        }
    }

    fn accept(&mut self, index: u64, report: Option<Report>) {
        self.fetched += 1;
        let Some(order) = &mut self.order else { return self.ready.extend(report) };
        order.early.insert(index, report);
        while let Some(report) = order.early.remove(&order.next) {
            order.next += 1;
            self.ready.extend(report);
        }
    }

    fn fetch(&mut self, timeout: Duration) -> Result<()> {
        let (run, fetched) = (Arc::clone(&self.run), self.fetched);
        let tally = run.wait(timeout, |tally| tally.submitted == fetched && !tally.sealed);
        if let Some(cause) = &tally.doubt {
            return Err(Error::OutcomeUnknown(cause.clone()));
        }
        let (outstanding, sealed) = (tally.submitted - fetched, tally.sealed);
        drop(tally);
        if outstanding == 0 && sealed {
            return self.close_job();
        }
        self.as_owner(|_| Ok(()))?;
        if outstanding == 0 {
            return if run.space.is_closed() { Err(Error::Closed) } else { Ok(()) };
        }
        // No more than are known to have been submitted: an outcome can beat that count.
        let max = outstanding.min(BATCH as u64) as usize;
        let request = Request { mode: Mode::Take, max, wait: Wait::at_least(timeout) };
        for (_, bytes) in run.space.many((&run.tags.outcome, run.id, BYTES), request)? {
            let report = Report::from_bytes(&bytes)?;
            self.accept(report.index, Some(report));
        }
        Ok(())
    }

    /// Does `work` under the owner's lease; `None` if the job is closed. After an outage this takes
    /// the job back, unless another supervisor has had it meanwhile.
    fn as_owner<T>(&mut self, work: impl Fn(&Claim) -> Result<T>) -> Result<Option<T>> {
        while let Some(owner) = &self.owner {
            match if owner.is_lost() { Err(Error::LeaseLost) } else { work(owner) } {
                Err(Error::LeaseLost) => self.own_again()?,
                done => return done.map(Some),
            }
        }
        Ok(None)
    }

    fn own_again(&mut self) -> Result<()> {
        let Run { space, tags, id, .. } = &*self.run;
        self.owner = None;
        self.owner = Some(own(space, tags, (&tags.owner, *id))?);
        Ok(())
    }

    /// A server that has just failed a call is not kept waiting for again, to close the job.
    fn give_up(&mut self, error: &Error) {
        if matches!(error, Error::Closed | Error::Encoding(_)) {
            let _ = self.close_job();
        }
        self.run.seal();
        self.owner = None;
    }

    fn close_job(&mut self) -> Result<()> {
        let run = Arc::clone(&self.run);
        run.seal();
        loop {
            let swept = self.as_owner(|owner| run.sweep(owner));
            let owner = self.owner.take();
            let Some(owner) = swept?.and(owner) else { return Ok(()) };
            let closed = vec![(&run.tags.closed, run.id).into(), (&run.tags.owner, run.id).into()];
            match Claim::finish(vec![owner], closed) {
                Err(Error::LeaseLost) => self.own_again()?,
                done => return done,
            }
        }
    }
}

impl<R: DeserializeOwned> Iterator for Outcomes<R> {
    type Item = Result<Outcome<R>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_timeout(Duration::MAX).transpose()
    }
}

impl<R> Drop for Outcomes<R> {
    fn drop(&mut self) {
        let _ = self.close_job();
    }
}
