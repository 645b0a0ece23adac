//! Verdicts on asserts: the runs that show them, and the table of asserts against fairness.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use tine_logic::Fairness;

use super::evidence;
use super::evidence::MAX_PROCESSES;
use crate::evidence::{
    AssertEvidence, Ending, Focus, Instances, ProcessActivity, StepNote, Unforced,
};
use crate::finding::{Finding, PropertyKind, Verdict};
use crate::page::{Page, Tone, counted, listed};

const INDENT: &str = "        ";
const MAX_COLUMNS: usize = 12;
const MAX_DETOUR_STEPS: usize = 60;
const LONGEST_FORMULA: usize = 200;

/// The asserts and witnesses of one target.
pub(super) fn draw(page: &mut Page, findings: &[&Finding]) {
    let (asserts, witnesses): (Vec<&Finding>, Vec<_>) =
        findings.iter().partition(|finding| finding.kind == PropertyKind::Assert);
    let rows = asserts.chunk_by(|a, b| a.property == b.property).collect_vec();
    let has_table = rows.iter().any(|row| row.len() > 1);
    let mut shown: Option<&Finding> = None;
    for row in &rows {
        // The table already shows which asserts hold.
        let wanted = [Verdict::Violated, Verdict::Unknown, Verdict::Holds];
        for verdict in wanted.into_iter().take(if has_table { 2 } else { 3 }) {
            let alike = row.iter().copied().filter(|finding| finding.verdict == verdict);
            if let Some(finding) = Finding::most_informative(alike) {
                result(page, finding, shown);
                shown = Some(finding).filter(|it| it.evidence.is_some()).or(shown);
            }
        }
    }
    witnesses.iter().for_each(|witness| result(page, witness, None));
    if has_table {
        table(page, &rows);
    }
}

fn assert_evidence(finding: &Finding) -> Option<&AssertEvidence> {
    match finding.evidence.as_ref()? {
        crate::evidence::Evidence::Assert(assert_evidence) => Some(assert_evidence),
        _ => None,
    }
}

fn table(page: &mut Page, rows: &[&[&Finding]]) {
    let name = |row: &[&Finding]| row[0].property.clone().unwrap_or_default();
    let width = rows.iter().map(|row| name(row).chars().count()).max().unwrap_or(0).max(8);
    let modes = rows
        .iter()
        .flat_map(|row| *row)
        .filter_map(|it| it.fairness)
        .sorted()
        .dedup()
        .collect_vec();
    page.end_line();
    page.put(Tone::Strong, format!("  {:width$}  {}", "fairness", modes.iter().join("  ")))
        .end_line();
    for row in rows {
        page.put(Tone::Plain, format!("  {:width$}", name(row)));
        for &mode in &modes {
            // A safety assert has one verdict for all modes, and an error may have withdrawn one.
            let finding = row.iter().find(|it| it.fairness.is_none_or(|own| own == mode));
            let (tone, word) =
                finding.map_or((Tone::Faint, "-"), |it| super::results::sign(it.verdict));
            page.put(Tone::Plain, "  ").put(tone, word);
            page.put(Tone::Plain, " ".repeat(mode.name().len().saturating_sub(word.len())));
        }
        page.end_line();
    }
}

/// `previous` is the last finding whose run is on the page.
fn result(page: &mut Page, finding: &Finding, previous: Option<&Finding>) {
    headline(page, finding);
    if let Some(found) = assert_evidence(finding) {
        let formula = match found.formula.char_indices().nth(LONGEST_FORMULA) {
            Some((cut, _)) => format!("{} ...", &found.formula[..cut]),
            None => found.formula.clone(),
        };
        let truth = if finding.kind == PropertyKind::Witness { "true" } else { "false" };
        let is_repeat = previous.is_some_and(|other| {
            (&other.trace, &other.cycle, &other.step_notes, other.fairness)
                == (&finding.trace, &finding.cycle, &finding.step_notes, finding.fairness)
                && other.step_changes == finding.step_changes
                && assert_evidence(other).is_some_and(|other| other.coins == found.coins)
        });
        if is_repeat && !finding.step_notes.is_empty() {
            page.line(format!("{INDENT}{formula} is {truth} of the same run."));
        } else {
            let run =
                if finding.step_notes.is_empty() { "before any step." } else { "of this run:" };
            page.line(format!("{INDENT}{formula} is {truth} {run}"));
            draw_run(page, finding, found);
        }
        found
            .instances
            .iter()
            .for_each(|instances| page.line(format!("{INDENT}{}", account(instances))));
    }
    let Some(others) = &finding.other_modes else { return };
    let (contrary, verb) = match finding.verdict {
        Verdict::Holds => (&others.violated, "fails"),
        Verdict::Violated => (&others.holds, "holds"),
        Verdict::Unknown => return,
    };
    if !contrary.is_empty() {
        page.put(
            Tone::Faint,
            format!("{INDENT}It {verb} with --fairness {}.", contrary.iter().join(",")),
        );
        page.end_line();
    }
}

