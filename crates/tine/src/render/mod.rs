//! A report as text for people.

mod asserts;
mod diagnostics;
mod evidence;
mod page;
mod results;
mod summary;

pub(crate) use diagnostics::diagnostics;
pub(crate) use page::{Colour, Page, Tone, counted, listed};
pub(crate) use results::{account, results};
pub(crate) use summary::{comparison, expectations, subject, sweep};
