//! `tine lock`: run a command while no neighbour does.

#[cfg_attr(unix, path = "running_unix.rs")]
#[cfg_attr(not(unix), path = "running_windows.rs")]
mod running;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use tine_runtime::allocate::{RemoteAllocator, RemoteGuard};

use super::limits::parse_time;
use super::space::connect::SpaceArgs;
use super::{Exit, graph_file, interrupt};
use running::Running;

/// How often the command and the lease are looked at.
const TICK: Duration = Duration::from_millis(10);
/// How long a command has to end, once the lock is lost, before it is killed.
const TIME_TO_END: Duration = Duration::from_secs(1);

/// Run a command while no conflicting one runs, on any machine
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  printf 'backup: database disk\\nmigrate: database\\n' > jobs.graph
  tine lock --space redis://127.0.0.1:6379 --graph jobs.graph --as backup -- ./backup.sh

The command finds its fencing token in TINE_TOKEN.
Exit codes: the command's own; or 1 timed out, 2 bad usage or no server, 3 the lock was lost.")]
pub(super) struct Args {
    #[command(flatten)]
    space: SpaceArgs,
    /// Who conflicts with whom: lines of `NODE NODE`, or of `NODE: RESOURCE...`
    #[arg(long, value_name = "FILE")]
    graph: PathBuf,
    /// The node to act as
    #[arg(long = "as", value_name = "NODE")]
    node: String,
    /// Give up after waiting this long; 0 does not wait [default: never]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// The command and its arguments. No shell reads them
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let graph = graph_file::read(&args.graph)?;
    let allocator = RemoteAllocator::connect(&args.space.options()?, graph)?;
    let client = allocator.client(&args.node).with_context(|| args.graph.display().to_string())?;
    if let Some(warning) = allocator.durability().warning() {
        writeln!(io::stderr(), "warning: {warning}")?;
    }
    let is_interrupted = Arc::new(AtomicBool::new(false));
    let stop = {
        let is_interrupted = is_interrupted.clone();
        move || {
            is_interrupted.store(true, Ordering::SeqCst);
            allocator.close();
        }
    };
    let mut commands_code = None;
    let code = &mut commands_code;
    let exit = interrupt::gently(stop, move || {
        let Some(guard) = client.acquire_timeout(args.timeout.unwrap_or(Duration::MAX))? else {
            writeln!(io::stderr(), "timed out waiting for the lock of `{}`", args.node)?;
            return Ok(Exit::Failure);
        };
        let status = supervise(&args.command, &guard, &is_interrupted)?;
        if let Err(loss) = guard.release() {
            writeln!(io::stderr(), "error: {loss}")?;
            return Ok(Exit::Unknown);
        }
        *code = Some(running::exit_code(status));
        Ok(Exit::Success)
    })?;
    commands_code.map_or(Ok(exit), |code| std::process::exit(code))
}

/// Runs the command. An interruption asks it to end, and the lock is kept until it has.
fn supervise(
    words: &[OsString],
    guard: &RemoteGuard,
    is_interrupted: &AtomicBool,
) -> anyhow::Result<ExitStatus> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env("TINE_TOKEN", guard.token().to_string());
    let mut running =
        Running::start(command).with_context(|| format!("cannot run {}", words[0].display()))?;
    let (mut was_asked, mut lost_at) = (false, None);
    loop {
        if let Some(status) = running.child.try_wait()? {
            if guard.is_lost() {
                running.kill();
            }
            return Ok(status);
        }
        if guard.is_lost() && lost_at.get_or_insert_with(Instant::now).elapsed() > TIME_TO_END {
            running.kill();
        }
        if !was_asked && (lost_at.is_some() || is_interrupted.load(Ordering::SeqCst)) {
            running.ask_to_end();
            was_asked = true;
        }
        std::thread::sleep(TICK);
    }
}
