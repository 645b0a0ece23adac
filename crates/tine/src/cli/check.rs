//! `tine check`: verdicts with evidence.

use std::path::PathBuf;

use super::engine::EngineArg;
use super::input::{Defines, Rejected};
use super::limits::{LimitArgs, interruption, showing_progress};
use super::{Exit, output};
use crate::render::{self, Colour};
use crate::{Check, Fairness, Kind, Report, Verdict};

/// Look for deadlocks and for violations of safety, progress and asserts, and explain them
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tine check table.lts
  tine check table.lts -D N=5 --target DINERS --only deadlock
  tine check table.lts --fairness all --optional 'phil[1..3].sitdown'

Exit codes: 0 all hold, 1 a violation, 2 a bad model or bad usage, 3 unknown.")]
pub(super) struct Args {
    /// FSP models; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A composite or process, such as DINERS or 'DINERS(8)' [default: each composite that no other uses]
    #[arg(long = "target", value_name = "NAME")]
    targets: Vec<String>,
    #[command(flatten)]
    defines: Defines,
    /// Only these kinds of property. Naming progress turns on the default progress property
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    only: Vec<Only>,
    /// Only this assert, progress property or `property` process
    #[arg(long = "property", value_name = "NAME")]
    properties: Vec<String>,
    /// Find a run that satisfies this assert
    #[arg(long = "witness", value_name = "NAME")]
    witnesses: Vec<String>,
    /// Which runs a liveness assert must be true of [default: choice]
    #[arg(long, value_name = "MODE", value_delimiter = ',')]
    fairness: Vec<Mode>,
    /// Actions that fairness never forces; ranges and sets are allowed
    #[arg(long, value_name = "LABEL")]
    optional: Vec<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    engine: EngineArg,
    /// Use no partial-order reduction. With `--engine explicit`, every state is then visited
    #[arg(long)]
    no_reduce: bool,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Only {
    Deadlock,
    Error,
    /// Both deadlock and error
    Safety,
    Progress,
    Assert,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    /// Every run
    None,
    /// A process that stays enabled moves
    Weak,
    /// A process that is enabled again and again moves
    Strong,
    /// With probability 1: random coins against a weakly fair scheduler
    Probabilistic,
    /// With probability 1: every choice is random, as in LTSA
    Choice,
    /// A table of all five
    All,
}

impl Mode {
    fn fairness(self) -> &'static [Fairness] {
        match self {
            Mode::None => &[Fairness::None],
            Mode::Weak => &[Fairness::Weak],
            Mode::Strong => &[Fairness::Strong],
            Mode::Probabilistic => &[Fairness::Probabilistic],
            Mode::Choice => &[Fairness::Choice],
            Mode::All => Fairness::ALL,
        }
    }
}

impl Only {
    fn kinds(self) -> &'static [Kind] {
        match self {
            Only::Deadlock => &[Kind::Deadlock],
            Only::Error => &[Kind::Error],
            Only::Safety => &[Kind::Deadlock, Kind::Error],
            Only::Progress => &[Kind::Progress],
            Only::Assert => &[Kind::Assert],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Args {
    fn check(&self) -> Check {
        let check = Check::new().engine(self.engine.engine()).reduce(!self.no_reduce);
        let check = self.targets.iter().fold(check, Check::target);
        let check =
            self.only.iter().flat_map(|only| only.kinds()).copied().fold(check, Check::only);
        let modes = self.fairness.iter().flat_map(|mode| mode.fairness()).copied();
        let check = self.optional.iter().fold(modes.fold(check, Check::fairness), Check::optional);
        let check = self.witnesses.iter().fold(check, Check::witness);
        self.properties.iter().fold(check, Check::property)
    }
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let limits = args.limits.limits().cancel_on(interruption()?);
    let check = args.check().limits(limits.clone());
    let mut whole = Report::default();
    for file in &args.files {
        let report = match args.defines.open(file) {
            Ok(model) => showing_progress(&limits, model.name(), || check.run(&model)),
            Err(Rejected(diagnostics)) => Report { diagnostics, ..Report::default() },
        };
        if args.format == Format::Text {
            output::warn(&report.diagnostics);
            let gap = if whole.results.is_empty() || report.results.is_empty() { "" } else { "\n" };
            output::print(&format!(
                "{gap}{}",
                render::results(&report, Colour::On, args.files.len() > 1)
            ))?;
        }
        whole.append(report);
    }
    if args.format == Format::Json {
        output::print_data(&whole.to_json())?;
    }
    Ok(exit(&whole))
}

fn exit(report: &Report) -> Exit {
    match report.verdict() {
        _ if report.has_errors() => Exit::BadInput,
        Verdict::Violated => Exit::Failure,
        Verdict::Unknown => Exit::Unknown,
        Verdict::Holds => Exit::Success,
    }
}
