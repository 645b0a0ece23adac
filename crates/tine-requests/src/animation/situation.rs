//! Where a run leaves each process, fluent and assert, and what can happen next.

use std::collections::HashMap;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};
use tine_animate::{Animator, AssertReport, Choice, Monitors, Status, local_name};
use tine_core::SafetyPart;
use tine_lts::{Label, ProcessId, StateId, Step};

use super::opening::Animation;
use super::steps::{peek, place, take};
use crate::refusal::Answer;

const MAX_CHOICES: usize = 500;
const MAX_OUTCOMES: usize = 100;

pub(super) fn after(
    animation: &Animation,
    steps: Vec<Step>,
    menu: Option<&str>,
    seed: u64,
) -> Answer {
    let monitors = Monitors::new(animation.safety_parts.clone(), animation.unseen.clone())?;
    let mut animator =
        Animator::new(&animation.network, animation.fluents.clone()).monitoring(monitors);
    let mut broken = violations(0, animator.settled_asserts());
    let (length, mut sources) = (steps.len(), HashMap::new());
    for (number, step) in (1..).zip(steps) {
        if number == length {
            let (before, participants) =
                (animator.locals(), animator.process_table().participants(step.rule));
            sources.extend(
                participants.iter().map(|(process, _)| (*process, before[process.index()])),
            );
        }
        animator.take(step);
        broken.extend(violations(number, animator.settled_asserts()));
    }
    broken.extend(violations(length, animator.asserts_violated_by_ending(false)));
    let broken = broken.into_iter().unique_by(|(_, assert, _)| assert.clone());

    let menu = animation.menus.iter().find(|it| Some(&*it.name) == menu).map(|it| &it.actions[..]);
    let (choices, unlisted) = choices(&mut animator, animation, menu);
    let rng = &mut Rng::with_seed(seed);
    let random = animator.random_step(rng).map(|it| peek(&mut animator, &it, &animation.branches));
    let mut answer = json!({
        "status": match animator.status() {
            Status::Running => "running",
            Status::Deadlock => "deadlock",
            Status::Ended => "ended",
            Status::Failed => "failed",
        },
        "processes": processes(&animator, animation, &sources),
        "fluents": animator.true_fluents().collect::<Value>(),
        "broken": broken.map(|(step, _, assert)| json!({ "step": step, "assert": assert })).collect::<Value>(),
        "choices": choices,
        "unlisted": unlisted,
        "random": random,
    });
    let automatic = menu.map(|menu| animator.steps_outside(menu, rng)).unwrap_or_default();
    let automatic = automatic.iter().map(|step| take(&mut animator, step, &animation.branches));
    answer["automatic"] = json!(automatic.collect_vec());
    Ok(answer)
}

/// Each is the number of the step, the assert's name, and that name with its instance.
fn violations(step: usize, reports: Vec<AssertReport>) -> Vec<(usize, String, String)> {
    let violation = |report| match report {
        AssertReport::Violated(SafetyPart { assert, instance, .. }) => {
            let title = [assert, instance].iter().filter(|it| !it.is_empty()).join(" for ");
            Some((step, assert.clone(), title))
        }
        AssertReport::Unknown(..) => None,
    };
    reports.into_iter().filter_map(violation).collect()
}

fn processes(
    animator: &Animator,
    animation: &Animation,
    sources: &HashMap<ProcessId, StateId>,
) -> Value {
    let describe = |(process, local): (ProcessId, StateId)| {
        let (member, from) = (animator.process_table().member(process), sources.get(&process));
        // ERROR is written nowhere in particular, so the state that led to it stands in.
        let place = place(member, local).or_else(|| place(member, *from?));
        json!({
            "state": (!local.is_error()).then_some(local.0),
            "name": local_name(member, local),
            "span": place.map(|it| animation.offsets.of(&animation.source.anchor(&it.span))),
            "from": from.map(|state| state.0),
        })
    };
    animator.process_table().ids().zip(animator.locals()).map(describe).collect()
}

/// The outcomes of each action that is listed, and the number of actions that are not.
fn choices(
    animator: &mut Animator,
    animation: &Animation,
    menu: Option<&[Label]>,
) -> (Value, usize) {
    let choices = animator.choices(menu);
    let describe = |choice: &Choice| {
        let steps = animator.outcomes(choice).take(MAX_OUTCOMES).collect_vec();
        let rules = choice.rules.iter().map(|&rule| animation.network.rule(rule));
        let counts =
            rules.map(|rule| rule.parts.iter().map(|it| animator.targets(it).len() as f64));
        let unlisted = counts.map(Iterator::product::<f64>).sum::<f64>() - steps.len() as f64;
        let outcomes = steps.iter().map(|step| peek(animator, step, &animation.branches));
        json!({ "name": choice.name, "outcomes": outcomes.collect_vec(), "unlisted": unlisted })
    };
    let listed = choices.iter().take(MAX_CHOICES).map(describe).collect();
    (listed, choices.len().saturating_sub(MAX_CHOICES))
}
