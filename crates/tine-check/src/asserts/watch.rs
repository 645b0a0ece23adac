//! Safety asserts as reachability: observers for a network, and the alarms that they raise.

use std::collections::BTreeMap;

use tine_logic::{Event, Formula, Pattern, SafetyMonitor};
use tine_lts::{
    ActionId, Alarm, Budget, Goal, GraphBuilder, Limit, Network, Predicate, Rule, RuleId,
};

use super::Observers;

/// A network with observers, in which a run first meets a goal on the step that refutes its assert.
/// Observers never block and never fail, so the runs are the system's own. Rules and the system's
/// components keep their numbers, and a rule's observers are its last parts.
#[derive(Clone, Debug)]
pub struct Watched {
    pub network: Network,
    /// One [`Goal::Alarms`] for each formula.
    pub goals: Vec<Goal>,
}

/// The formulas must be [safety](Formula::is_safety). A conjunct `[]p` costs an observer for each
/// of its fluents; any other gets a monitor of its own.
pub fn watch(network: &Network, formulas: &[&Formula], budget: Budget) -> Result<Watched, Limit> {
    let mut observers = Observers::new(network.clone());
    let mut goals = Vec::new();
    for formula in formulas {
        debug_assert!(formula.is_safety());
        let mut alarms = Vec::new();
        for conjunct in formula.conjuncts() {
            budget.poll()?;
            alarms.extend(match Pattern::of(&conjunct.formula)? {
                Some(Pattern::Invariant(always)) => observers.first_step_with(&!&always),
                _ => add_monitor(&mut observers.network, &conjunct.formula, budget)?,
            });
        }
        goals.push(Goal::Alarms(alarms));
    }
    Ok(Watched { network: observers.network, goals })
}

fn add_monitor(
    network: &mut Network,
    formula: &Formula,
    budget: Budget,
) -> Result<Vec<Alarm>, Limit> {
    let monitor =
        SafetyMonitor::new(formula, network.rules.iter().map(Rule::observed_label), budget)?;
    let event_of = |rule: &Rule| monitor.event(rule.observed_label());
    let mut rules = BTreeMap::<Event, Vec<RuleId>>::new();
    for rule in network.rule_ids() {
        rules.entry(event_of(network.rule(rule))).or_default().push(rule);
    }

    // A refuting step raises an alarm and leaves the monitor where it is. The monitor takes no
    // part in steps that never move it.
    let next = |state, event| monitor.next(state, event).unwrap_or(state);
    let moves = |&event: &Event| monitor.states().any(|state| next(state, event) != state);
    let followed: Vec<_> = rules.keys().copied().filter(moves).collect();
    let mut graph = GraphBuilder::new();
    for state in monitor.states() {
        for (action, &event) in (1..).map(ActionId).zip(&followed) {
            graph.edge(action, next(state, event));
        }
        graph.close_state();
    }
    let observer = network.observe(&formula.to_string(), graph.finish(None), |_, rule| {
        followed.binary_search(&event_of(rule)).ok().map(|at| ActionId(at as u32 + 1))
    });

    let alarm = |(event, rules)| {
        let refuted = monitor.states().filter(|&state| monitor.next(state, event).is_none());
        let refuted: Vec<_> = refuted.map(|state| Predicate::In(observer, state)).collect();
        (!refuted.is_empty()).then_some(Alarm { rules, guard: Predicate::Any(refuted) })
    };
    Ok(rules.into_iter().filter_map(alarm).collect())
}
