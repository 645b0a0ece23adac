//! Internal to tine: verdicts and their evidence.

pub mod conform;
mod deadlock;
mod outcome;
mod progress;
mod safety;
mod strategy;
mod suspects;
mod terminal;

pub use deadlock::{Deadlock, Offer, Waiting};
pub use outcome::{Engine, Outcome, Run, Unknown, Verdict};
pub use progress::{Starvation, check_progress, check_progress_of};
pub use safety::{Failure, Safety, SafetyQuery, check_safety};
pub use strategy::{Settings, Size, count, reach};
