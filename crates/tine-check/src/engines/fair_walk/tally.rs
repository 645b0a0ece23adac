//! Which requirements a set of cycles through one state meets.
//!
//! A run may take the cycles in turn, for ever. So a justice requirement needs just one of them,
//! while a set of states to stay in must hold on all.

use std::collections::VecDeque;
use std::sync::Arc;

use itertools::Itertools;
use tine_lts::{
    ComponentId, CycleGoal, Predicate, Requirement, RuleId, RuleIndex, StateId, StateSet, Walker,
};

use crate::evidence::Lasso;

/// A cycle through the home state.
pub(super) struct Cycle {
    /// It has no stem.
    pub lasso: Lasso,
    /// If it has a coin: all that its strategy may do.
    pub strategy: Option<Extent>,
}

/// Some states that differ from the home state only in a window, and some rules.
pub(super) struct Extent {
    pub window: Vec<ComponentId>,
    pub states: Vec<Box<[StateId]>>,
    pub rules: Vec<RuleId>,
}

struct Counted {
    cycle: Cycle,
    /// The needs that it touches, those that it meets, and those whose persistent states it leaves.
    touches: Vec<usize>,
    meets: Vec<usize>,
    leaves: Vec<usize>,
    /// Sorted.
    components: Vec<ComponentId>,
}

pub(super) struct Need {
    pub requirement: Requirement,
    /// Those that it depends on, the one that it is most about first.
    pub components: Vec<ComponentId>,
    /// It is to be met by staying in its persistent states.
    pub is_invariant: bool,
    /// How often the home state was moved for its sake.
    pub moves: usize,
    meeting: usize,
    leaving: usize,
}

pub(super) struct Tally<'a> {
    index: &'a RuleIndex<'a>,
    /// At the home state, between calls.
    pub walker: Walker<'a>,
    /// Shared, so that a search of a window need not copy it.
    pub home: Arc<Vec<StateId>>,
    /// The assumptions, and then the goal's.
    pub needs: Vec<Need>,
    assumed: usize,
    /// For each component, the needs that depend on it.
    readers: Vec<Vec<usize>>,
    /// Priority makes everything depend on everything.
    has_priority: bool,
    forbidden: Vec<RuleId>,
    cycles: Vec<Counted>,
    /// Every need that may be unmet, the most urgent first.
    pending: VecDeque<usize>,
}

impl<'a> Tally<'a> {
    pub fn new(index: &'a RuleIndex<'a>, assumptions: &[Requirement]) -> Self {
        let (walker, readers) =
            (Walker::new(index), vec![Vec::new(); index.network.components.len()]);
        let mut tally = Tally {
            index,
            home: Arc::new(walker.state().to_vec()),
            walker,
            needs: Vec::new(),
            assumed: assumptions.len(),
            readers,
            has_priority: index.network.has_priority(),
            forbidden: Vec::new(),
            cycles: Vec::new(),
            pending: VecDeque::new(),
        };
        assumptions.iter().for_each(|it| tally.add_need(it.clone(), false));
        tally
    }

    fn add_need(&mut self, requirement: Requirement, is_invariant: bool) {
        let components = requirement.components(self.index);
        components.iter().for_each(|it| self.readers[it.index()].push(self.needs.len()));
        self.needs.push(Need {
            requirement,
            components,
            is_invariant,
            moves: 0,
            meeting: 0,
            leaving: 0,
        });
    }

    /// Forgets every cycle, and makes `state` the home state.
    pub fn start_at(&mut self, state: &[StateId]) {
        self.drop_cycles(|_| true);
        self.home = Arc::new(state.to_vec());
        self.index
            .network
            .component_ids()
            .zip(state)
            .for_each(|(component, &at)| self.walker.place(component, at));
    }

    /// Changes the goal, and keeps the cycles that suit the new one. The needs that depend on the
    /// `nearby` components come first.
    pub fn aim_at(&mut self, goal: &CycleGoal, nearby: &[ComponentId]) {
        let cycles = std::mem::take(&mut self.cycles);
        for need in self.needs.drain(self.assumed..) {
            need.components
                .iter()
                .for_each(|it| self.readers[it.index()].retain(|&at| at < self.assumed));
        }
        self.needs.iter_mut().for_each(|need| {
            (need.is_invariant, need.moves, need.meeting, need.leaving) = (false, 0, 0, 0)
        });
        self.forbidden.clone_from(&goal.stay.forbidden);
        let invariants = if let Predicate::All(terms) = &goal.stay.target {
            &terms[..]
        } else {
            std::slice::from_ref(&goal.stay.target)
        };
        for invariant in invariants {
            self.add_need(
                Requirement {
                    persistent: StateSet::Satisfying(invariant.clone()),
                    ..Requirement::taking(Vec::new())
                },
                true,
            );
        }
        goal.requirements.iter().for_each(|it| self.add_need(it.clone(), false));
        self.pending.clear();
        for counted in cycles {
            self.add(counted.cycle);
        }
        let near = nearby.iter().flat_map(|it| &self.readers[it.index()]).copied();
        self.pending =
            (self.assumed..self.needs.len()).chain(near).chain(0..self.assumed).collect();
    }

