//! Each target's verdicts.

use std::collections::HashSet;

use itertools::Itertools;

use super::comparison::draw_comparison;
use super::{asserts, evidence};
use crate::finding::{Finding, PropertyKind, Verdict};
use crate::page::{Colour, Page, Tone, counted};
use crate::report::{Note, Report};

pub fn results(report: &Report, colour: Colour, name_files: bool) -> String {
    let mut page = Page::new(colour);
    let notes = report.notes.iter().into_group_map_by(|it| (&it.file, it.target.as_ref()));
    let mut comparisons =
        report.comparisons.iter().into_group_map_by(|it| (&it.file, Some(&it.target)));
    let targets = report.results.chunk_by(|a, b| {
        (&a.file, &a.target, &a.expected_with) == (&b.file, &b.target, &b.expected_with)
    });
    for (number, findings) in targets.enumerate() {
        if number > 0 {
            page.end_line();
        }
        heading(&mut page, findings, name_files);
        let is_assert = |finding: &Finding| {
            matches!(finding.kind, PropertyKind::Assert | PropertyKind::Witness)
        };
        for (at, finding) in findings.iter().enumerate().filter(|(_, each)| !is_assert(each)) {
            verdict(&mut page, finding, findings);
            evidence::draw(&mut page, finding, &findings[..at]);
        }
        asserts::draw(&mut page, &Vec::from_iter(findings.iter().filter(|each| is_assert(each))));
        if let Some(advice) = findings.iter().find_map(|finding| finding.advice.as_ref()) {
            page.put(Tone::Strong, "  help: ").line(advice);
        }
        let key = (&findings[0].file, Some(&findings[0].target));
        comparisons
            .remove(&key)
            .into_iter()
            .flatten()
            .for_each(|it| draw_comparison(&mut page, "  ", it));
        notes.get(&key).into_iter().flatten().for_each(|own| note(&mut page, "  ", own));
    }
    let judged: HashSet<_> = report.results.iter().map(|it| (&it.file, Some(&it.target))).collect();
    for alone in
        report.comparisons.iter().filter(|it| !judged.contains(&(&it.file, Some(&it.target))))
    {
        if name_files {
            page.put(Tone::Plain, format!("{}: ", alone.file));
        }
        page.put(Tone::Strong, &alone.target).end_line();
        draw_comparison(&mut page, "  ", alone);
    }
    let others = report.notes.iter().filter(|it| !judged.contains(&(&it.file, it.target.as_ref())));
    others.for_each(|other| note(&mut page, "", other));
    page.finish()
}

/// One finding by itself: its headline without the sign, and the lines under that.
pub fn headline_and_details(finding: &Finding, siblings: &[Finding]) -> (String, Vec<String>) {
    let mut page = Page::new(Colour::Off);
    if matches!(finding.kind, PropertyKind::Assert | PropertyKind::Witness) {
        asserts::draw(&mut page, &[finding]);
    } else {
        verdict(&mut page, finding, siblings);
        evidence::draw(&mut page, finding, &[]);
    }
    let text = page.finish();
    let mut lines = text.lines();
    let headline = lines.next().and_then(|line| line.trim_start().split_once(' '));
    let headline = headline.map_or("", |(_sign, rest)| rest.trim_start());
    // This is the indentation of the bracket beside a cycle.
    let unindented = lines.map(|line| line.strip_prefix("     ").unwrap_or(line).to_owned());
    (headline.to_owned(), unindented.collect())
}

fn note(page: &mut Page, indent: &str, note: &Note) {
    page.put(Tone::Strong, format!("{indent}note: ")).line(&note.message);
}

fn heading(page: &mut Page, findings: &[Finding], name_file: bool) {
    if name_file {
        page.put(Tone::Plain, format!("{}: ", findings[0].file));
    }
    page.put(Tone::Strong, &findings[0].target).put(Tone::Plain, findings[0].flags());
    // An assert's search has its fluents in every state, so its count is not the target's size.
    let mut own = findings
        .iter()
        .filter(|finding| matches!(finding.kind, PropertyKind::Deadlock | PropertyKind::Error));
    if let Some(first) = own.next() {
        let states = counted(&first.states, "state");
        page.put(
            Tone::Plain,
            match &first.transitions {
                Some(transitions) => format!("  {states}, {}", counted(transitions, "transition")),
                None => format!("  {states} visited"),
            },
        );
    }
    page.end_line();
}

pub(super) fn sign(verdict: Verdict) -> (Tone, &'static str) {
    match verdict {
        Verdict::Holds => (Tone::Good, "ok"),
        Verdict::Violated => (Tone::Bad, "FAIL"),
        Verdict::Unknown => (Tone::Doubtful, "?"),
    }
}

fn verdict(page: &mut Page, finding: &Finding, siblings: &[Finding]) {
    let (tone, word) = sign(finding.verdict);
    page.put(tone, format!("  {word:6}"));
    let has_properties = || {
        siblings.iter().any(|other| other.kind == PropertyKind::Error && other.property.is_some())
    };
    let subject = match (finding.kind, finding.property.as_deref()) {
        (PropertyKind::Deadlock, _) => "deadlock".to_owned(),
        (PropertyKind::Error, None) if has_properties() => "other ERROR".to_owned(),
        (PropertyKind::Error, None) => "ERROR".to_owned(),
        (PropertyKind::Error, Some(name)) => format!("property {name}"),
        (PropertyKind::Progress, Some("default") | None) => "progress of every action".to_owned(),
        (PropertyKind::Progress, Some(name)) => format!("progress {name}"),
        (PropertyKind::Assert | PropertyKind::Witness, _) => {
            unreachable!("asserts are drawn apart")
        }
    };
    page.line(match (finding.verdict, finding.why_unknown(), &finding.trace) {
        (Verdict::Holds, ..) if finding.property.is_none() => format!("no {subject}"),
        (Verdict::Unknown, Some(reason), _) => format!("{subject}: unknown, {reason}"),
        (Verdict::Violated, _, Some(trace)) if finding.cycle.is_none() => {
            let caveat = if finding.shortest { "" } else { " (perhaps not the fewest)" };
            format!("{subject} after {}{caveat}", counted(trace.len(), "step"))
        }
        _ => subject,
    });
}
