//! Tree compression (after Laarman, van de Pol and Weber): a state of several words as one code.
//!
//! Each word is numbered by a dictionary of its own. So is each pair of neighbouring numbers, and
//! so on up a binary tree. The two numbers at the top are the code. A step changes few words, and
//! only the nodes above those are looked up again. A pair of small numbers needs no dictionary: its
//! number spells them out. So the dictionaries stay small enough for the cache.

use std::hint::select_unpredictable;

use tine_lts::{Budget, Limit};

use super::dictionary::{Additions, Dictionary};
use crate::buffer::Buffer;
use crate::flags::{Flags, list_ones};
use crate::simd::Instructions;
use crate::stepper::Origin;

const NUMBER_BITS: u32 = 30;
pub(crate) const CODE_BITS: u32 = 2 * NUMBER_BITS;
/// The number of a value that is not in its dictionary. No pair with it is in one either.
const MISSING: u32 = u32::MAX;

/// The number of a pair, or [`MISSING`] if it has no room for both. From the lowest bit up: a 0,
/// three bits that give the width of the left number, the left number and the right.
#[inline(always)]
fn spell(left: u32, right: u32) -> u32 {
    // Counting, unlike a logarithm, becomes vector instructions.
    let width: u32 = (0..7).map(|width| u32::from(left >> (3 * width + 2) != 0)).sum();
    let bits = 3 * width + 2;
    let fits = left >> bits | right >> (NUMBER_BITS - 4 - bits) == 0;
    (right << bits | left) << 4 | width << 1 | (MISSING * u32::from(!fits))
}

#[inline(always)]
fn read_spelt(number: u32) -> u64 {
    let (width, both) = (3 * (number >> 1 & 7) + 2, number >> 4);
    pair(both & ((1 << width) - 1), both >> width, 32)
}

pub(crate) struct Tree {
    width: usize,
    /// Children come before their parents.
    nodes: Vec<(Node, Dictionary)>,
    top: [usize; 2],
}

#[derive(Clone, Copy)]
enum Node {
    Word(usize),
    Pair([usize; 2]),
}

/// The values that were new to each node's dictionary.
pub(crate) struct NewValues(Vec<Additions>);

impl Node {
    /// The number of a value that has this place in the node's dictionary. [`MISSING`] stays so.
    #[inline(always)]
    fn number(self, place: u32) -> u32 {
        if matches!(self, Node::Word(_)) { place } else { place << 1 | 1 }
    }
}

/// The nodes of a batch's parents and successors. Each list has a row for each node.
#[derive(Debug, Default)]
pub(crate) struct Nodes {
    parent_numbers: Buffer<u32>,
    parent_values: Buffer<u64>,
    numbers: Buffer<u32>,
    wanted: Wanted,
    /// The successors that have a value that no dictionary had.
    pub unknown: Buffer<u32>,
}

/// The values to look up in one dictionary, gathered so that their loads overlap.
#[derive(Debug, Default)]
struct Wanted {
    flags: Flags,
    positions: Buffer<u32>,
    values: Buffer<u64>,
    places: Buffer<u32>,
}

impl Wanted {
    /// Writes the number of each value that is flagged.
    #[inline(always)]
    fn look_up(
        &mut self,
        instructions: impl Instructions,
        (node, dictionary): &(Node, Dictionary),
        value_at: impl Fn(usize) -> u64,
        numbers: &mut [u32],
    ) {
        list_ones(self.flags.pack(0), &mut self.positions);
        let (positions, count) = (&self.positions[..], self.positions.len());
        let (wanted, places) = (self.values.refill(count), self.places.refill(count));
        wanted.iter_mut().zip(positions).for_each(|(it, &at)| *it = value_at(at as usize));
        dictionary.look_up(instructions, wanted, places, MISSING);
        let node = *node;
        places.iter_mut().for_each(|place| *place = node.number(*place));
        positions.iter().zip(&*places).for_each(|(&at, &number)| numbers[at as usize] = number);
    }
}

impl Tree {
    /// The initial state, which is all zeros, has the code 0.
    pub fn new(width: usize, budget: Budget) -> Result<(Tree, NewValues), Limit> {
        let mut nodes = Vec::new();
        let top = add_halves(&mut nodes, 0, width);
        let new_values = NewValues(nodes.iter().map(|_| Additions::default()).collect());
        let nodes = nodes.into_iter().map(|node| Ok((node, Dictionary::new(budget)?)));
        Ok((Tree { width, nodes: nodes.collect::<Result<_, Limit>>()?, top }, new_values))
    }

