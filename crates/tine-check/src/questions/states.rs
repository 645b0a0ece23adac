//! Safety formulas that read the states of processes. They are not judged on a step into ERROR,
//! which leads to no state.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use tine_explore::Product;
use tine_logic::{Formula, Progression, Proposition};
use tine_lts::{Budget, Edge, Goal, Limit, Network, Predicate, Quiescence, RuleId, StateId, Step};

use crate::answer::{Answer, Verdict};
use crate::evidence::Run;
use crate::observers::Observers;
use crate::portfolio::{Settings, reach};

/// Any engine can judge these. They hold if all the answers do.
pub(super) fn check_invariants(
    network: &Network,
    invariants: &[Proposition],
    optional: &[RuleId],
    settings: Settings,
) -> Vec<Answer<Run>> {
    if invariants.is_empty() {
        return Vec::new();
    }
    let mut observers = Observers::new(network.clone());
    let bad_states = invariants.iter().map(|it| observers.after_step(&!it)).collect();
    let mut goals = vec![Goal::State(Predicate::Any(bad_states))];
    // No action is true once a run has ended, which can break an invariant that names one.
    let bad_endings = invariants
        .iter()
        .filter(|it| it.has_action_atoms())
        .map(|it| observers.when_stuttering(&!it));
    let bad_endings: Vec<_> = bad_endings.filter(|it| *it != Predicate::constant(false)).collect();
    if !bad_endings.is_empty() {
        let endings =
            Quiescence { optional: optional.to_vec(), guard: Predicate::Any(bad_endings) };
        goals.push(Goal::AlarmsOrQuiescence(Vec::new(), endings));
    }
    reach(&observers.network, &goals, settings)
}

/// Any other formula must see each state that a step leads to, so it needs the whole product.
pub(super) fn check_by_progression(
    network: &Network,
    formulas: &[Formula],
    optional: &[RuleId],
    settings: Settings,
) -> Vec<Answer<Run>> {
    if formulas.is_empty() {
        return Vec::new();
    }
    let product =
        settings.permit_all_of(network).and_then(|()| Product::of(network, settings.budget));
    let check = |formula| {
        let product = product.as_ref().map_err(Limit::clone)?;
        let run = shortest_refutation(network, product, formula, optional, settings.budget)?;
        let verdict =
            run.map_or(Verdict::Holds, |steps| Verdict::Violated(Run { steps, shortest: true }));
        Ok::<_, Limit>(Answer::explicit(verdict, product.graph.state_count() as u64))
    };
    formulas.iter().map(|formula| check(formula).unwrap_or_else(Answer::unknown)).collect()
}

/// Searches the pairs of a state and what is left of the formula, which is `None` once it is refuted.
fn shortest_refutation(
    network: &Network,
    product: &Product,
    formula: &Formula,
    optional: &[RuleId],
    budget: Budget,
) -> Result<Option<Vec<Step>>, Limit> {
    let mut progression = Progression::new(formula)?;
    // Each pair, with its parent's number and the edge from there.
    let mut pairs = IndexMap::<_, Option<(usize, Edge)>, RandomState>::default();
    pairs.insert((StateId::INITIAL, Some(StateId::INITIAL)), None);
    let mut at = 0;
    while let Some((&(state, left), _)) = pairs.get_index(at) {
        budget.poll_at(at)?;
        let edges = product.graph.edges(state);
        let may_end =
            || edges.iter().all(|edge| optional.binary_search(&edge.action.into()).is_ok());
        let Some(left) = left.filter(|&left| !may_end() || progression.accepts_ending(left)) else {
            let back = std::iter::successors(pairs[at], |&(parent, _)| pairs[parent]);
            let source = |parent| pairs.get_index(parent).expect("it is a pair").0.0;
            let mut steps: Vec<_> =
                back.map(|(parent, edge)| product.step(network, source(parent), edge)).collect();
            steps.reverse();
            return Ok(Some(steps));
        };
        for &edge in edges.iter().filter(|edge| !edge.target.is_error()) {
            let label = network.rule(edge.action.into()).observed_label();
            let event = progression.event_into(label, &|read| product.local(edge.target, read));
            pairs.entry((edge.target, progression.next(left, event)?)).or_insert(Some((at, edge)));
        }
        at += 1;
    }
    Ok(None)
}
