//! The parts of a text that can be folded away.

use tine_syntax::{Kind, Span, Spanned};

use crate::analysis::Analysis;

impl Analysis<'_> {
    /// Each definition, local definition and block comment that has several lines, in order. Of
    /// those that start on one line, only the outermost is given.
    pub fn folds(&self) -> Vec<Span> {
        let line = |offset| self.model.source.lines.line(offset);
        let elements = self.compiled.syntax().root().descendants_with_tokens();
        let foldable = elements.filter(|it| {
            let is_item =
                it.as_node().is_some() && it.parent().is_some_and(|it| it.kind() == Kind::File);
            is_item || matches!(it.kind(), Kind::Definition | Kind::BlockComment)
        });
        let mut spans: Vec<_> =
            foldable.map(|it| it.span()).filter(|it| line(it.start) < line(it.end)).collect();
        spans.dedup_by_key(|span| line(span.start));
        spans
    }
}
