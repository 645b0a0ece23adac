//! What a reachability engine is asked, and what it answers.

use crate::{ComponentId, Limit, Network, RuleId, StateId, Step};

/// Something bad that a run may come to. No run goes on past ERROR.
#[derive(Clone, Debug)]
pub enum Goal {
    /// A state that has no step and is not END.
    Deadlock,
    /// A step on which one of these components goes into ERROR.
    Error(Vec<ComponentId>),
    /// A step, into ERROR or not, that raises one of these.
    Alarms(Vec<Alarm>),
}

/// Raised by a step of one of `rules` from a state that satisfies `guard`.
#[derive(Clone, Debug)]
pub struct Alarm {
    pub rules: Vec<RuleId>,
    pub guard: Predicate,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    /// This component is in this state.
    In(ComponentId, StateId),
    Not(Box<Predicate>),
    /// True if empty.
    All(Vec<Predicate>),
    /// False if empty.
    Any(Vec<Predicate>),
}

impl Predicate {
    pub fn holds(&self, local: &impl Fn(ComponentId) -> StateId) -> bool {
        match self {
            Predicate::In(component, state) => local(*component) == *state,
            Predicate::Not(inner) => !inner.holds(local),
            Predicate::All(terms) => terms.iter().all(|term| term.holds(local)),
            Predicate::Any(terms) => terms.iter().any(|term| term.holds(local)),
        }
    }
}

impl Goal {
    /// Whether `step`, taken in `state`, meets the goal. No step meets [`Goal::Deadlock`].
    pub fn is_met_by_step(&self, network: &Network, state: &[StateId], step: &Step) -> bool {
        match self {
            Goal::Deadlock => false,
            Goal::Error(components) => {
                let mut parts = network.rule(step.rule).parts.iter().zip(&step.targets);
                parts
                    .any(|(part, target)| target.is_error() && components.contains(&part.component))
            }
            Goal::Alarms(alarms) => alarms.iter().any(|alarm| {
                alarm.rules.contains(&step.rule)
                    && alarm.guard.holds(&|component| state[component.index()])
            }),
        }
    }

    /// Whether `run` is a run of the network that ends by meeting the goal.
    pub fn is_met_by_run(&self, network: &Network, run: &[Step]) -> bool {
        let fails = |steps: &[Step]| steps.last().is_some_and(Step::fails);
        match (self, run.split_last()) {
            (Goal::Deadlock, _) => {
                !fails(run) && network.replay(run).is_some_and(|end| network.is_deadlock(&end))
            }
            (_, None) => false,
            (_, Some((last, before))) => {
                !fails(before)
                    && network.replay(before).is_some_and(|state| {
                        network.allows(&state, last) && self.is_met_by_step(network, &state, last)
                    })
            }
        }
    }
}

/// What a search found.
#[derive(Clone, Debug)]
pub struct Findings {
    /// For each goal, a run that meets it. With `None` the goal is unreachable, unless `limit` says
    /// that the search was cut short.
    pub runs: Vec<Option<Vec<Step>>>,
    /// How many states it saw. All ENDs are one.
    pub states: u64,
    /// The finished LTS's transitions, if it saw every state and counted them.
    pub transitions: Option<u64>,
    pub limit: Option<Limit>,
}
