//! Whether runs meet goals: a race between all the engines.

use parking_lot::Mutex;
use tine_lts::{Budget, Goal, Network, StateCap, shorten};

use super::breadth_first::BreadthFirst;
use super::scheduler::{self, Policy};
use super::{Engines, Settings};
use crate::answer::{Answer, EXPLICIT, Unknown, Verdict};
use crate::engines::{Problem, REACHABILITY, Race, hunt, symbolic};
use crate::evidence::Run;

/// For each goal, whether some run meets it, which is a violation.
pub fn reach(network: &Network, goals: &[Goal], settings: Settings) -> Vec<Answer<Run>> {
    let plain = BreadthFirst::new(network, None, settings);
    let answers = if settings.is_only_symbolic() {
        race(&plain, goals)
    } else if settings.engines == Engines::Explicit && !settings.reduce {
        plain.search(goals, settings.budget)
    } else {
        in_stages(&plain, goals)
    };
    let replayed = |(goal, answer): (&Goal, Answer<Run>)| {
        answer.verified(|run| goal.is_met_by_run(network, &run.steps))
    };
    goals.iter().zip(answers).map(replayed).collect()
}

fn is_unknown(answer: &Answer<Run>) -> bool {
    matches!(answer.verdict, Verdict::Unknown(_))
}

fn may_have_shorter_run(answer: &Answer<Run>) -> bool {
    answer.verdict.evidence().is_some_and(|run| !run.shortest)
}

/// The indices of the answers that are `wanted`, and their goals.
fn select(
    goals: &[Goal],
    answers: &[Answer<Run>],
    wanted: fn(&Answer<Run>) -> bool,
) -> (Vec<usize>, Vec<Goal>) {
    let indices = (0..goals.len()).filter(|&at| wanted(&answers[at]));
    indices.map(|at| (at, goals[at].clone())).unzip()
}

fn in_stages(plain: &BreadthFirst, goals: &[Goal]) -> Vec<Answer<Run>> {
    let BreadthFirst { network, settings, .. } = *plain;
    let head_start = StateCap::new(settings.head_start(network), settings.budget);
    let mut answers = plain.search(goals, head_start.budget());
    for (goal, answer) in goals.iter().zip(&mut answers) {
        if is_unknown(answer) && !goal.is_possible(network) {
            answer.verdict = Verdict::Holds;
        }
    }
    let (indices, open) = select(goals, &answers, is_unknown);
    if open.is_empty() {
        return answers;
    }
    let breadth_first = BreadthFirst::new(network, Some(&open), settings);
    let raced = race(&breadth_first, &open);
    // A goal that is impossible needed no search, so it copies the statistics of the winner.
    if let Some(proof) = raced.iter().find(|answer| answer.verdict.holds()) {
        answers
            .iter_mut()
            .filter(|each| each.verdict.holds())
            .for_each(|each| *each = proof.clone());
    }
    for (at, mut answer) in indices.into_iter().zip(raced) {
        if is_unknown(&answer) && answer.states < answers[at].states {
            (answer.states, answer.horizon) = (answers[at].states.clone(), answers[at].horizon);
        }
        answers[at] = answer;
    }

    let (indices, met) = select(goals, &answers, may_have_shorter_run);
    if !met.is_empty() {
        // On one thread it stops at the same state every time.
        let alone = Budget { threads: 1, ..settings.budget };
        let cap = StateCap::new(breadth_first.shortest_within(alone), alone);
        for (at, answer) in indices.into_iter().zip(breadth_first.search(&met, cap.budget())) {
            answers[at] = answers[at].clone().confirmed_by(answer);
        }
    }
    answers
}

fn race(breadth_first: &BreadthFirst, goals: &[Goal]) -> Vec<Answer<Run>> {
    let BreadthFirst { network, settings, .. } = *breadth_first;
    let problem = Problem::new(Race::new(network, settings.budget), goals, settings.hunt_seed);
    let engines = REACHABILITY.iter().filter(|engine| settings.allows(engine.family));
    let tasks: Vec<_> = engines.flat_map(|engine| (engine.tasks)(&problem)).collect();
    let has_rivals = !tasks.is_empty();
    let furthest = Mutex::new(Answer::<Run>::explicit(Verdict::Holds, 0));
    let search = |budget: Budget| {
        problem.race.note_symmetry(breadth_first.symmetry(budget).map_or(1, |it| it.order()));
        let counter = StateCap::new(u64::MAX, budget);
        let mut result = Ok(());
        for (goal, mut answer) in
            breadth_first.search(goals, counter.budget()).into_iter().enumerate()
        {
            match &mut answer.verdict {
                Verdict::Unknown(Unknown::Limit(limit)) => {
                    result = Err(limit.clone());
                    let mut furthest = furthest.lock();
                    if answer.states > furthest.states {
                        *furthest = answer;
                    }
                    continue;
                }
                // With other timing the search may not get this far, and whether a run is marked
                // shortest must not vary.
                Verdict::Violated(run) if has_rivals => {
                    run.shortest = counter.stored() <= breadth_first.shortest_within(budget)
                }
                _ => {}
            }
            problem.answer(goal, answer);
        }
        result
    };
    let with_search = !settings.is_only_symbolic() && settings.hunt_seed.is_none();
    let search = with_search.then_some(&search as _);
    let policy = Policy { min_states: settings.shortest_within(network), has_short_turns: true };
    let limit = scheduler::run(&problem.race, tasks, search, policy);

    let finish = |(goal, answer): (&Goal, Option<Answer<Run>>)| match answer {
        Some(answer) if answer.engine == EXPLICIT || settings.shortest_within == 0 => answer,
        Some(answer) => answer.map(|Run { steps, shortest }| match problem.race.index() {
            Ok(index) => Run { steps: shorten(index, goal, steps, settings.budget), shortest },
            Err(_) => Run { steps, shortest },
        }),
        None => Answer {
            // Only a hunt gives up without meeting a limit.
            verdict: Verdict::Unknown(limit.clone().unwrap_or_else(Settings::only_hunts).into()),
            engine: match (with_search, settings.hunt_seed) {
                (true, _) => EXPLICIT,
                (false, Some(_)) => hunt::NAME,
                (false, None) => symbolic::NAME,
            },
            ..furthest.lock().clone()
        },
    };
    let answers = problem.take_answers();
    goals.iter().zip(answers).map(finish).collect()
}
