//! Internal to tine: probabilities and expectations, each between a lower and an upper bound.
//!
//! A network is read as a Markov decision process: a scheduler picks a rule, and chance picks its
//! outcome. What is exactly 0, 1 or infinite is settled on the graph, and the rest is iterated.
//! The bounds allow for rounding, so they hold of the exact answer.

mod acceptance;
mod arena;
mod automaton;
mod bounded;
mod bounds;
mod end_components;
mod expectation;
mod explore;
mod fairness;
mod mdp;
mod numeric;
mod product;
mod question;
mod reachability;
mod solver;
mod strategy;
#[cfg(test)]
mod tests;

pub use bounds::{Bounds, Estimate};
pub use explore::Failure;
pub use question::{Objective, Quantity, Scheduler};
pub use solver::Solver;
pub use strategy::Strategy;

/// Numbers its values in the order in which they come.
type Numbering<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;
