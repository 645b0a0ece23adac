//! A batch of consecutive states, and the data that one round of the search computes for it.

use std::ops::Range;

use tine_lts::{Budget, Limit};

use super::count::{Duplicates, Tally};
use super::goals::{BatchFindings, GoalTests, Hit};
use super::queue::Block;
use super::spanning_tree::Branches;
use crate::buffer::Buffer;
use crate::simd::with_best_instructions;
use crate::stepper::{Expansion, Firing, Stepper};
use crate::store::tree::{Nodes, Tree};
use crate::store::visited::{Scrambler, Visited};
use crate::symmetry::{Canoniser, Symmetry};

/// What stays the same throughout a search.
#[derive(Clone, Copy)]
pub(super) struct Plan<'a> {
    pub stepper: &'a Stepper,
    pub tests: &'a GoalTests,
    /// With a symmetry, a state stands for its orbit, and there are no sleep sets.
    pub symmetry: Option<&'a Symmetry>,
    /// The steps to leave out of the count, if they are to be found.
    pub duplicates: Option<&'a Duplicates>,
}

impl Plan<'_> {
    pub fn sleep_words(&self) -> usize {
        if self.symmetry.is_some() { 0 } else { self.stepper.sleep.words }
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
}

impl Batch {
    /// The parents in full. Without a tree, a state is its own code.
    pub fn states(&self, tree: Option<&Tree>) -> &[u64] {
        if tree.is_some() { &self.decoded } else { &self.block.codes }
    }

    /// Finds the successors of the parents, and their keys.
    pub fn expand(
        &mut self,
        plan: Plan,
        tree: Option<&Tree>,
        scrambler: Scrambler,
        found: &[Option<Hit>],
    ) -> Result<(), Limit> {
        let Batch { block, expansion, findings, decoded, codes, nodes, canoniser, .. } = self;
        if let Some(tree) = tree {
            with_best_instructions!(|_| tree.decode(&block.codes, nodes, decoded));
        }
        let states = if tree.is_some() { &decoded[..] } else { &block.codes };
        let firing =
            if plan.symmetry.is_some() { Firing::All } else { Firing::Awake(&block.sleep) };
        plan.stepper.expand(states, firing, expansion)?;
        plan.tests.inspect(self.parents.start, states, &expansion.remarks, found, findings);
        let repeats = plan.duplicates.map_or(Ok(0), |it| it.repeats(plan.stepper, states))?;
        self.tally = match plan.symmetry {
            None => Tally::of(block.codes.len(), expansion, &findings.ends, repeats),
            Some(symmetry) => {
                let sizes = canoniser.canonise_batch(symmetry, states, expansion)?;
                Tally::of_orbits(sizes, expansion, &findings.ends)
            }
        };
        if let Some(tree) = tree {
            with_best_instructions!(|_| tree.encode(
                &expansion.successors,
                &expansion.origins,
                nodes,
                codes
            ));
        }
        let codes = if tree.is_some() { &codes[..] } else { &expansion.successors };
        let keys = self.keys.refill(codes.len());
        with_best_instructions!(|_| {
            keys.iter_mut().zip(codes).for_each(|(key, &code)| *key = scrambler.key(code))
        });
        Ok(())
    }

    /// Finds the keys of the successors whose parts were new to the tree.
    pub fn learn(
        &mut self,
        tree: &mut Tree,
        scrambler: Scrambler,
        budget: Budget,
    ) -> Result<(), Limit> {
        tree.learn(&self.expansion.successors, &mut self.nodes, &mut self.codes, budget)?;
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
        let codes = if plan.stepper.layout.width == 1 { &successors[..] } else { &self.codes };
        let codes = self.new.iter().map(|&at| codes[at as usize]).collect();
        let mut sleep = vec![0; self.new.len() * plan.sleep_words()];
        if !sleep.is_empty() {
            plan.stepper.sleep.inherit(&self.block.sleep, origins, &self.new, &mut sleep);
        }
        self.block = Block { codes, sleep };
    }
}
