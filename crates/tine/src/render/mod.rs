//! A report as text for people.

mod diagnostics;
mod evidence;
mod page;
mod results;

pub(crate) use diagnostics::diagnostics;
pub(crate) use page::{Colour, Page, Tone, counted};
pub(crate) use results::results;
