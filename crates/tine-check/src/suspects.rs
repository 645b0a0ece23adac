//! Who can take a network into ERROR, and the goal that catches each of them.

use std::collections::BTreeMap;

use tine_lts::{
    ActionId, Alarm, ComponentId, Goal, Kind, Network, Predicate, ProcessId, Role, Roster, RuleId,
    StateId,
};

use crate::{Failure, Run};

/// A `property` process, or `None` for all other processes together.
pub(crate) type Suspect = Option<ProcessId>;

pub(crate) struct Suspects<'a> {
    network: &'a Network,
    pub roster: Roster,
    /// The components in which each suspect has an edge into ERROR.
    haunts: BTreeMap<Suspect, Vec<ComponentId>>,
    /// How many suspects can fail within each component.
    crowding: Vec<usize>,
}

impl<'a> Suspects<'a> {
    pub fn of(network: &'a Network) -> Self {
        let roster = network.roster();
        let mut haunts = BTreeMap::from([(None, Vec::new())]);
        let mut crowding = vec![0; network.components.len()];
        for (process, member) in roster.ids().zip(&roster.members) {
            let components = haunts.entry(suspect(&roster, process)).or_default();
            if components.last() != Some(&member.component) && member.graph.can_fail() {
                components.push(member.component);
                crowding[member.component.index()] += 1;
            }
        }
        Suspects { network, roster, haunts, crowding }
    }

    pub fn all(&self) -> Vec<Suspect> {
        self.haunts.keys().copied().collect()
    }

    pub fn can_fail(&self, suspect: Suspect) -> bool {
        !self.haunts[&suspect].is_empty()
    }

    pub fn goal(&self, suspect: Suspect) -> Goal {
        let components = &self.haunts[&suspect];
        if components.iter().all(|component| self.crowding[component.index()] == 1) {
            return Goal::Error(components.clone());
        }
        // A built component has one ERROR for all in it, so tell them apart by where they fail.
        Goal::Alarms(components.iter().flat_map(|&within| self.alarms(suspect, within)).collect())
    }

    fn alarms(&self, wanted: Suspect, component: ComponentId) -> Vec<Alarm> {
        let mut rules = BTreeMap::<ActionId, Vec<RuleId>>::new();
        for (id, rule) in self.network.rule_ids().zip(&self.network.rules) {
            if let Some(part) = rule.parts.iter().find(|part| part.component == component) {
                rules.entry(part.action).or_default().push(id);
            }
        }
        let first = self.roster.members.partition_point(|member| member.component < component);
        let graph = self.network.graph(component);
        let mut sources = BTreeMap::<ActionId, Vec<Predicate>>::new();
        for state in graph.states() {
            for edge in graph.edges(state).iter().filter(|edge| edge.target.is_error()) {
                let Some(rules) = rules.get(&edge.action) else { continue };
                let locals = self.locals(component, state);
                let fails = |&(process, action): &(ProcessId, ActionId)| {
                    let member = self.roster.member(process);
                    member.component == component && suspect(&self.roster, process) == wanted && {
                        let edges = member.graph.edges_on(locals[process.index() - first], action);
                        edges.iter().any(|edge| edge.target.is_error())
                    }
                };
                if self.roster.movers(rules[0]).iter().any(fails) {
                    sources.entry(edge.action).or_default().push(Predicate::In(component, state));
                }
            }
        }
        let alarm = |(action, states): (ActionId, _)| Alarm {
            rules: rules[&action].clone(),
            guard: Predicate::Any(states),
        };
        sources.into_iter().map(alarm).collect()
    }

    /// The states of the processes in one component.
    fn locals(&self, component: ComponentId, state: StateId) -> Vec<StateId> {
        match &self.network.components[component.index()].kind {
            Kind::Process(_) => vec![state],
            Kind::Built(built) => built.network.process_states(&built.state(state)),
        }
    }

    /// The evidence in a run that met this suspect's goal.
    pub fn blame(&self, wanted: Suspect, mut run: Run, disarmed: &[ProcessId]) -> Failure {
        let last = run.steps.pop().expect("a step leads into ERROR");
        let state = self.network.replay(&run.steps).expect("the run has been replayed");
        // An alarm names the rule; the outcome that it came with need not be the failing one.
        let mut outcomes =
            std::iter::once(last.clone()).chain(self.network.outcomes(&state, last.rule));
        let (last, culprit) = outcomes
            .find_map(|step| {
                let mut culprits = self.network.culprits(&self.roster, &state, &step).into_iter();
                Some((step, culprits.find(|&process| suspect(&self.roster, process) == wanted)?))
            })
            .expect("the goal is met only where the suspect can fail");
        run.steps.push(last);
        let from = self.network.process_states(&state)[culprit.index()];
        Failure { run, culprit, from, disarmed: disarmed.to_vec() }
    }
}

fn suspect(roster: &Roster, process: ProcessId) -> Suspect {
    (roster.member(process).process.role == Role::Property).then_some(process)
}
