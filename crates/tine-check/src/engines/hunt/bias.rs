//! How a walk picks its steps. Each bias finds violations that the others would almost never reach.

use fastrand::Rng;
use foldhash::HashMap;
use tine_lts::{ComponentId, RuleId, RuleIndex, StateId, Step, Walker};

use super::target::{Target, distances_to};
use crate::engines::open_goals::OpenGoals;

#[derive(Clone, Copy)]
enum Kind {
    /// The rule whose participants have waited longest, so that all advance together.
    Lockstep,
    /// Towards the local states that one way of meeting a goal needs; or, for a deadlock, towards
    /// those that offer least.
    Directed,
    /// A random order of preference among labels that ignores their indices, so that all instances
    /// of a process put off the same action.
    Ranked,
    /// Towards the local states that this walk has seen least.
    Novel,
    Uniform,
}

pub(super) struct Bias<'a> {
    index: &'a RuleIndex<'a>,
    kind: Kind,
    /// One step in this many ignores the bias.
    odds_of_uniform_step: u32,
    /// For each rule, the number of its label without indices.
    families: Vec<usize>,
    ranks: Vec<i64>,
    clock: i64,
    last_moved: Vec<i64>,
    visits: HashMap<(ComponentId, StateId), i64>,
    /// For each component that this walk aims at, each local state's distance from the wanted ones.
    distances: HashMap<ComponentId, Vec<u32>>,
}

impl<'a> Bias<'a> {
    const ALL: [Kind; 5] =
        [Kind::Lockstep, Kind::Directed, Kind::Ranked, Kind::Novel, Kind::Uniform];
    pub const KINDS: u64 = Self::ALL.len() as u64;

    pub fn new(index: &'a RuleIndex<'a>) -> Self {
        let mut numbers = HashMap::default();
        let families = index.network.rules.iter().map(|rule| {
            let name: String = rule.label.chars().filter(|each| !each.is_ascii_digit()).collect();
            let fresh = numbers.len();
            *numbers.entry(name).or_insert(fresh)
        });
        Bias {
            index,
            kind: Kind::Uniform,
            odds_of_uniform_step: 1,
            families: families.collect(),
            ranks: vec![0; numbers.len()],
            clock: 0,
            last_moved: vec![0; index.network.components.len()],
            visits: HashMap::default(),
            distances: HashMap::default(),
        }
    }

    /// Chooses the bias of a new walk, and returns the work that this took.
    pub fn draw(&mut self, walk: u64, open_goals: &OpenGoals, rng: &mut Rng) -> usize {
        self.kind = Self::ALL[(walk % Self::KINDS) as usize];
        let odds = [u32::MAX, u32::MAX, 256, 8];
        self.odds_of_uniform_step =
            odds[if walk < Self::KINDS { 0 } else { rng.usize(..odds.len()) }];
        self.visits.clear();
        self.distances.clear();
        match self.kind {
            Kind::Lockstep => self.last_moved.fill(0),
            Kind::Ranked => self.ranks.fill_with(|| rng.i64(..)),
            Kind::Directed => self.aim(open_goals, rng),
            Kind::Novel | Kind::Uniform => {}
        }
        self.families.len() / 4 + self.distances.values().map(Vec::len).sum::<usize>()
    }

    fn aim(&mut self, open_goals: &OpenGoals, rng: &mut Rng) {
        for (component, wanted) in Target::draw(self.index, open_goals, rng).0 {
            self.distances
                .insert(component, distances_to(self.index.network.graph(component), wanted));
        }
    }

    /// The step with the best score, among those that do not fail.
    pub fn pick(&mut self, walker: &Walker, rng: &mut Rng) -> Option<Step> {
        let (index, state) = (self.index, walker.state());
        let kind =
            if rng.u32(..self.odds_of_uniform_step) == 0 { Kind::Uniform } else { self.kind };
        let (mut best, mut best_moves, mut moves) = (None, Vec::new(), Vec::new());
        for &rule in walker.enabled() {
            moves.clear();
            moves.extend(index.parts(rule).iter().map_while(|(part, effect)| {
                let pairs = index.pairs_from(effect.forward, state[part.index()]);
                rng.choice(pairs).map(|&(_, target)| (*part, target))
            }));
            if moves.len() == index.parts(rule).len() {
                let moves_on = moves.iter().any(|&(part, target)| state[part.index()] != target);
                let score = (moves_on, self.score(kind, state, rule, &moves), rng.u32(..), rule);
                if best < Some(score) {
                    best = Some(score);
                    std::mem::swap(&mut best_moves, &mut moves);
                }
            }
        }
        // The walk usually ends if it found only self-loops. It sometimes goes on, since another
        // outcome might leave the state.
        let (_, _, _, rule) = best.filter(|best| best.0 || rng.u32(..8) > 0)?;
        self.clock += 1;
        for &(part, target) in &best_moves {
            self.last_moved[part.index()] = self.clock;
            if matches!(self.kind, Kind::Novel | Kind::Directed) {
                *self.visits.entry((part, target)).or_default() += 1;
            }
        }
        Some(index.step(state, rule, &best_moves))
    }

    fn score(
        &self,
        kind: Kind,
        state: &[StateId],
        rule: RuleId,
        moves: &[(ComponentId, StateId)],
    ) -> (i64, i64) {
        let novelty = || {
            let visits = moves.iter().map(|arrival| self.visits.get(arrival).map_or(0, |n| *n));
            -visits.min().unwrap_or(0)
        };
        let gain = |cost: &dyn Fn(ComponentId, StateId) -> i64| {
            moves.iter().map(|&(part, to)| cost(part, state[part.index()]) - cost(part, to)).sum()
        };
        match kind {
            Kind::Uniform => (0, 0),
            Kind::Ranked => (self.ranks[self.families[rule.index()]], 0),
            Kind::Novel => (novelty(), 0),
            Kind::Lockstep => {
                (-moves.iter().map(|(part, _)| self.last_moved[part.index()]).max().unwrap_or(0), 0)
            }
            Kind::Directed if self.distances.is_empty() => {
                (gain(&|part, at| self.index.offers(part, at).len() as i64), novelty())
            }
            Kind::Directed => {
                let distance = |part, at: StateId| {
                    self.distances.get(&part).map_or(0, |all| i64::from(all[at.index()]))
                };
                (gain(&distance), novelty())
            }
        }
    }
}
