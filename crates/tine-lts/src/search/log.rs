//! The visited states, in the order in which they were found. It is also the search's queue.

use std::ops::Range;

use super::buffer::Buffer;
use super::layout::Layout;
use super::pages::Pages;
use super::shard::Shard;

#[derive(Debug)]
pub(crate) struct Log {
    pub(super) layout: Layout,
    /// A one-word state itself. For a wider one, its shard's number above its place in the arena.
    pub(super) entries: Pages<u64>,
    pub(super) len: usize,
    pub(super) shards: Vec<Shard>,
}

impl Log {
    #[inline]
    pub(super) fn packed(&self, number: usize) -> &[u64] {
        let entry = &self.entries[number];
        match self.layout.width {
            1 => std::slice::from_ref(entry),
            width => {
                &self.shards[(entry >> 32) as usize].arena[*entry as u32 as usize * width..]
                    [..width]
            }
        }
    }

    /// Consecutive states, side by side.
    pub(super) fn batch<'a>(
        &'a self,
        numbers: Range<usize>,
        scratch: &'a mut Buffer<u64>,
    ) -> &'a [u64] {
        let width = self.layout.width;
        if width == 1 {
            return &self.entries[numbers];
        }
        let states = scratch.refill(numbers.len() * width);
        for (state, number) in states.chunks_exact_mut(width).zip(numbers) {
            state.copy_from_slice(self.packed(number));
        }
        states
    }

    pub fn state(&self, number: usize) -> Vec<crate::StateId> {
        self.layout.unpack(self.packed(number))
    }

    pub fn local(&self, number: usize, component: crate::ComponentId) -> crate::StateId {
        self.layout.local(self.packed(number), component)
    }
}
