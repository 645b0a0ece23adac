//! The network arranged for following: what each rule touches, and what is hidden.
//!
//! A state has a column for each component, and then one for each alarm. A monitor (a property,
//! an observer or an alarm) that fails stays in ERROR and allows everything, because the real run
//! goes on, and later events may yet show that it did not go that way.

use foldhash::HashMap;
use tine_lts::{
    ActionId, Alarm, Edge, Graph, Kind, Label, Network, Predicate, Role, Rule, RuleId, StateId,
};

use super::knowledge::Knowledge;

pub(super) type Column = usize;

/// An observed label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventId(usize);

pub(super) struct Wiring<'a> {
    pub network: &'a Network,
    alarms: &'a [Alarm],
    pub columns: Vec<ColumnWiring>,
    pub rules: Vec<RuleWiring<'a>>,
    pub event_ids: HashMap<Label, EventId>,
    /// Sorted by label.
    events: Vec<(Label, Vec<RuleId>)>,
    /// The rules to which others yield; none unless the network has priority.
    preferred: Vec<RuleId>,
    /// The columns that decide whether one of those can fire.
    priority_columns: Vec<Column>,
    /// The hidden rules that yield.
    hidden_yielders: Vec<RuleId>,
}

#[derive(Default)]
pub(super) struct ColumnWiring {
    pub is_monitor: bool,
    decides_priority: bool,
    /// For each action of a component, the hidden rules in which it does that.
    hidden_by_action: Vec<Vec<RuleId>>,
    /// The hidden rules with an alarm that is this column, or looks at it.
    hidden_watchers: Vec<RuleId>,
}

pub(super) struct RuleWiring<'a> {
    pub parts: Vec<Part<'a>>,
    /// Its alarms' own columns.
    alarms: Vec<Column>,
    /// Those, and the columns that their guards look at.
    watched: Vec<Column>,
    yields: bool,
}

pub(super) struct Part<'a> {
    pub column: Column,
    graph: &'a Graph,
    action: ActionId,
}

impl Part<'_> {
    pub fn edges(&self, local: StateId) -> &[Edge] {
        const STAY_FAILED: &[Edge] = &[Edge { action: ActionId::TAU, target: StateId::ERROR }];
        if local.is_error() { STAY_FAILED } else { self.graph.edges_on(local, self.action) }
    }

    pub fn is_offered(&self, local: StateId) -> bool {
        !self.edges(local).is_empty()
    }

    fn never_matters(&self) -> bool {
        self.graph.states().all(|state| matches!(self.edges(state), [edge] if edge.target == state))
    }
}

impl<'a> Wiring<'a> {
    pub fn new(
        network: &'a Network,
        alarms: &'a [Alarm],
        observed: impl Fn(&Rule) -> bool,
    ) -> Self {
        let is_monitor =
            |kind: &Kind| matches!(kind, Kind::Process(process) if process.role != Role::Ordinary);
        let monitors = network.components.iter().map(|component| is_monitor(&component.kind));
        let columns = monitors.chain(alarms.iter().map(|_| true));
        let mut wiring = Self {
            network,
            alarms,
            columns: columns
                .map(|is_monitor| ColumnWiring { is_monitor, ..Default::default() })
                .collect(),
            rules: Vec::new(),
            event_ids: HashMap::default(),
            events: Vec::new(),
            preferred: Vec::new(),
            priority_columns: Vec::new(),
            hidden_yielders: Vec::new(),
        };
        wiring.wire_parts();
        wiring.wire_alarms();
        let mut events = std::collections::BTreeMap::<Label, Vec<RuleId>>::new();
        for (id, rule) in network.rule_ids().zip(&network.rules) {
            match observed(rule) {
                true => events.entry(rule.label.clone()).or_default().push(id),
                false => wiring.hide(id),
            }
        }
        wiring.event_ids = events.keys().cloned().zip((0..).map(EventId)).collect();
        wiring.events = events.into_iter().collect();
        wiring
    }

    fn wire_parts(&mut self) {
        let (network, has_priority) = (self.network, self.network.has_priority());
        let mut idle = HashMap::default();
        for (id, rule) in network.rule_ids().zip(&network.rules) {
            let parts = rule.parts.iter().map(|part| Part {
                column: part.component.index(),
                graph: network.graph(part.component),
                action: part.action,
            });
            // A monitor that follows every step would make every step depend on every other.
            let parts: Vec<_> = parts
                .filter(|part| {
                    !self.columns[part.column].is_monitor
                        || !*idle
                            .entry((part.column, part.action))
                            .or_insert_with(|| part.never_matters())
                })
                .collect();
            if has_priority && !rule.yields {
                self.preferred.push(id);
                parts.iter().for_each(|part| self.columns[part.column].decides_priority = true);
            }
            let yields = has_priority && rule.yields;
            self.rules.push(RuleWiring { parts, alarms: Vec::new(), watched: Vec::new(), yields });
        }
        let columns = 0..self.columns.len();
        self.priority_columns =
            columns.filter(|&column| self.columns[column].decides_priority).collect();
    }

