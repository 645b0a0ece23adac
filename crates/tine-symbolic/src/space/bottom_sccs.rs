//! Bottom strongly connected components (LTSA's terminal sets), found by backward reachability.
//! Progress properties, and liveness under `choice`, depend only on them.
//!
//! Most systems have only a few, which are enumerated and tested one by one. Any others are
//! classified together: a bottom SCC has a feature if and only if its states can reach the feature.

use fastrand::Rng;
use itertools::Itertools;
use tine_lts::{Entry, Label, Limit, Predicate, RuleId, Step, Walker};

use super::{Region, StateSpace};
use crate::chains::{Chain, Direction};
use crate::diagrams::{Manner, Transitions};
use crate::node::Node;
use crate::saturate::without_turns;

/// How many bottom SCCs are taken one by one.
const MAX_ENUMERATED: usize = 3;

/// A kind of state or step that a bottom SCC may contain.
pub enum Feature {
    /// A state that satisfies this.
    State(Predicate),
    /// A step of one of these rules.
    Step(Vec<RuleId>),
    /// A state in which only these rules, which are sorted, can fire.
    Quiescence(Vec<RuleId>),
}

const ALWAYS: &Predicate = &Predicate::All(Vec::new());

/// A condition on a bottom SCC.
pub enum SccCondition {
    Has(Feature),
    Lacks(Feature),
    All(Vec<SccCondition>),
    Any(Vec<SccCondition>),
}

/// A lasso whose cycle lies in a bottom SCC.
pub struct BottomScc {
    pub stem: Vec<Step>,
    /// Empty at a state with no step. It has the features that the condition asks for.
    pub cycle: Vec<Step>,
    /// The actions of the bottom SCC, sorted.
    pub recurring: Vec<Label>,
}

/// The bottom SCCs of a state space. An SCC with a step into ERROR is not a bottom SCC.
pub struct BottomSccs<'s, 'a> {
    pub space: &'s mut StateSpace<'a>,
    backward: Transitions,
    enumerated: Vec<Region>,
    /// The states that cannot reach ERROR.
    safe: Node,
    /// The states that can reach neither those nor ERROR.
    rest: Node,
    pub error_is_reachable: bool,
    rng: Rng,
}

impl<'s, 'a> BottomSccs<'s, 'a> {
    pub fn new(space: &'s mut StateSpace<'a>) -> Result<Self, Limit> {
        let index = space.diagrams.chains.index;
        let widths = space.diagrams.chains.widths();
        let backward =
            space.diagrams.transitions(&widths, &space.moves, Manner::of(Direction::Backward))?;
        space.diagrams.forest.keep_details();
        let failing = space.failing_by(index.rules())?;
        let (rest, error_is_reachable) = (space.reachable.set, !failing.is_empty());
        let (enumerated, rng) = (Vec::new(), Rng::with_seed(0));
        let mut sccs =
            BottomSccs { space, backward, enumerated, safe: rest, rest, error_is_reachable, rng };
        sccs.rest = sccs.unable_to_reach(failing, rest)?;
        sccs.safe = sccs.rest;
        Ok(sccs)
    }

    /// Whether a run that begins as `entry` says can reach a bottom SCC that satisfies the
    /// condition, which must imply `entry.stay`.
    pub fn exists(
        &mut self,
        entry: Option<&Entry>,
        condition: &SccCondition,
    ) -> Result<bool, Limit> {
        Ok(self.locate(entry, condition)?.is_some())
    }

    /// The same, with a lasso.
    pub fn find(
        &mut self,
        entry: Option<&Entry>,
        condition: &SccCondition,
    ) -> Result<Option<BottomScc>, Limit> {
        let Some(closed) = self.locate(entry, condition)? else { return Ok(None) };
        let known = self.enumerated.iter().find(|region| region.set == closed).cloned();
        let region = known.map_or_else(|| self.bottom_scc_within(closed), Ok)?;
        let features = self.features_for(&region, condition)?.expect("it satisfies the condition");
        self.lasso(&region, &features, entry).map(Some)
    }

