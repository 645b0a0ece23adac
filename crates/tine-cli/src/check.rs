//! `tine check`: verdicts with evidence.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tine_core::Request;
use tine_logic::Fairness;
use tine_report::PropertyKind;

use crate::Exit;
use crate::checking::marking::MarkingArgs;
use crate::checking::remote::{DEFAULT_JOB, LEASE};
use crate::checking::{Batch, Format};
use crate::engine::EngineArg;
use crate::input::Defines;
use crate::limits::LimitArgs;
use crate::space::connect::{DEFAULT_SPACE, SpaceArgs};

/// Look for deadlocks and for violations of safety, progress and asserts, and explain them
#[derive(clap::Args)]
#[command(after_help = "\
Exit codes: 0 all hold, 1 a violation, 2 a bad model or bad usage, 3 unknown.

Examples:
  tine check table.lts
  tine check table.lts -D N=5 --target DINERS --only deadlock
  tine check table.lts -D N=2..8
  tine check table.lts -D N=2,3,10
  tine check models/ --timeout 10s --format junit
  tine check submissions/ --with rubric.lts --format csv
  tine check table.lts --fairness all --optional 'phil[1..3].sitdown'")]
pub(crate) struct Args {
    /// FSP models, or folders of them; `-` is standard input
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
    /// Only this assert, progress property or `property` process, and any other kind that --only names
    #[arg(long = "property", value_name = "NAME")]
    properties: Vec<String>,
    /// Find a run that satisfies this assert
    #[arg(long = "witness", value_name = "NAME")]
    witnesses: Vec<String>,
    /// Which runs a liveness assert must be true of [default: choice, or none if the file has `fair` or `assume`]
    #[arg(long, value_name = "MODE", value_delimiter = ',')]
    fairness: Vec<Mode>,
    /// Actions that fairness never forces; ranges and sets are allowed
    #[arg(long, value_name = "LABEL")]
    optional: Vec<String>,
    /// Check the verdicts that the model's `// tine: expect` comments give, and fail if one differs
    #[arg(long, conflicts_with_all = ["only", "properties", "witnesses", "fairness"])]
    expect: bool,
    /// Treat warnings as errors
    #[arg(long)]
    deny_warnings: bool,
    /// Check again whenever a model changes
    #[arg(long)]
    watch: bool,
    /// Leave the work to each `tine worker --check` on this Redis or Valkey server
    #[arg(long, value_name = "URL")]
    space: Option<String>,
    /// Which of the server's spaces [default: default]
    #[arg(long, value_name = "NAME", requires = "space")]
    space_name: Option<String>,
    /// The job that the workers serve [default: check]
    #[arg(long, value_name = "NAME", requires = "space")]
    job: Option<String>,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    engine: EngineArg,
    /// Use no partial-order reduction and no symmetry. With `--engine explicit`, every state is then visited
    #[arg(long)]
    no_reduce: bool,
    /// Search only the runs of at most this many steps, breadth-first. What lies deeper is unknown
    #[arg(long, value_name = "STEPS")]
    max_depth: Option<usize>,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    marking: MarkingArgs,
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
pub(crate) enum Mode {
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
    /// For a command that shows one run, and so cannot take `all`.
    pub fn single() -> impl TypedValueParser<Value = Mode> {
        let modes = Mode::value_variants().iter().filter(|mode| !matches!(mode, Mode::All));
        PossibleValuesParser::new(modes.filter_map(Mode::to_possible_value))
            .try_map(|name| Mode::from_str(&name, false))
    }

    pub fn fairness(self) -> &'static [Fairness] {
        match self {
            Mode::None => &[Fairness::None],
            Mode::Weak => &[Fairness::Weak],
            Mode::Strong => &[Fairness::Strong],
            Mode::Probabilistic => &[Fairness::Probabilistic],
            Mode::Choice => &[Fairness::Choice],
            Mode::All => &Fairness::ALL,
        }
    }
}

impl Only {
    fn kinds(self) -> &'static [PropertyKind] {
        match self {
            Only::Deadlock => &[PropertyKind::Deadlock],
            Only::Error => &[PropertyKind::Error],
            Only::Safety => &[PropertyKind::Deadlock, PropertyKind::Error],
            Only::Progress => &[PropertyKind::Progress],
            Only::Assert => &[PropertyKind::Assert],
        }
    }
}

impl Args {
    fn request(&self) -> Request {
        Request {
            targets: self.targets.clone(),
            kinds: self.only.iter().flat_map(|only| only.kinds()).copied().collect(),
            properties: self.properties.clone(),
            witnesses: self.witnesses.clone(),
            fairness: self.fairness.iter().flat_map(|mode| mode.fairness()).copied().collect(),
            optional: self.optional.clone(),
            engine: self.engine.engine(),
            unreduced: self.no_reduce,
            max_depth: self.max_depth,
            expect: self.expect,
            ..Request::default()
        }
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let connect = |url: &String| {
        let name = args.space_name.clone().unwrap_or_else(|| DEFAULT_SPACE.to_owned());
        SpaceArgs { url: Some(url.clone()), name, lease: LEASE }.connect()
    };
    let space = args.space.as_ref().map(connect).transpose()?;
    let batch = Batch {
        files: &args.files,
        defines: &args.defines,
        request: args.request(),
        limits: args.limits.limits(),
        format: args.format,
        deny_warnings: args.deny_warnings,
        is_marking: args.marking.is_asked(),
        farm: space.map(|space| (space, args.job.as_deref().unwrap_or(DEFAULT_JOB))),
    };
    if args.marking.is_asked() {
        return batch.mark(&args.marking);
    }
    if args.watch { batch.watch() } else { batch.run() }
}
