//! What a file defines, and where its names are used.

use tine_lts::Label;
use tine_syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefinitionKind {
    Constant,
    Range,
    Set,
    Function,
    Process,
    Import,
    Composite,
    /// Also an `ltl_property`.
    Constraint,
    Assert,
    Assumption,
    Fairness,
    Fluent,
    Progress,
    Menu,
    Animation,
}

impl DefinitionKind {
    /// With its article: `an assert`.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Constant => "a constant",
            Self::Range => "a range",
            Self::Set => "a set",
            Self::Function => "a `def`",
            Self::Process => "a process",
            Self::Import => "an imported process",
            Self::Composite => "a composite",
            Self::Constraint => "a constraint",
            Self::Assert => "an assert",
            Self::Assumption => "an assumption",
            Self::Fairness => "a fairness declaration",
            Self::Fluent => "a fluent",
            Self::Progress => "a progress property",
            Self::Menu => "a menu",
            Self::Animation => "an animation",
        }
    }

    pub fn is_target(self) -> bool {
        matches!(self, Self::Process | Self::Import | Self::Composite | Self::Constraint)
    }
}

/// A top-level definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub kind: DefinitionKind,
    /// The span of its name.
    pub span: Span,
    /// The span of the whole definition.
    pub extent: Span,
    /// Each with its default value.
    pub parameters: Vec<(String, String)>,
    /// It is a `property` or an `ltl_property`.
    pub is_property: bool,
}

/// A use of a name, and the name in its definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub from: Span,
    pub to: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Menu {
    pub name: String,
    pub actions: Vec<Label>,
}

/// `SAFE` of `SAFE(2)`.
pub fn definition(reference: &str) -> &str {
    reference.split_once('(').map_or(reference, |(name, _)| name)
}
