//! An exact set of keys that stores only the bits that a key's place does not imply (after Cleary).
//!
//! A key's upper bits choose a cache line, which holds its lower 32 to 64 bits. The table may have
//! any number of lines, and the more it has, the more keys fit in one. A key whose line is full
//! goes to a smaller table of the same kind.

use tine_lts::{Budget, Limit, prefetch};

use super::bucket::{Bucket, for_extra_bytes, slots};
use super::pages::Pages;
use super::shape::Shape;
use super::spread::spread;
use super::table::LOOKAHEAD;
use crate::buffer::Buffer;
use crate::flags::{Flags, list_ones};
use crate::simd::{Instructions, with_best_instructions};
use crate::workers::Workers;

/// Keys that overflow have much the same upper bits, so they are multiplied by this on the way.
const STIR: u64 = 0x9E37_79B9_7F4A_7C15;
const UNSTIR: u64 = 0xF1DE_83E1_9937_733D;
const _: () = assert!(STIR.wrapping_mul(UNSTIR) == 1);

type Visit<'a> = dyn FnMut(&[u64]) -> Result<(), Limit> + 'a;

/// Keys must be spread evenly in all their bits, as hashes are.
pub(crate) struct CompactTable {
    buckets: Pages<Bucket>,
    shape: Shape,
    overflow: Option<Box<CompactTable>>,
    /// How many keys that holds.
    overflown: usize,
}

/// What became of a batch of keys.
#[derive(Debug, Default)]
pub(crate) struct Outcomes {
    /// For each key, whether it was new. During an insertion, the second bit marks a full line.
    pub is_new: Flags,
    /// The keys that met a full line, their positions, and what became of them.
    passed_on: Buffer<u64>,
    positions: Buffer<u32>,
    in_overflow: Option<Box<Outcomes>>,
}

impl CompactTable {
    /// The lowest `unused` bits of every key must be zero.
    pub fn new(unused: u32) -> CompactTable {
        let shape = Shape { lines: 0, unused, extra: 0 };
        CompactTable { buckets: Pages::default(), shape, overflow: None, overflown: 0 }
    }

    /// It can hold more keys than it has slots, but ever more slowly.
    pub fn slots(&self) -> usize {
        self.shape.lines * slots(self.shape.extra)
    }

    /// Adds the keys. Of equal keys, the first is the new one. The table must have a slot.
    pub fn insert(
        &mut self,
        keys: &[u64],
        outcomes: &mut Outcomes,
        budget: Budget,
    ) -> Result<(), Limit> {
        let Outcomes { is_new, passed_on, positions, in_overflow } = outcomes;
        for_extra_bytes!(self.shape.extra, |EXTRA| with_best_instructions!(|best| {
            self.insert_sized::<EXTRA>(best, keys, is_new.refill(keys.len()))
        }));
        with_best_instructions!(|_| list_ones(is_new.pack(1), positions));
        if positions.is_empty() {
            return Ok(());
        }
        for (stirred, &at) in passed_on.refill(positions.len()).iter_mut().zip(&**positions) {
            *stirred = keys[at as usize].wrapping_mul(STIR);
        }
        let overflow =
            self.overflow.get_or_insert_with(|| CompactTable::new(self.shape.unused).into());
        if self.overflown + passed_on.len() > overflow.slots() {
            overflow.grow_to(2 * (self.overflown + passed_on.len()), Workers::ONE, budget)?;
        }
        let in_overflow = in_overflow.get_or_insert_default();
        overflow.insert(passed_on, in_overflow, budget)?;
        let is_new = is_new.bytes_mut();
        for (&at, &was_new) in positions.iter().zip(&*in_overflow.is_new.bytes_mut()) {
            is_new[at as usize] = was_new;
            self.overflown += usize::from(was_new);
        }
        Ok(())
    }

    /// No branch depends on what the table holds.
    #[inline(always)]
    fn insert_sized<const EXTRA: usize>(
        &mut self,
        instructions: impl Instructions,
        keys: &[u64],
        outcomes: &mut [u8],
    ) {
        let (buckets, shape) = (&mut self.buckets[..], self.shape);
        keys.iter().take(LOOKAHEAD).for_each(|&key| prefetch(buckets, shape.home(key)));
        for (at, (&key, outcome)) in keys.iter().zip(outcomes).enumerate() {
            if let Some(&ahead) = keys.get(at + LOOKAHEAD) {
                prefetch(buckets, shape.home(ahead));
            }
            let (bucket, value) = (&mut buckets[shape.home(key)], key >> shape.unused);
            let is_absent = !bucket.contains::<EXTRA>(instructions, value);
            let has_room = bucket.len() < slots(EXTRA);
            bucket.offer::<EXTRA>(instructions, value, is_absent & has_room);
            *outcome = u8::from(is_absent) << u8::from(!has_room);
        }
    }