/// For which instances of a `forall` the assert fails.
fn account(Instances { failing, holding, unjudged }: &Instances) -> String {
    if holding.is_empty() && unjudged.is_empty() {
        return format!("It fails for all {}.", counted(failing.len(), "instance"));
    }
    let bracketed = |binding: &String| {
        if binding.contains(',') { format!("({binding})") } else { binding.clone() }
    };
    let list = |bindings: &[String]| listed(&bindings.iter().map(bracketed).collect_vec(), 6);
    let mut text = format!("It fails for {}.", list(failing));
    if !holding.is_empty() {
        text += &format!(" It holds for {}.", list(holding));
    }
    if !unjudged.is_empty() {
        text += &format!(" It was not judged for {}.", counted(unjudged.len(), "other instance"));
    }
    text
}

fn headline(page: &mut Page, finding: &Finding) {
    let (tone, word) = super::results::sign(finding.verdict);
    let kind = if finding.kind == PropertyKind::Witness { "witness" } else { "assert" };
    let mut text = format!("{kind} {}", finding.property().unwrap_or_default());
    if let Some(instance) = assert_evidence(finding).and_then(|found| found.instance.as_ref()) {
        text += &format!(" for {instance}");
    }
    match (finding.fairness, finding.trace()) {
        (Some(mode), _) => text += &format!(" (fairness: {mode})"),
        (None, Some(trace)) => {
            let caveat = if finding.shortest { "" } else { " (perhaps not the fewest)" };
            text += &format!(" after {}{caveat}", counted(trace.len(), "step"));
        }
        (None, None) => {}
    }
    if let Some(reason) = finding.why_unknown() {
        text += &format!(": unknown, {reason}");
    } else if finding.kind == PropertyKind::Witness && finding.verdict == Verdict::Violated {
        let has_random_outcomes =
            matches!(finding.fairness, Some(Fairness::Probabilistic | Fairness::Choice));
        text +=
            if has_random_outcomes { ": its probability is 0" } else { ": there is no such run" };
    }
    page.put(tone, format!("  {word:6}")).line(text);
}

fn draw_run(page: &mut Page, finding: &Finding, found: &AssertEvidence) {
    let coin_outcomes = found.coins.iter().map(|coin| (coin.step, &coin.outcome)).into_group_map();
    let own = finding.step_notes.iter().enumerate();
    let notes = own.map(|(at, note)| with_coin(note, at + 1, &coin_outcomes)).collect_vec();
    let columns = &found.fluents[..found.fluents.len().min(MAX_COLUMNS)];
    evidence::run(page, finding, &notes, columns, found.focus.as_ref());
    if let more @ 1.. = found.fluents.len() - columns.len() {
        page.line(format!("{INDENT}--format json has {}.", counted(more, "more fluent")));
    }
    if found.ignores_properties {
        page.line(format!("{INDENT}This run ignores the failures of `property` processes."));
    }
    if let Some(ending) = found.ending {
        page.line(match ending {
            Ending::Deadlock => format!("{INDENT}The system is deadlocked, so the run ends here."),
            Ending::End => format!("{INDENT}The system has ended."),
            Ending::Optional => {
                format!("{INDENT}Only optional actions are possible, so the run may end here.")
            }
        });
    } else if finding.fairness == Some(Fairness::Choice) && finding.cycle.is_some() {
        page.line(match &found.recurring[..] {
            [] => format!("{INDENT}No choice leads out: from then on only hidden steps happen."),
            labels => format!(
                "{INDENT}No choice leads out: from then on only these happen: {}.",
                listed(labels, 12)
            ),
        });
    } else if let Some(cycle) = finding.cycle() {
        let matters = |it: &&ProcessActivity| {
            found.focus.as_ref().is_none_or(|focus| focus.processes.contains(&it.process))
        };
        draw_activities(
            page,
            found.processes.iter().filter(matters).collect(),
            found.focus.as_ref(),
            cycle.len(),
        );
        if finding.fairness != Some(Fairness::None)
            && found.focus.as_ref().is_some_and(|it| it.others_idle > 0)
        {
            page.line(format!(
                "{INDENT}Those not shown that never move are blocked at some point, so it is fair."
            ));
        }
        for Unforced { name, enabled_before } in found.unforced.iter().take(MAX_PROCESSES) {
            let (enabled, states) = (enabled_before.len(), cycle.len());
            page.line(format!("{INDENT}`fair weak {name}` forces nothing: it is enabled in only {enabled} of {states} states."));
        }
        if finding.fairness == Some(Fairness::Probabilistic) {
            strategy(page, found, finding.step_notes.len(), &coin_outcomes);
        }
    }
}

