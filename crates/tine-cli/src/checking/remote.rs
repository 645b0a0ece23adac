//! Checks done by `tine worker --check`, through the farm.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tine_core::{Attempts, Model, Plan, Request, Task};
use tine_host::Limits;
use tine_report::Report;
use tine_runtime::farm::{Job, TaskError};

use crate::output;

pub(crate) const DEFAULT_JOB: &str = "check";
/// How long after the supervisor dies another may take its job.
pub(crate) const LEASE: Duration = Duration::from_secs(10);
/// How long to wait for a result before asking whether there are workers.
const STATUS_PERIOD: Duration = Duration::from_secs(3);

/// Each model's report. A task that is unfinished when `interrupted` is set, or when there has been
/// no worker for as long as the `timeout`, is unknown. Idle workers hunt for the unfinished tasks.
pub(super) fn check_all(
    job: Job<Task, Report>,
    models: &[Model],
    request: &Request,
    timeout: Option<Duration>,
    interrupted: &AtomicBool,
) -> anyhow::Result<Vec<Report>> {
    let plans: Vec<_> = models.iter().map(|model| Plan::new(model, request, timeout)).collect();
    let tasks: Vec<_> = plans.iter().flat_map(|plan| &plan.tasks).collect();
    let job = job.window(usize::MAX);
    let (mut submitter, mut outcomes) = job.open()?;
    submitter.submit_all(tasks.iter().copied().cloned())?;
    let mut attempts: Vec<_> = tasks.iter().map(|_| Attempts::default()).collect();
    // For each hunt, the number of its task.
    let mut hunts: Vec<usize> = Vec::new();
    let (mut reason_unfinished, mut last_worker) = ("interrupted", Instant::now());
    let (mut last_status, mut has_warned) = (Instant::now(), false);
    while !outcomes.is_finished()
        && !attempts.iter().rev().all(Attempts::is_settled)
        && !interrupted.load(Ordering::Relaxed)
    {
        if let Some(outcome) = outcomes.next_timeout(Duration::from_millis(100))? {
            let report = outcome.result.map_err(|failure| format!("its task failed: {failure}"));
            let index = outcome.index as usize;
            if let Some(own) = attempts.get_mut(index) {
                own.receive(report);
            } else if let Some(&task) = hunts.get(index - tasks.len()) {
                attempts[task].receive_hunt(report);
            }
            last_worker = Instant::now();
        } else if last_status.elapsed() > STATUS_PERIOD {
            let status = job.status()?;
            if status.workers == 0 && !has_warned {
                output::status(&format!(
                    "{} waiting, no workers: start `tine worker --check`",
                    tine_report::counted(status.waiting, "task")
                ));
            }
            if status.workers > 0 {
                last_worker = Instant::now();
            } else if timeout.is_some_and(|timeout| last_worker.elapsed() > timeout) {
                reason_unfinished = "out of time, with no worker";
                break;
            }
            (last_status, has_warned) = (Instant::now(), status.workers == 0);
            for _ in status.running + status.waiting..status.workers {
                let open = (0..tasks.len()).filter(|&at| attempts[at].wants_hunt(tasks[at]));
                let Some(task) = open.min_by_key(|&at| attempts[at].hunts) else { break };
                submitter.submit(attempts[task].next_hunt(tasks[task]))?;
                hunts.push(task);
            }
        }
    }
    outcomes.close()?;
    let mut reports = attempts
        .into_iter()
        .zip(tasks)
        .map(|(attempts, task)| attempts.report(task, reason_unfinished));
    Ok(plans
        .iter()
        .map(|plan| plan.merge(reports.by_ref().take(plan.tasks.len()).collect()))
        .collect())
}

/// A worker's side of one task. If `is_unwanted` returns true, the search stops, and the task is
/// left to another worker.
pub(crate) fn do_task(
    task: Task,
    limits: Limits,
    is_unwanted: impl Fn() -> bool,
) -> Result<Report, TaskError> {
    let stop = Arc::new(AtomicBool::new(false));
    let limits = task.timeout.into_iter().fold(limits, Limits::within).cancel_on(stop.clone());
    let (done, report) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        scope.spawn(move || done.send(task.run(limits.start().budget())));
        loop {
            match report.recv_timeout(Duration::from_millis(50)) {
                Ok(report) => return Ok(report?),
                Err(std::sync::mpsc::RecvTimeoutError::Timeout) if !is_unwanted() => {}
                Err(_) => {
                    stop.store(true, Ordering::Relaxed);
                    return Err("the search was stopped".into());
                }
            }
        }
    })
}
