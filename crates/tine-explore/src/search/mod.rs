//! The fast product search: breadth-first, exact, and the same on any number of threads.
//!
//! `docs/architecture.md` gives the reasons for its design.

mod batch;
mod count;
mod ends;
mod explorer;
mod goals;
mod levels;
mod queue;
mod round;
mod spanning_tree;
#[cfg(test)]
mod tests;
mod ticket_lock;

use tine_lts::{Budget, Findings, Goal, Layout, Limit, Network, RuleId, Step};

use self::batch::Plan;
use self::count::Duplicates;
use self::explorer::{Explored, Explorer};
use self::goals::{GoalTests, Hit, watched_rules};
pub(crate) use self::spanning_tree::{ExpandedBatch, SpanningTree};
use crate::stepper::{Method, Stepper};
use crate::store::StateStore;
use crate::symmetry::Symmetry;

/// A system with fewer states is so cheap that it is always explored and counted in full.
const SMALL: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Search<'a> {
    network: &'a Network,
    goals: &'a [Goal],
    exhaustive: bool,
    max_depth: usize,
    symmetry: Option<&'a Symmetry>,
    pub(crate) method: Method,
}

impl<'a> Search<'a> {
    pub fn new(network: &'a Network) -> Self {
        let (exhaustive, max_depth, method) = (false, usize::MAX, Method::Best);
        Search { network, goals: &[], exhaustive, max_depth, symmetry: None, method }
    }

    /// Once it has met all of these that the network's structure allows, and at least one, the
    /// search may stop.
    pub fn goals(self, goals: &'a [Goal]) -> Self {
        Search { goals, ..self }
    }

    /// Visits every state, whatever goals are met, and always counts the transitions.
    pub fn exhaustive(self) -> Self {
        Search { exhaustive: true, ..self }
    }

    /// Considers only the runs of at most this many steps.
    pub fn max_depth(self, steps: Option<usize>) -> Self {
        Search { max_depth: steps.unwrap_or(usize::MAX), ..self }
    }

    /// Visits one state of each orbit, if it can. The symmetry must be that of the network and
    /// these goals, or of more goals. Counts and the lengths of runs stay the same.
    pub fn symmetry(self, symmetry: Option<&'a Symmetry>) -> Self {
        Search { symmetry, ..self }
    }

    /// How many 64-bit words a state of this network takes.
    pub fn state_words(network: &Network) -> usize {
        Layout::of(network).width
    }

    /// Each run is a shortest one.
    pub fn run(self, budget: Budget) -> Findings {
        let findings = self.stepper(budget).and_then(|stepper| self.explore(&stepper, budget));
        findings.unwrap_or_else(|limit| Findings {
            runs: vec![None; self.goals.len()],
            states: 0,
            transitions: None,
            horizon: None,
            limit: Some(limit),
        })
    }

    /// Every reachable state, how each was found, and the stepper.
    pub(crate) fn all_states(
        self,
        budget: Budget,
    ) -> Result<(StateStore, SpanningTree, Stepper), Limit> {
        let stepper = self.goals(&[]).stepper(budget)?;
        let tests = &GoalTests::new(self.network, &[], &stepper.layout);
        let plan =
            Plan { stepper: &stepper, tests, symmetry: None, duplicates: None, keeps_states: true };
        let mut explorer = Explorer::new(plan, budget)?;
        explorer.run(usize::MAX)?;
        let Explored { store, spanning_tree, .. } = explorer.finish();
        Ok((store, spanning_tree, stepper))
    }

    fn stepper(self, budget: Budget) -> Result<Stepper, Limit> {
        Stepper::by(self.method, self.network, &watched_rules(self.network, self.goals), budget)
    }

    /// The stepper must watch the rules of these goals, or of more.
    fn explore(self, stepper: &Stepper, budget: Budget) -> Result<Findings, Limit> {
        let tests = &GoalTests::new(self.network, self.goals, &stepper.layout);
        budget.poll()?;
        let duplicates = Duplicates::of(self.network, stepper);
        let counted = Some(&duplicates).filter(|it| self.exhaustive && it.are_possible());
        // Duplicates depend on labels, which a symmetry need not keep.
        let symmetry = self.symmetry.filter(|_| counted.is_none());
        let plan = Plan { stepper, tests, symmetry, duplicates: counted, keeps_states: false };
        let mut explorer = Explorer::new(plan, budget)?;
        explorer.max_depth = self.max_depth;
        let min_states =
            if self.exhaustive { usize::MAX } else { SMALL / Search::state_words(self.network) };
        let limit = explorer.run(min_states).err();
        let explored = explorer.finish();
        if symmetry.is_some() && matches!(limit, Some(Limit::Size(_))) {
            drop(explored);
            return self.symmetry(None).explore(stepper, budget);
        }
        let states = explored.state_count();
        let transitions = if explored.expanded < explored.stored {
            None
        } else if self.exhaustive || !duplicates.are_possible() {
            Some(explored.tally.edges)
        } else if states < SMALL as u128 {
            let recount = Search::new(self.network).exhaustive().explore(stepper, budget);
            recount.ok().and_then(|found| found.transitions)
        } else {
            None
        };
        let run = |(hit, goal): (&Option<Hit>, _)| {
            let Hit { state, rule, .. } = (*hit)?;
            let mut run = explored.spanning_tree.run_to(state, self.network, stepper);
            run.extend(rule.map(|rule| self.last_step(goal, &run, rule)));
            Some(run)
        };
        let runs = explored.found.iter().zip(self.goals).map(run).collect();
        Ok(Findings { runs, states, transitions, horizon: explored.horizon, limit })
    }

    /// A step after `run` that meets the goal.
    fn last_step(self, goal: &Goal, run: &[Step], rule: RuleId) -> Step {
        let (network, mut state) = (self.network, self.network.initial());
        run.iter().for_each(|step| network.apply(&mut state, step));
        let mut steps = network.outcomes(&state, rule);
        steps.find(|step| goal.is_met_by_step(network, &state, step)).expect("the stepper saw one")
    }
}
