//! The main job: from a model to its report.

mod asserts;
mod expect;
mod questions;
mod target;
mod tasks;
mod unused;

use crate::report::{Kind, Note, Report};
use crate::{Engine, Fairness, Limits, Model};
use asserts::Asserts;
use questions::{Part, Questions};
use target::Examiner;
pub(crate) use tasks::{Plan, Task};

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
    witnesses: Vec<String>,
    fairness: Vec<Fairness>,
    optional: Vec<String>,
    engine: Engine,
    unreduced: bool,
    /// Check what the model's comments expect, in place of the kinds and properties above.
    expect: bool,
    part: Option<Part>,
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

    /// Asks for a run that satisfies an assert, and leaves out all that is not asked for.
    pub fn witness(mut self, assert: impl Into<String>) -> Check {
        self.witnesses.push(assert.into());
        self
    }

    /// Adds a kind of fairness to judge liveness asserts under. The default is [`Fairness::Choice`].
    ///
    /// ```
    /// use tine::{Check, Fairness, Kind, Model, Verdict};
    ///
    /// let text = "A = (a -> A). B = (b -> B). ||SYS = (A || B). assert BOTH = []<>b";
    /// let check = Check::new().only(Kind::Assert).fairness(Fairness::None).fairness(Fairness::Weak);
    /// let report = check.run(&Model::new("clocks.lts", text));
    /// let verdicts: Vec<_> = report.results().iter().map(|result| result.verdict()).collect();
    /// assert_eq!(verdicts, [Verdict::Violated, Verdict::Holds]);
    /// ```
    pub fn fairness(mut self, fairness: Fairness) -> Check {
        self.fairness.push(fairness);
        self
    }

    /// Adds actions that fairness never forces, such as `phil[1..3].sitdown`.
    pub fn optional(mut self, label: impl Into<String>) -> Check {
        self.optional.push(label.into());
        self
    }

    pub fn engine(self, engine: Engine) -> Check {
        Check { engine, ..self }
    }

    /// Whether partial-order reduction may be used, as it is by default.
    pub fn reduce(self, reduce: bool) -> Check {
        Check { unreduced: !reduce, ..self }
    }

    pub fn limits(self, limits: Limits) -> Check {
        Check { limits, ..self }
    }

    pub(crate) fn expect(self, expect: bool) -> Check {
        Check { expect, ..self }
    }

    pub fn run(&self, model: &Model) -> Report {
        if self.expect {
            return expect::run(self, model);
        }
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
        let questions = Questions::new(self, &compiled).within(self.part);
        let settings = self.engine.settings(watchdog.budget()).with_reduction(!self.unreduced);
        let asserts = Asserts::new((model, &compiled), (self, &questions), settings, &mut report);
        let mut examiner = Examiner::new(model, &compiled, &questions, asserts, settings, report);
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
        report.put_in_order(&selection.targets);
        report
    }
}
