//! A report as text for people.

mod asserts;
mod comparison;
mod evidence;
mod results;
mod summary;

use std::fmt;

pub use self::comparison::{draw_comparison, relation_claim};
pub use self::results::{headline_and_details, results};
pub use self::summary::{comparison, expectations, subject, sweep};
pub use crate::diagnostic::diagnostics;
use crate::page::Colour;
use crate::report::Report;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&diagnostics(&self.diagnostics, Colour::Off))?;
        f.write_str(&results(self, Colour::Off, false))
    }
}
