//! Narrows the candidates window by window.
//!
//! Each window keeps a set of its own. When that shrinks, the windows that overlap it shrink to
//! match and are solved again, as in arc consistency. The system's diagram is touched only when
//! they all agree, so a proof that stays near its start costs the same in a system of any size.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;
use tine_lts::{Limit, RuleId};

use super::fixpoint::{Candidates, Obligation};
use super::window::{Levels, Window};
use super::{CycleSearch, FairCycles};
use crate::chains::{Chain, Direction};
use crate::diagrams::{Diagrams, Move};
use crate::node::Node;
use crate::saturate::Halt;
use crate::space::Region;

/// All that the solution of a window depends on. Most windows of a regular system have the same.
#[derive(PartialEq, Eq, Hash)]
struct Problem {
    states: Node,
    moves: Vec<Chain>,
    obligations: Vec<Rc<Obligation>>,
    /// If there is no fairness: the position of the component whose moves are examined.
    centre: Option<usize>,
}

/// How many of each level's shared obligations have been cut down to a window, and the results.
type CutObligations = (Vec<usize>, Vec<Rc<Obligation>>);

/// What is known of windows, for any goal. Windows are found by their size and their centre.
#[derive(Default)]
pub(super) struct WindowCache {
    windows: HashMap<(usize, usize), Rc<Window>>,
    obligations: HashMap<(usize, usize), CutObligations>,
    reachable: HashMap<(usize, usize), Node>,
    solutions: HashMap<Problem, (Node, Rc<[Chain]>)>,
    /// For two sets and the positions that they share, the part of the first that the second allows.
    agreements: HashMap<[(Node, Levels); 2], Node>,
}

impl WindowCache {
    /// Before a collection.
    pub fn forget_nodes(&mut self) {
        self.reachable.clear();
        self.solutions.clear();
        self.agreements.clear();
    }
}

/// The windows of one size, for one goal. Each is known by its centre.
pub(super) struct Propagation {
    pub size: usize,
    /// The projections of the candidate states, and what is left of them.
    sets: HashMap<usize, [Node; 2]>,
    /// The windows to solve, in the order in which each was first met: nearest to the start first.
    queue: BTreeSet<(usize, usize)>,
    ranks: HashMap<usize, usize>,
    /// Every window was queued at the start of this round.
    is_exhaustive: bool,
    has_changed: bool,
}

impl Propagation {
    pub fn new(size: usize, centres: impl IntoIterator<Item = usize>) -> Propagation {
        let mut propagation = Propagation {
            size,
            sets: HashMap::default(),
            queue: BTreeSet::new(),
            ranks: HashMap::default(),
            is_exhaustive: false,
            has_changed: false,
        };
        centres.into_iter().for_each(|centre| propagation.enqueue(centre));
        propagation
    }

    fn enqueue(&mut self, centre: usize) {
        let fresh = self.ranks.len();
        self.queue.insert((*self.ranks.entry(centre).or_insert(fresh), centre));
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        self.sets.values().flatten().copied()
    }
}

impl FairCycles<'_, '_> {
    /// Solves the queued windows, until they agree or the candidates are empty.
    pub(super) fn propagate(&mut self, search: &mut CycleSearch) -> Result<(), Halt> {
        while let Some(&(rank, centre)) = search.windows.queue.first() {
            if self.space.diagrams.forest.meter.turn_is_over() {
                return Err(Halt::TurnIsOver);
            }
            self.collect_if_needed(search)?;
            let window = self.window(search.windows.size, centre)?;
            let (states, changed_rules) = self.solve(search, centre, &window)?;
            search.windows.queue.remove(&(rank, centre));
            if states.is_empty() {
                search.rule_out(&self.space.diagrams.forest);
                return Ok(());
            }
            let [projected, old] = search.windows.sets[&centre];
            search.windows.sets.insert(centre, [projected, states]);
            search.windows.has_changed |= states != old || changed_rules;
            if states == projected && !changed_rules {
                continue;
            }
            for &other in window.levels.0.iter().filter(|&&other| other != centre) {
                if self.agree(search, other, &window.levels, states)? || changed_rules {
                    search.windows.enqueue(other);
                }
            }
        }
        Ok(())
    }

