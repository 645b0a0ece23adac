//! Internal to tine: FLTL formulas and their automata.

mod fairness;
mod formula;
mod progress;

pub use fairness::Fairness;
pub use formula::{Fluent, Formula};
pub use progress::Progress;
