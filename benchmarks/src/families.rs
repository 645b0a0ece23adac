//! The scalable models, each at about ten million states.

use std::path::{Path, PathBuf};

/// A file under `benchmarks/models/`.
pub fn model(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("models").join(file)
}

/// `NAME.lts` and its Promela twin `NAME.pml`, which has exactly the same states.
pub struct Family {
    pub name: &'static str,
    pub size: u32,
    pub states: u64,
    /// Whether SPIN is faster on it breadth-first than depth-first.
    pub breadth_first: bool,
}

pub const FAMILIES: [Family; 4] = [
    Family { name: "phil", size: 9, states: 7_975_749, breadth_first: true },
    Family { name: "farm", size: 8, states: 8_765_624, breadth_first: false },
    Family { name: "filter", size: 5, states: 9_815_359, breadth_first: true },
    Family { name: "sched", size: 19, states: 14_942_208, breadth_first: true },
];

/// Models like those that people write: one with wide states and thousands of actions, and one
/// with data.
pub const PROTOCOLS: [Family; 2] = [
    Family { name: "mesh", size: 6, states: 14_878_080, breadth_first: true },
    Family { name: "window", size: 3, states: 29_458_880, breadth_first: true },
];

/// Models with no twin, or too large for SPIN: name, size, states and what is special.
pub const OTHERS: [(&str, u32, u64, &str); 6] = [
    ("conveyor", 80, 10_270_000, "states of 240 bits"),
    ("relay", 1100, 10_890_000, "6,600 actions"),
    ("nested", 15, 14_348_907, "hiding 14 levels deep"),
    ("two-phase-commit", 4, 6_390_816, "a protocol with data"),
    ("phil", 10, 46_248_124, "larger"),
    ("farm", 9, 54_818_749, "larger"),
];
