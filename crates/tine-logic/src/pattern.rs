//! The common shapes of a conjunct, which an engine can judge without an automaton.

use tine_lts::Limit;

use crate::terms::{Class, Side, Terms};
use crate::{Formula, Proposition};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// `[]p`. A constant counts as one.
    Invariant(Proposition),
    /// `<>p`.
    Eventually(Proposition),
    /// `[]<>p`.
    Recurs(Proposition),
    /// `<>[]p`.
    Settles(Proposition),
    /// `[](trigger -> <>response)`.
    Responds { trigger: Proposition, response: Proposition },
}

impl Pattern {
    /// The shape that a formula has once simplified, so `exists [i:R] []<>p[i]` is one
    /// [`Pattern::Recurs`]. Split a `forall` first, by [`Formula::conjuncts`].
    pub fn of(formula: &Formula) -> Result<Option<Pattern>, Limit> {
        use Side::{All, Any};
        let (terms, [root, _]) = Terms::of(formula)?;
        let under = |sides: &[Side], term| {
            terms.proposition_under(sides, term).map(|inner| terms.proposition(inner))
        };
        let constant = || under(&[], root).filter(|proposition| proposition.atoms().is_empty());
        let responds = || {
            let parts = terms.operands(Any, terms.under(All, root)?).into_iter();
            let (excuses, rest): (Vec<_>, Vec<_>) =
                parts.partition(|&part| terms.class(part) == Class::Proposition);
            let [promise] = rest[..] else { return None };
            let trigger = excuses.into_iter().map(|excuse| !&terms.proposition(excuse)).collect();
            let response = under(&[Any], promise)?;
            Some(Pattern::Responds { trigger: Proposition::All(trigger), response })
        };
        Ok((under(&[All], root).or_else(constant).map(Pattern::Invariant))
            .or_else(|| under(&[Any], root).map(Pattern::Eventually))
            .or_else(|| under(&[All, Any], root).map(Pattern::Recurs))
            .or_else(|| under(&[Any, All], root).map(Pattern::Settles))
            .or_else(responds))
    }
}
