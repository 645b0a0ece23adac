//! Which line of a [compact table](super::compact) a key belongs in, and how much of it is stored.

use super::bucket::{Bucket, for_extra_bytes, slots};

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub lines: usize,
    /// How many of each key's lowest bits are zero.
    pub unused: u32,
    pub extra: usize,
}

impl Shape {
    /// The smallest that has this many slots.
    pub fn holding(keys: usize, unused: u32) -> Shape {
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
    pub fn home(self, key: u64) -> usize {
        ((u128::from(key) * self.lines as u128) >> 64) as usize
    }

    /// Writes the keys of a line, and returns their number.
    #[inline(always)]
    pub fn read(self, line: usize, bucket: &Bucket, keys: &mut [u64]) -> usize {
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
