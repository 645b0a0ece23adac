//! One version of a model's text, compiled.

use tine_core::Model;
use tine_syntax::{Kind, Span, Spanned, Token};

#[derive(Clone, Copy)]
pub struct Analysis<'a> {
    pub model: &'a Model,
    pub compiled: &'a tine_compile::Model,
}

impl<'a> Analysis<'a> {
    pub fn text(&self) -> &'a str {
        &self.model.source.text
    }

    /// The text of a span, which may lie in an included file.
    pub fn slice(&self, span: &Span) -> &'a str {
        let (text, start) =
            match self.compiled.included_files().iter().rfind(|it| it.start <= span.start) {
                Some(file) => (&*file.text, file.start),
                None => (self.text(), 0),
            };
        &text[(span.start - start) as usize..(span.end - start) as usize]
    }

    /// Whether a span lies in the model's own text, and not in a file that it includes.
    pub fn is_own(&self, span: &Span) -> bool {
        span.start as usize <= self.text().len()
    }

    /// The tokens that touch an offset: one, or the two on either side of it.
    pub(crate) fn tokens_at(&self, offset: u32) -> Vec<Token> {
        let root = self.compiled.syntax().root();
        root.token_at_offset(offset.min(root.span().end).into()).collect()
    }

    pub(crate) fn name_at(&self, offset: u32) -> Option<Token> {
        self.tokens_at(offset)
            .into_iter()
            .rfind(|it| matches!(it.kind(), Kind::Upper | Kind::Lower))
    }

    /// Where a name is defined. That is its own span, unless it is a use of another name.
    pub(crate) fn origin(&self, name: &Token) -> Span {
        let link = self.compiled.links().iter().find(|link| link.from == name.span());
        link.map_or(name.span(), |link| link.to.clone())
    }
}