    pub fn allows(&self, rule: RuleId) -> bool {
        self.forbidden.binary_search(&rule).is_err()
    }

    pub fn cycles(&self) -> impl Iterator<Item = &Lasso> + Clone {
        self.cycles.iter().map(|counted| &counted.cycle.lasso)
    }

    /// The needs that depend on any of these components.
    pub fn readers_of(&self, components: impl Iterator<Item = ComponentId>) -> Vec<usize> {
        match self.has_priority {
            true => (0..self.needs.len()).collect(),
            false => components
                .flat_map(|it| &self.readers[it.index()])
                .copied()
                .sorted_unstable()
                .dedup()
                .collect(),
        }
    }

    /// Whether the walker is in the need's persistent states.
    pub fn persists(&self, need: usize) -> bool {
        self.needs[need].requirement.persistent.contains(&self.walker)
    }

    pub fn first_unmet(&mut self) -> Option<usize> {
        while let Some(&at) = self.pending.front() {
            let need = &self.needs[at];
            let recurs = || need.meeting > 0 || need.requirement.recurring.contains(&self.walker);
            if !(need.leaving == 0 && self.persists(at) || !need.is_invariant && recurs()) {
                return Some(at);
            }
            self.pending.pop_front();
        }
        None
    }

    /// Adds the cycle unless it breaks an invariant or takes a forbidden step, and says which.
    pub fn add(&mut self, cycle: Cycle) -> bool {
        let (steps, strategy) = (&cycle.lasso.cycle, cycle.strategy.as_ref());
        let mut rules = steps
            .iter()
            .map(|step| step.rule)
            .chain(strategy.into_iter().flat_map(|it| it.rules.iter().copied()));
        let parts = |rule| self.index.parts(rule).iter().map(|(part, _)| *part);
        let components = rules.clone().flat_map(parts).sorted_unstable().dedup().collect_vec();
        if !rules.all(|rule| self.allows(rule)) {
            return false;
        }
        let (mut meets, mut leaves) = (Vec::new(), Vec::new());
        for step in steps {
            self.walker.take(step);
            for at in self.readers_of(parts(step.rule)) {
                let Requirement { rules, recurring, .. } = &self.needs[at].requirement;
                self.walker.work += 2;
                meets.extend(
                    (rules.binary_search(&step.rule).is_ok() || recurring.contains(&self.walker))
                        .then_some(at),
                );
                leaves.extend((!self.persists(at)).then_some(at));
            }
        }
        let touches = self.readers_of(components.iter().copied());
        if let Some(Extent { window, states, .. }) = strategy {
            let home = window.iter().map(|it| self.walker.state()[it.index()]).collect::<Box<_>>();
            let persisting = touches.iter().copied().filter(|&at| self.persists(at)).collect_vec();
            for state in states.iter().chain([&home]) {
                window
                    .iter()
                    .zip(state)
                    .for_each(|(&component, &at)| self.walker.place(component, at));
                leaves.extend(persisting.iter().filter(|&&at| !self.persists(at)));
            }
        }
        let [meets, leaves] =
            [meets, leaves].map(|needs| needs.into_iter().sorted_unstable().dedup().collect_vec());
        if leaves.iter().any(|&at| self.needs[at].is_invariant && self.persists(at)) {
            return false;
        }
        meets.iter().for_each(|&at| self.needs[at].meeting += 1);
        for &at in &leaves {
            self.needs[at].leaving += 1;
            self.pending.push_back(at);
        }
        self.cycles.push(Counted { cycle, touches, meets, leaves, components });
        true
    }

    /// From now on the need is to be met by staying in its persistent states.
    pub fn make_invariant(&mut self, need: usize) {
        self.needs[need].is_invariant = true;
        self.drop_cycles(|counted| counted.leaves.contains(&need));
        self.pending.push_front(need);
    }

    /// After the walker was taken to a new home state, by steps that changed these components.
    pub fn moved(&mut self, changed: &[ComponentId]) {
        let home = Arc::make_mut(&mut self.home);
        changed.iter().for_each(|it| home[it.index()] = self.walker.state()[it.index()]);
        let readers = self.readers_of(changed.iter().copied());
        let has_priority = self.has_priority;
        self.drop_cycles(|counted| {
            has_priority
                || changed.iter().any(|it| counted.components.binary_search(it).is_ok())
                || counted.touches.iter().any(|at| readers.binary_search(at).is_ok())
        });
        // The goal's needs have the highest numbers, and end up first.
        readers.into_iter().for_each(|at| self.pending.push_front(at));
    }

    fn drop_cycles(&mut self, is_stale: impl Fn(&Counted) -> bool) {
        self.walker.work += self.cycles.len();
        for counted in self.cycles.extract_if(.., |counted| is_stale(counted)) {
            counted.leaves.iter().for_each(|&at| self.needs[at].leaving -= 1);
            for at in counted.meets {
                self.needs[at].meeting -= 1;
                self.pending.push_front(at);
            }
        }
    }
}