    /// Grows in place to at least this many slots.
    pub fn grow_to(&mut self, slots: usize, workers: Workers, budget: Budget) -> Result<(), Limit> {
        let (old, mut new) = (self.shape, Shape::holding(slots, self.shape.unused));
        new.lines = new.lines.max(old.lines);
        budget.afford::<Bucket>(new.lines - old.lines + old.lines / 16)?;
        self.buckets.reserve(new.lines, budget)?;
        let displaced = spread(&mut self.buckets[..new.lines], old, new, workers)?;
        let (overflow, mut outcomes) = (self.overflow.take(), Outcomes::default());
        (self.shape, self.overflown) = (new, 0);
        let mut reinsert = |keys: &[u64]| self.insert(keys, &mut outcomes, budget);
        displaced.chunks(4096).try_for_each(&mut reinsert)?;
        overflow.map_or(Ok(()), |table| table.for_each_overflown(&mut reinsert))
    }

    /// Visits all keys, some at a time.
    pub fn for_each_batch(&self, visit: &mut Visit) -> Result<(), Limit> {
        let mut keys = Buffer::default();
        for (line, bucket) in self.buckets[..self.shape.lines].iter().enumerate() {
            let count = self.shape.read(line, bucket, keys.spare(slots(0)));
            keys.keep(count);
            if keys.len() >= 4096 || line + 1 == self.shape.lines {
                visit(&keys)?;
                keys.clear();
            }
        }
        self.overflow.as_ref().map_or(Ok(()), |table| table.for_each_overflown(visit))
    }

    /// Visits the keys of an overflow table, as they were before they overflowed.
    fn for_each_overflown(&self, visit: &mut Visit) -> Result<(), Limit> {
        self.for_each_batch(&mut |keys| {
            visit(&Vec::from_iter(keys.iter().map(|it| it.wrapping_mul(UNSTIR))))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_holds_what_a_plain_set_holds_at_any_size_of_key_and_table() {
        for seed in 0..400 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let unused = rng.u32(..40);
            let (mut table, mut plain) = (CompactTable::new(unused), BTreeSet::new());
            let (mut known, mut outcomes) = (vec![0, u64::MAX], Outcomes::default());
            for round in 0..12 {
                if round == 0 || rng.u8(..3) == 0 {
                    table
                        .grow_to(
                            table.slots() + rng.usize(1..3000),
                            Workers::ONE,
                            Budget::UNLIMITED,
                        )
                        .unwrap();
                }
                // Many keys repeat an earlier one, or differ from it in a single bit.
                let mut key = |_| {
                    let earlier = known[rng.usize(..known.len())];
                    let kinds = [earlier, earlier ^ 1 << rng.u32(..64), rng.u64(..), rng.u64(..)];
                    known.push(kinds[rng.usize(..4)]);
                    known[known.len() - 1] >> unused << unused
                };
                let keys: Vec<_> = (0..300).map(&mut key).collect();
                table.insert(&keys, &mut outcomes, Budget::UNLIMITED).unwrap();
                let expected: Vec<_> =
                    keys.iter().map(|&key| u8::from(plain.insert(key))).collect();
                assert_eq!(outcomes.is_new.bytes_mut()[..300], expected, "seed {seed}");
            }
            let mut held = Vec::new();
            let mut collect = |keys: &[u64]| {
                held.extend_from_slice(keys);
                Ok(())
            };
            table.for_each_batch(&mut collect).unwrap();
            held.sort_unstable();
            assert!(held.iter().eq(&plain), "seed {seed}");
        }
    }

    #[test]
    fn threads_that_grow_it_lose_no_key() {
        let (rng, budget) = (&mut fastrand::Rng::with_seed(1), tine_host::unlimited(3));
        let (mut table, mut outcomes) = (CompactTable::new(20), Outcomes::default());
        let mut keys = Vec::new();
        for slots in [100_000, 140_000, 141_000, 600_000] {
            Workers::start(budget, |workers| table.grow_to(slots, workers, budget)).unwrap();
            let known = keys.len();
            keys.resize_with(slots, || rng.u64(..) << 20);
            table.insert(&keys, &mut outcomes, budget).unwrap();
            let is_new = &outcomes.is_new.bytes_mut()[..slots];
            assert!(is_new.iter().enumerate().all(|(at, &flag)| flag == u8::from(at >= known)));
        }
    }
}
