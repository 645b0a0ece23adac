//! Internal to tine: the animator, a run of a network that grows and shrinks one step at a time.
//!
//! It looks only at the components, so its speed does not depend on the size of the state space.

mod asserts;
mod coins;
mod follow;
mod replay;
mod schedule;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use fastrand::Rng;
use itertools::Itertools;
use tine_compile::nearest;
use tine_logic::Fluent;
use tine_lts::{
    ActionId, Label, Member, Network, Part, Probability, ProcessId, ProcessTable, RuleId, StateId,
    Step,
};
use tine_report::{Change, listed};

pub use asserts::{Monitors, Report as AssertReport};
use coins::Coins;
pub use follow::follow;
pub use replay::Replay;
pub use schedule::{Advice, Schedule};

/// How many steps outside a menu may happen by themselves in a row.
const MAX_AUTOMATIC: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    Deadlock,
    Ended,
    Failed,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Status::Running => "running",
            Status::Deadlock => "deadlock: nothing can happen now",
            Status::Ended => "END: every process has finished",
            Status::Failed => "ERROR",
        })
    }
}

/// An action that can happen now.
pub struct Choice {
    /// As [`step_name`] gives it.
    pub name: String,
    /// Several, if a relabelling gave different actions this name.
    pub rules: Vec<RuleId>,
}

pub struct Animator<'a> {
    network: &'a Network,
    process_table: ProcessTable,
    /// Each fluent, with its current value.
    fluents: Vec<(Arc<Fluent>, bool)>,
    /// After a step that fails, the components that failed are where they were before it.
    state: Vec<StateId>,
    history: Vec<Taken>,
    monitors: Monitors,
    coins: Coins<'a>,
    schedule: Option<Schedule>,
    /// The length of the run when it first reached the schedule's goal.
    reached_at: Option<usize>,
}

/// A step, and what it takes to undo it.
struct Taken {
    step: Step,
    sources: Vec<StateId>,
    flipped: Vec<usize>,
}

impl<'a> Animator<'a> {
    pub fn new(network: &'a Network, fluents: Vec<Arc<Fluent>>) -> Animator<'a> {
        let fluents =
            fluents.into_iter().map(|fluent| (fluent.clone(), fluent.initially)).collect();
        let (process_table, state) = (network.process_table(), network.initial());
        Animator {
            network,
            process_table,
            fluents,
            state,
            history: Vec::new(),
            monitors: Monitors::default(),
            coins: Coins::new(network),
            schedule: None,
            reached_at: None,
        }
    }

    /// Judges safety asserts on the run, which must have no step yet.
    pub fn monitoring(self, monitors: Monitors) -> Self {
        Animator { monitors, ..self }
    }

    /// The asserts that the last step decided.
    pub fn settled_asserts(&self) -> Vec<AssertReport<'_>> {
        self.monitors.settled_by(self.history.len())
    }

