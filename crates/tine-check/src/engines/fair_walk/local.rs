//! The graph of what a window of components can do from the home state, while the rest stand still.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use tine_lts::{ComponentId, Limit, Meter, Rows, RuleId, RuleIndex, SccSearch, StateId, Step};

use super::tally::{Cycle, Extent, Tally};
use crate::evidence::Lasso;

/// The most steps of a strategy that are listed for one cycle.
const MAX_DETOUR_STEPS: usize = 300;

/// States are numbered breadth-first, so the home state is [`StateId::INITIAL`].
pub(super) struct LocalGraph<'a> {
    index: &'a RuleIndex<'a>,
    pub window: Vec<ComponentId>,
    home: Arc<Vec<StateId>>,
    states: IndexSet<Box<[StateId]>, foldhash::fast::FixedState>,
    /// Sorted by source, and then by rule.
    pub edges: Vec<LocalEdge>,
    /// For each state but the first, the edge that found it.
    parents: Vec<usize>,
    /// For each state, whether it keeps every invariant that the window can keep.
    pub is_allowed: Vec<bool>,
    /// For each state, whether it is one of the recurring states of the need in hand.
    pub is_recurring: Vec<bool>,
    /// For each state, a state that stands for its end component.
    pub components: Vec<StateId>,
}

#[derive(Clone, Copy)]
pub(super) struct LocalEdge {
    pub source: StateId,
    pub rule: RuleId,
    pub target: StateId,
    /// It lies in an end component of allowed states and steps.
    pub can_recur: bool,
}

impl<'a> LocalGraph<'a> {
    /// It expands no more states once it has `max_states`.
    pub fn explore(
        index: &'a RuleIndex<'a>,
        tally: &mut Tally,
        window: Vec<ComponentId>,
        need: Option<usize>,
        max_states: usize,
        has_random_outcomes: bool,
        meter: &mut Meter,
    ) -> Result<Self, Limit> {
        let home = tally.home.clone();
        let mut graph = LocalGraph {
            index,
            states: IndexSet::default(),
            window,
            home,
            edges: Vec::new(),
            parents: vec![0],
            is_allowed: Vec::new(),
            is_recurring: Vec::new(),
            components: Vec::new(),
        };
        graph.states.insert(graph.local(&graph.home));
        let mut invariants = tally.readers_of(graph.window.iter().copied());
        // One that is broken already waits for its own turn.
        invariants
            .retain(|&at| tally.needs[at].is_invariant && (need == Some(at) || tally.persists(at)));
        while let Some(state) = graph.states.get_index(graph.is_allowed.len()).cloned() {
            let source = StateId(graph.is_allowed.len() as u32);
            graph
                .window
                .iter()
                .zip(&state)
                .for_each(|(&component, &at)| tally.walker.place(component, at));
            graph.is_allowed.push(invariants.iter().all(|&at| tally.persists(at)));
            graph.is_recurring.push(
                need.is_some_and(|at| {
                    tally.needs[at].requirement.recurring.contains(&tally.walker)
                }),
            );
            if graph.states.len() < max_states {
                let offers = graph
                    .window
                    .iter()
                    .zip(&state)
                    .flat_map(|(&component, &at)| index.offers(component, at));
                for &rule in
                    offers.filter(|&&rule| tally.walker.is_enabled(rule)).sorted_unstable().dedup()
                {
                    graph.add_edges(source, &state, rule, tally.allows(rule), has_random_outcomes);
                    tally.walker.work += 2;
                }
            }
            meter.charge(2 + invariants.len() + std::mem::take(&mut tally.walker.work))?;
        }
        graph
            .window
            .iter()
            .for_each(|&component| tally.walker.place(component, graph.home[component.index()]));
        graph.find_end_components(has_random_outcomes, meter)?;
        Ok(graph)
    }

    fn local(&self, state: &[StateId]) -> Box<[StateId]> {
        self.window.iter().map(|component| state[component.index()]).collect()
    }

    /// Adds the outcomes of an enabled rule that move nothing outside the window.
    fn add_edges(
        &mut self,
        source: StateId,
        state: &[StateId],
        rule: RuleId,
        mut can_recur: bool,
        has_random_outcomes: bool,
    ) {
        let mut targets = vec![Box::<[StateId]>::from(state)];
        for &(part, effect) in self.index.parts(rule) {
            let position = self.window.iter().position(|&it| it == part);
            let at = position.map_or(self.home[part.index()], |position| state[position]);
            let pairs = self.index.pairs_from(effect.forward, at);
            let may_fail = effect.failing.is_some_and(|failing| self.index.applies(failing, at));
            can_recur &=
                !(has_random_outcomes && (may_fail || position.is_none() && pairs.len() > 1));
            match (position, pairs) {
                (None, _) if pairs.contains(&(at, at)) => {}
                (None, _) => return,
                (Some(position), [(_, only)]) => {
                    targets.iter_mut().for_each(|target| target[position] = *only)
                }
                (Some(position), _) => {
                    let moved = |(mut target, &(_, to)): (Box<[StateId]>, &_)| {
                        target[position] = to;
                        target
                    };
                    targets = targets.into_iter().cartesian_product(pairs).map(moved).collect();
                }
            }
        }
        for target in targets {
            let (number, is_new) = self.states.insert_full(target);
            self.parents.extend(is_new.then_some(self.edges.len()));
            self.edges.push(LocalEdge { source, rule, target: StateId(number as u32), can_recur });
        }
    }

