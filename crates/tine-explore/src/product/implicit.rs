//! The product as an implicit graph: its states are stored, and its edges are computed on demand.

use tine_lts::{Budget, Limit, Network, StateId, Step};

use crate::buffer::Buffer;
use crate::search::{Search, SpanningTree};
use crate::stepper::{Expansion, Firing, Remark, Stepper};
use crate::store::StateStore;
use crate::store::index::{Numbers, StateIndex};

/// A batch aims at this many words of successors, so that it stays in the cache.
const BATCH_WORDS: usize = 2048;

/// States are numbered as in a [`Product`](super::Product).
pub struct ImplicitProduct {
    pub(super) store: StateStore,
    pub(super) stepper: Stepper,
    pub(super) index: StateIndex,
    pub(super) spanning_tree: SpanningTree,
    pub(super) edge_count: u64,
}

/// The edges of a batch of states.
#[derive(Default)]
#[repr(align(128))] // Threads write to neighbouring batches.
pub(super) struct Edges {
    pub expansion: Expansion,
    /// For each of the expansion's successors.
    pub targets: Numbers,
    sources: Buffer<u64>,
}

impl ImplicitProduct {
    pub fn of(network: &Network, budget: Budget) -> Result<ImplicitProduct, Limit> {
        ImplicitProduct::from_search(Search::new(network), budget)
    }

    pub(crate) fn from_search(search: Search, budget: Budget) -> Result<ImplicitProduct, Limit> {
        let (store, spanning_tree, stepper) = search.all_states(budget)?;
        let index = StateIndex::of(&store, budget)?;
        let edge_count = spanning_tree.batches.iter().map(|batch| batch.edges).sum();
        Ok(ImplicitProduct { store, stepper, index, spanning_tree, edge_count })
    }

    pub fn state_count(&self) -> usize {
        self.store.len
    }

    pub fn state(&self, state: StateId) -> Vec<StateId> {
        self.store.state(state.index())
    }

    /// A shortest run from the start to a state.
    pub fn run_to(&self, network: &Network, goal: StateId) -> Vec<Step> {
        self.spanning_tree.run_to(goal.index(), network, &self.stepper)
    }

    /// How many edges a state has, on average.
    pub(super) fn degree(&self) -> usize {
        self.edge_count.div_ceil(self.store.len as u64).max(1) as usize
    }

    /// How many states to expand at a time.
    pub(super) fn batch_size(&self) -> usize {
        BATCH_WORDS.div_ceil(self.degree() * self.store.layout.width)
    }

    /// Computes the steps of some states, but not the numbers of their targets.
    pub(super) fn expand(
        &self,
        sources: &[StateId],
        firing: Firing,
        into: &mut Edges,
    ) -> Result<(), Limit> {
        let sources = self.store.gather(sources, &mut into.sources);
        self.stepper.expand(sources, firing, &mut into.expansion)
    }

    pub(super) fn edges(
        &self,
        sources: &[StateId],
        firing: Firing,
        into: &mut Edges,
    ) -> Result<(), Limit> {
        self.expand(sources, firing, into)?;
        self.index.look_up(&self.store, &into.expansion.successors, &mut into.targets);
        Ok(())
    }
}

/// The positions of the parents that have a step into ERROR, with repeats.
pub(super) fn failing(expansion: &Expansion) -> impl Iterator<Item = usize> {
    let failures = expansion.remarks.iter().filter(|it| matches!(it.1, Remark::Fails(..)));
    failures.map(|&(parent, _)| parent as usize)
}
