//! The goals of a search, prepared for packed states.

use fixedbitset::FixedBitSet;
use foldhash::HashSet;
use itertools::Itertools;
use tine_lts::{Field, Goal, Layout, Network, Predicate, Quiescence, RuleId};

use super::ends::EndTest;
use crate::stepper::Remark;

/// Where a goal was met.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    pub goal: usize,
    /// The state's number.
    pub state: usize,
    /// The rule of the last step; `None` if the state itself meets the goal.
    pub rule: Option<RuleId>,
}

pub(super) struct GoalTests {
    deadlocks: Vec<usize>,
    /// The goals that any state can meet, each with its guard.
    states: Vec<(usize, Guard)>,
    /// For each component, the goals that its ERROR meets.
    errors: Vec<Vec<usize>>,
    /// For each rule, the alarms that it may raise.
    alarms_of: Vec<Vec<usize>>,
    /// Each alarm's goal and guard.
    alarms: Vec<(usize, Guard)>,
    /// The goals that a quiescent state can meet, each with its optional rules and its guard.
    quiescent: Vec<(usize, Vec<RuleId>, Guard)>,
    ending: EndTest,
    width: usize,
    /// For each goal, whether the network's structure allows it at all.
    pub possible: Vec<bool>,
}

/// What one batch of states showed.
#[derive(Debug, Default)]
pub(super) struct BatchFindings {
    /// The first hit of each goal that was still open.
    pub hits: Vec<Hit>,
    /// The parents that are END.
    pub ends: Vec<u32>,
    /// For each alarm, one more than the last state for which its guard was evaluated.
    tried: Vec<usize>,
    met: HashSet<usize>,
}

/// For each rule, whether the stepper must report that it can fire.
pub(super) fn watched_rules(network: &Network, goals: &[Goal]) -> Vec<bool> {
    // To tell that only optional rules can fire, every rule that can must be seen.
    let needs_all = |goal: &Goal| match goal {
        Goal::AlarmsOrQuiescence(_, quiescence) => !quiescence.optional.is_empty(),
        _ => false,
    };
    let mut watched = vec![goals.iter().any(needs_all); network.rules.len()];
    let alarmed = goals.iter().flat_map(Goal::alarms).flat_map(|alarm| &alarm.rules);
    alarmed.for_each(|rule| watched[rule.index()] = true);
    watched
}

impl GoalTests {
    pub fn new(network: &Network, goals: &[Goal], layout: &Layout) -> GoalTests {
        let mut tests = GoalTests {
            deadlocks: Vec::new(),
            states: Vec::new(),
            errors: vec![Vec::new(); network.components.len()],
            alarms_of: vec![Vec::new(); network.rules.len()],
            alarms: Vec::new(),
            quiescent: Vec::new(),
            ending: EndTest::of(network, layout),
            width: layout.width,
            possible: Vec::new(),
        };
        for (number, goal) in goals.iter().enumerate() {
            tests.possible.push(goal.is_possible(network));
            match goal {
                Goal::Deadlock => tests.deadlocks.push(number),
                Goal::State(wanted) => tests.states.push((number, Guard::of(wanted, layout))),
                Goal::Error(components) => {
                    components.iter().for_each(|each| tests.errors[each.index()].push(number));
                }
                Goal::Alarms(_) => {}
                Goal::AlarmsOrQuiescence(_, Quiescence { optional, guard }) => {
                    tests.quiescent.push((number, optional.clone(), Guard::of(guard, layout)));
                }
            }
            for alarm in goal.alarms() {
                for rule in &alarm.rules {
                    tests.alarms_of[rule.index()].push(tests.alarms.len());
                }
                tests.alarms.push((number, Guard::of(&alarm.guard, layout)));
            }
        }
        tests
    }

    /// Whether a quiescent state can meet this goal. Its run is shorter than that of a step from
    /// the same level.
    pub fn has_quiescence(&self, goal: usize) -> bool {
        self.quiescent.iter().any(|each| each.0 == goal)
    }

    /// Reads the remarks on a batch whose first state has number `first`.
    pub fn inspect(
        &self,
        first: usize,
        states: &[u64],
        remarks: &[(u32, Remark)],
        found: &[Option<Hit>],
        seen: &mut BatchFindings,
    ) {
        let BatchFindings { hits, ends, tried, met } = seen;
        hits.clear();
        met.clear();
        ends.clear();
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
                    ends.push(parent);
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
        for (goal, guard) in self.states.iter().filter(|(goal, _)| found[*goal].is_none()) {
            let parent = states.chunks(self.width).position(|packed| guard.holds(packed));
            hits.extend(parent.map(|at| Hit { goal: *goal, state: first + at, rule: None }));
        }
        for (goal, optional, guard) in &self.quiescent {
            let is_optional = |&(_, remark): &(u32, Remark)| match remark {
                Remark::Stuck => true,
                Remark::Fails(rule, _) | Remark::Watched(rule) => {
                    optional.binary_search(&rule).is_ok()
                }
            };
            let by_parent = remarks.chunk_by(|a, b| a.0 == b.0);
            let mut parents =
                by_parent.filter(|own| own.iter().all(is_optional)).map(|own| own[0].0 as usize);
            let parent = parents.find(|at| guard.holds(&states[at * self.width..][..self.width]));
            hits.extend(parent.map(|at| Hit { goal: *goal, state: first + at, rule: None }));
        }
    }
}

enum Guard {
    /// The field has one of these values.
    Among(Field, FixedBitSet),
    Not(Box<Guard>),
    All(Vec<Guard>),
    Any(Vec<Guard>),
}

impl Guard {
    fn of(predicate: &Predicate, layout: &Layout) -> Guard {
        match predicate {
            Predicate::In(component, state) => {
                Guard::Among(layout.field(*component), FixedBitSet::from_iter([state.index()]))
            }
            Predicate::Among(component, states) => {
                Guard::Among(layout.field(*component), (**states).clone())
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
            Guard::Among(field, values) => values.contains(field.of(state)),
            Guard::Not(inner) => !inner.holds(state),
            Guard::All(terms) => terms.iter().all(|term| term.holds(state)),
            Guard::Any(terms) => terms.iter().any(|term| term.holds(state)),
        }
    }
}
