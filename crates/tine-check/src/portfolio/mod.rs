//! The one place that chooses among the engines, and decides whose answer to take.
//!
//! The breadth-first search first runs alone for a short while, so that small models pay for no
//! other engine. Then the engines race, and the first answer wins. `docs/engines.md` has the rules.

mod allowance;
mod breadth_first;
mod checker;
mod count;
mod liveness;
mod progress;
mod reach;
mod scheduler;
#[cfg(test)]
mod tests;
mod two_engines;

use serde::{Deserialize, Serialize};
use tine_explore::Search;
use tine_lts::{Budget, Limit, Network};

pub use self::checker::Checker;
pub use self::count::{Size, count, count_quickly};
pub use self::reach::reach;
use crate::answer::Answer;
use crate::engines::{Family, symbolic};

const COMPONENTS_PER_HEAD_START: usize = 300;

/// How to search.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub budget: Budget<'a>,
    pub engines: Engines,
    /// Whether partial-order reduction and symmetry may be used.
    pub reduce: bool,
    max_depth: Option<usize>,
    hunt_seed: Option<u64>,
    /// How many words of states the breadth-first search stores before any other engine starts.
    head_start: u64,
    /// How many states the breadth-first search stores in looking for a shortest run, before a
    /// longer one is reported. Fewer, if a state has more than two words.
    shortest_within: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engines {
    #[default]
    Auto,
    /// The breadth-first search, and the reduced one.
    Explicit,
    /// The symbolic engine alone, unless a formula is too large for it.
    Symbolic,
}

impl<'a> Settings<'a> {
    pub fn new(budget: Budget<'a>) -> Self {
        Settings {
            budget,
            engines: Engines::Auto,
            reduce: true,
            max_depth: None,
            hunt_seed: None,
            head_start: 150_000,
            shortest_within: 5_000_000,
        }
    }

    pub fn with_engines(self, engines: Engines) -> Self {
        Settings { engines, ..self }
    }

    pub fn with_reduction(self, reduce: bool) -> Self {
        Settings { reduce, ..self }
    }

    /// For a caller that wants verdicts, and will show no run.
    pub fn with_any_run(self) -> Self {
        Settings { shortest_within: 0, ..self }
    }

    /// Only runs of at most this many steps are searched, by the breadth-first search alone.
    pub fn with_max_depth(self, max_depth: Option<usize>) -> Self {
        Settings { max_depth, ..self }
    }

    /// With a seed, a question that is not settled at once is left to the hunt alone.
    pub fn with_hunt_seed(self, hunt_seed: Option<u64>) -> Self {
        Settings { hunt_seed, ..self }
    }

    /// Fails if these settings forbid a search of the network's whole state space.
    pub(crate) fn permit_all_of(&self, network: &Network) -> Result<(), Limit> {
        match (self.hunt_seed, self.max_depth) {
            (Some(_), _) => Err(Settings::only_hunts()),
            (None, None) => Ok(()),
            (None, max) => {
                Search::new(network).max_depth(max).run(self.budget).limit.map_or(Ok(()), Err)
            }
        }
    }

    fn only_hunts() -> Limit {
        Limit::Size("a hunt found no violation".into())
    }

    fn allows_symbolic(&self) -> bool {
        self.engines != Engines::Explicit && self.max_depth.is_none() && self.hunt_seed.is_none()
    }

    fn allows(&self, family: Family) -> bool {
        match family {
            _ if self.hunt_seed.is_some() => family == Family::Hunting,
            Family::Symbolic => self.allows_symbolic(),
            _ if self.is_only_symbolic() || self.max_depth.is_some() => false,
            Family::Reducing => self.reduce,
            Family::Hunting => self.engines != Engines::Explicit,
        }
    }

    fn is_only_symbolic(&self) -> bool {
        self.engines == Engines::Symbolic && self.allows_symbolic()
    }

    fn head_start(&self, network: &Network) -> u64 {
        // One process is already enumerated, so no other engine has anything to gain.
        if network.components.len() == 1 {
            u64::MAX
        } else {
            // The other engines take time to set up, in proportion to the network.
            let scale = network.components.len().div_ceil(COMPONENTS_PER_HEAD_START) as u64;
            self.head_start.saturating_mul(scale) / Search::state_words(network) as u64
        }
    }

    fn shortest_within(&self, network: &Network) -> u64 {
        self.shortest_within * 2 / Search::state_words(network).max(2) as u64
    }

    /// Whether this is a symbolic violation in a space so small that the explicit engine should
    /// give its shorter evidence.
    fn should_recheck_explicitly<E>(&self, network: &Network, answer: &Answer<E>) -> bool {
        self.engines == Engines::Auto
            && answer.engine == symbolic::NAME
            && answer.verdict.evidence().is_some()
            && answer.states <= self.shortest_within(network).into()
    }
}
