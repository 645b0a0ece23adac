//! Best-first width search: it keeps only novel states, and expands first those that pattern
//! databases put nearest to a target. Novelty carries it across the plateaus of that distance.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tine_lts::{ComponentId, Limit, Rows, RuleId, RuleIndex, StateId, Walker};

use super::novelty::{Novelty, Width};
use super::pattern::Pattern;
use super::target::Target;
use super::{Hunt, Method};
use crate::engines::search_tree::SearchTree;

/// The work of the shortest attempts. The longest have `MAX_DOUBLINGS` doublings of it.
const LEAST_WORK: usize = 1 << 16;
const MAX_DOUBLINGS: u32 = 8;
/// A rule with more outcomes than this gets only a sample of them.
const MAX_OUTCOMES: usize = 8;

pub(super) struct BestFirst<'a> {
    walker: Walker<'a>,
    attempts: u64,
    attempt: Option<Attempt<'a>>,
}

/// The least goes first: two keys, a random number that breaks ties, and the state.
type Rank = (u32, u32, u32, u32);

/// A search for one target.
struct Attempt<'a> {
    patterns: Vec<Pattern>,
    /// For each component, the patterns that it is in.
    patterns_of: Rows<usize>,
    novelty: Novelty,
    prefers_novelty: bool,
    tree: SearchTree<'a>,
    open: BinaryHeap<Reverse<Rank>>,
    /// It is given up when the meter reads this.
    ends_at: u64,
}

impl<'a> Method<'a> for BestFirst<'a> {
    fn new(index: &'a RuleIndex<'a>) -> Self {
        BestFirst { walker: Walker::new(index), attempts: 0, attempt: None }
    }

    fn step(&mut self, hunt: &mut Hunt<'a>) -> Result<(), Limit> {
        let attempt = self.attempt.as_mut().filter(|it| hunt.meter.spent() < it.ends_at);
        let Some((Reverse((.., state)), attempt)) =
            attempt.and_then(|it| Some((it.open.pop()?, it)))
        else {
            // Each length gets the same share of the work: half as many attempts go twice as far.
            self.attempts += 1;
            let work = LEAST_WORK << self.attempts.trailing_zeros().min(MAX_DOUBLINGS);
            self.attempt = None;
            self.attempt = Some(Attempt::new(hunt, work)?);
            return Ok(());
        };
        attempt.tree.visit(state, &mut self.walker);
        hunt.open_goals.inspect(&self.walker, || attempt.tree.run_to(state));
        hunt.meter.charge(
            2 + std::mem::take(&mut self.walker.work) / 4 + self.walker.state().len() / 8,
        )?;
        attempt.expand(state, &self.walker, hunt)
    }
}

impl<'a> Attempt<'a> {
    fn new(hunt: &mut Hunt<'a>, work: usize) -> Result<Self, Limit> {
        let Hunt { index, open_goals, meter, rng, .. } = hunt;
        let Target(wanted) = Target::draw(index, open_goals, rng);
        let (mut patterns, share) = (Vec::new(), 4 * work / wanted.len().max(1));
        for (&component, states) in &wanted {
            patterns.extend(Pattern::grow(index, (component, states), share, meter, rng)?);
        }
        let members = patterns.iter().enumerate().flat_map(|(number, pattern): (_, &Pattern)| {
            pattern.components.iter().map(move |component| (StateId(component.0), number))
        });
        meter.charge(work / 256 + index.network.rules.len() / 4)?;
        meter.budget.afford::<u64>(work)?;
        Ok(Attempt {
            patterns_of: Rows::new(index.network.components.len(), members.collect()),
            patterns,
            novelty: Novelty::new(16 * work),
            prefers_novelty: rng.bool(),
            tree: SearchTree::new(index.network, meter)?,
            open: BinaryHeap::from([Reverse((0, 0, 0, 0))]),
            ends_at: meter.spent() + work as u64,
        })
    }

    /// Adds the novel successors of the walker's state, which has the number `parent`.
    fn expand(&mut self, parent: u32, walker: &Walker, hunt: &mut Hunt) -> Result<(), Limit> {
        let (index, source) = (hunt.index, walker.state());
        let distance_in = |pattern: &Pattern| pattern.distance(index.network, source).unwrap_or(0);
        let distances: Vec<_> = self.patterns.iter().map(distance_in).collect();
        // With no target, a state is as far from a deadlock as its parent has steps.
        let total = if distances.is_empty() {
            walker.enabled().len() as u32
        } else {
            distances.iter().sum()
        };
        let (mut state, mut moved, mut touched) = (source.to_vec(), Vec::new(), Vec::new());
        for &rule in walker.enabled() {
            let choices = index.parts(rule).iter().map(|&(part, effect)| {
                (part, index.pairs_from(effect.forward, source[part.index()]))
            });
            let outcomes = choices.clone().map(|it| it.1.len()).fold(1, usize::saturating_mul);
            let first = hunt.rng.usize(..outcomes.max(1));
            for mut outcome in (first..outcomes).chain(0..first).take(MAX_OUTCOMES) {
                for (part, pairs) in choices.clone() {
                    state[part.index()] = pairs[outcome % pairs.len()].1;
                    outcome /= pairs.len();
                    moved.extend((state[part.index()] != source[part.index()]).then_some(part));
                }
                touched.extend(moved.iter().flat_map(|it| self.patterns_of.row(StateId(it.0))));
                touched.sort_unstable();
                touched.dedup();
                hunt.meter.charge(1 + moved.len() * Novelty::cost(state.len()))?;
                let distance = touched.drain(..).try_fold(total, |total, at: usize| {
                    Some(
                        total - distances[at]
                            + self.patterns[at].distance(index.network, &state)?,
                    )
                });
                if let Some(distance) = distance {
                    self.offer((parent, rule), &state, &moved, distance, hunt)?;
                }
                moved.drain(..).for_each(|part| state[part.index()] = source[part.index()]);
            }
        }
        Ok(())
    }

    fn offer(
        &mut self,
        (parent, rule): (u32, RuleId),
        state: &[StateId],
        moved: &[ComponentId],
        distance: u32,
        hunt: &mut Hunt,
    ) -> Result<(), Limit> {
        let Some(width) = self.novelty.record(state, moved.iter().copied(), distance) else {
            return Ok(());
        };
        let (states, known) = (self.tree.states(), self.tree.count());
        let mut packed = states.packed(parent as usize).to_vec();
        moved.iter().for_each(|&it| states.layout.field(it).set(&mut packed, state[it.index()].0));
        let number = self.tree.insert(&packed, parent, rule, &hunt.meter)?;
        if number as usize == known {
            let width = u32::from(width == Width::Two);
            let (first, second) =
                if self.prefers_novelty { (width, distance) } else { (distance, width) };
            self.open.push(Reverse((first, second, hunt.rng.u32(..), number)));
        }
        hunt.meter.charge(2 + state.len() / 32)
    }
}
