//! Internal to tine: the program. Each command has a module, a variant of `Command` and a line in
//! [`main`].

mod check;
mod checking;
mod compare;
mod completions;
mod conform;
mod demo;
mod draw;
mod engine;
mod example;
mod exit;
mod export;
mod farm;
mod fmt;
mod graph_file;
mod input;
mod interrupt;
mod junit;
mod limits;
mod lock;
mod lsp;
mod odds;
mod output;
#[cfg(unix)]
mod process;
mod replay;
mod run;
mod show;
mod space;
mod subject;
#[cfg(test)]
mod tests;
mod trace_file;
mod trace_source;
mod ui;
mod worker;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};
use tine_report::{Diagnostic, Report};

use exit::Exit;
pub use tine_demos::Example;

/// Check FSP models, run the designs that they describe, and hold real runs to them
#[derive(Parser)]
#[command(name = "tine", version, max_term_width = 100)]
#[command(after_help = "Examples:
  tine example naive > dinner.lts
  tine check dinner.lts
  tine ui dinner.lts")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to colour the output; NO_COLOR is obeyed too
    #[arg(
        long,
        alias = "colour",
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Output"
    )]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Odds(odds::Args),
    Show(show::Args),
    Conform(conform::Args),
    Fmt(fmt::Args),
    Lsp(lsp::Args),
    Run(run::Args),
    Draw(draw::Args),
    Export(export::Args),
    Compare(compare::Args),
    Ui(ui::Args),
    Example(example::Args),
    Space(space::Args),
    Farm(farm::Args),
    Worker(worker::Args),
    Lock(lock::Args),
    Demo(demo::Args),
    Completions(completions::Args),
    #[command(hide = true)]
    MarkSubmission {
        file: PathBuf,
        private: Vec<PathBuf>,
    },
    #[cfg(unix)]
    #[command(hide = true)]
    Watchdog,
}

/// `examples` are the models that ship inside the program.
pub fn main(examples: &'static [Example]) -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| exit_with_usage(error));
    output::choose_colour(cli.color);
    output::survive_file_size_limit();
    let outcome = match cli.command {
        Command::Check(args) => check::run(args),
        Command::Odds(args) => odds::run(args),
        Command::Show(args) => show::run(args),
        Command::Conform(args) => conform::run(args),
        Command::Fmt(args) => fmt::run(args),
        Command::Lsp(args) => lsp::run(args),
        Command::Run(args) => run::run(args),
        Command::Draw(args) => draw::run(args),
        Command::Export(args) => export::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Ui(args) => ui::run(args, examples),
        Command::Example(args) => example::run(args, examples),
        Command::Space(args) => space::run(args),
        Command::Farm(args) => farm::run(args),
        Command::Worker(args) => worker::run(args),
        Command::Lock(args) => lock::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Completions(args) => completions::run(args),
        Command::MarkSubmission { file, private } => checking::marking::serve(file, private),
        #[cfg(unix)]
        Command::Watchdog => process::watchdog::run(),
    };
    outcome.unwrap_or_else(|error| report_error(&error)).into()
}

/// A script that asks for JSON gets it even when its other arguments are wrong.
fn exit_with_usage(error: clap::Error) -> ! {
    let arguments: Vec<_> = std::env::args_os().take_while(|argument| argument != "--").collect();
    let wants_json = arguments.iter().any(|argument| argument == "--format=json")
        || arguments.windows(2).any(|pair| pair == ["--format", "json"]);
    if wants_json && error.use_stderr() {
        let text = error.to_string();
        let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        let report =
            Report { diagnostics: vec![Diagnostic::usage(None, message)], ..Report::default() };
        let _ = output::print_data(&report.to_json());
    }
    error.exit()
}

fn report_error(error: &anyhow::Error) -> Exit {
    let reader_left = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe);
    // There is nowhere left to report a failure to write these.
    if let Some(input::Rejected(diagnostics)) = error.downcast_ref() {
        output::warn(diagnostics);
    } else if error.is::<tine_lts::Limit>() || error.is::<replay::Undecided>() {
        let _ = writeln!(io::stderr(), "unknown: {error:#}");
        return Exit::Unknown;
    } else if reader_left {
        return Exit::ClosedPipe;
    } else {
        let _ = writeln!(io::stderr(), "error: {error:#}");
    }
    Exit::BadInput
}
