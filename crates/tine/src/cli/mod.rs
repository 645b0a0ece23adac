//! The `tine` program: a module for each command.

mod demo;
mod example;
mod exit;
mod graph_file;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use exit::Exit;

/// Check FSP models, run the designs that they describe, and hold real runs to them
#[derive(Parser)]
#[command(name = "tine", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Example(example::Args),
    Demo(demo::Args),
}

/// Runs the program. Not part of the library's interface.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Example(args) => example::run(args),
        Command::Demo(args) => demo::run(args),
    };
    outcome.unwrap_or_else(|error| complain(&error)).into()
}

fn complain(error: &anyhow::Error) -> Exit {
    let reader_left = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe);
    if !reader_left {
        // There is nowhere left to report a failure to write this.
        let _ = writeln!(io::stderr(), "error: {error:#}");
    }
    Exit::BadInput
}
