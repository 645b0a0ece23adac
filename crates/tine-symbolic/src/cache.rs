//! The results of operations on diagrams. Any of them may be forgotten.

use tine_lts::prefetch;

use crate::node::{Node, mix};

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Union = 1,
    Intersect,
    Minus,
    Restrict,
    Contains,
    Image,
    Blocked,
    Stuck,
    Ended,
    Saturate,
    Step,
    Safe,
    Meets,
}

/// An operation and its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub first: Node,
    pub second: Node,
    tag: u32,
}

impl Key {
    pub const NONE: Key = Key { first: Node::EMPTY, second: Node::EMPTY, tag: 0 };
    pub const MAX_DETAIL: usize = 1 << 28;

    #[inline]
    pub fn new(operation: Operation, first: Node, second: Node, detail: u32) -> Key {
        Key { first, second, tag: detail << 4 | operation as u32 }
    }

    #[inline]
    fn hash(self) -> u64 {
        let operands = (self.first.index() as u64) << 32 | self.second.index() as u64;
        mix(mix(0, operands), self.tag.into())
    }
}

type Entry = (Key, Node);

/// The last two results whose keys have the same place, the newer first.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Set([Entry; 2]);

const EMPTY: Set = Set([(Key::NONE, Node::EMPTY); 2]);

pub(crate) struct Cache {
    /// Their number is a power of two.
    sets: Vec<Set>,
}

impl Cache {
    pub fn new() -> Cache {
        Cache { sets: vec![EMPTY; 1 << 7] }
    }

    /// How many results it has room for.
    #[inline]
    pub fn capacity(&self) -> usize {
        2 * self.sets.len()
    }

    #[inline]
    fn place(&self, key: Key) -> usize {
        key.hash() as usize & (self.sets.len() - 1)
    }

    #[inline]
    pub fn prefetch(&self, key: Key) {
        prefetch(&self.sets, self.place(key));
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<Node> {
        self.sets[self.place(key)].0.iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    #[inline]
    pub fn insert(&mut self, key: Key, result: Node) {
        let place = self.place(key);
        self.sets[place].0 = [(key, result), self.sets[place].0[0]];
    }

    /// Each entry then belongs in its old set or in the matching set of the new half. A copy in the
    /// other set is harmless, if it is the first to go.
    pub fn double(&mut self) {
        self.sets.extend_from_within(..);
        for place in 0..self.sets.len() {
            if self.place(self.sets[place].0[0].0) != place {
                self.sets[place].0.reverse();
            }
        }
    }

    /// Forgets each result that involves a node that is not live.
    pub fn retain(&mut self, is_live: impl Fn(Node) -> bool) {
        for (key, result) in self.sets.iter_mut().flat_map(|set| &mut set.0) {
            if ![key.first, key.second, *result].into_iter().all(&is_live) {
                *key = Key::NONE;
            }
        }
    }

    pub fn clear(&mut self) {
        self.sets.fill(EMPTY);
    }
}
