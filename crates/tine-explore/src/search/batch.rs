//! A batch of consecutive states, and the data that one round of the search computes for it.

use std::ops::Range;

use tine_lts::{Budget, Limit};

use super::count::{Duplicates, Tally};
use super::goals::{BatchFindings, GoalTests, Hit};
use super::queue::Block;
use super::spanning_tree::Branches;
use crate::buffer::Buffer;
use crate::simd::with_best_instructions;
use crate::stepper::{Expansion, Firing, Origin, Stepper};
use crate::store::tree::{Nodes, Tree};
use crate::store::visited::{Scrambler, Visited};
use crate::symmetry::{Canoniser, Symmetry};

/// What stays the same throughout a search.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    pub stepper: &'a Stepper,
    pub tests: &'a GoalTests,
    /// With a symmetry, a state stands for its orbit.
    pub symmetry: Option<&'a Symmetry>,
    /// The steps to leave out of the count, if they are to be found.
    pub duplicates: Option<&'a Duplicates>,
}

impl Plan<'_> {
    /// Whether the queue holds the codes that the tree gives, and not the states themselves.
    pub fn queues_codes(&self) -> bool {
        self.stepper.layout.width > 1 && self.symmetry.is_none()
    }
}

#[derive(Debug, Default)]
#[repr(align(128))] // Threads write to neighbouring batches.
pub(super) struct Batch {
    pub parents: Range<usize>,
    /// The parents, until [`Self::commit`] replaces them by their children.
    pub block: Block,
    pub expansion: Expansion,
    pub findings: BatchFindings,
    pub tally: Tally,
    /// For each successor.
    pub keys: Buffer<u64>,
    pub branches: Branches,
    /// The parents in full, and the codes of the successors, if a state has several words.
    decoded: Buffer<u64>,
    codes: Buffer<u64>,
    nodes: Nodes,
    new: Buffer<u32>,
    canoniser: Canoniser,
    recount: Expansion,
    /// Origins that all name the first parent.
    from_start: Buffer<Origin>,
}

impl Batch {
    /// The parents in full.
    pub fn states(&self, plan: Plan) -> &[u64] {
        if plan.queues_codes() { &self.decoded } else { &self.block.states }
    }

    /// Finds the successors of the parents, and their keys. Without a tree, a state is its own code.
    pub fn expand(
        &mut self,
        plan: Plan,
        tree: Option<&Tree>,
        scrambler: Scrambler,
        found: &[Option<Hit>],
    ) -> Result<(), Limit> {
        let Batch { block, expansion, findings, decoded, codes, nodes, canoniser, .. } = self;
        let stepper = plan.stepper;
        if let Some(tree) = tree {
            // A representative need not resemble its parent, so it is compared with the start.
            let parents = if plan.queues_codes() { &block.states[..] } else { &[0] };
            with_best_instructions!(|_| tree.decode(parents, nodes, decoded));
        }
        let states = if plan.queues_codes() { &decoded[..] } else { &block.states };
        stepper.expand(states, Firing::Awake(&block.sleep), expansion)?;
        plan.tests.inspect(self.parents.start, states, &expansion.remarks, found, findings);
        let (stored, origins) = match plan.symmetry {
            None => {
                let repeats = plan.duplicates.map_or(Ok(0), |it| it.repeats(stepper, states))?;
                self.tally = Tally::of(block.len, expansion, &findings.ends, repeats);
                (&expansion.successors[..], &expansion.origins[..])
            }
            Some(symmetry) => {
                canoniser.canonise_batch(symmetry, stepper, states, expansion)?;
                let (sizes, ends) = (&canoniser.sizes, &findings.ends);
                self.tally = Tally::of_orbits(stepper, states, sizes, ends, &mut self.recount)?;
                (&canoniser.representatives[..], &*self.from_start.refill(expansion.origins.len()))
            }
        };
        if let Some(tree) = tree {
            with_best_instructions!(|_| tree.encode(stored, origins, nodes, codes));
        }
        let codes = if tree.is_some() { &codes[..] } else { stored };
        let keys = self.keys.refill(codes.len());
        with_best_instructions!(|_| {
            keys.iter_mut().zip(codes).for_each(|(key, &code)| *key = scrambler.key(code))
        });
        Ok(())
    }

    /// Finds the keys of the successors whose parts were new to the tree.
    pub fn learn(
        &mut self,
        plan: Plan,
        tree: &mut Tree,
        scrambler: Scrambler,
        budget: Budget,
    ) -> Result<(), Limit> {
        let stored = if plan.queues_codes() {
            &self.expansion.successors
        } else {
            &self.canoniser.representatives
        };
        tree.learn(stored, &mut self.nodes, &mut self.codes, budget)?;
        for &at in &self.nodes.unknown {
            self.keys[at as usize] = scrambler.key(self.codes[at as usize]);
        }
        Ok(())
    }

    /// Lists the successors that were new, in their order, and their sleep sets.
    pub fn commit(&mut self, number: usize, plan: Plan, visited: &Visited) {
        let Expansion { successors, origins, .. } = &self.expansion;
        with_best_instructions!(|_| {
            self.branches.record(origins, visited.new_in(number), &mut self.new)
        });
        let (new, queued) =
            (&self.new[..], if plan.queues_codes() { &self.codes[..] } else { successors });
        let states = match queued.len() / origins.len().max(1) {
            1 => new.iter().map(|&at| queued[at as usize]).collect(),
            width => new
                .iter()
                .flat_map(|&at| &queued[at as usize * width..][..width])
                .copied()
                .collect(),
        };
        let mut sleep = vec![0; new.len() * plan.stepper.sleep.words];
        plan.stepper.sleep.inherit(&self.block.sleep, origins, new, &mut sleep);
        self.block = Block { len: new.len(), states, sleep };
    }
}
