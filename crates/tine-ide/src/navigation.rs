//! Where a name is defined and used.

use tine_syntax::{Span, Spanned};

use crate::analysis::Analysis;
use crate::tree::{is_action, tokens};

impl Analysis<'_> {
    pub fn definition(&self, offset: u32) -> Option<Span> {
        let origin = self.origin(&self.name_at(offset)?);
        let is_defined = self.compiled.links().iter().any(|link| link.to == origin)
            || self.compiled.definitions().iter().any(|definition| definition.span == origin);
        is_defined.then_some(origin)
    }

    /// An action is declared nowhere, so its references are all the labels that have its word.
    pub fn references(&self, offset: u32, with_origin: bool) -> Option<Vec<Span>> {
        let name = self.name_at(offset)?;
        let mut spans: Vec<_> = if is_action(&name) {
            let all = tokens(&self.compiled.whole_syntax());
            all.filter(|it| it.text() == name.text() && is_action(it)).map(|it| it.span()).collect()
        } else {
            let (origin, links) = (self.origin(&name), self.compiled.links().iter());
            let uses = links.filter(|link| link.to == origin && link.from != origin);
            uses.map(|link| link.from.clone()).chain(with_origin.then(|| origin.clone())).collect()
        };
        spans.sort_by_key(|span| span.start);
        spans.dedup();
        Some(spans)
    }
}