    /// The asserts that are false because the system can do nothing more, or because it `may_end`.
    pub fn asserts_violated_by_ending(&mut self, may_end: bool) -> Vec<AssertReport<'_>> {
        let is_stuck = || !self.enabled().into_iter().any(|rule| self.monitors.sees(rule));
        match !self.has_failed() && (may_end || is_stuck()) {
            true => self.monitors.violated_by_ending(),
            false => Vec::new(),
        }
    }

    pub fn network(&self) -> &'a Network {
        self.network
    }

    pub fn process_table(&self) -> &ProcessTable {
        &self.process_table
    }

    pub fn run(&self) -> impl ExactSizeIterator<Item = &Step> + DoubleEndedIterator {
        self.history.iter().map(|taken| &taken.step)
    }

    /// What the last step changed, in words.
    pub fn last_changes(&self) -> String {
        let changes = |Taken { step, sources, .. }: &Taken| {
            tine_core::changes(self.network, &self.process_table, sources, step)
        };
        Change::describe(&self.history.last().map(changes).unwrap_or_default())
    }

    pub fn status(&self) -> Status {
        match () {
            _ if self.has_failed() => Status::Failed,
            _ if !self.enabled().is_empty() => Status::Running,
            _ if self.network.has_ended(&self.state) => Status::Ended,
            _ => Status::Deadlock,
        }
    }

    /// The state of each member of the process table, which is ERROR for those that have failed.
    pub fn locals(&self) -> Vec<StateId> {
        let mut locals = self.network.process_states(&self.state);
        if let Some(last) = self.run().next_back().filter(|step| step.fails()) {
            for culprit in self.network.culprits(&self.process_table, &self.state, last) {
                locals[culprit.index()] = StateId::ERROR;
            }
        }
        locals
    }

    pub fn true_fluents(&self) -> impl Iterator<Item = &str> {
        self.fluents.iter().filter(|(_, value)| *value).map(|(fluent, _)| &*fluent.name)
    }

    /// In the order of the rules. With a menu, only its actions.
    pub fn choices(&self, menu: Option<&[Label]>) -> Vec<Choice> {
        let offered = |&rule: &RuleId| menu.is_none_or(|menu| is_on_menu(self.network, rule, menu));
        let rules = self.enabled().into_iter().filter(offered);
        let mut choices =
            rules.into_group_map_by(|&rule| step_name(self.network, &self.process_table, rule));
        let choices = choices.drain().map(|(name, rules)| Choice { name, rules });
        choices.sorted_by_key(|choice| choice.rules[0]).collect()
    }

    /// The outcomes of a choice. There can be exponentially many, so take only some.
    pub fn outcomes(&self, choice: &Choice) -> impl Iterator<Item = Step> {
        choice.rules.iter().flat_map(|&rule| self.network.outcomes(&self.state, rule))
    }

    pub fn can_fire(&self, rule: RuleId) -> bool {
        let first = || self.network.outcomes(&self.state, rule).next();
        !self.has_failed() && first().is_some_and(|step| self.network.allows(&self.state, &step))
    }

    /// Where one part of a rule can go now.
    pub fn targets(&self, part: &Part) -> Vec<StateId> {
        let (graph, local) =
            (self.network.graph(part.component), self.state[part.component.index()]);
        graph.edges_on(local, part.action).iter().map(|edge| edge.target).collect()
    }

    /// Takes a step, which must be possible.
    pub fn take(&mut self, step: Step) {
        debug_assert!(!self.has_failed() && self.network.allows(&self.state, &step));
        let rule = self.network.rule(step.rule);
        let sources = rule.parts.iter().map(|part| self.state[part.component.index()]).collect();
        for (part, &target) in rule.parts.iter().zip(&step.targets).filter(|(_, to)| !to.is_error())
        {
            self.state[part.component.index()] = target;
        }
        let mut flipped = Vec::new();
        for (index, (fluent, value)) in self.fluents.iter_mut().enumerate() {
            if rule.observed_label().and_then(|label| fluent.effect(label)) == Some(!*value) {
                *value = !*value;
                flipped.push(index);
            }
        }
        if self.monitors.sees(step.rule) {
            self.monitors.advance(self.history.len() + 1, rule.observed_label(), &self.state);
        }
        if self.schedule.as_ref().is_some_and(|it| it.goal.contains(&step.rule)) {
            self.reached_at.get_or_insert(self.history.len() + 1);
        }
        self.history.push(Taken { step, sources, flipped });
    }

    /// Goes back to just after this many steps.
    pub fn rewind(&mut self, steps: usize) {
        self.monitors.rewind(steps);
        self.reached_at.take_if(|&mut at| at > steps);
        for taken in self.history.drain(steps.min(self.history.len())..).rev() {
            self.network.apply(&mut self.state, &Step { targets: taken.sources, ..taken.step });
            taken.flipped.iter().for_each(|&index| self.fluents[index].1 ^= true);
        }
    }

    /// A random step. The move is the scheduler's, or else is chosen uniformly. Each participant's
    /// transition is then chosen by its weight.
    pub fn random_step(&self, rng: &mut Rng) -> Option<Step> {
        match self.advice() {
            Some(Advice::Take(rules)) => self.random_among(rules, rng),
            _ => self.random_among(self.enabled(), rng),
        }
    }

    /// A rule's outcome, by the toss of each participant's coin. The rule must be enabled.
    fn random_outcome(&self, rule: RuleId, rng: &mut Rng) -> Step {
        let parts = self.network.rule(rule).parts.iter();
        let targets =
            parts.map(|part| self.coins.toss(part, self.state[part.component.index()], rng));
        Step { rule, targets: targets.collect() }
    }

    /// How likely a possible step is once its rule is chosen. `None` in a model with no weights.
    pub fn probability(&self, step: &Step) -> Option<Probability> {
        let mut parts = self.network.rule(step.rule).parts.iter().zip(&step.targets);
        parts.try_fold(Probability::ONE, |product, (part, &target)| {
            let local = self.state[part.component.index()];
            product.checked_mul(self.coins.weighted(part, local)?.find(|it| it.0 == target)?.1)
        })
    }

    /// Why no step with this label can be taken now.
    pub fn why_not(&self, label: &str) -> String {
        let network = self.network;
        let rules =
            network.rule_ids().filter(|&rule| *network.rule(rule).label == *label).collect_vec();
        let locals = self.locals();
        let refuses = |&&(process, action): &&(ProcessId, ActionId)| {
            self.process_table
                .member(process)
                .graph
                .edges_on(locals[process.index()], action)
                .is_empty()
        };
        let refusers =
            |&rule: &RuleId| self.process_table.participants(rule).iter().filter(refuses);
        let describe = |&(process, _): &(ProcessId, ActionId)| {
            let member = self.process_table.member(process);
            format!("{} in {}", member.name, local_name(member, locals[process.index()]))
        };
        match () {
            _ if self.has_failed() => format!("{label} cannot come after ERROR"),
            _ if label.split(' ').next() == Some("tau") => format!("{label} cannot happen"),
            _ if rules.is_empty() => {
                match nearest(label, network.rules.iter().map(|rule| &*rule.label)) {
                    Some(near) => format!("there is no action {label}, though there is {near}"),
                    None => format!("there is no action {label}"),
                }
            }
            _ if rules.iter().any(|rule| refusers(rule).next().is_none()) => {
                format!("{label} is held back by priority")
            }
            _ => {
                let refusers = rules.iter().flat_map(refusers).map(describe).unique().collect_vec();
                format!("{label} is refused by {}", listed(&refusers, 4))
            }
        }
    }

    /// The random steps outside a menu that would come next, until none can or a state repeats.
    pub fn steps_outside(&mut self, menu: &[Label], rng: &mut Rng) -> Vec<Step> {
        let now = self.history.len();
        let mut seen = HashSet::new();
        while seen.len() < MAX_AUTOMATIC && seen.insert(self.state.clone()) {
            let mut rules = self.enabled();
            rules.retain(|&rule| !is_on_menu(self.network, rule, menu));
            match self.random_among(rules, rng) {
                Some(step) => self.take(step),
                None => break,
            }
        }
        let steps = self.history[now..].iter().map(|taken| taken.step.clone()).collect();
        self.rewind(now);
        steps
    }

    fn random_among(&self, rules: Vec<RuleId>, rng: &mut Rng) -> Option<Step> {
        let rule = *rules.get(coins::any(rules.len(), rng))?;
        Some(self.random_outcome(rule, rng))
    }

    fn has_failed(&self) -> bool {
        self.run().next_back().is_some_and(Step::fails)
    }

    fn enabled(&self) -> Vec<RuleId> {
        if self.has_failed() { Vec::new() } else { self.network.enabled(&self.state) }
    }
}

fn is_on_menu(network: &Network, rule: RuleId, menu: &[Label]) -> bool {
    network.rule(rule).observed_label().is_some_and(|label| menu.contains(label))
}

/// A step's label. For a hidden step it adds the label that was hidden, or else the process:
/// `tau (hides get)`, `tau (of phil.1)`.
pub fn step_name(network: &Network, process_table: &ProcessTable, id: RuleId) -> String {
    let rule = network.rule(id);
    match (rule.final_label(), &*rule.label) {
        (Some(_), label) => label.to_owned(),
        (None, "tau") => {
            format!("tau (of {})", process_table.member(process_table.participants(id)[0].0).name)
        }
        (None, label) => format!("tau (hides {label})"),
    }
}

/// A process's state in the words of its source: `TUPLE[0]`, or `PHIL@3` for its state 3, which is
/// partway through `PHIL`.
pub fn local_name(member: &Member, local: StateId) -> String {
    match member.process.source.as_ref() {
        _ if local.is_error() => "ERROR".into(),
        _ if member.graph.end() == Some(local) => "END".into(),
        Some(source) => match source.place(local) {
            place if place.at_start => place.name,
            place => format!("{}@{}", place.name, local.0),
        },
        None => format!("@{}", local.0),
    }
}
