//! Finding things in the syntax tree.

use tine_syntax::{Element, Kind, Node, Span, Spanned, Token, significant};

pub(crate) fn tokens(node: &Node) -> impl Iterator<Item = Token> + use<> {
    node.descendants_with_tokens().filter_map(Element::into_token)
}

pub(crate) fn is_action(token: &Token) -> bool {
    token.kind() == Kind::Lower && token.parent().is_some_and(|parent| parent.kind() == Kind::Label)
}

/// The local definitions of a process, each with its name.
pub fn local_definitions(item: &Node) -> impl Iterator<Item = (Token, Node)> + use<> {
    let definitions = item.children().filter(|child| child.kind() == Kind::Definition);
    definitions
        .filter_map(|node| Some((node.first_token().filter(|it| it.kind() == Kind::Upper)?, node)))
}

/// A local definition's name and index.
pub fn head(definition: &Node) -> Span {
    let parts =
        significant(definition).take_while(|part| matches!(part.kind(), Kind::Upper | Kind::Label));
    definition.span().start..parts.last().map_or(definition.span().end, |last| last.span().end)
}
