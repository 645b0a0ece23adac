//! Running one line's command: what `tine farm` and `tine worker` do for each task.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tine_runtime::farm::{Context, Job, TaskError};

use super::Halt;
use super::command::{CommandArgs, CommandTemplate};
use super::output::{Capture, Output, Spill};
use super::process::{Launcher, signal_of};

/// How often a running command is looked at, to see whether it should be ended.
const TICK: Duration = Duration::from_millis(50);

pub(crate) type CommandJob = Job<Task, Run>;

/// One line of input.
#[derive(Serialize, Deserialize)]
pub(crate) struct Task {
    pub(super) number: u64,
    pub(super) input: ByteBuf,
    pub(super) timeout: Option<Duration>,
}

/// The last run of a task's command.
#[derive(Serialize, Deserialize)]
pub(crate) struct Run {
    pub(super) ending: Ending,
    pub(super) time: Duration,
    pub(super) stdout: Output,
    pub(super) stderr: Output,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) enum Ending {
    Exit(i32),
    Signal(i32),
    TimedOut,
    Fault(String),
    /// Not run, or cut short, by `--halt`.
    Halted,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => write!(f, "killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Fault(fault) => f.write_str(fault),
            Self::Halted => f.write_str("halted"),
        }
    }
}

pub(crate) struct Runner {
    command: CommandTemplate,
    launcher: Launcher,
    timeout: Option<Duration>,
    /// What only a worker in its supervisor's own process can have.
    spill: Option<Arc<Spill>>,
    halt: Option<Halt>,
    failures: AtomicU64,
}

impl Runner {
    pub fn new(
        command: &CommandArgs,
        slots: usize,
        timeout: Option<Duration>,
    ) -> anyhow::Result<Self> {
        let (command, launcher) = (CommandTemplate::parse(command)?, Launcher::new(slots)?);
        Ok(Self {
            command,
            launcher,
            timeout,
            spill: None,
            halt: None,
            failures: AtomicU64::new(0),
        })
    }

    pub(super) fn beside_supervisor(self, spill: Arc<Spill>, halt: Option<Halt>) -> Self {
        Self { spill: Some(spill), halt, ..self }
    }

    /// A failure is a result like any other once no retry is left, so that its output is printed.
    pub fn run(&self, task: Task, context: &Context<'_, Task, Run>) -> Result<Run, TaskError> {
        let began = Instant::now();
        let mut sinks = [(); 2].map(|()| Capture::new(self.spill.as_deref()));
        let ending = match self.halted() {
            Some(_) => Ending::Halted,
            None => self.execute(&task, context, &mut sinks),
        };
        let has_failed = !matches!(ending, Ending::Exit(0) | Ending::Halted);
        if ending != Ending::Exit(0) && context.is_cancelled() {
            return Err("cancelled".into());
        }
        if has_failed && context.retries_left() > 0 {
            return Err(ending.to_string().into());
        }
        self.failures.fetch_add(has_failed.into(), Ordering::SeqCst);
        let [stdout, stderr] = sinks.map(Capture::keep);
        Ok(Run { ending, time: began.elapsed(), stdout, stderr })
    }

    fn halted(&self) -> Option<Halt> {
        self.halt.filter(|halt| self.failures.load(Ordering::SeqCst) >= halt.failures)
    }

    fn execute(
        &self,
        task: &Task,
        context: &Context<'_, Task, Run>,
        sinks: &mut [Capture<'_>; 2],
    ) -> Ending {
        let mut command = self.command.fill(task.number, &task.input);
        command.env("TINE_TASK", task.number.to_string());
        command.env("TINE_ATTEMPT", context.attempt().to_string());
        command.env("TINE_TOKEN", context.token().to_string());
        let timeout = self.timeout.into_iter().chain(task.timeout).min().unwrap_or(Duration::MAX);
        let began = Instant::now();
        let mut process = match self.launcher.launch(command) {
            Ok(process) => process,
            Err(error) => return Ending::Fault(format!("cannot start the command: {error}")),
        };
        let ending = loop {
            match process.advance(sinks, timeout.saturating_sub(began.elapsed()).min(TICK)) {
                Ok(Some(status)) => {
                    let exit = Ending::Exit(status.code().unwrap_or(-1));
                    return signal_of(status).map_or(exit, Ending::Signal);
                }
                Err(error) => break Ending::Fault(format!("cannot keep its output: {error}")),
                Ok(None) if began.elapsed() >= timeout => break Ending::TimedOut,
                Ok(None) if context.is_cancelled() => break Ending::Halted,
                Ok(None) if self.halted().is_some_and(|halt| halt.now) => break Ending::Halted,
                Ok(None) => {}
            }
        };
        process.end(sinks);
        ending
    }
}
