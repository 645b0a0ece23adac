//! FLTL formulas as the user wrote them, with quantifiers and references expanded.

use std::sync::Arc;

use tine_lts::Label;

/// True from an action of `on` until one of `off`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fluent {
    /// With its index, if it has one: `EATING.1`. It tells the fluents of a model apart.
    pub name: String,
    pub on: Vec<Label>,
    /// Disjoint from `on`.
    pub off: Vec<Label>,
    pub initially: bool,
}

/// Judged on the steps of a run, taus included. Position 0 is just after the first step.
///
/// Work on a formula recurses, so whoever makes one keeps it within [`Formula::MOST_DEPTH`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// `rigid`.
    Constant(bool),
    Fluent(Arc<Fluent>),
    /// This step is one of these.
    Actions(Vec<Label>),
    Not(Box<Formula>),
    /// `&&` and `forall`.
    All(Vec<Formula>),
    /// `||`, `exists` and a range of fluents.
    Any(Vec<Formula>),
    Implies(Box<Formula>, Box<Formula>),
    Iff(Box<Formula>, Box<Formula>),
    Next(Box<Formula>),
    Always(Box<Formula>),
    Eventually(Box<Formula>),
    Until(Box<Formula>, Box<Formula>),
    WeakUntil(Box<Formula>, Box<Formula>),
    /// One term of a quantifier, with its binding: `i = 2`, or `i = 2, j = 0`. It means the same as
    /// the formula in it.
    Instance(String, Box<Formula>),
}

impl Formula {
    pub const MOST_DEPTH: usize = 256;

    /// Its direct parts, in written order.
    pub fn parts(&self) -> Vec<&Formula> {
        use Formula::*;
        match self {
            Constant(_) | Fluent(_) | Actions(_) => Vec::new(),
            Not(f) | Next(f) | Always(f) | Eventually(f) | Instance(_, f) => vec![f],
            All(terms) | Any(terms) => terms.iter().collect(),
            Implies(f, g) | Iff(f, g) | Until(f, g) | WeakUntil(f, g) => vec![f, g],
        }
    }
}