    /// A set that is closed under steps, and whose bottom SCCs are all wanted.
    fn locate(
        &mut self,
        entry: Option<&Entry>,
        condition: &SccCondition,
    ) -> Result<Option<Node>, Limit> {
        let kept = self.enumerated.iter().map(|region| region.set).chain([self.rest, self.safe]);
        self.space.collect_if_needed(kept)?;
        if entry.is_some() {
            let (wanted, entered) =
                (self.leading_only_to(condition, self.safe)?, self.space.entered(entry)?);
            return Ok(Some(self.space.diagrams.forest.intersect(wanted, entered)?)
                .filter(|it| !it.is_empty()));
        }
        for nth in 0..MAX_ENUMERATED {
            if nth == self.enumerated.len() {
                if self.rest.is_empty() {
                    return Ok(None);
                }
                let region = self.bottom_scc_within(self.rest)?;
                self.rest = self.unable_to_reach(region.set, self.rest)?;
                self.enumerated.push(region);
            }
            let region = self.enumerated[nth].clone();
            if self.features_for(&region, condition)?.is_some() {
                return Ok(Some(region.set));
            }
        }
        Ok(Some(self.leading_only_to(condition, self.rest)?).filter(|it| !it.is_empty()))
    }

    /// The states of `within` that cannot reach `targets`. `within` must be closed under steps.
    fn unable_to_reach(&mut self, targets: Node, within: Node) -> Result<Node, Limit> {
        let reaching = without_turns(self.space.diagrams.closure(targets, within, &self.backward))?;
        self.space.diagrams.forest.minus(within, reaching)
    }

    /// A bottom SCC within `closed`, which must be closed under steps.
    fn bottom_scc_within(&mut self, mut closed: Node) -> Result<Region, Limit> {
        let stuck = self.space.stuck()?;
        let stuck = self.space.diagrams.forest.intersect(stuck, closed)?;
        let mut point = self.space.nearest(if stuck.is_empty() { closed } else { stuck })?;
        loop {
            let reachable =
                without_turns(self.space.diagrams.closure(point, Node::ANY, &self.space.forward))?;
            closed = self.unable_to_reach(point, reachable)?;
            if closed.is_empty() {
                return Ok(Region::of(&self.space.diagrams.forest, reachable));
            }
            point = self.space.nearest(closed)?;
            point = self.random_walk(point)?;
        }
    }

    /// Where a random walk ends. It is a cheap way to skip many transient states at once.
    fn random_walk(&mut self, point: Node) -> Result<Node, Limit> {
        let chains = &self.space.diagrams.chains;
        let mut walker = Walker::at(chains.index, &self.space.diagrams.state_of(point));
        for _ in 0..200 * chains.height() {
            let Some(&rule) = self.rng.choice(walker.enabled()) else { break };
            for (part, effect) in chains.index.parts(rule) {
                let pairs = chains.index.pairs_from(effect.forward, walker.state()[part.index()]);
                walker.place(*part, self.rng.choice(pairs).expect("ERROR is out of reach").1);
            }
            self.space.diagrams.forest.meter.charge(std::mem::take(&mut walker.work))?;
        }
        self.space.diagrams.point_of(walker.state())
    }

