//! What the benchmarks share. Each is a program under `src/bin/`.

mod families;
mod measure;
pub mod prism;
mod spin;

pub use families::{FAMILIES, Family, OTHERS, PROTOCOLS, model};
pub use measure::{Measurement, geometric_mean, measure, measure_within, median_of, tine};
pub use spin::Verifier;
