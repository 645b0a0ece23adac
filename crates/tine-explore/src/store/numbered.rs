//! A store that takes one state at a time, and returns its number.

use tine_lts::{Budget, Layout, Limit};

use super::StateStore;
use super::table::{TAG, Table, find_tagged, hash};
use crate::simd::Portable;

pub struct NumberedStates {
    pub states: StateStore,
    /// From half of a state's hash to one more than its number.
    table: Table,
}

impl NumberedStates {
    pub fn new(layout: Layout) -> NumberedStates {
        NumberedStates { states: StateStore::new(layout), table: Table::default() }
    }

    pub fn count(&self) -> usize {
        self.states.len
    }

    /// The number of a packed state. A new one gets the next number.
    pub fn insert(&mut self, state: &[u64], budget: Budget) -> Result<u32, Limit> {
        let (count, hash, store) = (self.states.len, hash(state), &mut self.states);
        if self.table.slots() <= count * 5 / 4 + 8 {
            budget.afford::<u64>(self.table.slots())?;
            self.table.grow_to(64.max(2 * self.table.slots()), budget)?;
        }
        let is_match = |number: u32| store.packed(number as usize - 1) == state;
        let (line, slot) = match find_tagged(Portable, self.table.lines(), hash, is_match) {
            Ok(number) => return Ok(number - 1),
            Err(place) => place,
        };
        if count + 1 == u32::MAX as usize {
            return Err(Limit::Size(format!("more than {count} states")));
        }
        store.extend(state, budget)?;
        self.table.lines_mut()[line].0[slot] = hash & TAG | store.len as u64;
        Ok(count as u32)
    }
}
