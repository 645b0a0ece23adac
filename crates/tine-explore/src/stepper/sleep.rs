//! Sleep sets that keep every state (after Godefroid).
//!
//! Events fall into numbered classes and are fired in that order. Say that a state is first reached
//! by `e`, and that "`e` then `a`" can always be replaced by "`a` then `e`". If `a` is lower than
//! `e`, or was asleep in the parent, the parent's successor by `a` is ahead in the queue. Its own
//! successors include the one by `a` from here. So `a` can *sleep*: it is counted but not fired, and
//! neither the states nor their order change. This is unsound in any other order of search.

use itertools::Itertools;
use tine_lts::{Columns, Network, RuleId};

use super::Origin;
use super::conflicts::Obstacles;
use super::inverses::inverses;
use super::masks::{for_mask_words, set_bit, unite};
use crate::buffer::Buffer;
use crate::simd::with_best_instructions;

#[derive(Clone)]
pub(crate) struct SleepSets {
    /// The number of words in a set.
    pub words: usize,
    class_of: Vec<u32>,
    /// For each class, the classes below it, and then those that can be moved before it.
    masks: Vec<u64>,
}

impl SleepSets {
    /// `events` gives each event's rule and class. Classes ascend, and fit in `words`.
    pub fn new(
        network: &Network,
        columns: &Columns,
        events: &[(RuleId, u32)],
        words: usize,
    ) -> Self {
        let has_priority = network.has_priority();
        let is_low = |rule: RuleId| has_priority && network.rule(rule).is_low_priority;
        let obstacles = Obstacles::new(network, columns, events, words);
        // Swapping two steps could change whether one of low priority may fire.
        let mut low_priority = vec![0; words];
        let low = events.iter().filter(|&&(rule, _)| is_low(rule));
        low.for_each(|&(_, class)| set_bit(&mut low_priority, class as usize));
        let mut masks = Vec::new();
        for class in events.chunk_by(|a, b| a.1 == b.1) {
            let mut lower = vec![0; words];
            (0..class[0].1 as usize).for_each(|below| set_bit(&mut lower, below));
            let mut blocked = low_priority.clone();
            for &(rule, _) in class {
                if is_low(rule) {
                    blocked.fill(!0);
                }
                for &part in &network.rule(rule).parts {
                    unite(&mut blocked, obstacles.after(part, columns));
                }
            }
            masks.extend(lower.into_iter().chain(blocked.into_iter().map(|word| !word)));
        }
        SleepSets { words, class_of: events.iter().map(|&(_, class)| class).collect(), masks }
    }

    /// The same, but a step that leads back to the state before sleeps too. No state is lost, but
    /// an event may then never be fired at all.
    pub fn with_inverses(
        &self,
        network: &Network,
        columns: &Columns,
        events: &[(RuleId, u32)],
    ) -> Self {
        let rules = |class: &[(RuleId, u32)]| class.iter().map(|event| event.0).dedup().collect();
        let classes: Vec<_> = events.chunk_by(|a, b| a.1 == b.1).map(rules).collect();
        let mut sets = self.clone();
        for (first, second) in inverses(network, columns, &classes) {
            for mask in sets.masks.chunks_mut(self.words).skip(2 * first).take(2) {
                set_bit(mask, second);
            }
        }
        sets
    }

    /// The set of the classes in which `may_sleep` accepts the class and every event.
    pub fn set_of(&self, may_sleep: impl Fn(usize, u32) -> bool) -> Vec<u64> {
        let mut awake = vec![0; self.words];
        for (event, &class) in self.class_of.iter().enumerate() {
            if !may_sleep(event, class) {
                set_bit(&mut awake, class as usize);
            }
        }
        awake.into_iter().map(|word| !word).collect()
    }

    /// Writes the sleep set of each `chosen` successor, given those of the parents.
    pub fn inherit(
        &self,
        parents: &[u64],
        origins: &Buffer<Origin>,
        chosen: &[u32],
        children: &mut [u64],
    ) {
        for_mask_words!(self.words, |WORDS| with_best_instructions!(|_| {
            self.inherit_sized::<WORDS>(parents, origins, chosen, children)
        }))
    }

    #[inline(always)]
    fn inherit_sized<const WORDS: usize>(
        &self,
        parents: &[u64],
        origins: &[Origin],
        chosen: &[u32],
        children: &mut [u64],
    ) {
        let (parents, class_of) = (parents.as_chunks::<WORDS>().0, &self.class_of[..]);
        let masks = self.masks.as_chunks::<WORDS>().0.as_chunks::<2>().0;
        for (child, &index) in children.as_chunks_mut::<WORDS>().0.iter_mut().zip(chosen) {
            let Origin { parent, event } = origins[index as usize];
            let [lower, commuting] = masks[class_of[event as usize] as usize];
            let parent = parents[parent as usize];
            *child = std::array::from_fn(|word| (parent[word] | lower[word]) & commuting[word]);
        }
    }
}
