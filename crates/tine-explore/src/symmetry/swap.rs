//! An automorphism as a function on packed states.

use std::ops::Range;

use tine_lts::Field;

use super::automorphisms::Permutation;
use super::structure::Structure;

pub(super) struct Swap {
    /// For each word that changes: its number, the bits that stay, and the fields that arrive.
    words: Vec<(usize, u64, Vec<Arrival>)>,
}

struct Arrival {
    from: Field,
    /// For each value of that field, the bits that it becomes.
    bits: Box<[u64]>,
}

pub(super) fn is_fixed(permutation: &Permutation, vertices: &Range<usize>) -> bool {
    vertices.clone().all(|vertex| permutation[vertex] as usize == vertex)
}

impl Swap {
    pub fn new(permutation: &Permutation, structure: &Structure, fields: &[Field]) -> Swap {
        let mut words: Vec<(usize, u64, Vec<Arrival>)> = Vec::new();
        for (component, states) in structure.states.iter().enumerate() {
            if is_fixed(permutation, states) {
                continue;
            }
            let image = permutation[component] as usize;
            let (to, first) = (fields[image], structure.states[image].start as u64);
            let bits = |state: usize| (u64::from(permutation[state]) - first) << to.shift;
            let bits = states.clone().map(bits).collect();
            let at =
                words.iter().position(|word| word.0 == to.word as usize).unwrap_or_else(|| {
                    words.push((to.word as usize, !0, Vec::new()));
                    words.len() - 1
                });
            words[at].1 &= !(to.mask << to.shift);
            words[at].2.push(Arrival { from: fields[component], bits });
        }
        Swap { words }
    }

    /// Each word that may change, with its new value.
    #[inline(always)]
    pub fn changes<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = (usize, u64)> + 'a {
        self.words.iter().map(move |(word, keep, arrivals)| {
            let arrive = |bits, each: &Arrival| bits | each.bits[each.from.of(state)];
            (*word, arrivals.iter().fold(state[*word] & keep, arrive))
        })
    }
}
