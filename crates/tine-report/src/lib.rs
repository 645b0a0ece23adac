//! Internal to tine: what a check found, in the user's words, and its forms as text and as JSON.
//! The command line, the editor and the page all show this one [`Report`].

mod advice;
mod comparison;
mod diagnostic;
mod evidence;
mod finding;
mod json;
mod odds;
mod page;
pub mod render;
mod report;
mod source;

pub use comparison::{Ability, Comparison, Difference, Relation};
pub use diagnostic::{Diagnostic, Severity};
pub use evidence::{
    AssertEvidence, Blocked, Change, Coin, Detour, Ending, Evidence, FluentColumn, Focus,
    Instances, LocalState, Offer, OtherModes, ProcessActivity, StepNote, Unforced, Waiting,
};
pub use finding::{Finding, JudgedOn, PropertyKind, Verdict};
pub use json::{Answers, to_json};
pub use odds::{Curve, Figure, Odds, OddsEvent, OddsReport, OddsRequest, guaranteed_digits};
pub use page::{Colour, Page, Tone, counted, listed};
pub use report::{Note, Report};
pub use source::{Included, Source};
