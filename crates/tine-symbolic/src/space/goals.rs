//! Which reachable states meet a goal.
//!
//! Every node of the reachable set's diagram lies on the path of some state. So to decide whether
//! any state meets a condition, it is enough to test the nodes at the condition's highest level.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use tine_lts::{Alarm, ComponentId, Goal, Limit, Predicate, RuleId, StateId, Step};

use super::{Region, StateSpace};
use crate::chains::{Chain, Link};
use crate::node::Node;
use crate::sets::Literal;

impl StateSpace<'_> {
    /// A run that meets the goal, if there is one.
    pub fn run_to(&mut self, goal: &Goal) -> Result<Option<Vec<Step>>, Limit> {
        self.collect_if_needed([])?;
        let found = match goal {
            Goal::Deadlock => {
                let (stuck, ends) = (self.stuck()?, self.ends()?);
                Some((self.diagrams.forest.minus(stuck, ends)?, None))
                    .filter(|(set, _)| !set.is_empty())
            }
            Goal::State(wanted) => self.meeting(wanted)?.map(|states| (states, None)),
            Goal::Error(components) => self.failing(components)?,
            Goal::Alarms(alarms) => self.raising_any(alarms)?,
            Goal::AlarmsOrQuiescence(alarms, quiescence) => match self.raising_any(alarms)? {
                None => {
                    let quiescent = self.quiescent(&quiescence.optional)?;
                    Some((self.satisfying(quiescent, &quiescence.guard)?, None))
                        .filter(|it| !it.0.is_empty())
                }
                found => found,
            },
        };
        let Some((states, last)) = found else { return Ok(None) };
        let point = self.nearest(states)?;
        let (_, mut run) =
            self.diagrams.path(self.initial, point, self.confined_to, &self.forward)?;
        run.extend(last.map(|rule| {
            self.diagrams.chains.index.step_preferring_error(&self.diagrams.state_of(point), rule)
        }));
        Ok(Some(run))
    }

    /// Some reachable states that satisfy the predicate. Each term of a disjunction is tried alone,
    /// since it often reads only a few levels.
    fn meeting(&mut self, wanted: &Predicate) -> Result<Option<Node>, Limit> {
        let reachable = self.reachable.clone();
        let terms =
            if let Predicate::Any(terms) = wanted { terms } else { std::slice::from_ref(wanted) };
        for term in terms {
            if self.any_state(&reachable, Chain::END, term)? {
                return self.satisfying(reachable.set, term).map(Some);
            }
        }
        Ok(None)
    }

    /// Some reachable states in which a rule raises one of the alarms, and that rule.
    fn raising_any(&mut self, alarms: &[Alarm]) -> Result<Option<(Node, Option<RuleId>)>, Limit> {
        let reachable = self.reachable.clone();
        let Some((rule, guard)) = self.raised(&reachable, alarms)? else { return Ok(None) };
        Ok(Some((self.raising(reachable.set, rule, guard)?, Some(rule))))
    }

    /// The reachable states in which only `optional` rules, which are sorted, can fire.
    pub(super) fn quiescent(&mut self, optional: &[RuleId]) -> Result<Node, Limit> {
        if let Some(&known) = self.quiescent.get(optional) {
            return Ok(known);
        }
        let forced =
            self.diagrams.chains.index.rules().filter(|rule| optional.binary_search(rule).is_err());
        let quiescent = self.disabling(self.reachable.set, forced)?;
        Ok(*self.quiescent.entry(optional.to_vec()).or_insert(quiescent))
    }

    pub fn error_is_reachable(&mut self) -> Result<bool, Limit> {
        let all: Vec<_> = self.diagrams.chains.index.network.component_ids().collect();
        Ok(self.failing(&all)?.is_some())
    }

    fn failing(&mut self, blamed: &[ComponentId]) -> Result<Option<(Node, Option<RuleId>)>, Limit> {
        let index = self.diagrams.chains.index;
        for &component in blamed.iter().filter(|&&each| index.network.graph(each).can_fail()) {
            let states = index.network.graph(component).states();
            let mut rules: Vec<_> =
                states.flat_map(|state| index.offers(component, state)).copied().collect();
            rules.sort_unstable();
            rules.dedup();
            for rule in rules {
                for chain in self.failures(rule, &|part| part == component)? {
                    let states = self.offering(rule, chain)?;
                    if !states.is_empty() {
                        return Ok(Some((states, Some(rule))));
                    }
                }
            }
        }
        Ok(None)
    }

    /// For each `blamed` part that can fail, the identity on the states in which the rule takes it
    /// into ERROR.
    fn failures(
        &mut self,
        rule: RuleId,
        blamed: &dyn Fn(ComponentId) -> bool,
    ) -> Result<Vec<Chain>, Limit> {
        let parts = self.diagrams.chains.index.parts(rule).iter().filter(|(part, _)| blamed(*part));
        let failing = parts.filter_map(|(part, effect)| Some((*part, effect.failing?)));
        let chain = |(culprit, failing)| {
            self.diagrams
                .chains
                .of(rule, |part, does| if part == culprit { failing } else { does.offered })
        };
        failing.map(chain).collect()
    }

    /// The reachable states in which one of these rules can fail.
    pub(super) fn failing_by(
        &mut self,
        rules: impl Iterator<Item = RuleId>,
    ) -> Result<Node, Limit> {
        let mut all = Node::EMPTY;
        for rule in rules {
            for chain in self.failures(rule, &|_| true)? {
                let some = self.offering(rule, chain)?;
                all = self.diagrams.forest.union(all, some)?;
            }
        }
        Ok(all)
    }

    /// The reachable states in which priority allows the rule, and to which a chain of identities
    /// applies. It is quick when there are none.
    fn offering(&mut self, rule: RuleId, chain: Chain) -> Result<Node, Limit> {
        let region = self.allowing(&self.reachable.clone(), rule)?;
        if !self.any_state(&region, chain, &Predicate::All(Vec::new()))? {
            return Ok(Node::EMPTY);
        }
        self.diagrams.chains.image(&mut self.diagrams.forest, region.set, chain)
    }

    /// Whether the rule can fire in some state of the region that satisfies the guard.
    pub(super) fn can_fire(
        &mut self,
        region: &Region,
        rule: RuleId,
        guard: &Predicate,
    ) -> Result<bool, Limit> {
        let (region, chain) = (
            self.allowing(region, rule)?,
            self.diagrams.chains.of(rule, |_, effect| effect.offered)?,
        );
        Ok(chain != Chain::END && self.any_state(&region, chain, guard)?)
    }

    /// A rule and a guard by which some state of the region raises one of the alarms.
    fn raised<'g>(
        &mut self,
        region: &Region,
        alarms: &'g [Alarm],
    ) -> Result<Option<(RuleId, &'g Predicate)>, Limit> {
        for Alarm { rules, guard } in alarms {
            if !self.any_state(region, Chain::END, guard)? {
                continue;
            }
            for &rule in rules {
                if self.can_fire(region, rule, guard)? {
                    return Ok(Some((rule, guard)));
                }
            }
        }
        Ok(None)
    }

    /// The states of `set` in which the rule can fire, and which satisfy the guard.
    pub(super) fn raising(
        &mut self,
        set: Node,
        rule: RuleId,
        guard: &Predicate,
    ) -> Result<Node, Limit> {
        let chain = self.diagrams.chains.of(rule, |_, effect| effect.offered)?;
        let offering = self.diagrams.chains.image(&mut self.diagrams.forest, set, chain)?;
        let enabling = self.diagrams.able_to_take(self.moves[rule.index()], offering, None)?;
        self.satisfying(enabling, guard)
    }

    /// Whether some state of the region is one to which the chain applies, and satisfies the guard.
    pub(super) fn any_state(
        &mut self,
        region: &Region,
        chain: Chain,
        guard: &Predicate,
    ) -> Result<bool, Limit> {
        let top = self.diagrams.chains.top(chain).max(self.top_of(guard));
        for &node in region.layers.get(top).into_iter().flatten() {
            let offering = self.diagrams.chains.image(&mut self.diagrams.forest, node, chain)?;
            if !self.satisfying(offering, guard)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn top_of(&self, predicate: &Predicate) -> usize {
        match predicate {
            Predicate::In(component, _) | Predicate::Among(component, _) => {
                self.diagrams.chains.level_of(*component)
            }
            Predicate::Not(inner) => self.top_of(inner),
            Predicate::All(terms) | Predicate::Any(terms) => {
                terms.iter().map(|term| self.top_of(term)).max().unwrap_or(0)
            }
        }
    }

    pub(super) fn satisfying(&mut self, set: Node, predicate: &Predicate) -> Result<Node, Limit> {
        self.diagrams.forest.meter.charge(1)?;
        match predicate {
            _ if set.is_empty() => Ok(set),
            &Predicate::In(component, value) => {
                let fresh = self.literals.len() as u32;
                let number = *self.literals.entry((component, value)).or_insert(fresh);
                let level = self.diagrams.chains.level_of(component);
                self.diagrams.forest.restrict(set, Literal { level, value, number })
            }
            Predicate::Among(component, values) => {
                let chain = self.identity_on(*component, values)?;
                self.diagrams.chains.image(&mut self.diagrams.forest, set, chain)
            }
            Predicate::Not(inner) => {
                let others = self.satisfying(set, inner)?;
                self.diagrams.forest.minus(set, others)
            }
            Predicate::All(terms) => {
                terms.iter().try_fold(set, |left, term| self.satisfying(left, term))
            }
            Predicate::Any(terms) => terms.iter().try_fold(Node::EMPTY, |all, term| {
                let some = self.satisfying(set, term)?;
                self.diagrams.forest.union(all, some)
            }),
        }
    }

    fn identity_on(
        &mut self,
        component: ComponentId,
        values: &Arc<FixedBitSet>,
    ) -> Result<Chain, Limit> {
        if let Some(&known) = self.identities.get(&(component, values.clone())) {
            return Ok(known);
        }
        let chains = &mut self.diagrams.chains;
        let values_kept = values.ones().map(|at| StateId(at as u32));
        let relation = chains.relations.intern(values_kept.map(|value| (value, value)));
        let chain =
            chains.link(Link { level: chains.level_of(component), relation, rest: Chain::END })?;
        Ok(*self.identities.entry((component, values.clone())).or_insert(chain))
    }

    /// The states of `set` in which none of these rules can fire.
    pub(super) fn disabling(
        &mut self,
        set: Node,
        rules: impl Iterator<Item = RuleId>,
    ) -> Result<Node, Limit> {
        let (low, normal): (Vec<_>, Vec<_>) =
            rules.partition(|&rule| self.diagrams.is_low_priority(rule));
        let table = self.diagrams.chains.offers(&mut self.diagrams.forest, normal.into_iter())?;
        let refusing = self.diagrams.chains.stuck(&mut self.diagrams.forest, set, &table)?;
        if low.is_empty() {
            return Ok(refusing);
        }
        let (table, unpreempted) = (
            self.diagrams.chains.offers(&mut self.diagrams.forest, low.into_iter())?,
            self.diagrams.unpreempted(refusing)?,
        );
        let stuck = self.diagrams.chains.stuck(&mut self.diagrams.forest, unpreempted, &table)?;
        let enabling = self.diagrams.forest.minus(unpreempted, stuck)?;
        self.diagrams.forest.minus(refusing, enabling)
    }

    /// The reachable states that have no step.
    pub(super) fn stuck(&mut self) -> Result<Node, Limit> {
        self.quiescent(&[])
    }

    pub(super) fn ends(&mut self) -> Result<Node, Limit> {
        if !self.diagrams.chains.index.network.can_end {
            return Ok(Node::EMPTY);
        }
        let stuck = self.stuck()?;
        self.diagrams.chains.ended(&mut self.diagrams.forest, stuck)
    }
}
