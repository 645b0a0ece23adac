//! The exact size of a finished LTS.

use std::sync::atomic::{AtomicU32, Ordering};

use num_bigint::BigUint;
use tine_explore::{Search, Symmetry};
use tine_lts::{Budget, Limit, Monitor, Network};
use tine_symbolic::StateSpace;

use super::Settings;
use super::breadth_first::BreadthFirst;
use super::two_engines::{head_start, race};
use crate::answer::EXPLICIT;
use crate::engines::symbolic;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Size {
    pub states: BigUint,
    pub transitions: BigUint,
    pub engine: &'static str,
}

pub fn count(network: &Network, settings: Settings) -> Result<Size, Limit> {
    let explicit = |symmetry: Option<&Symmetry>, budget: Budget| {
        let found = Search::new(network).exhaustive().symmetry(symmetry).run(budget);
        if let Some(limit) = found.limit {
            return Err(limit);
        }
        let transitions =
            found.transitions.expect("an exhaustive search counts transitions").into();
        Ok(Size { states: found.states.into(), transitions, engine: EXPLICIT })
    };
    let symbolic = |space: &mut StateSpace| {
        let (states, transitions) = space.size()?;
        Ok(Size { states, transitions, engine: symbolic::NAME })
    };
    // A small system does not repay the search for a symmetry.
    if (settings.reduce || settings.allows_symbolic())
        && let Some(size) = head_start(network, settings, &|budget| explicit(None, budget))
    {
        return size;
    }
    let breadth_first = BreadthFirst::new(network, Some(&[]), settings);
    let by_symmetry = |budget: Budget| explicit(breadth_first.symmetry(budget), budget);
    match settings.allows_symbolic() {
        true => race(network, settings, &by_symmetry, &symbolic),
        false => by_symmetry(settings.budget),
    }
}

/// As [`count`], if that takes no more than a few seconds. The limit is on work done, so it does
/// not depend on the machine's speed.
pub fn count_quickly(network: &Network, settings: Settings) -> Option<Size> {
    struct PollLimit<'a>(AtomicU32, Budget<'a>);
    impl Monitor for PollLimit<'_> {
        fn permit(&self, bytes: usize) -> Result<(), Limit> {
            const MAX_POLLS: u32 = 30_000;
            let is_spent = self.0.fetch_add(1, Ordering::Relaxed) > MAX_POLLS;
            if is_spent { Err(Limit::Time) } else { self.1.monitor.permit(bytes) }
        }
        fn progress(&self, states: u64) {
            self.1.monitor.progress(states);
        }
    }
    let monitor = &PollLimit(AtomicU32::new(0), settings.budget);
    count(
        network,
        Settings { budget: Budget { monitor, ..settings.budget }, reduce: false, ..settings },
    )
    .ok()
}
