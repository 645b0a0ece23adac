//! Internal to tine: verdicts and their evidence.
//!
//! The `questions` turn what a user asks into goals, the `portfolio` chooses among the `engines`,
//! and the `evidence` is what an answer comes with. [`conform`] follows a recorded run.

mod answer;
pub mod conform;
mod cycles;
mod engines;
mod evidence;
mod observers;
mod portfolio;
mod questions;
#[cfg(test)]
mod tests;

pub use answer::{Answer, Unknown, Verdict};
pub use engines::explicit::{Liveness, check_progress_of};
pub use evidence::{
    ActionFairness, Activity, Counterexample, Deadlock, Detour, Failure, Instances, Lasso, Offer,
    Quiescent, Refutation, Run, Starvation, Waiting, positions,
};
pub use observers::{ObservedNetwork, add_observers, with_fluents_for_conditions};
pub use portfolio::{Checker, Engines, Settings, Size, count, count_quickly, reach};
pub use questions::{Safety, SafetyQuery, check_safety, check_safety_assert, never_true};
