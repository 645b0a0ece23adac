//! Internal to tine: a whole table of philosophers, run in the background and open to view.

mod progress;
mod replay;
mod scheduler;
mod threads;

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub use progress::{Outcome, Tally, View};
pub use replay::{Replay, ReplayError};

use super::machine::Table;
use super::{Algorithm, Graph};
use crate::record::Recorder;
use progress::Progress;

/// Who decides which rule fires next.
#[derive(Clone, Debug)]
pub enum Schedule {
    /// A thread for each philosopher and each fork, with messages between them.
    Threads,
    Random,
    /// Every philosopher takes one step in each round.
    LockStep,
    Replay(Replay),
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub graph: Graph,
    pub algorithm: Algorithm,
    pub schedule: Schedule,
    /// For each philosopher. A replay ignores it.
    pub meals: u64,
    /// Fixes the whole run, but on threads only the coins and pauses.
    pub seed: u64,
    /// On threads, the mean time of a thought, a meal, or a reach for the second fork.
    /// Under a scheduler, the time of each visible step.
    pub pause: Duration,
    pub recorder: Option<Recorder>,
}

/// A dinner that is running or has ended. Dropping it stops it.
pub struct Dinner {
    progress: Arc<Progress>,
    host: Option<JoinHandle<()>>,
}

impl Dinner {
    pub fn start(mut plan: Plan) -> io::Result<Self> {
        const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
        plan.pause = plan.pause.min(LONGEST_PAUSE);
        let table = Table::new(plan.graph.clone(), plan.algorithm);
        if let Schedule::Threads = plan.schedule {
            threads::check_size(&table)?;
        }
        let progress = Arc::new(Progress::new(table.clone(), &plan));
        let shared = progress.clone();
        let host = thread::Builder::new().name("dinner".into()).spawn(move || {
            match &plan.schedule {
                Schedule::Threads => threads::run(table, &plan, &shared),
                Schedule::Random => scheduler::at_random(&plan, &shared),
                Schedule::LockStep => scheduler::in_lock_step(&plan, &shared),
                Schedule::Replay(replay) => scheduler::replay(replay, &plan, &shared),
            };
        })?;
        Ok(Self { progress, host: Some(host) })
    }

    pub fn view(&self) -> View {
        self.progress.view()
    }

    /// Waits for at most `timeout`, and says whether the dinner has ended.
    pub fn wait(&self, timeout: Duration) -> bool {
        self.progress.wait(timeout)
    }

    /// Waits for the end, and returns the table as it was left.
    pub fn finish(self) -> View {
        while !self.wait(Duration::from_secs(60)) {}
        self.view()
    }

    pub fn stop(&self) {
        self.progress.end(Outcome::Stopped);
    }
}

impl Drop for Dinner {
    fn drop(&mut self) {
        self.stop();
        // A panic on that thread has been printed already.
        let _ = self.host.take().map(JoinHandle::join);
    }
}
