//! One network and one objective, explored once for any number of figures.

use std::sync::OnceLock;

use tine_explore::{StateStore, Workers};
use tine_logic::{Condition, FairSet, Formula};
use tine_lts::{Budget, Limit, Network, RuleId};

use crate::acceptance::accepting_components;
use crate::arena::{Arena, Predecessors};
use crate::bounded::induct;
use crate::bounds::{Bounds, Estimate};
use crate::end_components::Nodes;
use crate::expectation;
use crate::explore::{Failure, explore};
use crate::fairness::Fairness;
use crate::mdp::{LOST, Mdp, START, WON};
use crate::numeric::Equations;
use crate::product::Product;
use crate::question::{Objective, Quantity, Scheduler};
use crate::reachability::Reachability;
use crate::strategy::{self, Chooser, Strategy};

pub struct Solver {
    network: Network,
    objective: Objective,
    fairness: Fairness,
    /// For each rule, what a step of it adds to an expectation.
    costs: Vec<f64>,
    mdp: Mdp,
    states: StateStore,
    predecessors: OnceLock<Result<Predecessors, Limit>>,
}

impl Solver {
    /// The least and the greatest unbounded probability range over the schedulers that are fair to
    /// each set. Every other figure ranges over all schedulers.
    pub fn new(
        network: &Network,
        objective: Objective,
        fair: &[FairSet],
        budget: Budget,
    ) -> Result<Solver, Failure> {
        let (mut is_goal, mut costs) =
            (vec![false; network.rules.len()], vec![0.0; network.rules.len()]);
        if let Objective::Reach { rules, counted, .. } = &objective {
            rules.iter().for_each(|rule: &RuleId| is_goal[rule.index()] = true);
            counted.iter().for_each(|rule| costs[rule.index()] = 1.0);
        }
        let (mdp, states) = explore(network, &is_goal, budget)?;
        let (fairness, predecessors) = (Fairness::new(network, fair), OnceLock::new());
        Ok(Solver {
            network: network.clone(),
            objective,
            fairness,
            costs,
            mdp,
            states,
            predecessors,
        })
    }

    /// The network that was explored, to which a [`Strategy`] refers.
    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn objective(&self) -> &Objective {
        &self.objective
    }

    /// The states that a run can visit before it reaches the goal.
    pub fn state_count(&self) -> usize {
        self.mdp.state_count() - START
    }

    /// Whether a run can go into ERROR before it reaches the goal.
    pub fn meets_error(&self) -> bool {
        self.mdp.can_lose()
    }

    /// Each figure to this relative precision. The results do not depend on the number of threads.
    pub fn estimates(
        &self,
        figures: &[(Quantity, Scheduler)],
        precision: f64,
        budget: Budget,
    ) -> Vec<Estimate> {
        let estimate = |&(quantity, scheduler): &(Quantity, Scheduler)| {
            let found = self.estimate(quantity, scheduler, precision, budget);
            found.unwrap_or_else(|limit| Estimate::unknown(quantity, limit))
        };
        // A bounded probability uses all threads itself. The other figures get one each.
        let is_shared = |figure: &(Quantity, _)| self.steps_for(figure.0).is_some();
        let mut found: Vec<_> =
            figures.iter().map(|it| is_shared(it).then(|| estimate(it))).collect();
        let threads = found.iter().filter(|it| it.is_none()).count().min(budget.threads);
        // No job fails, as an estimate carries its own limit.
        let _ = Workers::start(Budget { threads, ..budget }, |workers| {
            workers.for_each(&mut found, |at, found| {
                found.get_or_insert_with(|| estimate(&figures[at]));
                Ok(())
            })
        });
        found.into_iter().flatten().collect()
    }

    /// The probability of reaching the goal within 0 steps, 1 step, and so on up to `steps`.
    pub fn curve(
        &self,
        scheduler: Scheduler,
        steps: u64,
        budget: Budget,
    ) -> Result<Vec<Bounds>, Limit> {
        let points = usize::try_from(steps).unwrap_or(usize::MAX).saturating_add(1);
        budget.afford::<Bounds>(points)?;
        let mut curve = vec![Bounds::exactly(0.0)];
        let last = induct(&self.mdp, scheduler, steps, budget, |round| {
            curve.push(round.bounds);
            Ok(())
        })?;
        curve.resize(points, last);
        Ok(curve)
    }

    /// The scheduler behind a figure. `None` for a formula, whose scheduler must remember the past.
    pub fn strategy(
        &self,
        quantity: Quantity,
        scheduler: Scheduler,
        precision: f64,
        budget: Budget,
    ) -> Result<Option<Strategy>, Limit> {
        let chosen = match (&self.objective, self.steps_for(quantity)) {
            (Objective::Satisfy(_), _) => return Ok(None),
            _ if scheduler == Scheduler::Random => Vec::new(),
            (_, Some(steps)) => strategy::within(&self.mdp, scheduler, steps, budget)?,
            (_, None) => {
                let arena = self.arena(scheduler, budget)?;
                vec![self.choose(arena, quantity, scheduler == Scheduler::Max, precision)?.chosen]
            }
        };
        Strategy::new((&self.mdp, &self.states), chosen, budget).map(Some)
    }

