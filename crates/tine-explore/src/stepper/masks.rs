//! Sets of events as bit masks.

use super::Origin;
use crate::buffer::Buffer;

/// Evaluates `$body` with `$constant` set to `$words`, which must be one of [`MASK_WORDS`].
macro_rules! for_mask_words {
    ($words:expr, |$constant:ident| $body:expr) => {
        for_mask_words!(@ $words, $constant, $body, 1 2 3 4 5 6 8 16)
    };
    (@ $words:expr, $constant:ident, $body:expr, $($size:literal)*) => {
        match $words {
            $($size => { const $constant: usize = $size; $body })*
            _ => unreachable!("masks have one of the listed sizes"),
        }
    };
}
pub(super) use for_mask_words;

/// The sizes of mask for which the hot loops are compiled.
const MASK_WORDS: [usize; 8] = [1, 2, 3, 4, 5, 6, 8, 16];
pub(super) const MAX_BITS: usize = 64 * MASK_WORDS[MASK_WORDS.len() - 1];
/// Beyond this many table entries, the masks cost more than they save.
pub(super) const MAX_ENTRIES: usize = 1 << 22;

/// The smallest mask with this many bits.
pub(super) fn mask_words(bits: usize) -> Option<usize> {
    MASK_WORDS.into_iter().find(|words| words * 64 >= bits)
}

pub(super) fn set_bit(mask: &mut [u64], bit: usize) {
    mask[bit / 64] |= 1 << (bit % 64);
}

/// The positions of a word's bits.
pub(super) fn ones(word: u64) -> impl Iterator<Item = usize> {
    let words = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
    words.take_while(|&word| word != 0).map(|word| word.trailing_zeros() as usize)
}

#[inline(always)]
pub(super) fn and<const WORDS: usize>(mut a: [u64; WORDS], b: &[u64; WORDS]) -> [u64; WORDS] {
    for word in 0..WORDS {
        a[word] &= b[word];
    }
    a
}

#[inline(always)]
pub(super) fn any<const WORDS: usize>(mask: [u64; WORDS]) -> bool {
    mask.iter().fold(0, |bits, word| bits | word) != 0
}

/// How many bits all the masks together have among those of `within`.
#[inline(always)]
pub(super) fn count_ones<const WORDS: usize>(masks: &[[u64; WORDS]], within: [u64; WORDS]) -> u64 {
    let mut count = 0;
    for mask in masks {
        for word in 0..WORDS {
            count += u64::from((mask[word] & within[word]).count_ones());
        }
    }
    count
}

/// Takes from each state's mask the bits of `may_sleep` that its sleep set has.
#[inline(always)]
pub(super) fn remove_sleeping<const WORDS: usize>(
    masks: &mut [[u64; WORDS]],
    sleep: &[u64],
    may_sleep: [u64; WORDS],
) {
    for (mask, &asleep) in masks.iter_mut().zip(sleep.as_chunks::<WORDS>().0) {
        *mask = and(*mask, &and(asleep, &may_sleep).map(|word| !word));
    }
}

/// Lists the words of the states' masks that have a bit of `within`, for [`list_origins`].
#[inline(always)]
pub(super) fn list_words<const WORDS: usize>(
    masks: &[[u64; WORDS]],
    within: [u64; WORDS],
    into: &mut Buffer<(u64, Origin)>,
) {
    into.clear();
    let (words, mut listed) = (into.spare(masks.len() * WORDS), 0);
    for (parent, &mask) in masks.iter().enumerate() {
        let room = &mut words[listed..listed + WORDS];
        let mut kept = 0;
        for (word, bits) in and(mask, &within).into_iter().enumerate() {
            room[kept] = (bits, Origin { parent: parent as u32, event: word as u32 * 64 });
            kept += usize::from(bits != 0);
        }
        listed += kept;
    }
    into.keep(listed);
}

/// Lists an origin for each bit of each word. A word comes with the origin of its lowest bit.
#[inline(always)]
pub(super) fn list_origins(words: &[(u64, Origin)], into: &mut Buffer<Origin>) {
    const SAMPLE: usize = 32;
    let sample = words.iter().step_by(words.len() / SAMPLE + 1);
    let suffices = |burst| sample.clone().filter(|it| it.0.count_ones() > burst).count() <= 2;
    if suffices(1) {
        list_in_bursts::<1>(words, into)
    } else if suffices(2) {
        list_in_bursts::<2>(words, into)
    } else {
        list_in_bursts::<4>(words, into)
    }
}

/// Writes `BURST` origins at a time, needed or not, since a branch on how many is hard to predict.
#[inline(always)]
fn list_in_bursts<const BURST: usize>(words: &[(u64, Origin)], into: &mut Buffer<Origin>) {
    into.clear();
    for words in words.chunks(32) {
        let (origins, mut listed) = (into.spare(64 * words.len()), 0);
        for &(mut bits, Origin { parent, event: base }) in words {
            let mut at = listed;
            listed += bits.count_ones() as usize;
            loop {
                for origin in &mut origins[at..at + BURST] {
                    *origin = Origin { parent, event: base + bits.trailing_zeros() };
                    bits &= bits.wrapping_sub(1);
                }
                at += BURST;
                if bits == 0 {
                    break;
                }
            }
        }
        into.keep(listed);
    }
}

pub(super) fn unite(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}
