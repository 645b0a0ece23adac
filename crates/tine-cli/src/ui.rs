//! `tine ui`: the workbench in a browser.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use tine_demos::Example;
use tine_workbench::{Server, Workbench};

use crate::limits::LimitArgs;
use crate::{Exit, output};

/// Edit, check, animate and draw a model in the browser
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tine ui
  tine ui table.lts
  tine ui coursework/
  tine ui table.lts --no-open --port 8000")]
pub(crate) struct Args {
    /// A folder of models, or one model, which the first save creates if need be [default: the
    /// built-in models]
    file: Option<PathBuf>,
    /// The port, on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "P")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(crate) fn run(args: Args, examples: &'static [Example]) -> anyhow::Result<Exit> {
    let (file, port) = (args.file.as_deref(), args.port.unwrap_or(0));
    if file == Some(Path::new("-")) {
        anyhow::bail!("the workbench saves its model, so it needs a file and not standard input");
    }
    let workbench = Workbench::new(file, args.limits.limits(), examples)
        .with_context(|| format!("cannot open {}", file.unwrap_or(Path::new("")).display()))?;
    let server =
        Server::bind(port, workbench).with_context(|| format!("cannot listen on port {port}"))?;
    let url = server.url();
    output::print_data(&url)?;
    output::note("the workbench is at that address until you press Ctrl-C");
    if !args.no_open {
        // Some browsers do not return until they are closed.
        std::thread::spawn(move || {
            if open_privately(&url).is_err() {
                output::note("no browser could be started, so open the address yourself");
            }
        });
    }
    server.run()?;
    Ok(Exit::Success)
}

/// Other users can read a command line, so the browser is given a private file that leads to `url`.
fn open_privately(url: &str) -> io::Result<()> {
    const TIME_TO_START: Duration = Duration::from_secs(120);
    let mut page = tempfile::Builder::new().prefix("tine-").suffix(".html").tempfile()?;
    writeln!(
        page,
        "<!doctype html><title>tine</title><meta http-equiv=\"refresh\" content=\"0;url={url}\">"
    )?;
    open::that(page.path())?;
    std::thread::sleep(TIME_TO_START);
    Ok(())
}