    fn steps_for(&self, quantity: Quantity) -> Option<u64> {
        match (&self.objective, quantity) {
            (Objective::Reach { within, .. }, Quantity::Probability) => *within,
            _ => None,
        }
    }

    fn arena<'a>(&'a self, scheduler: Scheduler, budget: Budget<'a>) -> Result<Arena<'a>, Limit> {
        let predecessors = self.predecessors.get_or_init(|| Predecessors::of(&self.mdp, budget));
        let predecessors = predecessors.as_ref().map_err(Limit::clone)?;
        Ok(Arena {
            mdp: &self.mdp,
            predecessors,
            is_random: scheduler == Scheduler::Random,
            budget,
        })
    }

    fn estimate(
        &self,
        quantity: Quantity,
        scheduler: Scheduler,
        precision: f64,
        budget: Budget,
    ) -> Result<Estimate, Limit> {
        if let Some(steps) = self.steps_for(quantity) {
            // More steps can only help, so each round gives a lower bound.
            let mut reached = Bounds::trivial(quantity);
            let found = induct(&self.mdp, scheduler, steps, budget, |round| {
                reached.lower = round.bounds.lower;
                Ok(())
            });
            return Ok(Estimate::new(*found.as_ref().unwrap_or(&reached), found.err(), precision));
        }
        if let (Objective::Satisfy(formula), Quantity::Probability) = (&self.objective, quantity) {
            return self.satisfy(formula, scheduler, precision, budget);
        }
        let arena = self.arena(scheduler, budget)?;
        let equations = match (quantity, scheduler) {
            (Quantity::Expected, _) => {
                expectation::equations(arena, &self.costs, scheduler != Scheduler::Min)?
            }
            (_, Scheduler::Min) => avoidance(arena, &self.fairness)?.0.equations(arena, true)?,
            _ => Reachability::of(arena, arena.set_of([WON]))?.equations(arena, false)?,
        };
        Ok(solved(equations, precision))
    }

    fn satisfy(
        &self,
        formula: &Formula,
        scheduler: Scheduler,
        precision: f64,
        budget: Budget,
    ) -> Result<Estimate, Limit> {
        let negates = scheduler == Scheduler::Min;
        let (formula, after_error) =
            if negates { (!formula.clone(), WON) } else { (formula.clone(), LOST) };
        let product =
            Product::new(&self.network, (&self.mdp, &self.states), &formula, after_error, budget)?;
        let predecessors = &Predecessors::of(&product.mdp, budget)?;
        let arena = Arena {
            mdp: &product.mdp,
            predecessors,
            is_random: scheduler == Scheduler::Random,
            budget,
        };
        let reachability = Reachability::of(arena, product.accepting(arena, &self.fairness)?)?;
        Ok(solved(reachability.equations(arena, negates)?, precision))
    }

    fn choose<'a>(
        &'a self,
        arena: Arena<'a>,
        quantity: Quantity,
        maximises: bool,
        precision: f64,
    ) -> Result<Chooser<'a>, Limit> {
        let mut chooser = Chooser::new(arena);
        let (mut misses, mut fairness) = (!maximises, &self.fairness);
        let unfair = Fairness::default();
        if quantity == Quantity::Expected {
            let mut equations = expectation::equations(arena, &self.costs, maximises)?;
            if equations.unknown.contains(START) {
                equations.solve(precision)?;
                chooser.follow(&equations)?;
                return Ok(chooser);
            }
            // It is infinite, so the scheduler makes a miss as likely, or as unlikely, as it can.
            (misses, fairness) = (maximises, &unfair);
        }
        let (reachability, traps) = match misses {
            true => avoidance(arena, fairness)?,
            false => (Reachability::of(arena, arena.set_of([WON]))?, Vec::new()),
        };
        let mut equations = reachability.equations(arena, misses)?;
        equations.solve(precision)?;
        chooser.stay_in(&traps);
        chooser.approach(&reachability)?;
        chooser.follow(&equations)?;
        Ok(chooser)
    }
}

/// How a run can miss [`WON`]: by ending, or by staying in one of these fair end components.
fn avoidance(arena: Arena, fairness: &Fairness) -> Result<(Reachability, Vec<Nodes>), Limit> {
    let (mdp, anything) = (arena.mdp, Condition::constant(true));
    arena.budget.afford::<usize>(mdp.node_count())?;
    let region = (START..mdp.node_count()).collect();
    let traps = accepting_components(arena, region, &anything, |_, _| true, fairness)?;
    let ends = (LOST..mdp.state_count()).filter(|&state| mdp.edges(state).is_empty());
    let goal = arena.set_of(ends.chain(traps.iter().flatten().copied()));
    Ok((Reachability::of(arena, goal)?, traps))
}

fn solved(mut equations: Equations, precision: f64) -> Estimate {
    let is_open = equations.unknown.contains(START);
    let limit = is_open.then(|| equations.solve(precision).err()).flatten();
    Estimate::new(equations.values[START], limit, precision)
}
