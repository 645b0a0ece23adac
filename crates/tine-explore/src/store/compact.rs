//! An exact set of keys that stores only the bits that a key's place does not imply (after Cleary).
//!
//! A key's upper bits choose a cache line, which holds its lower 32 to 64 bits. The table may have
//! any number of lines, and the more it has, the more keys fit in one. A key whose line is full
//! goes to a smaller table of the same kind.

use tine_lts::{Budget, Limit, prefetch};

use super::bucket::{Bucket, slots};
use super::pages::Pages;
use super::table::LOOKAHEAD;
use crate::buffer::Buffer;
use crate::flags::{Flags, list_ones};
use crate::simd::{Instructions, with_best_instructions};

/// Keys that overflow have much the same upper bits, so they are multiplied by this on the way.
const STIR: u64 = 0x9E37_79B9_7F4A_7C15;
const UNSTIR: u64 = 0xF1DE_83E1_9937_733D;
const _: () = assert!(STIR.wrapping_mul(UNSTIR) == 1);

/// Evaluates `$body` with `$constant` set to `$extra`.
macro_rules! for_extra_bytes {
    ($extra:expr, |$constant:ident| $body:expr) => {
        for_extra_bytes!(@ $extra, $constant, $body, 0 1 2 3 4)
    };
    (@ $extra:expr, $constant:ident, $body:expr, $($size:literal)*) => {
        match $extra {
            $($size => { const $constant: usize = $size; $body })*
            _ => unreachable!("a key has eight bytes at most"),
        }
    };
}

#[derive(Clone, Copy)]
struct Shape {
    lines: usize,
    /// How many of each key's lowest bits are zero.
    unused: u32,
    extra: usize,
}

impl Shape {
    /// The smallest that has this many slots.
    fn holding(keys: usize, unused: u32) -> Shape {
        let with = |extra| Shape { lines: keys.div_ceil(slots(extra)).max(1), unused, extra };
        (0..4).map(with).find(|shape| shape.is_exact()).unwrap_or(with(4))
    }

    /// Whether the stored bits tell apart all the keys of a line.
    fn is_exact(self) -> bool {
        let span = (1u128 << (64 - self.unused)) / self.lines as u128;
        // The second term allows for the rounding in `read`.
        span + (self.lines as u128 >> self.unused) + 3 < 1 << (32 + 8 * self.extra)
    }

    #[inline(always)]
    fn home(self, key: u64) -> usize {
        ((u128::from(key) * self.lines as u128) >> 64) as usize
    }

    /// Writes the keys of a line, and returns their number.
    #[inline(always)]
    fn read(self, line: usize, bucket: &Bucket, keys: &mut [u64]) -> usize {
        let least = (line as u64 * (u64::MAX / self.lines as u64)) >> self.unused;
        for_extra_bytes!(self.extra, |EXTRA| {
            for (slot, key) in keys[..slots(EXTRA)].iter_mut().enumerate() {
                let offset = bucket.get::<EXTRA>(slot).wrapping_sub(least);
                *key = least.wrapping_add(offset & u64::MAX >> (32 - 8 * EXTRA)) << self.unused;
            }
        });
        bucket.len()
    }
}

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
            overflow.grow_to(2 * (self.overflown + passed_on.len()), budget)?;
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
    pub fn grow_to(&mut self, slots: usize, budget: Budget) -> Result<(), Limit> {
        let (old, mut new) = (self.shape, Shape::holding(slots, self.shape.unused));
        new.lines = new.lines.max(old.lines);
        budget.afford::<Bucket>(new.lines - old.lines + old.lines / 16)?;
        self.buckets.reserve(new.lines, budget)?;
        let mut displaced = Vec::new();
        for_extra_bytes!(new.extra, |EXTRA| with_best_instructions!(|_| {
            spread::<EXTRA>(&mut self.buckets, old, new, &mut displaced)
        }));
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

/// Moves each key to its line in a larger table. That is never a lower line, so a pass from the
/// top finds it vacated.
#[inline(always)]
fn spread<const EXTRA: usize>(
    buckets: &mut [Bucket],
    old: Shape,
    new: Shape,
    displaced: &mut Vec<u64>,
) {
    let mut keys = [0; slots(0)];
    for line in (0..old.lines).rev() {
        let count = old.read(line, &buckets[line], &mut keys);
        buckets[line].clear();
        for &key in &keys[..count] {
            let bucket = &mut buckets[new.home(key)];
            match bucket.len() {
                slot if slot < slots(EXTRA) => bucket.put::<EXTRA>(slot, key >> new.unused),
                _ => displaced.push(key),
            }
        }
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
                    table.grow_to(table.slots() + rng.usize(1..3000), Budget::UNLIMITED).unwrap();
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
                let expected: Vec<_> = keys.iter().map(|&key| u8::from(plain.insert(key))).collect();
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
}
