//! A table from each state of a complete search to its number.

use tine_lts::{Budget, Limit, StateId, prefetch};

use super::StateStore;
use super::table::{LOOKAHEAD, TAG, Table, find_tagged, hash, home};
use crate::buffer::Buffer;
use crate::simd::{Instructions, Line, with_best_instructions};
use crate::workers::Workers;

/// States are numbered in 32 bits, and the largest numbers are left for marks.
const MAX_STATES: usize = 4_000_000_000;
/// A smaller table is not worth waking threads for.
const STATES_PER_THREAD: usize = 1 << 16;
/// Keys are computed for this many states at a time.
const BATCH: usize = 4096;

pub(crate) struct StateIndex {
    /// A key is half of a state's hash, and one more than its number.
    table: Table,
}

/// The result of a look-up.
#[derive(Default)]
pub(crate) struct Numbers(Buffer<u64>);

impl Numbers {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = StateId> {
        self.0.iter().map(|&number| StateId(number as u32))
    }
}

impl StateIndex {
    /// Each thread fills one range of the table's lines.
    pub fn of(store: &StateStore, budget: Budget) -> Result<StateIndex, Limit> {
        if store.len > MAX_STATES {
            return Err(Limit::Size(format!("more than {MAX_STATES} states to number")));
        }
        let slots = (store.len * 3 / 2 + 8).next_power_of_two();
        budget.afford::<u64>(slots)?;
        let mut table = Table::default();
        table.grow_to(slots, budget)?;
        let threads = Workers::allowed(budget).min(store.len.div_ceil(STATES_PER_THREAD));
        let (total, share) = (table.lines().len(), table.lines().len().div_ceil(threads));
        let ranges = table.lines_mut().chunks_mut(share).zip((0..).step_by(share));
        let mut ranges: Vec<_> = ranges
            .map(|(lines, first)| LineRange { lines, first, total, overflow: Vec::new() })
            .collect();
        Workers::start(Budget { threads, ..budget }, |workers| {
            workers.for_each(&mut ranges, |_, range| range.fill(store, budget))
        })?;
        let overflow: Vec<_> = ranges.into_iter().flat_map(|range| range.overflow).collect();
        table.insert_absent(&overflow);
        Ok(StateIndex { table })
    }

    /// Finds the numbers of `states`, which lie side by side and must all be in the store.
    pub fn look_up(&self, store: &StateStore, states: &[u64], Numbers(numbers): &mut Numbers) {
        let numbers = numbers.refill(states.len() / store.layout.width);
        with_best_instructions!(|best| match store.layout.width {
            1 => self.look_up_sized(best, store, states, 1, numbers),
            width => self.look_up_sized(best, store, states, width, numbers),
        });
    }

    #[inline(always)]
    fn look_up_sized(
        &self,
        instructions: impl Instructions,
        store: &StateStore,
        states: &[u64],
        width: usize,
        numbers: &mut [u64],
    ) {
        let lines = self.table.lines();
        for (place, state) in numbers.iter_mut().zip(states.chunks_exact(width)) {
            *place = hash(state);
        }
        numbers.iter().take(LOOKAHEAD).for_each(|&hash| prefetch(lines, home(hash, lines.len())));
        for at in 0..numbers.len() {
            if let Some(&ahead) = numbers.get(at + LOOKAHEAD) {
                prefetch(lines, home(ahead, lines.len()));
            }
            let hash = numbers[at];
            let line = &lines[home(hash, lines.len())];
            let same_tag = instructions.matches(line, TAG, hash & TAG);
            // A line that is not full has not overflowed, so its only key with this tag is the
            // right one.
            let number = if same_tag.is_power_of_two() && line.0[7] == 0 {
                line.0[same_tag.trailing_zeros() as usize % 8] as u32
            } else {
                let state = &states[at * width..][..width];
                let is_match = |number: u32| store.packed(number as usize - 1) == state;
                find_tagged(instructions, lines, hash, is_match).expect("the search was complete")
            };
            numbers[at] = u64::from(number - 1);
        }
    }
}

/// The lines that one thread fills.
struct LineRange<'a> {
    lines: &'a mut [Line],
    /// Where they begin, among how many.
    first: usize,
    total: usize,
    /// The keys that ran past the last of them.
    overflow: Vec<u64>,
}

impl LineRange<'_> {
    fn fill(&mut self, store: &StateStore, budget: Budget) -> Result<(), Limit> {
        let mut keys = vec![0; BATCH.min(store.len)];
        for start in (0..store.len).step_by(BATCH) {
            budget.poll()?;
            let states = store.batch(start..store.len.min(start + BATCH));
            with_best_instructions!(|best| {
                let count = match store.layout.width {
                    1 => self.select(states, 1, start, &mut keys),
                    width => self.select(states, width, start, &mut keys),
                };
                self.insert(best, &keys[..count]);
            });
        }
        Ok(())
    }

    /// Lists the keys that belong in these lines, and returns their count.
    #[inline(always)]
    fn select(&self, states: &[u64], width: usize, start: usize, keys: &mut [u64]) -> usize {
        let mut count = 0;
        for (state, number) in states.chunks_exact(width).zip(start as u64 + 1..) {
            keys[count] = hash(state) & TAG | number;
            count += usize::from(self.home(keys[count]) < self.lines.len());
        }
        count
    }

    #[inline(always)]
    fn insert(&mut self, instructions: impl Instructions, keys: &[u64]) {
        'keys: for (at, &key) in keys.iter().enumerate() {
            if let Some(&ahead) = keys.get(at + LOOKAHEAD) {
                prefetch(self.lines, self.home(ahead));
            }
            let home = self.home(key);
            for line in &mut self.lines[home..] {
                let empty = instructions.matches(line, !0, 0);
                if empty != 0 {
                    line.0[empty.trailing_zeros() as usize % 8] = key;
                    continue 'keys;
                }
            }
            self.overflow.push(key);
        }
    }

    #[inline(always)]
    fn home(&self, key: u64) -> usize {
        home(key, self.total).wrapping_sub(self.first)
    }
}
