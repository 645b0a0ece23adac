//! What a check is asked.

use serde::{Deserialize, Serialize};
use tine_check::{Engines, Settings};
use tine_logic::Fairness;
use tine_lts::Budget;
use tine_report::PropertyKind;

/// With nothing set: every property of each composite that no other uses. It is serialised and sent
/// to workers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub targets: Vec<String>,
    pub kinds: Vec<PropertyKind>,
    pub properties: Vec<String>,
    pub witnesses: Vec<String>,
    pub fairness: Vec<Fairness>,
    /// The actions that fairness never forces.
    pub optional: Vec<String>,
    pub engine: Engines,
    /// Forbids partial-order reduction and symmetry.
    pub unreduced: bool,
    /// Only runs of at most this many steps are searched.
    pub max_depth: Option<usize>,
    /// Set in a task that only hunts for violations.
    pub hunt_seed: Option<u64>,
    /// Check what the model's comments expect, in place of the kinds and properties above.
    pub expect: bool,
    /// Count each target's states, even if no search visits them all.
    pub count: bool,
    /// Set in a task that is one part of a check.
    pub part: Option<Part>,
}

impl Request {
    pub(crate) fn settings<'a>(&self, budget: Budget<'a>) -> Settings<'a> {
        Settings::new(budget)
            .with_engines(self.engine)
            .with_reduction(!self.unreduced)
            .with_max_depth(self.max_depth)
            .with_hunt_seed(self.hunt_seed)
    }
}

/// Questions that can be answered apart from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    Safety,
    Progress,
    Assert(usize),
}
