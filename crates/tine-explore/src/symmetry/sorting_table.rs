//! Every permutation of a small symmetry, so that sorting the members takes one step and no branch.

use std::ops::Range;

use tine_lts::Field;

use super::automorphisms::Permutation;
use super::structure::Structure;
use super::swap::is_fixed;
use super::{LANES, Signatures};

/// Beyond this many words, the table is slower than a sequence of swaps.
const MAX_WORDS: usize = 1 << 20;
/// Each entry is a whole state, so wide states gain nothing.
const MAX_WIDTH: usize = 4;

/// An order of the signatures is numbered by its inversions (its Lehmer code).
pub(super) struct SortingTable {
    pub order: usize,
    /// Each two members of a family, and what their inversion adds to the number.
    pairs: Vec<([usize; 2], u32)>,
    /// The fields that a permutation can change, and where their entries begin in its row.
    fields: Vec<(Field, usize)>,
    /// The other bits of each word.
    keep: Vec<u64>,
    /// A row for each order. For each value of each field, it has the bits that the value becomes.
    images: Vec<u64>,
    row_words: usize,
}

impl SortingTable {
    /// `swaps` has each member's swaps with the later members of its family.
    pub fn new(
        swaps: &[Vec<Permutation>],
        structure: &Structure,
        fields: &[Field],
        width: usize,
    ) -> Option<SortingTable> {
        if swaps.len() > LANES || width > MAX_WIDTH {
            return None;
        }
        let (mut pairs, mut order) = (Vec::new(), 1);
        for (member, later) in swaps.iter().enumerate() {
            pairs.extend((1..=later.len()).map(|gap| ([member, member + gap], order as u32)));
            order *= later.len() + 1;
        }
        let moves = |states: &Range<usize>| swaps.iter().flatten().any(|it| !is_fixed(it, states));
        let moved: Vec<_> = (0..fields.len()).filter(|&at| moves(&structure.states[at])).collect();
        let (mut keep, mut starts, mut entries) = (vec![!0; width], Vec::new(), 0);
        for &component in &moved {
            let field = fields[component];
            keep[field.word as usize] &= !(field.mask << field.shift);
            starts.push((field, entries));
            entries += structure.states[component].len();
        }
        if order.saturating_mul(entries * width) > MAX_WORDS {
            return None;
        }
        let mut images = vec![0; order * entries * width];
        let mut slots = images.chunks_exact_mut(width);
        for number in 0..order {
            let sequence = swaps_that_sort(number, swaps);
            let image = |vertex| sequence.iter().fold(vertex, |at: usize, swap| swap[at] as usize);
            for &component in &moved {
                let (to, first) =
                    (fields[image(component)], structure.states[image(component)].start);
                for (state, slot) in structure.states[component].clone().zip(&mut slots) {
                    to.set(slot, (image(state) - first) as u32);
                }
            }
        }
        Some(SortingTable {
            order,
            pairs,
            fields: starts,
            keep,
            images,
            row_words: entries * width,
        })
    }

    /// The number of the signatures' order. `None` if two of a family are equal.
    #[inline(always)]
    pub fn number(&self, signatures: &Signatures) -> Option<u32> {
        let (mut number, mut has_tie) = (0, false);
        for &(pair, weight) in &self.pairs {
            let [earlier, later] = pair.map(|member| signatures[member % LANES]);
            number += weight * u32::from(later < earlier);
            has_tie |= later == earlier;
        }
        (!has_tie).then_some(number)
    }

    /// Sorts the members of a state whose signatures are in the order with this number.
    #[inline(always)]
    pub fn sort(&self, number: u32, state: &[u64], sorted: &mut [u64]) {
        let (width, row) =
            (state.len().min(MAX_WIDTH), &self.images[number as usize * self.row_words..]);
        let mut words = [0; MAX_WIDTH];
        for (field, first) in &self.fields {
            let image = &row[(first + field.of(state)) * width..][..width];
            words.iter_mut().zip(image).for_each(|(word, bits)| *word |= bits);
        }
        (0..width).for_each(|at| sorted[at] = words[at] | state[at] & self.keep[at]);
    }
}

/// The swaps that a selection sort makes, given the order with this number.
fn swaps_that_sort(mut number: usize, swaps: &[Vec<Permutation>]) -> Vec<&Permutation> {
    // A member's digit is how many later members of its family are less.
    let mut ranks = Vec::new();
    for later in swaps {
        ranks.push(number % (later.len() + 1));
        number /= later.len() + 1;
    }
    for (member, later) in swaps.iter().enumerate().rev() {
        let rank = ranks[member];
        ranks[member + 1..][..later.len()]
            .iter_mut()
            .for_each(|it| *it += usize::from(*it >= rank));
    }
    let swap_to = |(member, later): (usize, &'_ Vec<Permutation>)| {
        let least = (0..=later.len()).min_by_key(|gap| ranks[member + gap])?;
        ranks.swap(member, member + least);
        Some((member, least.checked_sub(1)?))
    };
    swaps.iter().enumerate().filter_map(swap_to).map(|(member, at)| &swaps[member][at]).collect()
}
