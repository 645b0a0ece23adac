//! `tine compare`: equivalence and trace inclusion.

use std::path::PathBuf;

use tine_draw::fold::fold;
use tine_lts::{Budget, Limit};
use tine_report::{
    Ability, Colour, Comparison, Diagnostic, Note, Page, Report, Tone, Verdict, listed, render,
};

use crate::input::{Defines, Loaded, Rejected, name_of};
use crate::limits::{LimitArgs, interruption, showing_progress};
use crate::output::Format;
use crate::{Exit, output};

/// Decide whether two targets behave alike, and if not, show a difference
#[derive(clap::Args)]
#[command(after_help = "\
Exit codes: 0 related, 1 not related, 2 a bad model or bad usage, 3 unknown.

Examples:
  tine compare buffer.lts CHAIN QUEUE
  tine compare buffer.lts 'CHAIN(3)' 'QUEUE(4)' --relation inclusion")]
pub(crate) struct Args {
    /// An FSP model; `-` is standard input
    file: PathBuf,
    /// A composite or process, such as DINERS or 'DINERS(8)'
    #[arg(value_name = "A")]
    first: String,
    /// Another
    #[arg(value_name = "B")]
    second: String,
    #[arg(long, default_value = "weak")]
    relation: Relation,
    #[command(flatten)]
    defines: Defines,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Relation {
    /// Weak bisimulation, which is LTSA's observational equivalence
    Weak,
    /// Branching bisimulation
    Branching,
    /// Strong bisimulation, in which tau is an action like any other
    Strong,
    /// The same sequences of visible actions
    Traces,
    /// Every trace of A is a trace of B
    Inclusion,
}

impl Relation {
    fn meaning(self) -> tine_report::Relation {
        match self {
            Relation::Weak => tine_report::Relation::Weak,
            Relation::Branching => tine_report::Relation::Branching,
            Relation::Strong => tine_report::Relation::Strong,
            Relation::Traces => tine_report::Relation::Traces,
            Relation::Inclusion => tine_report::Relation::Inclusion,
        }
    }
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let limits = args.limits.limits().cancel_on(interruption()?);
    let title = format!("{} and {}", args.first, args.second);
    let answer = showing_progress(&limits, &title, || decide(&args, limits.start().budget()));
    let exit = match answer.as_ref().map(|(comparison, _)| comparison.verdict) {
        Ok(Verdict::Holds) => Exit::Success,
        Ok(Verdict::Violated) => Exit::Failure,
        Ok(Verdict::Unknown) => Exit::Unknown,
        Err(_) => Exit::BadInput,
    };
    match args.format {
        Format::Text => print(answer?)?,
        Format::Json => output::print_data(&report(answer).to_json())?,
    }
    Ok(exit)
}

/// The verdict, and a note on the labels that only one side's alphabet has.
fn decide(args: &Args, budget: Budget) -> anyhow::Result<(Comparison, Vec<Note>)> {
    let build = || {
        let loaded = Loaded::open(&args.file, &args.defines, budget)?;
        let first = loaded.target(Some(&args.first), budget)?;
        let second = loaded.target(Some(&args.second), budget)?;
        let first = tine_explore::to_lts(&*first.finished(budget)?, budget)?;
        anyhow::Ok([first, tine_explore::to_lts(&*second.finished(budget)?, budget)?])
    };
    let built = match build() {
        Ok(both) => Ok(both),
        Err(error) => Err(error.downcast::<Limit>()?),
    };
    let (file, names) = (name_of(&args.file), [&*args.first, &args.second]);
    let both = built.as_ref().map(|both| both.each_ref()).map_err(Limit::clone);
    let mut notes = Vec::new();
    if let Ok([first, second]) = both {
        for (name, own, other) in [(names[0], first, second), (names[1], second, first)] {
            let alone = own.alphabet.iter().filter(|it| other.alphabet.binary_search(it).is_err());
            let alone = fold(alone.map(|label| &**label));
            let message = format!("only {name}'s alphabet has {}", listed(&alone, 8));
            notes.extend((!alone.is_empty()).then(|| Note::new(&file, None, message)));
        }
    }
    Ok((tine_core::compare(&file, names, both, args.relation.meaning(), budget), notes))
}

fn print((mut comparison, notes): (Comparison, Vec<Note>)) -> std::io::Result<()> {
    if let Some(reason) = &comparison.reason {
        output::status(&format!("unknown: {reason}"));
        return Ok(());
    }
    if let Some(offer) = comparison.difference.as_mut().filter(|it| it.can == Ability::Offer) {
        offer.actions = fold(offer.actions.iter().map(String::as_str));
    }
    let mut page = Page::new(Colour::On);
    render::draw_comparison(&mut page, "", &comparison);
    notes.iter().for_each(|note| page.put(Tone::Strong, "note: ").line(&note.message));
    output::print(&page.finish())
}

fn report(answer: anyhow::Result<(Comparison, Vec<Note>)>) -> Report {
    let diagnostics = match answer.map_err(anyhow::Error::downcast) {
        Ok((comparison, notes)) => {
            return Report { comparisons: vec![comparison], notes, ..Report::default() };
        }
        Err(Ok(Rejected(faults))) => faults,
        Err(Err(error)) => vec![Diagnostic::usage(None, error.to_string())],
    };
    Report { diagnostics, ..Report::default() }
}
