//! Some goals in one network, and the answers that the engines have reported so far.

use num_bigint::BigUint;
use parking_lot::Mutex;
use tine_lts::{Goal, Step};

use super::Race;
use super::open_goals::OpenGoals;
use crate::answer::{Answer, EXPLICIT, Verdict};
use crate::evidence::Run;

/// The race is over when each goal has an answer.
pub(crate) struct Problem<'a> {
    pub race: Race<'a>,
    pub goals: &'a [Goal],
    /// Set if the hunt runs alone, as one of many.
    pub hunt_seed: Option<u64>,
    answers: Mutex<Vec<Option<Answer<Run>>>>,
}

impl<'a> Problem<'a> {
    pub fn new(race: Race<'a>, goals: &'a [Goal], hunt_seed: Option<u64>) -> Self {
        Problem { race, goals, hunt_seed, answers: Mutex::new(vec![None; goals.len()]) }
    }

    pub fn is_open(&self, goal: usize) -> bool {
        self.answers.lock()[goal].is_none()
    }

    /// Reports a run that meets the goal with this number or, with `None`, that no run does.
    /// `states` is how many the engine has seen.
    pub fn report(
        &self,
        goal: usize,
        run: Option<Vec<Step>>,
        engine: &'static str,
        states: BigUint,
    ) {
        let violated = |steps| Verdict::Violated(Run { steps, shortest: false });
        let verdict = run.map_or(Verdict::Holds, violated);
        self.answer(goal, Answer::by(engine, verdict, states));
    }

    pub fn answer(&self, goal: usize, answer: Answer<Run>) {
        let mut answers = self.answers.lock();
        let was_open = answers[goal].is_none();
        answers[goal] = Some(match answers[goal].take() {
            Some(earlier) => reconcile(earlier, answer),
            None => answer,
        });
        if was_open && answers.iter().rev().all(Option::is_some) {
            self.race.finish();
        }
    }

    /// Takes the runs that an engine has found, and tells it which goals others have answered.
    pub(super) fn exchange(&self, goals: &mut OpenGoals, engine: &'static str, states: u64) {
        for (goal, run) in goals.found.drain(..) {
            self.report(goal, Some(run), engine, states.into());
        }
        let answers = self.answers.lock();
        goals.open.iter_mut().zip(&*answers).for_each(|(open, known)| *open &= known.is_none());
    }

    pub fn take_answers(&self) -> Vec<Option<Answer<Run>>> {
        std::mem::take(&mut self.answers.lock())
    }
}

/// The first answer stands, unless the breadth-first search has a shorter run or the two disagree.
fn reconcile(earlier: Answer<Run>, later: Answer<Run>) -> Answer<Run> {
    let are_both_runs = earlier.verdict.evidence().and(later.verdict.evidence()).is_some();
    if are_both_runs && later.engine != EXPLICIT { earlier } else { earlier.confirmed_by(later) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_and_a_proof_of_one_goal_are_an_internal_error_whichever_comes_first() {
        let by = |engine, verdict| Answer { engine, ..Answer::explicit(verdict, 1) };
        let run = |engine| by(engine, Verdict::Violated(Run { steps: vec![], shortest: false }));
        let proof = || by("reduced", Verdict::Holds);
        for answer in [reconcile(proof(), run("hunt")), reconcile(run("hunt"), proof())] {
            assert!(matches!(
                answer.verdict,
                Verdict::Unknown(crate::answer::Unknown::ENGINES_DISAGREE)
            ));
        }
        assert_eq!(reconcile(run(EXPLICIT), run("hunt")).engine, EXPLICIT);
        assert_eq!(reconcile(run("hunt"), run(EXPLICIT)).engine, EXPLICIT);
    }
}