fn with_coin(
    note: &StepNote,
    step: usize,
    coin_outcomes: &HashMap<usize, Vec<&String>>,
) -> StepNote {
    let coin =
        coin_outcomes.get(&step).map(|outcomes| format!("coin: {}", outcomes.iter().join("; ")));
    Some(note.iter().chain(&coin).join("; ")).filter(|text| !text.is_empty())
}

/// Says which processes never move in the cycle, and why.
fn draw_activities(
    page: &mut Page,
    activities: Vec<&ProcessActivity>,
    focus: Option<&Focus>,
    length: usize,
) {
    let (idle, moving): (Vec<_>, Vec<_>) =
        activities.into_iter().partition(|activity| activity.moves.is_empty());
    if idle.is_empty() && focus.is_none_or(|focus| focus.others_idle == 0) {
        return page.line(format!("{INDENT}Every process moves in the cycle."));
    }
    let names = moving.iter().map(|activity| &activity.process).collect_vec();
    if let Some(Focus { others_moving, others_idle, .. }) = focus {
        let share = match (others_moving, others_idle) {
            (_, 0) => "all".to_owned(),
            (0, _) => "none".to_owned(),
            _ => others_moving.to_string(),
        };
        let others = others_moving + others_idle;
        page.line(format!(
            "{INDENT}Of the {others} processes not shown, {share} move in the cycle."
        ));
    }
    if idle.is_empty() {
        return page.line(format!("{INDENT}All those shown move."));
    }
    page.line(match names.is_empty() {
        true if focus.is_some() => format!("{INDENT}These never move:"),
        true => format!("{INDENT}No process moves in the cycle:"),
        false => format!(
            "{INDENT}In the cycle {} move{}, and these never do:",
            listed(&names, 8),
            if names.len() == 1 { "s" } else { "" }
        ),
    });
    let row = |activity: &&ProcessActivity| {
        let Some(blocked) = &activity.blocked else {
            return [
                activity.process.clone(),
                "is enabled throughout, but never chosen".to_owned(),
            ];
        };
        let when = match activity.enabled_before.len() {
            0 => "is never enabled".to_owned(),
            enabled => {
                format!(
                    "is enabled in only {enabled} of {length} states; before step {}",
                    blocked.before
                )
            }
        };
        let refused = blocked.waiting.offers.iter().find(|offer| !offer.refused_by.is_empty());
        let why = match (refused, blocked.waiting.offers.first()) {
            (Some(offer), _) => format!("{} refuses {}", offer.refused_by[0], offer.action),
            (None, Some(offer)) => format!("{} is optional or outranked", offer.action),
            (None, None) if blocked.waiting.ended => "it has ended".to_owned(),
            (None, None) => "it has stopped".to_owned(),
        };
        let separator = if activity.enabled_before.is_empty() { ":" } else { "," };
        [activity.process.clone(), format!("{when}{separator} {why}")]
    };
    page.table(10, &idle.iter().take(MAX_PROCESSES).map(row).collect_vec());
    if let Some(more @ 1..) = idle.len().checked_sub(MAX_PROCESSES) {
        page.line(format!("{INDENT}  and {more} more; --format json has them all"));
    }
}

fn strategy(
    page: &mut Page,
    found: &AssertEvidence,
    listed_steps: usize,
    coin_outcomes: &HashMap<usize, Vec<&String>>,
) {
    if found.detours.is_empty() && !found.more_detours {
        return page
            .line(format!("{INDENT}No coin is tossed in it, so the scheduler can keep to it."));
    }
    page.line(format!(
        "{INDENT}However the coins fall, the scheduler can steer back to the cycle."
    ));
    // The numbers of the steps that are shown so far.
    let mut shown: HashSet<_> = found
        .focus
        .as_ref()
        .map_or_else(|| (1..=listed_steps).collect(), |it| it.steps.iter().copied().collect());
    let (mut number, mut room, mut left_out) = (listed_steps, MAX_DETOUR_STEPS, 0);
    for detour in &found.detours {
        if detour.steps.len() > room || !shown.contains(&detour.coin) {
            (number, left_out) = (number + detour.steps.len(), left_out + 1);
            continue;
        }
        room -= detour.steps.len();
        shown.extend(number + 1..=number + detour.steps.len());
        page.line(format!("{INDENT}If the coin of step {} falls another way:", detour.coin));
        for (label, note) in detour.steps.iter().zip(&detour.step_notes) {
            number += 1;
            page.put(Tone::Faint, format!("{INDENT}{number:2}  ")).put(Tone::Plain, label);
            if let Some(note) = with_coin(note, number, coin_outcomes) {
                page.put(Tone::Faint, format!("  ({note})"));
            }
            page.end_line();
        }
        page.line(format!("{INDENT}    and on with step {}", detour.rejoins));
    }
    if left_out > 0 {
        page.line(format!("{INDENT}--format json has {} back.", counted(left_out, "more way")));
    }
    if found.more_detours {
        page.line(format!("{INDENT}The rest of its strategy is too long to list."));
    }
}
