//! Safety asserts as reachability: observers for a network, and the goals that they make.

use std::collections::BTreeMap;

use itertools::Itertools;
use tine_explore::Product;
use tine_logic::{Event, Formula, SafetyMonitor};
use tine_lts::{
    ActionId, Alarm, Budget, ComponentId, Goal, GraphBuilder, Limit, Network, Predicate,
    Quiescence, Rule, RuleId, StateCap, StateId,
};

use super::Observers;
use super::preimage::alarms_for;

/// A network with observers, in which a run first meets a goal where it refutes its assert.
/// Observers never block and never fail, so the runs are the system's own. Rules and the system's
/// components keep their numbers, and a rule's observers are its last parts.
#[derive(Clone, Debug)]
pub struct ObservedNetwork {
    pub network: Network,
    /// One for each formula.
    pub goals: Vec<Goal>,
}

/// The formulas must be [safety](Formula::is_safety), and only an invariant may read states. A conjunct `[]p` costs an observer for each
/// of its fluents; any other gets a monitor for each of its disjuncts. A run may end where only
/// the `optional` rules, which are sorted, can fire.
pub fn add_observers(
    network: &Network,
    formulas: &[&Formula],
    optional: &[RuleId],
    budget: Budget,
) -> Result<ObservedNetwork, Limit> {
    let mut observers = Observers::new(network.clone());
    let mut goals = Vec::new();
    for formula in formulas {
        debug_assert!(formula.is_safety());
        // `bad_endings` are the states in which a run breaks a conjunct by ending.
        let (mut alarms, mut bad_endings) = (Vec::new(), Vec::new());
        for conjunct in formula.conjuncts() {
            budget.poll()?;
            if let Some(always) = conjunct.formula.invariant_from_the_start()? {
                let never = !&always;
                if never.reads_state() {
                    let bad_states = observers.after_step(&never);
                    alarms.extend(alarms_for(&bad_states, &observers.network, budget)?);
                } else {
                    alarms.extend(observers.first_step_with(&never));
                }
                bad_endings
                    .extend((!never.needs_an_action()).then(|| observers.when_stuttering(&never)));
            } else if conjunct.formula.reads_state() {
                return Err(Limit::Size(format!(
                    "`{}` reads states, and is no invariant",
                    conjunct.formula
                )));
            } else {
                let monitors =
                    add_monitors(&mut observers.network, network, &conjunct.formula, budget)?;
                alarms.extend(refuting_all(&monitors, network));
                if monitors.iter().any(AttachedMonitor::can_reject_ending) {
                    bad_endings.extend(all_of(monitors.iter().map(AttachedMonitor::bad_endings)));
                }
            }
        }
        bad_endings.retain(|guard| *guard != Predicate::Any(Vec::new()));
        goals.push(if bad_endings.is_empty() {
            Goal::Alarms(alarms)
        } else {
            let guard = Predicate::Any(bad_endings);
            Goal::AlarmsOrQuiescence(alarms, Quiescence { optional: optional.to_vec(), guard })
        });
    }
    Ok(ObservedNetwork { network: observers.network, goals })
}

/// One monitor for a whole disjunction would have a state for each set of refuted disjuncts.
fn add_monitors(
    observed: &mut Network,
    system: &Network,
    formula: &Formula,
    budget: Budget,
) -> Result<Vec<AttachedMonitor>, Limit> {
    let mut disjuncts = formula.disjuncts();
    if disjuncts.len() < 2 {
        disjuncts = vec![formula.clone()];
    }
    let attach = |disjunct: &Formula| {
        let monitor = monitor_for(disjunct, system, budget)?;
        Ok(AttachedMonitor::new(observed, &disjunct.to_string(), monitor, disjuncts.len() > 1))
    };
    disjuncts.iter().map(attach).collect()
}

