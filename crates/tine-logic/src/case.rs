//! The ways in which an endless run can satisfy a formula, each in the form that is cheapest to
//! search for. To break an assert is to satisfy its negation.

use std::rc::Rc;

use tine_lts::Limit;

use crate::terms::{Class, Node, Side, Term, Terms};
use crate::unfold::Unfolder;
use crate::{Buchi, Formula, Guessing, Numbering, Proposition};

/// A run is in this case if it meets both the approach and the condition. They know propositions
/// by their places in `propositions`.
#[derive(Debug)]
pub struct Case {
    pub propositions: Vec<Proposition>,
    pub approach: Approach,
    pub condition: Condition,
    terms: Rc<Terms>,
    places: Numbering<Term>,
    /// The approach as a term.
    root: Term,
}

/// The part of a case to which the start of a run matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approach {
    /// `<>(trigger && []stay)`, or with no trigger `[]stay`.
    Direct { trigger: Option<usize>, stay: usize },
    /// Whatever [`Case::automaton`] accepts.
    Automaton,
}

/// What the positions that a run repeats for ever must be like. However many fairness premises it
/// has, it needs no automaton.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// `[]<>p`.
    Recurs(usize),
    /// `<>[]p`.
    Settles(usize),
    /// True if empty.
    All(Vec<Condition>),
    /// False if empty.
    Any(Vec<Condition>),
}

impl Case {
    /// A run satisfies the formula just when it is in one of these.
    pub fn all_of(formula: &Formula) -> Result<Vec<Case>, Limit> {
        let (mut terms, [root, _]) = Terms::of(formula)?;
        let alternatives = terms.operands(Side::Any, root).into_iter();
        let outlines: Vec<_> = alternatives.map(|term| Outline::of(&mut terms, term)).collect();
        let terms = Rc::new(terms);
        Ok(outlines.into_iter().map(|outline| outline.into_case(&terms)).collect())
    }

    /// It reads the letters of a [`Reader`](crate::Reader) of `propositions`.
    pub fn automaton(&self, guessing: Guessing) -> Buchi {
        debug_assert_eq!(self.approach, Approach::Automaton);
        Buchi::new(Unfolder::new(self.terms.clone(), self.places.clone()), self.root, guessing)
    }
}

/// A case whose propositions are not yet numbered.
struct Outline {
    limit: Term,
    root: Term,
    /// The trigger and what stays true, if the root is that simple.
    direct: Option<(Option<Term>, Term)>,
}

impl Outline {
    fn of(terms: &mut Terms, term: Term) -> Outline {
        let (limit, root) = part_by_class(terms, term, Class::Limit);
        let stay = |terms: &Terms, term| match term {
            Term::TRUE => Some(term),
            _ => terms.proposition_under(&[Side::All], term),
        };
        let direct = match terms.under(Side::Any, root) {
            None => stay(terms, root).map(|stay| (None, stay)),
            Some(inner) => {
                let (trigger, rest) = part_by_class(terms, inner, Class::Proposition);
                stay(terms, rest).map(|stay| (Some(trigger), stay))
            }
        };
        Outline { limit, root, direct }
    }

    fn into_case(self, terms: &Rc<Terms>) -> Case {
        let Outline { limit, root, direct } = self;
        let mut places = Numbering::default();
        let condition = Condition::of(terms, limit, &mut places);
        let approach = match direct {
            Some((trigger, stay)) => {
                let mut place = |term| places.insert_full(term).0;
                Approach::Direct { trigger: trigger.map(&mut place), stay: place(stay) }
            }
            None => {
                terms.number_propositions(root, &mut places);
                Approach::Automaton
            }
        };
        let propositions = places.iter().map(|&term| terms.proposition(term)).collect();
        Case { propositions, approach, condition, terms: terms.clone(), places, root }
    }
}

/// The conjunction of a term's conjuncts of one class, and that of the others.
fn part_by_class(terms: &mut Terms, term: Term, class: Class) -> (Term, Term) {
    let parts = terms.operands(Side::All, term).into_iter();
    let (chosen, rest): (Vec<_>, Vec<_>) = parts.partition(|&part| terms.class(part) == class);
    (terms.junction(Side::All, chosen), terms.junction(Side::All, rest))
}

impl Condition {
    fn of(terms: &Terms, limit: Term, places: &mut Numbering<Term>) -> Condition {
        if let Node::Junction(side, parts) = terms.node(limit) {
            let parts = parts.iter().map(|&part| Condition::of(terms, part, places)).collect();
            return if *side == Side::All { Condition::All(parts) } else { Condition::Any(parts) };
        }
        if let Some(inner) = terms.proposition_under(&[Side::All, Side::Any], limit) {
            return Condition::Recurs(places.insert_full(inner).0);
        }
        let inner = terms.proposition_under(&[Side::Any, Side::All], limit);
        Condition::Settles(places.insert_full(inner.expect("a limit is `[]<>p` or `<>[]p`")).0)
    }

    /// Its truth, given that of each `Recurs` and `Settles` in it.
    pub fn holds(&self, atom: &impl Fn(&Condition) -> bool) -> bool {
        match self {
            Condition::All(parts) => parts.iter().all(|part| part.holds(atom)),
            Condition::Any(parts) => parts.iter().any(|part| part.holds(atom)),
            _ => atom(self),
        }
    }

    /// What is left of it when some atoms are known. Junctions come out flat, and hold no constant.
    pub fn given(&self, atom: &impl Fn(&Condition) -> Option<bool>) -> Condition {
        let (all, parts) = match self {
            Condition::All(parts) => (true, parts),
            Condition::Any(parts) => (false, parts),
            _ => return atom(self).map_or_else(|| self.clone(), Condition::constant),
        };
        let mut kept = Vec::new();
        for part in parts {
            match (all, part.given(atom)) {
                (true, Condition::All(inner)) | (false, Condition::Any(inner)) => {
                    kept.extend(inner)
                }
                (_, decisive) if decisive == Condition::constant(!all) => return decisive,
                (_, part) => kept.push(part),
            }
        }
        match kept.len() {
            1 => kept.remove(0),
            _ if all => Condition::All(kept),
            _ => Condition::Any(kept),
        }
    }

    pub fn constant(value: bool) -> Condition {
        if value { Condition::All(Vec::new()) } else { Condition::Any(Vec::new()) }
    }
}
