//! A report as text for people.

mod asserts;
mod diagnostics;
mod evidence;
mod page;
mod results;

pub(crate) use diagnostics::diagnostics;
pub(crate) use page::{Colour, Page, Tone, counted, listed};
pub(crate) use results::results;
