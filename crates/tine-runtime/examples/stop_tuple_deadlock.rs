//! The first attempt at stopping workers, which deadlocks: the built-in model
//! `supervisor-worker-deadlock`.
//!
//! A worker looks for the stop tuple and then blocks on a task. If stop arrives between the two it
//! waits for ever. That is rare by chance, so this forces the schedule that `tine check` finds.

use std::io::Write;
use std::thread;

use tine_runtime::space::{INT, Space};
use tine_runtime::{Error, Result};

const TASKS: i64 = 2;

fn supervise(space: &Space, before_stop: impl FnOnce() -> Result<()>) -> Result<()> {
    for n in 1..=TASKS {
        space.out(("task", n))?;
    }
    for _ in 1..=TASKS {
        space.in_(("result", INT))?;
    }
    before_stop()?;
    space.out(("stop",))
}

fn work(space: &Space) -> Result<()> {
    while space.rdp(("stop",))?.is_none() {
        let n = space.in_(("task", INT))?;
        space.out(("result", n * n))?;
    }
    Ok(())
}

/// The workers that would have waited for ever.
pub fn run(space: &Space) -> Result<Vec<&'static str>> {
    thread::scope(|scope| {
        let red = scope.spawn(|| work(&space.client("redWork")));
        // Stop is held back until the red worker has looked for it and gone on to wait.
        supervise(&space.client("supervisor"), || {
            while space.census("task")?.waiters == 0 {
                thread::yield_now();
            }
            Ok(())
        })?;
        // The blue worker is late, sees stop, and ends.
        let blue = work(&space.client("blueWork"));

        // Nobody is left to put a task, so only closing the space can end a wait for one.
        space.close();
        let ends = [("redWork", red.join().expect("it does not panic")), ("blueWork", blue)];
        let stuck = ends.into_iter().filter(|(_, end)| matches!(end, Err(Error::Closed)));
        Ok(stuck.map(|(name, _)| name).collect())
    })
}

fn main() -> Result<()> {
    for name in run(&Space::new())? {
        writeln!(std::io::stdout(), "deadlock: {name} waits for a task, but stop has been put")?;
    }
    Ok(())
}
