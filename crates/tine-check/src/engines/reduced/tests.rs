//! Compares the reduced search with the reference implementation.

use fastrand::Rng;
use tine_lts::generate::families;
use tine_lts::generate::families::{ERROR, indexed, parallel, process};
use tine_lts::{Alarm, Budget, ComponentId, Goal, Network, Predicate, StateId, generate, plain};

use super::Reduced;

/// Which goals it finds, each by a run that replays, and in how many states.
fn search(network: &Network, goals: &[Goal], turn: u64) -> (Vec<bool>, u64) {
    let index = indexed(network);
    let mut reduced = Reduced::new(&index, goals, Budget::UNLIMITED).unwrap();
    while !reduced.advance(turn).unwrap() {}
    for (goal, run) in &reduced.open_goals.found {
        assert!(goals[*goal].is_met_by_run(network, run));
    }
    (reduced.open_goals.open.iter().map(|open| !open).collect(), reduced.states())
}

#[test]
fn agrees_with_the_plain_search() {
    let mut reduced_proofs = [0; 3];
    for seed in 0..12_000 {
        let rng = &mut Rng::with_seed(seed);
        let network = families::random(rng, false);
        let mut goals = generate::goals(rng, &network);
        goals.retain(|goal| Reduced::supports(&network, std::slice::from_ref(goal)));
        // An alarm on one rule leaves more room for a wrong reduction.
        for goal in &mut goals {
            if let (Goal::Alarms(alarms), true) = (goal, rng.bool()) {
                rng.shuffle(&mut alarms[0].rules);
                alarms[0].rules.truncate(1);
            }
        }
        let expected = plain::search(&network, &goals);
        let met: Vec<_> = expected.runs.iter().map(Option::is_some).collect();
        assert_eq!(search(&network, &goals, rng.u64(1..200)).0, met, "seed {seed}");
        // So does a goal on its own.
        for (goal, met) in goals.chunks(1).zip(met) {
            let (found, states) = search(&network, goal, u64::MAX);
            assert_eq!(found, [met], "seed {seed}, {goal:?}");
            let kind = match goal[0] {
                Goal::Deadlock => 0,
                Goal::Error(_) => 1,
                Goal::State(_) | Goal::Alarms(_) | Goal::AlarmsOrQuiescence(..) => 2,
            };
            reduced_proofs[kind] +=
                usize::from(!met && 1 < states && u128::from(states) < expected.states);
        }
    }
    assert!(reduced_proofs.iter().all(|&proofs| proofs > 200), "{reduced_proofs:?}");
}

#[test]
fn a_busy_loop_does_not_hide_an_error() {
    let spinner = process(&[(0, "tick", 1), (1, "tock", 0)]);
    let faulty = process(&[(0, "a", 1), (1, "b", 2), (2, "c", ERROR)]);
    let goals = [Goal::Error(vec![ComponentId(1)])];
    assert_eq!(search(&parallel([spinner, faulty]), &goals, u64::MAX).0, [true]);
}

#[test]
fn one_error_does_not_hide_another() {
    let network = parallel([process(&[(0, "a", ERROR)]), process(&[(0, "b", 1), (1, "c", ERROR)])]);
    let goals = [Goal::Error(vec![ComponentId(1)]), Goal::Deadlock];
    assert_eq!(search(&network, &goals, u64::MAX).0, [true, false]);
}

#[test]
fn an_alarm_sees_a_transient_state_of_an_independent_process() {
    let network =
        parallel([process(&[(0, "a", 1), (1, "b", 2)]), process(&[(0, "c", 1), (1, "d", 2)])]);
    let rules = network.rule_ids().filter(|&rule| &*network.rule(rule).label == "d").collect();
    let alarm = Alarm { rules, guard: Predicate::In(ComponentId(0), StateId(1)) };
    assert_eq!(search(&network, &[Goal::Alarms(vec![alarm])], u64::MAX).0, [true]);
}

#[test]
fn the_scheduler_takes_linearly_many_states() {
    let (found, states) = search(&families::scheduler(19), &[Goal::Deadlock], u64::MAX);
    assert!(found == [false] && states < 1490, "{states} states");
}
