//! A report as text for people.

mod asserts;
mod diagnostics;
mod evidence;
mod page;
mod results;
#[cfg(feature = "cli")]
mod summary;

pub(crate) use diagnostics::diagnostics;
pub(crate) use page::{Colour, Page, Tone, counted, listed};
#[cfg(feature = "cli")]
pub(crate) use results::account;
pub(crate) use results::results;
#[cfg(feature = "cli")]
pub(crate) use summary::{comparison, expectations, subject, sweep};
