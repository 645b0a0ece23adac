//! Liveness asserts under five kinds of fairness, judged on one shared product.
//!
//! An assert fails if and only if, for one of its conjuncts, some run is in a case of the negation.
//! Such a run either ends, or stays for ever in a fair end component.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use itertools::Itertools;
use tine_explore::Product;
use tine_logic::{AutomatonKind, Case, Conjunct, Fairness, Formula, PrefixCondition};
use tine_lts::{Budget, Limit, Network, StateId};

use super::case_graph::CaseGraph;
use super::end_component::{EndComponent, find_end_component};
use super::episodes::Episodes;
use super::paths;
use super::paths::{CycleFinder, Transition};
use crate::answer::{Answer, Unknown, Verdict};
use crate::evidence::{ActionFairness, Counterexample, Detour, Instances, Lasso, Moves};

/// Judging costs about one pass over the transitions for each case. Up to this much work is
/// negligible.
const CHEAP_WORK: usize = 2_000_000;
/// From this many conjuncts, it pays to index the product for [`Episodes`], if that is small enough.
const MANY_CONJUNCTS: usize = 64;
const MAX_INDEXED_TRANSITIONS: usize = 1 << 22;

/// Answers any number of questions about one network, which has been explored once.
pub struct Liveness<'a> {
    network: &'a Network,
    product: &'a Product,
    fairness: &'a ActionFairness,
    /// For each mode.
    moves: [Moves; Fairness::ALL.len()],
    meets_error: bool,
    budget: Budget<'a>,
}

/// The result of a search in one mode: a run if there is one, or the limit that stopped the search.
type SearchResult = Result<Option<Lasso>, Limit>;

