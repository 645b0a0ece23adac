//! Whether two targets behave alike, and something that only one of them can do.

use serde::{Deserialize, Serialize};

use crate::finding::Verdict;

/// Its serialised form is the JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "compare")]
pub struct Comparison {
    pub file: String,
    pub target: String,
    pub other_target: String,
    pub relation: Relation,
    pub verdict: Verdict,
    /// Why the verdict is unknown.
    pub reason: Option<String>,
    pub difference: Option<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Weak,
    Branching,
    Strong,
    Traces,
    Inclusion,
}

/// After `trace`, which both targets have, `only` one of them `can` do something.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    pub trace: Vec<String>,
    pub only: String,
    pub can: Ability,
    pub actions: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ability {
    /// Take the one action.
    Do,
    /// Reach a state that offers exactly the actions.
    Offer,
    End,
    Error,
}
