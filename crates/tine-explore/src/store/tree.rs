//! Tree compression (after Laarman, van de Pol and Weber): a state of several words as one code.
//!
//! Each word is numbered by a dictionary of its own. So is each pair of neighbouring numbers, and
//! so on up a binary tree. The two numbers at the top are the code. A step changes few words, and
//! only the nodes above those are looked up again. A pair of small numbers needs no dictionary: its
//! number spells them out. So the dictionaries stay small enough for the cache.

use hashbrown::HashTable;
use tine_lts::{Budget, Limit};

use super::table::hash;
use crate::buffer::Buffer;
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
    if fits { (right << bits | left) << 4 | width << 1 } else { MISSING }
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

#[derive(Default)]
struct Dictionary {
    values: Vec<u64>,
    places: HashTable<u32>,
}

/// The table reads a hash's lowest bits and its highest.
#[inline(always)]
fn hash_of(value: u64) -> u64 {
    hash(&[value]).rotate_left(32)
}

impl Dictionary {
    #[inline(always)]
    fn find(&self, value: u64) -> Option<u32> {
        self.places.find(hash_of(value), |&place| self.values[place as usize] == value).copied()
    }

    /// The first place whose tag fits, or any if none does. It reads no value.
    #[inline(always)]
    fn guess(&self, value: u64) -> u32 {
        self.places.find(hash_of(value), |_| true).map_or(0, |&place| place)
    }

    fn insert(&mut self, value: u64, budget: Budget) -> Result<u32, Limit> {
        if let Some(known) = self.find(value) {
            return Ok(known);
        }
        let Dictionary { values, places } = self;
        if values.len() == places.capacity() {
            if values.len() >= 1 << (NUMBER_BITS - 2) {
                let count = values.len();
                return Err(Limit::Size(format!(
                    "more than {count} states of a part of the system"
                )));
            }
            budget.afford::<[u64; 2]>(values.len())?;
            // Rebuilding in the order of the values reads them in sequence, and needs only one table.
            *places = HashTable::new();
            places.try_reserve(2 * values.len().max(1), |_| 0).map_err(|_| Limit::Memory)?;
            values
                .try_reserve_exact(places.capacity() - values.len())
                .map_err(|_| Limit::Memory)?;
            for (place, &value) in (0..).zip(&*values) {
                places.insert_unique(hash_of(value), place, |_| unreachable!("there is room"));
            }
        }
        let place = values.len() as u32;
        values.push(value);
        places.insert_unique(hash_of(value), place, |_| unreachable!("there is room"));
        Ok(place)
    }
}

impl Node {
    /// The number of a value that has this place in the node's dictionary.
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
    /// Of one node: the successors' values, and the positions of those to look up.
    values: Buffer<u64>,
    changed: Buffer<u32>,
    /// The successors that have a value that no dictionary had.
    pub unknown: Vec<u32>,
}

impl Tree {
    /// The initial state, which is all zeros, has the code 0.
    pub fn new(width: usize, budget: Budget) -> Result<Tree, Limit> {
        let mut tree = Tree { width, nodes: Vec::new(), top: [0; 2] };
        tree.top = tree.add_halves(0, width);
        for (_, dictionary) in &mut tree.nodes {
            dictionary.insert(0, budget)?;
        }
        Ok(tree)
    }

