//! The programs in `examples/`, on both back ends.

#![allow(dead_code, reason = "their `main` functions are not called")]

#[path = "../../examples/area.rs"]
mod area;
#[path = "../../examples/stop_task.rs"]
mod stop_task;
#[path = "../../examples/stop_tuple_deadlock.rs"]
mod stop_tuple_deadlock;

use crate::fixture::{Backend, on_both_backends};

on_both_backends! {
    the_area_is_within_its_tolerance,
    workers_stop_on_a_stop_task,
    the_first_attempt_leaves_a_worker_waiting,
}

fn the_area_is_within_its_tolerance(backend: &Backend) {
    assert!((area::run(&backend.space()).unwrap() - 2.0).abs() <= area::TOLERANCE);
}

fn workers_stop_on_a_stop_task(backend: &Backend) {
    assert_eq!(stop_task::run(&backend.space(), 10).unwrap(), 385);
}

fn the_first_attempt_leaves_a_worker_waiting(backend: &Backend) {
    assert_eq!(stop_tuple_deadlock::run(&backend.space()).unwrap(), ["redWork"]);
}
