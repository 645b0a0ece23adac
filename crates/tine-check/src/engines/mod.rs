//! The engines. None of them knows of another: the portfolio chooses among them.
//!
//! The [`explicit`] engine visits every state and cannot be paused. The others work in turns. To
//! add one of those, give it a module here and an entry in [`REACHABILITY`].

pub(crate) mod explicit;
pub(crate) mod fair_walk;
pub(crate) mod hunt;
mod open_goals;
mod problem;
mod race;
mod reduced;
mod search_tree;
pub(crate) mod symbolic;

pub(crate) use self::problem::Problem;
pub(crate) use self::race::Race;
use tine_lts::Limit;

/// The engines that race the breadth-first search to decide whether goals can be met.
pub(crate) const REACHABILITY: &[Engine] = &[symbolic::ENGINE, reduced::ENGINE, hunt::ENGINE];

pub(crate) struct Engine {
    pub family: Family,
    /// Its tasks for a problem, or none if it does not support that problem. A task reports its
    /// results through [`Problem::report`].
    pub tasks: for<'a> fn(&'a Problem<'_>) -> Vec<Task<'a>>,
}

/// Which of the user's settings switch an engine off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// It runs unless the explicit engine is asked for.
    Symbolic,
    /// It is part of the explicit engine, unless reduction is forbidden.
    Reducing,
    /// It runs when no engine is asked for, or alone when it is given a seed.
    Hunting,
}

/// Work that is done in turns, so that several engines can share one core.
pub(crate) struct Task<'a> {
    /// Does about the given number of units of a [`tine_lts::Meter`]'s work. After an error it has
    /// freed its memory, and would start afresh.
    pub advance: Box<dyn FnMut(u64) -> Result<Turn, Limit> + Send + 'a>,
    /// Whether it can ever show that a property holds.
    pub can_prove: bool,
    /// It starts when the others have had this much work each.
    pub delay: u64,
}

impl<'a> Task<'a> {
    pub fn proving(advance: impl FnMut(u64) -> Result<Turn, Limit> + Send + 'a) -> Self {
        Task { advance: Box::new(advance), can_prove: true, delay: 0 }
    }

    /// For an engine that can only find violations.
    pub fn refuting(advance: impl FnMut(u64) -> Result<Turn, Limit> + Send + 'a) -> Self {
        Task { can_prove: false, ..Task::proving(advance) }
    }
}

/// How a turn ended.
pub(crate) enum Turn {
    /// It wants another turn, and `1 / stride` of a full share of the work.
    Again {
        stride: u64,
    },
    Done,
}

/// The stride of an engine that usually answers early if it answers at all.
fn growing_stride(spent: u64) -> u64 {
    1 + (spent >> 20).min(5)
}
