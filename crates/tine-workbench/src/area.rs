//! The area under a curve, farmed out by the runtime and watched by the page.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tine_demos::area::{AreaJob, Curve, Event, Plan, Rectangle, compute};
use tine_requests::{Answer, Refusal, within};
use tine_runtime::space::Space;

use crate::Workbench;

const JOB: &str = "area";
const TOLERANCE: f64 = 1e-3;
const CURVE_POINTS: u32 = 200;

/// A running computation. Dropping it stops it.
pub(crate) struct Farm {
    /// Closing this handle stops the supervisor, which then stops the workers.
    supervisor: Space,
    /// The same job through another handle, to count the tasks that are waiting.
    status_job: AreaJob,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Serialize)]
struct Progress {
    /// The interval that each worker is working on.
    workers: Vec<Option<(f64, f64)>>,
    /// In the order in which they were finished.
    rectangles: Vec<Rectangle>,
    outcome: Option<Value>,
}

#[derive(Deserialize)]
pub(crate) struct Start {
    curve: Curve,
    workers: usize,
    intervals: u32,
    adaptive: bool,
    /// In milliseconds.
    pause: u64,
}

#[derive(Deserialize)]
pub(crate) struct Watch {
    run: u64,
    stop: bool,
}

pub(crate) fn start(workbench: &Workbench, request: Start) -> Answer {
    let (curve, count) = (request.curve, within("the workers", request.workers, 1..=7)?);
    let plan = Plan {
        curve,
        intervals: within("the tasks", request.intervals, 1..=200)?,
        tolerance: request.adaptive.then_some(TOLERANCE),
        pause: Duration::from_millis(within("the pause", request.pause, 1..=5000)?),
    };
    let space = Space::new();
    let (supervisor, status_job) = (space.client("supervisor"), AreaJob::new(&space, JOB));
    let job = AreaJob::new(&supervisor, JOB);
    let workers: Vec<_> = (0..count).map(|_| space.client("")).collect();
    let progress = Progress { workers: vec![None; count], rectangles: Vec::new(), outcome: None };
    let progress = Arc::new(Mutex::new(progress));
    let (shared, handle) = (progress.clone(), supervisor.clone());
    let supervise = move || {
        let area = compute(plan, &job, JOB, &workers, &|event| shared.lock().note(event));
        shared.lock().outcome = Some(match area {
            Ok(area) => json!({ "area": area.total(), "error": area.error(), "tasks": area.tasks }),
            Err(_) if handle.is_closed() => json!("stopped"),
            Err(error) => json!({ "failed": format!("{error:#}") }),
        });
    };
    std::thread::Builder::new().spawn(supervise).map_err(Refusal::new)?;

    let (left, right) = curve.domain();
    let xs =
        (0..=CURVE_POINTS).map(|i| left + (right - left) * f64::from(i) / f64::from(CURVE_POINTS));
    Ok(json!({
        "run": workbench.farms.put(Farm { supervisor, status_job, progress }),
        "title": curve.title(),
        "exact": curve.exact_area(),
        "points": xs.map(|x| json!([x, curve.at(x)])).collect::<Value>(),
    }))
}

pub(crate) fn watch(workbench: &Workbench, request: Watch) -> Answer {
    let farm = workbench.farms.get(request.run)?;
    if request.stop {
        farm.supervisor.close();
    }
    let mut view = json!(*farm.progress.lock());
    view["bag"] = farm.status_job.status().map_err(Refusal::new)?.waiting.into();
    Ok(view)
}

impl Progress {
    fn note(&mut self, event: Event) {
        match event {
            Event::Begun { worker, from, to } => self.workers[worker] = Some((from, to)),
            Event::Covered(rectangle) => {
                self.workers[rectangle.worker] = None;
                self.rectangles.push(rectangle);
            }
        }
    }
}

impl Drop for Farm {
    fn drop(&mut self) {
        self.supervisor.close();
    }
}
