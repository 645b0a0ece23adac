//! A check cut into tasks that other machines can do, and put together again.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Check;
use super::questions::{Part, Questions};
use crate::report::{Kind, Report};
use crate::{Engine, Fairness, Limits, Model};

/// Tasks and reports travel in a form that only this version reads.
const VERSION: &str = env!("CARGO_PKG_VERSION");
const ENGINES: [Engine; 3] = [Engine::Auto, Engine::Explicit, Engine::Symbolic];

/// One property of one model. It carries all that it needs, so a worker reads no file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Task {
    version: String,
    file: String,
    text: String,
    imports: BTreeMap<String, Result<String, String>>,
    overrides: Vec<(String, String)>,
    targets: Vec<String>,
    kinds: Vec<Kind>,
    properties: Vec<String>,
    witnesses: Vec<String>,
    fairness: Vec<String>,
    optional: Vec<String>,
    engine: Option<usize>,
    unreduced: bool,
    expect: bool,
    part: Option<Part>,
    timeout: Option<Duration>,
}

/// The tasks of one model.
pub(crate) struct Plan {
    pub tasks: Vec<Task>,
    targets: Vec<String>,
}

impl Plan {
    pub fn new(check: &Check, model: &Model) -> Plan {
        let imports = RefCell::new(BTreeMap::new());
        let compiled = tine_compile::Model::new(&model.source.text, &model.overrides, &|file| {
            imports
                .borrow_mut()
                .entry(file.to_owned())
                .or_insert_with(|| model.import(file))
                .clone()
        });
        let whole = Task {
            version: VERSION.to_owned(),
            file: model.name().to_owned(),
            text: model.source.text.clone(),
            imports: imports.into_inner(),
            overrides: model.overrides.clone(),
            targets: check.targets.clone(),
            kinds: check.kinds.clone(),
            properties: check.properties.clone(),
            witnesses: check.witnesses.clone(),
            fairness: check.fairness.iter().map(Fairness::to_string).collect(),
            optional: check.optional.clone(),
            engine: ENGINES.iter().position(|&engine| engine == check.engine),
            unreduced: check.unreduced,
            expect: check.expect,
            part: None,
            timeout: check.limits.time,
        };
        let targets = compiled.select(&check.targets).map_or(Vec::new(), |chosen| chosen.targets);
        let parts = Questions::new(check, &compiled).parts();
        let tasks = match parts.len() {
            2.. if !check.expect && !targets.is_empty() => {
                parts.into_iter().map(|part| Task { part: Some(part), ..whole.clone() }).collect()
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
        whole.put_in_order(&self.targets);
        whole
    }
}

impl Task {
    /// Does the task, under `limits` and its own time-out.
    pub fn run(self, mut limits: Limits) -> Result<Report, String> {
        if self.version != VERSION {
            return Err(format!(
                "the task is for tine {}, and the worker is {VERSION}",
                self.version
            ));
        }
        limits.time = limits.time.into_iter().chain(self.timeout).min();
        let is_asked = |mode: &Fairness| self.fairness.contains(&mode.to_string());
        let check = Check {
            fairness: Fairness::ALL.iter().copied().filter(is_asked).collect(),
            targets: self.targets,
            kinds: self.kinds,
            properties: self.properties,
            witnesses: self.witnesses,
            optional: self.optional,
            engine: self.engine.and_then(|at| ENGINES.get(at).copied()).unwrap_or_default(),
            unreduced: self.unreduced,
            expect: self.expect,
            part: self.part,
            limits,
        };
        let (overrides, carried) = (self.overrides, self.imports.into());
        Ok(check.run(&Model { overrides, carried, ..Model::new(self.file, self.text) }))
    }

    /// The report of a task that no worker could do: each of its verdicts is unknown.
    pub fn abandon(self, reason: String) -> Report {
        self.run(Limits::refusing(reason)).unwrap_or_default()
    }
}
