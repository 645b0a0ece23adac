//! The set of visited states, in shards that one thread each can fill and grow.

use tine_lts::{Budget, Limit};

use super::compact::CompactTable;
use crate::buffer::Buffer;
use crate::simd::with_best_instructions;
use crate::workers::Workers;

/// Turns the code of a state into its key. It is a bijection, so a key identifies its state.
#[derive(Clone, Copy)]
pub(crate) struct Scrambler {
    /// How many bits of a word no code uses.
    unused: u32,
}

impl Scrambler {
    pub fn for_bits(bits: u32) -> Scrambler {
        Scrambler { unused: 64 - bits.max(32) }
    }

    #[inline(always)]
    pub fn key(self, code: u64) -> u64 {
        let mixed = code.wrapping_mul(0x9E37_79B9_7F4A_7C15 << self.unused);
        let upper_half = mixed >> ((64 - self.unused) / 2) & u64::MAX << self.unused;
        (mixed ^ upper_half).wrapping_mul(0xD6E8_FEB8_6659_FD93)
    }
}

pub(crate) struct Visited {
    pub scrambler: Scrambler,
    shards: Vec<Shard>,
}

/// Of `n` shards, each has one `n`th of the range of keys.
#[repr(align(128))] // Threads write to neighbouring shards.
struct Shard {
    table: CompactTable,
    /// For each batch of the round, the positions of the keys that were new.
    new: Vec<Buffer<u32>>,
    own_keys: Buffer<u64>,
    positions: Buffer<u32>,
}

impl Shard {
    fn new(unused: u32) -> Shard {
        let (new, own_keys, positions) = Default::default();
        Shard { table: CompactTable::new(unused), new, own_keys, positions }
    }

    /// Adds those of the keys that belong to shard `number` of `count`.
    fn insert(
        &mut self,
        (number, count): (usize, usize),
        batch: usize,
        keys: &[u64],
        budget: Budget,
    ) -> Result<(), Limit> {
        self.new.resize_with(self.new.len().max(batch + 1), Buffer::default);
        let new = &mut self.new[batch];
        if count == 1 {
            return self.table.insert(keys, new, budget);
        }
        let (own, positions) =
            (self.own_keys.refill(keys.len()), self.positions.refill(keys.len()));
        let mut kept = 0;
        with_best_instructions!(|_| for (at, &key) in keys.iter().enumerate() {
            let stretched = u128::from(key) * count as u128;
            (own[kept], positions[kept]) = (stretched as u64, at as u32);
            kept += usize::from((stretched >> 64) as usize == number);
        });
        self.table.insert(&own[..kept], new, budget)?;
        new.iter_mut().for_each(|at| *at = positions[*at as usize]);
        Ok(())
    }
}

impl Visited {
    /// It has one shard, and holds the code 0.
    pub fn new(scrambler: Scrambler, budget: Budget) -> Result<Visited, Limit> {
        let mut visited = Visited { scrambler, shards: vec![Shard::new(scrambler.unused)] };
        visited.insert(&[&[scrambler.key(0)]], Some(32), Workers::ONE, budget)?;
        Ok(visited)
    }

    pub fn slots(&self) -> usize {
        self.shards.iter().map(|shard| shard.table.slots()).sum()
    }

    /// Divides the only shard into this many.
    pub fn split(&mut self, count: usize, budget: Budget) -> Result<(), Limit> {
        let (slots, whole) = (self.slots(), self.shards.remove(0));
        assert!(self.shards.is_empty());
        let unused = self.scrambler.unused + count.trailing_zeros();
        self.shards.resize_with(count, || Shard::new(unused));
        self.insert(&[], Some(slots), Workers::ONE, budget)?;
        whole.table.for_each_batch(&mut |keys| self.insert(&[keys], None, Workers::ONE, budget))
    }

    /// Grows to `slots`, and adds batches of keys. Of equal keys, the first is the new one.
    pub fn insert(
        &mut self,
        batches: &[&[u64]],
        slots: Option<usize>,
        workers: Workers,
        budget: Budget,
    ) -> Result<(), Limit> {
        let count = self.shards.len();
        workers.for_each(&mut self.shards, |number, shard| {
            if let Some(slots) = slots {
                shard.table.grow_to(slots.div_ceil(count), budget)?;
            }
            let mut batches = batches.iter().enumerate();
            batches.try_for_each(|(at, keys)| shard.insert((number, count), at, keys, budget))
        })
    }

    /// The positions of the keys that were new in one of the last batches, a list for each shard.
    pub fn new_in(&self, batch: usize) -> impl Iterator<Item = &[u32]> {
        self.shards.iter().map(move |shard| &shard.new[batch][..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_that_differ_in_one_bit_have_different_keys_of_the_same_size() {
        let mut rng = fastrand::Rng::with_seed(1);
        for bits in 1..=64 {
            let (scrambler, code) = (Scrambler::for_bits(bits), rng.u64(..) >> (64 - bits));
            assert!(scrambler.key(code).trailing_zeros() >= scrambler.unused);
            assert!((0..bits).all(|bit| scrambler.key(code ^ 1 << bit) != scrambler.key(code)));
        }
    }
}
