//! The fixpoint of Emerson and Lei, by constrained saturation. It serves the whole system and its
//! windows alike.

use std::rc::Rc;

use foldhash::HashMap;
use tine_lts::{Limit, Requirement};

use super::test::Test;
use crate::chains::{Chain, Direction};
use crate::diagrams::{Diagrams, Manner, Move, Transitions};
use crate::node::Node;
use crate::saturate::Halt;
use crate::space::Region;

/// A [`Requirement`] on a [`Candidates`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Obligation {
    /// Positions among the candidate moves.
    pub moves: Vec<usize>,
    pub recurring: Test,
    pub persistent: Test,
}

impl Obligation {
    pub fn of(diagrams: &mut Diagrams, requirement: &Requirement) -> Result<Obligation, Limit> {
        let index = diagrams.chains.index;
        let live = requirement.rules.iter().filter(|&&rule| !index.parts(rule).is_empty());
        Ok(Obligation {
            moves: live.map(|rule| rule.index()).collect(),
            recurring: Test::of(diagrams, &requirement.recurring)?,
            persistent: Test::of(diagrams, &requirement.persistent)?,
        })
    }

    pub fn taking(moves: Vec<usize>) -> Obligation {
        Obligation { moves, recurring: Test::FALSE, persistent: Test::FALSE }
    }
}

/// States and moves that include all those which some wanted run repeats for ever. They only
/// shrink, so work that is halted loses nothing.
#[derive(Clone)]
pub(super) struct Candidates {
    pub states: Region,
    pub moves: Vec<Move>,
    /// For each level.
    pub widths: Rc<[usize]>,
    pub has_random_outcomes: bool,
}

impl Candidates {
    pub fn is_empty(&self) -> bool {
        self.states.set.is_empty() || self.moves.iter().all(|each| each.chain == Chain::END)
    }

    pub fn transitions(
        &self,
        diagrams: &mut Diagrams,
        direction: Direction,
    ) -> Result<Transitions, Limit> {
        let manner =
            Manner { has_random_outcomes: self.has_random_outcomes, ..Manner::of(direction) };
        diagrams.transitions(&self.widths, &self.moves, manner)
    }

    /// The obligation that the component at a level moves.
    pub fn moving(&self, diagrams: &Diagrams, level: usize) -> Obligation {
        let has_level = |at: &usize| {
            diagrams.chains.links(self.moves[*at].chain).any(|link| link.level == level)
        };
        Obligation::taking((0..self.moves.len()).filter(has_level).collect())
    }

    /// Removes the states that have no move left, until each has one. Coins that may fall outside
    /// often rule out much in this way, with no closure. It is not for windows, which may stand still.
    pub fn trim(&mut self, diagrams: &mut Diagrams) -> Result<(), Halt> {
        let manner = Manner {
            direction: Direction::Backward,
            has_random_outcomes: self.has_random_outcomes,
            has_self_loops: true,
        };
        let backward = diagrams.transitions(&self.widths, &self.moves, manner)?;
        loop {
            let kept = diagrams.step(self.states.set, self.states.set, &backward)?;
            if kept == self.states.set {
                return Ok(());
            }
            self.states = Region::of(&diagrams.forest, kept);
            if diagrams.forest.meter.turn_is_over() || diagrams.forest.is_overdue() {
                return Err(Halt::TurnIsOver);
            }
        }
    }

