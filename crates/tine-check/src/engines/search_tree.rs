//! The states that an engine has found one at a time, each with the step that first reached it.

use tine_explore::{NumberedStates, StateStore};
use tine_lts::{Layout, Limit, Meter, Network, RuleId, Step, Walker};

/// The initial state has the number 0.
pub(super) struct SearchTree<'a> {
    network: &'a Network,
    store: NumberedStates,
    parents: Vec<(u32, RuleId)>,
}

impl<'a> SearchTree<'a> {
    pub fn new(network: &'a Network, meter: &Meter) -> Result<Self, Limit> {
        let layout = Layout::of(network);
        let initial = vec![0; layout.width];
        let mut tree =
            SearchTree { network, store: NumberedStates::new(layout), parents: Vec::new() };
        tree.insert(&initial, 0, RuleId(0), meter)?;
        Ok(tree)
    }

    pub fn count(&self) -> usize {
        self.parents.len()
    }

    pub fn states(&self) -> &StateStore {
        &self.store.states
    }

    /// The number of a packed state that a rule leads to. A new one gets the next number.
    pub fn insert(
        &mut self,
        state: &[u64],
        parent: u32,
        rule: RuleId,
        meter: &Meter,
    ) -> Result<u32, Limit> {
        let number = self.store.insert(state, meter.budget)?;
        if number as usize == self.parents.len() {
            meter.reserve(&mut self.parents, 1)?;
            self.parents.push((parent, rule));
        }
        Ok(number)
    }

    /// Moves the walker to a state.
    pub fn visit(&self, state: u32, walker: &mut Walker) {
        let (layout, packed) = (&self.states().layout, self.states().packed(state as usize));
        for component in self.network.component_ids() {
            walker.place(component, layout.local(packed, component));
        }
    }

    pub fn run_to(&self, mut state: u32) -> Vec<Step> {
        let (states, mut run) = (self.states(), Vec::new());
        while state != 0 {
            let (parent, rule) = self.parents[state as usize];
            run.push(states.layout.step_into(self.network, rule, states.packed(state as usize)));
            state = parent;
        }
        run.reverse();
        run
    }
}
