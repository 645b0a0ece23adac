//! The names of a forest's nodes, and how they are hashed.

/// A set of assignments to one level and all below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node(pub u32);

impl Node {
    pub(crate) const EMPTY: Node = Node(0);
    /// The one assignment to no level, which lies below level 1.
    pub(crate) const UNIT: Node = Node(1);
    /// As a bound on a set, at any level: no bound.
    pub(crate) const ANY: Node = Node(2);
    pub(crate) const FIRST: usize = 3;

    pub(crate) fn is_empty(self) -> bool {
        self == Node::EMPTY
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[inline]
pub(crate) fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}
