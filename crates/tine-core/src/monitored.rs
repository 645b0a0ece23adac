//! The parts of a model's asserts that a finite run can refute. `run` and `conform` monitor these.

use std::borrow::Cow;

use itertools::Itertools;
use tine_compile::{Assert, Failure, Precision, Resolution, Target, definition};
use tine_logic::{Conjunct, Formula};
use tine_lts::{Budget, Label, Limit, Network, Role, RuleId};
use tine_syntax::Diagnostic;

use crate::names::{Applicability, AssertScope, unknown};

#[derive(Default)]
pub struct Monitored {
    pub parts: Vec<SafetyPart>,
    /// The asserts that they are parts of.
    pub asserts: Vec<String>,
    /// What is not monitored, and why.
    pub notes: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    /// Errors for the asserts that name unknown actions. They are reported only if the run passes.
    pub unknown_names: Vec<Diagnostic>,
    /// The asserts that read states. They have no parts until the network is known.
    unresolved: Vec<Assert>,
    /// The sorted actions of the target without its `property` processes.
    alphabet: Vec<Label>,
}

#[derive(Clone)]
pub struct SafetyPart {
    pub assert: String,
    /// Such as `i = 2`, or empty.
    pub instance: String,
    pub formula: Formula,
    /// Where the assert is in the model's text.
    pub offset: u32,
}

impl Monitored {
    /// Monitors the asserts that are `asked` for or, with `None`, all that fit the target.
    pub fn new(
        model: &tine_compile::Model,
        target: &Target,
        asked: Option<&[String]>,
        budget: Budget,
    ) -> Result<Monitored, Failure> {
        let declared: Vec<_> = model.asserts().map(|assert| assert.name.clone()).collect();
        let checked = [target.name.clone()];
        let system = match declared.is_empty() {
            true => &target.network,
            false => model.system(target, Precision::Minimised, budget)?,
        };
        let (alphabet, scope) =
            (system.observed_alphabet(), AssertScope::new(model, &checked, budget));
        let (mut monitored, mut liveness) = (Monitored::default(), Vec::new());
        let members = target.network.process_table().members;
        // These are part of the target, so they are monitored whether or not they are named.
        let is_process = |name: &String| {
            let mut properties = members.iter().filter(|it| it.process.role == Role::Property);
            !declared.contains(name) && properties.any(|it| definition(&it.process.name) == name)
        };
        for name in asked.unwrap_or(&declared).iter().filter(|name| !is_process(name)) {
            let assert = model.assert(name, budget)?;
            let (safe, live): (Vec<_>, Vec<_>) =
                assert.formula.conjuncts().into_iter().partition(|part| part.formula.is_safety());
            if safe.is_empty() && !live.is_empty() {
                if asked.is_some() {
                    let message =
                        format!("`{name}` is no safety assert, so no finite run can settle it");
                    return Err(Failure::Usage(message));
                }
                liveness.push(name);
                continue;
            }
            match scope.applicability(&assert, asked.is_some(), target, &alphabet)? {
                Applicability::Elsewhere(note) => monitored.notes.push(note),
                Applicability::Unchecked(warning) => monitored.warnings.push(warning),
                Applicability::Judged(_, warning) => {
                    monitored.warnings.extend(warning);
                    monitored.unknown_names.extend(unknown::in_assert(&assert, &alphabet, &scope)?);
                    if !live.is_empty() {
                        monitored
                            .notes
                            .push(format!("only the safety part of {name} is monitored"));
                    }
                    monitored.asserts.push(assert.name.clone());
                    match assert.reads_states() {
                        true => monitored.unresolved.push(assert),
                        false => monitored.parts.extend(safety_parts(&assert)),
                    }
                }
            }
        }
        if !liveness.is_empty() {
            monitored
                .notes
                .push(format!("no finite run can settle {}", liveness.iter().join(", ")));
        }
        Ok(Monitored { alphabet, ..monitored })
    }

    /// The network on which a run gives these parts the verdicts that a check gives them.
    pub fn network<'t>(
        &self,
        model: &tine_compile::Model,
        target: &'t Target,
        budget: Budget,
    ) -> Result<Cow<'t, Network>, Limit> {
        match self.unresolved.is_empty()
            && self.parts.iter().all(|part| part.formula.ignores_hidden_steps())
        {
            true => Ok(Cow::Borrowed(&target.network)),
            false => model.unminimised(target, budget),
        }
    }

    /// Adds the parts of the asserts that read states, for a run of this network. An assert is left
    /// out if `minimal` has merged the states that it reads.
    pub fn resolve(
        &mut self,
        model: &tine_compile::Model,
        network: &Network,
        budget: Budget,
    ) -> Result<(), Limit> {
        for assert in std::mem::take(&mut self.unresolved) {
            match model.resolve(&assert, network, budget) {
                Ok(Resolution::Resolved(resolved)) => self.parts.extend(safety_parts(&resolved)),
                Err(Failure::Limit(limit)) => return Err(limit),
                _ => {
                    self.asserts.retain(|name| *name != assert.name);
                    self.notes.push(format!(
                        "{} is not monitored: its states are merged here",
                        assert.name
                    ));
                }
            }
        }
        Ok(())
    }

    /// Adds the parts of another, whose asserts were asked for by name.
    pub fn extend(&mut self, other: Monitored) {
        self.parts.extend(other.parts);
        self.unresolved.extend(other.unresolved);
    }

    /// The sorted rules that only `property` processes take part in. Asserts do not see them.
    pub fn outside_the_system(&self, network: &Network) -> Vec<RuleId> {
        let process_table = network.process_table();
        let is_ordinary = |process| process_table.member(process).process.role == Role::Ordinary;
        let is_outside = |&rule: &RuleId| {
            // `minimal` and `deterministic` make one ordinary process of a composite and its
            // properties.
            let label = network.rule(rule).observed_label();
            !process_table.participants(rule).iter().any(|&(process, _)| is_ordinary(process))
                || label.is_some_and(|label| self.alphabet.binary_search(label).is_err())
        };
        let has_system = process_table.ids().any(is_ordinary);
        network.rule_ids().filter(|rule| has_system && is_outside(rule)).collect()
    }
}

fn safety_parts(assert: &Assert) -> impl Iterator<Item = SafetyPart> {
    let conjuncts = assert.formula.including_initial_state().safety_part().conjuncts().into_iter();
    conjuncts.map(|Conjunct { binding, formula }| SafetyPart {
        assert: assert.name.clone(),
        instance: binding,
        formula,
        offset: assert.span.start,
    })
}
