//! Breadth-first search that fires only a stubborn set of rules in each state.
//!
//! It preserves every deadlock and the reachability of every ERROR, alarm and wanted state, but
//! neither counts nor distances. Priority makes every rule depend on every other, so it is not given such
//! networks.

mod stubborn;
#[cfg(test)]
mod tests;

use tine_lts::{Budget, Goal, Limit, Meter, Network, RuleId, RuleIndex, Walker};

use self::stubborn::Stubborn;
use super::{Engine, Family, Problem, Task, Turn, growing_stride};
use crate::engines::open_goals::OpenGoals;
use crate::engines::search_tree::SearchTree;

pub(super) const ENGINE: Engine = Engine { family: Family::Reducing, tasks };

fn tasks<'a>(problem: &'a Problem) -> Vec<Task<'a>> {
    let (race, goals, mut paused) = (&problem.race, problem.goals, None);
    let task = Task::proving(move |work| {
        let mut reduced = match paused.take() {
            Some(reduced) => reduced,
            None => Reduced::new(race.index()?, goals, race.budget())?,
        };
        let (is_complete, states) = (reduced.advance(work), reduced.states());
        problem.exchange(&mut reduced.open_goals, "reduced", states);
        if is_complete? {
            for goal in (0..goals.len()).filter(|&goal| reduced.open_goals.open[goal]) {
                problem.report(goal, None, "reduced", states.into());
            }
            return Ok(Turn::Done);
        }
        race.note_coverage(reduced.coverage());
        let stride =
            if reduced.is_effective() { growing_stride(reduced.meter.spent()) } else { 32 };
        paused = Some(reduced);
        Ok(Turn::Again { stride })
    });
    Vec::from_iter(Reduced::supports(race.network, goals).then_some(task))
}

pub(crate) struct Reduced<'a> {
    index: &'a RuleIndex<'a>,
    pub open_goals: OpenGoals<'a>,
    pub meter: Meter<'a>,
    walker: Walker<'a>,
    stubborn: Stubborn<'a>,
    tree: SearchTree<'a>,
    /// Solves the ignoring problem. It is a union-find forest in which each partly expanded state
    /// is linked to one of its successors. No link closes a cycle, so each state can reach one that
    /// was fully expanded.
    links: Vec<u32>,
    expanded: u32,
    /// Over all states so far, the rules that were enabled and those that were fired.
    enabled: u64,
    fired: u64,
}

impl<'a> Reduced<'a> {
    /// Stubborn sets preserve the states that have no step, but not those that have only optional
    /// ones.
    pub fn supports(network: &Network, goals: &[Goal]) -> bool {
        let mut wanted = goals.iter().filter_map(Goal::quiescence);
        !network.has_priority() && wanted.all(|states| states.optional.is_empty())
    }

    pub fn new(
        index: &'a RuleIndex<'a>,
        goals: &'a [Goal],
        budget: Budget<'a>,
    ) -> Result<Self, Limit> {
        assert!(Reduced::supports(index.network, goals));
        let meter = Meter::new(budget);
        Ok(Reduced {
            index,
            open_goals: OpenGoals::new(index, goals),
            walker: Walker::new(index),
            stubborn: Stubborn::new(index, goals),
            tree: SearchTree::new(index.network, &meter)?,
            meter,
            links: vec![0],
            expanded: 0,
            enabled: 0,
            fired: 0,
        })
    }

    pub fn states(&self) -> u64 {
        self.tree.count() as u64
    }

    /// Whether it has so far left out most of the steps.
    pub fn is_effective(&self) -> bool {
        2 * self.fired <= self.enabled
    }

    /// A guess at how many states of the system its own stand for. What a state leaves out, its
    /// successors leave out again, so the saving compounds.
    fn coverage(&self) -> u64 {
        let saving = self.enabled as f64 / self.fired.max(1) as f64;
        (self.states() as f64 * saving.powi(3)) as u64
    }

    /// Searches for about this much work. Once it returns true, goals still open are unreachable.
    pub fn advance(&mut self, work: u64) -> Result<bool, Limit> {
        self.meter.start_turn(work);
        // Ignoring cannot hide a deadlock: every enabled rule must fire or be disabled on the way
        // to one.
        let can_ignore = self.index.rules().any(|rule| self.open_goals.may_meet(rule))
            || self.open_goals.wanted_states().next().is_some();
        let mut wanted = self.open_goals.goals.iter().zip(&self.open_goals.open);
        if !can_ignore && !wanted.any(|(goal, &open)| open && goal.is_about_states()) {
            return Ok(true);
        }
        let mut rules = Vec::new();
        while (self.expanded as usize) < self.tree.count() && !self.open_goals.is_done() {
            let source = self.expanded;
            self.tree.visit(source, &mut self.walker);
            self.open_goals.inspect(&self.walker, || self.tree.run_to(source));
            self.stubborn.choose(&self.walker, &self.open_goals, &mut rules);
            self.enabled += self.walker.enabled().len() as u64;
            if !self.fire_all(&rules)? && can_ignore {
                let others = self.walker.enabled().iter().filter(|rule| !rules.contains(rule));
                self.fire_all(&others.copied().collect::<Vec<_>>())?;
            }
            self.expanded += 1;
            let work =
                std::mem::take(&mut self.walker.work) + std::mem::take(&mut self.stubborn.work);
            self.meter.charge(work / 2 + self.walker.state().len() / 16 + 1)?;
            if self.meter.turn_is_over() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds the successors by these rules. Says whether the state is safe from ignoring: they are
    /// all of its rules, or it could be linked to a successor.
    fn fire_all(&mut self, rules: &[RuleId]) -> Result<bool, Limit> {
        let source = self.expanded;
        let mut is_safe = rules.len() == self.walker.enabled().len();
        self.fired += rules.len() as u64;
        let (mut choices, mut successor) = (Vec::new(), Vec::new());
        for &rule in rules {
            choices.clear();
            choices.extend(self.index.parts(rule).iter().map(|(part, effect)| {
                let local = self.walker.state()[part.index()];
                (*part, self.index.pairs_from(effect.forward, local), 0)
            }));
            let mut more = choices.iter().all(|(_, pairs, _)| !pairs.is_empty());
            while more {
                let states = self.tree.states();
                states.packed(source as usize).clone_into(&mut successor);
                for &(part, pairs, pick) in &choices {
                    states.layout.field(part).set(&mut successor, pairs[pick].1.0);
                }
                self.meter.charge(3 + successor.len() / 8)?;
                let target = self.tree.insert(&successor, source, rule, &self.meter)?;
                if target as usize == self.links.len() {
                    self.meter.reserve(&mut self.links, 1)?;
                    self.links.push(target);
                }
                if !is_safe {
                    let root = self.root(target);
                    self.links[source as usize] = root;
                    is_safe = root != source;
                }
                // The next combination of choices, as on an odometer.
                more = choices.iter_mut().any(|(_, pairs, pick)| {
                    *pick = (*pick + 1) % pairs.len();
                    *pick != 0
                });
            }
        }
        Ok(is_safe)
    }

    fn root(&mut self, mut state: u32) -> u32 {
        while self.links[state as usize] != state {
            self.links[state as usize] = self.links[self.links[state as usize] as usize];
            state = self.links[state as usize];
        }
        state
    }
}
