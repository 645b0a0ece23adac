//! An FSP model, as text.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tine_compile::Failure;
use tine_lts::Limit;

use crate::report::Diagnostic;
use crate::source::{self, Source};

/// The text of an FSP model. Its faults show when it is checked.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) source: Arc<Source>,
    /// Where its imports are.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) overrides: Vec<(String, String)>,
}

impl Model {
    /// A model that can import nothing. Reports call it `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Model {
        let source = Arc::new(Source::new(name.into(), text.into()));
        Model { source, folder: None, overrides: Vec::new() }
    }

    /// Reads a file. Its imports are relative to its folder.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Model> {
        let path = path.as_ref();
        let text = source::read_model(std::fs::File::open(path)?)?;
        let folder = path.parent().map(Path::to_owned);
        Ok(Model { folder, ..Model::new(path.display().to_string(), text) })
    }

    /// Overrides a `const`, or the target's parameter, as `-D NAME=VALUE` does.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Model {
        self.overrides.push((name.into(), value.to_string()));
        self
    }

    pub(crate) fn name(&self) -> &str {
        &self.source.name
    }

    /// Parses the text and evaluates its declarations.
    pub(crate) fn compile(&self) -> tine_compile::Model {
        let import = |file: &str| match &self.folder {
            Some(folder) => {
                source::read_import(&folder.join(file)).map_err(|error| error.to_string())
            }
            None => Err("this model is not in a folder".to_owned()),
        };
        tine_compile::Model::new(&self.source.text, &self.overrides, &import)
    }

    pub(crate) fn locate<'a>(
        &self,
        faults: impl IntoIterator<Item = &'a tine_syntax::Diagnostic>,
    ) -> Vec<Diagnostic> {
        faults.into_iter().map(|fault| Diagnostic::in_model(&self.source, fault.clone())).collect()
    }

    /// What to tell the user of a failure to compile; or the limit, which is no fault of theirs.
    pub(crate) fn diagnose(&self, failure: Failure) -> Result<Vec<Diagnostic>, Limit> {
        match failure {
            Failure::Model(faults) => Ok(self.locate(&faults)),
            Failure::Usage(message) => Ok(vec![Diagnostic::usage(Some(self.name()), message)]),
            Failure::Limit(limit) => Err(limit),
        }
    }
}
