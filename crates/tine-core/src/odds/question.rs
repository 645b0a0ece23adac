//! A request for odds, in the terms of one target's system.

use tine_compile::{DefinitionKind, Failure, Precision, Target};
use tine_logic::FairSet;
use tine_lts::{Budget, Network, RuleId};
use tine_odds::{Objective, Solver};
use tine_report::{Diagnostic, Note, OddsEvent, OddsReport, OddsRequest, listed};
use tine_syntax::Code;

use crate::model::Model;
use crate::names::{Applicability, AssertScope, Pattern, unknown};

const ODDS_UNDER_ASSUMPTION: Code = Code("odds-under-assumption");
const NO_ODDS: Code = Code("no-odds");

pub(super) struct Question<'a> {
    pub model: &'a Model,
    pub compiled: &'a tine_compile::Model,
    pub request: &'a OddsRequest,
    pub target: &'a String,
    pub budget: Budget<'a>,
}

impl Question<'_> {
    /// Explores the system. `None` if it has reported why there is nothing to ask.
    pub fn solver(&self, report: &mut OddsReport) -> Result<Option<Solver>, Failure> {
        let Question { compiled, budget, .. } = *self;
        self.refuse_assumptions()?;
        let target = compiled.target(self.target, budget)?;
        report.diagnostics.extend(self.model.locate(&target.warnings));
        let system = compiled.system(&target, Precision::EveryStep, budget)?;
        let scope = AssertScope::new(compiled, std::slice::from_ref(self.target), budget);
        let objective = match &self.request.event {
            OddsEvent::Reach(label) => self.reach(label, system, report),
            OddsEvent::Assert(name) => Some(self.satisfy(name, &target, system, &scope, report)?),
        };
        let Some(objective) = objective else { return Ok(None) };
        match Solver::new(system, objective, &self.fair_sets(system, &scope)?, budget) {
            Ok(solver) => Ok(Some(solver)),
            Err(tine_odds::Failure::Limit(limit)) => Err(Failure::Limit(limit)),
            Err(tine_odds::Failure::Refused(why)) => {
                Err(Failure::Model(vec![tine_syntax::Diagnostic::error(NO_ODDS, target.span, why)]))
            }
        }
    }

    fn refuse_assumptions(&self) -> Result<(), Failure> {
        let mut definitions = self.compiled.definitions().iter();
        let Some(assumption) = definitions.find(|it| it.kind == DefinitionKind::Assumption) else {
            return Ok(());
        };
        let message = format!("there are no odds under the assumption `{}`", assumption.name);
        let error =
            tine_syntax::Diagnostic::error(ODDS_UNDER_ASSUMPTION, assumption.span.clone(), message)
                .label("it drops runs, and does not say where their probability goes")
                .help("make it the premise of an assert, or restrict the scheduler with `fair`");
        Err(Failure::Model(vec![error]))
    }

    fn reach(&self, label: &str, system: &Network, report: &mut OddsReport) -> Option<Objective> {
        let rules = self.rules_named(label, system, report)?;
        let counted = match &self.request.count {
            Some(label) => self.rules_named(label, system, report)?,
            None => system.rule_ids().collect(),
        };
        Some(Objective::Reach { rules, within: self.request.within, counted })
    }

    fn rules_named(
        &self,
        text: &str,
        system: &Network,
        report: &mut OddsReport,
    ) -> Option<Vec<RuleId>> {
        let rules = rules_named(self.model, self.compiled, self.target, system, text);
        let rules = rules.map_err(|errors| report.diagnostics.extend(errors)).ok()?;
        let (pattern, alphabet) = (Pattern::new(text, self.compiled), system.observed_alphabet());
        if let unmatched @ [_, ..] = &pattern.unmatched(&alphabet)[..] {
            let message = format!("there is no action {}", listed(unmatched, 4));
            if unknown::has_unknown_words(unmatched, &alphabet) {
                report.diagnostics.push(Diagnostic::usage(Some(self.model.name()), message));
                return None;
            }
            report.notes.push(Note::new(self.model.name(), Some(self.target), message));
        }
        Some(rules)
    }

    fn satisfy(
        &self,
        name: &str,
        target: &Target,
        system: &Network,
        scope: &AssertScope,
        report: &mut OddsReport,
    ) -> Result<Objective, Failure> {
        let (assert, alphabet) =
            (self.compiled.assert(name, self.budget)?, system.observed_alphabet());
        refuse(unknown::in_assert(&assert, &alphabet, scope))?;
        let Applicability::Judged(assert, warning) =
            scope.applicability(&assert, true, target, &alphabet)?
        else {
            unreachable!("an assert that is named is never skipped")
        };
        report.diagnostics.extend(self.model.locate(&warning));
        Ok(Objective::Satisfy(assert.formula.including_initial_state()))
    }

    fn fair_sets(&self, system: &Network, scope: &AssertScope) -> Result<Vec<FairSet>, Failure> {
        let mut sets =
            if self.request.is_weakly_fair { FairSet::of_processes(system) } else { Vec::new() };
        let alphabet = system.observed_alphabet();
        for set in self.compiled.fairness() {
            refuse(unknown::in_fair_set(set, &alphabet, scope))?;
        }
        sets.extend(FairSet::declared(self.compiled.fairness(), system));
        Ok(sets)
    }
}

/// The rules of a target's system that a typed label stands for. To match nothing is an error,
/// since a misspelt label would have plausible odds.
pub fn rules_named(
    model: &Model,
    compiled: &tine_compile::Model,
    target: &str,
    system: &Network,
    text: &str,
) -> Result<Vec<RuleId>, Vec<Diagnostic>> {
    let pattern = Pattern::new(text, compiled);
    let is_named =
        |&rule: &RuleId| system.rule(rule).observed_label().is_some_and(|it| pattern.matches(it));
    let rules: Vec<_> = system.rule_ids().filter(is_named).collect();
    if rules.is_empty() {
        let absent = || format!("`{text}` is no action of `{target}`");
        let error =
            Diagnostic::usage(Some(model.name()), pattern.fault.clone().unwrap_or_else(absent));
        return Err(vec![error.with_help(pattern.suggestion(system.observed_alphabet().iter()))]);
    }
    Ok(rules)
}

/// A check excuses an unknown name if it finds a violation. A number has no such excuse.
fn refuse(unknown: unknown::ErrorIfHolds) -> Result<(), Failure> {
    unknown?.map_or(Ok(()), |error| {
        Err(Failure::Model(vec![error.label("the odds would say nothing")]))
    })
}
