//! Which of a model's properties a check asks about.

use serde::{Deserialize, Serialize};
use tine_logic::Progress;

use super::Check;
use crate::explain::definition;
use crate::report::Kind;

/// The name of the progress property that a model has if it declares none.
pub(super) const DEFAULT_PROGRESS: &str = "default";

/// Questions that can be answered apart from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Part {
    Safety,
    Progress,
    Assert(usize),
}

pub(super) struct Questions<'a> {
    pub deadlock: bool,
    pub errors: bool,
    /// The lints that need a search. A check that was narrowed spares them.
    pub lints: bool,
    /// `None` is the default property.
    pub progress: Vec<Option<&'a Progress>>,
    /// As they were asked for, with any arguments.
    pub asserts: Vec<&'a str>,
    pub witnesses: Vec<&'a str>,
    /// The names asked for that are no assert or progress property. Only a target can tell whether
    /// they are `property` processes.
    pub unmatched: Vec<&'a str>,
    /// Empty if all properties are wanted.
    names: &'a [String],
}

impl<'a> Questions<'a> {
    pub fn new(check: &'a Check, model: &'a tine_compile::Model) -> Self {
        let names = &check.properties[..];
        let only_witnesses = names.is_empty() && !check.witnesses.is_empty();
        let wants = |kind| check.kinds.is_empty() && !only_witnesses || check.kinds.contains(&kind);
        let is_asked =
            |name: &str| names.is_empty() || names.iter().any(|asked| covers(asked, name));

        let mut progress = Vec::new();
        if wants(Kind::Progress) {
            progress.extend(model.progress().iter().filter(|each| is_asked(&each.name)).map(Some));
            let by_kind =
                names.is_empty() && check.kinds.contains(&Kind::Progress) && progress.is_empty();
            if by_kind || names.iter().any(|name| name == DEFAULT_PROGRESS) {
                progress.push(None);
            }
        }

        let declared =
            || model.asserts().map(|assert| &*assert.name).filter(|_| wants(Kind::Assert));
        let asked = || names.iter().map(String::as_str);
        let asserts: Vec<_> = match names {
            [] => declared().collect(),
            _ => {
                asked().filter(|name| declared().any(|assert| assert == definition(name))).collect()
            }
        };

        let is_progress =
            |asked: &str| progress.iter().any(|each| covers(asked, progress_name(*each)));
        let unmatched =
            asked().filter(|name| !asserts.contains(name) && !is_progress(name)).collect();
        let may_be_process = |name: &str| {
            let mut definitions = model.definitions().iter();
            definitions.any(|each| each.kind.is_target() && each.name == process_of(name))
        };
        Questions {
            deadlock: names.is_empty() && wants(Kind::Deadlock),
            errors: wants(Kind::Error) && (names.is_empty() || asked().any(may_be_process)),
            lints: check.kinds.is_empty() && names.is_empty() && !only_witnesses,
            progress,
            asserts,
            witnesses: check.witnesses.iter().map(String::as_str).collect(),
            unmatched,
            names,
        }
    }

    /// Empty if the questions must be answered together.
    pub fn parts(&self) -> Vec<Part> {
        if !self.unmatched.is_empty() || !self.witnesses.is_empty() {
            return Vec::new();
        }
        let safety = (self.deadlock || self.errors).then_some(Part::Safety);
        let progress = (!self.progress.is_empty()).then_some(Part::Progress);
        safety
            .into_iter()
            .chain(progress)
            .chain((0..self.asserts.len()).map(Part::Assert))
            .collect()
    }

    pub fn within(mut self, part: Option<Part>) -> Self {
        let Some(part) = part else { return self };
        if part != Part::Safety {
            (self.deadlock, self.errors, self.lints) = (false, false, false);
        }
        self.progress.retain(|_| part == Part::Progress);
        self.asserts = match part {
            Part::Assert(at) => self.asserts.get(at).copied().into_iter().collect(),
            _ => Vec::new(),
        };
        self
    }

    /// Whether the result on a `property` process, or with `None` on other errors, is wanted.
    pub fn wants_error(&self, property: Option<&str>) -> bool {
        self.names.is_empty()
            || property
                .is_some_and(|name| self.names.iter().any(|asked| names_process(asked, name)))
    }
}

pub(super) fn progress_name(property: Option<&Progress>) -> &str {
    property.map_or(DEFAULT_PROGRESS, |progress| &progress.name)
}

/// `EATS` covers `EATS.1`, and so does `EATS[1]`.
pub(super) fn covers(asked: &str, name: &str) -> bool {
    let dotted = asked.replace('[', ".").replace(']', "");
    name.strip_prefix(&dotted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A `property` process is asked for by its definition's name, or by that of one instance.
pub(super) fn names_process(asked: &str, instance: &str) -> bool {
    asked == instance || asked == process_of(instance)
}

/// `SAFE` of `a:SAFE(2)#3`.
fn process_of(instance: &str) -> &str {
    let unlabelled = definition(instance).rsplit(':').next().unwrap_or(instance);
    unlabelled.split('#').next().unwrap_or(unlabelled)
}
