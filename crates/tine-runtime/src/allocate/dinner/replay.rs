//! From a model's counterexample to the steps of the real machines.

use super::Outcome;
use crate::allocate::machine::{Action, Node, Rule, Step, Table};
use crate::allocate::{Algorithm, Graph};

/// The steps that follow a trace, and where they lead.
#[derive(Clone, Debug)]
pub struct Replay {
    pub(super) steps: Vec<Step>,
    pub(super) outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplayError {
    #[error("the philosophers cannot take step {step}, `{}`", .label.escape_debug())]
    Refused { step: usize, label: String },
    #[error("the cycle does not bring the philosophers back to where it began")]
    NoCycle,
}

impl Replay {
    /// Follows `trace`, and then `cycle` twice to see that it repeats.
    ///
    /// Labels are dotted. A coin is tossed when the next label of its philosopher shows how it
    /// fell, so the model's own hidden steps are passed over.
    pub fn new(
        graph: &Graph,
        algorithm: Algorithm,
        trace: &[String],
        cycle: &[String],
    ) -> Result<Self, ReplayError> {
        let mut follower =
            Follower { table: Table::new(graph.clone(), algorithm), steps: Vec::new() };
        follower.follow(trace, 0)?;
        let eaters = follower.follow(cycle, trace.len())?;
        let after_one_lap = follower.table.clone();
        follower.follow(cycle, trace.len()).map_err(|_| ReplayError::NoCycle)?;
        let Follower { mut table, mut steps } = follower;
        if (&table.philosophers, &table.forks)
            != (&after_one_lap.philosophers, &after_one_lap.forks)
        {
            return Err(ReplayError::NoCycle);
        }
        // In a model, asking and being answered are one action: the blocked have yet to ask.
        for node in 0..graph.size() {
            let rule = table.philosophers[node].own_rule(0);
            if let Some(rule @ Rule::Ask(..)) = rule {
                table.take(Step::Fire(node, rule));
                steps.push(Step::Fire(node, rule));
            }
        }
        let starving: Vec<_> = (0..graph.size()).filter(|node| !eaters.contains(node)).collect();
        let outcome = match table.deadlock() {
            Some(waiters) => Outcome::Deadlock(waiters),
            None if cycle.is_empty() || starving.is_empty() => Outcome::Finished,
            None => Outcome::Starvation(starving),
        };
        Ok(Self { steps, outcome })
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }
}

struct Follower {
    table: Table,
    steps: Vec<Step>,
}

impl Follower {
    /// Returns who ate.
    fn follow(&mut self, labels: &[String], steps_before: usize) -> Result<Vec<Node>, ReplayError> {
        let mut eaters = Vec::new();
        for (step, label) in (steps_before + 1..).zip(labels).filter(|(_, label)| *label != "tau") {
            let action = (self.philosopher_of(label))
                .and_then(|node| self.reach(node, label))
                .ok_or_else(|| ReplayError::Refused { step, label: label.clone() })?;
            if action.rule == Rule::Eat {
                eaters.push(action.node);
            }
        }
        Ok(eaters)
    }

    fn philosopher_of(&self, label: &str) -> Option<Node> {
        let rest = label.strip_prefix("phil.")?;
        rest.match_indices('.').find_map(|(dot, _)| self.table.graph.find(&rest[..dot]).ok())
    }

    /// Takes the hidden steps of `node` that lead to `label`, and then that.
    fn reach(&mut self, node: Node, label: &str) -> Option<Action> {
        for step in self.table.steps(node).collect::<Vec<_>>() {
            let before = self.table.clone();
            self.steps.push(step);
            let reached = match self.table.take(step) {
                Some(action) => {
                    Some(action).filter(|action| action.label(&before.graph).to_string() == label)
                }
                None => self.reach(node, label),
            };
            if reached.is_some() {
                return reached;
            }
            self.steps.pop();
            self.table = before;
        }
        None
    }
}
