//! Questions that only the breadth-first search and the symbolic engine can answer.

use std::sync::{Mutex, OnceLock};

use tine_lts::{Budget, ComponentId, Limit, Network};

use super::Settings;
use super::race::{Cap, Entrant, Explicit, Race, Turn, lock};
use crate::symbolic::{MOST_ORDERS, Space, orders};
use crate::wiring::Wiring;

type Symbolic<'a, T> = &'a (dyn Fn(&mut Space) -> Result<T, Limit> + Sync);

/// The answer of whichever has one first. `symbolic` is given the explored space of `network`.
pub(super) fn duel<T: Send>(
    network: &Network,
    settings: Settings,
    explicit: Explicit<T>,
    symbolic: Symbolic<T>,
) -> Result<T, Limit> {
    if !settings.allows_symbolic(network) {
        return explicit(settings.budget);
    }
    alone(network, settings, explicit)
        .unwrap_or_else(|| race(network, settings, explicit, symbolic))
}

/// The breadth-first search's head start, if that is enough.
pub(super) fn alone<T>(
    network: &Network,
    settings: Settings,
    explicit: Explicit<T>,
) -> Option<Result<T, Limit>> {
    let cap = Cap::new(settings.head_start(network), settings.budget);
    let answer = (!settings.is_only_symbolic(network)).then(|| explicit(cap.budget()));
    answer.filter(|answer| !matches!(answer, Err(Limit::Size(_) | Limit::Memory)))
}

pub(super) fn race<T: Send>(
    network: &Network,
    settings: Settings,
    explicit: Explicit<T>,
    symbolic: Symbolic<T>,
) -> Result<T, Limit> {
    let with_search = !settings.is_only_symbolic(network);
    let race = Race::new(network, 0, settings.budget);
    let shared = Shared::new(network, race.budget());
    let answer = Mutex::new(None);
    let win = |found| {
        lock(&answer).get_or_insert(found);
        race.finish();
    };
    let search = |budget: Budget| explicit(budget).map(win);
    let ask = |space: &mut Space| symbolic(space).map(win);
    let limit = race.run(shared.symbolic(&race, &ask), with_search.then_some(&search));
    lock(&answer).take().ok_or_else(|| limit.expect("an engine that gives up meets a limit"))
}

/// What the entrants have in common. Whoever needs it first works it out, in their own time.
pub(super) struct Shared<'a> {
    network: &'a Network,
    budget: Budget<'a>,
    wiring: OnceLock<Result<Wiring<'a>, Limit>>,
    orders: OnceLock<Vec<Vec<ComponentId>>>,
}

impl<'a> Shared<'a> {
    pub fn new(network: &'a Network, budget: Budget<'a>) -> Self {
        Shared { network, budget, wiring: OnceLock::new(), orders: OnceLock::new() }
    }

    pub fn wiring(&self) -> Result<&Wiring<'a>, Limit> {
        self.wiring
            .get_or_init(|| Wiring::new(self.network, self.budget))
            .as_ref()
            .map_err(Limit::clone)
    }

    /// An entrant for each order of the components. One that has explored its space calls `ask`.
    pub fn symbolic<'r>(&'r self, race: &'r Race, ask: Symbolic<'r, ()>) -> Vec<Entrant<'r>> {
        let entrant = |rank: usize| {
            let (mut paused, mut turns) = (None, 0u64);
            let play = move |work| {
                let wiring = self.wiring()?;
                let mut space = match paused.take() {
                    Some(space) => space,
                    None => match self.orders.get_or_init(|| orders(wiring)).get(rank) {
                        Some(order) => Space::new(wiring, order.clone(), race.budget())?,
                        None => return Ok(Turn::Done),
                    },
                };
                let is_explored = space.explore(work)?;
                turns += 1;
                if (is_explored || turns.is_power_of_two() || turns.is_multiple_of(64))
                    && race.search_has_hope()
                {
                    race.note_states(space.states_at_least());
                }
                if is_explored {
                    return ask(&mut space).map(|()| Turn::Done);
                }
                paused = Some(space);
                Ok(Turn::Again { handicap: 1 + rank as u64 })
            };
            // Setting up costs time in proportion to the network, so the lesser orders wait.
            Entrant::prover(16 * (rank * self.network.rules.len()) as u64, Box::new(play))
        };
        (0..MOST_ORDERS).map(entrant).collect()
    }
}
