//! `tine worker`: runs the tasks of a job on a server.

use std::ffi::OsString;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::Result;
use tine_runtime::farm::{Context, Job, State, TaskError};
use tine_runtime::space::Space;

use super::farm::runner::Runner;
use super::farm::{slots_or_cores, slots_parser, worker_name};
use super::space::connect::{SpaceArgs, parse_time};
use super::{Exit, interrupt};

/// A worker may be started just before the farm that opens its job again.
const TIME_TO_REOPEN: Duration = Duration::from_secs(3);

/// Run the tasks that `tine farm --job` submits, until it closes the job
#[derive(clap::Args)]
#[command(after_help = "In the arguments {} is the task's line, as for `tine farm`. \
A worker runs only this command.

Example:
  tine worker --space redis://HOST:7400 --job primes -j 8 -- factor {}")]
pub(super) struct Args {
    #[command(flatten)]
    space: SpaceArgs,
    /// The job to work on
    #[arg(long, value_name = "NAME")]
    job: String,
    /// How many commands to run at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = slots_parser())]
    jobs: Option<usize>,
    /// End a command after this long, even if the farm allows it longer
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// When the job is closed, wait for it to be opened again
    #[arg(long)]
    stay: bool,
    /// The name that the job log gives this worker [default: HOST:PID]
    #[arg(long = "as", value_name = "NAME")]
    alias: Option<String>,
    /// The command and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let runner = Runner::new(&args.command, slots_or_cores(args.jobs), args.timeout)?;
    serve(&args, move |task, context| runner.run(task, context))
}

/// Serves the job with `function`, until it is closed or a signal comes.
fn serve<T, R>(
    args: &Args,
    function: impl Fn(T, &mut Context<'_, T, R>) -> Result<R, TaskError> + Sync,
) -> Result<Exit>
where
    T: serde::Serialize + serde::de::DeserializeOwned,
    R: serde::Serialize + serde::de::DeserializeOwned,
{
    let space = args.space.connect()?;
    let stopper = space.clone();
    let command = move || {
        let job = Job::new(&space, &args.job);
        let name = args.alias.clone().unwrap_or_else(worker_name);
        let patience = if args.stay { Duration::MAX } else { TIME_TO_REOPEN };
        while await_opening(&space, patience, || Ok(job.status()?.state == State::Closed))? {
            job.worker().name(&name).slots(slots_or_cores(args.jobs)).run(&function)?;
            if !args.stay {
                return Ok(Exit::Success);
            }
        }
        if !space.is_closed() {
            let job = &args.job;
            writeln!(io::stderr(), "tine: job `{job}` is closed; --stay waits for it to reopen")?;
        }
        Ok(Exit::Success)
    };
    interrupt::gently(move || stopper.close(), command)
}

/// Whether there is a job to serve.
fn await_opening(
    space: &Space,
    patience: Duration,
    is_closed: impl Fn() -> Result<bool>,
) -> Result<bool> {
    let began = Instant::now();
    while !space.is_closed() && began.elapsed() < patience {
        if !is_closed()? {
            return Ok(true);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(false)
}
