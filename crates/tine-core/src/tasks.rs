//! Splits a check into tasks that other machines can do, and merges their reports.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tine_check::Engines;
use tine_lts::{Budget, Limit, Monitor};
use tine_report::Report;

use crate::check::check;
use crate::model::Model;
use crate::questions::Questions;
use crate::request::{Part, Request};

/// Tasks and reports are serialised in a form that only this version reads.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One property of one model. It carries all that it needs, so a worker reads no file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    version: String,
    #[serde(flatten)]
    model: Model,
    request: Request,
    pub timeout: Option<Duration>,
}

/// The tasks of one model.
pub struct Plan {
    pub tasks: Vec<Task>,
    targets: Vec<String>,
}

impl Plan {
    pub fn new(model: &Model, request: &Request, timeout: Option<Duration>) -> Plan {
        let model = model.self_contained();
        let compiled = model.compile();
        let whole = Task { version: VERSION.to_owned(), model, request: request.clone(), timeout };
        let targets = compiled.select(&request.targets).map_or(Vec::new(), |chosen| chosen.targets);
        let parts = Questions::new(request, &compiled).parts();
        let tasks = match parts.len() {
            2.. if !request.expect && !targets.is_empty() => {
                let of = |part| {
                    let count = request.count && part == parts[0];
                    Request { part: Some(part), count, ..request.clone() }
                };
                parts
                    .iter()
                    .copied()
                    .map(|part| Task { request: of(part), ..whole.clone() })
                    .collect()
            }
            _ => vec![whole],
        };
        Plan { tasks, targets }
    }

    /// The report of the whole check, from those of its tasks in order.
    pub fn merge(&self, mut reports: Vec<Report>) -> Report {
        if reports.len() == 1 {
            return reports.remove(0);
        }
        let mut whole = Report::default();
        reports.into_iter().for_each(|report| whole.append(report));
        whole.require_a_result(self.tasks[0].model.name());
        whole.put_in_order(&self.targets);
        whole
    }
}

impl Task {
    /// The budget must keep to the task's `timeout`.
    pub fn run(&self, budget: Budget) -> Result<Report, String> {
        if self.version != VERSION {
            return Err(format!(
                "the task is for tine {}, and the worker is {VERSION}",
                self.version
            ));
        }
        Ok(check(&self.model, &self.request, budget))
    }

    pub(crate) fn can_be_hunted(&self) -> bool {
        let Request { engine, max_depth, expect, part, .. } = self.request;
        engine == Engines::Auto && max_depth.is_none() && !expect && part != Some(Part::Progress)
    }

    /// The same questions, for a worker that only hunts for violations.
    pub(crate) fn as_hunt(&self, seed: u64) -> Task {
        Task { request: Request { hunt_seed: Some(seed), ..self.request.clone() }, ..self.clone() }
    }

    /// The report of a task that no worker did: each of its verdicts is unknown.
    pub fn abandon(&self, reason: String) -> Report {
        check(
            &self.model,
            &self.request,
            Budget { monitor: &NoWorker(reason), ..Budget::UNLIMITED },
        )
    }
}

/// Lets no search start.
struct NoWorker(String);

impl Monitor for NoWorker {
    fn permit(&self, _bytes: usize) -> Result<(), Limit> {
        Err(Limit::NoWorker(self.0.clone()))
    }
}
