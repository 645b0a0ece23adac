//! What is left of a formula after one position: the expansion laws of LTL, on a known letter.

use std::rc::Rc;

use foldhash::HashMap;
use tine_lts::Limit;

use crate::terms::{Class, Node, Side, Term, Terms};
use crate::{Letter, Numbering, Reader};

/// The most ways in which a formula may still come true, after one step.
const MOST_WAYS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Debt {
    /// The term must hold at the next position.
    Owed(Term),
    /// This `U` was put off, which a run must not do for ever.
    Deferred(Term),
}

/// Debts that must all be met, sorted.
pub(crate) type Way = Vec<Debt>;

/// One of these must be taken. They are sorted, and none includes another. With none, it is false.
pub(crate) type Ways = Vec<Way>;

#[derive(Debug)]
pub(crate) struct Unfolder {
    pub terms: Rc<Terms>,
    /// Each proposition's place in a letter.
    propositions: Numbering<Term>,
    known: HashMap<(Term, Letter), Rc<Ways>>,
}

impl Unfolder {
    pub fn new(terms: Rc<Terms>, propositions: Numbering<Term>) -> Unfolder {
        Unfolder { terms, propositions, known: HashMap::default() }
    }

    /// The ways to meet what is owed now.
    pub fn step(&mut self, way: &[Debt], reader: &Reader, letter: Letter) -> Result<Ways, Limit> {
        let mut ways = vec![Vec::new()];
        for debt in way {
            if let &Debt::Owed(term) = debt {
                ways = both(&ways, &self.unfold(term, reader, letter)?)?;
            }
        }
        Ok(ways)
    }

    /// Whether one letter, repeated for ever, meets what is owed. All its positions are alike.
    pub fn is_met_by_repeating(&self, way: &[Debt], reader: &Reader, letter: Letter) -> bool {
        let mut known = HashMap::default();
        way.iter().all(|debt| match *debt {
            Debt::Owed(term) => self.holds_throughout(term, reader.truths(letter), &mut known),
            Debt::Deferred(_) => true,
        })
    }

    fn holds_throughout(
        &self,
        term: Term,
        truths: &[bool],
        known: &mut HashMap<Term, bool>,
    ) -> bool {
        if let Some(&holds) = known.get(&term) {
            return holds;
        }
        let mut inner = |&part: &Term| self.holds_throughout(part, truths, known);
        let holds = match self.terms.node(term) {
            _ if self.terms.class(term) == Class::Proposition => truths[self.place(term)],
            Node::Junction(Side::All, parts) => parts.iter().all(inner),
            Node::Junction(Side::Any, parts) => parts.iter().any(inner),
            Node::Next(goal) | Node::Until(_, goal) => inner(goal),
            Node::WeakUntil(meanwhile, goal) => inner(meanwhile) || inner(goal),
            Node::Fluent(..) | Node::Actions(..) => unreachable!("atoms are propositions"),
        };
        *known.entry(term).or_insert(holds)
    }

    fn place(&self, proposition: Term) -> usize {
        self.propositions.get_index_of(&proposition).expect("every proposition is numbered")
    }

    fn unfold(&mut self, term: Term, reader: &Reader, letter: Letter) -> Result<Rc<Ways>, Limit> {
        if let Some(ways) = self.known.get(&(term, letter)) {
            return Ok(ways.clone());
        }
        let terms = self.terms.clone();
        let ways = match terms.node(term) {
            _ if terms.class(term) == Class::Proposition => {
                if reader.truths(letter)[self.place(term)] { vec![Vec::new()] } else { Vec::new() }
            }
            Node::Junction(Side::All, parts) => {
                let way: Way = parts.iter().copied().map(Debt::Owed).collect();
                self.step(&way, reader, letter)?
            }
            Node::Junction(Side::Any, parts) => {
                let mut ways = Vec::new();
                for &part in parts {
                    ways.extend(self.unfold(part, reader, letter)?.iter().cloned());
                }
                simplest(ways)?
            }
            &Node::Next(inner) => vec![owed(&terms, inner)],
            node @ &(Node::Until(meanwhile, goal) | Node::WeakUntil(meanwhile, goal)) => {
                let mut later = vec![Debt::Owed(term)];
                later.extend(matches!(node, Node::Until(..)).then_some(Debt::Deferred(term)));
                let mut ways = both(&self.unfold(meanwhile, reader, letter)?, &[later])?;
                ways.extend(self.unfold(goal, reader, letter)?.iter().cloned());
                simplest(ways)?
            }
            Node::Fluent(..) | Node::Actions(..) => unreachable!("atoms are propositions"),
        };
        Ok(self.known.entry((term, letter)).or_insert(Rc::new(ways)).clone())
    }
}

/// The way that owes a term, by its conjuncts, so that equal debts look alike.
pub(crate) fn owed(terms: &Terms, term: Term) -> Way {
    match terms.class(term) {
        // Its parts have no place in a letter.
        Class::Proposition if term != Term::TRUE => vec![Debt::Owed(term)],
        _ => terms.operands(Side::All, term).into_iter().map(Debt::Owed).collect(),
    }
}

fn too_many_ways() -> Limit {
    Limit::Size(format!("the formula leaves more than {MOST_WAYS} alternatives open at once"))
}

fn both(left: &[Way], right: &[Way]) -> Result<Ways, Limit> {
    if left.len() * right.len() > MOST_WAYS {
        return Err(too_many_ways());
    }
    let union = |(left, right): (&Way, &Way)| {
        itertools::Itertools::dedup(itertools::merge(left, right)).copied().collect()
    };
    simplest(itertools::iproduct!(left, right).map(union).collect())
}

/// Drops each way that asks for all that another does.
pub(crate) fn simplest(mut ways: Vec<Way>) -> Result<Ways, Limit> {
    ways.sort_unstable_by(|a, b| a.len().cmp(&b.len()).then_with(|| a.cmp(b)));
    ways.dedup();
    if ways.len() > MOST_WAYS {
        return Err(too_many_ways());
    }
    let mut kept: Ways = Vec::with_capacity(ways.len());
    for way in ways {
        let mut shorter = kept.iter().take_while(|other| other.len() < way.len());
        if !shorter.any(|other| other.iter().all(|debt| way.binary_search(debt).is_ok())) {
            kept.push(way);
        }
    }
    Ok(kept)
}
