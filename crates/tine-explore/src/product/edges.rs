//! The product's edges, from a complete search.
//!
//! A second pass fires every step and looks up its target's number. The first pass has counted how
//! much space each batch needs, so the threads write straight into the final arrays.

use tine_lts::{ActionId, Budget, Edge, Graph, Limit, StateId, zeroed_vec};

use super::ImplicitProduct;
use crate::search::ExpandedBatch;
use crate::stepper::{Expansion, Firing};
use crate::store::index::Numbers;
use crate::workers::Workers;

/// A graph numbers its edges in 32 bits.
const MAX_IN_GRAPH: u64 = u32::MAX as u64 - 2;
/// One thread's piece of work has about this many edges.
const JOB_EDGES: usize = 1 << 18;

struct Job<'a> {
    history: &'a [ExpandedBatch],
    first_edge: usize,
    edges: &'a mut [Edge],
    /// For each of the parents, where its edges end.
    ends: &'a mut [u32],
}

impl ImplicitProduct {
    pub(super) fn graph(&self, budget: Budget) -> Result<Graph, Limit> {
        let (states, count) = (self.store.len, self.edge_count);
        if count > MAX_IN_GRAPH {
            return Err(Limit::Size(format!("more than {MAX_IN_GRAPH} transitions to keep")));
        }
        budget.afford::<u32>(2 * count as usize + states)?;
        let (mut first, mut edges) = (zeroed_vec(states + 1), zeroed_vec(count as usize));

        let mut jobs = Vec::new();
        let (mut history, mut ends, mut rest) =
            (&self.spanning_tree.batches[..], &mut first[1..], &mut edges[..]);
        while !history.is_empty() {
            let (mut taken, mut size, mut parents) = (0, 0, 0);
            while let Some(batch) = history.get(taken).filter(|_| size < JOB_EDGES) {
                (taken, size, parents) =
                    (taken + 1, size + batch.edges as usize, parents + batch.parents.len());
            }
            jobs.push(Job {
                history: history.split_off(..taken).expect("they were counted"),
                first_edge: count as usize - rest.len(),
                edges: rest.split_off_mut(..size).expect("they were counted"),
                ends: ends.split_off_mut(..parents).expect("they were counted"),
            });
        }
        let budget = if jobs.len() == 1 { Budget { threads: 1, ..budget } } else { budget };
        Workers::start(budget, |workers| {
            workers.for_each(&mut jobs, |_, job| self.write(job, budget))
        })?;
        Ok(Graph::from_rows(first, edges))
    }

    fn write(&self, job: &mut Job, budget: Budget) -> Result<(), Limit> {
        let (mut expansion, mut targets) = <(Expansion, Numbers)>::default();
        let (mut written, mut ends) = (0, job.ends.iter_mut());
        for batch in job.history {
            budget.poll()?;
            let parents = self.store.batch(batch.parents.clone());
            self.stepper.expand(parents, Firing::All, &mut expansion)?;
            self.index.look_up(&self.store, &expansion.successors, &mut targets);
            let mut steps = expansion.origins.iter().zip(targets.iter()).peekable();
            let mut failures = expansion.failures().into_iter().peekable();
            for (parent, end) in (0..batch.parents.len() as u32).zip(&mut ends) {
                let start = written;
                let mut add = |rule: tine_lts::RuleId, target| {
                    job.edges[written] = Edge { action: ActionId(rule.0), target };
                    written += 1;
                };
                while let Some((origin, target)) =
                    steps.next_if(|(origin, _)| origin.parent == parent)
                {
                    add(self.stepper.rule(origin.event), target);
                }
                while let Some((_, rule)) = failures.next_if(|failure| failure.0 == parent) {
                    add(rule, StateId::ERROR);
                }
                let row = &mut job.edges[start..written];
                if !row.is_sorted() {
                    row.sort_unstable();
                }
                *end = (job.first_edge + written) as u32;
            }
        }
        Ok(())
    }
}
