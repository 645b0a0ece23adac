//! Fair walks: finding a fair cycle by stepping, with no set of reachable states.
//!
//! In a large system most processes have nothing to do with a violation, and need only be given
//! their turn. So the cycle is put together from short ones through one *home* state. Each is found
//! by a search of a few neighbouring components, and meets a requirement that was unmet. Where no
//! such cycle exists the home state is moved, and the cycles near the change are found again.
//!
//! It can only find violations.

mod local;
mod round_robin;
mod tally;
mod task;

use std::hash::BuildHasher;

use fastrand::Rng;
use foldhash::quality::FixedState;
use itertools::Itertools;
use tine_lts::{
    Assumptions, Budget, ComponentId, CycleGoal, Limit, Meter, Neighbours, Network, Requirement,
    RuleIndex, StateId, Step,
};

use self::local::{LocalEdge, LocalGraph};
use self::tally::{Cycle, Tally};
pub(crate) use self::task::task;
#[cfg(test)]
pub(crate) use self::task::walk_once;
use crate::evidence::Lasso;

/// The windows that are tried for a requirement, and the most states that are searched in each.
const WINDOWS: [(usize, usize); 5] = [(3, 500), (5, 1000), (7, 2000), (11, 4000), (24, 4000)];
/// An attempt is given up when the home state has been moved this often for one requirement.
const MAX_MOVES: usize = 6;

pub(crate) struct FairWalk<'a> {
    index: &'a RuleIndex<'a>,
    neighbours: &'a Neighbours,
    has_random_outcomes: bool,
    tally: Tally<'a>,
    /// The steps from the state in which the walk started to the home state.
    pub path: Vec<Step>,
    focus: Vec<ComponentId>,
    /// The position in [`WINDOWS`] from which moving is preferred to a larger window.
    patience: usize,
    rng: Rng,
    meter: Meter<'a>,
}

/// A random cost for each local state, which equal processes share.
pub(crate) fn price(seed: u64, network: &Network, component: ComponentId, state: StateId) -> u32 {
    FixedState::with_seed(seed).hash_one((network.graph(component).state_count(), state)) as u16
        as u32
}

impl<'a> FairWalk<'a> {
    pub fn new(
        index: &'a RuleIndex<'a>,
        neighbours: &'a Neighbours,
        assumptions: &Assumptions,
        budget: Budget<'a>,
    ) -> Self {
        FairWalk {
            index,
            neighbours,
            has_random_outcomes: assumptions.has_random_outcomes,
            tally: Tally::new(index, &assumptions.requirements),
            path: Vec::new(),
            focus: Vec::new(),
            patience: 0,
            rng: Rng::with_seed(0),
            meter: Meter::new(budget),
        }
    }

    pub fn work(&self) -> u64 {
        self.meter.spent()
    }

    pub fn home(&self) -> &[StateId] {
        self.tally.walker.state()
    }

    pub fn start_at(&mut self, state: &[StateId]) {
        self.path.clear();
        self.tally.start_at(state);
    }

    /// It keeps its home state, and the cycles that suit the new goal. `focus` are the components
    /// that the goal is about. The goal's entry is left to the caller.
    pub fn aim_at(&mut self, goal: &CycleGoal, focus: &[ComponentId]) {
        self.focus = focus.to_vec();
        let nearby = focus.first().map_or(Vec::new(), |&centre| self.window(centre, 16));
        self.tally.aim_at(goal, &nearby);
    }

    /// Tries for about this much work, and returns whether [`Self::lasso`] now meets the goal.
    /// Attempts with different numbers go about it differently.
    pub fn attempt(&mut self, number: u64, work: u64) -> Result<bool, Limit> {
        self.meter.start_turn(work);
        self.patience = [1, 1, 0, 2, 2, 0][number as usize % 6];
        let mut wants_round_robin = number % 2 == 1;
        loop {
            self.meter.charge(1 + std::mem::take(&mut self.tally.walker.work))?;
            let need = self.tally.first_unmet();
            if need.is_none() && self.tally.cycles().next().is_some() {
                return Ok(true);
            }
            if need.is_none_or(|at| !self.tally.needs[at].is_invariant)
                && std::mem::take(&mut wants_round_robin)
            {
                self.round_robin()?;
            } else if self.meter.turn_is_over() || !self.serve(need)? {
                return Ok(false);
            }
        }
    }

    /// `stem` leads to the home state.
    pub fn lasso(&self, stem: Vec<Step>) -> Lasso {
        Lasso::concatenate(stem, self.tally.cycles())
    }

    /// A requirement that its cycles do not meet yet.
    pub fn unmet(&mut self) -> Option<&Requirement> {
        self.tally.first_unmet().map(|at| &self.tally.needs[at].requirement)
    }

