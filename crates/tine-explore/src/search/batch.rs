//! A batch of consecutive states, and the stages that it goes through.

use std::ops::Range;

use tine_lts::Limit;

use super::count::{Duplicates, Tally};
use super::goals::{BatchFindings, GoalTests, Hit};
use super::queue::Block;
use super::spanning_tree::unary_counts;
use crate::buffer::Buffer;
use crate::flags::{Flags, list_ones};
use crate::simd::with_best_instructions;
use crate::stepper::{Expansion, Firing, Origin, Stepper};
use crate::store::tree::{NewValues, Nodes, Tree};
use crate::store::visited::{Candidates, Scrambler};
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
    /// Whether the expanded states are wanted in full.
    pub keeps_states: bool,
}

impl Plan<'_> {
    /// Whether the queue holds the codes that the tree gives, and not the states themselves.
    pub fn queues_codes(&self) -> bool {
        self.stepper.layout.width > 1 && self.symmetry.is_none()
    }
}

/// What is left of a batch when it is finished.
pub(super) struct Summary {
    pub parents: Range<usize>,
    /// The parents in full, if the plan keeps them.
    pub states: Vec<u64>,
    pub tally: Tally,
    pub hits: Vec<Hit>,
    /// The number of successors, new or not.
    pub fired: usize,
    pub children: Block,
    /// For the spanning tree.
    pub bit_strings: [Vec<u64>; 2],
}

#[derive(Debug, Default)]
pub(super) struct Batch {
    /// The keys of the successors.
    pub candidates: Candidates,
    parents: Range<usize>,
    block: Block,
    expansion: Expansion,
    findings: BatchFindings,
    tally: Tally,
    /// The parents in full, and the codes of the successors, if a state has several words.
    decoded: Buffer<u64>,
    codes: Buffer<u64>,
    nodes: Nodes,
    new: Buffer<u32>,
    unary: Flags,
    canoniser: Canoniser,
    recount: Expansion,
    /// Origins that all name the first parent.
    from_start: Buffer<Origin>,
}

impl Batch {
    /// Finds the successors of the parents, and their keys. Without a tree, a state is its own code.
    pub fn expand(
        &mut self,
        first: usize,
        block: Block,
        plan: Plan,
        tree: Option<&Tree>,
        scrambler: Scrambler,
        found: &[Option<Hit>],
    ) -> Result<(), Limit> {
        (self.parents, self.block) = (first..first + block.len, block);
        let Batch { block, expansion, findings, decoded, codes, nodes, canoniser, .. } = self;
        let stepper = plan.stepper;
        if let Some(tree) = tree {
            // A representative need not resemble its parent, so it is compared with the start.
            let parents = if plan.queues_codes() { &block.states[..] } else { &[0] };
            with_best_instructions!(|_| tree.decode(parents, nodes, decoded));
        }
        let states = if plan.queues_codes() { &decoded[..] } else { &block.states };
        stepper.expand(states, Firing::Awake(&block.sleep), expansion)?;
        plan.tests.inspect(first, states, &expansion.remarks, found, findings);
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
            with_best_instructions!(|best| tree.encode(best, stored, origins, nodes, codes));
        }
        let codes = if tree.is_some() { &codes[..] } else { stored };
        let keys = self.candidates.keys.refill(codes.len());
        with_best_instructions!(|_| {
            keys.iter_mut().zip(codes).for_each(|(key, &code)| *key = scrambler.key(code))
        });
        Ok(())
    }

    /// Finds the keys of the successors whose parts were new to the tree.
    pub fn learn(
        &mut self,
        plan: Plan,
        tree: &Tree,
        scrambler: Scrambler,
        new_values: &mut NewValues,
    ) -> Result<(), Limit> {
        let stored = if plan.queues_codes() {
            &self.expansion.successors
        } else {
            &self.canoniser.representatives
        };
        tree.learn(stored, &mut self.nodes, &mut self.codes, new_values)?;
        for &at in &*self.nodes.unknown {
            self.candidates.keys[at as usize] = scrambler.key(self.codes[at as usize]);
        }
        Ok(())
    }

    /// The table must have seen the candidates. The new ones are the children, in their order.
    pub fn finish(&mut self, plan: Plan) -> Summary {
        let Expansion { successors, origins, .. } = &self.expansion;
        let bit_strings = with_best_instructions!(|_| {
            let is_new = self.candidates.new_keys().pack(0);
            list_ones(is_new, &mut self.new);
            [is_new.to_vec(), unary_counts(origins, &mut self.unary)]
        });
        let (new, block) = (&self.new[..], std::mem::take(&mut self.block));
        let (parents, queued) = match plan.queues_codes() {
            true => (&self.decoded[..], &self.codes[..]),
            false => (&block.states[..], &successors[..]),
        };
        let states = match queued.len() / origins.len().max(1) {
            1 => new.iter().map(|&at| queued[at as usize]).collect(),
            width => {
                let mut states = Vec::with_capacity(new.len() * width);
                new.iter().for_each(|&at| states.extend(&queued[at as usize * width..][..width]));
                states
            }
        };
        let mut sleep = vec![0; new.len() * plan.stepper.sleep.words];
        plan.stepper.sleep.inherit(&block.sleep, origins, new, &mut sleep);
        Summary {
            parents: self.parents.clone(),
            states: if plan.keeps_states { parents.to_vec() } else { Vec::new() },
            tally: self.tally,
            hits: std::mem::take(&mut self.findings.hits),
            fired: origins.len(),
            children: Block { len: new.len(), states, sleep },
            bit_strings,
        }
    }
}
