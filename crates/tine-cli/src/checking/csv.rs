//! Reports as CSV: a row for each model and size.

use std::collections::HashMap;
use std::io;

use itertools::Itertools;
use tine_report::{Ability, Comparison, Report, Severity, Verdict, render};

use super::{COMPARISON, Checked, exit};
use crate::Exit;

/// Spreadsheets refuse a cell of more than 32,767 characters, and nobody reads so many.
const LONGEST_CELL: usize = 2000;

/// With `by_question`, there is also a column for each question that was asked of any model.
pub(super) fn write(out: impl io::Write, all: &[Checked], by_question: bool) -> io::Result<()> {
    let questions = all.iter().filter(|_| by_question).flat_map(|each| verdicts(&each.report));
    let questions = questions.map(|(question, _)| question).unique().collect_vec();
    let has_sizes = all.iter().any(|each| !each.size.is_empty());
    let mut table =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(out);
    let mut write_row = |mut cells: Vec<String>| {
        if !has_sizes {
            cells.remove(1);
        }
        table.write_record(cells.iter().map(|cell| as_text(cell))).map_err(into_io)
    };
    let first = ["file", "size", "verdict", "holds", "violated", "unknown"].map(String::from);
    write_row([&first[..], &questions, &["seconds".into(), "details".into()]].concat())?;
    for checked in all {
        write_row(row(checked, &questions))?;
    }
    table.flush()
}

/// A closed pipe must keep its kind.
fn into_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn verdicts(report: &Report) -> impl Iterator<Item = (String, Verdict)> {
    let results = report.results.iter().map(|it| (render::subject(it), it.outcome()));
    results.chain(report.comparisons.iter().map(|it| (COMPARISON.to_owned(), it.verdict)))
}

fn row(checked: &Checked, questions: &[String]) -> Vec<String> {
    let report = &checked.report;
    let verdict = match exit(report) {
        Exit::Success => "pass",
        Exit::Failure => "fail",
        Exit::Unknown => "unknown",
        Exit::BadInput | Exit::ClosedPipe => "error",
    };
    let count = |wanted| verdicts(report).filter(|(_, verdict)| *verdict == wanted).count();
    let counts = [Verdict::Holds, Verdict::Violated, Verdict::Unknown].map(count);
    let by_question: HashMap<_, Vec<_>> = verdicts(report).into_group_map();
    // Of several targets, the worst counts.
    let cell = |question| match by_question.get(question) {
        None => "",
        Some(all) if all.contains(&Verdict::Violated) => "violated",
        Some(all) if all.contains(&Verdict::Unknown) => "unknown",
        Some(_) => "holds",
    };
    let mut cells = vec![checked.file.clone(), checked.size_name(), verdict.to_owned()];
    cells.extend(counts.map(|count| count.to_string()));
    cells.extend(questions.iter().map(cell).map(str::to_owned));
    cells.push(checked.time.map(|time| format!("{:.3}", time.as_secs_f64())).unwrap_or_default());
    cells.push(details(report));
    cells
}

/// All that went wrong, the errors first.
fn details(report: &Report) -> String {
    let of = |severity| {
        let chosen = report.diagnostics.iter().filter(move |it| it.severity() == severity);
        chosen.map(|it| match it.line() {
            Some(line) => format!("line {line}: {}", it.facts.message),
            None => it.facts.message.clone(),
        })
    };
    let failed = report.results.iter().filter(|it| it.outcome() != Verdict::Holds);
    let failed = failed
        .map(|it| format!("{}: {} {}", it.target, render::subject(it), render::comparison(it)));
    let different = report.comparisons.iter().filter(|it| it.verdict != Verdict::Holds);
    let warnings = of(Severity::Warning).map(|text| format!("warning: {text}"));
    let notes = report.notes.iter().map(|note| format!("note: {}", note.message));
    let faults = of(Severity::Error).chain(failed).chain(different.map(difference));
    faults.chain(warnings).chain(notes).join(" | ")
}

fn difference(comparison: &Comparison) -> String {
    let Some(found) = &comparison.difference else { return render::relation_claim(comparison) };
    let last =
        if found.can == Ability::Error { "ERROR".to_owned() } else { found.actions.join(" ") };
    format!("only {} has the trace {}", found.only, found.trace.iter().chain([&last]).join(" "))
}

/// One line that no spreadsheet takes for a formula, even one that splits cells at semicolons.
fn as_text(cell: &str) -> String {
    let (mut text, mut may_start_cell) = (String::new(), true);
    for character in cell.chars().take(LONGEST_CELL) {
        if may_start_cell && "=+-@＝＋－＠".contains(character) {
            text.push('\'');
        }
        may_start_cell =
            character == ';' || may_start_cell && (character == '"' || character.is_whitespace());
        match character.is_control() {
            true => text.extend(character.escape_default()),
            false => text.push(character),
        }
    }
    if cell.chars().nth(LONGEST_CELL).is_some() {
        text.push_str("...");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_one_line_and_never_a_formula() {
        for (cell, expected) in [
            ("a-b.lts", "a-b.lts"),
            ("=1+1", "'=1+1"),
            ("  @SUM(A1)", "  '@SUM(A1)"),
            ("\t-2", "\\t'-2"),
            ("a;+b", "a;'+b"),
            ("a\r\n=b", "a\\r\\n=b"),
        ] {
            assert_eq!(as_text(cell), expected);
        }
        assert_eq!(as_text(&"é".repeat(5000)).chars().count(), LONGEST_CELL + 3);
    }
}
