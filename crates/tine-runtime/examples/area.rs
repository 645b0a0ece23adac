//! The area under sin on [0, π], from rectangles, by a supervisor and four workers.
//!
//! A worker whose interval is too curved for one rectangle becomes a supervisor itself, and farms
//! out the two halves. `tine demo area --adaptive` is this program, with a picture. To run it on a
//! server, put `Space::connect(url)?` in place of `Space::new()`.

use std::f64::consts::PI;
use std::io::Write;
use std::thread;

use tine_runtime::farm::{Context, Job, TaskError};
use tine_runtime::space::Space;

type Interval = (f64, f64);

/// The most by which the answer may differ from 2.
pub const TOLERANCE: f64 = 1e-5;

fn area((from, to): Interval, context: &mut Context<Interval, f64>) -> Result<f64, TaskError> {
    let (middle, width) = (from.midpoint(to), to - from);
    // A rectangle at the midpoint is out by at most width³/24 times the greatest |sin''|.
    let bend = (PI / 2.0).clamp(from, to).sin();
    if width.powi(3) / 24.0 * bend <= TOLERANCE * width / PI {
        return Ok(width * middle.sin());
    }
    let halves = context.supervise([(from, middle), (middle, to)])?;
    halves.into_iter().map(|half| Ok(half.result?)).sum()
}

pub fn run(space: &Space) -> Result<f64, TaskError> {
    let job = Job::new(space, "area");
    let quarters = (0..4).map(f64::from).map(|i| (i * PI / 4.0, (i + 1.0) * PI / 4.0));
    let outcomes = job.submit(quarters)?;
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| job.worker().run(area));
        }
        outcomes.map(|outcome| Ok(outcome?.result?)).sum()
    })
}

fn main() -> Result<(), TaskError> {
    let area = run(&Space::new())?;
    writeln!(std::io::stdout(), "area {area:.8}, error {:.1e}", (area - 2.0).abs())?;
    Ok(())
}
