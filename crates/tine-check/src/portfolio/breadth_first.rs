//! The breadth-first search as the portfolio uses it: within the limit on depth, and by symmetry
//! where that pays.

use std::sync::OnceLock;

use tine_explore::{Search, Symmetry};
use tine_lts::{Budget, Goal, Network};

use super::Settings;
use crate::answer::Answer;
use crate::engines::explicit;
use crate::evidence::Run;

/// An orbit costs about this many plain states, because each successor must be sorted.
const COST_OF_AN_ORBIT: u64 = 10;

pub(super) struct BreadthFirst<'a> {
    pub network: &'a Network,
    pub settings: Settings<'a>,
    /// The goals that a symmetry must keep, if one is to be used. All searches use the same one, so
    /// that they find the same runs.
    symmetric_in: Option<&'a [Goal]>,
    symmetry: OnceLock<Option<Symmetry>>,
}

impl<'a> BreadthFirst<'a> {
    pub fn new(
        network: &'a Network,
        symmetric_in: Option<&'a [Goal]>,
        settings: Settings<'a>,
    ) -> Self {
        let symmetric_in = symmetric_in.filter(|_| settings.reduce);
        BreadthFirst { network, settings, symmetric_in, symmetry: OnceLock::new() }
    }

    /// It is looked for when first needed. If that meets a limit, so will the search.
    pub fn symmetry(&self, budget: Budget) -> Option<&Symmetry> {
        if self.symmetry.get().is_none() {
            let found = Symmetry::of(self.network, self.symmetric_in?, budget).ok()?;
            self.symmetry.get_or_init(|| found.filter(|it| it.order() > COST_OF_AN_ORBIT.into()));
        }
        self.symmetry.get()?.as_ref()
    }

    /// How many states or orbits to store in looking for a shortest run.
    pub fn shortest_within(&self, budget: Budget) -> u64 {
        let states = self.settings.shortest_within(self.network);
        states / self.symmetry(budget).map_or(1, |_| COST_OF_AN_ORBIT)
    }

    /// The goals must be among those that the symmetry keeps.
    pub fn search(&self, goals: &[Goal], budget: Budget) -> Vec<Answer<Run>> {
        let search = Search::new(self.network).goals(goals).max_depth(self.settings.max_depth);
        explicit::answers(search.symmetry(self.symmetry(budget)).run(budget))
    }
}