    /// Writes the states that have these codes, and keeps their nodes for [`Self::encode`].
    #[inline(always)]
    pub fn decode(&self, codes: &[u64], nodes: &mut Nodes, states: &mut Buffer<u64>) {
        let count = codes.len();
        let row = |node: usize| node * count..(node + 1) * count;
        let numbers = nodes.parent_numbers.refill(self.nodes.len() * count);
        let values = nodes.parent_values.refill(self.nodes.len() * count);
        let states = states.refill(count * self.width);
        let split = |pairs: &[u64], bits: u32, children: [usize; 2], numbers: &mut [u32]| {
            let [left, right] = numbers.get_disjoint_mut(children.map(row)).expect("two rows");
            for ((pair, left), right) in pairs.iter().zip(left).zip(right) {
                (*left, *right) = ((pair >> bits) as u32, (pair & ((1 << bits) - 1)) as u32);
            }
        };
        split(codes, NUMBER_BITS, self.top, numbers);
        for (at, (node, dictionary)) in self.nodes.iter().enumerate().rev() {
            let (values, listed) = (&mut values[row(at)], dictionary.words());
            let numbered = values.iter_mut().zip(&numbers[row(at)]);
            match *node {
                Node::Word(word) => {
                    for ((value, &number), state) in
                        numbered.zip(states.chunks_exact_mut(self.width))
                    {
                        *value = listed[number as usize];
                        state[word] = *value;
                    }
                }
                Node::Pair(children) => {
                    for (value, &number) in numbered {
                        let is_spelt = number & 1 == 0;
                        let listed = listed[if is_spelt { 0 } else { number as usize >> 1 }];
                        *value = select_unpredictable(is_spelt, read_spelt(number), listed);
                    }
                    split(values, 32, children, numbers);
                }
            }
        }
    }

    /// Writes the codes of the successors of the states that were last decoded. It changes no
    /// dictionary, so threads can share it; [`Self::learn`] supplies the codes that it cannot.
    #[inline(always)]
    pub fn encode(
        &self,
        instructions: impl Instructions,
        successors: &[u64],
        origins: &[Origin],
        nodes: &mut Nodes,
        codes: &mut Buffer<u64>,
    ) {
        let (count, parents) = (origins.len(), nodes.parent_numbers.len() / self.nodes.len());
        let numbers = nodes.numbers.refill(self.nodes.len() * count);
        for (at, (node, _)) in self.nodes.iter().enumerate() {
            let (below, own) = numbers.split_at_mut(at * count);
            let own = &mut own[..count];
            let parent_numbers = &nodes.parent_numbers[at * parents..][..parents];
            let parent_values = &nodes.parent_values[at * parents..][..parents];
            let (wanted, width) = (&mut nodes.wanted, self.width);
            match *node {
                Node::Word(word) => {
                    assert!(word < width);
                    let rows = own.iter_mut().zip(wanted.flags.refill(count));
                    for ((number, is_wanted), (state, origin)) in
                        rows.zip(successors.chunks_exact(width).zip(origins))
                    {
                        let parent = origin.parent as usize;
                        (*number, *is_wanted) = (
                            parent_numbers[parent],
                            u8::from(state[word] != parent_values[parent]),
                        );
                    }
                    let value_at = |at| successors[at * width + word];
                    wanted.look_up(instructions, &self.nodes[at], value_at, own);
                }
                Node::Pair(children) => {
                    let [left, right] = children.map(|child| &below[child * count..][..count]);
                    let pairs = left.iter().zip(right);
                    own.iter_mut().zip(pairs.clone()).for_each(|(it, (&l, &r))| *it = spell(l, r));
                    if !own.contains(&MISSING) {
                        continue;
                    }
                    // A pair that is the parent's has the parent's number, spelt or not.
                    let rows = own.iter_mut().zip(wanted.flags.refill(count));
                    for ((number, is_wanted), ((&l, &r), origin)) in rows.zip(pairs.zip(origins)) {
                        let parent = origin.parent as usize;
                        let is_same = pair(l, r, 32) == parent_values[parent];
                        *number = select_unpredictable(is_same, parent_numbers[parent], *number);
                        *is_wanted = u8::from(*number == MISSING);
                    }
                    let value_at = |at: usize| pair(left[at], right[at], 32);
                    wanted.look_up(instructions, &self.nodes[at], value_at, own);
                }
            }
        }
        let [left, right] = self.top.map(|child| &numbers[child * count..][..count]);
        let rows = codes.refill(count).iter_mut().zip(nodes.wanted.flags.refill(count));
        for ((code, is_unknown), (&left, &right)) in rows.zip(left.iter().zip(right)) {
            (*code, *is_unknown) =
                (pair(left, right, NUMBER_BITS), u8::from(left | right == MISSING));
        }
        list_ones(nodes.wanted.flags.pack(0), &mut nodes.unknown);
    }

