//! How each state was first reached, in a few bits a state and with no parent pointers.
//!
//! A batch leaves two bit strings. One tells which of its successors were new. The other counts
//! each parent's successors in unary. Together they give a state's parent, and its place among that
//! parent's successors. Expanding again from the start along those places gives the run.

use std::ops::Range;

use tine_lts::{Budget, Limit, Network, Step};

use crate::flags::Flags;
use crate::stepper::{Expansion, Firing, Origin, Stepper};
use crate::store::pages::Pages;

#[derive(Clone, Debug)]
pub(crate) struct ExpandedBatch {
    pub parents: Range<usize>,
    pub edges: u64,
    /// The number of the first state that they found.
    first_child: usize,
    /// Where each of its bit strings begins.
    strings: [usize; 2],
}

#[derive(Default)]
pub(crate) struct SpanningTree {
    pub batches: Vec<ExpandedBatch>,
    words: Pages<u64>,
    len: usize,
}

/// The second bit string of a batch.
#[inline(always)]
pub(super) fn unary_counts(origins: &[Origin], scratch: &mut Flags) -> Vec<u64> {
    let parents = origins.last().map_or(0, |last| last.parent as usize);
    let flags = scratch.refill(origins.len() + parents);
    flags.fill(0);
    origins.iter().enumerate().for_each(|(at, origin)| flags[at + origin.parent as usize] = 1);
    scratch.pack(0).to_vec()
}

/// The positions of the ones in a string from [`Flags::pack`].
fn ones(string: &[u64]) -> impl Iterator<Item = usize> {
    let bytes: &[u8] = bytemuck::cast_slice(string);
    (0..8 * bytes.len()).filter(|at| bytes[at / 8] >> (at % 8) & 1 == 1)
}

impl SpanningTree {
    pub(super) fn push(
        &mut self,
        parents: Range<usize>,
        edges: u64,
        first_child: usize,
        bit_strings: &[Vec<u64>; 2],
        budget: Budget,
    ) -> Result<(), Limit> {
        let strings = [self.len, self.len + bit_strings[0].len()];
        for string in bit_strings {
            self.words.reserve(self.len + string.len(), budget)?;
            self.words[self.len..][..string.len()].copy_from_slice(string);
            self.len += string.len();
        }
        self.batches.push(ExpandedBatch { parents, edges, first_child, strings });
        Ok(())
    }

    /// A state's parent, and its place among the parent's successors.
    fn parent(&self, child: usize) -> (usize, usize) {
        let batch = &self.batches[self.batches.partition_point(|it| it.first_child <= child) - 1];
        let [mut new, counts] = batch.strings.map(|start| ones(&self.words[start..]));
        let successor = new.nth(child - batch.first_child).expect("each child has a bit");
        let parents: Vec<_> = counts.zip(0..=successor).map(|(bit, nth)| bit - nth).collect();
        let eldest = parents.partition_point(|&parent| parent < parents[successor]);
        (batch.parents.start + parents[successor], successor - eldest)
    }

    /// A shortest run to a state.
    pub fn run_to(&self, mut state: usize, network: &Network, stepper: &Stepper) -> Vec<Step> {
        let mut places = Vec::new();
        while state > 0 {
            let (parent, place) = self.parent(state);
            places.push(place);
            state = parent;
        }
        let (width, mut expansion) = (stepper.layout.width, Expansion::default());
        let (mut state, mut sleep) = (vec![0; width], vec![0; stepper.sleep.words]);
        let take = |place: usize| {
            let inherited = sleep.clone();
            let expanded = stepper.expand(&state, Firing::Awake(&inherited), &mut expansion);
            expanded.expect("it was expanded before");
            stepper.sleep.inherit(&inherited, &expansion.origins, &[place as u32], &mut sleep);
            state.copy_from_slice(&expansion.successors[place * width..][..width]);
            stepper.layout.step_into(network, stepper.rule(expansion.origins[place].event), &state)
        };
        places.into_iter().rev().map(take).collect()
    }
}
