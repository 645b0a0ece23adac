//! Decides one goal after another under one kind of fairness.
//!
//! Windows prove, walks refute, and the global fixpoint does either but slowly. Nothing tells
//! beforehand which will succeed, so they take turns, and each turn is longer than the last.

use tine_lts::{
    Assumptions, Budget, ComponentId, CycleGoal, Limit, Neighbours, Requirement, RuleIndex, StateId,
};
use tine_symbolic::{CycleSearch, FairCycles, MAX_WINDOW, StateSpace};

use crate::cycles::focus;
use crate::engines::fair_walk::{FairWalk, price};
use crate::evidence::Lasso;

/// The most steps of a strategy that are listed for a cycle of the global fixpoint.
const MAX_DETOUR_STEPS: usize = 200;

/// The means that may be used. Tests try each alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Methods {
    /// The sizes of window, in the order in which they are tried.
    pub windows: &'static [usize],
    pub walks: bool,
    pub lemmas: bool,
    pub global: bool,
}

impl Methods {
    pub const ALL: Methods =
        Methods { windows: &[5, 7, 9, MAX_WINDOW], walks: true, lemmas: true, global: true };
}

pub(super) enum Found {
    Nothing,
    /// With its lasso, if that was asked for.
    Cycle(Option<Lasso>),
    Undecided,
}

pub(super) struct FairSearch<'s, 'a> {
    cycles: FairCycles<'s, 'a>,
    index: &'a RuleIndex<'a>,
    walk: FairWalk<'s>,
    methods: Methods,
    has_random_outcomes: bool,
    /// How the last goal was settled. The next is likely to go the same way.
    last: Option<Settled>,
}

#[derive(Clone, Copy)]
enum Settled {
    /// By the window at this position of [`Methods::windows`], in this much work.
    ByWindows(usize, u64),
    ByWalk,
    /// By the global fixpoint, after this much work.
    Globally(u64),
}

/// One goal, and how far its search has come.
struct Attempt<'g> {
    goal: &'g CycleGoal,
    focus: Vec<ComponentId>,
    search: CycleSearch,
    needs_lasso: bool,
    /// How many walks have been tried, and the position of the size of window in use.
    walks: u64,
    window: usize,
}

impl<'s, 'a> FairSearch<'s, 'a> {
    pub fn new(
        space: &'s mut StateSpace<'a>,
        neighbours: &'s Neighbours,
        assumptions: &Assumptions,
        methods: Methods,
        budget: Budget<'s>,
    ) -> Result<Self, Limit> {
        let index = space.index();
        let (cycles, walk) = (
            FairCycles::new(space, neighbours, assumptions)?,
            FairWalk::new(index, neighbours, assumptions, budget),
        );
        Ok(FairSearch {
            cycles,
            index,
            walk,
            methods,
            has_random_outcomes: assumptions.has_random_outcomes,
            last: None,
        })
    }

    pub fn work(&self) -> u64 {
        self.cycles.space.work() + self.walk.work()
    }

    /// It gives up when [`Self::work`] has passed the deadline.
    pub fn decide(
        &mut self,
        goal: &CycleGoal,
        needs_lasso: bool,
        deadline: u64,
    ) -> Result<Found, Limit> {
        let focus = focus(goal, self.index);
        let search = self.cycles.start(goal, &focus)?;
        let found = self.take_turns(
            &mut Attempt { goal, focus, search, needs_lasso, walks: 0, window: 0 },
            deadline,
        )?;
        if matches!(found, Found::Nothing) {
            self.add_lemma(goal)?;
        }
        Ok(found)
    }

    /// No fair cycle meets this goal.
    pub fn add_lemma(&mut self, goal: &CycleGoal) -> Result<(), Limit> {
        match self.methods.lemmas && goal.entry.is_none() && goal.requirements.is_empty() {
            true => self.cycles.assume(&goal.stay.left_infinitely_often()),
            false => Ok(()),
        }
    }

    fn take_turns(&mut self, attempt: &mut Attempt, deadline: u64) -> Result<Found, Limit> {
        let start = self.work();
        let mut turn = 20_000 + 1000 * self.index.network.components.len() as u64;
        if let Some(last) = self.last.take()
            && let Some(found) = self.as_before(last, attempt, turn)?
        {
            return Ok(found);
        }
        loop {
            let left = deadline.saturating_sub(self.work());
            if let Some(found) = self.walk_for(attempt, left.min(turn / 2))? {
                return Ok(found);
            }
            self.narrow_by_windows(attempt, turn.min(deadline.saturating_sub(self.work())))?;
            if attempt.search.is_empty() {
                self.last = Some(Settled::ByWindows(attempt.window, self.work() - start));
                return Ok(Found::Nothing);
            }
            // The fixpoint has a full share only when the windows are done, and none before the first are.
            let is_last_resort = attempt.window == self.methods.windows.len();
            let share = if is_last_resort { turn } else { turn / 4 };
            if self.methods.global
                && (is_last_resort || attempt.window > 1)
                && self.cycles.narrow_globally(&mut attempt.search, share)?
            {
                if !attempt.search.is_empty() {
                    return self.cycle_of_fixpoint(attempt, turn);
                }
                self.last = Some(Settled::Globally(self.work() - start));
                return Ok(Found::Nothing);
            }
            if self.work() >= deadline || is_last_resort && !self.methods.global {
                return Ok(Found::Undecided);
            }
            turn = turn.saturating_mul(2);
        }
    }