    /// Removes states until each of the rest can meet each obligation among them. Going forward as
    /// well removes those that nothing which meets it leads to. It halts for a collection too.
    pub fn emerson_lei(
        &mut self,
        diagrams: &mut Diagrams,
        obligations: &[Rc<Obligation>],
        directions: &[Direction],
    ) -> Result<(), Halt> {
        let mut order: Vec<_> = obligations.iter().collect();
        loop {
            self.prune(diagrams)?;
            if self.states.set.is_empty() {
                return Ok(());
            }
            let before = self.states.set;
            let transitions =
                directions.iter().map(|&direction| self.transitions(diagrams, direction));
            let transitions: Vec<_> = transitions.collect::<Result<_, _>>()?;
            for obligation in &order {
                let mut is_stable = false;
                while !is_stable {
                    is_stable = true;
                    for by in &transitions {
                        is_stable &= !self.narrow(diagrams, obligation, by)?;
                        if self.states.set.is_empty() {
                            return Ok(());
                        }
                        if diagrams.forest.meter.turn_is_over() || diagrams.forest.is_overdue() {
                            return Err(Halt::TurnIsOver);
                        }
                    }
                }
            }
            if self.states.set == before {
                return Ok(());
            }
            order.reverse();
        }
    }

    /// Keeps the states from which the obligation can be met, and returns whether any went.
    ///
    /// It first tries each node at the highest level that the obligation reads. Most often that
    /// shows that all of them stay, at a cost that does not depend on the size of the system.
    fn narrow(
        &mut self,
        diagrams: &mut Diagrams,
        obligation: &Obligation,
        by: &Transitions,
    ) -> Result<bool, Halt> {
        let (chains, all) = (&diagrams.chains, self.states.set);
        let tops = obligation.moves.iter().map(|&at| chains.top(self.moves[at].chain));
        let top = match self.moves.iter().any(|each| each.is_low_priority) {
            true => self.widths.len() - 1,
            false => tops
                .chain([obligation.recurring.top(chains), obligation.persistent.top(chains)])
                .fold(1, usize::max),
        };
        let (mut closures, mut is_whole) = (HashMap::default(), true);
        for &node in &self.states.layers[top] {
            let meeting = self.meeting(diagrams, obligation, node, by.normal.direction)?;
            let closure = diagrams.closure(meeting, node, by)?;
            let excused = obligation.persistent.apply(diagrams, node)?;
            is_whole &= diagrams.forest.union(closure, excused)? == node;
            closures.insert(node, closure);
        }
        if is_whole {
            return Ok(false);
        }
        let replace = |_: &mut _, old, new| Ok(closures.get(&old).copied().unwrap_or(new));
        let meeting = diagrams.forest.rewrite(&self.states.layers, top, replace)?;
        let closure = diagrams.closure(meeting, all, by)?;
        let excused = obligation.persistent.apply(diagrams, all)?;
        let kept = diagrams.forest.union(closure, excused)?;
        if kept != all {
            self.states = Region::of(&diagrams.forest, kept);
        }
        Ok(kept != all)
    }

    /// The recurring states of `set`, and those with one of the obligation's moves within `set`:
    /// its sources if the search goes backward, and otherwise its targets.
    pub fn meeting(
        &self,
        diagrams: &mut Diagrams,
        obligation: &Obligation,
        set: Node,
        direction: Direction,
    ) -> Result<Node, Limit> {
        let mut meeting = obligation.recurring.apply(diagrams, set)?;
        for each in
            obligation.moves.iter().map(|&at| self.moves[at]).filter(|it| it.chain != Chain::END)
        {
            if meeting == set {
                break;
            }
            let ends = self.ends_of(diagrams, each, set, direction)?;
            meeting = diagrams.forest.union(meeting, ends)?;
        }
        Ok(meeting)
    }

    pub fn ends_of(
        &self,
        diagrams: &mut Diagrams,
        each: Move,
        set: Node,
        direction: Direction,
    ) -> Result<Node, Limit> {
        let (chain, bound) = (
            diagrams.chains.directed(each.chain, direction)?,
            self.has_random_outcomes.then_some(set),
        );
        let from = if direction == Direction::Forward {
            diagrams.able_to_take(each, set, bound)?
        } else {
            set
        };
        let to = diagrams.chains.image(&mut diagrams.forest, from, chain)?;
        let to = diagrams.forest.intersect(to, set)?;
        if direction == Direction::Forward {
            Ok(to)
        } else {
            diagrams.able_to_take(each, to, bound)
        }
    }
}
