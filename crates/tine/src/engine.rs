//! The choice of engines.

use serde::{Deserialize, Serialize};
use tine_check::{Engines, Settings};
use tine_lts::Budget;

/// Which engines may search. All give the same verdicts and counts, but not equally soon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// Races them all, once a model has proved too large for a short breadth-first search.
    #[default]
    Auto,
    /// Visits states one by one.
    Explicit,
    /// Works on sets of states. Its traces need not be shortest. What it cannot answer, such as a
    /// target with priority, is left to the others.
    Symbolic,
}

impl Engine {
    pub(crate) fn settings(self, budget: Budget) -> Settings {
        Settings::new(budget).with_engines(match self {
            Engine::Auto => Engines::Auto,
            Engine::Explicit => Engines::Explicit,
            Engine::Symbolic => Engines::Symbolic,
        })
    }
}
