//! The states that wait to be expanded. They lie in small blocks, so that the memory of one level
//! is reused for the next as the search goes.

use std::collections::VecDeque;

/// Consecutive states of one level.
#[derive(Debug, Default)]
pub(super) struct Block {
    pub codes: Vec<u64>,
    /// Their sleep sets, side by side.
    pub sleep: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Queue {
    level: VecDeque<Block>,
    next_level: VecDeque<Block>,
}

impl Queue {
    pub fn push(&mut self, block: Block) {
        if !block.codes.is_empty() {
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
        let count = block.codes.len();
        if count > size + size / 2 {
            let (piece, words) = (count.div_ceil(count.div_ceil(size)), block.sleep.len() / count);
            for start in (piece..count).step_by(piece).rev() {
                let (codes, sleep) = (&mut block.codes, &mut block.sleep);
                let rest =
                    Block { codes: codes.split_off(start), sleep: sleep.split_off(start * words) };
                self.level.push_front(rest);
            }
            return Some(block);
        }
        while let Some(next) =
            self.level.pop_front_if(|next| block.codes.len() + next.codes.len() <= size)
        {
            block.codes.extend(next.codes);
            block.sleep.extend(next.sleep);
        }
        Some(block)
    }
}
