//! `tine show`: the size and alphabet of a target.

use std::path::PathBuf;

use serde::Serialize;
use tine_check::Settings;
use tine_compile::Failure;

use super::engine::EngineArg;
use super::input::{Defines, Rejected};
use super::limits::{LimitArgs, interruption, showing_progress};
use super::{Exit, output};
use crate::Model;
use crate::render::{Colour, Page, Tone, counted};
use crate::report::{self, Report};

/// Print a target's states, transitions and alphabet
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tine show table.lts --target FORK")]
pub(super) struct Args {
    /// An FSP model; `-` is standard input
    file: PathBuf,
    /// A composite or process, such as DINERS or 'DINERS(8)' [default: each composite that no other uses]
    #[arg(long = "target", value_name = "NAME")]
    targets: Vec<String>,
    #[command(flatten)]
    defines: Defines,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    engine: EngineArg,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Default, Serialize)]
struct Shown {
    name: String,
    /// `None` if a limit was met, which `reason` names.
    states: Option<String>,
    transitions: Option<String>,
    alphabet: Vec<String>,
    engine: Option<&'static str>,
    reason: Option<String>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let limits = args.limits.limits().cancel_on(interruption()?);
    let mut faults = Report::default();
    let targets = match args.defines.open(&args.file) {
        Ok(model) => showing_progress(&limits, model.name(), || {
            measure_all(
                &model,
                &args,
                args.engine.engine().settings(limits.start().budget()),
                &mut faults,
            )
        }),
        Err(Rejected(diagnostics)) => {
            faults.diagnose(diagnostics);
            Vec::new()
        }
    };
    if args.format == Format::Json {
        let body = serde_json::json!({ "diagnostics": faults.diagnostics, "targets": targets });
        output::print_data(&report::to_json(&body))?;
    } else {
        output::warn(&faults.diagnostics);
        output::print(&draw(&targets))?;
    }
    Ok(match targets.iter().any(|target| target.reason.is_some()) {
        _ if faults.has_errors() => Exit::BadInput,
        true => Exit::Unknown,
        false => Exit::Success,
    })
}

fn measure_all(model: &Model, args: &Args, settings: Settings, faults: &mut Report) -> Vec<Shown> {
    let compiled = model.compile();
    faults.diagnose(model.locate(compiled.diagnostics()));
    let names = compiled.select(&args.targets).map(|selection| selection.targets).unwrap_or_else(
        |failure| {
            faults.diagnose(model.diagnose(failure).unwrap_or_default());
            Vec::new()
        },
    );
    let mut targets = Vec::new();
    for name in names {
        let mut shown = Shown { name, ..Shown::default() };
        let measured = compiled.target(&shown.name, settings.budget).and_then(|target| {
            faults.diagnose(model.locate(&target.warnings));
            shown.alphabet = target.network.alphabet().iter().map(ToString::to_string).collect();
            let network = target.finished(settings.budget)?;
            tine_check::count(&network, settings).map_err(Failure::from)
        });
        match measured.map_err(|failure| model.diagnose(failure)) {
            Ok(size) => {
                shown.states = Some(size.states.to_string());
                shown.transitions = Some(size.transitions.to_string());
                shown.engine = Some(size.engine.name());
            }
            Err(Err(limit)) => shown.reason = Some(limit.to_string()),
            Err(Ok(diagnostics)) => {
                faults.diagnose(diagnostics);
                continue;
            }
        }
        targets.push(shown);
    }
    targets
}

fn draw(targets: &[Shown]) -> String {
    let mut page = Page::new(Colour::On);
    for target in targets {
        page.put(Tone::Strong, &target.name).line(match (&target.states, &target.transitions) {
            (Some(states), Some(transitions)) => {
                format!("  {}, {}", counted(states, "state"), counted(transitions, "transition"))
            }
            _ => format!("  size unknown, {}", target.reason.as_deref().unwrap_or_default()),
        });
        page.line(format!("  alphabet: {{{}}}", target.alphabet.join(", ")));
    }
    page.finish()
}
