//! Reports as JUnit suites: one for each model, with a case for each result.

use tine_report::{Colour, Comparison, Finding, Page, Report, render};

use super::{COMPARISON, Checked};
use crate::junit::{Case, Suite};

pub(super) fn suite(checked: &Checked) -> Suite<'_> {
    let Report { diagnostics, results, comparisons, notes, .. } = &checked.report;
    Suite {
        title: checked.title(),
        time: checked.time,
        diagnostics,
        notes: notes.iter().map(ToString::to_string).collect(),
        cases: results
            .iter()
            .map(of_finding)
            .chain(comparisons.iter().map(of_comparison))
            .collect(),
    }
}

fn of_finding(finding: &Finding) -> Case {
    Case::new(&finding.target, render::subject(finding), finding.outcome(), || {
        let alone = Report { results: vec![finding.clone()], ..Report::default() };
        (render::comparison(finding), render::results(&alone, Colour::Off, false))
    })
}

fn of_comparison(comparison: &Comparison) -> Case {
    Case::new(&comparison.target, COMPARISON.to_owned(), comparison.verdict, || {
        let mut page = Page::new(Colour::Off);
        render::draw_comparison(&mut page, "", comparison);
        (render::relation_claim(comparison), page.finish())
    })
}
