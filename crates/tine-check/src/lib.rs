//! Internal to tine: verdicts and their evidence.

pub mod conform;
