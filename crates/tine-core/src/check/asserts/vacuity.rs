//! Warnings that an assert may hold vacuously.

use std::sync::Arc;

use itertools::Itertools;
use tine_check::never_true;
use tine_compile::{Assert, DefinitionKind};
use tine_logic::{Fluent, Formula, Proposition};
use tine_lts::{Label, Network};
use tine_report::listed;
use tine_syntax::{Code, Diagnostic};

use crate::names::quoted;
use crate::subject::Subject;

const CONSTANT_FLUENT: Code = Code("constant-fluent");
const DEAD_ACTION: Code = Code("dead-action");
pub const VACUOUS_ASSERT: Code = Code("vacuous-assert");

/// The warnings on an assert that holds in `system`. `is_excluded` tells whether no fair run
/// satisfies a premise, and `assumed_away` keeps the triggers that the assumptions rule out.
pub(super) fn warnings(
    subject: Subject,
    assert: &Assert,
    formula: &Formula,
    system: &Network,
    is_excluded: impl Fn(&Formula) -> bool,
    assumed_away: impl Fn(Vec<&Formula>) -> Vec<&Formula>,
) -> Vec<Diagnostic> {
    let (premises, triggers) = conditions(formula);
    let fluents = formula.fluents();
    // That an action never happens is often just what a safety assert is meant to say.
    let alphabet = system.observed_alphabet();
    let is_known = |label: &&Label| alphabet.binary_search(label).is_ok();
    let mut actions = if formula.is_safety() { Vec::new() } else { formula.action_sets() };
    actions.retain(|labels| labels.iter().any(|label| is_known(&label)));

    let changes = fluents.iter().map(|it| Proposition::Fluent(it.clone(), !it.initially));
    let steps = actions
        .iter()
        .map(|&labels| Proposition::Actions(labels.iter().sorted().cloned().collect(), true));
    let asked = changes.chain(steps).chain(triggers.iter().filter_map(Formula::proposition));
    let mut never = never_true(system, &asked.collect_vec(), subject.settings).into_iter();
    let constant = fluents.iter().filter(|_| never.next() == Some(true)).collect_vec();
    let dead = actions.into_iter().filter(|_| never.next() == Some(true)).collect_vec();
    let (unmet, met): (Vec<_>, Vec<_>) = triggers.iter().partition(|_| never.next() == Some(true));

    let (name, target) = (&assert.name, &subject.target.name);
    let warning = |code, message| Diagnostic::warning(code, assert.span.clone(), message);
    let vacuous = |why: &str, parts: &[&Formula]| {
        let parts = listed(&parts.iter().map(|part| format!("`{part}`")).collect_vec(), 3);
        warning(
            VACUOUS_ASSERT,
            format!("assert `{name}` holds vacuously in `{target}`: {why} {parts}"),
        )
    };
    let mut warnings = constant_fluents(subject, &constant);
    let excluded = premises.iter().filter(|premise| is_excluded(premise)).collect_vec();
    if !excluded.is_empty() {
        warnings.push(vacuous("no run that counts meets the premise", &excluded));
    }
    if !unmet.is_empty() {
        warnings.push(vacuous("no run has the trigger", &unmet));
    }
    let ruled_out = assumed_away(met);
    if !ruled_out.is_empty() {
        warnings.push(vacuous("no run that meets the assumptions has the trigger", &ruled_out));
    }
    if formula.reads_state() && formula.is_proposition() {
        let message = format!("assert `{name}` is judged in the initial state alone");
        warnings
            .push(warning(VACUOUS_ASSERT, message).help("for an invariant, put `[]` before it"));
    }
    let is_reported = |labels: &[Label]| unmet.iter().any(|it| it.action_sets().contains(&labels));
    let dead = dead.into_iter().filter(|labels| !is_reported(labels)).flatten().filter(is_known);
    let dead = dead.unique().collect_vec();
    if !dead.is_empty() {
        let message =
            format!("assert `{name}` names what never happens in `{target}`: {}", quoted(&dead));
        warnings.push(warning(DEAD_ACTION, message));
    }
    warnings
}

/// The premises of a formula's conjuncts, and the triggers of its responses. One that `rigid` makes
/// constant only picks the instances of a `forall`, and is left out.
fn conditions(formula: &Formula) -> (Vec<Formula>, Vec<Formula>) {
    let constant = |formula: &Formula| {
        let proposition = formula.proposition().filter(|it| it.atoms().is_empty());
        proposition.map(|it| it.holds(None, &|_| false))
    };
    let (mut premises, mut triggers) = (Vec::new(), Vec::new());
    'conjuncts: for conjunct in formula.conjuncts() {
        let mut rest = &conjunct.formula;
        while let Some((premise, conclusion)) = rest.implication() {
            match constant(premise) {
                Some(false) => continue 'conjuncts,
                Some(true) => {}
                None if premises.contains(premise) => {}
                None => premises.push(premise.clone()),
            }
            rest = conclusion;
        }
        triggers.extend(
            rest.trigger().filter(|it| it.proposition().is_some() && constant(it).is_none()),
        );
    }
    // A condition that no state meets is constant too, and matters if it leaves no instance.
    let is_impossible = |it: &Formula| it.reads_state() && constant(it) == Some(false);
    let impossible =
        formula.conjuncts().into_iter().map(|it| it.formula.trigger().filter(is_impossible));
    triggers.extend(impossible.collect::<Option<Vec<_>>>().unwrap_or_default());
    (premises, triggers.into_iter().unique().collect())
}

/// One warning for each definition.
fn constant_fluents(subject: Subject, constant: &[&Arc<Fluent>]) -> Vec<Diagnostic> {
    if constant.is_empty() {
        return Vec::new();
    }
    let families = constant.iter().into_group_map_by(|fluent| fluent.name.split('.').next());
    let definitions = subject.compiled.definitions().iter();
    let warnings =
        definitions.filter(|it| it.kind == DefinitionKind::Fluent).filter_map(|definition| {
            let family = families.get(&Some(&definition.name))?;
            let names = quoted(&family.iter().map(|fluent| &fluent.name).collect_vec());
            let message = match family.len() {
                1 => format!("fluent {names} never changes in `{}`", subject.target.name),
                _ => format!("fluents {names} never change in `{}`", subject.target.name),
            };
            let warning = Diagnostic::warning(CONSTANT_FLUENT, definition.span.clone(), message);
            Some(match family[0].first_changes() {
                [] => warning,
                changes => warning.label(format!("no run has {}", quoted(changes))),
            })
        });
    warnings.collect()
}
