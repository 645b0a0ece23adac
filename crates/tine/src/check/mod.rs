//! The main job: from a model to its report.

mod questions;
mod target;

use crate::report::{Kind, Note, Report};
use crate::{Limits, Model};
use questions::Questions;
use target::Examiner;

/// What to check. With nothing set: every property of each composite that no other uses.
///
/// ```
/// use tine::{Check, Kind, Model, Verdict};
///
/// let model = Model::new("door.lts", "DOOR = (open -> close -> DOOR | jam -> STOP).");
/// let report = Check::new().only(Kind::Deadlock).run(&model);
/// assert_eq!(report.verdict(), Verdict::Violated);
/// assert_eq!(report.results()[0].trace().unwrap(), ["jam"]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Check {
    targets: Vec<String>,
    kinds: Vec<Kind>,
    properties: Vec<String>,
    limits: Limits,
}

impl Check {
    pub fn new() -> Check {
        Check::default()
    }

    /// Adds a composite or process to check, such as `DINERS` or `DINERS(8)`.
    pub fn target(mut self, name: impl Into<String>) -> Check {
        self.targets.push(name.into());
        self
    }

    /// Adds a kind of property to check. Naming [`Kind::Progress`] also turns on the default
    /// progress property of a model that declares none.
    pub fn only(mut self, kind: Kind) -> Check {
        self.kinds.push(kind);
        self
    }

    /// Adds an assert, progress property or `property` process to check, and leaves out the rest.
    pub fn property(mut self, name: impl Into<String>) -> Check {
        self.properties.push(name.into());
        self
    }

    pub fn limits(self, limits: Limits) -> Check {
        Check { limits, ..self }
    }

    pub fn run(&self, model: &Model) -> Report {
        let watchdog = self.limits.start();
        let compiled = model.compile();
        let mut report = Report::default();
        report.diagnose(model.locate(compiled.diagnostics()));
        let selection = match compiled.select(&self.targets) {
            Ok(selection) => selection,
            Err(failure) => {
                let usage = |limit: tine_lts::Limit| {
                    vec![crate::Diagnostic::usage(Some(model.name()), limit.to_string())]
                };
                report.diagnose(model.diagnose(failure).unwrap_or_else(usage));
                return report;
            }
        };
        let questions = Questions::new(self, &compiled);
        let settings = tine_check::Settings::new(watchdog.budget());
        let mut examiner = Examiner::new(model, &compiled, &questions, settings, report);
        selection.targets.iter().for_each(|target| examiner.examine(target));
        let mut report = examiner.finish();

        let mut note = |message| {
            report.notes.push(Note { file: model.name().to_owned(), target: None, message })
        };
        if !selection.left_out.is_empty() {
            note(format!(
                "checked only within other composites: {}; --target checks one alone",
                selection.left_out.join(", ")
            ));
        }
        report
    }
}
