//! Signs that an assert says less than its author meant.

use itertools::Itertools;
use tine_compile::{Assert, DefinitionKind, Target, nearest};
use tine_lts::Label;
use tine_syntax::{Code, Diagnostic, Span};

use crate::render::listed;

const FOREIGN_ACTION: Code = Code("foreign-action");
const CONSTANT_FLUENT: Code = Code("constant-fluent");
const DEAD_ACTION: Code = Code("dead-action");

/// The assert names actions that the target lacks.
pub(in crate::check) fn foreign(
    assert: &Assert,
    target: &str,
    missing: &[Label],
    alphabet: &[Label],
) -> Diagnostic {
    let subject = (format!("assert `{}`", assert.name), assert.span.clone());
    foreign_actions(subject, target, missing, alphabet)
}

pub(in crate::check) fn foreign_actions(
    (subject, span): (String, Span),
    target: &str,
    missing: &[Label],
    alphabet: &[Label],
) -> Diagnostic {
    let message = format!("{subject} names what `{target}` lacks: {}", quoted(missing));
    let warning =
        Diagnostic::warning(FOREIGN_ACTION, span, message).label("judged as if that never happens");
    let near = |label: &Label| {
        // A formula matches whole labels, so a prefix is a slip too.
        let extends = |other: &&Label| {
            other.strip_prefix(&**label).is_some_and(|rest| rest.starts_with('.'))
                || other.strip_suffix(&**label).is_some_and(|rest| rest.ends_with('.'))
        };
        let slip = nearest(label, alphabet.iter().map(|other| &**other));
        let near = slip.or_else(|| alphabet.iter().find(extends).map(|other| &**other))?;
        Some(format!("the nearest action to `{label}` is `{near}`"))
    };
    match missing.iter().take(8).find_map(near) {
        Some(help) => warning.help(help),
        None if alphabet.is_empty() => warning,
        None => warning.help(format!("its actions are {}", quoted(alphabet))),
    }
}

/// Fluents that never change; and in a liveness assert, actions that never happen. `never` tells
/// of each set of actions whether none of them does.
pub(super) fn vacuous(
    compiled: &tine_compile::Model,
    assert: &Assert,
    target: &Target,
    alphabet: &[Label],
    never: impl FnOnce(&[&[Label]]) -> Vec<bool>,
) -> Vec<Diagnostic> {
    let fluents = assert.formula.fluents();
    // That an action never happens is often just what a safety assert is meant to say.
    let mut actions = assert.formula.action_sets();
    let is_known = |label: &Label| alphabet.binary_search(label).is_ok();
    actions.retain(|labels| labels.iter().any(is_known));
    if assert.formula.is_safety() {
        actions.clear();
    }
    let changes = fluents.iter().map(|fluent| fluent.first_changes());
    let never = never(&changes.chain(actions.iter().copied()).collect_vec());
    let (constant, dead) = never.split_at(fluents.len());

    let constant = fluents.iter().zip(constant).filter(|(_, is)| **is).map(|(fluent, _)| fluent);
    let families = constant.into_group_map_by(|fluent| fluent.name.split('.').next());
    let mut warnings = Vec::new();
    for definition in compiled.definitions().iter().filter(|it| it.kind == DefinitionKind::Fluent) {
        let Some(family) = families.get(&Some(&definition.name)) else { continue };
        let names = quoted(&family.iter().map(|fluent| &fluent.name).collect_vec());
        let message = match family.len() {
            1 => format!("fluent {names} never changes in `{}`", target.name),
            _ => format!("fluents {names} never change in `{}`", target.name),
        };
        let cause = format!("no run has {}", quoted(family[0].first_changes()));
        let warning = Diagnostic::warning(CONSTANT_FLUENT, definition.span.clone(), message);
        warnings.push(if family[0].first_changes().is_empty() {
            warning
        } else {
            warning.label(cause)
        });
    }

    let dead = actions.iter().zip(dead).filter(|(_, is)| **is).flat_map(|(labels, _)| *labels);
    let dead = dead.filter(|label| is_known(label)).unique().collect_vec();
    if !dead.is_empty() {
        let (name, dead) = (&assert.name, quoted(&dead));
        let message =
            format!("assert `{name}` names what never happens in `{}`: {dead}", target.name);
        warnings.push(Diagnostic::warning(DEAD_ACTION, assert.span.clone(), message));
    }
    warnings
}

fn quoted(names: &[impl AsRef<str>]) -> String {
    listed(&names.iter().map(|name| format!("`{}`", name.as_ref())).collect_vec(), 3)
}
