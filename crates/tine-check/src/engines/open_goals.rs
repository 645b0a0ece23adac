//! Goals, indexed for the engines that look at one state at a time.

use tine_lts::{Alarm, ComponentId, Goal, Predicate, RuleId, RuleIndex, Step, Walker};

pub(crate) struct OpenGoals<'a> {
    index: &'a RuleIndex<'a>,
    pub goals: &'a [Goal],
    /// For each goal, whether a run to it is still wanted.
    pub open: Vec<bool>,
    /// Goals that have been met, with their runs, until the caller takes them.
    pub found: Vec<(usize, Vec<Step>)>,
    /// For each rule, the alarms that it can raise, with their goals.
    alarms: Vec<Vec<(usize, &'a Alarm)>>,
    /// For each component, the goals that its failure meets.
    errors: Vec<Vec<usize>>,
    /// For each rule, whether it can meet any goal.
    watched: Vec<bool>,
    /// The goals that a state can meet, with no further step.
    about_states: Vec<usize>,
}

impl<'a> OpenGoals<'a> {
    pub fn new(index: &'a RuleIndex<'a>, goals: &'a [Goal]) -> Self {
        let network = index.network;
        let mut alarms = vec![Vec::new(); network.rules.len()];
        let mut errors = vec![Vec::new(); network.components.len()];
        for (number, goal) in goals.iter().enumerate() {
            if let Goal::Error(blamed) = goal {
                blamed.iter().for_each(|at| errors[at.index()].push(number));
            }
            for alarm in goal.alarms() {
                alarm.rules.iter().for_each(|rule| alarms[rule.index()].push((number, alarm)));
            }
        }
        let (open, found) = (vec![true; goals.len()], Vec::new());
        let about_states = (0..goals.len()).filter(|&at| goals[at].is_about_states()).collect();
        let mut open_goals = OpenGoals {
            index,
            goals,
            open,
            found,
            alarms,
            errors,
            watched: Vec::new(),
            about_states,
        };
        open_goals.watched = network.rule_ids().map(|rule| open_goals.may_meet(rule)).collect();
        open_goals
    }

    pub fn is_done(&self) -> bool {
        !self.open.contains(&true)
    }

    /// Whether a step of this rule might meet an open goal.
    pub fn may_meet(&self, rule: RuleId) -> bool {
        let mut parts = self.index.parts(rule).iter();
        !self.index.parts(rule).is_empty() && self.alarms_of(rule).next().is_some()
            || parts.any(|(part, effect)| effect.failing.is_some() && self.blames(*part))
    }

    pub fn blames(&self, component: ComponentId) -> bool {
        self.errors[component.index()].iter().any(|&goal| self.open[goal])
    }

    /// The predicates of the open goals that any state can meet.
    pub fn wanted_states(&self) -> impl Iterator<Item = &'a Predicate> {
        self.about_states.iter().filter_map(|&at| match &self.goals[at] {
            Goal::State(wanted) if self.open[at] => Some(wanted),
            _ => None,
        })
    }

    /// Whether an open goal is met where a run ends.
    pub fn wants_no_step(&self) -> bool {
        let is_about_endings =
            |&at: &usize| self.open[at] && !matches!(self.goals[at], Goal::State(_));
        self.about_states.iter().any(is_about_endings)
    }

    /// The alarms of open goals that this rule can raise.
    pub fn alarms_of(&self, rule: RuleId) -> impl Iterator<Item = &'a Alarm> {
        self.alarms[rule.index()].iter().filter(|(goal, _)| self.open[*goal]).map(|each| each.1)
    }

    /// Records the open goals that the walker's state, or a step from it, meets. `run` gives the
    /// run to that state.
    pub fn inspect(&mut self, walker: &Walker, run: impl Fn() -> Vec<Step>) {
        let state = walker.state();
        let mut met = Vec::new();
        for &goal in &self.about_states {
            if self.open[goal]
                && self.goals[goal].is_met_in(self.index.network, state, walker.enabled())
            {
                met.push((goal, None));
            }
        }
        for &rule in walker.enabled().iter().filter(|rule| self.watched[rule.index()]) {
            for (part, effect) in self.index.parts(rule) {
                if effect.failing.is_some_and(|at| self.index.applies(at, state[part.index()])) {
                    met.extend(self.errors[part.index()].iter().map(|&goal| (goal, Some(rule))));
                }
            }
            for &(goal, alarm) in &self.alarms[rule.index()] {
                if self.open[goal] && alarm.guard.holds(&|component| state[component.index()]) {
                    met.push((goal, Some(rule)));
                }
            }
        }
        for (goal, last) in met {
            if std::mem::take(&mut self.open[goal]) {
                let mut run = run();
                run.extend(last.map(|rule| self.index.step_preferring_error(state, rule)));
                self.found.push((goal, run));
            }
        }
    }
}
