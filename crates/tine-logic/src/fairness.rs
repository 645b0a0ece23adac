//! The kinds of fairness under which a liveness assert is judged.

use std::fmt;
use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tine_lts::{Label, Network, Role, RuleId};

/// One instance of `fair weak NAME[i:R] = actions`, or of `fair strong`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FairActions {
    /// With its index, if it has one: `SENDS.1`.
    pub name: String,
    pub strength: Strength,
    /// Distinct.
    pub actions: Vec<Label>,
    /// The bytes of its name in its declaration.
    pub span: Range<u32>,
}

/// Rules of which one must be taken if some stays enabled or, if it is strong, if some is enabled
/// again and again.
#[derive(Clone, Debug)]
pub struct FairSet {
    pub name: String,
    pub is_strong: bool,
    /// Sorted.
    pub rules: Vec<RuleId>,
}

impl FairSet {
    /// Those of the declared sets that have a rule in the network.
    pub fn declared(sets: &[FairActions], network: &Network) -> Vec<FairSet> {
        let rules = network.rule_ids().filter(|_| !sets.is_empty());
        let named = rules.into_group_map_by(|&rule| network.rule(rule).observed_label());
        let set = |FairActions { name, strength, actions, .. }: &FairActions| {
            let rules = actions.iter().filter_map(|label| named.get(&Some(label))).flatten();
            let rules = rules.copied().sorted_unstable().collect();
            FairSet { name: name.clone(), is_strong: *strength == Strength::Strong, rules }
        };
        sets.iter().map(set).filter(|set| !set.rules.is_empty()).collect()
    }

    /// Weak fairness to each process.
    pub fn of_processes(network: &Network) -> Vec<FairSet> {
        let table = network.process_table();
        let empty =
            |name: &String| FairSet { name: name.clone(), is_strong: false, rules: Vec::new() };
        let mut sets = table.members.iter().map(|member| empty(&member.name)).collect_vec();
        for rule in network.rule_ids() {
            for &(process, _) in table.participants(rule) {
                if table.member(process).process.role == Role::Ordinary {
                    sets[process.index()].rules.push(rule);
                }
            }
        }
        sets
    }
}

/// When a run must take one of a set of actions infinitely often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// If from some point on, one is always enabled.
    Weak,
    /// If one is enabled infinitely often.
    Strong,
}

/// Which runs count.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Fairness {
    /// Every run.
    None,
    /// Those in which a process that stays enabled moves.
    Weak,
    /// Those in which a process that is enabled infinitely often moves.
    Strong,
    /// Almost every run, when a weakly fair adversary picks each move and its outcome is random.
    Probabilistic,
    /// Almost every run, when both the moves and their outcomes are random.
    #[default]
    Choice,
}

impl Fairness {
    pub const ALL: [Fairness; 5] =
        [Self::None, Self::Weak, Self::Strong, Self::Probabilistic, Self::Choice];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Weak => "weak",
            Self::Strong => "strong",
            Self::Probabilistic => "probabilistic",
            Self::Choice => "choice",
        }
    }

    /// Whether the outcome of a move is random, and not chosen by the scheduler.
    pub fn has_random_outcomes(self) -> bool {
        matches!(self, Self::Probabilistic | Self::Choice)
    }

    /// Whether all that holds under `self` holds under `other`.
    pub fn implies(self, other: Fairness) -> bool {
        self <= other && (self, other) != (Self::Strong, Self::Probabilistic)
    }
}

impl fmt::Display for Fairness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
