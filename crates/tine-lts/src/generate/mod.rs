//! Seeded random systems, for property tests.

pub mod families;
pub mod symmetric;

use fastrand::Rng;

use crate::{
    ActionId, Alarm, ComponentId, Goal, GraphBuilder, Label, Lts, Network, Predicate, Process,
    Quiescence, Role, StateId, plain,
};

/// Upper bounds on a random network, and the features that it may use.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub processes: usize,
    pub states: u32,
    /// Labels are `a0`, `a1` and so on.
    pub labels: usize,
    /// Edges into ERROR, and `property` processes.
    pub errors: bool,
    pub ends: bool,
    pub priority: bool,
    /// Inner composites that hide, merge labels or are built.
    pub nesting: bool,
}

impl Default for Shape {
    fn default() -> Self {
        let (errors, ends, priority, nesting) = (true, true, true, true);
        Shape { processes: 4, states: 4, labels: 6, errors, ends, priority, nesting }
    }
}

fn label(rng: &mut Rng, shape: Shape) -> Label {
    format!("a{}", rng.usize(..shape.labels)).into()
}

/// True with probability `1 / odds`.
fn rarely(rng: &mut Rng, odds: u32) -> bool {
    rng.u32(..odds) == 0
}

/// An LTS whose states are all reachable, often with taus and nondeterminism.
pub fn lts(rng: &mut Rng, shape: Shape) -> Lts {
    let mut alphabet: Vec<_> = (0..rng.usize(1..=4)).map(|_| label(rng, shape)).collect();
    alphabet.sort();
    alphabet.dedup();
    let states = rng.u32(1..=shape.states);
    let end = (shape.ends && rarely(rng, 3)).then(|| StateId(states - 1));
    let (silent, fails) = (rarely(rng, 3), shape.errors && rarely(rng, 5));
    let mut builder = GraphBuilder::new();
    for state in (0..states).map(StateId) {
        let degree = if Some(state) == end || rarely(rng, 20) { 0 } else { rng.usize(1..=3) };
        for nth in 0..degree {
            let action = ActionId(rng.u32(u32::from(!silent)..=alphabet.len() as u32));
            let target = match nth {
                0 => StateId((state.0 + 1) % states),
                _ if fails && rarely(rng, 3) => StateId::ERROR,
                _ => StateId(rng.u32(..states)),
            };
            builder.edge(action, target);
        }
        builder.close_state();
    }
    Lts { graph: builder.finish(end).reachable_from(StateId::INITIAL).0, alphabet }
}

fn property(rng: &mut Rng, shape: Shape) -> Lts {
    let Lts { alphabet, .. } = lts(rng, shape);
    let states = rng.u32(1..=3);
    let mut builder = GraphBuilder::new();
    for _ in 0..states {
        for action in (1..=alphabet.len() as u32).map(ActionId) {
            if !rarely(rng, 5) {
                builder.edge(action, StateId(rng.u32(..states)));
            }
        }
        builder.close_state();
    }
    Lts { graph: builder.finish(None).reachable_from(StateId::INITIAL).0, alphabet }.complete()
}

pub fn network(rng: &mut Rng, shape: Shape) -> Network {
    let mut operands: Vec<_> = (0..rng.usize(1..=shape.processes))
        .map(|number| match shape.errors && number > 0 && rarely(rng, 5) {
            true => (property(rng, shape), Process::new(format!("Q{number}"), Role::Property)),
            false => (lts(rng, shape), Process::new(format!("P{number}"), Role::Ordinary)),
        })
        .map(|(lts, process)| Network::of_process(lts, process))
        .collect();
    if shape.nesting && operands.len() > 2 && rarely(rng, 2) {
        let mut inner = compose(rng, shape, operands.split_off(operands.len() - 2));
        if !inner.can_stay_flat() || rarely(rng, 4) {
            inner = plain::build(inner);
        }
        let (old, new) = (label(rng, shape), label(rng, shape));
        inner.rename(|name| vec![if *name == old { new.clone() } else { name.clone() }]);
        operands.push(inner);
    }
    compose(rng, shape, operands)
}

fn compose(rng: &mut Rng, shape: Shape, operands: Vec<Network>) -> Network {
    let mut network = Network::parallel(operands).expect("few rules");
    if shape.priority && rarely(rng, 5) {
        let (chosen, high) = ([label(rng, shape), label(rng, shape)], rng.bool());
        network.prioritise(|label| label.is_some_and(|label| chosen.contains(label)) == high);
    }
    if rarely(rng, 3) {
        let chosen = [label(rng, shape), label(rng, shape), label(rng, shape)];
        network.hide(|label| chosen.contains(label));
    }
    network
}

/// Deadlock, each component's ERROR, and some alarms and quiescent states.
pub fn goals(rng: &mut Rng, network: &Network) -> Vec<Goal> {
    let mut goals = vec![Goal::Deadlock];
    goals.extend(network.component_ids().map(|component| Goal::Error(vec![component])));
    for _ in 0..rng.usize(0..3) {
        let rules = network.rule_ids().filter(|_| rarely(rng, 3)).collect();
        let alarms = vec![Alarm { rules, guard: predicate(rng, network, 2) }];
        goals.push(if rarely(rng, 3) {
            let has_optional = rng.bool();
            let optional = network.rule_ids().filter(|_| has_optional && rng.bool()).collect();
            let guard = predicate(rng, network, 1);
            Goal::AlarmsOrQuiescence(alarms, Quiescence { optional, guard })
        } else {
            Goal::Alarms(alarms)
        });
    }
    goals.extend(rarely(rng, 2).then(|| Goal::State(predicate(rng, network, 2))));
    goals
}

pub fn predicate(rng: &mut Rng, network: &Network, depth: u32) -> Predicate {
    let terms = |rng: &mut Rng| (0..2).map(|_| predicate(rng, network, depth - 1)).collect();
    match if depth == 0 { 0 } else { rng.u32(..5) } {
        0 => {
            let component = ComponentId(rng.u32(..network.components.len() as u32));
            let states = network.graph(component).state_count() as u32;
            match rarely(rng, 3) {
                true => {
                    Predicate::among(component, (0..states).filter(|_| rng.bool()).map(StateId))
                }
                false => Predicate::In(component, StateId(rng.u32(..states))),
            }
        }
        1 => Predicate::Not(Box::new(predicate(rng, network, depth - 1))),
        2 => Predicate::Any(terms(rng)),
        _ => Predicate::All(terms(rng)),
    }
}
