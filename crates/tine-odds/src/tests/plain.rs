//! The odds of reaching a step, by their definitions and in exact rationals. It tries every scheduler
//! without memory, and every set of states as an end component.

use itertools::Itertools;
use num_rational::BigRational as Exact;
use num_traits::{One, Zero};
use tine_logic::FairSet;
use tine_lts::{Coins, Network, RuleId, StateId};

use crate::{Numbering, Scheduler};

/// `None` is infinite.
pub type Extended = Option<Exact>;

pub struct Move {
    pub rule: RuleId,
    pub is_goal: bool,
    /// A goal has none, and those into ERROR are left out.
    pub outcomes: Vec<(usize, Exact)>,
}

pub struct Plain {
    pub states: Numbering<Vec<StateId>>,
    pub moves: Vec<Vec<Move>>,
}

/// For each state, the moves among which chance picks.
pub type Policy<'a> = Vec<Vec<&'a Move>>;

pub fn ratio(numerator: u64, denominator: u64) -> Exact {
    Exact::new(numerator.into(), denominator.into())
}

impl Plain {
    /// `None` if there are too many states or schedulers.
    pub fn new(network: &Network, goal: &[RuleId]) -> Option<Plain> {
        let coins = Coins::of(network).ok()?;
        let (mut states, mut moves) = (Numbering::from_iter([network.initial()]), Vec::new());
        while let Some(state) = states.get_index(moves.len()).cloned() {
            let to_move = |rule| {
                let (is_goal, mut outcomes) = (goal.contains(&rule), Vec::new());
                for step in network.outcomes(&state, rule).filter(|it| !is_goal && !it.fails()) {
                    let factors = coins.factors(network, &state, &step);
                    let weight =
                        factors.map(|it| ratio(it.numerator(), it.denominator())).product();
                    let mut next = state.clone();
                    network.apply(&mut next, &step);
                    outcomes.push((states.insert_full(next).0, weight));
                }
                Move { rule, is_goal, outcomes }
            };
            moves.push(network.enabled(&state).into_iter().map(to_move).collect_vec());
            if states.len() > 8 {
                return None;
            }
        }
        let schedulers: usize = moves.iter().map(|moves| moves.len().max(1)).product();
        (schedulers <= 48).then_some(Plain { states, moves })
    }

