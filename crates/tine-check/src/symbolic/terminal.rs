//! Terminal sets, by backward reachability: what progress and liveness under `choice` ask about.
//!
//! Most systems have one, or a few, and then each question is put to each of them. Beyond that,
//! terminal sets are told apart in bulk: one has a mark just if its states can reach the mark.

use fastrand::Rng;
use itertools::Itertools;
use tine_lts::{Alarm, Label, Limit, Predicate, RuleId, Step};

use super::chains::{Chain, Table};
use super::forest::{Node, Operation};
use super::saturate::Saturation;
use super::{Region, Space, finished};
use crate::hunt::straighten;
use crate::walker::Walker;

/// How many terminal sets are taken one by one.
const MOST_SINGLED_OUT: usize = 3;

/// Something that a terminal set has, or lacks.
pub(super) struct Mark {
    /// In a terminal set that has steps.
    pub moving: Sign,
    /// In one that is a state with no step.
    pub at_rest: Predicate,
}

pub(super) enum Sign {
    /// A state that satisfies this.
    State(Predicate),
    /// A step that raises one of these.
    Step(Vec<Alarm>),
}

impl Mark {
    /// A step of one of these rules.
    pub fn rules(rules: impl Iterator<Item = RuleId>) -> Mark {
        let alarms = vec![Alarm { rules: rules.collect(), guard: Predicate::All(Vec::new()) }];
        Mark { moving: Sign::Step(alarms), at_rest: Predicate::Any(Vec::new()) }
    }
}

/// A kind of terminal set.
pub(super) enum Fate {
    Has(Mark),
    Lacks(Mark),
    All(Vec<Fate>),
    Any(Vec<Fate>),
}

pub(super) struct Lasso {
    pub stem: Vec<Step>,
    /// Empty at a state with no step. It has the marks that the fate asks for.
    pub cycle: Vec<Step>,
    /// The actions of the terminal set, sorted.
    pub recurring: Vec<Label>,
}

/// The terminal sets of a space. A step into ERROR leaves its set, which is then not terminal.
pub(super) struct Endings<'s, 'a> {
    space: &'s mut Space<'a>,
    backward: Table,
    singled_out: Vec<Region>,
    /// The states that can reach neither those nor ERROR.
    rest: Node,
    pub error_is_reachable: bool,
    rng: Rng,
}

impl<'s, 'a> Endings<'s, 'a> {
    pub fn new(space: &'s mut Space<'a>) -> Result<Self, Limit> {
        let wiring = space.chains.wiring;
        let backward = space.chains.table(wiring.rules(), |effect| effect.backward, false)?;
        let failing = space.failing_by(wiring.rules())?;
        let (rest, error_is_reachable) = (space.reachable.set, !failing.is_empty());
        let (singled_out, rng) = (Vec::new(), Rng::with_seed(0));
        let mut endings = Endings { space, backward, singled_out, rest, error_is_reachable, rng };
        endings.rest = endings.avoiding(failing, rest)?;
        Ok(endings)
    }

    /// A way into a terminal set of this kind, and round it.
    pub fn find(&mut self, fate: &Fate) -> Result<Option<Lasso>, Limit> {
        let kept = self.singled_out.iter().map(|region| region.set).chain([self.rest]);
        self.space.tidy(kept)?;
        for nth in 0..MOST_SINGLED_OUT {
            if nth == self.singled_out.len() {
                if self.rest.is_empty() {
                    return Ok(None);
                }
                let region = self.one_within(self.rest)?;
                self.rest = self.avoiding(region.set, self.rest)?;
                self.singled_out.push(region);
            }
            let region = self.singled_out[nth].clone();
            if let Some(marks) = self.marks_for(&region, fate)? {
                return self.lasso(&region, &marks).map(Some);
            }
        }
        let doomed = self.doomed(fate, self.rest)?;
        if doomed.is_empty() {
            return Ok(None);
        }
        let region = self.one_within(doomed)?;
        let marks = self.marks_for(&region, fate)?.expect("each terminal set there is of the kind");
        self.lasso(&region, &marks).map(Some)
    }

