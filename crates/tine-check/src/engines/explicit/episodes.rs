//! Rules out a case by looking only at the part of the product that follows its trigger.
//!
//! A run in the case `<>(trigger && []stay)` has a last step, at or before the trigger, that makes
//! one of its literals true. No later step both makes that literal false and breaks `stay`. Call the
//! states that such steps lead through an *episode*. If an episode has no cycle and no state in which
//! a run may end, no run is in the case, under any fairness.
//!
//! Judging a case costs a pass over the whole product, so this pays for a `forall` with many
//! instances, each of which concerns a small part.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use tine_logic::{Case, PrefixCondition, Proposition};
use tine_lts::{Budget, Edge, Graph, Label, Limit, Network, StateId};

/// How many of a case's literals are tried.
const MAX_LITERALS: usize = 2;
/// An episode is given up once it has this share of the transitions, or this many if that is more.
const SHARE_OF_PRODUCT: usize = 64;
const MIN_TRANSITIONS: usize = 256;

pub(crate) struct Episodes<'a> {
    network: &'a Network,
    graph: &'a Graph,
    /// For each label, the states that its steps lead to.
    targets: HashMap<&'a Label, Vec<StateId>>,
}

impl<'a> Episodes<'a> {
    pub fn new(network: &'a Network, graph: &'a Graph, budget: Budget) -> Result<Self, Limit> {
        budget.afford::<[StateId; 2]>(graph.all_edges().len())?;
        let mut by_rule = vec![Vec::new(); network.rules.len()];
        for (round, edge) in graph.all_edges().iter().enumerate() {
            budget.poll_at(round)?;
            by_rule[edge.action.index()].extend(Some(edge.target).filter(|it| !it.is_error()));
        }
        let mut targets = HashMap::<_, Vec<_>>::default();
        for (rule, states) in network.rules.iter().zip(by_rule) {
            if let Some(label) = rule.observed_label() {
                targets.entry(label).or_default().extend(states);
            }
        }
        Ok(Episodes { network, graph, targets })
    }

    /// Whether it is certain that no run is in the case. `may_end` is given a state's edges.
    pub fn rule_out(&self, case: &Case, may_end: impl Fn(&[Edge]) -> bool) -> bool {
        let PrefixCondition::Direct { trigger, stay } = case.prefix else { return false };
        let staying = literals(&case.propositions[stay]);
        let breaks: HashSet<_> = staying.iter().flat_map(|it| falsifiers(it)).collect();
        let triggering = trigger.into_iter().flat_map(|at| literals(&case.propositions[at]));
        let episode = |literal: &'_ Proposition| match literal {
            Proposition::Actions(labels, true) => Some((labels.to_vec(), breaks.clone())),
            Proposition::Fluent(fluent, value) if *value != fluent.initially => {
                let ends = falsifiers(literal).iter().filter_map(|it| breaks.get(it).copied());
                Some((fluent.first_changes().to_vec(), ends.collect()))
            }
            _ => None,
        };
        let mut episodes =
            triggering.chain(staying.iter().copied()).filter_map(episode).take(MAX_LITERALS);
        episodes.any(|(starts, ends)| self.always_ends(&starts, &ends, &may_end))
    }

    /// Whether every run that has one of `starts` goes on to one of `ends`, or into ERROR.
    fn always_ends(
        &self,
        starts: &[Label],
        ends: &HashSet<&Label>,
        may_end: &impl Fn(&[Edge]) -> bool,
    ) -> bool {
        let goes_on = |edge: &&Edge| {
            let label = self.network.rules[edge.action.index()].observed_label();
            !edge.target.is_error() && !label.is_some_and(|label| ends.contains(label))
        };
        let next = |state| self.graph.edges(state).iter().filter(goes_on).map(|edge| edge.target);
        let mut allowance = MIN_TRANSITIONS.max(self.graph.all_edges().len() / SHARE_OF_PRODUCT);

        // For each state of the episode, how many of its steps lead there.
        let mut entries = HashMap::<StateId, usize>::default();
        let firsts = starts.iter().filter_map(|label| self.targets.get(label)).flatten();
        let mut open = firsts.copied().take(allowance + 1).collect_vec();
        let Some(left) = allowance.checked_sub(open.len()) else { return false };
        allowance = left;
        open.retain(|&state| entries.insert(state, 0).is_none());
        while let Some(state) = open.pop() {
            let edges = self.graph.edges(state);
            if edges.len() > allowance || may_end(edges) {
                return false;
            }
            allowance -= edges.len();
            for target in next(state) {
                open.extend((!entries.contains_key(&target)).then_some(target));
                *entries.entry(target).or_default() += 1;
            }
        }

        // It has no cycle if its states can be taken away one by one, each with no step into it.
        open.extend(entries.iter().filter(|(_, count)| **count == 0).map(|(state, _)| *state));
        let mut left = entries.len();
        while let Some(state) = open.pop() {
            left -= 1;
            for target in next(state) {
                let count = entries.get_mut(&target).expect("it is in the episode");
                *count -= 1;
                open.extend((*count == 0).then_some(target));
            }
        }
        left == 0
    }
}

/// Propositions that are true wherever this one is.
fn literals(proposition: &Proposition) -> Vec<&Proposition> {
    match proposition {
        Proposition::All(terms) => terms.iter().collect(),
        other => vec![other],
    }
}

/// Actions after which it is false.
fn falsifiers(literal: &Proposition) -> &[Label] {
    match literal {
        Proposition::Fluent(fluent, true) => &fluent.off,
        Proposition::Fluent(fluent, false) => &fluent.on,
        Proposition::Actions(labels, false) => labels,
        _ => &[],
    }
}
