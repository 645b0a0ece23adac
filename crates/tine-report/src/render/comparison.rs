//! The verdict on two targets, and the trace that tells them apart.

use super::results::sign;
use crate::comparison::{Ability, Comparison, Difference, Relation};
use crate::finding::Verdict;
use crate::page::{Page, Tone, listed};

/// The verdict in words.
pub fn relation_claim(comparison: &Comparison) -> String {
    let Comparison { target: a, other_target: b, .. } = comparison;
    if let Some(reason) = &comparison.reason {
        return format!("{a} against {b}: unknown, {reason}");
    }
    let not = if comparison.verdict == Verdict::Holds { "" } else { "not " };
    match comparison.relation {
        Relation::Weak => format!("{a} and {b} are {not}weakly bisimilar"),
        Relation::Branching => format!("{a} and {b} are {not}branching bisimilar"),
        Relation::Strong => format!("{a} and {b} are {not}strongly bisimilar"),
        Relation::Traces => format!("{a} and {b} are {not}trace equivalent"),
        Relation::Inclusion => format!("{not}every trace of {a} is a trace of {b}"),
    }
}

/// Each line begins with `indent`.
pub fn draw_comparison(page: &mut Page, indent: &str, comparison: &Comparison) {
    let (tone, word) = sign(comparison.verdict);
    page.put(tone, format!("{indent}{word:6}")).line(relation_claim(comparison));
    let Some(Difference { trace, only, can, actions }) = &comparison.difference else {
        if comparison.verdict == Verdict::Violated {
            page.put(Tone::Plain, indent).line(
                "      They differ in when they make their choices; no one trace was found to show it.",
            );
        }
        return;
    };
    let digits = trace.len().to_string().len();
    for (number, label) in (1..).zip(trace) {
        page.put(Tone::Faint, format!("{indent}      {number:digits$}  ")).line(label);
    }
    let ability = match can {
        Ability::Do => format!("do {}", actions.concat()),
        Ability::Error => "go into ERROR".to_owned(),
        Ability::End => "end".to_owned(),
        Ability::Offer if actions.is_empty() => "be stuck".to_owned(),
        Ability::Offer => format!("come to offer just {}", listed(actions, 12)),
    };
    let when = if trace.is_empty() { "At the start" } else { "After that" };
    let other =
        if *only == comparison.target { &comparison.other_target } else { &comparison.target };
    page.line(format!("{indent}      {when} {only} can {ability}, and {other} cannot."));
}
