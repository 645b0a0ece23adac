//! Builds a tree in which equal tokens, and equal small nodes, are stored once.
//!
//! Rowan's own builder does the same, but its hash lets names such as `a1000001` and `a1000002`
//! collide, so that it needs minutes for millions of them.

use foldhash::HashMap;
use rowan::{GreenNode, GreenToken, Language, NodeOrToken};

use crate::{Fsp, Kind};

/// A node with more children is seldom repeated.
const MAX_SHARED_CHILDREN: usize = 3;
/// The number of an element that is not shared.
const UNSHARED: u32 = 0;

type Element = NodeOrToken<GreenNode, GreenToken>;
/// A node's kind and the numbers of its children.
type NodeKey = (Kind, [u32; MAX_SHARED_CHILDREN]);

#[derive(Default)]
pub(super) struct TreeBuilder<'a> {
    tokens: HashMap<(Kind, &'a str), (u32, GreenToken)>,
    nodes: HashMap<NodeKey, (u32, GreenNode)>,
    /// Each open node, with the position of its first child.
    open: Vec<(Kind, usize)>,
    /// The children of the open nodes, with their numbers.
    children: Vec<(u32, Element)>,
}

impl<'a> TreeBuilder<'a> {
    fn fresh_number(&self) -> u32 {
        (self.tokens.len() + self.nodes.len() + 1) as u32
    }

    pub fn token(&mut self, kind: Kind, text: &'a str) {
        let fresh = self.fresh_number();
        let make = || (fresh, GreenToken::new(Fsp::kind_to_raw(kind), text));
        let (number, token) = self.tokens.entry((kind, text)).or_insert_with(make);
        self.children.push((*number, token.clone().into()));
    }

    pub fn start_node(&mut self, kind: Kind) {
        self.open.push((kind, self.children.len()));
    }

    pub fn finish_node(&mut self) {
        let (kind, first) = self.open.pop().expect("a node is open");
        let (own, fresh) = (&self.children[first..], self.fresh_number());
        let is_shared = own.len() <= MAX_SHARED_CHILDREN && own.iter().all(|it| it.0 != UNSHARED);
        let numbers = std::array::from_fn(|at| own.get(at).map_or(UNSHARED, |it| it.0));
        let children = self.children.drain(first..).map(|(_, element)| element);
        let make = || GreenNode::new(Fsp::kind_to_raw(kind), children);
        let (number, node) = match is_shared {
            true => {
                self.nodes.entry((kind, numbers)).or_insert_with(move || (fresh, make())).clone()
            }
            false => (UNSHARED, make()),
        };
        self.children.push((number, node.into()));
    }

    /// The root, which must be the last node that was finished.
    pub fn finish(mut self) -> GreenNode {
        self.children.pop().and_then(|(_, root)| root.into_node()).expect("the root is finished")
    }
}
