//! Compares the actions that an assert or a progress property names with those that the model has.

mod foreign;
mod pattern;
mod scope;
pub(crate) mod unknown;

pub(crate) use foreign::{foreign_progress, nearest_action, quoted};
pub(crate) use pattern::Pattern;
pub(crate) use scope::{Applicability, AssertScope, is_never, lacking};
