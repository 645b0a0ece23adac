//! Sleep sets that keep every state (after Godefroid).
//!
//! Events fall into numbered classes and are fired in that order. Say that a state is first reached
//! by `e`, and that "`e` then `a`" can always be replaced by "`a` then `e`". If `a` is lower than
//! `e`, or was asleep in the parent, the parent's successor by `a` is ahead in the queue. Its own
//! successors include the one by `a` from here. So `a` can *sleep*: it is counted but not fired, and
//! neither the states nor their order change. This is unsound in any other order of search.

use foldhash::HashMap;
use itertools::Itertools;
use tine_lts::{Columns, Network, Part, RuleId};

use super::Origin;
use super::conflicts::conflicts;
use super::inverses::inverses;
use super::masks::{for_mask_words, set_bit};
use crate::buffer::Buffer;
use crate::simd::with_best_instructions;

/// The most paths of two steps that are looked at, in all graphs together.
const MAX_PATHS: usize = 1 << 16;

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
        let parents = parents.as_chunks::<WORDS>().0;
        let masks = self.masks.as_chunks::<WORDS>().0.as_chunks::<2>().0;
        for (child, &index) in children.as_chunks_mut::<WORDS>().0.iter_mut().zip(chosen) {
            let Origin { parent, event } = origins[index as usize];
            let [lower, commuting] = &masks[self.class_of[event as usize] as usize];
            let parent = &parents[parent as usize];
            for word in 0..WORDS {
                child[word] = (parent[word] | lower[word]) & commuting[word];
            }
        }
    }
}

fn unite(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}

/// The classes that a component does not let move before one of its actions.
struct Obstacles {
    words: usize,
    /// For each component, the classes that it takes part in, and those that can change its state.
    users: Vec<u64>,
    writers: Vec<u64>,
    /// For the actions of the graphs that were small enough to examine.
    exact: HashMap<Part, Vec<u64>>,
}

impl Obstacles {
    fn new(network: &Network, columns: &Columns, events: &[(RuleId, u32)], words: usize) -> Self {
        let mut users = vec![0; network.components.len() * words];
        let (mut writers, mut classes_of) = (users.clone(), HashMap::default());
        let (mut known, mut max_paths) =
            (HashMap::default(), if network.components.len() > 1 { MAX_PATHS } else { 0 });
        // Instances share their graph, but each has its own classes.
        let mut max_pairs = MAX_PATHS;
        let mut pairs_of = Vec::new();
        for component in network.component_ids() {
            let graph = network.graph(component);
            let pairs = known
                .entry(std::ptr::from_ref(graph))
                .or_insert_with(|| conflicts(graph, &mut max_paths));
            let pairs = pairs.as_ref().filter(|pairs| pairs.len() < max_pairs).cloned();
            max_pairs -= pairs.as_ref().map_or(0, Vec::len);
            pairs_of.push(pairs);
        }
        for &(rule, class) in events {
            for &part in &network.rule(rule).parts {
                let row = part.component.index() * words;
                set_bit(&mut users[row..], class as usize);
                if columns.get(part).moves {
                    set_bit(&mut writers[row..], class as usize);
                }
                if pairs_of[part.component.index()].is_some() {
                    set_bit(
                        classes_of.entry(part).or_insert_with(|| vec![0; words]),
                        class as usize,
                    );
                }
            }
        }
        let mut exact: HashMap<_, _> = classes_of.keys().map(|&it| (it, vec![0; words])).collect();
        for (component, pairs) in network.component_ids().zip(&pairs_of) {
            for &(first, second) in pairs.iter().flatten() {
                let [first, second] = [first, second].map(|action| Part { component, action });
                if let (Some(set), Some(classes)) = (exact.get_mut(&first), classes_of.get(&second))
                {
                    unite(set, classes);
                }
            }
        }
        Obstacles { words, users, writers, exact }
    }

    fn after(&self, part: Part, columns: &Columns) -> &[u64] {
        let coarse = if columns.get(part).moves { &self.users } else { &self.writers };
        self.exact
            .get(&part)
            .map_or(&coarse[part.component.index() * self.words..][..self.words], Vec::as_slice)
    }
}
