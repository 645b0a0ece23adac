//! The goals of a search, prepared for packed states.

use foldhash::HashSet;
use itertools::Itertools;

use super::layout::{Ending, Field, Layout};
use super::stepper::Remark;
use crate::{Goal, Network, Predicate, RuleId};

/// Where a goal was met.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub goal: usize,
    /// The state's number.
    pub state: usize,
    /// The rule of the last step; `None` for a deadlock.
    pub rule: Option<RuleId>,
}

pub(super) struct Watch {
    deadlocks: Vec<usize>,
    /// For each component, the goals that its ERROR meets.
    errors: Vec<Vec<usize>>,
    /// For each rule, the alarms that it may raise.
    alarms_of: Vec<Vec<usize>>,
    /// Each alarm's goal and guard.
    alarms: Vec<(usize, Guard)>,
    ending: Ending,
    width: usize,
    /// For each goal, whether the network's structure allows it at all.
    pub possible: Vec<bool>,
}

/// What one batch of states showed.
#[derive(Debug, Default)]
pub(super) struct Sightings {
    /// The first hit of each goal that was still open.
    pub hits: Vec<Hit>,
    pub ends: u64,
    /// For each alarm, one more than the last state for which its guard was evaluated.
    tried: Vec<usize>,
    met: HashSet<usize>,
}

impl Watch {
    pub fn new(network: &Network, goals: &[Goal]) -> Watch {
        let layout = Layout::of(network);
        let mut watch = Watch {
            deadlocks: Vec::new(),
            errors: vec![Vec::new(); network.components.len()],
            alarms_of: vec![Vec::new(); network.rules.len()],
            alarms: Vec::new(),
            ending: Ending::of(network, &layout),
            width: layout.width,
            possible: Vec::new(),
        };
        for (number, goal) in goals.iter().enumerate() {
            watch.possible.push(match goal {
                Goal::Deadlock => {
                    watch.deadlocks.push(number);
                    true
                }
                Goal::Error(components) => {
                    components
                        .iter()
                        .for_each(|component| watch.errors[component.index()].push(number));
                    components.iter().any(|&component| network.graph(component).can_fail())
                }
                Goal::Alarms(alarms) => {
                    for alarm in alarms {
                        for rule in &alarm.rules {
                            watch.alarms_of[rule.index()].push(watch.alarms.len());
                        }
                        watch.alarms.push((number, Guard::of(&alarm.guard, &layout)));
                    }
                    alarms.iter().any(|alarm| !alarm.rules.is_empty())
                }
            });
        }
        watch
    }

    /// For each rule, whether the stepper must remark on it.
    pub fn watched_rules(&self) -> Vec<bool> {
        self.alarms_of.iter().map(|alarms| !alarms.is_empty()).collect()
    }

    /// Reads the remarks on a batch whose first state has number `first`.
    pub fn inspect(
        &self,
        first: usize,
        states: &[u64],
        remarks: &[(u32, Remark)],
        found: &[Option<Hit>],
        seen: &mut Sightings,
    ) {
        let Sightings { hits, ends, tried, met } = seen;
        hits.clear();
        met.clear();
        *ends = 0;
        tried.resize(self.alarms.len(), 0);
        for &(parent, remark) in remarks {
            let packed = &states[parent as usize * self.width..][..self.width];
            let state = first + parent as usize;
            let mut hit = |goal: usize, rule| {
                if found[goal].is_none() && met.insert(goal) {
                    hits.push(Hit { goal, state, rule });
                }
            };
            let rule = match remark {
                Remark::Stuck if self.ending.admits(packed) => {
                    *ends += 1;
                    continue;
                }
                Remark::Stuck => {
                    self.deadlocks.iter().for_each(|&goal| hit(goal, None));
                    continue;
                }
                Remark::Fails(rule, component) => {
                    self.errors[component.index()].iter().for_each(|&goal| hit(goal, Some(rule)));
                    rule
                }
                Remark::Watched(rule) => rule,
            };
            for &alarm in &self.alarms_of[rule.index()] {
                let (goal, guard) = &self.alarms[alarm];
                let is_new = std::mem::replace(&mut tried[alarm], state + 1) != state + 1;
                if is_new && found[*goal].is_none() && guard.holds(packed) {
                    hit(*goal, Some(rule));
                }
            }
        }
    }
}

enum Guard {
    /// The field has one of these values, which are sorted.
    Among(Field, Vec<usize>),
    Not(Box<Guard>),
    All(Vec<Guard>),
    Any(Vec<Guard>),
}

impl Guard {
    fn of(predicate: &Predicate, layout: &Layout) -> Guard {
        match predicate {
            Predicate::In(component, state) => {
                Guard::Among(layout.field(*component), vec![state.index()])
            }
            Predicate::Not(inner) => Guard::Not(Box::new(Guard::of(inner, layout))),
            Predicate::All(terms) => {
                Guard::All(terms.iter().map(|term| Guard::of(term, layout)).collect())
            }
            Predicate::Any(terms) => {
                // A set of one component's states can be large, so it becomes one test.
                let (mut atoms, mut guards) = (Vec::new(), Vec::new());
                for term in terms {
                    match term {
                        Predicate::In(component, state) => atoms.push((*component, state.index())),
                        _ => guards.push(Guard::of(term, layout)),
                    }
                }
                atoms.sort_unstable();
                for (component, atoms) in &atoms.into_iter().chunk_by(|atom| atom.0) {
                    guards.push(Guard::Among(
                        layout.field(component),
                        atoms.map(|atom| atom.1).collect(),
                    ));
                }
                Guard::Any(guards)
            }
        }
    }

    fn holds(&self, state: &[u64]) -> bool {
        match self {
            Guard::Among(field, values) => values.binary_search(&field.of(state)).is_ok(),
            Guard::Not(inner) => !inner.holds(state),
            Guard::All(terms) => terms.iter().all(|term| term.holds(state)),
            Guard::Any(terms) => terms.iter().any(|term| term.holds(state)),
        }
    }
}
