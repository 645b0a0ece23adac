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
