//! The states that wait to be expanded. They lie in small blocks, so that the memory of one level
//! is reused for the next as the search goes.

use std::collections::VecDeque;

/// Consecutive states of one level.
#[derive(Debug, Default)]
pub(super) struct Block {
    pub len: usize,
    /// The states or their codes, side by side.
    pub states: Vec<u64>,
    /// Their sleep sets, side by side.
    pub sleep: Vec<u64>,
}

impl Block {
    fn split_off(&mut self, at: usize) -> Block {
        let len = std::mem::replace(&mut self.len, at);
        let [states, sleep] = [&mut self.states, &mut self.sleep]
            .map(|words| words.split_off(words.len() / len * at));
        Block { len: len - at, states, sleep }
    }
}

#[derive(Default)]
pub(super) struct Queue {
    level: VecDeque<Block>,
    next_level: VecDeque<Block>,
}

impl Queue {
    pub fn push(&mut self, block: Block) {
        if block.len > 0 {
            self.next_level.push_back(block);
        }
    }

    pub fn start_next_level(&mut self) {
        debug_assert!(self.level.is_empty());
        std::mem::swap(&mut self.level, &mut self.next_level);
    }

    /// About `size` states of this level.
    pub fn take(&mut self, size: usize) -> Option<Block> {
        let mut block = self.level.pop_front()?;
        if block.len > size + size / 2 {
            let piece = block.len.div_ceil(block.len.div_ceil(size));
            for start in (piece..block.len).step_by(piece).rev() {
                self.level.push_front(block.split_off(start));
            }
            return Some(block);
        }
        while let Some(next) = self.level.pop_front_if(|next| block.len + next.len <= size) {
            block.len += next.len;
            block.states.extend(next.states);
            block.sleep.extend(next.sleep);
        }
        Some(block)
    }
}