    pub fn random(&self) -> Policy<'_> {
        self.moves.iter().map(|moves| moves.iter().collect()).collect()
    }

    pub fn policies(&self) -> impl Iterator<Item = Policy<'_>> {
        let options = self.moves.iter().map(|moves| match moves.is_empty() {
            true => vec![Vec::new()],
            false => moves.iter().map(|it| vec![it]).collect(),
        });
        options.multi_cartesian_product()
    }

    /// `policy` gives the moves of a state with so many steps left.
    pub fn within<'a>(
        &'a self,
        steps: u64,
        scheduler: Scheduler,
        policy: impl Fn(u64) -> Policy<'a>,
    ) -> Exact {
        let mut values = vec![Exact::zero(); self.moves.len()];
        for left in 1..=steps {
            let after = |it: &&Move| match it.is_goal {
                true => Exact::one(),
                false => it.outcomes.iter().map(|(next, weight)| weight * &values[*next]).sum(),
            };
            let value = |moves: &Vec<&Move>| match scheduler {
                _ if moves.is_empty() => Exact::zero(),
                Scheduler::Min => moves.iter().map(after).min().unwrap(),
                Scheduler::Max => moves.iter().map(after).max().unwrap(),
                Scheduler::Random => {
                    moves.iter().map(after).sum::<Exact>() * ratio(1, moves.len() as u64)
                }
            };
            values = policy(left).iter().map(value).collect();
        }
        values.swap_remove(0)
    }

    /// The least probability under fairness. A run can be given up once it is in a fair end component.
    pub fn least_fair(&self, fair: &[FairSet]) -> Exact {
        let all = 0..self.moves.len();
        let traps = all.clone().powerset().filter(|it| self.is_fair_trap(it, fair));
        let last = traps.flatten().chain(all.filter(|&it| self.moves[it].is_empty())).collect_vec();
        let misses = |it: &Move| {
            let goes_on = it.outcomes.iter().filter(|(next, _)| !last.contains(next));
            ratio((!it.is_goal).into(), 1) - goes_on.map(|(_, weight)| weight).sum::<Exact>()
        };
        let giving_up = |mut policy: Policy| {
            last.iter().for_each(|&state| policy[state].clear());
            if last.contains(&0) { Exact::one() } else { total(&policy, misses) }
        };
        Exact::one() - self.policies().map(giving_up).max().unwrap()
    }

    fn is_fair_trap(&self, states: &[usize], fair: &[FairSet]) -> bool {
        let stays = |it: &&Move| {
            let inside = it.outcomes.iter().filter(|(next, _)| states.contains(next));
            inside.map(|(_, weight)| weight).sum::<Exact>().is_one()
        };
        let policy: Policy =
            self.moves.iter().map(|it| it.iter().filter(stays).collect()).collect();
        let is_connected = |&state: &usize| {
            let reached = reachable(&policy, state);
            !policy[state].is_empty() && states.iter().all(|other| reached.contains(other))
        };
        let is_met = |set: &FairSet| {
            let enables =
                |&state: &usize| self.moves[state].iter().any(|it| set.rules.contains(&it.rule));
            let is_owed =
                if set.is_strong { states.iter().any(enables) } else { states.iter().all(enables) };
            !is_owed
                || states.iter().flat_map(|&it| &policy[it]).any(|it| set.rules.contains(&it.rule))
        };
        states.iter().all(is_connected) && fair.iter().all(is_met)
    }
}

fn reachable(policy: &Policy, from: usize) -> Numbering<usize> {
    let (mut reached, mut at) = (Numbering::from_iter([from]), 0);
    while let Some(&state) = reached.get_index(at) {
        reached.extend(policy[state].iter().flat_map(|it| &it.outcomes).map(|(next, _)| *next));
        at += 1;
    }
    reached
}

pub fn probability(policy: &Policy) -> Exact {
    total(policy, |it| ratio(it.is_goal.into(), 1))
}

pub fn expected(policy: &Policy, counted: &[RuleId]) -> Extended {
    probability(policy)
        .is_one()
        .then(|| total(policy, |it| ratio(counted.contains(&it.rule).into(), 1)))
}

/// The expected sum of the rewards, which must be finite, by Gaussian elimination.
fn total(policy: &Policy, reward: impl Fn(&Move) -> Exact) -> Exact {
    let (size, visited) = (policy.len(), reachable(policy, 0));
    let mut rows = vec![vec![Exact::zero(); size + 1]; size];
    for (state, row) in rows.iter_mut().enumerate() {
        row[state] = Exact::one();
        if visited.contains(&state)
            && reachable(policy, state)
                .iter()
                .any(|&it| policy[it].iter().any(|it| !reward(it).is_zero()))
        {
            for chosen in &policy[state] {
                let share = ratio(1, policy[state].len() as u64);
                chosen.outcomes.iter().for_each(|(next, weight)| row[*next] -= weight * &share);
                row[size] += share * reward(chosen);
            }
        }
    }
    for pivot in (0..size).rev() {
        let (earlier, rest) = rows.split_at_mut(pivot);
        for row in earlier.iter_mut().filter(|row| !row[pivot].is_zero()) {
            let factor = &row[pivot] / &rest[0][pivot];
            let terms = row.iter_mut().zip(&rest[0]).filter(|(_, it)| !it.is_zero());
            terms.for_each(|(own, other)| *own -= &factor * other);
        }
    }
    &rows[0][size] / &rows[0][0]
}
