//! An error or a warning.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::render::{self, Colour};
use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    Error,
    Warning,
}

/// A fault in a model, or in what was asked of it. It displays with an excerpt and a repair.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) code: Cow<'static, str>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) column: Option<u32>,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    #[serde(skip)]
    pub(crate) excerpt: Option<(Arc<Source>, tine_syntax::Diagnostic)>,
    /// In place of the excerpt, as a worker drew it.
    #[serde(skip)]
    pub(crate) drawn: Option<String>,
}

impl Diagnostic {
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// From 1. `None` if the fault is not in the model's text.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// In characters, from 1.
    pub fn column(&self) -> Option<u32> {
        self.column
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn in_model(source: &Arc<Source>, fault: tine_syntax::Diagnostic) -> Diagnostic {
        let position = source.position(fault.primary.span.start);
        let repair = fault.repair.as_ref().map(|repair| &repair.title);
        Diagnostic {
            severity: if fault.is_error() { Severity::Error } else { Severity::Warning },
            code: fault.code.0.into(),
            file: Some(source.name.clone()),
            line: Some(position.line),
            column: Some(position.column),
            message: fault.message.clone(),
            help: fault.help.as_ref().or(repair).cloned(),
            excerpt: Some((source.clone(), fault)),
            drawn: None,
        }
    }

    /// An error in what was asked, which therefore has no line.
    pub(crate) fn usage(file: Option<&str>, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            code: "usage".into(),
            file: file.map(str::to_owned),
            line: None,
            column: None,
            message: message.into(),
            help: None,
            excerpt: None,
            drawn: None,
        }
    }

    pub(super) fn identity(&self) -> impl std::hash::Hash + Eq + use<> {
        (self.file.clone(), self.line, self.column, self.message.clone())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(render::diagnostics(std::slice::from_ref(self), Colour::Off).trim_end())
    }
}