    /// De Alfaro's algorithm: drop the moves that can leave their SCC, until none can.
    fn find_end_components(
        &mut self,
        has_random_outcomes: bool,
        meter: &mut Meter,
    ) -> Result<(), Limit> {
        let count = self.states.len();
        // At first the allowed states count as one component.
        self.components = (0..count)
            .map(|at| if self.is_allowed[at] { StateId::ERROR } else { StateId(at as u32) })
            .collect();
        for round in 0.. {
            meter.charge(count + self.edges.len())?;
            let mut has_changed = false;
            for outcomes in self.edges.chunk_by_mut(|a, b| {
                has_random_outcomes && (a.source, a.rule) == (b.source, b.rule)
            }) {
                let stays = |edge: &LocalEdge| {
                    self.is_allowed[edge.source.index()]
                        && self.components[edge.source.index()]
                            == self.components[edge.target.index()]
                };
                if outcomes[0].can_recur && !outcomes.iter().all(stays) {
                    outcomes.iter_mut().for_each(|edge| edge.can_recur = false);
                    has_changed |= outcomes.len() > 1;
                }
            }
            if round > 0 && !has_changed {
                break;
            }
            let rows = Rows::new(
                count,
                self.recurrent_edges().map(|edge| (edge.source, edge.target)).collect(),
            );
            let (states, successors) =
                ((0..count as u32).map(StateId), |state| rows.row(state).iter().copied());
            SccSearch::new(count, meter.budget)?.run(states, successors, meter.budget, |scc| {
                scc.states.iter().for_each(|state| self.components[state.index()] = scc.states[0]);
            })?;
        }
        Ok(())
    }

    pub fn recurrent_edges(&self) -> impl Iterator<Item = LocalEdge> {
        self.edges.iter().copied().filter(|edge| edge.can_recur)
    }

    pub fn is_with_home(&self, state: StateId) -> bool {
        self.components[state.index()] == self.components[0]
    }

    fn step(&self, edge: LocalEdge) -> Step {
        let moves =
            self.window.iter().copied().zip(self.states[edge.target.index()].iter().copied());
        self.index.step(&self.home, edge.rule, &moves.collect_vec())
    }

    /// A shortest path from the home state, by any steps.
    pub fn path_to(&self, state: StateId) -> Vec<Step> {
        let into = |state: StateId| {
            (state != StateId::INITIAL).then(|| self.edges[self.parents[state.index()]])
        };
        let edges = std::iter::successors(into(state), |edge| into(edge.source)).collect_vec();
        edges.into_iter().rev().map(|edge| self.step(edge)).collect()
    }

    /// For each state of the home state's end component, its last edge on a shortest path from
    /// there, or if not `is_outward` its first on one to there.
    fn shortest_paths(&self, is_outward: bool) -> Vec<Option<LocalEdge>> {
        let ends = |edge: &LocalEdge| {
            if is_outward { (edge.source, edge.target) } else { (edge.target, edge.source) }
        };
        let rows = Rows::new(
            self.states.len(),
            self.recurrent_edges().map(|edge| (ends(&edge).0, edge)).collect(),
        );
        let (mut tree, mut queue, mut done) =
            (vec![None; self.states.len()], vec![StateId::INITIAL], 0);
        while let Some(&state) = queue.get(done) {
            done += 1;
            for edge in rows.row(state) {
                let far = ends(edge).1;
                if far != StateId::INITIAL && tree[far.index()].is_none() {
                    tree[far.index()] = Some(*edge);
                    queue.push(far);
                }
            }
        }
        tree
    }

    /// A shortest cycle through the home state and one of these edges of its end component.
    pub fn cycle_through(
        &self,
        wanted: &[LocalEdge],
        has_random_outcomes: bool,
    ) -> Result<Cycle, Limit> {
        let (outward, homeward) = (self.shortest_paths(true), self.shortest_paths(false));
        let way_home = |from: StateId| {
            std::iter::successors(homeward[from.index()], |edge| homeward[edge.target.index()])
        };
        let through = |&edge: &LocalEdge| {
            let out = std::iter::successors(Some(edge), |edge| outward[edge.source.index()])
                .collect_vec();
            out.into_iter().rev().chain(way_home(edge.target)).collect_vec()
        };
        let edges =
            wanted.iter().take(32).map(through).min_by_key(Vec::len).expect("an edge is wanted");
        let mut lasso = Lasso {
            cycle: edges.into_iter().map(|edge| self.step(edge)).collect(),
            ..Lasso::default()
        };
        if has_random_outcomes {
            lasso.add_detours(self.index.network, &self.home, MAX_DETOUR_STEPS, |state| {
                let from = self
                    .states
                    .get_index_of(&self.local(state))
                    .expect("it is in the end component");
                Ok(way_home(StateId(from as u32)).map(|edge| self.step(edge)).collect())
            })?;
        }
        let strategy = (!lasso.detours.is_empty()).then(|| {
            let edges = || self.recurrent_edges().filter(|edge| self.is_with_home(edge.source));
            let states =
                edges().map(|edge| edge.source).dedup().map(|it| self.states[it.index()].clone());
            Extent {
                window: self.window.clone(),
                states: states.collect(),
                rules: edges().map(|edge| edge.rule).unique().collect(),
            }
        });
        Ok(Cycle { lasso, strategy })
    }
}
