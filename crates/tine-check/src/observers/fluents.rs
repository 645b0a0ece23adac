//! Fluents as two-state observers, and propositions as predicates over them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use tine_logic::{Fluent, Proposition};
use tine_lts::{
    ActionId, Alarm, ComponentId, Graph, GraphBuilder, Label, Network, Predicate, RuleId, StateId,
};

use super::trackers::Tracker;

/// An observer's state while its fluent differs from its initial value.
const CHANGED: StateId = StateId(1);
const CHANGE: ActionId = ActionId(1);
const RESTORE: ActionId = ActionId(2);

/// A network that gains an observer for each fluent that it is asked about. Its rules and the
/// system's components keep their numbers.
#[derive(Clone, Debug)]
pub struct Observers {
    pub network: Network,
    rules_named: HashMap<Label, Vec<RuleId>>,
    /// `None` for a fluent that no rule can change.
    fluents: HashMap<Arc<Fluent>, Option<ComponentId>>,
    /// For a set of actions, the observer that tells whether the last step was one of them.
    last_actions: HashMap<Arc<[Label]>, ComponentId>,
    /// By their trigger, and what must stay true.
    pub(super) trackers: HashMap<(Option<Proposition>, Proposition), Tracker>,
}

impl Observers {
    pub fn new(network: Network) -> Observers {
        let mut rules_named = HashMap::<Label, Vec<RuleId>>::default();
        for id in network.rule_ids() {
            if let Some(label) = network.rule(id).observed_label() {
                rules_named.entry(label.clone()).or_default().push(id);
            }
        }
        Observers {
            network,
            rules_named,
            fluents: HashMap::default(),
            last_actions: HashMap::default(),
            trackers: HashMap::default(),
        }
    }

    /// The rules that a formula sees as one of these actions.
    pub fn rules_named<'a>(&'a self, labels: &'a [Label]) -> impl Iterator<Item = RuleId> + 'a {
        labels.iter().filter_map(|label| self.rules_named.get(label)).flatten().copied()
    }

    /// Alarms that are raised by exactly those steps after which the proposition is true.
    fn steps_with(&mut self, proposition: &Proposition) -> Vec<Alarm> {
        self.alarms(proposition, self.network.rule_ids())
    }

    /// Alarms that are raised by the first step of a run after which the proposition is true, and
    /// by none before. A rule that cannot be that step raises none, so partial-order reduction may
    /// omit it. The proposition must read no state.
    pub fn first_step_with(&mut self, proposition: &Proposition) -> Vec<Alarm> {
        let mut candidates = BTreeSet::new();
        for atom in proposition.atoms() {
            let labels = match atom {
                Proposition::Fluent(fluent, true) => &fluent.on[..],
                Proposition::Fluent(fluent, false) => &fluent.off,
                Proposition::Actions(labels, true) => labels,
                // Any other step makes it true.
                _ => return self.steps_with(proposition),
            };
            candidates.extend(self.rules_named(labels));
        }
        if proposition.holds(None, &|fluent| fluent.initially) {
            candidates.extend(self.network.enabled(&self.network.initial()));
        }
        self.alarms(proposition, candidates)
    }

    /// True of the states in which the proposition is true while no action happens, as when a run
    /// has ended.
    pub fn when_stuttering(&mut self, proposition: &Proposition) -> Predicate {
        self.guard(proposition, None)
    }

    /// True of the states after the steps at which the proposition is true, and of the initial state
    /// if it is true before any step.
    pub fn after_step(&mut self, proposition: &Proposition) -> Predicate {
        let mut each =
            |terms: &[Proposition]| terms.iter().map(|term| self.after_step(term)).collect();
        match proposition {
            Proposition::All(terms) => Predicate::All(each(terms)),
            Proposition::Any(terms) => Predicate::Any(each(terms)),
            Proposition::Actions(labels, wanted) => Predicate::In(
                self.last_action(labels),
                if *wanted { CHANGED } else { StateId::INITIAL },
            ),
            _ => self.when_stuttering(proposition),
        }
    }

