//! Packed states of any width, numbered in the order of their arrival.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use tine_lts::{ComponentId, Limit, Network, StateId};

use crate::meter::Meter;

struct Field {
    word: usize,
    shift: u32,
    mask: u64,
}

pub(super) struct Store {
    fields: Vec<Field>,
    width: usize,
    words: Vec<u64>,
    numbers: HashTable<u32>,
}

impl Store {
    /// Holds the initial state, as number 0.
    pub fn new(network: &Network) -> Store {
        let (mut word, mut used) = (0, 0);
        let field = |component| {
            let bits = network.graph(component).state_count().next_power_of_two().ilog2();
            if used + bits >= u64::BITS {
                (word, used) = (word + 1, 0);
            }
            used += bits;
            Field { word, shift: used - bits, mask: (1 << bits) - 1 }
        };
        let fields = network.component_ids().map(field).collect();
        let (words, mut numbers) = (vec![0; word + 1], HashTable::new());
        numbers.insert_unique(hash(&words), 0, |_| hash(&words));
        Store { fields, width: words.len(), words, numbers }
    }

    #[inline]
    pub fn local(&self, state: u32, component: ComponentId) -> StateId {
        let Field { word, shift, mask } = self.fields[component.index()];
        StateId((self.words[state as usize * self.width + word] >> shift & mask) as u32)
    }

    pub fn unpack(&self, state: u32, mut visit: impl FnMut(ComponentId, StateId)) {
        for component in (0..self.fields.len() as u32).map(ComponentId) {
            visit(component, self.local(state, component));
        }
    }

    /// The number of the state that these moves lead to. A new one gets the next number.
    pub fn successor(
        &mut self,
        source: u32,
        moves: impl Iterator<Item = (ComponentId, StateId)>,
        meter: &mut Meter,
    ) -> Result<u32, Limit> {
        let (width, end) = (self.width, self.words.len());
        meter.charge(3 + width / 8)?;
        meter.reserve(&mut self.words, width)?;
        self.words.extend_from_within(source as usize * width..(source as usize + 1) * width);
        for (component, target) in moves {
            let Field { word, shift, mask } = self.fields[component.index()];
            let word = &mut self.words[end + word];
            *word = *word & !(mask << shift) | u64::from(target.0) << shift;
        }
        let stored = |state: &u32| &self.words[*state as usize * width..][..width];
        let new = &self.words[end..];
        if let Some(&known) = self.numbers.find(hash(new), |state| stored(state) == new) {
            self.words.truncate(end);
            return Ok(known);
        }
        if self.numbers.len() == self.numbers.capacity() {
            meter.budget.afford::<u32>(3 * self.numbers.len())?;
        }
        let too_many = |_| Limit::Size("more than 4,294,967,295 states".into());
        let number = u32::try_from(self.numbers.len() + 1).map_err(too_many)? - 1;
        self.numbers.insert_unique(hash(new), number, |state| hash(stored(state)));
        Ok(number)
    }
}

fn hash(words: &[u64]) -> u64 {
    FixedState::default().hash_one(words)
}
