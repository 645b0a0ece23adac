//! A result's run, in a form that the page can keep and send back to be replayed.

use serde::{Deserialize, Serialize};
use tine_compile::Precision;
use tine_lts::{RuleId, StateId, Step};
use tine_report::{Finding, JudgedOn};

/// A step: a rule and the targets of its parts.
#[derive(Serialize, Deserialize)]
pub(crate) struct Move(u32, Vec<u32>);

impl Move {
    pub fn of(step: &Step) -> Move {
        Move(step.rule.0, step.targets.iter().map(|target| target.0).collect())
    }

    pub fn step(&self) -> Step {
        Step { rule: RuleId(self.0), targets: self.1.iter().copied().map(StateId).collect() }
    }
}

/// A finding, with what its own serialised form leaves out.
#[derive(Serialize, Deserialize)]
pub(crate) struct Counterexample {
    finding: Finding,
    moves: Vec<Move>,
    #[serde(with = "Network")]
    judged_on: JudgedOn,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "JudgedOn")]
enum Network {
    Target,
    FinishedTarget,
    System(#[serde(with = "Detail")] Precision),
    FinishedSystem(#[serde(with = "Detail")] Precision),
    SystemWith(usize),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Precision")]
enum Detail {
    Minimised,
    Observable,
    EveryStep,
}

impl Counterexample {
    pub fn of(finding: &Finding) -> Counterexample {
        let (moves, judged_on) = (finding.steps.iter().map(Move::of).collect(), finding.judged_on);
        let (step_notes, step_changes) = (Vec::new(), Vec::new());
        Counterexample {
            finding: Finding { step_notes, step_changes, ..finding.clone() },
            moves,
            judged_on,
        }
    }

    pub fn finding(&self) -> Finding {
        let steps = self.moves.iter().map(Move::step).collect();
        Finding { steps, judged_on: self.judged_on, ..self.finding.clone() }
    }
}
