//! The set of visited states, in shards that different threads can fill at once.

use tine_lts::{Budget, Limit};

use super::compact::{CompactTable, Outcomes};
use crate::buffer::Buffer;
use crate::flags::Flags;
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

/// About what a slot takes.
type Slot = [u8; 6];

pub(crate) struct Visited {
    pub scrambler: Scrambler,
    /// Of `n` shards, each has one `n`th of the range of keys.
    pub shards: Vec<CompactTable>,
}

impl Visited {
    /// It has one shard, and holds the code 0.
    pub fn new(scrambler: Scrambler, budget: Budget) -> Result<Visited, Limit> {
        let mut table = CompactTable::new(scrambler.unused);
        table.grow_to(32, Workers::ONE, budget)?;
        table.insert(&[scrambler.key(0)], &mut Outcomes::default(), budget)?;
        Ok(Visited { scrambler, shards: vec![table] })
    }

    pub fn slots(&self) -> usize {
        self.shards.iter().map(CompactTable::slots).sum()
    }

    /// A size from `least` to `wanted`. A forecast must leave room for the rest of the search.
    pub fn affordable(&self, mut wanted: usize, least: usize, budget: Budget) -> usize {
        while wanted > least
            && budget.afford::<[Slot; 2]>(wanted.saturating_sub(self.slots())).is_err()
        {
            wanted = least.max(wanted - wanted / 4 - 1);
        }
        wanted
    }

    pub fn grow_to(&mut self, slots: usize, workers: Workers, budget: Budget) -> Result<(), Limit> {
        budget.afford::<Slot>(slots.saturating_sub(self.slots()))?;
        let share = slots.div_ceil(self.shards.len());
        self.shards.iter_mut().try_for_each(|shard| shard.grow_to(share, workers, budget))
    }

    /// Divides the only shard into this many.
    pub fn split(&mut self, count: usize, budget: Budget) -> Result<(), Limit> {
        let (slots, whole) = (self.slots(), self.shards.remove(0));
        assert!(self.shards.is_empty());
        let unused = self.scrambler.unused + count.trailing_zeros();
        self.shards.resize_with(count, || CompactTable::new(unused));
        self.grow_to(slots, Workers::ONE, budget)?;
        let mut candidates = Candidates::default();
        whole.for_each_batch(&mut |keys| {
            candidates.keys.refill(keys.len()).copy_from_slice(keys);
            candidates.distribute(count);
            let mut shards = self.shards.iter_mut().enumerate();
            shards.try_for_each(|(number, shard)| candidates.insert(number, shard, budget))
        })
    }
}

/// A batch of keys on its way through the shards.
#[derive(Debug, Default)]
pub(crate) struct Candidates {
    pub keys: Buffer<u64>,
    shares: Vec<Share>,
    is_new: Flags,
}

/// The keys of one shard, with their positions in the batch. A sole shard needs neither list.
#[derive(Debug, Default)]
struct Share {
    keys: Buffer<u64>,
    positions: Buffer<u32>,
    outcomes: Outcomes,
}

impl Candidates {
    pub fn distribute(&mut self, shards: usize) {
        self.shares.resize_with(shards, Share::default);
        if shards == 1 {
            return;
        }
        for share in &mut self.shares {
            share.keys.clear();
            share.positions.clear();
        }
        for (at, &key) in (0..).zip(&*self.keys) {
            let stretched = u128::from(key) * shards as u128;
            let share = &mut self.shares[(stretched >> 64) as usize];
            share.keys.push(stretched as u64);
            share.positions.push(at);
        }
    }

    /// Adds the keys that belong to the shard with this number.
    pub fn insert(
        &mut self,
        number: usize,
        shard: &mut CompactTable,
        budget: Budget,
    ) -> Result<(), Limit> {
        let is_sole = self.shares.len() == 1;
        let Share { keys, outcomes, .. } = &mut self.shares[number];
        shard.insert(if is_sole { &self.keys } else { keys }, outcomes, budget)
    }

    /// Which keys were new, once every shard has its share. Of equal keys, that is the first.
    pub fn new_keys(&mut self) -> &mut Flags {
        match &mut self.shares[..] {
            [sole] => &mut sole.outcomes.is_new,
            shares => {
                let is_new = self.is_new.refill(self.keys.len());
                for Share { positions, outcomes, .. } in shares {
                    let flags = positions.iter().zip(outcomes.is_new.bytes_mut());
                    flags.for_each(|(&at, flag)| is_new[at as usize] = *flag);
                }
                &mut self.is_new
            }
        }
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
