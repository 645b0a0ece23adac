//! The animator's pictures.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::json;
use tine_animate::Animator;
use tine_draw::Excerpt;
use tine_lts::{ActionId, Label, Lts, Member, Network, ProcessId, StateId, Step};

use super::opening::Animation;
use super::steps::take;
use crate::refusal::{Answer, Refusal, within};

const MAX_DRAWN_STEPS: usize = 1000;
/// How many states of a large process are drawn.
const NEARBY: usize = 10;

pub(super) fn sequence(
    title: &str,
    Animation { network, branches, .. }: &Animation,
    steps: &[Step],
    cycle: Option<usize>,
    shown: Range<usize>,
) -> Answer {
    within("the last step drawn", shown.end, shown.start..=steps.len())?;
    within("the steps of a sequence diagram", shown.len(), 0..=MAX_DRAWN_STEPS)?;
    let title = match shown.len() == steps.len() {
        true => title.to_owned(),
        false => format!("{title} (steps {} to {} of {})", shown.start + 1, shown.end, steps.len()),
    };
    let cycle = cycle.filter(|&at| at < steps.len());
    let (mut animator, skipped) = (Animator::new(network, Vec::new()), shown.start);
    steps[..skipped].iter().for_each(|step| animator.take(step.clone()));
    let names = steps[shown].iter().map(|step| take(&mut animator, step, branches).name).collect();
    Ok(json!({ "svg": tine_draw::sequence_part(&title, network, steps, cycle, skipped, names) }))
}

/// One process's diagram, with its actions named as in the system, without the process's own
/// prefix. With `around`, only the states near that one are drawn.
pub(super) fn process(network: &Network, process: ProcessId, around: Option<u32>) -> Answer {
    let process_table = network.process_table();
    let has_centre = |it: &&Member| around.unwrap_or(0) < it.graph.state_count() as u32;
    let member = process_table.members.get(process.index()).filter(has_centre);
    let member = member.ok_or_else(|| Refusal::new("there is no such process or state"))?;
    let (mut alphabet, mut images) = (Vec::<Label>::new(), HashMap::<_, Vec<_>>::new());
    let mut numbers = HashMap::new();
    let prefix = member.prefix.as_ref().map_or_else(String::new, |prefix| format!("{prefix}."));
    for rule in network.rule_ids() {
        for &(_, action) in process_table
            .participants(rule)
            .iter()
            .filter(|(participant, _)| *participant == process)
        {
            let label = &*network.rule(rule).label;
            let label = label.strip_prefix(&prefix).unwrap_or(label);
            images.entry(action).or_default().push(*numbers.entry(label).or_insert_with(|| {
                alphabet.push(label.into());
                ActionId(alphabet.len() as u32)
            }));
        }
    }
    let graph = member.graph.map_actions(|it| images.get(&it).into_iter().flatten().copied());
    let (centre, lts) = (around.map(StateId), Lts { graph, alphabet });
    let excerpt = Excerpt::of_lts(&lts, centre, centre.map(|_| NEARBY)).named_as_in(member);
    Ok(json!({ "svg": tine_draw::states(&member.name, &excerpt) }))
}
