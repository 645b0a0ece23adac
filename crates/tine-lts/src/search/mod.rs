//! The fast product search: breadth-first, exact, and the same on any number of threads.
//!
//! [`plain`](crate::plain) is its twin. `docs/architecture.md` gives the reasons for its design.

mod batch;
mod buffer;
mod columns;
mod count;
mod crew;
mod dense;
mod edges;
mod explorer;
mod layout;
mod log;
mod pages;
mod shard;
mod sleep;
mod sparse;
mod stepper;
mod table;
#[cfg(test)]
mod tests;
mod trace;
mod watch;

use count::Twins;
use explorer::{Explorer, Patience};
pub(crate) use log::Log;
use stepper::Stepper;
use watch::Watch;

use crate::{Budget, Findings, Goal, Graph, Limit, Network};

/// A system of fewer states costs so little that it is always seen, and counted, whole.
const SMALL: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Search<'a> {
    network: &'a Network,
    goals: &'a [Goal],
    exhaustive: bool,
    most_states: usize,
    allow_dense: bool,
}

impl<'a> Search<'a> {
    pub fn new(network: &'a Network) -> Self {
        Search {
            network,
            goals: &[],
            exhaustive: false,
            most_states: usize::MAX,
            allow_dense: true,
        }
    }

    /// Once it has met all of these that the network's structure allows, and at least one, the
    /// search may stop.
    pub fn goals(self, goals: &'a [Goal]) -> Self {
        Search { goals, ..self }
    }

    /// Visits every state, whatever goals are met, and always counts the transitions.
    pub fn exhaustive(self) -> Self {
        Search { exhaustive: true, ..self }
    }

    /// Expands only the first so many states; if there are more it ends with [`Limit::Size`].
    pub fn most_states(self, most_states: u64) -> Self {
        Search { most_states: most_states.try_into().unwrap_or(usize::MAX), ..self }
    }

    /// How many 64-bit words a state of this network takes.
    pub fn state_words(network: &Network) -> usize {
        layout::Layout::of(network).width
    }

    /// Each run is a shortest one.
    pub fn run(self, budget: Budget) -> Findings {
        let nothing = |limit| Findings {
            runs: vec![None; self.goals.len()],
            states: 0,
            transitions: None,
            limit: Some(limit),
        };
        self.with_explorer(budget, |explorer| Ok(self.explore(explorer, budget)))
            .unwrap_or_else(nothing)
    }

    /// The product's states and edges.
    pub(crate) fn product(self, budget: Budget) -> Result<(Log, Graph), Limit> {
        self.with_explorer(budget, |mut explorer| {
            explorer.run(self.exhaustive().patience())?;
            explorer.retire();
            let graph = explorer.graph(budget)?;
            Ok((explorer.log, graph))
        })
    }

    fn with_explorer<R>(
        self,
        budget: Budget,
        work: impl FnOnce(Explorer) -> Result<R, Limit>,
    ) -> Result<R, Limit> {
        let watch = Watch::new(self.network, self.goals);
        let stepper = Stepper::new(self.network, &watch.watched_rules(), self.allow_dense, budget)?;
        work(Explorer::new(&stepper, &watch, budget)?)
    }

    fn patience(self) -> Patience {
        let after_goals =
            if self.exhaustive { usize::MAX } else { SMALL / Search::state_words(self.network) };
        Patience { after_goals, most_states: self.most_states }
    }

    fn explore(self, mut explorer: Explorer, budget: Budget) -> Findings {
        let mut limit = explorer.run(self.patience()).err();
        explorer.retire();
        let mut transitions = None;
        if explorer.is_complete() {
            match self.count_transitions(&explorer, budget) {
                Ok(count) => transitions = count,
                // The verdicts stand without the count, unless that is what was asked for.
                Err(met) => limit = self.exhaustive.then_some(met),
            }
        }
        let hits = explorer.found.iter().zip(self.goals);
        Findings {
            runs: hits
                .map(|(hit, goal)| Some(explorer.run_to((*hit)?, self.network, goal)))
                .collect(),
            states: explorer.log.len as u64 - explorer.ends.saturating_sub(1),
            transitions,
            limit,
        }
    }

    /// `None` if it would take a second pass that nobody asked for.
    fn count_transitions(self, explorer: &Explorer, budget: Budget) -> Result<Option<u64>, Limit> {
        let twins = Twins::of(self.network, explorer.stepper);
        let repeats = match twins.are_possible() {
            false => 0,
            true if self.exhaustive || explorer.log.len < SMALL => twins.count(explorer, budget)?,
            true => return Ok(None),
        };
        Ok(Some(explorer.edge_count() - repeats))
    }
}
