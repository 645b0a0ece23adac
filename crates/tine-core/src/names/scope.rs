//! Whether an assert is meant for a target. A check and a conformance run use the same rule.

use std::cell::OnceCell;

use itertools::Itertools;
use tine_compile::{Assert, DefinitionKind, Failure, Precision, Resolution, Target};
use tine_lts::{Budget, Label, Limit};
use tine_report::listed;
use tine_syntax::{Code, Diagnostic};

use super::foreign::foreign;

const UNCHECKED_ASSERT: Code = Code("unchecked-assert");

pub enum Applicability {
    /// It is judged, with its conditions resolved for the target's system, and with a warning if it
    /// names actions that the target lacks.
    Judged(Box<Assert>, Option<Diagnostic>),
    /// It is meant for another target that is checked, as this note says.
    Elsewhere(String),
    /// It is meant for a target that is not checked, as this warning says.
    Unchecked(Diagnostic),
}

/// Targets with their sorted alphabets.
type Alphabets = Vec<(String, Vec<Label>)>;

pub struct AssertScope<'a> {
    pub compiled: &'a tine_compile::Model,
    checked: &'a [String],
    /// Those that are known to be spelt right, though no target need have them.
    pub given_actions: &'a [Label],
    budget: Budget<'a>,
    /// The targets that are checked, and then those that would be by default.
    candidates: OnceCell<Result<Alphabets, Limit>>,
    /// The actions of the checked targets and of every process in the file, sorted.
    actions: OnceCell<Result<Vec<Label>, Limit>>,
}

impl<'a> AssertScope<'a> {
    pub fn new(
        compiled: &'a tine_compile::Model,
        checked: &'a [String],
        budget: Budget<'a>,
    ) -> Self {
        AssertScope {
            compiled,
            checked,
            given_actions: &[],
            budget,
            candidates: OnceCell::new(),
            actions: OnceCell::new(),
        }
    }

    /// For a target of another file. No assert is left to one of `compiled`, and none of the sorted
    /// `given_actions` is taken for a misspelling.
    pub fn knowing(
        compiled: &'a tine_compile::Model,
        given_actions: &'a [Label],
        budget: Budget<'a>,
    ) -> Self {
        let candidates = OnceCell::from(Ok(Vec::new()));
        let actions = OnceCell::from(Ok(given_actions.to_vec()));
        AssertScope { compiled, checked: &[], given_actions, budget, candidates, actions }
    }

    /// An assert is skipped only if the target has none of its actions, or none of the processes
    /// that it reads, and another target has some. One that `is_named` was asked for by name, and is
    /// never skipped.
    pub fn applicability(
        &self,
        assert: &Assert,
        is_named: bool,
        target: &Target,
        alphabet: &[Label],
    ) -> Result<Applicability, Failure> {
        let resolved = match self.resolve(assert, target)? {
            Resolution::Resolved(resolved) => Box::new(resolved),
            Resolution::NoSuchProcess(error) => {
                let other =
                    (!is_named).then(|| self.target_with_processes(assert, &target.name)).flatten();
                let other = other.ok_or_else(|| Failure::Model(vec![error]))?;
                return Ok(self.skipped(assert, &target.name, &other, "process that it reads"));
            }
        };
        let labels = assert.formula.alphabet();
        let mut missing = lacking(alphabet, &labels);
        let may_skip = !is_named && !assert.reads_states() && missing.len() == labels.len();
        missing.retain(|label| !is_never(label));
        if missing.is_empty() {
            return Ok(Applicability::Judged(resolved, None));
        }
        Ok(match may_skip.then(|| self.target_with_any(&labels, &target.name)).flatten() {
            None => Applicability::Judged(
                resolved,
                Some(foreign(assert, &target.name, &missing, alphabet)),
            ),
            Some(other) => self.skipped(assert, &target.name, other, &listed(&missing, 3)),
        })
    }

    fn skipped(
        &self,
        assert: &Assert,
        target: &str,
        other: &String,
        lacked: &str,
    ) -> Applicability {
        if self.checked.contains(other) {
            let title = assert.title().replace('`', "");
            return Applicability::Elsewhere(format!(
                "{title} is left to {other}: there is no {lacked} here"
            ));
        }
        let message = format!("{} is not checked", assert.title());
        let help = match assert.reads_states() {
            true => format!("it fits `{other}`"),
            false => format!(
                "it fits `{other}`; `--property {}` has it judged here all the same",
                assert.name
            ),
        };
        let warning = Diagnostic::warning(UNCHECKED_ASSERT, assert.span.clone(), message);
        Applicability::Unchecked(warning.label(format!("`{target}` has no {lacked}")).help(help))
    }

    fn resolve(&self, assert: &Assert, target: &Target) -> Result<Resolution, Failure> {
        if !assert.reads_states() {
            return Ok(Resolution::Resolved(assert.clone()));
        }
        let system = self.compiled.system(target, Precision::EveryStep, self.budget)?;
        self.compiled.resolve(assert, system, self.budget)
    }

    fn target_with_processes(&self, assert: &Assert, own: &str) -> Option<String> {
        self.candidate_names().into_iter().filter(|name| name != own).find(|name| {
            let resolution =
                self.compiled.target(name, self.budget).and_then(|it| self.resolve(assert, &it));
            matches!(resolution, Ok(Resolution::Resolved(_)))
        })
    }

    fn candidate_names(&self) -> Vec<String> {
        let defaults = self.compiled.select(&[]).map_or(Vec::new(), |chosen| chosen.targets);
        self.checked.iter().cloned().chain(defaults).unique().collect()
    }

    /// Every action that an assert could see in some process or composite of the file, sorted.
    pub fn all_actions(&self) -> Result<&[Label], Limit> {
        let actions = self.actions.get_or_init(|| {
            // A constraint has whatever actions its formula names, misspelt or not.
            let processes =
                self.compiled.targets().filter(|it| it.kind != DefinitionKind::Constraint);
            let names = self.checked.iter().chain(processes.map(|it| &it.name)).unique();
            let alphabets = self.compiled.alphabets(names.map(String::as_str), self.budget)?;
            Ok(alphabets.into_iter().flatten().sorted_unstable().dedup().collect())
        });
        actions.as_deref().map_err(Limit::clone)
    }

    fn target_with_any(&self, labels: &[Label], own: &str) -> Option<&String> {
        let candidates = self.candidates.get_or_init(|| {
            let names = self.candidate_names();
            let alphabets =
                self.compiled.alphabets(names.iter().map(String::as_str), self.budget)?;
            Ok(names.into_iter().zip(alphabets).collect())
        });
        let has_any = |(_, all): &&(_, Vec<Label>)| lacking(all, labels).len() < labels.len();
        let mut candidates = candidates.iter().flatten().filter(has_any).map(|(name, _)| name);
        // The assert is still meant for this target if one of its `property` processes has such an
        // action.
        candidates.clone().all(|name| name != own).then(|| candidates.next()).flatten()
    }
}

/// Those of the labels that a sorted alphabet lacks.
pub fn lacking(alphabet: &[Label], labels: &[Label]) -> Vec<Label> {
    labels.iter().filter(|label| alphabet.binary_search(label).is_err()).cloned().collect()
}

/// By convention, the label `never` ends a fluent that is meant never to turn off.
pub fn is_never(label: &str) -> bool {
    label.split('.').any(|segment| segment == "never")
}
