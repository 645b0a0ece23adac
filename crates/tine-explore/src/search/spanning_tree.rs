//! How each state was first reached, in a few bits a state and with no parent pointers.
//!
//! A batch leaves two bit strings. One tells which of its successors were new. The other counts
//! each parent's successors in unary. Together they give a state's parent, and its place among that
//! parent's successors. Expanding again from the start along those places gives the run.

use std::ops::Range;

use tine_lts::{Budget, Limit, Network, Step};

use crate::buffer::Buffer;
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

/// The two bit strings of one batch.
#[derive(Debug, Default)]
pub(super) struct Branches {
    strings: [Buffer<u64>; 2],
    /// A byte for each bit, because setting a bit would wait for the one before.
    flags: Buffer<u8>,
}

impl Branches {
    /// `new` lists the positions of the new successors. They are written to `sorted` in order.
    #[inline(always)]
    pub fn record<'a>(
        &mut self,
        origins: &[Origin],
        new: impl Iterator<Item = &'a [u32]>,
        sorted: &mut Buffer<u32>,
    ) {
        let flags = cleared(&mut self.flags, origins.len());
        new.for_each(|list| list.iter().for_each(|&at| flags[at as usize] = 1));
        let (positions, mut count) = (sorted.refill(origins.len()), 0);
        for (at, &flag) in flags[..origins.len()].iter().enumerate() {
            positions[count] = at as u32;
            count += usize::from(flag);
        }
        sorted.refill(count);
        pack(flags, &mut self.strings[0]);

        let parents = origins.last().map_or(0, |last| last.parent as usize);
        let flags = cleared(&mut self.flags, origins.len() + parents);
        origins.iter().enumerate().for_each(|(at, origin)| flags[at + origin.parent as usize] = 1);
        pack(flags, &mut self.strings[1]);
    }
}

fn cleared(flags: &mut Buffer<u8>, count: usize) -> &mut [u8] {
    let flags = flags.refill(count.next_multiple_of(64));
    flags.fill(0);
    flags
}

#[inline(always)]
fn pack(flags: &[u8], words: &mut Buffer<u64>) {
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(words.refill(flags.len() / 64));
    for (byte, flags) in bytes.iter_mut().zip(flags.as_chunks().0) {
        // The product gathers the lowest bit of each byte in its top byte.
        *byte = (u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    }
}

/// The positions of the ones in a string that [`pack`] wrote.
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
        branches: &Branches,
        budget: Budget,
    ) -> Result<(), Limit> {
        let strings = [self.len, self.len + branches.strings[0].len()];
        for string in &branches.strings {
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
