//! The main job: from a model to its report.

use tine_core::Request;

use crate::enums::{Engine, Fairness, PropertyKind};
use crate::limits::Limits;
use crate::model::Model;
use crate::report::Report;

/// What to check. With nothing set: every property of each composite that no other uses.
///
/// ```
/// use tine::{Check, PropertyKind, Model, Verdict};
///
/// let model = Model::new("door.lts", "DOOR = (open -> close -> DOOR | jam -> STOP).");
/// let report = Check::new().only(PropertyKind::Deadlock).run(&model);
/// assert_eq!(report.verdict(), Verdict::Violated);
/// assert_eq!(report.results().find_map(|result| result.trace()).unwrap(), ["jam"]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Check {
    request: Request,
    limits: Limits,
}

impl Check {
    pub fn new() -> Check {
        Check::default()
    }

    /// Adds a composite or process to check, such as `DINERS` or `DINERS(8)`.
    pub fn target(mut self, name: impl Into<String>) -> Check {
        self.request.targets.push(name.into());
        self
    }

    /// Adds a kind of property to check. Naming [`PropertyKind::Progress`] also turns on the default
    /// progress property of a model that declares none.
    pub fn only(mut self, kind: PropertyKind) -> Check {
        self.request.kinds.push(kind.inner());
        self
    }

    /// Adds an assert, progress property or `property` process to check. The rest is left out, but
    /// for each kind given to [`only`](Self::only) of which no property is named.
    pub fn property(mut self, name: impl Into<String>) -> Check {
        self.request.properties.push(name.into());
        self
    }

    /// Asks for a run that satisfies an assert, and leaves out all that is not asked for.
    pub fn witness(mut self, assert: impl Into<String>) -> Check {
        self.request.witnesses.push(assert.into());
        self
    }

    /// Adds a kind of fairness to judge liveness asserts under. The default is [`Fairness::Choice`],
    /// or [`Fairness::None`] if the model has a `fair` or an `assume`.
    ///
    /// ```
    /// use tine::{Check, Fairness, PropertyKind, Model, Verdict};
    ///
    /// let text = "A = (a -> A). B = (b -> B). ||SYS = (A || B). assert BOTH = []<>b";
    /// let check = Check::new().only(PropertyKind::Assert).fairness(Fairness::None).fairness(Fairness::Weak);
    /// let report = check.run(&Model::new("clocks.lts", text));
    /// let verdicts: Vec<_> = report.results().map(|result| result.verdict()).collect();
    /// assert_eq!(verdicts, [Verdict::Violated, Verdict::Holds]);
    /// ```
    pub fn fairness(mut self, fairness: Fairness) -> Check {
        self.request.fairness.push(fairness.inner());
        self
    }

    /// Adds actions that fairness never forces, such as `phil[1..3].sitdown`.
    pub fn optional(mut self, label: impl Into<String>) -> Check {
        self.request.optional.push(label.into());
        self
    }

    pub fn engine(mut self, engine: Engine) -> Check {
        self.request.engine = engine.inner();
        self
    }

    /// Whether partial-order reduction and symmetry may be used, as they are by default.
    pub fn partial_order_reduction(mut self, allowed: bool) -> Check {
        self.request.unreduced = !allowed;
        self
    }

    /// Searches only the runs of at most this many steps. What lies deeper is unknown.
    pub fn max_depth(mut self, steps: usize) -> Check {
        self.request.max_depth = Some(steps);
        self
    }

    pub fn limits(self, limits: Limits) -> Check {
        Check { limits, ..self }
    }

    pub fn run(&self, model: &Model) -> Report {
        Report::new(tine_core::check(
            &model.inner,
            &self.request,
            self.limits.inner.start().budget(),
        ))
    }
}
