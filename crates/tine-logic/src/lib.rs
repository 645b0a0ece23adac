//! Internal to tine: FLTL formulas and their automata.
//!
//! A [`Formula`] splits into [`Conjunct`]s. A safety conjunct is judged as an invariant or by a
//! [`SafetyMonitor`]; any other by the [`Case`]s in which a run can break it. Automata have no
//! symbolic labels: they are built on the fly, for the [`Letter`]s that the system's steps produce.

mod buchi;
mod case;
mod conjunct;
mod constraint;
mod evaluate;
mod fairness;
mod formula;
#[cfg(feature = "generate")]
pub mod generate;
mod monitor;
mod pattern;
mod premise;
mod progress;
mod progression;
mod proposition;
mod reader;
mod state;
mod terms;
mod unfold;

pub use buchi::{AutomatonKind, Buchi};
pub use case::{Case, Condition, Persistence, PrefixCondition};
pub use conjunct::Conjunct;
pub use constraint::{ConstraintError, constraint};
pub use evaluate::{Position, fluent_values, state_values};
pub use fairness::{FairActions, FairSet, Fairness, Strength};
pub use formula::{Fluent, Formula, StateCondition};
pub use monitor::SafetyMonitor;
pub use progress::Progress;
pub use progression::Progression;
pub use proposition::Proposition;
pub use reader::{Event, Letter, Reader};

/// Numbers its values in the order in which they come.
type Numbering<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;
