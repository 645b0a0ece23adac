//! Sets of states, as tests that can be applied to a diagram or be cut down to a window.

use std::collections::BTreeMap;

use itertools::Itertools;
use tine_lts::{Limit, Predicate, RuleId, StateId, StateSet};

use super::window::Levels;
use crate::chains::{Chain, Chains, Link};
use crate::diagrams::Diagrams;
use crate::node::Node;

/// The chains are identities.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Test {
    Has(Chain),
    Lacks(Chain),
    /// A rule of normal priority is offered.
    Preempted,
    All(Vec<Test>),
    Any(Vec<Test>),
}

impl Test {
    pub const TRUE: Test = Test::All(Vec::new());
    pub const FALSE: Test = Test::Any(Vec::new());

    pub fn of(diagrams: &mut Diagrams, set: &StateSet) -> Result<Test, Limit> {
        let rules = match set {
            StateSet::Satisfying(predicate) => {
                return Test::of_predicate(&mut diagrams.chains, predicate, true);
            }
            StateSet::Disabling(rules) => rules,
        };
        let index = diagrams.chains.index;
        let live = rules.iter().filter(|&&rule| !index.parts(rule).is_empty());
        let (low, normal) = live.partition(|&&rule| diagrams.is_low_priority(rule));
        let mut refusing = |rules: Vec<RuleId>| {
            let chains =
                rules.into_iter().map(|rule| diagrams.chains.of(rule, |_, effect| effect.offered));
            let chains: Vec<_> = chains.try_collect()?;
            Ok::<_, Limit>(Test::junction(
                true,
                chains.into_iter().sorted().dedup().map(Test::Lacks),
            ))
        };
        let low = Test::junction(false, [refusing(low)?, Test::Preempted]);
        Ok(Test::junction(true, [refusing(normal)?, low]))
    }

    /// The states in which the predicate has the value `wanted`.
    pub fn of_predicate(
        chains: &mut Chains,
        predicate: &Predicate,
        wanted: bool,
    ) -> Result<Test, Limit> {
        let (is_all, terms) = match predicate {
            Predicate::Not(inner) => return Test::of_predicate(chains, inner, !wanted),
            Predicate::In(..) | Predicate::Among(..) => (true, std::slice::from_ref(predicate)),
            Predicate::All(terms) => (true, &terms[..]),
            Predicate::Any(terms) => (false, &terms[..]),
        };
        // The terms that each read one component become one chain, which costs one pass.
        let (mut local, mut tests) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for term in terms {
            match term.only_component() {
                Some(component) => local.entry(chains.level_of(component)).or_default().push(term),
                None => tests.push(Test::of_predicate(chains, term, wanted)?),
            }
        }
        let is_local = local.len() == 1;
        let mut chain = Chain::END;
        for (level, terms) in local {
            let is_neutral =
                |&value: &StateId| terms.iter().all(|term| term.holds(&|_| value) == is_all);
            let values = (0..chains.width(level) as u32).map(StateId);
            let values = values.filter(|value| is_neutral(value) != (is_local && is_all != wanted));
            let relation = chains.relations.intern(values.map(|value| (value, value)));
            chain = chains.link(Link { level, relation, rest: chain })?;
        }
        if chain != Chain::END {
            tests.push(if is_local || is_all == wanted {
                Test::Has(chain)
            } else {
                Test::Lacks(chain)
            });
        }
        Ok(Test::junction(is_all == wanted, tests))
    }

    /// A conjunction if `is_all`, and otherwise a disjunction, with no constant inside.
    fn junction(is_all: bool, terms: impl IntoIterator<Item = Test>) -> Test {
        let (neutral, decisive) =
            if is_all { (Test::TRUE, Test::FALSE) } else { (Test::FALSE, Test::TRUE) };
        let mut terms = terms.into_iter().filter(|term| *term != neutral).collect_vec();
        match terms.len() {
            _ if terms.contains(&decisive) => decisive,
            1 => terms.remove(0),
            _ if is_all => Test::All(terms),
            _ => Test::Any(terms),
        }
    }

    /// The highest level that it reads.
    pub fn top(&self, chains: &Chains) -> usize {
        match self {
            Test::Has(chain) | Test::Lacks(chain) => chains.top(*chain),
            Test::Preempted => chains.height(),
            Test::All(terms) | Test::Any(terms) => {
                terms.iter().map(|term| term.top(chains)).max().unwrap_or(0)
            }
        }
    }

    /// The members of `set` that pass. The set's level is not below [`Self::top`].
    pub fn apply(&self, diagrams: &mut Diagrams, set: Node) -> Result<Node, Limit> {
        match self {
            _ if set.is_empty() => Ok(set),
            Test::Has(chain) => diagrams.chains.image(&mut diagrams.forest, set, *chain),
            Test::Lacks(chain) => diagrams.chains.blocked(&mut diagrams.forest, set, *chain),
            Test::Preempted => {
                let others = diagrams.unpreempted(set)?;
                diagrams.forest.minus(set, others)
            }
            Test::All(terms) => terms.iter().try_fold(set, |left, term| term.apply(diagrams, left)),
            Test::Any(terms) => terms.iter().try_fold(Node::EMPTY, |all, term| {
                let some = term.apply(diagrams, set)?;
                diagrams.forest.union(all, some)
            }),
        }
    }

    /// A test of a window's levels alone, which the projection of each state that passes passes.
    pub fn cut(&self, chains: &mut Chains, levels: &Levels) -> Result<Test, Limit> {
        Ok(match self {
            Test::Has(chain) => match levels.cut(chains, *chain)? {
                Chain::END => Test::TRUE,
                cut => Test::Has(cut),
            },
            Test::Lacks(chain) if chains.links(*chain).all(|link| levels.has(link.level)) => {
                Test::Lacks(levels.cut(chains, *chain)?)
            }
            Test::Lacks(_) | Test::Preempted => Test::TRUE,
            Test::All(terms) | Test::Any(terms) => {
                let terms: Vec<_> =
                    terms.iter().map(|term| term.cut(chains, levels)).try_collect()?;
                // Sorted, so that equal windows have equal tests.
                let key =
                    |term: &Test| if let Test::Lacks(chain) = term { *chain } else { Chain::END };
                Test::junction(matches!(self, Test::All(_)), terms.into_iter().sorted_by_key(key))
            }
        })
    }
}
