//! Internal to tine: from a model's text and a request to a report.
//!
//! This crate and those below it use no operating system. Threads, the clock and the measure of
//! memory come in with the [`Budget`](tine_lts::Budget), and imports with the [`Model`].

mod check;
mod compare;
mod conform;
mod explain;
mod hunts;
mod lints;
mod model;
mod monitored;
mod names;
mod odds;
mod questions;
mod request;
mod script;
mod subject;
mod tasks;
pub mod text;

pub use check::{Marking, check};
pub use compare::compare;
pub use conform::{ActionChoice, Conform, Conformance, recording};
pub use explain::{Explainer, changes};
pub use hunts::Attempts;
pub use model::Model;
pub use monitored::{Monitored, SafetyPart};
pub use odds::{odds, odds_with, odds_with_curves, rules_named};
pub use request::Request;
pub use script::{Destination, Script};
pub use subject::Subject;
pub use tasks::{Plan, Task};
