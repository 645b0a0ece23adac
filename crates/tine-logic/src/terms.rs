//! Formulas in negation normal form, shared and simplified.
//!
//! No rewrite here changes the step at which a finite run refutes a safety formula. That is why
//! `X false` stays as it is: a `constraint` must allow the step before the one that refutes it.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use tine_lts::{Label, Limit};

use crate::{Fluent, Formula, Numbering, Proposition, StateCondition};

/// The largest [`Formula::size`] that is translated.
const MAX_SIZE: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(u32);

impl Term {
    pub const TRUE: Term = Term(0);
    pub const FALSE: Term = Term(1);
}

/// The universal operators are `&&` and `[]`, and the existential ones `||` and `<>`. Each rewrite
/// is written once, for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    All,
    Any,
}

impl Side {
    fn dual(self) -> Side {
        if self == Side::All { Side::Any } else { Side::All }
    }

    /// The junction of no terms.
    fn unit(self) -> Term {
        if self == Side::All { Term::TRUE } else { Term::FALSE }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Fluent(usize, bool),
    State(usize, bool),
    Actions(Arc<[Label]>, bool),
    Junction(Side, Vec<Term>),
    Next(Term),
    Until(Term, Term),
    WeakUntil(Term, Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// It has no temporal operator.
    Proposition,
    /// `[]<>p` and `<>[]p`, and their junctions. No finite prefix of a run affects it.
    PrefixIndependent,
    Temporal,
}

#[derive(Debug)]
pub(crate) struct Terms {
    nodes: Numbering<Node>,
    classes: Vec<Class>,
    fluents: Vec<Arc<Fluent>>,
    fluent_numbers: HashMap<String, usize>,
    conditions: Numbering<Arc<StateCondition>>,
}

impl Terms {
    /// The terms, with the formula and its negation among them.
    pub fn of(formula: &Formula) -> Result<(Terms, [Term; 2]), Limit> {
        if formula.size() > MAX_SIZE {
            return Err(Limit::Size(format!("the formula has more than {MAX_SIZE} parts")));
        }
        let mut terms = Terms {
            nodes: Numbering::default(),
            classes: Vec::new(),
            fluents: Vec::new(),
            fluent_numbers: HashMap::default(),
            conditions: Numbering::default(),
        };
        for side in [Side::All, Side::Any] {
            terms.intern(Node::Junction(side, Vec::new()), Class::Proposition);
        }
        let roots = terms.translate(formula);
        Ok((terms, roots))
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.nodes[term.0 as usize]
    }

    pub fn class(&self, term: Term) -> Class {
        self.classes[term.0 as usize]
    }

    /// The operands of a junction of this side. Any other term is its own only operand.
    pub fn operands(&self, side: Side, term: Term) -> Vec<Term> {
        match self.node(term) {
            Node::Junction(own, parts) if *own == side => parts.clone(),
            _ => vec![term],
        }
    }

    /// The `f` of `[]f`, or of `<>f`.
    pub fn under(&self, side: Side, term: Term) -> Option<Term> {
        match (side, self.node(term)) {
            (Side::All, &Node::WeakUntil(inner, Term::FALSE)) => Some(inner),
            (Side::Any, &Node::Until(Term::TRUE, inner)) => Some(inner),
            _ => None,
        }
    }

    /// The proposition under these `[]` and `<>`, outermost first.
    pub fn proposition_under(&self, sides: &[Side], term: Term) -> Option<Term> {
        let inner = sides.iter().try_fold(term, |term, &side| self.under(side, term))?;
        (self.class(inner) == Class::Proposition).then_some(inner)
    }

    pub fn proposition(&self, term: Term) -> Proposition {
        match self.node(term) {
            Node::Fluent(number, value) => {
                Proposition::Fluent(self.fluents[*number].clone(), *value)
            }
            Node::State(number, value) => {
                Proposition::State(self.conditions[*number].clone(), *value)
            }
            Node::Actions(labels, value) => Proposition::Actions(labels.clone(), *value),
            Node::Junction(side, parts) => {
                let parts = parts.iter().map(|&part| self.proposition(part)).collect();
                if *side == Side::All { Proposition::All(parts) } else { Proposition::Any(parts) }
            }
            _ => unreachable!("a proposition has no temporal operator"),
        }
    }

    fn translate(&mut self, formula: &Formula) -> [Term; 2] {
        use Side::{All, Any};
        let parts = formula.parts().into_iter().map(|part| self.translate(part));
        let (yes, no): (Vec<_>, Vec<_>) = parts.map(|[yes, no]| (yes, no)).unzip();
        match formula {
            Formula::Constant(true) => [Term::TRUE, Term::FALSE],
            Formula::Constant(false) => [Term::FALSE, Term::TRUE],
            Formula::Actions(labels) if labels.is_empty() => [Term::FALSE, Term::TRUE],
            Formula::Actions(labels) => {
                let labels: Arc<[Label]> = labels.iter().sorted().dedup().cloned().collect();
                let node = |value| Node::Actions(labels.clone(), value);
                [true, false].map(|value| self.intern(node(value), Class::Proposition))
            }
            Formula::Fluent(fluent) => {
                let number = *self.fluent_numbers.entry(fluent.name.clone()).or_insert_with(|| {
                    self.fluents.push(fluent.clone());
                    self.fluents.len() - 1
                });
                [true, false].map(|on| self.intern(Node::Fluent(number, on), Class::Proposition))
            }
            Formula::State(condition) => match condition.constant() {
                Some(value) => self.translate(&Formula::Constant(value)),
                None => {
                    let number = self.conditions.insert_full(condition.clone()).0;
                    [true, false].map(|on| self.intern(Node::State(number, on), Class::Proposition))
                }
            },
            Formula::Unresolved(..) => unreachable!("a formula is resolved before it is judged"),
            Formula::Instance(..) => [yes[0], no[0]],
            Formula::Not(_) => [no[0], yes[0]],
            Formula::All(_) => [self.junction(All, yes), self.junction(Any, no)],
            Formula::Any(_) => [self.junction(Any, yes), self.junction(All, no)],
            Formula::Implies(..) => {
                [self.junction(Any, [no[0], yes[1]]), self.junction(All, [yes[0], no[1]])]
            }
            Formula::Iff(..) => [(yes[1], no[1]), (no[1], yes[1])].map(|(with, without)| {
                let with = self.junction(All, [yes[0], with]);
                let without = self.junction(All, [no[0], without]);
                self.junction(Any, [with, without])
            }),
            Formula::Next(_) => [self.next(yes[0]), self.next(no[0])],
            Formula::Always(_) => [self.modal(All, yes[0]), self.modal(Any, no[0])],
            Formula::Eventually(_) => [self.modal(Any, yes[0]), self.modal(All, no[0])],
            Formula::Until(..) => {
                let neither = self.junction(All, [no[0], no[1]]);
                [self.until(yes[0], yes[1]), self.weak_until(no[1], neither)]
            }
            Formula::WeakUntil(..) => {
                let neither = self.junction(All, [no[0], no[1]]);
                [self.weak_until(yes[0], yes[1]), self.until(no[1], neither)]
            }
        }
    }

    fn intern(&mut self, node: Node, class: Class) -> Term {
        let (number, fresh) = self.nodes.insert_full(node);
        if fresh {
            self.classes.push(class);
        }
        Term(number as u32)
    }

    pub fn junction(&mut self, side: Side, parts: impl IntoIterator<Item = Term>) -> Term {
        let mut parts: Vec<_> =
            parts.into_iter().flat_map(|part| self.operands(side, part)).collect();
        // `[]p && []q` is `[](p && q)`, and `<>[]p && <>[]q` is `<>[](p && q)`.
        for sides in [&[side][..], &[side.dual(), side]] {
            let inner = |&part: &Term| self.proposition_under(sides, part);
            let alike: Vec<_> = parts.iter().filter_map(inner).collect();
            if alike.len() > 1 {
                parts.retain(|part| inner(part).is_none());
                let merged = self.junction(side, alike);
                parts.push(sides.iter().rfold(merged, |term, &side| self.modal(side, term)));
            }
        }
        self.merge_actions(side, &mut parts);
        if parts.contains(&side.dual().unit()) {
            return side.dual().unit();
        }
        parts.sort_unstable();
        parts.dedup();
        if let [only] = parts[..] {
            return only;
        }
        let class = parts.iter().map(|&part| self.class(part)).all_equal_value();
        self.intern(Node::Junction(side, parts), class.unwrap_or(Class::Temporal))
    }

    /// `a || b` is `{a, b}`, and `!a && !b` is `!{a, b}`. Steps are then of two kinds, and not of
    /// one for each action.
    fn merge_actions(&mut self, side: Side, parts: &mut Vec<Term>) {
        let value = side == Side::Any;
        let set = |part: &Term| match self.node(*part) {
            Node::Actions(labels, own) if *own == value => Some(labels),
            _ => None,
        };
        if parts.iter().filter_map(set).count() > 1 {
            let labels = parts.iter().filter_map(set).flat_map(|labels| labels.iter());
            let merged = Node::Actions(labels.sorted().dedup().cloned().collect(), value);
            parts.retain(|part| set(part).is_none());
            parts.push(self.intern(merged, Class::Proposition));
        }
    }

    /// `[]inner`, or `<>inner`.
    fn modal(&mut self, side: Side, inner: Term) -> Term {
        let constant = inner == Term::TRUE || inner == Term::FALSE;
        if constant
            || self.class(inner) == Class::PrefixIndependent
            || self.under(side, inner).is_some()
        {
            return inner;
        }
        if let (Class::Temporal, Node::Junction(own, parts)) = (self.class(inner), self.node(inner))
        {
            let (own, parts) = (*own, parts.clone());
            if own == side {
                let parts: Vec<_> = parts.into_iter().map(|part| self.modal(side, part)).collect();
                return self.junction(side, parts);
            }
            let (mut independent, rest): (Vec<_>, Vec<_>) =
                parts.into_iter().partition(|&part| self.class(part) == Class::PrefixIndependent);
            if !independent.is_empty() {
                let rest = self.junction(own, rest);
                independent.push(self.modal(side, rest));
                return self.junction(own, independent);
            }
        }
        let is_independent = self.proposition_under(&[side.dual()], inner).is_some();
        let node = match side {
            Side::All => Node::WeakUntil(inner, Term::FALSE),
            Side::Any => Node::Until(Term::TRUE, inner),
        };
        self.intern(node, if is_independent { Class::PrefixIndependent } else { Class::Temporal })
    }

    fn next(&mut self, inner: Term) -> Term {
        if inner == Term::TRUE || self.class(inner) == Class::PrefixIndependent {
            return inner;
        }
        self.intern(Node::Next(inner), Class::Temporal)
    }

    fn until(&mut self, meanwhile: Term, goal: Term) -> Term {
        match (meanwhile, goal) {
            (Term::FALSE, _) | (_, Term::TRUE | Term::FALSE) => goal,
            (Term::TRUE, _) => self.modal(Side::Any, goal),
            _ => self.intern(Node::Until(meanwhile, goal), Class::Temporal),
        }
    }

    fn weak_until(&mut self, meanwhile: Term, goal: Term) -> Term {
        match (meanwhile, goal) {
            (Term::FALSE, _) | (_, Term::TRUE) => goal,
            (Term::TRUE, _) | (_, Term::FALSE) => self.modal(Side::All, meanwhile),
            _ => self.intern(Node::WeakUntil(meanwhile, goal), Class::Temporal),
        }
    }

    /// Numbers the largest propositions in a term.
    pub fn number_propositions(&self, term: Term, numbers: &mut Numbering<Term>) {
        let mut seen = Numbering::from_iter([term]);
        for at in 0.. {
            let Some(&term) = seen.get_index(at) else { break };
            match self.node(term) {
                _ if self.class(term) == Class::Proposition => _ = numbers.insert(term),
                Node::Junction(_, parts) => seen.extend(parts),
                &Node::Until(f, g) | &Node::WeakUntil(f, g) => seen.extend([f, g]),
                &Node::Next(f) => seen.extend([f]),
                Node::Fluent(..) | Node::State(..) | Node::Actions(..) => {}
            }
        }
    }
}