    /// The states of `within`, which no step leaves, that cannot reach `targets`.
    fn avoiding(&mut self, targets: Node, within: Node) -> Result<Node, Limit> {
        let mut backward = Saturation {
            table: &self.backward,
            operation: Operation::Backward,
            ..self.space.saturation(None)
        };
        let reaching = finished(backward.fire(targets, Chain::STAY, within))?;
        self.space.forest.minus(within, reaching)
    }

    /// A terminal set in `closed`, which no step leaves.
    fn one_within(&mut self, mut closed: Node) -> Result<Region, Limit> {
        let stuck = self.space.stuck()?;
        let stuck = self.space.forest.intersect(stuck, closed)?;
        let mut point = self.space.nearest(if stuck.is_empty() { closed } else { stuck })?;
        loop {
            let ahead = finished(self.space.saturation(None).fire(point, Chain::STAY, Node::ANY))?;
            closed = self.avoiding(point, ahead)?;
            if closed.is_empty() {
                return Ok(Region::of(&self.space.forest, ahead));
            }
            point = self.space.nearest(closed)?;
            point = self.wander(point)?;
        }
    }

    /// Where a random walk ends. It is a cheap way to leave many passing states behind at once.
    fn wander(&mut self, point: Node) -> Result<Node, Limit> {
        let chains = &self.space.chains;
        let mut walker = Walker::at(chains.wiring, &self.space.state_of(point));
        for _ in 0..200 * chains.height() {
            let Some(&rule) = self.rng.choice(walker.enabled()) else { break };
            for (part, effect) in chains.wiring.parts(rule) {
                let pairs = chains.wiring.pairs_from(effect.forward, walker.state()[part.index()]);
                walker.place(*part, self.rng.choice(pairs).expect("ERROR is out of reach").1);
            }
            self.space.forest.meter.charge(std::mem::take(&mut walker.work))?;
        }
        self.space.point_of(walker.state())
    }

