//! An FSP model, as text.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tine_compile::Failure;
use tine_lts::{Budget, Limit};
use tine_report::{Diagnostic, Source};

/// An import's text, or why it could not be read.
type Imported = Result<String, String>;

/// The text of an FSP model. Its errors are reported when it is checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    #[serde(flatten)]
    pub source: Arc<Source>,
    /// Values for constants and parameters, as `-D` gives them.
    pub overrides: Vec<(String, String)>,
    /// The texts of its imports, when it is sent to another machine.
    imports: Arc<BTreeMap<String, Imported>>,
    #[serde(skip)]
    importer: Option<Importer>,
}

#[derive(Clone)]
struct Importer(Arc<dyn Fn(&str) -> Imported + Send + Sync + RefUnwindSafe>);

impl fmt::Debug for Importer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Importer")
    }
}

impl Model {
    /// A model that can import nothing. Reports call it `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Model {
        let source = Arc::new(Source::new(name.into(), text.into()));
        Model { source, overrides: Vec::new(), imports: Arc::default(), importer: None }
    }

    /// `read` is called with each file that the model imports, whenever it is compiled, and once
    /// with each that it includes.
    pub fn importing(
        self,
        read: impl Fn(&str) -> Imported + Send + Sync + RefUnwindSafe + 'static,
    ) -> Model {
        Model { importer: Some(Importer(Arc::new(read))), ..self }
    }

    pub fn with_overrides(self, overrides: Vec<(String, String)>) -> Model {
        Model { overrides, ..self }
    }

    /// Another text, with the same name, overrides and imports.
    pub fn with_text(&self, text: String) -> Model {
        Model { source: Arc::new(Source::new(self.name().to_owned(), text)), ..self.clone() }
    }

    /// The model with its imports read, so that another machine can check it.
    pub(crate) fn self_contained(&self) -> Model {
        let read = |file: String| (file.clone(), self.import(&file));
        let imports = Arc::new(self.imported_files().into_iter().map(read).collect());
        Model { imports, importer: None, ..self.clone() }
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// Parses the text and evaluates its declarations.
    pub fn compile(&self) -> tine_compile::Model {
        self.compile_within(Budget::UNLIMITED)
    }

    pub fn compile_within(&self, budget: Budget) -> tine_compile::Model {
        let (text, import) = (&self.source.text, &|file: &str| self.import(file));
        let compiled = tine_compile::Model::within(text, &self.overrides, import, budget);
        self.source.set_included(compiled.included_files());
        compiled
    }

    /// `compiled` is this model with other overrides, whose text need not be parsed again.
    pub(crate) fn recompile(
        &self,
        compiled: &tine_compile::Model,
        budget: Budget,
    ) -> tine_compile::Model {
        compiled.with_overrides(&self.overrides, &|file| self.import(file), budget)
    }

    /// The text in the standard layout, or its syntax errors.
    pub fn formatted(&self) -> Result<String, Vec<tine_syntax::Diagnostic>> {
        tine_compile::Model::format(&self.source.text, &|file| self.import(file))
    }

    fn import(&self, file: &str) -> Imported {
        // An included file is read once, so that every span of the model means one thing.
        if let Some(included) = self.source.included().iter().find(|it| it.path == file) {
            return Ok(included.source.text.clone());
        }
        match (&self.importer, self.imports.get(file)) {
            (Some(Importer(read)), _) => read(file),
            (None, Some(text)) => text.clone(),
            (None, None) => Err("this model is not in a folder".to_owned()),
        }
    }

    /// The files that the model imports or includes, however indirectly, by their paths from its
    /// folder.
    pub fn imported_files(&self) -> Vec<String> {
        let files = RefCell::new(Vec::new());
        tine_compile::Model::new(&self.source.text, &self.overrides, &|file| {
            files.borrow_mut().push(file.to_owned());
            // A graph may be huge, and names no other file.
            if file.ends_with(".aut") { Err(String::new()) } else { self.import(file) }
        });
        files.into_inner()
    }

    pub fn locate<'a>(
        &self,
        faults: impl IntoIterator<Item = &'a tine_syntax::Diagnostic>,
    ) -> Vec<Diagnostic> {
        faults.into_iter().map(|fault| Diagnostic::in_model(&self.source, fault.clone())).collect()
    }

    /// The diagnostics for a failure to compile, or `Err` if the failure was a limit.
    pub fn diagnose(&self, failure: Failure) -> Result<Vec<Diagnostic>, Limit> {
        match failure {
            Failure::Model(faults) => Ok(self.locate(&faults)),
            Failure::Usage(message) => Ok(vec![Diagnostic::usage(Some(self.name()), message)]),
            Failure::Limit(limit) => Err(limit),
        }
    }
}
