//! Internal to tine: verdicts and their evidence.

mod asserts;
pub mod conform;
mod deadlock;
mod liveness;
mod outcome;
mod progress;
mod safety;
mod strategy;
mod suspects;
mod terminal;

pub use asserts::{
    Observers, Refutation, Watched, check_safety_assert, never_occurring, positions, watch,
};
pub use deadlock::{Deadlock, Offer, Waiting};
pub use liveness::{Counterexample, Detour, Lasso, Liveness, Share};
pub use outcome::{Engine, Outcome, Run, Unknown, Verdict};
pub use progress::{Starvation, check_progress, check_progress_of};
pub use safety::{Failure, Safety, SafetyQuery, check_safety};
pub use strategy::{Settings, Size, count, reach};