impl<'a> Liveness<'a> {
    pub fn new(
        network: &'a Network,
        product: &'a Product,
        fairness: &'a ActionFairness,
        budget: Budget<'a>,
    ) -> Liveness<'a> {
        let meets_error = network.can_fail() && product.graph.can_fail();
        let moves = Fairness::ALL.map(|mode| Moves::new(network, fairness, mode));
        Liveness { network, product, fairness, moves, meets_error, budget }
    }

    /// One answer for each mode.
    pub fn judge(&self, formula: &Formula, modes: &[Fairness]) -> Vec<Answer<Counterexample>> {
        let conjuncts = formula.conjuncts();
        let judges_all = self.is_cheap(formula);
        let graph = &self.product.graph;
        let is_indexed =
            conjuncts.len() >= MANY_CONJUNCTS && graph.all_edges().len() <= MAX_INDEXED_TRANSITIONS;
        let episodes =
            is_indexed.then(|| Episodes::new(self.network, graph, self.budget).ok()).flatten();
        let mut verdicts = vec![Verdict::Holds; modes.len()];
        let mut fails = vec![vec![None; conjuncts.len()]; modes.len()];
        for (number, conjunct) in conjuncts.iter().enumerate() {
            let is_open = |at: &usize| {
                verdicts[*at].evidence().is_none() || judges_all && !conjunct.binding.is_empty()
            };
            let open = (0..modes.len()).filter(is_open).collect_vec();
            let open_modes = open.iter().map(|&at| modes[at]).collect_vec();
            let findings = self.find(&!conjunct.formula.clone(), &open_modes, episodes.as_ref());
            for (at, finding) in open.into_iter().zip(findings) {
                fails[at][number] = finding.as_ref().ok().map(Option::is_some);
                verdicts[at] = match finding {
                    _ if verdicts[at].evidence().is_some() => continue,
                    Ok(None) => continue,
                    Ok(Some(lasso)) => Verdict::Violated(Counterexample {
                        conjunct: conjunct.clone(),
                        lasso,
                        instances: Instances::default(),
                    }),
                    Err(limit) => Verdict::Unknown(limit.into()),
                };
            }
        }
        for (verdict, fails) in verdicts.iter_mut().zip(fails) {
            if let Verdict::Violated(found) = verdict {
                found.instances = Instances::of(conjuncts.iter().zip(fails));
            }
        }
        let verified = |(verdict, &mode)| {
            self.answer(verdict).verified(|found: &Counterexample| {
                found.lasso.is_fair_witness_of(
                    &!found.conjunct.formula.clone(),
                    self.network,
                    self.fairness,
                    mode,
                )
            })
        };
        verdicts.into_iter().zip(modes).map(verified).collect()
    }

    /// Searches for a fair run that satisfies the formula. The verdict is `Holds` if there is none.
    pub fn witness(&self, formula: &Formula, mode: Fairness) -> Answer<Lasso> {
        let verdict = match self.find(formula, &[mode], None).remove(0) {
            Ok(found) => found.map_or(Verdict::Holds, Verdict::Violated),
            Err(limit) => Verdict::Unknown(limit.into()),
        };
        self.answer(verdict)
            .verified(|it| it.is_fair_witness_of(formula, self.network, self.fairness, mode))
    }

    fn answer<E>(&self, verdict: Verdict<E>) -> Answer<E> {
        let verdict = match verdict {
            Verdict::Holds if self.meets_error => Verdict::Unknown(Unknown::ErrorIsReachable),
            other => other,
        };
        Answer::explicit(verdict, self.product.graph.state_count() as u64)
    }

    /// Whether the formula can be judged in every mode at negligible cost.
    pub fn is_cheap(&self, formula: &Formula) -> bool {
        let conjuncts = formula.conjuncts();
        let is_direct = |conjunct: Conjunct| {
            Case::all_of(&!conjunct.formula).is_ok_and(|cases| {
                cases.iter().all(|case| case.prefix != PrefixCondition::Automaton)
            })
        };
        let work = self.product.graph.all_edges().len().saturating_mul(formula.size());
        work <= CHEAP_WORK && conjuncts.into_iter().all(is_direct)
    }

    /// For each mode, a run that satisfies the formula.
    fn find(
        &self,
        formula: &Formula,
        modes: &[Fairness],
        episodes: Option<&Episodes>,
    ) -> Vec<SearchResult> {
        let mut findings = vec![Ok(None); modes.len()];
        let cases = match Case::all_of(formula) {
            Ok(cases) => cases,
            Err(limit) => return vec![Err(limit); modes.len()],
        };
        // With no budget left, the full search is the one that reports it.
        let is_ruled_out = |case: &&Case| {
            episodes.is_some_and(|it| {
                self.budget.poll().is_ok()
                    && it.rule_out(case, |edges| self.moves[0].may_end(edges))
            })
        };
        for case in cases.iter().filter(|case| !is_ruled_out(case)) {
            // The modes in which no run is in this case, so that the modes that they imply need no
            // search.
            let mut empty: Vec<Fairness> = Vec::new();
            let mut prepared: Option<(AutomatonKind, Result<PreparedCase, Limit>)> = None;
            for (&mode, finding) in modes.iter().zip(&mut findings).sorted_by_key(|pair| pair.0) {
                if matches!(finding, Ok(Some(_))) || empty.iter().any(|done| done.implies(mode)) {
                    continue;
                }
                let kind =
                    match case.prefix == PrefixCondition::Automaton && mode.has_random_outcomes() {
                        true => AutomatonKind::LimitDeterministic,
                        false => AutomatonKind::Nondeterministic,
                    };
                prepared.take_if(|(built_for, _)| *built_for != kind);
                let (_, prepared) =
                    prepared.get_or_insert_with(|| (kind, self.prepare(case, kind)));
                match prepared
                    .as_ref()
                    .map_err(Limit::clone)
                    .and_then(|prepared| self.run_in(prepared, mode))
                {
                    Ok(None) => empty.push(mode),
                    found => *finding = found,
                }
            }
        }
        findings
    }

    fn prepare(&self, case: &Case, kind: AutomatonKind) -> Result<PreparedCase<'a>, Limit> {
        self.budget.poll()?;
        let case_graph = CaseGraph::new(self.network, self.product, case, kind, self.budget)?;
        let triggered = case_graph.triggered_states(self.budget)?;
        let can_end = case_graph
            .graph
            .states()
            .any(|state| self.ends_in_case(&case_graph, state, triggered.contains(state.index())));
        Ok(PreparedCase { case_graph, triggered, can_end })
    }

    #[inline]
    fn ends_in_case(&self, case_graph: &CaseGraph, state: StateId, triggered: bool) -> bool {
        self.moves[0].may_end(case_graph.graph.edges(state))
            && case_graph.accepts_ending(state, triggered)
    }

    fn run_in(
        &self,
        PreparedCase { case_graph, triggered, can_end }: &PreparedCase,
        mode: Fairness,
    ) -> SearchResult {
        // A run that ends is fair in every mode, and the simplest to explain.
        if *can_end {
            let is_end = |state, triggered| self.ends_in_case(case_graph, state, triggered);
            let stem = self.steps(case_graph, &paths::stem(case_graph, is_end, self.budget)?);
            return Ok(Some(Lasso { stem, ..Lasso::default() }));
        }
        let end_component = find_end_component(
            case_graph,
            triggered,
            &self.moves[mode as usize],
            mode,
            self.budget,
        )?;
        end_component.map(|end_component| self.lasso(case_graph, &end_component, mode)).transpose()
    }

    fn lasso(
        &self,
        case_graph: &CaseGraph,
        end_component: &EndComponent,
        mode: Fairness,
    ) -> Result<Lasso, Limit> {
        let mut finder = CycleFinder::new(
            case_graph,
            end_component,
            &self.moves[mode as usize],
            mode,
            self.budget,
        );
        let mut cycle = finder.cycle()?;
        let positions: HashMap<_, _> =
            cycle.iter().enumerate().map(|(at, transition)| (transition.0, at)).collect();
        let is_on_cycle = |state, triggered| triggered && positions.contains_key(&state);
        let stem = paths::stem(case_graph, is_on_cycle, self.budget)?;
        cycle
            .rotate_left(positions[&stem.last().map_or(StateId::INITIAL, |(_, edge)| edge.target)]);

        let (stem, steps) = (self.steps(case_graph, &stem), self.steps(case_graph, &cycle));
        let mut lasso = Lasso { stem, cycle: steps, ..Lasso::default() };
        if mode == Fairness::Probabilistic {
            let (paths_back, is_whole) = finder.return_paths(&cycle)?;
            let detour = |path: paths::ReturnPath| Detour {
                coin: lasso.stem.len() + path.coin,
                steps: self.steps(case_graph, &path.transitions),
                rejoins: lasso.stem.len() + path.rejoins,
            };
            lasso.detours = paths_back.into_iter().map(detour).collect();
            lasso.has_more_detours = !is_whole;
        } else if mode == Fairness::Choice {
            let edges =
                end_component.states.iter().flat_map(|&state| case_graph.graph.edges(state));
            let rules: FixedBitSet = edges.map(|edge| edge.action.index()).collect();
            let labels = rules.ones().filter_map(|rule| self.network.rules[rule].observed_label());
            lasso.recurring = labels.sorted_unstable().dedup().cloned().collect();
        }
        Ok(lasso)
    }

    fn steps(&self, case_graph: &CaseGraph, transitions: &[Transition]) -> Vec<tine_lts::Step> {
        transitions
            .iter()
            .map(|&(source, edge)| case_graph.step(self.network, source, edge))
            .collect()
    }
}

/// What the modes share in the search for one case.
struct PreparedCase<'a> {
    case_graph: CaseGraph<'a>,
    triggered: FixedBitSet,
    /// Some run that ends is in the case.
    can_end: bool,
}
