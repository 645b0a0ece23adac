//! An open-addressed table of 64-bit keys, a cache line to a bucket, that doubles in place.
//!
//! A key's upper half picks its line, 0 marks an empty slot, a line fills from the front, and a
//! full line overflows into the next.

use std::hash::BuildHasher;

use tine_lts::{Budget, Limit, prefetch};

use super::pages::Pages;
use crate::buffer::Buffer;
use crate::simd::{Instructions, Line};

/// The upper half of a key.
pub(crate) const TAG: u64 = !0 << 32;
/// How many probes ahead a line is prefetched. That covers about one access to memory.
pub(crate) const LOOKAHEAD: usize = 32;

/// A hash of a packed state. On one word it is a bijection, so the hash identifies the state, and
/// it maps the initial state to 0.
#[inline(always)]
pub(crate) fn hash(state: &[u64]) -> u64 {
    match state {
        [word] => {
            let mixed = word.wrapping_mul(0x9E37_79B9_7F4A_7C15);
            (mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
        }
        _ => foldhash::quality::FixedState::default().hash_one(state),
    }
}

#[derive(Default)]
pub(crate) struct Table {
    /// Their number is a power of two.
    lines: Pages<Line>,
}

impl Table {
    pub fn slots(&self) -> usize {
        self.lines.len() * 8
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    pub fn lines_mut(&mut self) -> &mut [Line] {
        &mut self.lines
    }

    /// Grows to at least this many slots.
    pub fn grow_to(&mut self, slots: usize, budget: Budget) -> Result<(), Limit> {
        if self.lines.is_empty() {
            return self.lines.reserve(slots.div_ceil(8), budget);
        }
        while self.slots() < slots {
            self.double(budget)?;
        }
        Ok(())
    }

    /// Splits each line between itself and the matching line of the new half, in one pass through
    /// memory.
    fn double(&mut self, budget: Budget) -> Result<(), Limit> {
        let half = self.lines.len();
        self.lines.reserve(2 * half, budget)?;
        let mut displaced = Buffer::default();
        let (low, high) = self.lines.split_at_mut(half);
        for (number, (low, high)) in low.iter_mut().zip(high).enumerate() {
            let Line(keys) = std::mem::replace(low, Line([0; 8]));
            let spill = displaced.spare(8);
            let (mut stays, mut moves, mut spills) = (0, 0, 0);
            for key in keys {
                let home = home(key, 2 * half);
                let (is_low, is_high) = (home == number, home == number + half);
                // Each list takes the key, or a 0 in its next free slot.
                low.0[stays % 8] = if is_low { key } else { 0 };
                high.0[moves % 8] = if is_high { key } else { 0 };
                spill[spills % 8] = key;
                stays += usize::from(is_low);
                moves += usize::from(is_high);
                spills += usize::from(!is_low & !is_high & (key != 0));
            }
            displaced.keep(spills);
        }
        self.insert_absent(&displaced);
        Ok(())
    }

    /// Inserts keys that the table does not have yet, and has room for.
    pub fn insert_absent(&mut self, keys: &[u64]) {
        let lines = &mut self.lines[..];
        for (at, &key) in keys.iter().enumerate() {
            if let Some(&ahead) = keys.get(at + LOOKAHEAD) {
                prefetch(lines, home(ahead, lines.len()));
            }
            let mut line = home(key, lines.len());
            while lines[line].0[7] != 0 {
                line = (line + 1) & (lines.len() - 1);
            }
            let Line(slots) = &mut lines[line];
            slots[slots.iter().filter(|&&slot| slot != 0).count()] = key;
        }
    }
}

/// The first line in which to look for a key.
#[inline(always)]
pub(crate) fn home(key: u64, lines: usize) -> usize {
    (key >> 32) as usize & (lines - 1)
}

/// In a table of tags and numbers, the number whose tag is `hash`'s and that `is_match` accepts; or
/// else the line and slot where it belongs. Numbers start at 1.
#[inline(always)]
pub(crate) fn find_tagged(
    instructions: impl Instructions,
    lines: &[Line],
    hash: u64,
    is_match: impl Fn(u32) -> bool,
) -> Result<u32, (usize, usize)> {
    let mut at = home(hash, lines.len());
    loop {
        let line = &lines[at];
        let empty = instructions.matches(line, !0, 0);
        let mut same_tag = instructions.matches(line, TAG, hash & TAG) & !empty;
        while same_tag != 0 {
            let number = line.0[same_tag.trailing_zeros() as usize % 8] as u32;
            if is_match(number) {
                return Ok(number);
            }
            same_tag &= same_tag - 1;
        }
        if empty != 0 {
            return Err((at, empty.trailing_zeros() as usize));
        }
        at = (at + 1) & (lines.len() - 1);
    }
}