    /// Narrows the system's states to what the windows allow, and queues every window. Returns
    /// false, and does nothing, if that was done before and the windows have not changed since.
    pub(super) fn start_round(&mut self, search: &mut CycleSearch) -> Result<bool, Limit> {
        if search.windows.is_exhaustive && !search.windows.has_changed {
            return Ok(false);
        }
        self.synchronise(search)?;
        (1..=self.space.diagrams.chains.height()).for_each(|centre| search.windows.enqueue(centre));
        (search.windows.is_exhaustive, search.windows.has_changed) = (true, false);
        Ok(true)
    }

    /// Narrows the system's states to what the goal and the windows allow, in one pass.
    pub(super) fn synchronise(&mut self, search: &mut CycleSearch) -> Result<(), Limit> {
        let diagrams = &mut self.space.diagrams;
        if !std::mem::replace(&mut search.is_confined, true) {
            let confined = search.stay.apply(diagrams, search.candidates.states.set)?;
            search.candidates.states = Region::of(&diagrams.forest, confined);
        }
        let mut by_top = HashMap::<usize, Vec<_>>::default();
        for (centre, [projected, set]) in search.windows.sets.drain().sorted() {
            let window = &self.cache.windows[&(search.windows.size, centre)];
            if set != projected {
                by_top.entry(window.levels.top()).or_default().push((
                    &window.levels,
                    set,
                    HashMap::default(),
                ));
            }
        }
        if let Some(&lowest) = by_top.keys().min().filter(|_| !search.is_empty()) {
            let set = diagrams.forest.rewrite(
                &search.candidates.states.layers,
                lowest,
                |forest, _, mut node| {
                    for (levels, allowed, known) in
                        by_top.get_mut(&forest.level(node)).into_iter().flatten()
                    {
                        node = if node.is_empty() {
                            node
                        } else {
                            levels.restrict(forest, node, *allowed, known)?
                        };
                    }
                    Ok(node)
                },
            )?;
            search.candidates.states = Region::of(&diagrams.forest, set);
        }
        search.candidates.prune(diagrams)
    }

    fn window(&mut self, size: usize, centre: usize) -> Result<Rc<Window>, Limit> {
        if !self.cache.windows.contains_key(&(size, centre)) {
            let window = Window::around(
                centre,
                size,
                &mut self.space.diagrams.chains,
                self.neighbours,
                &self.space.moves,
            )?;
            self.space.diagrams.forest.meter.charge(4 * window.rules.len())?;
            self.cache.windows.insert((size, centre), Rc::new(window));
        }
        Ok(self.cache.windows[&(size, centre)].clone())
    }

    /// The states that a window has left.
    fn states_of(
        &mut self,
        search: &mut CycleSearch,
        centre: usize,
        window: &Window,
    ) -> Result<Node, Limit> {
        if let Some(&[_, set]) = search.windows.sets.get(&centre) {
            return Ok(set);
        }
        let (diagrams, all, key) =
            (&mut self.space.diagrams, &search.candidates.states, (search.windows.size, centre));
        let is_reachable_set = all.set == self.space.reachable.set;
        let projected = match self.cache.reachable.get(&key).filter(|_| is_reachable_set) {
            Some(&known) => known,
            None => {
                window.levels.project(&mut diagrams.forest, &all.layers[window.levels.top()])?
            }
        };
        self.cache.reachable.extend(is_reachable_set.then_some((key, projected)));
        let set = match search.is_confined {
            true => projected,
            false => {
                search.stay.cut(&mut diagrams.chains, &window.levels)?.apply(diagrams, projected)?
            }
        };
        search.windows.sets.insert(centre, [projected, set]);
        Ok(set)
    }

    /// Narrows the window at `centre` to agree with `states`, and returns whether it changed.
    fn agree(
        &mut self,
        search: &mut CycleSearch,
        centre: usize,
        levels: &Levels,
        states: Node,
    ) -> Result<bool, Limit> {
        let window = self.window(search.windows.size, centre)?;
        let (old, forest) =
            (self.states_of(search, centre, &window)?, &mut self.space.diagrams.forest);
        forest.meter.charge(4)?;
        let key = [
            (old, window.levels.shared_with(levels)),
            (states, levels.shared_with(&window.levels)),
        ];
        let new = match self.cache.agreements.get(&key) {
            Some(&known) => known,
            None if old.is_empty() => old,
            None => {
                let allowed = key[1].1.project(forest, &[states])?;
                let new = key[0].1.restrict(forest, old, allowed, &mut HashMap::default())?;
                *self.cache.agreements.entry(key).or_insert(new)
            }
        };
        search.windows.sets.entry(centre).and_modify(|[_, set]| *set = new);
        search.windows.has_changed |= new != old;
        Ok(new != old)
    }

