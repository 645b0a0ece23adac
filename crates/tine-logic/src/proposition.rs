//! Propositions: formulas that are true or false at one position of a run.

use std::sync::Arc;

use tine_lts::{Label, Predicate};

use crate::{Fluent, StateCondition};

/// A formula with no temporal operator, and negation on its atoms alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Proposition {
    /// The fluent has this value.
    Fluent(Arc<Fluent>, bool),
    /// The condition has this value.
    State(Arc<StateCondition>, bool),
    /// This step is one of the actions, which are sorted, or with `false` is none of them.
    Actions(Arc<[Label]>, bool),
    /// True if empty.
    All(Vec<Proposition>),
    /// False if empty.
    Any(Vec<Proposition>),
}

impl Proposition {
    /// Its fluents, state conditions and action sets, in order, repeats included.
    pub fn atoms(&self) -> Vec<&Proposition> {
        match self {
            Proposition::All(terms) | Proposition::Any(terms) => {
                terms.iter().flat_map(Proposition::atoms).collect()
            }
            atom => vec![atom],
        }
    }

    pub fn reads_state(&self) -> bool {
        self.atoms().iter().any(|atom| matches!(atom, Proposition::State(..)))
    }

    pub fn has_action_atoms(&self) -> bool {
        self.atoms().iter().any(|atom| matches!(atom, Proposition::Actions(..)))
    }

    /// The same as a predicate, if all its atoms are state conditions.
    pub fn predicate(&self) -> Option<Predicate> {
        let each =
            |terms: &[Proposition]| terms.iter().map(Proposition::predicate).collect::<Option<_>>();
        match self {
            Proposition::State(condition, true) => Some(condition.predicate.clone()),
            Proposition::State(condition, false) => {
                Some(Predicate::Not(Box::new(condition.predicate.clone())))
            }
            Proposition::All(terms) => each(terms).map(Predicate::All),
            Proposition::Any(terms) => each(terms).map(Predicate::Any),
            Proposition::Fluent(..) | Proposition::Actions(..) => None,
        }
    }

    /// The actions that it and its fluents name, repeats included.
    pub fn labels(&self) -> Vec<&Label> {
        match self {
            Proposition::Fluent(fluent, _) => fluent.on.iter().chain(&fluent.off).collect(),
            Proposition::State(..) => Vec::new(),
            Proposition::Actions(labels, _) => labels.iter().collect(),
            Proposition::All(terms) | Proposition::Any(terms) => {
                terms.iter().flat_map(Proposition::labels).collect()
            }
        }
    }

    /// Whether only one of its own actions can make it true for the first time in a run: it is
    /// false before any step, and has no atom that any other step makes true.
    pub fn needs_an_action(&self) -> bool {
        !self.holds(None, &|fluent| fluent.initially)
            && !self.reads_state()
            && !self.atoms().iter().any(|atom| matches!(atom, Proposition::Actions(_, false)))
    }

    /// Its truth after a step with this label (`None` for tau, and once a run has ended), given
    /// the fluents' values after that step. State conditions have their initial values.
    pub fn holds(&self, label: Option<&Label>, value: &impl Fn(&Fluent) -> bool) -> bool {
        match self {
            Proposition::Fluent(fluent, wanted) => value(fluent) == *wanted,
            Proposition::State(condition, wanted) => condition.initially() == *wanted,
            Proposition::Actions(labels, wanted) => {
                label.is_some_and(|label| labels.binary_search(label).is_ok()) == *wanted
            }
            Proposition::All(terms) => terms.iter().all(|term| term.holds(label, value)),
            Proposition::Any(terms) => terms.iter().any(|term| term.holds(label, value)),
        }
    }
}

impl std::ops::Not for &Proposition {
    type Output = Proposition;

    fn not(self) -> Proposition {
        match self {
            Proposition::Fluent(fluent, value) => Proposition::Fluent(fluent.clone(), !value),
            Proposition::State(condition, value) => Proposition::State(condition.clone(), !value),
            Proposition::Actions(labels, value) => Proposition::Actions(labels.clone(), !value),
            Proposition::All(terms) => Proposition::Any(terms.iter().map(|term| !term).collect()),
            Proposition::Any(terms) => Proposition::All(terms.iter().map(|term| !term).collect()),
        }
    }
}
