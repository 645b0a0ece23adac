//! The philosophers' table, run by the runtime and watched by the page.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tine_requests::{Answer, Refusal, within};
use tine_runtime::allocate::dinner::{Dinner, Plan, Schedule};
use tine_runtime::allocate::{Algorithm, Graph};

use crate::Workbench;

#[derive(Deserialize)]
pub(crate) struct Start {
    algorithm: String,
    schedule: ScheduleName,
    size: usize,
    meals: u64,
    /// In milliseconds.
    pause: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum ScheduleName {
    Threads,
    Random,
    LockStep,
}

#[derive(Deserialize)]
pub(crate) struct Watch {
    run: u64,
    stop: bool,
}

pub(crate) fn start(workbench: &Workbench, request: Start) -> Answer {
    let algorithm = Algorithm::ALL.iter().find(|it| it.name() == request.algorithm);
    let plan = Plan {
        graph: Graph::ring(within("the seats", request.size, 2..=12)?).map_err(Refusal::new)?,
        algorithm: *algorithm.ok_or_else(|| Refusal::new("there is no such algorithm"))?,
        schedule: match request.schedule {
            ScheduleName::Threads => Schedule::Threads,
            ScheduleName::Random => Schedule::Random,
            ScheduleName::LockStep => Schedule::LockStep,
        },
        meals: within("the meals", request.meals, 1..=1000)?,
        seed: fastrand::u64(..),
        pause: Duration::from_millis(within("the pause", request.pause, 1..=5000)?),
        recorder: None,
    };
    Ok(json!({ "run": workbench.dinners.put(Dinner::start(plan).map_err(Refusal::new)?) }))
}

pub(crate) fn watch(workbench: &Workbench, request: Watch) -> Answer {
    let dinner = workbench.dinners.get(request.run)?;
    if request.stop {
        dinner.stop();
    }
    Ok(json!(dinner.view()))
}