    fn last_action(&mut self, labels: &Arc<[Label]>) -> ComponentId {
        if let Some(&known) = self.last_actions.get(labels) {
            return known;
        }
        let mut actions = vec![Some(RESTORE); self.network.rules.len()];
        self.rules_named(labels).for_each(|rule| actions[rule.index()] = Some(CHANGE));
        let observer =
            self.network.observe("last action", switch(), |rule, _| actions[rule.index()]);
        *self.last_actions.entry(labels.clone()).or_insert(observer)
    }

    fn alarms(
        &mut self,
        proposition: &Proposition,
        rules: impl IntoIterator<Item = RuleId>,
    ) -> Vec<Alarm> {
        let named: BTreeSet<_> = proposition.labels().into_iter().collect();
        let mut alarms: Vec<Alarm> = Vec::new();
        let mut by_label = HashMap::default();
        let mut by_guard = HashMap::default();
        for rule in rules {
            let label = self.network.rule(rule).observed_label();
            let label = label.and_then(|label| named.get(label).copied());
            let alarm = *by_label.entry(label).or_insert_with(|| {
                *by_guard.entry(self.guard(proposition, label)).or_insert_with_key(|guard| {
                    alarms.push(Alarm { rules: Vec::new(), guard: guard.clone() });
                    alarms.len() - 1
                })
            });
            alarms[alarm].rules.push(rule);
        }
        alarms.retain(|alarm| alarm.guard != Predicate::constant(false));
        alarms
    }

    /// True of the states from which a step with this label makes the proposition true.
    fn guard(&mut self, proposition: &Proposition, label: Option<&Label>) -> Predicate {
        match proposition {
            Proposition::State(..) => {
                assert!(label.is_none(), "a step's target cannot be told from its source");
                proposition.predicate().expect("it is a state condition")
            }
            Proposition::Actions(..) => Predicate::constant(proposition.holds(label, &|_| false)),
            Proposition::Fluent(fluent, wanted) => {
                if let Some(value) = label.and_then(|label| fluent.effect(label)) {
                    return Predicate::constant(value == *wanted);
                }
                let state = if *wanted == fluent.initially { StateId::INITIAL } else { CHANGED };
                match self.observer(fluent) {
                    Some(observer) => Predicate::In(observer, state),
                    None => Predicate::constant(state != CHANGED),
                }
            }
            Proposition::All(terms) | Proposition::Any(terms) => {
                let all = matches!(proposition, Proposition::All(_));
                let mut guards: Vec<_> = terms.iter().map(|term| self.guard(term, label)).collect();
                guards.retain(|guard| *guard != Predicate::constant(all));
                match guards.len() {
                    _ if guards.contains(&Predicate::constant(!all)) => Predicate::constant(!all),
                    1 => guards.remove(0),
                    _ if all => Predicate::All(guards),
                    _ => Predicate::Any(guards),
                }
            }
        }
    }

    fn observer(&mut self, fluent: &Arc<Fluent>) -> Option<ComponentId> {
        if let Some(&known) = self.fluents.get(fluent) {
            return known;
        }
        let can_change = self.rules_named(fluent.first_changes()).next().is_some();
        let observer = can_change.then(|| {
            let (on, off) = if fluent.initially { (RESTORE, CHANGE) } else { (CHANGE, RESTORE) };
            let ons = self.rules_named(&fluent.on).map(|rule| (rule, on));
            let offs = self.rules_named(&fluent.off).map(|rule| (rule, off));
            let followed: BTreeMap<_, _> = ons.chain(offs).collect();
            self.network.observe_rules(&fluent.name, switch(), followed.into_iter().collect())
        });
        *self.fluents.entry(fluent.clone()).or_insert(observer)
    }
}

/// The graph of an observer.
fn switch() -> Graph {
    let mut graph = GraphBuilder::new();
    for _ in [StateId::INITIAL, CHANGED] {
        graph.edge(CHANGE, CHANGED);
        graph.edge(RESTORE, StateId::INITIAL);
        graph.close_state();
    }
    graph.finish(None)
}
