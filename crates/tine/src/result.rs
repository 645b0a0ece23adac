//! One result, as the library's users see it.

use tine_report::Finding;

use crate::enums::{Fairness, PropertyKind, Verdict};

/// The verdict on one property of one target, within a [`Report`](crate::Report).
#[derive(Clone, Copy, Debug)]
pub struct PropertyResult<'a>(pub(crate) &'a Finding);

impl<'a> PropertyResult<'a> {
    pub fn target(&self) -> &'a str {
        &self.0.target
    }

    pub fn kind(&self) -> PropertyKind {
        PropertyKind::of(self.0.kind)
    }

    /// The name of the assert, progress property or `property` process.
    pub fn property(&self) -> Option<&'a str> {
        self.0.property()
    }

    /// What a liveness assert or a witness was judged under.
    pub fn fairness(&self) -> Option<Fairness> {
        self.0.fairness.map(Fairness::of)
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.0.verdict)
    }

    /// Why the verdict is unknown, in words for people.
    pub fn reason(&self) -> Option<&'a str> {
        self.0.reason.as_deref()
    }

    /// If the verdict is unknown, a number of steps within which there is no violation.
    pub fn safe_depth(&self) -> Option<usize> {
        self.0.safe_depth
    }

    /// The labels of a run that shows the violation, in dotted form.
    pub fn trace(&self) -> Option<&'a [String]> {
        self.0.trace()
    }

    /// The labels that repeat for ever after the trace.
    pub fn cycle(&self) -> Option<&'a [String]> {
        self.0.cycle()
    }
}