    fn add_halves(&mut self, first: usize, count: usize) -> [usize; 2] {
        [(first, count / 2), (first + count / 2, count - count / 2)].map(|(first, count)| {
            let node = match count {
                1 => Node::Word(first),
                _ => Node::Pair(self.add_halves(first, count)),
            };
            self.nodes.push((node, Dictionary::default()));
            self.nodes.len() - 1
        })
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
            let values = &mut values[row(at)];
            let numbered = values.iter_mut().zip(&numbers[row(at)]);
            match *node {
                Node::Word(word) => {
                    for ((value, &number), state) in
                        numbered.zip(states.chunks_exact_mut(self.width))
                    {
                        *value = dictionary.values[number as usize];
                        state[word] = *value;
                    }
                }
                Node::Pair(children) => {
                    for (value, &number) in numbered {
                        let is_spelt = number & 1 == 0;
                        let listed =
                            dictionary.values[if is_spelt { 0 } else { number as usize >> 1 }];
                        *value =
                            std::hint::select_unpredictable(is_spelt, read_spelt(number), listed);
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
        successors: &[u64],
        origins: &[Origin],
        nodes: &mut Nodes,
        codes: &mut Buffer<u64>,
    ) {
        let (count, parents) = (origins.len(), nodes.parent_numbers.len() / self.nodes.len());
        let numbers = nodes.numbers.refill(self.nodes.len() * count);
        let (changed, values) = (nodes.changed.refill(count), nodes.values.refill(count));
        for (at, (node, dictionary)) in self.nodes.iter().enumerate() {
            let (below, own) = numbers.split_at_mut(at * count);
            let parent_numbers = &nodes.parent_numbers[at * parents..][..parents];
            let parent_values = &nodes.parent_values[at * parents..][..parents];
            let own = &mut own[..count];
            match *node {
                Node::Word(word) => {
                    for (value, state) in values.iter_mut().zip(successors.chunks_exact(self.width))
                    {
                        *value = state[word];
                    }
                    own.fill(MISSING);
                }
                Node::Pair(children) => {
                    let [left, right] = children.map(|child| &below[child * count..][..count]);
                    for (((value, number), &left), &right) in
                        values.iter_mut().zip(&mut *own).zip(left).zip(right)
                    {
                        (*value, *number) = (pair(left, right, 32), spell(left, right));
                    }
                    if !own.contains(&MISSING) {
                        continue;
                    }
                }
            }
            for ((number, &value), origin) in own.iter_mut().zip(&*values).zip(origins) {
                let parent = origin.parent as usize;
                let (is_same, inherited) = (value == parent_values[parent], parent_numbers[parent]);
                *number = std::hint::select_unpredictable(is_same, inherited, *number);
            }
            let mut listed = 0;
            for (index, &number) in (0..).zip(&*own) {
                changed[listed] = index;
                listed += usize::from(number == MISSING);
            }
            // Two short loops let the processor wait for many misses of the cache at once.
            for &index in &changed[..listed] {
                own[index as usize] = dictionary.guess(values[index as usize]);
            }
            for &index in &changed[..listed] {
                let (number, value) = (&mut own[index as usize], values[index as usize]);
                let is_right = dictionary.values[*number as usize] == value;
                let place = if is_right { Some(*number) } else { dictionary.find(value) };
                *number = place.map_or(MISSING, |place| node.number(place));
            }
        }
        nodes.unknown.clear();
        let [left, right] = self.top.map(|child| &numbers[child * count..][..count]);
        for (index, (code, (&l, &r))) in
            codes.refill(count).iter_mut().zip(left.iter().zip(right)).enumerate()
        {
            *code = pair(l, r, NUMBER_BITS);
            if l | r == MISSING {
                nodes.unknown.push(index as u32);
            }
        }
    }

    /// Adds the values that [`Self::encode`] did not find, and writes the codes that it left out.
    pub fn learn(
        &mut self,
        successors: &[u64],
        nodes: &mut Nodes,
        codes: &mut [u64],
        budget: Budget,
    ) -> Result<(), Limit> {
        let (count, numbers) = (codes.len(), &mut nodes.numbers[..]);
        let unknown = || nodes.unknown.iter().map(|&index| index as usize);
        for (at, (node, dictionary)) in self.nodes.iter_mut().enumerate() {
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
                        MISSING => node.number(dictionary.insert(value, budget)?),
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
            let mut tree = Tree::new(width, budget).unwrap();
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
                tree.encode(&successors, &origins, &mut nodes, &mut codes);
                tree.learn(&successors, &mut nodes, &mut codes, budget).unwrap();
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
            assert!(width == 2 || tree.nodes.last().unwrap().1.values.len() > 1);
        }
    }
}