    /// The obligations that a window can be held to: the goal's, and those of its components.
    fn obligations_of(
        &mut self,
        search: &CycleSearch,
        centre: usize,
        window: &Window,
    ) -> Result<Vec<Rc<Obligation>>, Limit> {
        let chains = &mut self.space.diagrams.chains;
        let levels = &window.levels.0;
        let (done, shared) = self
            .cache
            .obligations
            .entry((search.windows.size, centre))
            .or_insert_with(|| (vec![0; levels.len()], Vec::new()));
        for (&level, done) in levels.iter().zip(done) {
            let all = &self.obligations[level];
            for obligation in &all[std::mem::replace(done, all.len())..] {
                shared.extend(window.cut(chains, obligation)?.map(Rc::new));
            }
        }
        let mut all = shared.clone();
        for (_, obligation) in
            search.obligations.iter().filter(|(level, _)| window.levels.has(*level))
        {
            all.extend(window.cut(chains, obligation)?.map(Rc::new));
        }
        Ok(all)
    }

    /// Returns the window's states that are left, and whether the system's moves have changed.
    fn solve(
        &mut self,
        search: &mut CycleSearch,
        centre: usize,
        window: &Window,
    ) -> Result<(Node, bool), Halt> {
        let (states, obligations) =
            (self.states_of(search, centre, window)?, self.obligations_of(search, centre, window)?);
        let (diagrams, system) = (&mut self.space.diagrams, &mut search.candidates);
        diagrams.forest.meter.charge(2 * window.rules.len())?;
        let cut = |rule: &RuleId| {
            window.levels.cut(&mut diagrams.chains, system.moves[rule.index()].chain)
        };
        let moves = window.rules.iter().map(cut).try_collect()?;
        let problem = Problem {
            states,
            moves,
            obligations,
            centre: window.levels.position(centre).filter(|_| self.is_unfair),
        };
        let before = problem.moves.clone();
        let (states, after) = match self.cache.solutions.get(&problem) {
            Some(known) => known.clone(),
            None => {
                // Priority is left out, which only allows more steps.
                let moves = window.rules.iter().zip(&before).map(|(&rule, &chain)| Move {
                    rule,
                    chain,
                    is_low_priority: false,
                });
                let candidates = Candidates {
                    states: Region::of(&diagrams.forest, states),
                    moves: moves.collect(),
                    widths: window.widths.clone(),
                    has_random_outcomes: system.has_random_outcomes,
                };
                let solved = candidates.solve_window(diagrams, &problem)?;
                let solution =
                    (solved.states.set, solved.moves.iter().map(|each| each.chain).collect());
                self.cache.solutions.entry(problem).or_insert(solution).clone()
            }
        };
        for ((rule, _), &new) in
            window.rules.iter().zip(&before).zip(&*after).filter(|((_, old), new)| old != new)
        {
            let chain = &mut system.moves[rule.index()].chain;
            *chain = window.levels.splice(&mut diagrams.chains, *chain, new)?;
        }
        Ok((states, *before != *after))
    }
}

impl Candidates {
    /// A window that has no move left may still be part of a system that has.
    fn solve_window(
        mut self,
        diagrams: &mut Diagrams,
        problem: &Problem,
    ) -> Result<Candidates, Halt> {
        const BOTH_WAYS: &[Direction] = &[Direction::Backward, Direction::Forward];
        self.emerson_lei(diagrams, &problem.obligations, BOTH_WAYS)?;
        // With no fairness any state can last for ever, so only moves can be ruled out.
        if let Some(centre) = problem.centre.filter(|_| !self.is_empty()) {
            let (moving, mut narrower) = (Rc::new(self.moving(diagrams, centre)), self.clone());
            narrower.emerson_lei(
                diagrams,
                &[&problem.obligations[..], std::slice::from_ref(&moving)].concat(),
                BOTH_WAYS,
            )?;
            for &at in &moving.moves {
                self.moves[at].chain =
                    if narrower.is_empty() { Chain::END } else { narrower.moves[at].chain };
            }
            self.prune(diagrams)?;
        }
        Ok(self)
    }
}
