//! Notes and warnings on what a check leaves out, where its user might assume otherwise.

use std::collections::HashSet;

use tine_compile::{Definition, DefinitionKind, Selection, definition};
use tine_report::{Note, Report, Verdict};
use tine_syntax::{Code, Diagnostic};

use crate::model::Model;
use crate::questions::Questions;

const UNCHECKED_PROPERTY: Code = Code("unchecked-property");

pub(super) fn report(
    model: &Model,
    compiled: &tine_compile::Model,
    selection: &Selection,
    questions: &Questions,
    report: &mut Report,
) {
    let mut notes = Vec::new();
    if !selection.left_out.is_empty() {
        notes.push(format!(
            "checked only within other composites: {}; --target checks one alone",
            selection.left_out.join(", ")
        ));
    }
    if questions.wants_error(None) {
        for property in properties_outside(compiled, &selection.targets) {
            let message = format!("property `{}` is in no target that is checked", property.name);
            // One that is composed elsewhere was left out by the choice of targets.
            if users(compiled, property).next().is_some() {
                notes.push(message.replace('`', ""));
            } else {
                let warning =
                    Diagnostic::warning(UNCHECKED_PROPERTY, property.span.clone(), message);
                let warning =
                    warning.help("a property watches only a composite that it is part of");
                report.diagnose(model.locate([&warning]));
            }
        }
    }
    let is_only_safety = || compiled.progress().is_empty() && compiled.asserts().next().is_none();
    if questions.lints && is_only_safety() && report.verdict() == Verdict::Holds {
        notes.push(
            "progress was not checked; --only progress asks whether every action recurs".into(),
        );
    }
    report.notes.extend(notes.into_iter().map(|message| Note::new(model.name(), None, message)));
    for target in &selection.targets {
        let note = |message| Note::new(model.name(), Some(target), message);
        report.notes.extend(unchanged_constants(compiled, target).map(note));
    }
}

/// The `property` processes that none of `targets` refers to, however indirectly.
pub(super) fn properties_outside<'a>(
    compiled: &'a tine_compile::Model,
    targets: &[String],
) -> Vec<&'a Definition> {
    let names: HashSet<_> = targets.iter().map(|target| definition(target)).collect();
    // A target that has no definition is `DEFAULT`, which contains every process.
    if names.iter().any(|name| compiled.target_definition(name).is_none()) {
        return Vec::new();
    }
    let is_checked = |property: &Definition| {
        let (mut open, mut seen) = (vec![property], HashSet::new());
        while let Some(next) = open.pop() {
            if names.contains(&*next.name) {
                return true;
            }
            open.extend(users(compiled, next).filter(|user| seen.insert(user.span.start)));
        }
        false
    };
    compiled.properties().filter(|each| !is_checked(each)).collect()
}

/// The other definitions that name this one.
fn users<'a>(
    compiled: &'a tine_compile::Model,
    used: &'a Definition,
) -> impl Iterator<Item = &'a Definition> {
    let all = compiled.definitions();
    let uses = compiled.links().iter().filter(|link| link.to == used.span);
    let holders = uses.filter_map(|link| {
        all[..all.partition_point(|each| each.extent.start <= link.from.start)].last()
    });
    holders.filter(|user| user.kind.is_target() && user.span != used.span)
}

/// `D(4)` sets a parameter, and not the constant of the same name that the rest of the model uses.
fn unchanged_constants<'a>(
    compiled: &'a tine_compile::Model,
    target: &'a str,
) -> impl Iterator<Item = String> {
    let arguments = target.split(['(', ',', ')']).skip(1).map(str::trim);
    let called = compiled.target_definition(definition(target));
    let parameters = called.into_iter().flat_map(|each| &each.parameters);
    parameters.zip(arguments).filter_map(|((name, _), argument)| {
        let mut constants =
            compiled.definitions().iter().filter(|each| each.kind == DefinitionKind::Constant);
        let value = compiled.value(constants.find(|each| each.name == *name)?)?;
        (value != argument).then(|| {
            format!("the parameter {name} is {argument}, but the constant {name} is still {value}; -D {name}={argument} sets both")
        })
    })
}