    /// Adds a cycle through the home state that another engine has found.
    pub fn add_cycle(&mut self, lasso: Lasso) -> bool {
        self.tally.add(Cycle { lasso, strategy: None })
    }

    fn window(&self, centre: ComponentId, size: usize) -> Vec<ComponentId> {
        self.neighbours.window(centre, size, |it| it.index().abs_diff(centre.index()))
    }

    /// Does something for a need, or with `None` for the need to have a step at all. Returns false
    /// if it can do nothing.
    fn serve(&mut self, need: Option<usize>) -> Result<bool, Limit> {
        let moves = need.map_or(0, |at| self.tally.needs[at].moves);
        let centres = match need {
            Some(at) => {
                let all = &self.tally.needs[at].components;
                all.first()
                    .into_iter()
                    .chain(self.rng.choice(all).filter(|_| all.len() > 4))
                    .copied()
                    .collect_vec()
            }
            None => {
                let enabled = self
                    .tally
                    .walker
                    .enabled()
                    .iter()
                    .map(|&rule| self.index.parts(rule)[0].0)
                    .sorted()
                    .dedup()
                    .collect_vec();
                self.focus
                    .first()
                    .into_iter()
                    .chain(self.rng.choice(&enabled))
                    .copied()
                    .collect_vec()
            }
        };
        for centre in centres.into_iter().filter(|_| moves < MAX_MOVES) {
            let (mut elsewhere, mut last_size) = (None, 0);
            for (position, (size, max_states)) in WINDOWS.into_iter().enumerate() {
                let window = self.window(centre, size);
                if std::mem::replace(&mut last_size, window.len()) == window.len() {
                    break;
                }
                let graph = LocalGraph::explore(
                    self.index,
                    &mut self.tally,
                    window,
                    need,
                    max_states,
                    self.has_random_outcomes,
                    &mut self.meter,
                )?;
                let (near, far) = self.witnesses(&graph, need);
                if !near.is_empty() {
                    return Ok(self
                        .tally
                        .add(graph.cycle_through(&near, self.has_random_outcomes)?));
                }
                let is_invariant = need.is_some_and(|at| self.tally.needs[at].is_invariant);
                let choice = self.rng.usize(..=moves * 2).min(far.len().saturating_sub(1));
                elsewhere = elsewhere.or(far.get(choice).map(|&state| graph.path_to(state)));
                if elsewhere.is_some() && (is_invariant || position >= self.patience + moves) {
                    break;
                }
            }
            if let Some(steps) = elsewhere {
                need.into_iter().for_each(|at| self.tally.needs[at].moves += 1);
                self.move_home(steps);
                return Ok(true);
            }
        }
        // A compassion requirement can still be met by never asking for its response.
        let Some(at) = need.filter(|&at| !self.tally.needs[at].is_invariant) else {
            return Ok(false);
        };
        self.tally.needs[at].moves = 0;
        self.tally.make_invariant(at);
        Ok(!self.tally.needs[at].requirement.persistent.is_plainly_empty())
    }

    /// The edges that would meet the need on a cycle through the home state, and the states to
    /// which the home state could move for its sake, best first.
    fn witnesses(&self, graph: &LocalGraph, need: Option<usize>) -> (Vec<LocalEdge>, Vec<StateId>) {
        let states = |flags: &[bool]| {
            (0..flags.len())
                .filter(|&at| flags[at] && graph.is_allowed[at])
                .map(|at| StateId(at as u32))
                .collect_vec()
        };
        let need = need.map(|at| &self.tally.needs[at]);
        if need.is_some_and(|need| need.is_invariant) {
            return (Vec::new(), states(&graph.is_allowed));
        }
        let is_taken = |edge: &LocalEdge| {
            need.is_none_or(|need| need.requirement.rules.binary_search(&edge.rule).is_ok())
        };
        let meets = |edge: &LocalEdge| is_taken(edge) || graph.is_recurring[edge.target.index()];
        let (mut near, far): (Vec<_>, Vec<_>) =
            graph.recurrent_edges().filter(meets).partition(|edge| graph.is_with_home(edge.source));
        // A cycle on which the process moves is easier to believe, and serves its partners too.
        if near.iter().any(is_taken) {
            near.retain(is_taken);
        }
        (
            near,
            far.into_iter()
                .map(|edge| edge.source)
                .dedup()
                .chain(states(&graph.is_recurring))
                .collect(),
        )
    }

    fn move_home(&mut self, steps: Vec<Step>) {
        steps.iter().for_each(|step| self.tally.walker.take(step));
        let parts = steps.iter().flat_map(|step| &self.index.network.rule(step.rule).parts);
        let mut changed = parts.map(|part| part.component).sorted_unstable().dedup().collect_vec();
        changed.retain(|it| self.tally.home[it.index()] != self.home()[it.index()]);
        self.tally.moved(&changed);
        self.path.extend(steps);
    }
}
