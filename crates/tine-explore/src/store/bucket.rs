//! One cache line of a [compact table](super::compact).

use bytemuck::{Pod, Zeroable};

use crate::simd::Instructions;

/// The lower 32 bits of each key, then `EXTRA` more bytes of each, and last the number of keys.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Bucket([u8; 64]);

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
pub(super) use for_extra_bytes;

pub(super) const fn slots(extra: usize) -> usize {
    63 / (4 + extra)
}

/// For each byte of a bucket, the slot that it belongs to, and which byte of its value it is.
const fn byte_map(extra: usize) -> [[u8; 64]; 2] {
    let (mut map, mut at, lower) = ([[u8::MAX; 64], [0; 64]], 0, 4 * slots(extra));
    while at < (4 + extra) * slots(extra) {
        let (slot, byte) = if at < lower {
            (at / 4, at % 4)
        } else {
            ((at - lower) / extra, 4 + (at - lower) % extra)
        };
        (map[0][at], map[1][at]) = (slot as u8, byte as u8);
        at += 1;
    }
    map
}

impl Bucket {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.0[63] = 0;
    }

    /// Writes a value after the last, if there is room, and keeps it if told to. One store to the
    /// whole line does not hold up later loads, as a store to an address that is not yet known does.
    #[inline(always)]
    pub fn offer<const EXTRA: usize>(
        &mut self,
        instructions: impl Instructions,
        value: u64,
        keep: bool,
    ) {
        let ([owners, picks], len) = (const { &byte_map(EXTRA) }, self.0[63]);
        if !instructions.blend(bytemuck::cast_mut(self), owners, len, picks, value)
            && self.len() < slots(EXTRA)
        {
            self.put::<EXTRA>(self.len(), value);
        }
        self.0[63] = len + u8::from(keep);
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        usize::from(self.0[63] % 16)
    }

    #[inline(always)]
    pub fn get<const EXTRA: usize>(&self, slot: usize) -> u64 {
        let mut bytes = [0; 8];
        bytes[..4].copy_from_slice(&self.0[4 * slot..][..4]);
        u64::from_le_bytes(bytes) | self.upper::<EXTRA>(slot) << 32
    }

    #[inline(always)]
    fn upper<const EXTRA: usize>(&self, slot: usize) -> u64 {
        let mut bytes = [0; 8];
        bytes[..EXTRA].copy_from_slice(&self.0[4 * slots(EXTRA) + EXTRA * slot..][..EXTRA]);
        u64::from_le_bytes(bytes)
    }

    #[inline(always)]
    pub fn put<const EXTRA: usize>(&mut self, slot: usize, value: u64) {
        let bytes = value.to_le_bytes();
        self.0[4 * slot..][..4].copy_from_slice(&bytes[..4]);
        self.0[4 * slots(EXTRA) + EXTRA * slot..][..EXTRA].copy_from_slice(&bytes[4..][..EXTRA]);
        self.0[63] = slot as u8 + 1;
    }

    #[inline(always)]
    pub fn contains<const EXTRA: usize>(
        &self,
        instructions: impl Instructions,
        value: u64,
    ) -> bool {
        let same = instructions.matches_halves(bytemuck::cast_ref(self), !0, value as u32);
        let same = same & ((1 << self.len()) - 1);
        let upper = value >> 32 & ((1 << (8 * EXTRA)) - 1);
        if EXTRA == 0 {
            same != 0
        } else if same & same.wrapping_sub(1) == 0 {
            let slot = (same | 1 << (slots(EXTRA) - 1)).trailing_zeros() as usize;
            (same != 0) & (self.upper::<EXTRA>(slot) == upper)
        } else {
            (0..self.len()).any(|slot| same >> slot & 1 == 1 && self.upper::<EXTRA>(slot) == upper)
        }
    }
}