    /// If the terminal set is of this kind, the marks that it must have to be so.
    fn marks_for<'f>(
        &mut self,
        region: &Region,
        fate: &'f Fate,
    ) -> Result<Option<Vec<&'f Mark>>, Limit> {
        Ok(match fate {
            Fate::Has(mark) => self.has(region, mark)?.then(|| vec![mark]),
            Fate::Lacks(mark) => (!self.has(region, mark)?).then(Vec::new),
            Fate::All(parts) => {
                let marks = parts.iter().map(|part| self.marks_for(region, part));
                marks.collect::<Result<Option<Vec<_>>, _>>()?.map(|marks| marks.concat())
            }
            Fate::Any(parts) => parts
                .iter()
                .find_map(|part| self.marks_for(region, part).transpose())
                .transpose()?,
        })
    }

    fn is_stuck(&mut self, region: &Region) -> Result<bool, Limit> {
        let stuck = self.space.stuck()?;
        Ok(!self.space.forest.intersect(stuck, region.set)?.is_empty())
    }

    fn has(&mut self, region: &Region, mark: &Mark) -> Result<bool, Limit> {
        match &mark.moving {
            _ if self.is_stuck(region)? => self.space.any_state(region, Chain::END, &mark.at_rest),
            Sign::State(predicate) => self.space.any_state(region, Chain::END, predicate),
            Sign::Step(alarms) => Ok(self.space.raised(region, alarms)?.is_some()),
        }
    }

    /// A part of `within` that no step leaves, whose terminal sets are just those of this kind.
    fn doomed(&mut self, fate: &Fate, within: Node) -> Result<Node, Limit> {
        match fate {
            _ if within.is_empty() => Ok(within),
            Fate::Lacks(mark) | Fate::Has(mark) => {
                let marked = self.marked(mark, within)?;
                let lacking = self.avoiding(marked, within)?;
                if matches!(fate, Fate::Has(_)) {
                    self.avoiding(lacking, within)
                } else {
                    Ok(lacking)
                }
            }
            Fate::All(parts) => parts.iter().try_fold(within, |left, part| self.doomed(part, left)),
            Fate::Any(parts) => parts.iter().try_fold(Node::EMPTY, |all, part| {
                let some = self.doomed(part, within)?;
                self.space.forest.union(all, some)
            }),
        }
    }

    /// The states of `set` that have the mark, or a step with it.
    fn marked(&mut self, mark: &Mark, set: Node) -> Result<Node, Limit> {
        let space = &mut *self.space;
        let stuck = space.stuck()?;
        let stuck = space.forest.intersect(stuck, set)?;
        let mut marked = space.satisfying(stuck, &mark.at_rest)?;
        let alarms = match &mark.moving {
            Sign::Step(alarms) => alarms,
            Sign::State(predicate) => {
                let moving = space.forest.minus(set, stuck)?;
                let moving = space.satisfying(moving, predicate)?;
                return space.forest.union(marked, moving);
            }
        };
        for Alarm { rules, guard } in alarms {
            let guarded = space.satisfying(set, guard)?;
            let quiet = space.refusing(guarded, rules.iter().copied())?;
            let raising = space.forest.minus(guarded, quiet)?;
            marked = space.forest.union(marked, raising)?;
        }
        Ok(marked)
    }

    fn lasso(&mut self, region: &Region, marks: &[&Mark]) -> Result<Lasso, Limit> {
        let wiring = self.space.chains.wiring;
        let entry = self.space.nearest(region.set)?;
        let stem = self.leg(self.space.initial, entry)?;
        let mut labels = Vec::new();
        for rule in wiring.rules() {
            let chain = self.space.chains.of(rule, |_, effect| effect.offered)?;
            if self.space.is_offered(region, chain)? {
                labels.extend(wiring.network.rule(rule).observed_label());
            }
        }
        let recurring = labels.into_iter().sorted().dedup().cloned().collect();
        if self.is_stuck(region)? {
            return Ok(Lasso { stem, cycle: Vec::new(), recurring });
        }
        let (mut cycle, mut at) = (Vec::new(), entry);
        for mark in marks {
            let (states, rule) = match &mark.moving {
                Sign::State(predicate) => (self.space.satisfying(region.set, predicate)?, None),
                Sign::Step(alarms) => {
                    let (rule, guard) =
                        self.space.raised(region, alarms)?.expect("it has the mark");
                    (self.space.raising(region.set, rule, guard)?, Some(rule))
                }
            };
            let is_there = self.space.forest.contains(states, at)?;
            let next = if is_there { at } else { self.space.nearest(states)? };
            cycle.extend(self.leg(at, next)?);
            at = rule.map_or(Ok(next), |rule| self.step(next, rule, &mut cycle))?;
        }
        if cycle.is_empty() {
            let rule = wiring.network.enabled(&self.space.state_of(at))[0];
            at = self.step(at, rule, &mut cycle)?;
        }
        cycle.extend(self.leg(at, entry)?);
        Ok(Lasso { stem, cycle, recurring })
    }

    fn step(&mut self, from: Node, rule: RuleId, run: &mut Vec<Step>) -> Result<Node, Limit> {
        let (wiring, mut state) = (self.space.chains.wiring, self.space.state_of(from));
        let step = wiring.last_step(&state, rule);
        wiring.network.apply(&mut state, &step);
        run.push(step);
        self.space.point_of(&state)
    }

    fn leg(&mut self, from: Node, to: Node) -> Result<Vec<Step>, Limit> {
        let (path, start) = (self.space.path(from, to)?, self.space.state_of(from));
        Ok(straighten(self.space.chains.wiring, &start, path, self.space.forest.meter.budget))
    }
}