    /// If the bottom SCC satisfies the condition, the features by which it does.
    fn features_for<'f>(
        &mut self,
        region: &Region,
        condition: &'f SccCondition,
    ) -> Result<Option<Vec<&'f Feature>>, Limit> {
        Ok(match condition {
            SccCondition::Has(feature) => self.has(region, feature)?.then(|| vec![feature]),
            SccCondition::Lacks(feature) => (!self.has(region, feature)?).then(Vec::new),
            SccCondition::All(parts) => {
                let features = parts.iter().map(|part| self.features_for(region, part));
                features.collect::<Result<Option<Vec<_>>, _>>()?.map(|features| features.concat())
            }
            SccCondition::Any(parts) => parts
                .iter()
                .find_map(|part| self.features_for(region, part).transpose())
                .transpose()?,
        })
    }

    fn is_stuck(&mut self, region: &Region) -> Result<bool, Limit> {
        let stuck = self.space.stuck()?;
        Ok(!self.space.diagrams.forest.intersect(stuck, region.set)?.is_empty())
    }

    fn has(&mut self, region: &Region, feature: &Feature) -> Result<bool, Limit> {
        match feature {
            Feature::State(predicate) => self.space.any_state(region, Chain::END, predicate),
            Feature::Step(rules) => Ok(self.first_to_fire(region, rules)?.is_some()),
            Feature::Quiescence(optional) => {
                let quiescent = self.space.quiescent(optional)?;
                self.space.diagrams.forest.meets(quiescent, region.set)
            }
        }
    }

    fn first_to_fire(
        &mut self,
        region: &Region,
        rules: &[RuleId],
    ) -> Result<Option<RuleId>, Limit> {
        let fires = |&rule| {
            self.space.can_fire(region, rule, ALWAYS).map(|can| can.then_some(rule)).transpose()
        };
        rules.iter().find_map(fires).transpose()
    }

    /// A subset of `within` that is closed under steps, and whose bottom SCCs are exactly those
    /// that satisfy the condition.
    fn leading_only_to(&mut self, condition: &SccCondition, within: Node) -> Result<Node, Limit> {
        match condition {
            _ if within.is_empty() => Ok(within),
            SccCondition::Lacks(feature) | SccCondition::Has(feature) => {
                let with_feature = self.with_feature(feature, within)?;
                let lacking = self.unable_to_reach(with_feature, within)?;
                if matches!(condition, SccCondition::Has(_)) {
                    self.unable_to_reach(lacking, within)
                } else {
                    Ok(lacking)
                }
            }
            SccCondition::All(parts) => {
                parts.iter().try_fold(within, |left, part| self.leading_only_to(part, left))
            }
            SccCondition::Any(parts) => parts.iter().try_fold(Node::EMPTY, |all, part| {
                let some = self.leading_only_to(part, within)?;
                self.space.diagrams.forest.union(all, some)
            }),
        }
    }

    /// The states of `set` that have the feature, or a step with it.
    fn with_feature(&mut self, feature: &Feature, set: Node) -> Result<Node, Limit> {
        let space = &mut *self.space;
        match feature {
            Feature::State(predicate) => space.satisfying(set, predicate),
            Feature::Step(rules) => {
                let disabling = space.disabling(set, rules.iter().copied())?;
                space.diagrams.forest.minus(set, disabling)
            }
            Feature::Quiescence(optional) => {
                let quiescent = space.quiescent(optional)?;
                space.diagrams.forest.intersect(quiescent, set)
            }
        }
    }

    fn lasso(
        &mut self,
        region: &Region,
        features: &[&Feature],
        entry: Option<&Entry>,
    ) -> Result<BottomScc, Limit> {
        let index = self.space.diagrams.chains.index;
        let home = self.space.nearest(region.set)?;
        let stem = self.space.stem_to_point(home, entry)?;
        let mut labels = Vec::new();
        for rule in index.rules() {
            if self.space.can_fire(region, rule, ALWAYS)? {
                labels.extend(index.network.rule(rule).observed_label());
            }
        }
        let recurring = labels.into_iter().sorted().dedup().cloned().collect();
        if self.is_stuck(region)? {
            return Ok(BottomScc { stem, cycle: Vec::new(), recurring });
        }
        let (mut cycle, mut at) = (Vec::new(), home);
        for feature in features {
            let (states, rule) = match feature {
                Feature::Step(rules) => {
                    let rule = self.first_to_fire(region, rules)?.expect("it has the feature");
                    (self.space.raising(region.set, rule, ALWAYS)?, Some(rule))
                }
                _ => (self.with_feature(feature, region.set)?, None),
            };
            let is_there = self.space.diagrams.forest.contains(states, at)?;
            let next = if is_there { at } else { self.space.nearest(states)? };
            cycle.extend(self.space.short_path(at, next)?);
            at = rule.map_or(Ok(next), |rule| self.step(next, rule, &mut cycle))?;
        }
        if cycle.is_empty() {
            let rule = index.network.enabled(&self.space.diagrams.state_of(at))[0];
            at = self.step(at, rule, &mut cycle)?;
        }
        cycle.extend(self.space.short_path(at, home)?);
        Ok(BottomScc { stem, cycle, recurring })
    }

    fn step(&mut self, from: Node, rule: RuleId, run: &mut Vec<Step>) -> Result<Node, Limit> {
        let (index, mut state) =
            (self.space.diagrams.chains.index, self.space.diagrams.state_of(from));
        let step = index.step_preferring_error(&state, rule);
        index.network.apply(&mut state, &step);
        run.push(step);
        self.space.diagrams.point_of(&state)
    }
}
