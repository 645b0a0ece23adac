//! Moves the keys of a [compact table](super::compact) to their lines in a larger one, in place.
//!
//! A key never moves to a lower line, so a pass from the top finds its line vacated. The pass goes
//! in waves. The lines of a wave all move above it, so threads can share them.

use std::ops::Range;

use tine_lts::Limit;

use super::bucket::{Bucket, for_extra_bytes, slots};
use super::shape::Shape;
use crate::simd::with_best_instructions;
use crate::workers::Workers;

/// A thread takes this many lines at a time.
const PIECE: usize = 1024;

struct Piece<'a> {
    sources: &'a mut [Bucket],
    targets: &'a mut [Bucket],
    /// The numbers of the first source and the first target.
    first: [usize; 2],
    displaced: Vec<u64>,
}

/// Returns the keys that found no room.
pub(super) fn spread(
    buckets: &mut [Bucket],
    old: Shape,
    new: Shape,
    workers: Workers,
) -> Result<Vec<u64>, Limit> {
    let scaled = |line: usize, to: Shape, from: Shape| {
        (line as u128 * to.lines as u128 / from.lines.max(1) as u128) as usize
    };
    let (mut top, mut displaced) = (old.lines, Vec::new());
    while let bottom = scaled(top, old, new) + 1
        && bottom + PIECE <= top
    {
        let mut pieces = pieces(buckets, bottom..top, |line| scaled(line, new, old));
        workers.for_each(&mut pieces, |_, Piece { sources, targets, first, displaced }| {
            with_best_instructions!(|_| for (line, source) in (first[0]..).zip(&mut **sources) {
                place(take(old, line, source, &mut [0; _]), new, targets, first[1], displaced);
            });
            Ok(())
        })?;
        displaced.extend(pieces.into_iter().flat_map(|piece| piece.displaced));
        top = bottom;
    }
    with_best_instructions!(|_| for line in (0..top).rev() {
        place(take(old, line, &mut buckets[line], &mut [0; _]), new, buckets, 0, &mut displaced);
    });
    Ok(displaced)
}

/// `target` gives the first line that a line's keys can move to, which must lie above the wave.
fn pieces(
    buckets: &mut [Bucket],
    wave: Range<usize>,
    target: impl Fn(usize) -> usize,
) -> Vec<Piece<'_>> {
    let (below, mut above) = buckets.split_at_mut(target(wave.start));
    let chunks = below[wave.clone()].chunks_mut(PIECE).zip(wave.step_by(PIECE));
    let pieces = chunks.map(|(sources, start)| {
        let targets = above.split_off_mut(..target(start + sources.len()) - target(start));
        let targets = targets.expect("the table has grown");
        Piece { sources, targets, first: [start, target(start)], displaced: Vec::new() }
    });
    pieces.collect()
}

#[inline(always)]
fn take<'a>(
    old: Shape,
    line: usize,
    bucket: &mut Bucket,
    keys: &'a mut [u64; slots(0)],
) -> &'a [u64] {
    let count = old.read(line, bucket, keys);
    bucket.clear();
    &keys[..count]
}

/// `targets` are the lines from number `first` on. A key whose line lies beyond them is displaced.
#[inline(always)]
fn place(keys: &[u64], new: Shape, targets: &mut [Bucket], first: usize, displaced: &mut Vec<u64>) {
    for_extra_bytes!(new.extra, |EXTRA| for &key in keys {
        match targets.get_mut(new.home(key).wrapping_sub(first)) {
            Some(bucket) if bucket.len() < slots(EXTRA) => {
                bucket.put::<EXTRA>(bucket.len(), key >> new.unused)
            }
            _ => displaced.push(key),
        }
    })
}
