//! Lists the items of a batch that have a flag set.
//!
//! A loop that lists as it goes must finish with one item before it knows where to write the next.
//! A loop that writes a byte for each item need not, and the bytes are then read eight at a time.

use crate::buffer::Buffer;

/// For each byte, the positions of its ones.
static ONES: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0usize);
    while byte < 256 {
        let (mut rest, mut nth) = (byte, 0);
        while rest != 0 {
            table[byte][nth] = rest.trailing_zeros() as u8;
            (rest, nth) = (rest & (rest - 1), nth + 1);
        }
        byte += 1;
    }
    table
};

#[derive(Debug, Default)]
pub(crate) struct Flags {
    /// Padded with zeros to a multiple of 64.
    bytes: Buffer<u8>,
    packed: Buffer<u64>,
}

impl Flags {
    /// A byte for each of `count` items. All must be overwritten.
    #[inline(always)]
    pub fn refill(&mut self, count: usize) -> &mut [u8] {
        let (bytes, padding) = self.bytes.refill(count.next_multiple_of(64)).split_at_mut(count);
        padding.fill(0);
        bytes
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// The bit of this rank from each byte, as a string in little-endian order.
    #[inline(always)]
    pub fn pack(&mut self, bit: u32) -> &[u64] {
        let packed: &mut [u8] = bytemuck::cast_slice_mut(self.packed.refill(self.bytes.len() / 64));
        for (byte, flags) in packed.iter_mut().zip(self.bytes.as_chunks().0) {
            let lowest = u64::from_le_bytes(*flags) >> bit & 0x0101_0101_0101_0101;
            // The product gathers the lowest bit of each byte in its top byte.
            *byte = (lowest.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
        &self.packed
    }
}

/// Lists the positions of the ones in a string from [`Flags::pack`].
#[inline(always)]
pub(crate) fn list_ones(string: &[u64], positions: &mut Buffer<u32>) {
    positions.clear();
    let (slots, mut count) = (positions.spare(64 * string.len()), 0);
    for (word, base) in string.iter().zip((0u32..).step_by(64)).filter(|(word, _)| **word != 0) {
        for (byte, offset) in word.to_ne_bytes().into_iter().zip((0..).step_by(8)) {
            let ones = ONES[usize::from(byte)].map(|one| base + offset + u32::from(one));
            slots[count..count + 8].copy_from_slice(&ones);
            count += byte.count_ones() as usize;
        }
    }
    positions.keep(count);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_lists_what_a_filter_lists() {
        let (rng, mut flags) = (&mut fastrand::Rng::with_seed(1), Flags::default());
        let mut positions = Buffer::default();
        for _ in 0..500 {
            let (bytes, bit) = (flags.refill(rng.usize(..300)), rng.u32(..2));
            let least = rng.u8(..4);
            bytes.fill_with(|| rng.u8(least..4));
            let expected = (0..).zip(&*bytes).filter(|(_, byte)| *byte >> bit & 1 == 1);
            let expected: Vec<u32> = expected.map(|(at, _)| at).collect();
            list_ones(flags.pack(bit), &mut positions);
            assert_eq!(*positions, expected);
        }
    }
}
