//! The shortest run to a visited state, found again without parent pointers.

use super::buffer::Buffer;
use super::explorer::Explorer;
use super::stepper::{Expansion, Firing};
use super::watch::Hit;
use crate::{Goal, Network, Step};

impl Explorer<'_> {
    /// The run that meets a goal.
    pub fn run_to(&self, hit: Hit, network: &Network, goal: &Goal) -> Vec<Step> {
        let mut run = Vec::new();
        if let Some(rule) = hit.rule {
            let state = self.log.state(hit.state);
            let last = network
                .outcomes(&state, rule)
                .find(|step| goal.is_met_by_step(network, &state, step));
            run.push(last.expect("the stepper saw this step"));
        }
        let (mut scratch, mut expansion) = (Buffer::default(), Expansion::default());
        let mut child = hit.state;
        while child > 0 {
            // Only the batch that found a state needs expanding again.
            let brood =
                &self.broods[self.broods.partition_point(|brood| brood.first_child <= child) - 1];
            let parents = self.log.batch(brood.parents.clone(), &mut scratch);
            let expanded = self.stepper.successors.expand(parents, Firing::All, &mut expansion);
            expanded.expect("they were expanded before");
            let packed = self.log.packed(child);
            let position =
                expansion.successors.chunks_exact(packed.len()).position(|each| each == packed);
            let origin =
                expansion.origins[position.expect("a brood's parents lead to its children")];
            let rule = self.stepper.rule(origin.event);
            let parts = network.rule(rule).parts.iter();
            run.push(Step {
                rule,
                targets: parts.map(|part| self.log.local(child, part.component)).collect(),
            });
            child = brood.parents.start + origin.parent as usize;
        }
        run.reverse();
        run
    }
}
