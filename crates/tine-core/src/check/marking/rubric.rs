//! A rubric's questions, and their verdicts on one system.

use tine_compile::{Assert, Failure, Target};
use tine_lts::{Budget, Visibility};
use tine_report::{Diagnostic, Report, Severity};
use tine_syntax::Code;

use super::actions::RubricActions;
use super::errors_of;
use super::properties::Properties;
use super::reference::Allowed;
use crate::check::asserts::VACUOUS_ASSERT;
use crate::check::target::TargetChecker;
use crate::model::Model;
use crate::names::AssertScope;
use crate::questions::Questions;
use crate::request::Request;
use crate::subject::Subject;

const STATE_IN_RUBRIC: Code = Code("state-in-rubric");

pub(super) struct Rubric<'a> {
    pub model: Model,
    pub compiled: tine_compile::Model,
    pub actions: RubricActions,
    pub warnings: Vec<Diagnostic>,
    properties: Properties,
    request: &'a Request,
}

impl<'a> Rubric<'a> {
    /// With no model, it asks only about deadlock and ERROR.
    pub fn new(
        model: Option<Model>,
        request: &'a Request,
        may_omit: &[String],
        budget: Budget,
    ) -> Result<Rubric<'a>, Vec<Diagnostic>> {
        let is_given = model.is_some();
        let model = model.unwrap_or_else(|| Model::new("<no rubric>", ""));
        let compiled = model.compile_within(budget);
        let (properties, actions) = contents(&compiled, request, may_omit, is_given, budget)
            .map_err(|failure| errors_of(&model, failure))?;
        let warnings = model.locate(compiled.diagnostics());
        Ok(Rubric { model, compiled, actions, warnings, properties, request })
    }

    /// The rubric's properties see what the target itself hides, as asserts do. No step is one of
    /// its placeholders, or a submission could reset a fluent by doing `never`.
    pub fn view_of(&self, mut system: Target) -> Target {
        for rule in system.network.rules.iter_mut().filter(|it| it.observed_label().is_some()) {
            let is_placeholder = self.actions.placeholders.contains(&rule.label);
            rule.visibility =
                if is_placeholder { Visibility::Internal } else { Visibility::Visible };
        }
        system
    }

    /// The subject's target must be a system alone, and its `compiled` this rubric's.
    pub fn judge(&self, subject: Subject, allowed: Allowed) -> Report {
        let Rubric { model, compiled, request, .. } = self;
        let (mut report, settings) = (Report::default(), subject.settings);
        let mut questions = Questions::new(request, compiled);
        self.properties.judge(subject, model, &questions, &mut report);
        // They are no part of the target, and have their verdicts.
        questions.unmatched.clear();
        // An ERROR of the system ends a run before a property can fail.
        questions.processes.clear();
        questions.shows_all_errors = questions.errors;
        questions.asserts_are_named = true;
        questions.deadlock &= !allowed.deadlock;
        questions.errors &= !allowed.error;

        let scope = AssertScope::knowing(compiled, &self.actions.known, settings.budget);
        let mut checker = TargetChecker::new(model, request, &questions, &scope, settings, report);
        checker.judge(subject, false);
        let mut report = checker.finish();
        // The other warnings are about actions that are missing, which are errors here.
        report
            .diagnostics
            .retain(|it| it.severity() == Severity::Error || it.facts.code == VACUOUS_ASSERT.0);
        report
    }
}

/// Compiles all that is asked, so that a fault in the rubric is never taken for a student's.
fn contents(
    compiled: &tine_compile::Model,
    request: &Request,
    may_omit: &[String],
    is_given: bool,
    budget: Budget,
) -> Result<(Properties, RubricActions), Failure> {
    compiled.validate()?;
    let properties = Properties::new(compiled, budget)?;
    let questions = Questions::new(request, compiled);
    let asserts = questions.asserts.iter().map(|name| compiled.assert(name, budget));
    let asserts = asserts.collect::<Result<Vec<_>, _>>()?;
    let assumptions = compiled.assumptions(budget)?;
    if let Some(assert) = asserts.iter().chain(&assumptions).find(|it| it.reads_states()) {
        return Err(Failure::Model(vec![reads_states(assert)]));
    }
    if let Some(name) = questions.unmatched.iter().find(|name| !properties.has(name)) {
        return Err(Failure::Usage(format!(
            "`{name}` is no assert, progress property or `property` process of the rubric"
        )));
    }
    let asks_nothing = properties.is_empty()
        && compiled.progress().is_empty()
        && compiled.asserts().next().is_none();
    if is_given && asks_nothing {
        return Err(Failure::Usage(
            "the rubric has no assert, progress property or `property` process".to_owned(),
        ));
    }
    let mut actions = RubricActions::default();
    asserts.iter().for_each(|assert| actions.add_assert(assert));
    questions.progress.iter().flatten().for_each(|progress| actions.add_progress(progress));
    properties.add_actions(&questions, &mut actions);
    actions.finish(compiled, &assumptions, may_omit)?;
    Ok((properties, actions))
}

fn reads_states(assert: &Assert) -> tine_syntax::Diagnostic {
    let message = format!("{} reads states, but a rubric sees only actions", assert.title());
    tine_syntax::Diagnostic::error(STATE_IN_RUBRIC, assert.span.clone(), message)
        .help("a submission could give its states any names; use a fluent")
}
