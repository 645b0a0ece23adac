//! `tine conform`: checks that a recorded run is a run of the model.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use tine_core::{ActionChoice, Conform, Conformance};
use tine_host::Limits;
use tine_report::{Colour, Diagnostic, Verdict};

use crate::input::{Defines, Rejected, name_of};
use crate::limits::{BoundArgs, interruption};
use crate::{Exit, junit, output, trace_source};

/// Hold a recorded run to a model
#[derive(clap::Args)]
#[command(after_help = "\
Exit codes: 0 it conforms, 1 rejected or violated, 2 a bad model, trace or usage, 3 unknown.

Examples:
  tine demo dine --algorithm hygienic -n 5 --record run.jsonl
  tine example hygienic | tine conform - run.jsonl -D N=5")]
pub(crate) struct Args {
    /// An FSP model; `-` is standard input
    file: PathBuf,
    /// JSON lines, one label to a line, or a trace as LTSA or `tine check` prints it; `-` is
    /// standard input
    trace: PathBuf,
    /// A composite or process [default: the composite that no other uses]
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    #[command(flatten)]
    defines: Defines,
    /// Observe only these actions; ranges, sets and prefixes are allowed [default: what the trace's
    /// header says, or else the whole alphabet]
    #[arg(long, value_name = "LABEL")]
    observed: Vec<String>,
    /// Let the model do these actions with no event, and pass over events of theirs
    #[arg(long, value_name = "LABEL")]
    unobserved: Vec<String>,
    /// Pass over these events, which the model need not have
    #[arg(long, value_name = "LABEL")]
    ignore: Vec<String>,
    /// Of the asserts, monitor only this one; `property` processes always watch [default: every
    /// safety assert]
    #[arg(long = "property", value_name = "NAME")]
    asserts: Vec<String>,
    /// Monitor no assert
    #[arg(long, conflicts_with = "asserts")]
    no_asserts: bool,
    /// Accept a trace with no trailer, as the start of a run
    #[arg(long)]
    prefix: bool,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Give up, with "unknown", if one event leads through more states
    #[arg(long, value_name = "N", default_value_t = Conform::MAX_STATES, help_heading = "Limits")]
    max_states: usize,
    #[command(flatten)]
    limits: BoundArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let started = Instant::now();
    let limits = args.limits.limits().cancel_on(interruption()?);
    let conformance =
        judge(&args, &limits).unwrap_or_else(|Rejected(errors)| Conformance::failed(errors));
    match args.format {
        Format::Text => {
            output::warn(&conformance.diagnostics);
            output::print(&conformance.text(Colour::On))?;
        }
        Format::Json => output::print_data(&conformance.to_json())?,
        Format::Junit => junit::write(
            std::io::stdout().lock(),
            &[suite(&args, &conformance, started.elapsed())],
        )?,
    }
    Ok(match conformance.verdict() {
        _ if conformance.has_errors() => Exit::BadInput,
        Verdict::Holds => Exit::Success,
        Verdict::Violated => Exit::Failure,
        Verdict::Unknown => Exit::Unknown,
    })
}

fn suite<'a>(args: &Args, conformance: &'a Conformance, time: Duration) -> junit::Suite<'a> {
    let explain = || {
        let text = conformance.text(Colour::Off);
        // The line under the heading has the sign, and then the verdict in words.
        let headline = text.lines().nth(1).and_then(|line| line.trim_start().split_once(' '));
        (headline.map_or("", |(_sign, words)| words.trim_start()).to_owned(), text.clone())
    };
    let name = format!("conform {}", name_of(&args.trace));
    let case = |target| junit::Case::new(target, name, conformance.verdict(), explain);
    junit::Suite {
        title: name_of(&args.file),
        time: Some(time),
        diagnostics: &conformance.diagnostics,
        notes: conformance.notes().collect(),
        cases: conformance.target().map(case).into_iter().collect(),
    }
}

fn judge(args: &Args, limits: &Limits) -> Result<Conformance, Rejected> {
    let misuse =
        |file: Option<&str>, message: String| Rejected(vec![Diagnostic::usage(file, message)]);
    if args.file == *"-" && args.trace == *"-" {
        return Err(misuse(None, "the model and the trace cannot both be standard input".into()));
    }
    let conform = Conform {
        target: args.target.clone(),
        actions: ActionChoice {
            observed: args.observed.clone(),
            unobserved: args.unobserved.clone(),
            ignored: args.ignore.clone(),
        },
        asserts: (args.no_asserts || !args.asserts.is_empty()).then(|| args.asserts.clone()),
        accepts_prefix: args.prefix,
        max_states: args.max_states,
        trace_name: name_of(&args.trace),
    };
    let model = args.defines.open(&args.file)?;
    let mut trace = trace_source::open(&args.trace, limits)
        .map_err(|error| misuse(Some(&conform.trace_name), format!("cannot read it: {error}")))?;
    Ok(conform.run(&model, &mut trace, limits.start().budget()))
}
