//! A state packed into words: a bit field for each component. The initial state is all zeros.

use super::{ComponentId, Network, RuleId, Step};
use crate::{Graph, StateId};

#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    pub word: u32,
    pub shift: u32,
    /// The mask of the value before it is shifted.
    pub mask: u64,
}

impl Field {
    #[inline(always)]
    pub fn of(self, state: &[u64]) -> usize {
        self.of_word(state[self.word as usize])
    }

    #[inline(always)]
    pub fn of_word(self, word: u64) -> usize {
        (word >> self.shift & self.mask) as usize
    }

    #[inline(always)]
    pub fn set(self, state: &mut [u64], value: u32) {
        let word = &mut state[self.word as usize];
        *word = *word & !(self.mask << self.shift) | u64::from(value) << self.shift;
    }

    pub fn bits(self) -> u32 {
        self.mask.count_ones()
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// The number of words in a state, at least one.
    pub width: usize,
    fields: Vec<Field>,
}

impl Layout {
    pub fn of(network: &Network) -> Layout {
        let (mut word, mut used) = (0, 0);
        let mut fields = Vec::new();
        for component in &network.components {
            let bits = bits_for(&component.graph);
            if used + bits > 64 {
                (word, used) = (word + 1, 0);
            }
            fields.push(Field { word, shift: used % 64, mask: (1 << bits) - 1 });
            used += bits;
        }
        Layout { width: word as usize + 1, fields }
    }

    /// The components in this order, shared evenly among an even number of words.
    pub fn spread(network: &Network, order: &[ComponentId]) -> Layout {
        let total: usize = order.iter().map(|&it| bits_for(network.graph(it)) as usize).sum();
        let within = |width: usize| {
            let mut fields = vec![Field::default(); order.len()];
            let (mut word, mut used, mut placed) = (0, 0, 0);
            for &component in order {
                let bits = bits_for(network.graph(component));
                let has_its_share = (placed + bits as usize / 2) * width >= total * (word + 1);
                if used + bits > 64 || has_its_share && word + 1 < width {
                    (word, used) = (word + 1, 0);
                }
                let mask = (1 << bits) - 1;
                fields[component.index()] = Field { word: word as u32, shift: used % 64, mask };
                (used, placed) = (used + bits, placed + bits as usize);
            }
            (word < width).then_some(Layout { width, fields })
        };
        let least = total.div_ceil(64).max(1).next_multiple_of(2);
        let widths = std::iter::successors(Some(least), |width| Some(width + 2 + width / 16 * 2));
        widths.filter_map(within).next().expect("a word for each component is enough")
    }

    /// How many bits its fields have in all.
    pub fn bits(&self) -> u32 {
        self.fields.iter().map(|field| field.bits()).sum()
    }

    #[inline]
    pub fn field(&self, component: ComponentId) -> Field {
        self.fields[component.index()]
    }

    pub fn pack(&self, state: &[StateId]) -> Vec<u64> {
        let mut packed = vec![0; self.width];
        self.fields.iter().zip(state).for_each(|(field, local)| field.set(&mut packed, local.0));
        packed
    }

    #[inline]
    pub fn local(&self, state: &[u64], component: ComponentId) -> StateId {
        StateId(self.field(component).of(state) as u32)
    }

    pub fn unpack(&self, state: &[u64]) -> Vec<StateId> {
        self.fields.iter().map(|field| StateId(field.of(state) as u32)).collect()
    }

    /// The step of a rule that ends in a state.
    pub fn step_into(&self, network: &Network, rule: RuleId, state: &[u64]) -> Step {
        let parts = network.rule(rule).parts.iter();
        Step { rule, targets: parts.map(|part| self.local(state, part.component)).collect() }
    }
}

fn bits_for(graph: &Graph) -> u32 {
    graph.state_count().next_power_of_two().ilog2()
}
