//! What a name stands for.

use std::time::Duration;

use itertools::Itertools;
use tine_compile::{Definition, DefinitionKind};
use tine_lts::Budget;
use tine_report::counted;
use tine_syntax::{Kind, Span, Spanned};

use crate::analysis::Analysis;
use crate::tree::head;

const MAX_ACTIONS_SHOWN: usize = 50;
const MAX_CHARACTERS_SHOWN: usize = 600;

pub struct Hover {
    /// The name.
    pub span: Span,
    pub text: String,
}

impl Hover {
    /// The time to allow, since an editor's other requests wait while an alphabet is worked out.
    pub const TIME: Duration = Duration::from_millis(500);
}

impl Analysis<'_> {
    pub fn hover(&self, offset: u32, budget: Budget) -> Option<Hover> {
        let name = self.name_at(offset)?;
        let origin = self.origin(&name);
        let whole = match self.compiled.definitions().iter().find(|it| it.span == origin) {
            Some(definition) => self.describe(definition, budget),
            None => self.binding(&origin)?,
        };
        let mut text: String = whole.chars().take(MAX_CHARACTERS_SHOWN).collect();
        if text.len() < whole.len() {
            text += " ...";
        }
        Some(Hover { span: name.span(), text })
    }

    /// How a variable, a parameter or a local process was introduced.
    fn binding(&self, origin: &Span) -> Option<String> {
        let name =
            self.compiled.whole_syntax().token_at_offset(origin.start.into()).right_biased()?;
        let holder = name.parent()?;
        let (noun, span) = match holder.kind() {
            Kind::Index => ("variable", holder.span()),
            Kind::Parameter => ("parameter", holder.span()),
            Kind::Definition => ("local process", head(&holder)),
            _ => return None,
        };
        Some(format!("{noun} {}", self.slice(&span)))
    }

    fn describe(&self, definition: &Definition, budget: Budget) -> String {
        let name = &definition.name;
        if let Some(value) = self.compiled.value(definition) {
            let keyword =
                self.slice(&definition.extent).split(|it: char| !it.is_alphabetic()).next();
            return format!("{} {name} = {value}", keyword.unwrap_or_default());
        }
        if !definition.kind.is_target() {
            return self.slice(&definition.extent).to_owned();
        }
        let bars = if definition.kind == DefinitionKind::Composite { "||" } else { "" };
        let alphabet = self.alphabet(definition, budget).map(|alphabet| format!("\n{alphabet}"));
        format!("{bars}{name}{}{}", parameters(definition), alphabet.unwrap_or_default())
    }

    fn alphabet(&self, definition: &Definition, budget: Budget) -> Option<String> {
        // Asking by name would give the composite that hides a process.
        self.compiled.targets().find(|target| *target == definition)?;
        let alphabet = self.compiled.target(&definition.name, budget).ok()?.network.alphabet();
        let more = if alphabet.len() > MAX_ACTIONS_SHOWN { ", ..." } else { "" };
        let shown = alphabet.iter().take(MAX_ACTIONS_SHOWN).join(", ");
        Some(format!("{}: {{{shown}{more}}}", counted(alphabet.len(), "action")))
    }
}

/// `(N=3, M=2)`, or nothing.
pub fn parameters(definition: &Definition) -> String {
    let list =
        definition.parameters.iter().map(|(name, value)| format!("{name}={value}")).join(", ");
    if list.is_empty() { list } else { format!("({list})") }
}