/// A monitor for all runs is best, since it needs no search of the system. If that is large, the
/// system may lead it to only a few of its states. Each way is tried first with a small limit.
fn monitor_for(
    formula: &Formula,
    system: &Network,
    budget: Budget,
) -> Result<SafetyMonitor, Limit> {
    let labels = system.rules.iter().map(Rule::observed_label).collect_vec();
    let attempt = |max_transitions, max_states| match SafetyMonitor::new(
        formula,
        labels.iter().copied(),
        max_transitions,
        budget,
    ) {
        Err(Limit::Size(_)) => {
            let product = Product::of(system, StateCap::new(max_states, budget).budget())?;
            SafetyMonitor::along(formula, &product.graph, &labels, budget)
        }
        built => built,
    };
    match attempt(50_000, 100_000) {
        Err(Limit::Size(_) | Limit::States(_)) => attempt(SafetyMonitor::MAX_TRANSITIONS, u64::MAX),
        built => built,
    }
}

/// A monitor that is an observer of a network.
struct AttachedMonitor {
    monitor: SafetyMonitor,
    observer: ComponentId,
    /// The state that it stays in once its formula is refuted, if a run must go on from there.
    refuted: Option<StateId>,
}

impl AttachedMonitor {
    fn new(
        network: &mut Network,
        name: &str,
        monitor: SafetyMonitor,
        has_refuted_state: bool,
    ) -> AttachedMonitor {
        let refuted = has_refuted_state.then_some(StateId(monitor.states().len() as u32));
        let next = |state, event| match Some(state) == refuted {
            true => state,
            false => monitor.next(state, event).or(refuted).unwrap_or(state),
        };
        let event_of = |rule: &Rule| monitor.event(rule.observed_label());
        // It takes no part in steps that never move it.
        let moves = |&event: &Event| monitor.states().any(|state| next(state, event) != state);
        let followed =
            network.rules.iter().map(event_of).sorted().dedup().filter(moves).collect_vec();
        let mut graph = GraphBuilder::new();
        for state in monitor.states().chain(refuted) {
            for (action, &event) in (1..).map(ActionId).zip(&followed) {
                graph.edge(action, next(state, event));
            }
            graph.close_state();
        }
        let observer = network.observe(name, graph.finish(None), |_, rule| {
            followed.binary_search(&event_of(rule)).ok().map(|at| ActionId(at as u32 + 1))
        });
        AttachedMonitor { monitor, observer, refuted }
    }

    /// The states from which the formula is refuted once this event has happened.
    fn refuted_after(&self, event: Event) -> Option<Predicate> {
        self.refuted_or(|state| self.monitor.next(state, event).is_none())
    }

    fn can_reject_ending(&self) -> bool {
        !self.monitor.states().all(|state| self.monitor.accepts_ending(state))
    }

    fn bad_endings(&self) -> Option<Predicate> {
        self.refuted_or(|state| !self.monitor.accepts_ending(state))
    }

    /// `None` if there is no such state.
    fn refuted_or(&self, is_chosen: impl Fn(StateId) -> bool) -> Option<Predicate> {
        let states = self.monitor.states().filter(|&state| is_chosen(state)).chain(self.refuted);
        let tests = states.map(|state| Predicate::In(self.observer, state)).collect_vec();
        (!tests.is_empty()).then_some(Predicate::Any(tests))
    }
}

/// Alarms that are raised by the step that refutes the last of the monitors' formulas.
fn refuting_all(monitors: &[AttachedMonitor], system: &Network) -> Vec<Alarm> {
    let mut rules = BTreeMap::<Vec<Event>, Vec<RuleId>>::new();
    for rule in system.rule_ids() {
        let label = system.rule(rule).observed_label();
        let events = monitors.iter().map(|each| each.monitor.event(label));
        rules.entry(events.collect()).or_default().push(rule);
    }
    let alarm = |(events, rules): (Vec<Event>, _)| {
        let pairs = || monitors.iter().zip(&events);
        let can_refute = |(each, &event): (&AttachedMonitor, _)| {
            each.monitor.states().any(|state| each.monitor.next(state, event).is_none())
        };
        let guard = || all_of(pairs().map(|(each, &event)| each.refuted_after(event)));
        Some(Alarm { rules, guard: pairs().any(can_refute).then(guard)?? })
    };
    rules.into_iter().filter_map(alarm).collect()
}

/// `None` stands for false.
fn all_of(terms: impl Iterator<Item = Option<Predicate>>) -> Option<Predicate> {
    terms.collect::<Option<_>>().map(Predicate::All)
}