    /// Numbers the values that [`Self::encode`] did not find, and writes the codes that it left out.
    pub fn learn(
        &self,
        successors: &[u64],
        nodes: &mut Nodes,
        codes: &mut [u64],
        NewValues(new_values): &mut NewValues,
    ) -> Result<(), Limit> {
        let (count, numbers) = (codes.len(), &mut nodes.numbers[..]);
        let unknown = || nodes.unknown.iter().map(|&index| index as usize);
        for (at, ((node, dictionary), additions)) in self.nodes.iter().zip(new_values).enumerate() {
            for index in unknown() {
                let number = |node: usize| numbers[node * count + index];
                if number(at) == MISSING {
                    let (value, spelt) = match *node {
                        Node::Word(word) => (successors[index * self.width + word], MISSING),
                        Node::Pair(children) => {
                            let [left, right] = children.map(number);
                            (pair(left, right, 32), spell(left, right))
                        }
                    };
                    numbers[at * count + index] = match spelt {
                        MISSING => node.number(additions.number(value, dictionary)?),
                        number => number,
                    };
                }
            }
        }
        for index in unknown() {
            let [left, right] = self.top.map(|node| numbers[node * count + index]);
            codes[index] = pair(left, right, NUMBER_BITS);
        }
        Ok(())
    }

    /// A code from [`Self::learn`] cannot be decoded before this.
    pub fn absorb(&mut self, new_values: &mut NewValues, budget: Budget) -> Result<(), Limit> {
        let mut nodes = self.nodes.iter_mut().zip(&mut new_values.0);
        nodes.try_for_each(|((_, dictionary), additions)| dictionary.absorb(additions, budget))
    }
}

/// Adds the nodes for `count` words, and returns the two at the top.
fn add_halves(nodes: &mut Vec<Node>, first: usize, count: usize) -> [usize; 2] {
    [(first, count / 2), (first + count / 2, count - count / 2)].map(|(first, count)| {
        let node = match count {
            1 => Node::Word(first),
            _ => Node::Pair(add_halves(nodes, first, count)),
        };
        nodes.push(node);
        nodes.len() - 1
    })
}

#[inline(always)]
fn pair(left: u32, right: u32, bits: u32) -> u64 {
    u64::from(left) << bits | u64::from(right)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_keep_their_codes_whether_pairs_are_spelt_or_listed() {
        let (rng, budget) = (&mut fastrand::Rng::with_seed(1), Budget::UNLIMITED);
        for width in [2, 4, 6, 10, 32] {
            let (mut tree, mut new_values) = Tree::new(width, budget).unwrap();
            let (mut nodes, mut states, mut codes) = <(Nodes, Buffer<u64>, Buffer<u64>)>::default();
            let (mut parents, mut known) = (vec![0], std::collections::HashMap::new());
            for _ in 0..60 {
                tree.decode(&parents, &mut nodes, &mut states);
                let origin = |_| Origin { parent: rng.u32(..parents.len() as u32), event: 0 };
                let origins: Vec<_> = (0..1000).map(origin).collect();
                let mut successors = Vec::new();
                for origin in &origins {
                    let mut state = states[origin.parent as usize * width..][..width].to_vec();
                    state[rng.usize(..width)] = rng.u64(..) >> [62, 0, 0][rng.usize(..3)];
                    successors.extend(state);
                }
                tree.encode(crate::simd::Portable, &successors, &origins, &mut nodes, &mut codes);
                tree.learn(&successors, &mut nodes, &mut codes, &mut new_values).unwrap();
                tree.absorb(&mut new_values, budget).unwrap();
                for (state, &code) in successors.chunks(width).zip(&*codes) {
                    assert!(
                        code < 1 << CODE_BITS
                            && *known.entry(state.to_vec()).or_insert(code) == code
                    );
                }
                parents = codes.to_vec();
                tree.decode(&parents, &mut nodes, &mut states);
                assert_eq!(*states, successors);
            }
            assert!(width == 2 || tree.nodes.last().unwrap().1.words().len() > 1);
        }
    }
}
