//! The drivers that run a whole table.

use std::time::Duration;

use tine_runtime::allocate::dinner::{Dinner, Outcome, Plan, Schedule, View};
use tine_runtime::allocate::{Algorithm, Graph};
use tine_runtime::record::Recorder;

fn dine(graph: &Graph, algorithm: Algorithm, schedule: Schedule, seed: u64) -> (View, String) {
    let (recorder, trace) = Recorder::builder().in_memory();
    let (graph, pause, meals) = (graph.clone(), Duration::ZERO, 10);
    let plan =
        Plan { graph, algorithm, schedule, meals, seed, pause, recorder: Some(recorder.clone()) };
    let view = Dinner::start(plan).unwrap().finish();
    recorder.finish().unwrap();
    (view, trace.text())
}

#[test]
fn everybody_gets_his_meals_under_every_driver() {
    let graphs = [Graph::ring(2), Graph::ring(7), "a: x y\nb: x\nc: x y\nd: y\ne".parse()];
    for graph in graphs.map(Result::unwrap) {
        for &algorithm in Algorithm::ALL.iter().filter(|&&algorithm| algorithm != Algorithm::Naive)
        {
            for schedule in [Schedule::Threads, Schedule::Random, Schedule::LockStep] {
                let (view, _) = dine(&graph, algorithm, schedule.clone(), 1);
                assert_eq!(view.outcome, Some(Outcome::Finished), "{algorithm} {schedule:?}");
                assert!(view.tallies.iter().all(|tally| tally.meals == 10));
            }
        }
    }
}

#[test]
fn symmetric_philosophers_in_lock_step_deadlock_without_a_meal() {
    for graph in [Graph::ring(4).unwrap(), "a b\nb c\nc d\nd a".parse().unwrap()] {
        let (view, _) = dine(&graph, Algorithm::Naive, Schedule::LockStep, 1);
        assert_eq!(view.outcome, Some(Outcome::Deadlock(vec![0, 1, 2, 3])));
        assert!(view.tallies.iter().all(|tally| tally.meals == 0));
    }
}

#[test]
fn a_deadlock_on_threads_is_detected() {
    let plan = Plan {
        graph: Graph::ring(3).unwrap(),
        algorithm: Algorithm::Naive,
        schedule: Schedule::Threads,
        meals: u64::MAX,
        seed: 1,
        pause: Duration::from_micros(200),
        recorder: None,
    };
    assert_eq!(
        Dinner::start(plan).unwrap().finish().outcome,
        Some(Outcome::Deadlock(vec![0, 1, 2]))
    );
}

#[test]
fn a_seed_fixes_a_scheduled_run() {
    let trace =
        |seed| dine(&Graph::ring(5).unwrap(), Algorithm::Courteous, Schedule::Random, seed).1;
    assert_eq!(trace(1), trace(1));
    assert_ne!(trace(1), trace(2));
}
