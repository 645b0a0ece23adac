//! The primitive processes of a network, seen through its built components.

use std::sync::Arc;

use super::{ComponentId, Kind, Network, Process, RuleId, Step};
use crate::{ActionId, Graph, Label, StateId};

/// A position in [`Roster::members`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessId(pub u32);

impl ProcessId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One instance of a primitive process.
#[derive(Clone, Debug)]
pub struct Member {
    pub process: Arc<Process>,
    pub graph: Arc<Graph>,
    /// All the labels put before it with `:`.
    pub prefix: Option<Label>,
    /// The network's component that it is, or lies within.
    pub component: ComponentId,
    /// The shortest name that no other member has: `phil.1`, `phil.1:PHIL` or `FORK#2`.
    pub name: String,
}

/// Who is in a network, and who takes part in each rule. Fairness and explanations speak of these
/// processes, never of components.
#[derive(Clone, Debug, Default)]
pub struct Roster {
    pub members: Vec<Member>,
    movers: Vec<Vec<(ProcessId, ActionId)>>,
}

impl Roster {
    pub fn member(&self, process: ProcessId) -> &Member {
        &self.members[process.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = ProcessId> + use<> {
        (0..self.members.len() as u32).map(ProcessId)
    }

    /// The processes that take part in a rule, properties and observers included, in order, each
    /// with its own action.
    pub fn movers(&self, rule: RuleId) -> &[(ProcessId, ActionId)] {
        &self.movers[rule.index()]
    }

    fn name_members(&mut self) {
        use itertools::Itertools;
        let prefixes = self.members.iter().filter_map(|member| member.prefix.clone()).counts();
        for member in &mut self.members {
            member.name = match &member.prefix {
                Some(prefix) if prefixes[prefix] == 1 => prefix.to_string(),
                Some(prefix) => format!("{prefix}:{}", member.process.name),
                None => member.process.name.clone(),
            };
        }
        let totals = self.members.iter().map(|member| member.name.clone()).counts();
        let mut seen = foldhash::HashMap::<String, usize>::default();
        for member in self.members.iter_mut().filter(|member| totals[&member.name] > 1) {
            let number = seen.entry(member.name.clone()).or_default();
            *number += 1;
            member.name = format!("{}#{number}", member.name);
        }
    }
}

impl Network {
    pub fn roster(&self) -> Roster {
        let mut roster = Roster::default();
        let mut insides = Vec::new();
        for (id, component) in self.component_ids().zip(&self.components) {
            let first = roster.members.len() as u32;
            match &component.kind {
                Kind::Process(process) => {
                    roster.members.push(Member {
                        process: process.clone(),
                        graph: component.graph.clone(),
                        prefix: component.prefix.clone(),
                        component: id,
                        name: String::new(),
                    });
                    insides.push((first, None));
                }
                Kind::Built(built) => {
                    let inside = built.network.roster();
                    roster.members.extend(inside.members.into_iter().map(|member| {
                        let prefix = match (&component.prefix, member.prefix) {
                            (Some(outer), Some(inner)) => Some(format!("{outer}.{inner}").into()),
                            (outer, inner) => outer.clone().or(inner),
                        };
                        Member { prefix, component: id, ..member }
                    }));
                    insides.push((first, Some(inside.movers)));
                }
            }
        }
        for rule in &self.rules {
            let mut movers = Vec::new();
            for part in &rule.parts {
                match &insides[part.component.index()] {
                    (first, None) => movers.push((ProcessId(*first), part.action)),
                    (first, Some(inside)) => movers.extend(
                        inside[part.action.index()]
                            .iter()
                            .map(|&(process, action)| (ProcessId(first + process.0), action)),
                    ),
                }
            }
            roster.movers.push(movers);
        }
        roster.name_members();
        roster
    }

    /// The local state of each member of the roster, in a state that is not past ERROR.
    pub fn process_states(&self, state: &[StateId]) -> Vec<StateId> {
        let mut locals = Vec::with_capacity(state.len());
        for (component, &local) in self.components.iter().zip(state) {
            match &component.kind {
                Kind::Process(_) => locals.push(local),
                Kind::Built(built) => {
                    locals.extend(built.network.process_states(&built.state(local)));
                }
            }
        }
        locals
    }

    /// The processes that go into ERROR when `step` is taken in `state`.
    pub fn culprits(&self, roster: &Roster, state: &[StateId], step: &Step) -> Vec<ProcessId> {
        let locals = self.process_states(state);
        let parts = self.rule(step.rule).parts.iter().zip(&step.targets);
        let failing: Vec<_> =
            parts.filter(|(_, target)| target.is_error()).map(|(part, _)| part.component).collect();
        let fails = |&&(process, action): &&(ProcessId, ActionId)| {
            let member = roster.member(process);
            let edges = member.graph.edges_on(locals[process.index()], action);
            failing.contains(&member.component) && edges.iter().any(|edge| edge.target.is_error())
        };
        roster.movers(step.rule).iter().filter(fails).map(|&(process, _)| process).collect()
    }
}