    fn wire_alarms(&mut self) {
        for (column, alarm) in (self.network.components.len()..).zip(self.alarms) {
            let mut watched = vec![column];
            looks_at(&alarm.guard, &mut watched);
            for rule in &alarm.rules {
                self.rules[rule.index()].alarms.push(column);
                self.rules[rule.index()].watched.extend(&watched);
            }
        }
        for rule in &mut self.rules {
            rule.watched.sort_unstable();
            rule.watched.dedup();
        }
    }

    fn hide(&mut self, id: RuleId) {
        let rule = &self.rules[id.index()];
        for part in &rule.parts {
            let by_action = &mut self.columns[part.column].hidden_by_action;
            by_action.resize(by_action.len().max(part.action.index() + 1), Vec::new());
            by_action[part.action.index()].push(id);
        }
        rule.watched.iter().for_each(|&column| self.columns[column].hidden_watchers.push(id));
        if rule.yields {
            self.hidden_yielders.push(id);
        }
    }

    pub fn events(&self) -> impl Iterator<Item = (EventId, &Label)> {
        (0..).map(EventId).zip(self.events.iter().map(|(label, _)| label))
    }

    pub fn label(&self, event: EventId) -> &Label {
        &self.events[event.0].0
    }

    pub fn rules_of(&self, event: EventId) -> &[RuleId] {
        &self.events[event.0].1
    }

    /// The columns that a rule reads or writes. Rules that have none in common commute.
    pub fn touches(&self, rule: RuleId) -> impl Iterator<Item = Column> {
        let rule = &self.rules[rule.index()];
        let priority = if rule.yields { &self.priority_columns[..] } else { &[] };
        rule.parts
            .iter()
            .map(|part| part.column)
            .chain(rule.watched.iter().chain(priority).copied())
    }

    /// The hidden rules that touch a column, but for those that it refuses in this state.
    pub fn hidden_rules(&self, column: Column, local: StateId) -> impl Iterator<Item = RuleId> {
        let wiring = &self.columns[column];
        let edges = match wiring.hidden_by_action.is_empty() || local.is_error() {
            true => &[],
            false => self.network.components[column].graph.edges(local),
        };
        let actions = edges.chunk_by(|a, b| a.action == b.action).map(|edges| edges[0].action);
        let own =
            actions.filter_map(|action| wiring.hidden_by_action.get(action.index())).flatten();
        let yielders = if wiring.decides_priority { &self.hidden_yielders[..] } else { &[] };
        own.chain(&wiring.hidden_watchers).chain(yielders).copied()
    }

    fn is_offered(&self, rule: RuleId, state: &impl Fn(Column) -> StateId) -> bool {
        self.rules[rule.index()].parts.iter().all(|part| part.is_offered(state(part.column)))
    }

    pub fn preferred_rule(&self, state: impl Fn(Column) -> StateId) -> Option<RuleId> {
        self.preferred.iter().copied().find(|&rule| self.is_offered(rule, &state))
    }

    pub fn is_enabled(&self, rule: RuleId, state: impl Fn(Column) -> StateId) -> bool {
        self.is_offered(rule, &state)
            && !(self.rules[rule.index()].yields && self.preferred_rule(state).is_some())
    }

    /// The columns of the alarms that a step of `rule` raises.
    pub fn raised(
        &self,
        rule: RuleId,
        state: impl Fn(Column) -> StateId,
    ) -> impl Iterator<Item = Column> {
        self.rules[rule.index()].alarms.iter().copied().filter(move |column| {
            let alarm = &self.alarms[column - self.network.components.len()];
            alarm.guard.holds(&|component| state(component.index()))
        })
    }

    /// The common case, which needs no search: all that the event touches is known, has no hidden
    /// step to take, and goes one way, without failing. If so, `targets` says where to.
    pub fn certain_step(
        &self,
        event: EventId,
        knowledge: &Knowledge,
        targets: &mut Vec<(Column, StateId)>,
    ) -> bool {
        let state = |column| knowledge.any_value(column);
        let is_settled = |column| {
            knowledge.is_certain(column)
                && self.hidden_rules(column, state(column)).next().is_none()
        };
        let rules = self.rules_of(event);
        if !rules.iter().all(|&rule| self.touches(rule).all(is_settled)) {
            return false;
        }
        let mut enabled = rules.iter().copied().filter(|&rule| self.is_enabled(rule, state));
        let (Some(rule), None) = (enabled.next(), enabled.next()) else { return false };
        targets.clear();
        for part in &self.rules[rule.index()].parts {
            match part.edges(state(part.column)) {
                [edge] if !edge.target.is_error() => targets.push((part.column, edge.target)),
                _ => return false,
            }
        }
        self.raised(rule, state).next().is_none()
    }
}

fn looks_at(predicate: &Predicate, columns: &mut Vec<Column>) {
    match predicate {
        Predicate::In(component, _) => columns.push(component.index()),
        Predicate::Not(inner) => looks_at(inner, columns),
        Predicate::All(terms) | Predicate::Any(terms) => {
            terms.iter().for_each(|term| looks_at(term, columns));
        }
    }
}
