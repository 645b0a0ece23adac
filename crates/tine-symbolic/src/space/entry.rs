//! Runs that must begin in a certain way.

use tine_lts::{Entry, Limit, Predicate, RuleId, StateId, Step, StepSet};

use super::StateSpace;
use crate::chains::Direction;
use crate::diagrams::{Manner, Transitions};
use crate::node::Node;
use crate::saturate::without_turns;

/// The first step of an [`Entry`], and what follows it.
struct Beginning {
    /// The states that the first step may leave, and those that it can reach.
    sources: Node,
    targets: Node,
    first: Transitions,
    later: Transitions,
    within: Node,
}

impl StateSpace<'_> {
    /// The last state of a run that begins as `entry` says. It satisfies the guard, and only
    /// `optional` rules can fire in it.
    pub fn ending(
        &mut self,
        entry: Option<&Entry>,
        optional: &[RuleId],
        guard: &Predicate,
    ) -> Result<Option<Vec<StateId>>, Limit> {
        let quiescent = self.quiescent(optional)?;
        let mut ends = self.satisfying(quiescent, guard)?;
        if !ends.is_empty() {
            let entered = self.entered(entry)?;
            ends = self.diagrams.forest.intersect(ends, entered)?;
        }
        if ends.is_empty() {
            return Ok(None);
        }
        let end = self.nearest(ends)?;
        Ok(Some(self.diagrams.state_of(end)))
    }

    /// A run to the state that begins as `entry` says, if there is one.
    pub fn stem(
        &mut self,
        state: &[StateId],
        entry: Option<&Entry>,
    ) -> Result<Option<Vec<Step>>, Limit> {
        let (point, entered) = (self.diagrams.point_of(state)?, self.entered(entry)?);
        self.diagrams
            .forest
            .contains(entered, point)?
            .then(|| self.stem_to_point(point, entry))
            .transpose()
    }

    /// The states in which a run can be that begins as `entry` says.
    pub(crate) fn entered(&mut self, entry: Option<&Entry>) -> Result<Node, Limit> {
        let Some(entry) = entry else { return Ok(self.reachable.set) };
        let Beginning { targets, later, within, .. } = self.beginning(entry)?;
        let entered = without_turns(self.diagrams.closure(targets, within, &later))?;
        self.diagrams
            .forest
            .union(entered, if entry.trigger.is_none() { self.initial } else { Node::EMPTY })
    }

    pub(super) fn stem_to_point(
        &mut self,
        point: Node,
        entry: Option<&Entry>,
    ) -> Result<Vec<Step>, Limit> {
        let Some(entry) = entry.filter(|it| it.trigger.is_some() || point != self.initial) else {
            return self.short_path(self.initial, point);
        };
        let Beginning { sources, targets, first, later, within } = self.beginning(entry)?;
        let (target, rest) = self.diagrams.path(targets, point, within, &later)?;
        let (source, (rule, moves)) = self.diagrams.predecessor(target, sources, within, &first)?;
        let mut stem = self.short_path(self.initial, source)?;
        stem.push(self.index().step(&self.diagrams.state_of(source), rule, &moves));
        stem.extend(rest);
        Ok(stem)
    }

    fn beginning(&mut self, entry: &Entry) -> Result<Beginning, Limit> {
        let sources = if entry.trigger.is_some() { self.reachable.set } else { self.initial };
        let trigger = entry.trigger.as_ref().unwrap_or(&entry.stay);
        let (first, later) = (self.taking(trigger, true)?, self.taking(&entry.stay, false)?);
        let triggered = self.satisfying(self.reachable.set, &trigger.target)?;
        let targets = self.diagrams.step(sources, triggered, &first)?;
        let within = self.satisfying(self.reachable.set, &entry.stay.target)?;
        Ok(Beginning { sources, targets, first, later, within })
    }

    fn taking(&mut self, steps: &StepSet, has_self_loops: bool) -> Result<Transitions, Limit> {
        let moves: Vec<_> = self.moves.iter().filter(|it| steps.allows(it.rule)).copied().collect();
        let manner = Manner { has_self_loops, ..Manner::of(Direction::Forward) };
        self.diagrams.transitions(&self.diagrams.chains.widths(), &moves, manner)
    }
}
