//! Completions, in the protocol's terms.

use gen_lsp_types as lsp;
use lsp::CompletionItemKind as Icon;
use tine_ide::{Completion, CompletionKind};

use crate::document::Revision;

impl Revision {
    pub fn completions(&self, position: lsp::Position) -> Vec<lsp::CompletionItem> {
        let item = |Completion { word, kind, detail }| lsp::CompletionItem {
            label: word,
            kind: Some(self.outbox.client.completion_kind(icon(kind))),
            detail: Some(detail.to_owned()),
            ..lsp::CompletionItem::default()
        };
        self.analysis().completions(self.offset(position)).into_iter().map(item).collect()
    }
}

fn icon(kind: CompletionKind) -> Icon {
    match kind {
        CompletionKind::Variable => Icon::Variable,
        CompletionKind::Constant => Icon::Constant,
        CompletionKind::Set => Icon::Enum,
        CompletionKind::Process => Icon::Function,
        CompletionKind::LocalProcess => Icon::Method,
        CompletionKind::Composite => Icon::Module,
        CompletionKind::Property => Icon::Property,
        CompletionKind::Action => Icon::Event,
        CompletionKind::Keyword => Icon::Keyword,
    }
}
