//! Which reachable states meet a goal.
//!
//! Some state leads to every node of the reachable set. So whether any state meets a condition is
//! decided among the nodes of the condition's highest level, without rebuilding what lies above.

use tine_lts::{Alarm, ComponentId, Goal, Limit, Predicate, RuleId, Step};

use super::Space;
use super::chains::Chain;
use super::forest::Node;
use super::sets::Literal;

impl Space<'_> {
    /// A run that meets the goal, if there is one.
    pub fn run_to(&mut self, goal: &Goal) -> Result<Option<Vec<Step>>, Limit> {
        let found = match goal {
            Goal::Deadlock => {
                let (stuck, ends) = (self.stuck()?, self.ends()?);
                Some((self.forest.minus(stuck, ends)?, None)).filter(|(set, _)| !set.is_empty())
            }
            Goal::Error(components) => self.failing(components)?,
            Goal::Alarms(alarms) => self.alarming(alarms)?,
        };
        let Some((states, last)) = found else { return Ok(None) };
        let point = self.nearest(states)?;
        let mut run = self.path(self.initial, point)?;
        run.extend(last.map(|rule| self.chains.wiring.last_step(&self.state_of(point), rule)));
        Ok(Some(run))
    }

    fn failing(&mut self, blamed: &[ComponentId]) -> Result<Option<(Node, Option<RuleId>)>, Limit> {
        let wiring = self.chains.wiring;
        for &component in blamed.iter().filter(|&&each| wiring.network.graph(each).can_fail()) {
            let states = wiring.network.graph(component).states();
            let mut rules: Vec<_> =
                states.flat_map(|state| wiring.offers(component, state)).copied().collect();
            rules.sort_unstable();
            rules.dedup();
            for rule in rules {
                for chain in self.failures(rule, &|part| part == component)? {
                    if self.is_offered(chain)? {
                        let states = self.chains.image(&mut self.forest, self.reachable, chain)?;
                        return Ok(Some((states, Some(rule))));
                    }
                }
            }
        }
        Ok(None)
    }

    /// For each blamed part that can fail, the identity on the states in which the rule fails it.
    pub(super) fn failures(
        &mut self,
        rule: RuleId,
        blamed: &dyn Fn(ComponentId) -> bool,
    ) -> Result<Vec<Chain>, Limit> {
        let parts = self.chains.wiring.parts(rule).iter().filter(|(part, _)| blamed(*part));
        let failing = parts.filter_map(|(part, effect)| Some((*part, effect.failing?)));
        let chain = |(culprit, failing)| {
            self.chains.of(rule, |part, does| if part == culprit { failing } else { does.offered })
        };
        failing.map(chain).collect()
    }

    /// Whether the chain applies to some reachable state.
    pub(super) fn is_offered(&mut self, chain: Chain) -> Result<bool, Limit> {
        for &node in &self.layers[self.chains.top(chain)] {
            if !self.chains.image(&mut self.forest, node, chain)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn alarming(&mut self, alarms: &[Alarm]) -> Result<Option<(Node, Option<RuleId>)>, Limit> {
        let wiring = self.chains.wiring;
        for Alarm { rules, guard } in alarms {
            let top = self.top_of(guard);
            if !self.any_state(top, Chain::END, guard)? {
                continue;
            }
            for &rule in rules.iter().filter(|&&rule| !wiring.parts(rule).is_empty()) {
                let chain = self.chains.of(rule, |_, effect| effect.offered)?;
                if self.any_state(top.max(self.chains.top(chain)), chain, guard)? {
                    let offering = self.chains.image(&mut self.forest, self.reachable, chain)?;
                    return Ok(Some((self.satisfying(offering, guard)?, Some(rule))));
                }
            }
        }
        Ok(None)
    }

    fn any_state(&mut self, level: usize, chain: Chain, guard: &Predicate) -> Result<bool, Limit> {
        for at in 0..self.layers[level].len() {
            let offering = self.chains.image(&mut self.forest, self.layers[level][at], chain)?;
            if !self.satisfying(offering, guard)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn top_of(&self, predicate: &Predicate) -> usize {
        match predicate {
            Predicate::In(component, _) => self.chains.level_of(*component),
            Predicate::Not(inner) => self.top_of(inner),
            Predicate::All(terms) | Predicate::Any(terms) => {
                terms.iter().map(|term| self.top_of(term)).max().unwrap_or(0)
            }
        }
    }

    pub(super) fn satisfying(&mut self, set: Node, predicate: &Predicate) -> Result<Node, Limit> {
        self.forest.meter.charge(1)?;
        match predicate {
            _ if set.is_empty() => Ok(set),
            &Predicate::In(component, value) => {
                let fresh = self.literals.len() as u32;
                let number = *self.literals.entry((component, value)).or_insert(fresh);
                let level = self.chains.level_of(component);
                self.forest.restrict(set, Literal { level, value, number })
            }
            Predicate::Not(inner) => {
                let others = self.satisfying(set, inner)?;
                self.forest.minus(set, others)
            }
            Predicate::All(terms) => {
                terms.iter().try_fold(set, |left, term| self.satisfying(left, term))
            }
            Predicate::Any(terms) => terms.iter().try_fold(Node::EMPTY, |all, term| {
                let some = self.satisfying(set, term)?;
                self.forest.union(all, some)
            }),
        }
    }

    /// The reachable states that have no step.
    pub(super) fn stuck(&mut self) -> Result<Node, Limit> {
        if self.stuck.is_none() {
            let rules = self.chains.wiring.rules();
            let table = self.chains.table(rules, |effect| effect.offered, true)?;
            self.stuck = Some(self.chains.stuck(&mut self.forest, self.reachable, &table, 0)?);
        }
        Ok(self.stuck.unwrap_or(Node::EMPTY))
    }

    pub(super) fn ends(&mut self) -> Result<Node, Limit> {
        if !self.chains.wiring.network.can_end {
            return Ok(Node::EMPTY);
        }
        let stuck = self.stuck()?;
        self.chains.ended(&mut self.forest, stuck)
    }
}
