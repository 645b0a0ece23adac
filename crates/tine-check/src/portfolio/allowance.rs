//! How much work the tasks may do beside the breadth-first search.
//!
//! They get a short start, in which most of their wins come. After that they are starved while the
//! search looks as if it will finish first, and have all that they can use while it does not. If the
//! search is far behind, they get most of its time too.

use tine_lts::Pace;

/// About a tenth of a second.
const START: u64 = 1 << 20;
/// Starved tasks get one unit of work for this many of the search's.
const STARVED: u64 = 12;
/// On the search's own thread, tasks that are favoured get this many units for one of the search's.
const FAVOURED: u64 = 3;
/// While each level is this many times as wide as the last, the search is far from its end.
const EXPLODING: f64 = 1.9;

pub(super) struct Allowance {
    /// The tasks may go on until they have done this much in all.
    pub total: u64,
    /// The search's work when it last reported.
    searched: u64,
}

impl Allowance {
    pub const FIRST: Allowance = Allowance { total: START, searched: 0 };
    pub const UNLIMITED: Allowance = Allowance { total: u64::MAX, searched: 0 };

    /// The tasks have done `spent` work, and one of them has covered `covered` states. Returns the
    /// work that the search could lend them, beyond what their own threads do.
    pub fn update(&mut self, pace: Pace, spent: u64, covered: u64, has_own_thread: bool) -> u64 {
        let earned = pace.work.saturating_sub(std::mem::replace(&mut self.searched, pace.work));
        // Under a symmetry, the search's states overrate its progress and its orbits underrate it.
        let (states, expanded) = (pace.states.max(1) as f64, pace.expanded.max(1) as f64);
        let lead = covered as f64 / (states * expanded).sqrt();
        let may_win = pace.growth >= EXPLODING || lead > 1.0;
        // The tasks may have the work that the search forecasts, or twice what it needs to cover as
        // much as they have. Both are given as multiples of its work so far.
        let risk = f64::max(pace.forecast as f64 / expanded, 2.0 * covered as f64 / states);
        let is_far_behind = lead > 2.0 && spent as f64 <= risk * pace.work as f64;
        let so_far = if self.total == u64::MAX { spent.max(START) } else { self.total };
        self.total = match (may_win, has_own_thread) {
            (true, true) => u64::MAX,
            (true, false) => so_far + earned * if is_far_behind { FAVOURED } else { 1 },
            (false, _) => so_far + earned.div_ceil(STARVED),
        };
        if is_far_behind && has_own_thread { earned * FAVOURED } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_are_starved_only_while_the_search_is_ahead_and_not_exploding() {
        let after = |growth, covered| {
            let mut allowance = Allowance::FIRST;
            let lent = allowance.update(
                Pace { work: 1200, states: 500, expanded: 500, forecast: 0, growth },
                0,
                covered,
                true,
            );
            (allowance.total, lent)
        };
        assert_eq!(after(1.2, 100), (START + 100, 0));
        assert_eq!((after(3.0, 100), after(1.2, 501)), ((u64::MAX, 0), (u64::MAX, 0)));
        assert_eq!(after(1.2, 5000), (u64::MAX, 3600));
    }

    #[test]
    fn the_search_lends_at_most_twice_what_it_would_need_itself() {
        let pace = Pace { work: 1200, states: 500, expanded: 500, forecast: 0, growth: 1.2 };
        let lent = |spent| { Allowance::FIRST }.update(pace, spent, 5000, true);
        assert_eq!([24_000, 24_001].map(lent), [3600, 0]);
    }

    #[test]
    fn under_a_symmetry_it_lends_up_to_the_work_that_it_forecasts() {
        let pace = Pace { work: 1200, states: 8000, expanded: 500, forecast: 5000, growth: 1.2 };
        let lent = |(spent, covered)| { Allowance::FIRST }.update(pace, spent, covered, true);
        assert_eq!([(12_000, 4001), (12_001, 4001), (0, 4000)].map(lent), [3600, 0, 0]);
    }

    #[test]
    fn tasks_that_fall_behind_keep_no_credit() {
        let mut allowance = Allowance::UNLIMITED;
        allowance.update(
            Pace { work: 0, states: 500, expanded: 500, forecast: 0, growth: 1.0 },
            5 * START,
            0,
            true,
        );
        assert_eq!(allowance.total, 5 * START);
    }
}
