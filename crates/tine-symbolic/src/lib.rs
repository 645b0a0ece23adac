//! Internal to tine: sets of states as multi-valued decision diagrams, with one level for each
//! component.

mod cache;
mod chains;
mod diagrams;
mod fair;
mod forest;
mod node;
mod order;
mod retrace;
mod saturate;
mod sets;
mod space;

pub use fair::{CycleSearch, FairCycles, MAX_WINDOW};
pub use order::{MAX_ORDERS, orders};
pub use space::{BottomScc, BottomSccs, Feature, SccCondition, StateSpace, stack_bytes};
