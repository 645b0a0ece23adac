//! Hover, definition, references, renaming, folds and symbols, in the protocol's terms.

use std::collections::HashMap;

use gen_lsp_types as lsp;
use itertools::Itertools;
use serde_json::{Value, json};
use tine_compile::{Definition, DefinitionKind};
use tine_ide::{Hover, head, local_definitions, parameters};
use tine_syntax::{Span, Spanned};

use crate::document::Revision;

impl Revision {
    pub fn definition(&self, position: lsp::Position) -> Option<lsp::Location> {
        Some(self.location(&self.analysis().definition(self.offset(position))?))
    }

    pub fn references(
        &self,
        position: lsp::Position,
        with_origin: bool,
    ) -> Option<Vec<lsp::Location>> {
        let spans = self.analysis().references(self.offset(position), with_origin)?;
        Some(spans.iter().map(|span| self.location(span)).collect())
    }

    pub fn rename(&self, position: lsp::Position, new: &str) -> Result<lsp::WorkspaceEdit, String> {
        let edits = self.analysis().rename(self.offset(position), new)?;
        let edits = edits.into_iter().map(|edit| self.edit(&edit.span, edit.text)).collect();
        let changes = Some(HashMap::from([(self.uri.clone(), edits)]));
        Ok(lsp::WorkspaceEdit { changes, ..lsp::WorkspaceEdit::default() })
    }

    pub fn folds(&self) -> Value {
        let fold = |span: &Span| {
            let lsp::Range { start, end } = self.range(span);
            json!({"startLine": start.line, "endLine": end.line})
        };
        self.analysis().folds().iter().map(fold).collect()
    }

    pub fn hover(&self, position: lsp::Position) -> Option<lsp::Hover> {
        let watchdog = self.background_limits(Hover::TIME).start();
        let Hover { span, text } =
            self.analysis().hover(self.offset(position), watchdog.budget())?;
        // An indented block cannot be closed early by anything in the model, as a fenced one can.
        let (kind, indent) = match self.outbox.client.markdown {
            true => (lsp::MarkupKind::Markdown, "    "),
            false => (lsp::MarkupKind::PlainText, ""),
        };
        let lines = text.split(['\n', '\r']).filter(|line| !line.is_empty());
        let value = lines.map(|line| format!("{indent}{line}")).join("\n");
        let contents = lsp::MarkupContent { kind, value };
        Some(lsp::Hover { contents: contents.into(), range: Some(self.range(&span)) })
    }

    pub fn symbols(&self) -> Vec<lsp::DocumentSymbol> {
        #[allow(
            deprecated,
            reason = "the structure has no default, so its old field must be named"
        )]
        let symbol = |name: &str, kind, span: &Span, extent: &Span| lsp::DocumentSymbol {
            name: name.to_owned(),
            detail: None,
            kind,
            tags: None,
            deprecated: None,
            range: self.range(extent),
            selection_range: self.range(span),
            children: None,
        };
        let mut items = self.compiled.syntax().root().children();
        let own = self.compiled.definitions().iter().filter(|it| self.analysis().is_own(&it.span));
        let each = own.map(|definition| {
            let item = items.find(|item| item.span() == definition.extent);
            let locals = item.iter().flat_map(local_definitions).skip(1).map(|(name, node)| {
                symbol(
                    self.analysis().slice(&head(&node)),
                    lsp::SymbolKind::Method,
                    &name.span(),
                    &node.span(),
                )
            });
            let Definition { name, kind, span, extent, .. } = definition;
            lsp::DocumentSymbol {
                detail: self.compiled.value(definition).or(Some(parameters(definition))),
                children: Some(locals.collect()),
                ..symbol(name, symbol_kind(*kind), span, extent)
            }
        });
        each.collect()
    }

    /// The same as one list, in which each symbol names the one that it lies in.
    pub fn flat_symbols(&self) -> Value {
        let flat = |symbol: &lsp::DocumentSymbol, container: Option<&str>| {
            let location = json!({"uri": self.uri, "range": symbol.range});
            json!({"name": symbol.name, "kind": symbol.kind, "location": location, "containerName": container.unwrap_or_default()})
        };
        let with_locals = |symbol: lsp::DocumentSymbol| {
            let locals = symbol.children.iter().flatten().map(|it| flat(it, Some(&symbol.name)));
            [flat(&symbol, None)].into_iter().chain(locals).collect_vec()
        };
        self.symbols().into_iter().flat_map(with_locals).collect()
    }
}

fn symbol_kind(kind: DefinitionKind) -> lsp::SymbolKind {
    use DefinitionKind::*;
    match kind {
        Constant => lsp::SymbolKind::Constant,
        Range | Set | Menu => lsp::SymbolKind::Enum,
        Process | Import | Constraint | Function => lsp::SymbolKind::Function,
        Composite | Animation => lsp::SymbolKind::Module,
        Assert | Assumption | Fairness | Progress => lsp::SymbolKind::Property,
        Fluent => lsp::SymbolKind::Boolean,
    }
}
