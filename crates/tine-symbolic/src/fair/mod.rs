//! Is there a fair cycle that meets a [`CycleGoal`]?
//!
//! A search starts from all reachable states and all moves, and rules out what no such cycle can
//! have. There are three means, of which the caller chooses and interleaves any:
//!
//! - *Windows* run the fixpoint on a few neighbouring components at a time. They are fast, and
//!   settle most goals that have no cycle.
//! - A *lemma* is a goal that was shown to have no cycle. Every fair cycle must then leave it, which
//!   makes the proof of the next goal local.
//! - The *global fixpoint* is slow but complete. If anything is left, it yields a cycle.

mod component;
mod fixpoint;
mod propagate;
mod prune;
mod test;
mod window;

use std::rc::Rc;

use itertools::Itertools;
use tine_lts::{Assumptions, ComponentId, CycleGoal, Limit, Neighbours, Requirement, StateId};

use self::fixpoint::{Candidates, Obligation};
use self::propagate::{Propagation, WindowCache};
use self::test::Test;
use crate::chains::{Chain, Direction, Link};
use crate::diagrams::Move;
use crate::forest::Forest;
use crate::node::Node;
use crate::saturate::Halt;
use crate::space::{Region, StateSpace};

/// The most components in a window.
pub const MAX_WINDOW: usize = 16;

/// The searches for cycles under one set of assumptions.
pub struct FairCycles<'s, 'a> {
    pub space: &'s mut StateSpace<'a>,
    neighbours: &'s Neighbours,
    /// One for each rule.
    moves: Vec<Move>,
    widths: Rc<[usize]>,
    has_random_outcomes: bool,
    is_unfair: bool,
    /// For each level, the assumptions and lemmas that are most about it.
    obligations: Vec<Vec<Rc<Obligation>>>,
    cache: WindowCache,
}

/// The state of the search for one goal.
pub struct CycleSearch {
    candidates: Candidates,
    stay: Test,
    /// Whether `stay` has been applied to the candidate states.
    is_confined: bool,
    /// The goal's own, each with the level that it is most about.
    obligations: Vec<(usize, Rc<Obligation>)>,
    /// The levels that the goal is about.
    focus: Vec<usize>,
    windows: Propagation,
    /// In the global fixpoint: a level, and the candidates for a cycle on which it moves.
    moving: Option<(usize, Candidates)>,
}

impl CycleSearch {
    /// Whether it is certain that there is no cycle.
    pub fn is_empty(&self) -> bool {
        self.candidates.is_empty()
    }

    fn rule_out(&mut self, forest: &Forest) {
        self.candidates.states = Region::of(forest, Node::EMPTY);
    }
}

impl<'s, 'a> FairCycles<'s, 'a> {
    pub fn new(
        space: &'s mut StateSpace<'a>,
        neighbours: &'s Neighbours,
        assumptions: &Assumptions,
    ) -> Result<Self, Limit> {
        let widths: Rc<[usize]> = space.diagrams.chains.widths().into();
        let widest = widths.iter().copied().max().unwrap_or(0);
        space.diagrams.open.iter_mut().take(MAX_WINDOW + 1).for_each(|open| open.widen(widest));
        let mut cycles = FairCycles {
            moves: space.moves.clone(),
            space,
            neighbours,
            has_random_outcomes: assumptions.has_random_outcomes,
            is_unfair: assumptions.requirements.is_empty(),
            obligations: vec![Vec::new(); widths.len()],
            widths,
            cache: WindowCache::default(),
        };
        if assumptions.has_random_outcomes {
            cycles.drop_moves_that_may_fail()?;
        }
        assumptions.requirements.iter().try_for_each(|it| cycles.assume(it))?;
        Ok(cycles)
    }

    /// Adds a requirement that every cycle from now on must meet: a lemma, if all fair ones do.
    pub fn assume(&mut self, requirement: &Requirement) -> Result<(), Limit> {
        let (level, obligation) = self.obligation(requirement)?;
        self.obligations[level].push(obligation);
        Ok(())
    }

    /// `focus` are the components that the goal is about, where the windows start.
    pub fn start(&mut self, goal: &CycleGoal, focus: &[ComponentId]) -> Result<CycleSearch, Limit> {
        let states = match self.space.entered(goal.entry.as_ref())? {
            all if all == self.space.reachable.set => self.space.reachable.clone(),
            entered => Region::of(&self.space.diagrams.forest, entered),
        };
        let mut moves = self.moves.clone();
        goal.stay.forbidden.iter().for_each(|rule| moves[rule.index()].chain = Chain::END);
        let chains = &mut self.space.diagrams.chains;
        let focus = focus.iter().map(|&component| chains.level_of(component)).collect_vec();
        Ok(CycleSearch {
            candidates: Candidates {
                states,
                moves,
                widths: self.widths.clone(),
                has_random_outcomes: self.has_random_outcomes,
            },
            stay: Test::of_predicate(chains, &goal.stay.target, true)?,
            is_confined: false,
            obligations: goal.requirements.iter().map(|it| self.obligation(it)).try_collect()?,
            windows: Propagation::new(0, []),
            focus,
            moving: None,
        })
    }

