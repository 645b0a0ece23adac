//! The shapes of a conjunct that matter to the checker: invariants, triggers and premises.

use tine_lts::Limit;

use crate::terms::{Class, Side, Terms};
use crate::{Formula, Proposition};

impl Formula {
    /// The `p` of `[]p`, if that is what the formula simplifies to. A constant counts as one.
    /// Split a `forall` first, by [`Formula::conjuncts`].
    pub fn invariant(&self) -> Result<Option<Proposition>, Limit> {
        let (terms, [root, _]) = Terms::of(self)?;
        let under = |sides| terms.proposition_under(sides, root).map(|it| terms.proposition(it));
        let constant = || under(&[]).filter(|proposition| proposition.atoms().is_empty());
        Ok(under(&[Side::All]).or_else(constant))
    }

    /// As [`Self::invariant`], but one that reads states must hold in the initial state. Under `X`
    /// it need not, and a search of states would then refute it wrongly.
    pub fn invariant_from_the_start(&self) -> Result<Option<Proposition>, Limit> {
        let holds_initially = |it: &Proposition| it.holds(None, &|fluent| fluent.initially);
        Ok(self.invariant()?.filter(|it| !it.reads_state() || holds_initially(it)))
    }

    /// Whether it is a safety formula that no hidden step, and no ending, can be the first to
    /// refute. Two systems with the same visible traces then give it the same verdict.
    pub fn ignores_hidden_steps(&self) -> bool {
        let ignores = |formula: &Formula| {
            let always = formula.invariant().ok().flatten();
            always.is_some_and(|always| (!&always).needs_an_action())
        };
        !self.reads_state() && self.conjuncts().iter().all(|conjunct| ignores(&conjunct.formula))
    }

    /// The `p` of `[](p -> f)`, as it is written, if it has no temporal operator. In
    /// `[](!p || <>q)` it is `p` too.
    pub fn trigger(&self) -> Option<Formula> {
        let Formula::Always(body) = self.unwrapped() else { return None };
        match body.unwrapped() {
            Formula::Implies(trigger, rest) if trigger.is_proposition() => {
                let (mut triggers, mut rest) = (vec![(**trigger).clone()], &**rest);
                while let Some((next, more)) =
                    rest.implication().filter(|(it, _)| it.is_proposition())
                {
                    triggers.push(next.clone());
                    rest = more;
                }
                Some(if triggers.len() == 1 { triggers.remove(0) } else { Formula::All(triggers) })
            }
            Formula::Any(terms) if !body.is_proposition() => {
                let propositions = terms.iter().filter(|term| term.is_proposition());
                let triggers: Vec<_> =
                    propositions.map(|proposition| !proposition.clone()).collect();
                (!triggers.is_empty()).then_some(Formula::All(triggers))
            }
            _ => None,
        }
    }

    /// The two sides of `premise -> conclusion`.
    pub fn implication(&self) -> Option<(&Formula, &Formula)> {
        match self.unwrapped() {
            Formula::Implies(premise, conclusion) => Some((premise, conclusion)),
            _ => None,
        }
    }

    /// The formula as a proposition, if it simplifies to one.
    pub fn proposition(&self) -> Option<Proposition> {
        let (terms, [root, _]) = Terms::of(self).ok()?;
        (terms.class(root) == Class::Proposition).then(|| terms.proposition(root))
    }

    /// Whether it is written with no temporal operator.
    pub fn is_proposition(&self) -> bool {
        use Formula::*;
        !matches!(self, Next(_) | Always(_) | Eventually(_) | Until(..) | WeakUntil(..))
            && self.parts().into_iter().all(Formula::is_proposition)
    }

    /// Strips the enclosing quantifiers and junctions that have only one term.
    fn unwrapped(&self) -> &Formula {
        match self {
            Formula::Instance(_, inner) => inner.unwrapped(),
            Formula::All(terms) | Formula::Any(terms) if terms.len() == 1 => terms[0].unwrapped(),
            _ => self,
        }
    }
}
