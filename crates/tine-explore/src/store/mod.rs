//! The stores of states. All are exact: no two states are ever taken for one.

mod bucket;
pub(crate) mod compact;
mod dictionary;
pub(crate) mod index;
mod numbered;
pub(crate) mod pages;
mod shape;
mod spread;
pub(crate) mod table;
pub(crate) mod tree;
pub(crate) mod visited;

use std::ops::Range;

use tine_lts::{Budget, ComponentId, Layout, Limit, Network, RuleId, StateId, Step, prefetch};

pub use self::numbered::NumberedStates;
use self::pages::Pages;
use crate::buffer::Buffer;

/// Whole states, in the order in which they were found.
pub struct StateStore {
    pub layout: Layout,
    words: Pages<u64>,
    pub(crate) len: usize,
}

impl StateStore {
    pub(crate) fn new(layout: Layout) -> StateStore {
        StateStore { layout, words: Pages::default(), len: 0 }
    }

    /// Appends states that lie side by side.
    pub(crate) fn extend(&mut self, states: &[u64], budget: Budget) -> Result<(), Limit> {
        let end = self.len * self.layout.width;
        self.words.reserve(end + states.len(), budget)?;
        self.words[end..][..states.len()].copy_from_slice(states);
        self.len += states.len() / self.layout.width;
        Ok(())
    }

    #[inline]
    pub fn packed(&self, number: usize) -> &[u64] {
        self.batch(number..number + 1)
    }

    /// Consecutive states, side by side.
    #[inline]
    pub(crate) fn batch(&self, numbers: Range<usize>) -> &[u64] {
        &self.words[numbers.start * self.layout.width..numbers.end * self.layout.width]
    }

    /// Any states, side by side.
    pub(crate) fn gather<'a>(&self, numbers: &[StateId], into: &'a mut Buffer<u64>) -> &'a [u64] {
        let width = self.layout.width;
        let states = into.refill(numbers.len() * width);
        numbers.iter().for_each(|number| prefetch(&self.words, number.index() * width));
        for (state, number) in states.chunks_exact_mut(width).zip(numbers) {
            match state {
                [word] => *word = self.words[number.index()],
                _ => state.copy_from_slice(self.packed(number.index())),
            }
        }
        states
    }

    pub fn state(&self, number: usize) -> Vec<StateId> {
        self.layout.unpack(self.packed(number))
    }

    pub fn local(&self, number: usize, component: ComponentId) -> StateId {
        self.layout.local(self.packed(number), component)
    }

    /// The step of a rule that ends in a state.
    pub(crate) fn step_into(&self, network: &Network, rule: RuleId, number: usize) -> Step {
        self.layout.step_into(network, rule, self.packed(number))
    }
}