    /// Narrows the search by windows of this size, for about this much work. Returns whether they
    /// can do no more.
    pub fn narrow_by_windows(
        &mut self,
        search: &mut CycleSearch,
        size: usize,
        work: u64,
    ) -> Result<bool, Limit> {
        if search.windows.size != size {
            if search.windows.size > 0 {
                self.synchronise(search)?;
            }
            search.windows = Propagation::new(size, search.focus.iter().copied());
        }
        self.for_a_turn(search, work, |cycles, search| {
            while !search.is_empty() {
                cycles.propagate(search)?;
                if search.is_empty() || !cycles.start_round(search)? {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Runs the global fixpoint for about this much work, and returns whether it has finished. If
    /// the search is then not empty, [`Self::keep_one_component`] may be called.
    pub fn narrow_globally(&mut self, search: &mut CycleSearch, work: u64) -> Result<bool, Limit> {
        self.synchronise(search)?;
        let own = search.obligations.iter().map(|(_, it)| it.clone());
        let distance = |level: &usize| level.abs_diff(search.focus.first().copied().unwrap_or(0));
        let levels = (0..self.obligations.len()).sorted_by_key(distance).collect_vec();
        let obligations = own
            .chain(levels.iter().flat_map(|&level| self.obligations[level].iter().cloned()))
            .collect_vec();
        self.for_a_turn(search, work, |cycles, search| {
            let diagrams = &mut cycles.space.diagrams;
            if search.moving.is_none() {
                if cycles.has_random_outcomes {
                    search.candidates.trim(diagrams)?;
                }
                search.candidates.emerson_lei(diagrams, &obligations, &[Direction::Backward])?;
            }
            // The obligations may be met by standing still, and a cycle needs a step. So each
            // component in turn is made to move, and is frozen if it cannot.
            while !search.is_empty() {
                let (level, narrower) = search.moving.get_or_insert_with(|| {
                    let links = search
                        .candidates
                        .moves
                        .iter()
                        .flat_map(|each| diagrams.chains.links(each.chain));
                    let nearest = links
                        .map(|link| link.level)
                        .min_by_key(|level| levels.iter().position(|it| it == level));
                    (nearest.expect("a move is left"), search.candidates.clone())
                });
                let moving = Rc::new(search.candidates.moving(diagrams, *level));
                narrower.emerson_lei(
                    diagrams,
                    &[std::slice::from_ref(&moving), &obligations].concat(),
                    &[Direction::Backward],
                )?;
                let (_, narrower) = search.moving.take().expect("it was just used");
                if !narrower.is_empty() {
                    search.candidates = narrower;
                    break;
                }
                moving.moves.iter().for_each(|&at| search.candidates.moves[at].chain = Chain::END);
                search.candidates.prune(diagrams)?;
            }
            Ok(())
        })
    }

    /// A candidate state, unless none is left. With no `price` for the values of each component it
    /// is one near the initial state, and otherwise the cheapest.
    pub fn sample(
        &mut self,
        search: &mut CycleSearch,
        price: Option<&dyn Fn(ComponentId, StateId) -> u32>,
    ) -> Result<Option<Vec<StateId>>, Limit> {
        let diagrams = &mut self.space.diagrams;
        let all = search.candidates.states.set;
        let set = if search.is_confined { all } else { search.stay.apply(diagrams, all)? };
        if set.is_empty() {
            return Ok(None);
        }
        let point = match price {
            Some(price) => diagrams
                .forest
                .cheapest(set, |level, value| price(diagrams.chains.component_at(level), value))?,
            None => self.space.nearest(set)?,
        };
        Ok(Some(self.space.diagrams.state_of(point)))
    }

    /// Returns whether `task` finished. It is called again after each collection that it halts for.
    fn for_a_turn(
        &mut self,
        search: &mut CycleSearch,
        work: u64,
        mut task: impl FnMut(&mut Self, &mut CycleSearch) -> Result<(), Halt>,
    ) -> Result<bool, Limit> {
        self.space.diagrams.forest.meter.start_turn(work);
        let result = loop {
            self.collect_if_needed(search)?;
            match task(self, search) {
                Ok(()) => break Ok(true),
                Err(Halt::Limit(limit)) => break Err(*limit),
                Err(Halt::TurnIsOver) => self.space.diagrams.abandon(),
            }
            if self.space.diagrams.forest.meter.turn_is_over() {
                break Ok(false);
            }
        };
        self.space.diagrams.forest.meter.start_turn(u64::MAX);
        result
    }

    fn collect_if_needed(&mut self, search: &CycleSearch) -> Result<(), Limit> {
        if !self.space.diagrams.forest.needs_collection() {
            return Ok(());
        }
        self.cache.forget_nodes();
        let all = search.moving.iter().map(|(_, narrower)| narrower).chain([&search.candidates]);
        self.space.collect_if_needed(all.map(|it| it.states.set).chain(search.windows.nodes()))
    }

    /// With the level that it is most about, or 0 if it is about none.
    fn obligation(&mut self, requirement: &Requirement) -> Result<(usize, Rc<Obligation>), Limit> {
        let diagrams = &mut self.space.diagrams;
        let level = requirement
            .components(diagrams.chains.index)
            .first()
            .map_or(0, |&it| diagrams.chains.level_of(it));
        Ok((level, Rc::new(Obligation::of(diagrams, requirement)?)))
    }

    /// A random move that is repeated in a state where it can lead into ERROR does so in the end.
    fn drop_moves_that_may_fail(&mut self) -> Result<(), Limit> {
        let chains = &mut self.space.diagrams.chains;
        for each in &mut self.moves {
            let mut links = chains.links(each.chain).collect_vec();
            for (part, effect) in chains.index.parts(each.rule) {
                let Some(failing) = effect.failing else { continue };
                let link = links
                    .iter_mut()
                    .find(|link| link.level == chains.level_of(*part))
                    .expect("each part has a link");
                let pairs = chains.index.relation(effect.forward).iter().copied();
                let safe =
                    pairs.filter(|&(from, _)| !chains.index.applies(failing, from)).collect_vec();
                *link = Link { relation: chains.relations.intern(safe.into_iter()), ..*link };
            }
            each.chain = chains.join(&links)?;
        }
        Ok(())
    }
}
