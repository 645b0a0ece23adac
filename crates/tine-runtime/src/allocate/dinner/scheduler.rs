//! The driver that takes one step at a time, on one thread, so that a run can be repeated.

use super::{Plan, Progress, Replay};
use crate::allocate::machine::{Node, Step};

pub(super) fn at_random(plan: &Plan, progress: &Progress) {
    run(plan, progress, |_, random| random.usize(..plan.graph.size()));
}

pub(super) fn in_lock_step(plan: &Plan, progress: &Progress) {
    run(plan, progress, |turn, _| turn);
}

fn run(plan: &Plan, progress: &Progress, whose: impl Fn(usize, &mut fastrand::Rng) -> Node) {
    let mut random = fastrand::Rng::with_seed(plan.seed);
    while !progress.end_if_deadlocked() {
        for turn in 0..plan.graph.size() {
            let steps: Vec<_> = progress.lock().steps(whose(turn, &mut random)).collect();
            if let Some(step) = random.choice(steps) {
                take(step, plan, progress);
            }
        }
    }
}

pub(super) fn replay(replay: &Replay, plan: &Plan, progress: &Progress) {
    replay.steps.iter().for_each(|&step| take(step, plan, progress));
    progress.end(replay.outcome.clone());
}

fn take(step: Step, plan: &Plan, progress: &Progress) {
    if progress.take(step) && !plan.pause.is_zero() {
        progress.wait(plan.pause);
    }
}
