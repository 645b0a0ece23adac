//! The novelty of a state (after Lipovetzky and Geffner): whether it is the first to have some local
//! state, or else some pair of them, among the states at the same distance from the target.

use fixedbitset::FixedBitSet;
use tine_lts::{ComponentId, StateId};

/// A component is paired with this many of the others, those nearest to it in their order.
const MAX_PARTNERS: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Width {
    One,
    Two,
}

/// It keeps only a bit for each hash, so it may take a state for less novel than it is.
pub(super) struct Novelty {
    seen: FixedBitSet,
}

fn scramble(value: u64) -> u64 {
    let mixed = value.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mixed ^ mixed >> 29
}

impl Novelty {
    pub fn new(bits: usize) -> Novelty {
        Novelty { seen: FixedBitSet::with_capacity(bits) }
    }

    /// Records a state that differs from an earlier one in the `moved` components. `None` if it has
    /// nothing new.
    pub fn record(
        &mut self,
        state: &[StateId],
        moved: impl Iterator<Item = ComponentId>,
        distance: u32,
    ) -> Option<Width> {
        let atom = |at: usize| scramble((at as u64 + 1) << 32 | u64::from(state[at].0));
        let (salt, mut width) = (scramble(u64::from(distance)), None);
        for own in moved.map(ComponentId::index) {
            let first =
                own.saturating_sub(MAX_PARTNERS / 2).min(state.len().saturating_sub(MAX_PARTNERS));
            let base = salt.wrapping_add(atom(own));
            let mut is_new = |other: usize| {
                let hash = scramble(base.wrapping_add(atom(other))) >> 32;
                !self.seen.put(((hash * self.seen.len() as u64) >> 32) as usize)
            };
            if is_new(own) {
                width = Some(Width::One);
            }
            if (first..state.len().min(first + MAX_PARTNERS))
                .fold(false, |any, it| any | is_new(it))
            {
                width = width.or(Some(Width::Two));
            }
        }
        width
    }

    /// What recording one moved component costs, in a meter's units.
    pub fn cost(components: usize) -> usize {
        1 + components.min(MAX_PARTNERS) / 32
    }
}
