//! Internal to tine: transition systems, and networks of them.
//!
//! [`Network`] is what the compiler produces, and all that the engines and the animator read.

pub mod aut;
mod budget;
mod cycle;
#[cfg(feature = "generate")]
pub mod generate;
mod goal;
mod graph;
mod hints;
mod host;
mod index;
mod limit;
mod lts;
mod meter;
mod network;
pub mod plain;
mod predicate;
mod probability;
mod scc;
mod shorten;

pub use budget::{Budget, Monitor, Pace, StateCap};
pub use cycle::{Assumptions, CycleGoal, Entry, Requirement, StateSet, StepSet};
pub use goal::{Alarm, Findings, Goal, Horizon, Quiescence};
pub use graph::{ActionId, Edge, Graph, GraphBuilder, Rows, StateId, distances};
pub use hints::{make_room, prefetch, zeroed_vec};
pub use host::{Host, Job, Mapping, ThreadPool};
pub use index::{
    Column, Columns, Effect, Neighbours, Relation, RelationId, Relations, RuleIndex, Walker,
};
pub use limit::Limit;
pub use lts::{Label, Lts, dotted, indexed};
pub use meter::Meter;
pub use network::{
    Built, Chance, Coins, Component, ComponentId, Field, Kind, Layout, Member, Network, Part,
    Place, Process, ProcessId, ProcessTable, Role, Rule, RuleId, Source, Step, Valuation,
    Visibility, WeightedEdge,
};
pub use predicate::Predicate;
pub use probability::Probability;
pub use scc::{Scc, SccSearch};
pub use shorten::{shorten, shorten_path};
