//! A reference solution, whose traces a submission must have on the reference's alphabet.

use tine_compile::{Failure, Target};
use tine_lts::{Budget, Label, Lts};
use tine_report::{Comparison, Relation};

use crate::compare::compare;
use crate::model::Model;

pub(super) struct Reference {
    /// At least one.
    solutions: Vec<Solution>,
    pub overrides: Vec<(String, String)>,
}

/// One target of the reference.
pub(super) struct Solution {
    name: String,
    /// What results call it: `reference.lts:DINERS`.
    title: String,
    lts: Lts,
    pub allowed: Allowed,
    /// It has priority or `deterministic`, so a submission may too.
    pub is_restricted: bool,
}

/// The faults that the reference has itself, and that a submission is therefore not asked about.
#[derive(Clone, Copy, Default)]
pub(super) struct Allowed {
    pub deadlock: bool,
    pub error: bool,
}

impl Reference {
    pub fn new(model: &Model, asked: &[String], budget: Budget) -> Result<Reference, Failure> {
        let compiled = model.compile_within(budget);
        compiled.validate()?;
        let solution = |name: String| {
            let system = compiled.system_alone(&name, true, budget)?;
            let lts = tine_explore::to_lts(&system.network, budget)?;
            let graph = &lts.graph;
            let is_stuck = |state| graph.edges(state).is_empty() && graph.end() != Some(state);
            let allowed =
                Allowed { deadlock: graph.states().any(is_stuck), error: graph.can_fail() };
            let title = format!("{}:{name}", model.name());
            Ok(Solution { is_restricted: compiled.is_restricted(&name), name, title, lts, allowed })
        };
        let solutions = compiled.select(asked)?.targets.into_iter().map(solution);
        let solutions = solutions.collect::<Result<Vec<_>, Failure>>()?;
        if let Some(empty) = solutions.iter().find(|it| it.lts.alphabet.is_empty()) {
            let name = &empty.name;
            return Err(Failure::Usage(format!("`{name}` has no visible action to compare")));
        }
        Ok(Reference { solutions, overrides: model.overrides.clone() })
    }

    /// If it has several targets, a submission needs one of each name.
    pub fn required_targets(&self) -> Option<Vec<String>> {
        let names = self.solutions.iter().map(|it| it.name.clone());
        (self.solutions.len() > 1).then(|| names.collect())
    }

    pub fn solution_for(&self, target: &str) -> &Solution {
        self.solutions.iter().find(|it| it.name == target).unwrap_or(&self.solutions[0])
    }

    pub fn actions(&self) -> impl Iterator<Item = &Label> {
        self.solutions.iter().flat_map(|it| &it.lts.alphabet)
    }
}

impl Solution {
    pub fn compare(&self, submission: &Model, system: &Target, budget: Budget) -> Comparison {
        let mut network = system.network.clone();
        network.hide(|label| self.lts.alphabet.binary_search(label).is_err());
        let own = tine_explore::to_lts(&network, budget);
        let both = own.as_ref().map(|own| [own, &self.lts]).map_err(Clone::clone);
        compare(submission.name(), [&system.name, &self.title], both, Relation::Traces, budget)
    }
}
