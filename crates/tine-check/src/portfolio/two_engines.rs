//! Questions that only the breadth-first search and the symbolic engine can answer.

use parking_lot::Mutex;
use tine_lts::{Budget, Limit, Network, StateCap};
use tine_symbolic::StateSpace;

use super::scheduler::Explicit;
use super::{Settings, scheduler};
use crate::engines::{Race, symbolic};

type Symbolic<'a, T> = &'a (dyn Fn(&mut StateSpace) -> Result<T, Limit> + Sync);

/// The answer of whichever has one first. `symbolic` is given the reachable states of `network`.
pub(super) fn first_answer<T: Send>(
    network: &Network,
    settings: Settings,
    explicit: Explicit<T>,
    symbolic: Symbolic<T>,
) -> Result<T, Limit> {
    if !settings.allows_symbolic() {
        return explicit(settings.budget);
    }
    head_start(network, settings, explicit)
        .unwrap_or_else(|| race(network, settings, explicit, symbolic))
}

/// The answer of a short breadth-first search, if that is enough.
pub(super) fn head_start<T>(
    network: &Network,
    settings: Settings,
    explicit: Explicit<T>,
) -> Option<Result<T, Limit>> {
    let cap = StateCap::new(settings.head_start(network), settings.budget);
    let answer = (!settings.is_only_symbolic()).then(|| explicit(cap.budget()));
    answer.filter(|it| !matches!(it, Err(Limit::Size(_) | Limit::States(_) | Limit::Memory)))
}

pub(super) fn race<T: Send>(
    network: &Network,
    settings: Settings,
    explicit: Explicit<T>,
    symbolic: Symbolic<T>,
) -> Result<T, Limit> {
    let (race, answer) = (Race::new(network, settings.budget), Mutex::new(None));
    let win = |found| {
        answer.lock().get_or_insert(found);
        race.finish();
    };
    let search = |budget: Budget| explicit(budget).map(win);
    let tasks = symbolic::tasks(&race, |space| symbolic(space).map(win));
    let limit = scheduler::run(
        &race,
        tasks,
        (!settings.is_only_symbolic()).then_some(&search),
        scheduler::Policy::default(),
    );
    answer.into_inner().ok_or_else(|| limit.expect("an engine that gives up meets a limit"))
}
