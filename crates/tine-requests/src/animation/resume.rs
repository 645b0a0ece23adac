//! Following a run from before an edit in the model as it is now.
//!
//! Each step keeps its action and its outcome. An outcome that has gone ends the run there, because
//! taking another in its place would show the user a run that they never chose.

use std::collections::HashMap;

use itertools::Itertools;
use tine_animate::{Animator, Replay, step_name};
use tine_core::Script;
use tine_lts::{Budget, Limit, Network, RuleId, Step};

use super::branches::Branches;
use super::steps::{Arrival, Identity, fingerprint, peek};

/// Gives `replay`, which has no step yet, as much of the run as is possible.
pub(super) fn resume(
    replay: Replay,
    run: &[Identity],
    cycle: Option<usize>,
    branches: &Branches,
    budget: Budget,
) -> Result<Replay, Limit> {
    let (steps, obstacle) = follow(&replay.network, run, branches, budget)?;
    let Some(obstacle) = obstacle else {
        let cycle = cycle.filter(|&first| repeats(&replay.network, &steps, first));
        return Ok(Replay { steps, cycle, ..replay });
    };
    // The edit may have added hidden steps, which only a search can fill in.
    if !run.iter().any(|step| step.is_chosen) {
        let labels = run.iter().map(|step| step.action.clone()).collect();
        let script = Script { labels, cycle, ..Script::default() };
        let found = Replay::of_script(replay.network.clone(), String::new(), &script, budget)?;
        if found.fault.is_none() {
            let cycle = found.cycle.filter(|&first| repeats(&replay.network, &found.steps, first));
            return Ok(Replay { steps: found.steps, cycle, ..replay });
        }
    }
    let fault = format!(
        "The run stops before its step {} of {}: {obstacle}. The rest returns if you mend that.",
        steps.len() + 1,
        run.len()
    );
    Ok(Replay { steps, fault: Some(fault), ..replay })
}

fn repeats(network: &Network, steps: &[Step], first: usize) -> bool {
    first < steps.len() && network.replay(&steps[..first]) == network.replay(steps)
}

/// The steps that are possible, and why the next is not.
fn follow(
    network: &Network,
    run: &[Identity],
    branches: &Branches,
    budget: Budget,
) -> Result<(Vec<Step>, Option<String>), Limit> {
    let mut animator = Animator::new(network, Vec::new());
    let by_action = network
        .rule_ids()
        .into_group_map_by(|&rule| step_name(network, animator.process_table(), rule));
    let mut obstacle = None;
    for wanted in run {
        budget.poll()?;
        let rules = by_action.get(&wanted.action).into_iter().flatten().copied();
        let rules = rules.filter(|&rule| animator.can_fire(rule)).collect_vec();
        let outcomes =
            rules.iter().map(|&rule| closest_outcome(&mut animator, rule, wanted, branches));
        match outcomes.flatten().rev().max_by_key(|(likeness, _)| *likeness) {
            Some((_, step)) => animator.take(step),
            None => {
                obstacle = Some(match rules.is_empty() {
                    true => animator.why_not(&wanted.action),
                    false => format!("{} no longer has the outcome that it had", wanted.action),
                });
                break;
            }
        }
    }
    Ok((animator.run().cloned().collect(), obstacle))
}

/// The parts of a rule choose independently, so each is settled in turn.
fn closest_outcome(
    animator: &mut Animator,
    rule: RuleId,
    wanted: &Identity,
    branches: &Branches,
) -> Option<(usize, Step)> {
    let network = animator.network();
    let options = network.rule(rule).parts.iter().map(|part| animator.targets(part)).collect_vec();
    let mut best = Step { rule, targets: options.iter().map(|targets| targets[0]).collect() };
    let mut compare = |step: &Step| {
        let arrivals = peek(animator, step, branches).identity.arrivals;
        let mut earlier: HashMap<_, _> =
            wanted.arrivals.iter().map(|it| (&it.process, it)).collect();
        let pairs = arrivals.iter().filter_map(|now| Some((earlier.remove(&now.process)?, now)));
        let pairs = pairs.collect_vec();
        let is_kept = pairs.iter().all(|(old, now)| old.rank.1 <= 1 || is_same_outcome(old, now));
        (pairs.iter().map(|(old, now)| 1 + likeness(old, now)).sum::<usize>(), is_kept)
    };
    for (part, targets) in options.iter().enumerate().filter(|(_, targets)| targets.len() > 1) {
        let mut trial = best.clone();
        best.targets[part] = *targets.iter().rev().max_by_key(|&&target| {
            trial.targets[part] = target;
            compare(&trial).0
        })?;
    }
    let (likeness, is_kept) = compare(&best);
    is_kept.then_some((likeness, best))
}

/// The more telling a shared feature is, the more it counts.
fn likeness(old: &Arrival, now: &Arrival) -> usize {
    let features = [
        old.hidden_action.is_some() && old.hidden_action == now.hidden_action,
        old.local.is_some() && old.local == now.local,
        old.continuation == now.continuation,
        old.next_actions == now.next_actions,
        old.rank == now.rank,
        old.state == now.state,
    ];
    features.into_iter().fold(0, |sum, is_shared| 2 * sum + usize::from(is_shared))
}

fn is_same_outcome(old: &Arrival, now: &Arrival) -> bool {
    if old.local.is_some() && old.local == now.local {
        return true;
    }
    let base =
        |it: &Arrival| it.local.as_ref().map(|name| name.split('[').next().map(str::to_owned));
    // `COUNT[1]` and `COUNT[2]` have the same text, so that says nothing about them.
    let is_sibling = old.local != now.local && base(old) == base(now);
    if !old.twins.is_empty() || !now.twins.is_empty() {
        let is_edited_in_place =
            old.rank == now.rank && !old.twins.contains(&fingerprint(&now.continuation));
        return !is_sibling && (old.continuation == now.continuation || is_edited_in_place);
    }
    old.hidden_action.is_some() && old.hidden_action == now.hidden_action
        || !is_sibling && !old.next_actions.is_empty() && old.next_actions == now.next_actions
        || old.local.is_none() && now.local.is_none() && old.rank == now.rank
}
