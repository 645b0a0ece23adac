//! Which of a model's properties a check asks about.

use std::cell::LazyCell;
use std::collections::HashSet;

use tine_compile::definition;
use tine_logic::Progress;
use tine_lts::dotted;
use tine_report::PropertyKind;

use crate::request::{Part, Request};

/// The name of the progress property that a model has if it declares none.
pub(crate) const DEFAULT_PROGRESS: &str = "default";

pub(crate) struct Questions<'a> {
    pub deadlock: bool,
    pub errors: bool,
    /// Every way into ERROR gets a result, if not from this part of the check then from another.
    pub shows_all_errors: bool,
    pub count: bool,
    /// Whether to run the lints that need a search. A narrowed check skips them.
    pub lints: bool,
    /// `None` is the default property.
    pub progress: Vec<Option<&'a Progress>>,
    /// As they were asked for, with any arguments.
    pub asserts: Vec<&'a str>,
    pub asserts_are_named: bool,
    pub witnesses: Vec<&'a str>,
    /// The names asked for that are no assert or progress property. Only a target can tell whether
    /// they are `property` processes.
    pub unmatched: Vec<&'a str>,
    /// The `property` processes that are asked for. Empty if all errors are, or none.
    pub processes: Vec<&'a str>,
}

impl<'a> Questions<'a> {
    /// A property that is named is always checked. So is all of a kind that is named, unless some
    /// property of that kind is.
    pub fn new(request: &'a Request, model: &'a tine_compile::Model) -> Self {
        let Request { kinds, properties, witnesses, .. } = request;
        let is_narrowed = !(kinds.is_empty() && properties.is_empty() && witnesses.is_empty());
        let (mut asserts, mut progress_names, mut processes) = (Vec::new(), Vec::new(), Vec::new());
        let mut unmatched = Vec::new();
        let progress = LazyCell::new(|| {
            model.progress().iter().flat_map(|it| prefixes(&it.name)).collect::<HashSet<_>>()
        });
        for name in properties {
            let is_progress = name == DEFAULT_PROGRESS || progress.contains(&*dotted(name));
            let meant = kinds_of(name, is_progress, model, kinds);
            for kind in &meant {
                match kind {
                    PropertyKind::Assert => asserts.push(&**name),
                    PropertyKind::Progress => progress_names.push(&**name),
                    _ => processes.push(&**name),
                }
            }
            if meant.iter().all(|&kind| kind == PropertyKind::Error) {
                unmatched.push(&**name);
            }
        }
        let wants_all =
            |kind, named: &[&str]| !is_narrowed || kinds.contains(&kind) && named.is_empty();

        let all_progress = wants_all(PropertyKind::Progress, &progress_names);
        let named: HashSet<_> = progress_names.iter().map(|name| dotted(name)).collect();
        let is_asked =
            |each: &&Progress| all_progress || prefixes(&each.name).any(|it| named.contains(it));
        let mut progress: Vec<_> = model.progress().iter().filter(is_asked).map(Some).collect();
        if is_narrowed && all_progress && progress.is_empty()
            || progress_names.contains(&DEFAULT_PROGRESS)
        {
            progress.push(None);
        }
        let asserts_are_named = !asserts.is_empty();
        if wants_all(PropertyKind::Assert, &asserts) {
            asserts.extend(model.asserts().map(|assert| &*assert.name));
        }
        Questions {
            deadlock: wants_all(PropertyKind::Deadlock, &[]),
            errors: wants_all(PropertyKind::Error, &[]) || !processes.is_empty(),
            shows_all_errors: wants_all(PropertyKind::Error, &processes) && processes.is_empty(),
            count: request.count,
            lints: !is_narrowed,
            progress,
            asserts,
            asserts_are_named,
            witnesses: witnesses.iter().map(String::as_str).collect(),
            unmatched,
            processes,
        }
    }

    /// The parts that can be checked separately. Empty if the questions must be answered together.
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
        let is_named = |name| self.processes.iter().any(|asked| names_process(asked, name));
        self.errors && (self.processes.is_empty() || property.is_some_and(is_named))
    }
}

/// The kinds of property that may have this name. Of several, those that are `preferred` win.
fn kinds_of(
    name: &str,
    is_progress: bool,
    model: &tine_compile::Model,
    preferred: &[PropertyKind],
) -> Vec<PropertyKind> {
    let is_assert = model.has_assert(definition(name));
    let is_process = model.target_definition(process_of(name)).is_some();
    let all = [
        (PropertyKind::Assert, is_assert),
        (PropertyKind::Progress, is_progress),
        (PropertyKind::Error, is_process),
    ];
    let mut kinds: Vec<_> = all.into_iter().filter(|(_, is)| *is).map(|(kind, _)| kind).collect();
    if kinds.iter().any(|kind| preferred.contains(kind)) {
        kinds.retain(|kind| preferred.contains(kind));
    }
    kinds
}

pub(crate) fn progress_name(property: Option<&Progress>) -> &str {
    property.map_or(DEFAULT_PROGRESS, |progress| &progress.name)
}

/// `EATS` covers `EATS.1`, and so does `EATS[1]`.
pub(crate) fn covers(asked: &str, name: &str) -> bool {
    name.strip_prefix(&dotted(asked)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The names that cover this one: `EATS` and `EATS.1` for `EATS.1`.
pub(crate) fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(dot, _)| &name[..dot]).chain([name])
}

/// A `property` process is asked for by its definition's name, or by that of one instance.
pub(crate) fn names_process(asked: &str, instance: &str) -> bool {
    asked == instance || asked == process_of(instance)
}

/// `SAFE` of `a:SAFE(2)#3`.
pub(crate) fn process_of(instance: &str) -> &str {
    let unlabelled = definition(instance).rsplit(':').next().unwrap_or(instance);
    unlabelled.split('#').next().unwrap_or(unlabelled)
}
