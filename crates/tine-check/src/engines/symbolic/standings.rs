//! Which order of the components is getting furthest. The order that has found the most states for
//! the same work nearly always finishes first, so the others are given less.

use parking_lot::Mutex;

/// Orders are first compared after this much work.
const FIRST_COMPARISON: u32 = 15;
/// An order that lags gets no less than this part of its usual share.
const MAX_PENALTY: u64 = 6;

/// For each power of two, the most states that any order had found after that much work.
pub(super) struct Standings(Mutex<[u64; 64]>);

impl Standings {
    pub fn new() -> Standings {
        Standings(Mutex::new([0; 64]))
    }

    /// The stage of an order that has done this much work, if it is to be compared.
    pub fn stage(work: u64) -> Option<u32> {
        work.checked_ilog2().filter(|&stage| stage >= FIRST_COMPARISON)
    }

    /// Records the states of an order at the last stage that it reached, and returns its stride.
    /// That grows if another order later does better at the same stage.
    pub fn stride(&self, rank: usize, stage: u32, states: u64) -> u64 {
        let mut stages = self.0.lock();
        let best = &mut stages[stage as usize];
        *best = states.max(*best);
        let usual = 1 + rank as u64;
        // Counts that have overflowed tell nothing.
        if states == u64::MAX {
            return usual;
        }
        let lag = *best as f64 / states.max(1) as f64;
        (lag.powi(3).round() as u64).clamp(1, usual * MAX_PENALTY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_leader_at_a_stage_has_the_shortest_stride() {
        let standings = Standings::new();
        assert_eq!([(0, 100), (4, 1000)].map(|(rank, n)| standings.stride(rank, 20, n)), [1, 1]);
        assert_eq!(
            [(0, 1), (1, 700), (2, 1)].map(|(rank, n)| standings.stride(rank, 20, n)),
            [6, 3, 18]
        );
        assert_eq!([0, 3].map(|rank| standings.stride(rank, 21, u64::MAX)), [1, 4]);
    }
}
