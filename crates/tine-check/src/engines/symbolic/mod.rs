//! The symbolic engine: answers each kind of question with the decision diagrams of
//! `tine-symbolic`.

mod fair;
mod liveness;
mod progress;
mod standings;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use tine_lts::Limit;
use tine_symbolic::{MAX_ORDERS, StateSpace};

pub(crate) use self::fair::Methods;
pub(crate) use self::liveness::{LivenessSearch, QUICK_WORK};
pub(crate) use self::progress::check_progress;
use self::standings::Standings;
use super::{Engine, Family, Problem, Race, Task, Turn};

pub(crate) const NAME: &str = "symbolic";
pub(super) const ENGINE: Engine = Engine { family: Family::Symbolic, tasks: reachability };

/// An unfinished saturation is first asked about the goals after this much work.
const FIRST_LOOK: u64 = 1 << 20;

fn reachability<'a>(problem: &'a Problem) -> Vec<Task<'a>> {
    let open = || problem.goals.iter().enumerate().filter(|&(number, _)| problem.is_open(number));
    let ask = move |space: &mut StateSpace| {
        let states = space.states()?;
        for (number, goal) in open() {
            problem.report(number, space.run_to(goal)?, NAME, states.clone());
        }
        problem.race.finish();
        Ok(())
    };
    tasks_that_look(&problem.race, ask, move |space| {
        space.so_far(|space| {
            for (number, goal) in open() {
                if let Some(run) = space.run_to(goal)? {
                    problem.report(number, Some(run), NAME, space.states()?);
                }
            }
            Ok(())
        })
    })
}

/// A task for each order of the components. One that has built the reachable set calls `ask`,
/// and the others then give up.
pub(crate) fn tasks<'a>(
    race: &'a Race,
    ask: impl Fn(&mut StateSpace) -> Result<(), Limit> + Copy + Send + 'a,
) -> Vec<Task<'a>> {
    tasks_that_look(race, ask, |_| Ok(()))
}

/// The same, but each calls `look` now and then while its set is unfinished.
fn tasks_that_look<'a>(
    race: &'a Race,
    ask: impl Fn(&mut StateSpace) -> Result<(), Limit> + Copy + Send + 'a,
    look: impl Fn(&mut StateSpace) -> Result<(), Limit> + Copy + Send + 'a,
) -> Vec<Task<'a>> {
    let standings = Arc::new(Standings::new());
    let task = |rank: usize| {
        let (standings, mut stage, mut states) = (standings.clone(), None, 0);
        let (mut paused, mut next_look) = (None, FIRST_LOOK);
        let advance = move |work| {
            if race.is_explored.load(Relaxed) {
                paused = None;
                return Ok(Turn::Done);
            }
            let mut space = match (paused.take(), race.orders()?.get(rank)) {
                (Some(space), _) => space,
                (None, Some(order)) => {
                    StateSpace::new(race.index()?, order.clone(), race.budget())?
                }
                (None, None) => return Ok(Turn::Done),
            };
            let is_explored = space.explore(work)?;
            let earlier = std::mem::replace(&mut stage, Standings::stage(space.work()));
            if is_explored || stage != earlier {
                states = space.states_at_least();
                race.note_states(states);
            }
            if is_explored {
                if !race.is_explored.swap(true, Relaxed) {
                    ask(&mut space).inspect_err(|_| race.is_explored.store(false, Relaxed))?;
                }
                return Ok(Turn::Done);
            }
            if let before = space.work()
                && before >= next_look
            {
                look(&mut space)?;
                // Looking must stay a small part of the work.
                next_look = 2 * before + 8 * (space.work() - before);
            }
            paused = Some(space);
            let stride = stage.map_or(1 + rank as u64, |it| standings.stride(rank, it, states));
            Ok(Turn::Again { stride })
        };
        // Setting up costs time in proportion to the network, so the less promising orders start
        // later.
        Task { delay: 16 * (rank * race.network.rules.len()) as u64, ..Task::proving(advance) }
    };
    (0..MAX_ORDERS).map(task).collect()
}
