//! Reading the model that a command is about, and lines of standard input.

use std::fmt;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tine_compile::{Failure, Target};
use tine_core::{Model, text};
use tine_lts::Budget;
use tine_report::Diagnostic;
use tine_trace::Lines;

use crate::output;

/// The longest argument that Linux passes to a program.
pub(crate) const LONGEST_LINE: usize = 128 * 1024 - 1;

/// Nothing is read until a line is asked for.
pub(crate) fn lines<'a>(from: impl BufRead + 'a) -> impl Iterator<Item = io::Result<Vec<u8>>> + 'a {
    let open = || text::decoding(from).map(|text| Lines::new(text, LONGEST_LINE));
    std::iter::once_with(open).flatten_ok().map(Result::flatten)
}

/// What reports call a file.
pub(crate) fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".to_owned() } else { tine_files::name_of(path) }
}

#[derive(clap::Args, Clone)]
pub(crate) struct Defines {
    /// Override a const, a set, or the target's parameter
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = parse_define)]
    pub defines: Vec<(String, String)>,
}

fn parse_define(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write a name and a value, as in N=5")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

impl Defines {
    /// Reads a model; `-` is standard input.
    pub fn open(&self, path: &Path) -> Result<Model, Rejected> {
        let model = if path == Path::new("-") {
            let in_this_folder =
                |text| tine_files::importing_from(PathBuf::new(), Model::new("<stdin>", text));
            text::read_model(io::stdin().lock()).map(in_this_folder)
        } else {
            tine_files::open_model(path)
        };
        let unreadable = |error| {
            let message = format!("cannot read it: {error}");
            Rejected(vec![Diagnostic::usage(Some(&tine_files::name_of(path)), message)])
        };
        Ok(model.map_err(unreadable)?.with_overrides(self.defines.clone()))
    }
}

/// The errors that stop a command. `main` prints them.
#[derive(Debug)]
pub(crate) struct Rejected(pub Vec<Diagnostic>);

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|diagnostic| writeln!(f, "{diagnostic}"))
    }
}

impl std::error::Error for Rejected {}

/// A model that has been parsed, for the commands that stop at its first failure.
pub(crate) struct Loaded {
    pub model: Model,
    pub compiled: tine_compile::Model,
}

impl Loaded {
    pub fn open(path: &Path, defines: &Defines, budget: Budget) -> anyhow::Result<Loaded> {
        let model = defines.open(path)?;
        let loaded = Loaded { compiled: model.compile_within(budget), model };
        loaded.accept(loaded.compiled.validate())?;
        output::warn(&loaded.model.locate(loaded.compiled.diagnostics()));
        Ok(loaded)
    }

    /// The target of that name, or else the model's one default target.
    pub fn target(&self, name: Option<&str>, budget: Budget) -> anyhow::Result<Target> {
        let asked = Vec::from_iter(name.map(str::to_owned));
        let targets = self.accept(self.compiled.select(&asked))?.targets;
        let [only] = &targets[..] else {
            anyhow::bail!(
                "{}: choose one with --target: {}",
                self.model.name(),
                targets.join(", ")
            );
        };
        let target = self.accept(self.compiled.target(only, budget))?;
        output::warn(&self.model.locate(&target.warnings));
        Ok(target)
    }

    /// Turns a failure to compile into [`Rejected`], or into the limit that it met.
    pub fn accept<T>(&self, result: Result<T, Failure>) -> anyhow::Result<T> {
        result.map_err(|failure| match self.model.diagnose(failure) {
            Ok(diagnostics) => Rejected(diagnostics).into(),
            Err(limit) => limit.into(),
        })
    }
}
