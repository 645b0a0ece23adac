//! The warning that a property names actions which its target lacks.

use itertools::Itertools;
use tine_compile::{Assert, DefinitionKind, nearest};
use tine_logic::Progress;
use tine_lts::Label;
use tine_report::listed;
use tine_syntax::{Code, Diagnostic, Span};

const FOREIGN_ACTION: Code = Code("foreign-action");

/// The assert names actions that the target lacks.
pub fn foreign(assert: &Assert, target: &str, missing: &[Label], alphabet: &[Label]) -> Diagnostic {
    foreign_actions(&assert.title(), assert.span.clone(), target, missing, alphabet)
}

fn foreign_actions(
    subject: &str,
    span: Span,
    target: &str,
    missing: &[Label],
    alphabet: &[Label],
) -> Diagnostic {
    let message = format!("{subject} names what `{target}` lacks: {}", quoted(missing));
    let warning =
        Diagnostic::warning(FOREIGN_ACTION, span, message).label("judged as if that never happens");
    match nearest_action(missing, alphabet) {
        Some(help) => warning.help(help),
        None if alphabet.is_empty() => warning,
        None => warning.help(format!("its actions are {}", quoted(alphabet))),
    }
}

/// A hint that names the action that one of the labels was most likely meant to be.
pub fn nearest_action(labels: &[Label], alphabet: &[Label]) -> Option<String> {
    labels.iter().take(8).find_map(|label| {
        // A formula matches whole labels, so a part of a label is a likely mistake too.
        let extends = |other: &&Label| {
            other.strip_prefix(&**label).is_some_and(|rest| rest.starts_with('.'))
                || other.strip_suffix(&**label).is_some_and(|rest| rest.ends_with('.'))
        };
        let near_miss = nearest(label, alphabet.iter().map(|other| &**other));
        let near = near_miss.or_else(|| alphabet.iter().find(extends).map(|other| &**other))?;
        Some(format!("the nearest action to `{label}` is `{near}`"))
    })
}

pub fn quoted(names: &[impl AsRef<str>]) -> String {
    listed(&names.iter().map(|name| format!("`{}`", name.as_ref())).collect_vec(), 3)
}

/// One warning for each `progress` declaration that names actions which the target lacks.
pub(crate) fn foreign_progress(
    compiled: &tine_compile::Model,
    asked: &[Option<&Progress>],
    target: &str,
    alphabet: &[Label],
) -> Vec<Diagnostic> {
    let declared = compiled.definitions().iter().filter(|it| it.kind == DefinitionKind::Progress);
    let families = asked.iter().flatten().into_group_map_by(|each| each.name.split('.').next());
    let warnings = declared.filter_map(|definition| {
        let own = families.get(&Some(&definition.name))?.iter();
        let labels = own.flat_map(|each| each.condition.iter().flatten().chain(&each.actions));
        let missing = labels.filter(|label| alphabet.binary_search(label).is_err());
        let missing = missing.unique().cloned().collect_vec();
        let subject = format!("progress `{}`", definition.name);
        (!missing.is_empty())
            .then(|| foreign_actions(&subject, definition.span.clone(), target, &missing, alphabet))
    });
    warnings.collect()
}
