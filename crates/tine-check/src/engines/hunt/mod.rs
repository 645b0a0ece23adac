//! The hunt: biased walks and guided searches, each begun again and again with new choices.
//!
//! It can find a violation in a state space of any size, but cannot prove that there is none.

mod best_first;
mod bias;
mod novelty;
mod pattern;
mod target;
#[cfg(test)]
mod tests;
mod walks;

use fastrand::Rng;
use tine_lts::{Limit, Meter, RuleIndex};

use self::best_first::BestFirst;
use self::walks::Walks;
use super::{Engine, Family, Problem, Task, Turn, growing_stride};
use crate::engines::open_goals::OpenGoals;

pub(super) const ENGINE: Engine = Engine { family: Family::Hunting, tasks };
pub(crate) const NAME: &str = "hunt";

/// Each method gets at least this much work, about a second's, before a goal is reported as unknown.
const MIN_WORK: u64 = 1 << 23;
/// The same for a hunt that has a machine to itself: about a minute in all.
const MIN_WORK_ALONE: u64 = 1 << 28;

/// What a method of hunting works with.
struct Hunt<'a> {
    index: &'a RuleIndex<'a>,
    open_goals: OpenGoals<'a>,
    meter: Meter<'a>,
    rng: Rng,
    /// The number of states visited, counting repeats.
    states: u64,
}

trait Method<'a>: Send {
    fn new(index: &'a RuleIndex<'a>) -> Self;

    /// Visits one state, or starts afresh.
    fn step(&mut self, hunt: &mut Hunt<'a>) -> Result<(), Limit>;

    /// Hunts for about this much work, or until no goal is open.
    fn advance(&mut self, hunt: &mut Hunt<'a>, work: u64) -> Result<(), Limit> {
        hunt.meter.start_turn(work);
        while !hunt.meter.turn_is_over() && !hunt.open_goals.is_done() {
            hunt.states += 1;
            self.step(hunt)?;
        }
        Ok(())
    }
}

fn tasks<'a>(problem: &'a Problem) -> Vec<Task<'a>> {
    vec![task::<Walks>(problem), task::<BestFirst>(problem)]
}

fn task<'a, M: Method<'a> + 'a>(problem: &'a Problem) -> Task<'a> {
    let (race, mut paused) = (&problem.race, None);
    let min_work = if problem.hunt_seed.is_some() { MIN_WORK_ALONE } else { MIN_WORK };
    Task::refuting(move |work| {
        let index = race.index()?;
        let (mut method, mut hunt) = paused.take().unwrap_or_else(|| {
            let (open_goals, meter) =
                (OpenGoals::new(index, problem.goals), Meter::new(race.budget()));
            let rng = Rng::with_seed(problem.hunt_seed.unwrap_or(0));
            (M::new(index), Hunt { index, open_goals, meter, rng, states: 0 })
        });
        let advanced = method.advance(&mut hunt, work);
        problem.exchange(&mut hunt.open_goals, NAME, hunt.states);
        advanced?;
        let spent = hunt.meter.spent();
        if !race.has_provers() && spent >= min_work {
            return Ok(Turn::Done);
        }
        paused = Some((method, hunt));
        Ok(Turn::Again { stride: 2 + 2 * growing_stride(spent) })
    })
}