    /// Tries what settled the last goal.
    fn as_before(
        &mut self,
        last: Settled,
        attempt: &mut Attempt,
        turn: u64,
    ) -> Result<Option<Found>, Limit> {
        match last {
            Settled::ByWalk => {
                // Most of the last cycle will serve again.
                self.walk.aim_at(attempt.goal, &attempt.focus);
                return self.walk_on(attempt, 0, turn);
            }
            Settled::ByWindows(window, work) => {
                attempt.window = window;
                self.narrow_by_windows(attempt, turn.max(work / 4))?;
            }
            Settled::Globally(work) => {
                // A lemma may have made the proof local.
                self.narrow_by_windows(attempt, turn)?;
                if !attempt.search.is_empty() {
                    self.cycles.narrow_globally(&mut attempt.search, work)?;
                }
            }
        }
        self.last = attempt.search.is_empty().then_some(last);
        Ok(attempt.search.is_empty().then_some(Found::Nothing))
    }

    /// Goes on to the next size of window whenever one can do no more.
    fn narrow_by_windows(&mut self, attempt: &mut Attempt, work: u64) -> Result<(), Limit> {
        let (sizes, end) = (self.methods.windows, self.work().saturating_add(work));
        while let Some(&size) = sizes.get(attempt.window).filter(|_| self.work() < end) {
            let left = end - self.work();
            if !self.cycles.narrow_by_windows(&mut attempt.search, size, left)?
                || attempt.search.is_empty()
            {
                break;
            }
            attempt.window += 1;
            // A window that holds much of the system is no cheaper than the global fixpoint.
            if self.methods.global
                && sizes
                    .get(attempt.window)
                    .is_some_and(|&next| 2 * next > self.index.network.components.len())
            {
                attempt.window = sizes.len();
            }
        }
        Ok(())
    }

    /// Walks from one candidate state after another, for about this much work.
    fn walk_for(&mut self, attempt: &mut Attempt, work: u64) -> Result<Option<Found>, Limit> {
        let end = self.work() + work;
        while self.methods.walks {
            let (number, network) = (attempt.walks, self.index.network);
            let price = move |component, state| price(number, network, component, state);
            // A start near the initial state makes the stem short.
            let price = (number % 6 >= 2).then_some(&price as &dyn Fn(_, _) -> _);
            let Some(start) = self.cycles.sample(&mut attempt.search, price)? else { break };
            attempt.walks += 1;
            self.walk.start_at(&start);
            self.walk.aim_at(attempt.goal, &attempt.focus);
            let found = self.walk_on(attempt, number + number / 6, work)?;
            if found.is_some() || self.work() >= end {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn walk_on(
        &mut self,
        attempt: &Attempt,
        number: u64,
        work: u64,
    ) -> Result<Option<Found>, Limit> {
        if !self.walk.attempt(number, work)? {
            return Ok(None);
        }
        self.walks_cycle(attempt)
    }

    /// `None` if no run that begins as it must reaches the walk's cycle.
    fn walks_cycle(&mut self, attempt: &Attempt) -> Result<Option<Found>, Limit> {
        let mut lasso = None;
        if attempt.needs_lasso || attempt.goal.entry.is_some() {
            let Some(stem) =
                self.cycles.space.stem(self.walk.home(), attempt.goal.entry.as_ref())?
            else {
                return Ok(None);
            };
            lasso = attempt.needs_lasso.then(|| self.walk.lasso(stem));
        }
        self.last = self.methods.walks.then_some(Settled::ByWalk);
        Ok(Some(Found::Cycle(lasso)))
    }

    /// After the global fixpoint has left some states. A walk gives a shorter cycle if it finds one.
    fn cycle_of_fixpoint(&mut self, attempt: &mut Attempt, work: u64) -> Result<Found, Limit> {
        if !attempt.needs_lasso {
            return Ok(Found::Cycle(None));
        }
        self.cycles.keep_one_component(&mut attempt.search)?;
        attempt.walks = 0;
        if let Some(found) = self.walk_for(attempt, work)? {
            return Ok(found);
        }
        let home =
            self.cycles.sample(&mut attempt.search, None)?.expect("the component has states");
        self.walk.start_at(&home);
        self.walk.aim_at(attempt.goal, &attempt.focus);
        let (any_step, mut has_cycle) = (Requirement::taking(self.index.rules().collect()), false);
        while let Some(unmet) = self.walk.unmet().or((!has_cycle).then_some(&any_step)).cloned() {
            let cycle = self.cycle_meeting(&attempt.search, &home, &unmet)?;
            has_cycle = self.walk.add_cycle(cycle);
            assert!(has_cycle, "the component keeps to the goal");
        }
        Ok(self.walks_cycle(attempt)?.expect("every candidate state is entered"))
    }

    fn cycle_meeting(
        &mut self,
        search: &CycleSearch,
        home: &[StateId],
        requirement: &Requirement,
    ) -> Result<Lasso, Limit> {
        let (network, mut state) = (self.index.network, home.to_vec());
        let mut cycle = self.cycles.path_meeting(search, home, requirement)?;
        cycle.iter().for_each(|step| network.apply(&mut state, step));
        cycle.extend(self.cycles.path_between(search, &state, home)?);
        let mut lasso = Lasso { cycle, ..Lasso::default() };
        if self.has_random_outcomes {
            lasso.add_detours(network, home, MAX_DETOUR_STEPS, |from| {
                self.cycles.path_between(search, from, home)
            })?;
        }
        Ok(lasso)
    }
}
