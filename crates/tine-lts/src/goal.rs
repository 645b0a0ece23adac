//! What a reachability engine is asked, and what it answers.

use crate::{ComponentId, Limit, Network, Predicate, RuleId, StateId, Step};

/// A violation that a run may reach. No run continues past ERROR.
#[derive(Clone, Debug)]
pub enum Goal {
    /// A state that has no step and is not END.
    Deadlock,
    /// A state that satisfies this.
    State(Predicate),
    /// A step on which one of these components goes into ERROR.
    Error(Vec<ComponentId>),
    /// A step, into ERROR or not, that raises one of these.
    Alarms(Vec<Alarm>),
    /// A step that raises one of the alarms, or a quiescent state, where a run may end.
    AlarmsOrQuiescence(Vec<Alarm>, Quiescence),
}

/// The states that satisfy `guard` and have no step, or only optional ones.
#[derive(Clone, Debug)]
pub struct Quiescence {
    /// Sorted.
    pub optional: Vec<RuleId>,
    pub guard: Predicate,
}

impl Quiescence {
    /// `enabled` are the rules that can fire in `state`.
    pub fn contains(&self, state: &[StateId], enabled: &[RuleId]) -> bool {
        enabled.iter().all(|&rule| self.is_optional(rule))
            && self.guard.holds(&|component| state[component.index()])
    }

    pub fn is_optional(&self, rule: RuleId) -> bool {
        self.optional.binary_search(&rule).is_ok()
    }
}

/// A predicate on steps. A step *raises* the alarm if its rule is one of `rules` and its source
/// state satisfies `guard`.
#[derive(Clone, Debug)]
pub struct Alarm {
    pub rules: Vec<RuleId>,
    pub guard: Predicate,
}

impl Goal {
    pub fn alarms(&self) -> &[Alarm] {
        match self {
            Goal::Alarms(alarms) | Goal::AlarmsOrQuiescence(alarms, _) => alarms,
            Goal::Deadlock | Goal::State(_) | Goal::Error(_) => &[],
        }
    }

    pub fn quiescence(&self) -> Option<&Quiescence> {
        match self {
            Goal::AlarmsOrQuiescence(_, quiescence) => Some(quiescence),
            _ => None,
        }
    }

    /// Whether a state can meet it, with no further step.
    pub fn is_about_states(&self) -> bool {
        matches!(self, Goal::Deadlock | Goal::State(_) | Goal::AlarmsOrQuiescence(..))
    }

    /// False if the network's structure rules the goal out, with no search.
    pub fn is_possible(&self, network: &Network) -> bool {
        match self {
            Goal::Deadlock | Goal::AlarmsOrQuiescence(..) => true,
            Goal::State(wanted) => *wanted != Predicate::constant(false),
            Goal::Error(components) => components.iter().any(|&it| network.graph(it).can_fail()),
            Goal::Alarms(alarms) => alarms.iter().any(|alarm| !alarm.rules.is_empty()),
        }
    }

    /// Whether a state meets the goal. `enabled` are the rules that can fire in it.
    pub fn is_met_in(&self, network: &Network, state: &[StateId], enabled: &[RuleId]) -> bool {
        match self {
            Goal::Deadlock => enabled.is_empty() && !network.has_ended(state),
            Goal::State(wanted) => wanted.holds(&|component| state[component.index()]),
            _ => self.quiescence().is_some_and(|wanted| wanted.contains(state, enabled)),
        }
    }

    /// Whether `step`, taken in `state`, meets the goal.
    pub fn is_met_by_step(&self, network: &Network, state: &[StateId], step: &Step) -> bool {
        if let Goal::Error(components) = self {
            let mut parts = network.rule(step.rule).parts.iter().zip(&step.targets);
            return parts.any(|(part, to)| to.is_error() && components.contains(&part.component));
        }
        self.alarms().iter().any(|alarm| {
            alarm.rules.contains(&step.rule)
                && alarm.guard.holds(&|component| state[component.index()])
        })
    }

    /// Whether `run` is a run of the network whose last state meets the goal.
    pub(crate) fn is_met_after(&self, network: &Network, run: &[Step]) -> bool {
        self.is_about_states()
            && !run.last().is_some_and(Step::fails)
            && (network.replay(run))
                .is_some_and(|end| self.is_met_in(network, &end, &network.enabled(&end)))
    }

    /// Whether `run` is a run of the network that ends by meeting the goal.
    pub fn is_met_by_run(&self, network: &Network, run: &[Step]) -> bool {
        let is_met_by_last = |(last, before): (&Step, &[Step])| {
            !before.last().is_some_and(Step::fails)
                && network.replay(before).is_some_and(|state| {
                    network.allows(&state, last) && self.is_met_by_step(network, &state, last)
                })
        };
        self.is_met_after(network, run) || run.split_last().is_some_and(is_met_by_last)
    }
}

/// What a search found.
#[derive(Clone, Debug)]
pub struct Findings {
    /// For each goal, a run that meets it. With `None` the goal is unreachable, unless `limit` says
    /// that the search was cut short.
    pub runs: Vec<Option<Vec<Step>>>,
    /// The number of states visited. All END states count as one.
    pub states: u128,
    /// The finished LTS's transitions, if it saw every state and counted them.
    pub transitions: Option<u128>,
    pub horizon: Option<Horizon>,
    pub limit: Option<Limit>,
}

/// How far a breadth-first search got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Horizon {
    /// A goal that it did not meet has no run of this many steps or fewer.
    pub steps: usize,
    /// The number of states one step further, over the number at that depth.
    pub growth: f64,
}
