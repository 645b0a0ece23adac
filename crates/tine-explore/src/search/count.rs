//! Counts the states and transitions of the finished LTS, where duplicates count once.
//!
//! Two steps from one state are duplicates if they have the same final label and the same target.
//! That is rare. Usually the network's structure rules it out, and the stepper's count is right.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use tine_lts::{ActionId, Graph, Limit, Network, Part};

use super::ends::EndTest;
use crate::stepper::{Expansion, Firing, Remark, Stepper};

/// The counts of some expanded states.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub states: u128,
    pub edges: u128,
    pub ends: u128,
}

impl Tally {
    /// `ends` are the parents that are END, and `repeats` is how many steps are duplicates.
    pub fn of(parents: usize, expansion: &Expansion, ends: &[u32], repeats: usize) -> Tally {
        let edges = expansion.degree as usize + expansion.failures().len() - repeats;
        Tally { states: parents as u128, edges: edges as u128, ends: ends.len() as u128 }
    }

    /// Each parent counts for the size of its orbit.
    pub fn of_orbits(
        stepper: &Stepper,
        parents: &[u64],
        sizes: &[u128],
        ends: &[u32],
        scratch: &mut Expansion,
    ) -> Result<Tally, Limit> {
        let (width, mut tally) = (stepper.layout.width, Tally::default());
        // The stepper counts a batch's steps together, so each size gets a batch of its own.
        let (asleep, mut alike) = (vec![!0; sizes.len() * stepper.sleep.words], Vec::new());
        for &size in sizes.iter().dedup().unique() {
            alike.clear();
            for (parent, _) in parents.chunks_exact(width).zip(sizes).filter(|it| *it.1 == size) {
                parent.iter().for_each(|&word| alike.push(word));
            }
            stepper.expand(&alike, Firing::Awake(&asleep), scratch)?;
            let Tally { states, edges, .. } = Tally::of(alike.len() / width, scratch, &[], 0);
            let ends = ends.iter().filter(|&&end| sizes[end as usize] == size).count() as u128;
            let [states, edges, ends] = [states, edges, ends].map(|it| it.saturating_mul(size));
            tally.add(Tally { states, edges, ends })?;
        }
        Ok(tally)
    }

    pub fn add(&mut self, other: Tally) -> Result<(), Limit> {
        self.states = self.states.saturating_add(other.states);
        self.edges = self.edges.saturating_add(other.edges);
        self.ends = self.ends.saturating_add(other.ends);
        match self.states.max(self.edges) {
            u128::MAX => Err(Limit::Size("too many states to count".into())),
            _ => Ok(()),
        }
    }
}

/// The rules whose steps may be equal to other steps.
pub(super) struct Duplicates {
    /// For each such rule, a number for its final label.
    label_of: Vec<Option<u32>>,
    /// Set if several states may be END, which are then one destination.
    ending: Option<EndTest>,
}

impl Duplicates {
    pub fn of(network: &Network, stepper: &Stepper) -> Duplicates {
        let columns = &stepper.columns;
        let has_component_without_end = network
            .components
            .iter()
            .any(|component| component.graph.end().is_none() && component.graph.state_count() > 1);
        let ends_merge = network.can_end && has_component_without_end;
        let live = network.rule_ids().zip(&network.rules).filter(|(_, rule)| columns.is_live(rule));
        let rules_by_label = live.into_group_map_by(|(_, rule)| rule.final_label());
        let mut parallel = HashMap::default();
        let mut label_of = vec![None; network.rules.len()];
        for (label, rules) in rules_by_label.into_values().enumerate() {
            let uses = LazyCell::new(|| rules.iter().flat_map(|(_, rule)| &rule.parts).counts());
            // Such a part makes a change of local state that no other rule of this label can make.
            let mut is_distinctive = |part: &Part| {
                let parallel = parallel
                    .entry(columns.key(*part).0)
                    .or_insert_with(|| parallel_actions(network.graph(part.component)));
                uses[part] == 1 && !columns.get(*part).loops && !parallel.contains(&part.action)
            };
            for (id, rule) in &rules {
                let columns = || rule.parts.iter().map(|&part| columns.get(part));
                let may_repeat = match rules.len() {
                    1 => ends_merge && columns().any(|column| column.choices > 1),
                    _ => {
                        ends_merge
                            || columns().any(|column| column.fails)
                            || !rule.parts.iter().any(&mut is_distinctive)
                    }
                };
                label_of[id.index()] = may_repeat.then_some(label as u32);
            }
        }
        Duplicates { label_of, ending: ends_merge.then(|| EndTest::of(network, &stepper.layout)) }
    }

    pub fn are_possible(&self) -> bool {
        self.label_of.iter().any(Option::is_some)
    }

    /// How many steps of these states repeat another.
    pub fn repeats(&self, stepper: &Stepper, parents: &[u64]) -> Result<usize, Limit> {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        enum Destination<'a> {
            Error,
            End,
            State(&'a [u64]),
        }
        let (mut expansion, mut beyond) = <(Expansion, Expansion)>::default();
        stepper.expand(parents, Firing::All, &mut expansion)?;
        let mut steps = Vec::new();
        let successors = expansion.successors.chunks_exact(stepper.layout.width);
        for (successor, origin) in successors.zip(expansion.origins.iter()) {
            let Some(label) = self.label_of[stepper.rule(origin.event).index()] else {
                continue;
            };
            let mut destination = Destination::State(successor);
            if self.ending.as_ref().is_some_and(|ending| ending.admits(successor)) {
                stepper.expand(successor, Firing::All, &mut beyond)?;
                if beyond.remarks == [(0, Remark::Stuck)] {
                    destination = Destination::End;
                }
            }
            steps.push((origin.parent, label, destination));
        }
        steps.chunk_by_mut(|a, b| a.0 == b.0).for_each(<[_]>::sort_unstable);
        let failures = expansion.failures().into_iter();
        let failures = failures.filter_map(|(parent, rule)| {
            Some((parent, self.label_of[rule.index()]?, Destination::Error))
        });
        steps.extend(failures.sorted_unstable());
        Ok(steps.windows(2).filter(|pair| pair[0] == pair[1]).count())
    }
}

/// The actions that somewhere join the same two states as another action does.
fn parallel_actions(graph: &Graph) -> HashSet<ActionId> {
    let mut actions = HashSet::default();
    let mut row = Vec::new();
    for state in graph.states() {
        row.clear();
        row.extend(graph.edges(state).iter().map(|edge| (edge.target, edge.action)));
        row.sort_unstable();
        let shared = row.chunk_by(|a, b| a.0 == b.0).filter(|edges| edges.len() > 1);
        actions.extend(shared.flatten().map(|&(_, action)| action));
    }
    actions
}
