//! Which events, or groups of events, a state allows. A table indexed by a few bits of the state
//! gives those that some components allow, and the AND of the rows is the answer.

use itertools::Itertools;
use tine_lts::{Columns, Field, Layout, Network};

use super::events::Event;
use super::masks::{MAX_ENTRIES, and, set_bit};

/// Components share a table while it has at most this many words.
const SHARED_WORDS: usize = 1 << 11;

pub(super) struct Guards {
    /// The number of words in a row.
    pub words: usize,
    /// Each field, with a row for every value that it has room for.
    tables: Vec<(Field, Vec<u64>)>,
    all: Vec<u64>,
}

impl Guards {
    /// Each of `groups` has a bit, and its events have the same participants. A component allows a
    /// group where it offers one of its events. `None` if the tables would be too large.
    pub fn new<'e>(
        groups: impl Iterator<Item = &'e [Event]>,
        words: usize,
        network: &Network,
        layout: &Layout,
        columns: &Columns,
    ) -> Option<Guards> {
        let states = network.components.iter().map(|component| component.graph.state_count());
        if states.sum::<usize>() * words > MAX_ENTRIES {
            return None;
        }
        let mut guards = Guards { words, tables: Vec::new(), all: vec![0; words] };
        let mut uses = vec![Vec::new(); network.components.len()];
        for (bit, group) in groups.enumerate() {
            set_bit(&mut guards.all, bit);
            for &(part, choice) in group.iter().flat_map(|event| &event.parts) {
                uses[part.component.index()].push((bit, part, choice));
            }
        }
        let fields = network.component_ids().map(|id| (id, layout.field(id)));
        for (component, field) in fields.sorted_by_key(|(_, field)| (field.word, field.shift)) {
            let uses = &uses[component.index()];
            let mut unconstrained = vec![0; words];
            uses.iter().for_each(|&(bit, ..)| set_bit(&mut unconstrained, bit));
            unconstrained.iter_mut().for_each(|word| *word = !*word);
            let mut rows = unconstrained.repeat(network.graph(component).state_count());
            for &(bit, part, choice) in uses {
                for (source, _) in choice.edges(columns.get(part)) {
                    set_bit(&mut rows[source.index() * words..], bit);
                }
            }
            if rows.iter().any(|&word| word != !0) {
                guards.add(field, rows);
            }
        }
        for (field, rows) in &mut guards.tables {
            rows.resize(words << field.bits(), 0);
        }
        Some(guards)
    }

    /// Joins the table to the one before, if its field lies just below and both together are small.
    fn add(&mut self, field: Field, rows: Vec<u64>) {
        let words = self.words;
        match self.tables.last_mut() {
            Some((low, low_rows))
                if (low.word, low.shift + low.bits()) == (field.word, field.shift)
                    && rows.len() << low.bits() <= SHARED_WORDS =>
            {
                low_rows.resize(words << low.bits(), 0);
                let pairs = rows.chunks(words).cartesian_product(low_rows.chunks(words));
                *low_rows = pairs
                    .flat_map(|(high, low)| high.iter().zip(low).map(|(a, b)| a & b))
                    .collect();
                low.mask |= field.mask << low.bits();
            }
            _ => self.tables.push((field, rows)),
        }
    }

    /// Writes each state's row. It goes through the batch a few tables of one word at a time, so
    /// that their fields stay in registers.
    #[inline(always)]
    pub fn allowed<const WORDS: usize>(
        &self,
        width: usize,
        states: &[u64],
        allowed: &mut [[u64; WORDS]],
    ) {
        allowed.fill(*self.all.first_chunk().expect("a row has this many words"));
        let by_word = self.tables.chunk_by(|a, b| a.0.word == b.0.word);
        for tables in by_word.flat_map(|tables| tables.chunks(3)) {
            match tables {
                [a, b, c] => restrict([a, b, c], width, states, allowed),
                [a, b] => restrict([a, b], width, states, allowed),
                _ => restrict([&tables[0]], width, states, allowed),
            }
        }
    }
}

#[inline(always)]
fn restrict<const TABLES: usize, const WORDS: usize>(
    tables: [&(Field, Vec<u64>); TABLES],
    width: usize,
    states: &[u64],
    allowed: &mut [[u64; WORDS]],
) {
    let word = tables[0].0.word as usize;
    assert!(word < width);
    // With these bounds, no index needs a check in the loop.
    let mut rows: [&[[u64; WORDS]]; TABLES] = [&[]; TABLES];
    for (rows, (field, all)) in rows.iter_mut().zip(tables) {
        *rows = &all.as_chunks().0[..=field.mask as usize];
    }
    let fields = tables.map(|table| table.0);
    for (allowed, state) in allowed.iter_mut().zip(states.chunks_exact(width)) {
        let (mut row, word) = (*allowed, state[word]);
        for (field, rows) in fields.iter().zip(rows) {
            row = and(row, &rows[field.of_word(word)]);
        }
        *allowed = row;
    }
}
