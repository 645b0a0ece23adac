//! Internal to tine: the stepper, the state store, and the breadth-first search that is built on
//! them. [`tine_lts::plain`] is the slow reference implementation of all three.

mod buffer;
mod build;
mod flags;
mod product;
mod search;
mod simd;
mod stepper;
mod store;
mod symmetry;
mod workers;

pub use build::{build, relax_properties, to_lts};
pub use product::{BottomScc, ImplicitProduct, Product};
pub use search::Search;
pub use stepper::{Expansion, Firing, Origin, Remark, Stepper};
pub use store::{NumberedStates, StateStore};
pub use symmetry::Symmetry;
pub use workers::Workers;
