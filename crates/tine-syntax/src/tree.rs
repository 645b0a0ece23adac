//! The lossless tree. A node's range has no space or comment at either end.

use crate::{Kind, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fsp {}

impl rowan::Language for Fsp {
    type Kind = Kind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> Kind {
        Kind::ALL[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: Kind) -> rowan::SyntaxKind {
        rowan::SyntaxKind(kind as u16)
    }
}

pub type Node = rowan::SyntaxNode<Fsp>;
pub type Token = rowan::SyntaxToken<Fsp>;
pub type Element = rowan::SyntaxElement<Fsp>;

pub trait Spanned {
    fn span(&self) -> Span;
}

macro_rules! spanned {
    ($($name:ty),*) => {$(
        impl Spanned for $name {
            fn span(&self) -> Span {
                self.text_range().start().into()..self.text_range().end().into()
            }
        }
    )*};
}

spanned!(Node, Token, Element);

/// A node's children, without spaces and comments.
pub fn significant(node: &Node) -> impl Iterator<Item = Element> + use<> {
    node.children_with_tokens().filter(|child| !child.kind().is_trivia())
}

/// Runs one level of a recursion that follows the model's nesting, on a new stack if this one is
/// nearly used up, so that the limits on nesting do not depend on the caller's thread.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, level)
}
