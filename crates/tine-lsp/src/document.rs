//! An open file, and positions in it. The protocol counts columns in UTF-16 units.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gen_lsp_types as lsp;
use lsp_server::RequestId;
use parking_lot::Mutex;
use tine_core::Model;
use tine_ide::Analysis;
use tine_report::Source;
use tine_syntax::Span;

use crate::outbox::Outbox;

/// An open document. Dropping it cancels the work on it.
pub(crate) struct Document {
    pub revision: Arc<Revision>,
    /// The check that is running, or ran last, and the flag that stops it.
    pub checking: Option<(RequestId, Arc<AtomicBool>)>,
}

/// One version of a document's text.
pub(crate) struct Revision {
    pub uri: lsp::Uri,
    /// `None` if the client has not opened it.
    pub version: Option<i32>,
    pub model: Model,
    pub compiled: tine_compile::Model,
    pub outbox: Outbox,
    pub shown_diagnostics: Mutex<ShownDiagnostics>,
    /// It has been replaced or closed. This changes only while `shown_diagnostics` is locked.
    pub is_outdated: Arc<AtomicBool>,
}

impl Document {
    pub fn open(uri: lsp::Uri, version: i32, text: String, outbox: Outbox) -> Document {
        let document = Document::new(uri, Some(version), text, outbox);
        document.revision.diagnose();
        document
    }

    /// A file that the client has not opened.
    pub fn read(uri: lsp::Uri, outbox: Outbox) -> Option<Document> {
        let file = std::fs::File::open(path_of(&uri).filter(|path| path.is_file())?).ok()?;
        Some(Document::new(uri, None, tine_core::text::read_model(file).ok()?, outbox))
    }

    fn new(uri: lsp::Uri, version: Option<i32>, text: String, outbox: Outbox) -> Document {
        let path = path_of(&uri);
        let name = path.as_deref().and_then(|path| path.file_name());
        let name = name.map_or_else(|| uri.to_string(), |name| name.display().to_string());
        let mut model = Model::new(name, text);
        if let Some(folder) = path.as_deref().and_then(|path| path.parent()) {
            model = tine_files::importing_from(folder.to_owned(), model);
        }
        let (compiled, shown_diagnostics, is_outdated) =
            (model.compile(), Mutex::default(), Arc::default());
        let revision = Arc::new(Revision {
            uri,
            version,
            model,
            compiled,
            outbox,
            shown_diagnostics,
            is_outdated,
        });
        Document { revision, checking: None }
    }

    pub fn cancel_check(&mut self, request: &RequestId) {
        if self.checking.as_ref().is_some_and(|(running, _)| running == request) {
            self.stop_checking();
        }
    }

    pub fn stop_checking(&mut self) {
        if let Some((_, stop)) = self.checking.take() {
            stop.store(true, Ordering::Relaxed);
        }
    }
}

fn path_of(uri: &lsp::Uri) -> Option<std::path::PathBuf> {
    url::Url::parse(uri.as_ref()).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

impl Drop for Document {
    fn drop(&mut self) {
        self.stop_checking();
        let _locked = self.revision.shown_diagnostics();
        self.revision.is_outdated.store(true, Ordering::Relaxed);
    }
}

impl Revision {
    pub fn text(&self) -> &str {
        &self.model.source.text
    }

    pub fn analysis(&self) -> Analysis<'_> {
        Analysis { model: &self.model, compiled: &self.compiled }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: lsp::Position) -> u32 {
        let Some(line) = line(&self.model.source, position.line) else {
            return self.text().len() as u32;
        };
        let mut units = 0;
        let mut characters = self.analysis().slice(&line).char_indices();
        let found = characters.find(|(_, character)| {
            units += character.len_utf16() as u32;
            units > position.character
        });
        found.map_or(line.end, |(at, _)| line.start + at as u32)
    }

    /// What lies in an included file is shown at its `include`.
    pub fn range(&self, span: &Span) -> lsp::Range {
        range(&self.model.source, &self.model.source.anchor(span))
    }

    pub fn location(&self, span: &Span) -> lsp::Location {
        let included = self.model.source.included_at(span.start).and_then(|file| {
            let url =
                url::Url::from_file_path(path_of(&self.uri)?.with_file_name("").join(&file.path));
            let uri = url.ok()?.to_string().into();
            Some(lsp::Location { uri, range: range(&file.source, &file.within(span)) })
        });
        included.unwrap_or_else(|| lsp::Location { uri: self.uri.clone(), range: self.range(span) })
    }

    pub fn edit(&self, span: &Span, new_text: String) -> lsp::TextEdit {
        lsp::TextEdit { range: self.range(span), new_text }
    }

    /// The edits that format the text, or `None` if it has a syntax error.
    pub fn formatting(&self) -> Option<Vec<lsp::TextEdit>> {
        let formatted = Some(self.model.formatted().ok()?).filter(|new| new != self.text());
        Some(Vec::from_iter(formatted.map(|new| self.edit(&(0..self.text().len() as u32), new))))
    }
}

/// Lines count from 0. Unlike the index, a client counts a byte-order mark that it has sent.
fn line(source: &Source, line: u32) -> Option<Span> {
    let span = source.lines.line_span(line.checked_add(1)?)?;
    Some(if line == 0 { 0..span.end } else { span })
}

fn range(source: &Source, span: &Span) -> lsp::Range {
    let position = |offset: u32| {
        let number = source.lines.line(offset) - 1;
        let start = line(source, number).map_or(offset, |line| line.start);
        let before = source.text.get(start as usize..offset as usize).unwrap_or_default();
        lsp::Position { line: number, character: before.encode_utf16().count() as u32 }
    };
    lsp::Range { start: position(span.start), end: position(span.end) }
}

/// The diagnostics that are shown for a revision.
#[derive(Default)]
pub(crate) struct ShownDiagnostics {
    pub faults: Vec<tine_syntax::Diagnostic>,
    /// What a check of each target found violated.
    pub violations: BTreeMap<String, Vec<lsp::Diagnostic>>,
}
