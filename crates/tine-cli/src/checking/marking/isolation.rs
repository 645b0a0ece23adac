//! Marks one submission in another process, so that a crash, a lack of memory or a loop that
//! ignores the time-out costs only that submission.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tine_core::{Marking, text};
use tine_host::Limits;
use tine_lts::Limit;
use tine_report::{Diagnostic, Report};

use super::submissions::Submission;
use crate::Exit;
use crate::limits::interruption;

/// The hidden command that calls [`serve`].
const COMMAND: &str = "mark-submission";
/// How long the process has to report what it knows, once it should have stopped.
const GRACE: Duration = Duration::from_secs(5);
const POLLING_PERIOD: Duration = Duration::from_millis(50);
const MAX_REPORT_BYTES: u64 = 32 << 20;

/// What the process reads from its standard input. Paths need not be text, so they are its
/// arguments.
#[derive(Serialize, Deserialize)]
pub(super) struct Task<'a> {
    marking: Cow<'a, Marking>,
    overrides: Vec<(String, String)>,
    threads: Option<usize>,
    memory: Option<u64>,
    time: Option<Duration>,
    has_own_folder: bool,
}

impl<'a> Task<'a> {
    pub fn new(marking: &'a Marking, overrides: Vec<(String, String)>, limits: &Limits) -> Self {
        let Limits { threads, memory, time, .. } = *limits;
        let marking = Cow::Borrowed(marking);
        Task { marking, overrides, threads, memory, time, has_own_folder: false }
    }

    pub fn run(
        mut self,
        submission: &Submission,
        private: &[PathBuf],
        stop: &AtomicBool,
    ) -> Report {
        self.has_own_folder = submission.has_own_folder;
        let command = std::env::current_exe().map(Command::new).map(|mut command| {
            command.args([COMMAND, "--"]).arg(&submission.path).args(private);
            command
        });
        let report = command.map_err(failed).and_then(|command| {
            let input = serde_json::to_vec(&self).expect("every key is a string");
            let output =
                output_of(command, input, self.time.map(|it| it.saturating_add(GRACE)), stop)?;
            serde_json::from_slice(&output).map_err(failed)
        });
        let file = tine_files::name_of(&submission.path);
        report.unwrap_or_else(|limit| self.marking.unknown(&file, limit))
    }
}

fn failed(why: impl std::fmt::Display) -> Limit {
    Limit::NoWorker(format!("the process that marked it failed: {why}"))
}

/// The standard output of a command that succeeds in time. Any other is killed.
fn output_of(
    mut command: Command,
    input: Vec<u8>,
    time: Option<Duration>,
    stop: &AtomicBool,
) -> Result<Vec<u8>, Limit> {
    if stop.load(Ordering::Relaxed) {
        return Err(Limit::Interrupted);
    }
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failed)?;
    let output = read_in_time(&mut child, input, time, stop);
    if output.is_err() {
        // It may have ended already.
        let _ = child.kill();
    }
    let status = child.wait().map_err(failed)?;
    output.and_then(|bytes| if status.success() { Ok(bytes) } else { Err(failed(status)) })
}

fn read_in_time(
    child: &mut Child,
    input: Vec<u8>,
    time: Option<Duration>,
    stop: &AtomicBool,
) -> Result<Vec<u8>, Limit> {
    let (mut to, from) = child.stdin.take().zip(child.stdout.take()).expect("both are pipes");
    let (sender, receiver) = mpsc::channel();
    let exchange = move || {
        // If the process has ended, its status says why.
        let _ = to.write_all(&input);
        drop(to);
        sender.send(text::read_bytes(from, MAX_REPORT_BYTES))
    };
    std::thread::Builder::new().spawn(exchange).map_err(failed)?;
    let (started, mut stopped) = (Instant::now(), None);
    loop {
        match receiver.recv_timeout(POLLING_PERIOD) {
            Ok(output) => return output.map_err(|error| failed(format!("its report: {error}"))),
            Err(RecvTimeoutError::Disconnected) => return Err(failed("it gave no report")),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if time.is_some_and(|time| started.elapsed() > time) {
            return Err(Limit::Time);
        }
        if stop.load(Ordering::Relaxed)
            && stopped.get_or_insert_with(Instant::now).elapsed() > GRACE
        {
            return Err(Limit::Interrupted);
        }
    }
}

/// The other end of [`Task::run`].
pub(crate) fn serve(path: PathBuf, private: Vec<PathBuf>) -> anyhow::Result<Exit> {
    let task: Task = serde_json::from_reader(io::stdin().lock())?;
    let mut limits = Limits::new().cancel_on(interruption()?);
    (limits.threads, limits.memory, limits.time) = (task.threads, task.memory, task.time);
    let submission = Submission { path, has_own_folder: task.has_own_folder };
    let report = match submission.open(private) {
        Ok(model) => {
            task.marking.mark(&model.with_overrides(task.overrides), limits.start().budget())
        }
        Err(error) => {
            let file = tine_files::name_of(&submission.path);
            let unread = Diagnostic::usage(Some(&file), format!("cannot read it: {error}"));
            Report { diagnostics: vec![unread], ..Report::default() }
        }
    };
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, &report).map_err(io::Error::from)?;
    out.flush()?;
    Ok(Exit::Success)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn outcome(script: &str, time: Option<Duration>) -> Result<Vec<u8>, String> {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        output_of(command, b"task".to_vec(), time, &AtomicBool::new(false))
            .map_err(|it| it.to_string())
    }

    #[test]
    fn a_process_that_crashes_hangs_or_says_too_much_is_given_up() {
        assert_eq!(outcome("cat", None), Ok(b"task".to_vec()));
        assert!(outcome("echo half; exit 101", None).unwrap_err().contains("101"));
        assert!(outcome("kill -KILL $$", None).unwrap_err().contains("SIGKILL"));
        assert!(outcome("exec yes", None).unwrap_err().contains("larger than the limit"));
        assert_eq!(outcome("exec sleep 1000", Some(Duration::ZERO)), Err("out of time".into()));
    }
}
