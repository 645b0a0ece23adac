//! What each event does to a packed state. Most effects fold into `(word & keep) + add`.

use foldhash::HashMap;
use itertools::Itertools;
use tine_lts::{Columns, Field, Layout, StateId};

use super::Origin;
use super::events::Event;
use super::masks::MAX_ENTRIES;
use crate::simd::with_best_instructions;

/// The most patches that are applied without a branch on how many an event has.
const MAX_UNROLLED: usize = 3;

/// Whether a state is changed as one vector. A single word that needs a patch anyway is not.
const fn is_vector(width: usize, has_patches: bool) -> bool {
    matches!((width, has_patches), (1, false) | (2 | 4, _))
}

pub(super) struct Effects {
    width: usize,
    /// For each event, a `keep` for each word and then an `add` for each, if a state is a vector.
    /// Its patches then only look up.
    vectors: Vec<u64>,
    /// Each event has this many patches in `patches`, of which some may change nothing.
    unrolled: usize,
    patches: Vec<Patch>,
    /// Each event's other patches. It is empty if no event has any.
    rest: Vec<Box<[Patch]>>,
    targets: Vec<u32>,
    /// For each event, whether it can change a state.
    pub moves: Vec<bool>,
}

/// The changes to one word: `(word & keep) + add`, and one target looked up by its source.
#[derive(Clone, Copy)]
struct Patch {
    keep: u64,
    add: u64,
    word: u32,
    /// The field that is looked up. If its mask is 0 it reads the first target, which is 0.
    shift: u32,
    mask: u32,
    table: u32,
}

impl Patch {
    fn of_word(word: u32) -> Patch {
        Patch { keep: !0, add: 0, word, shift: 0, mask: 0, table: 0 }
    }

    #[inline(always)]
    fn apply(&self, word: u64, targets: &[u32]) -> u64 {
        let target = targets[(self.table + ((word >> self.shift) as u32 & self.mask)) as usize];
        (word & self.keep).wrapping_add(self.add) | u64::from(target) << self.shift
    }
}

/// How one participant's target depends on its source.
#[derive(Clone, Copy)]
enum Move {
    Offset(u64),
    Constant(StateId),
    /// Where its targets begin.
    Table(u32),
}

impl Move {
    fn of(edges: impl Iterator<Item = (StateId, StateId)> + Clone, targets: &mut Vec<u32>) -> Move {
        let offset = |(from, to): (StateId, StateId)| u64::from(to.0).wrapping_sub(from.0.into());
        if let Ok(offset) = edges.clone().map(offset).all_equal_value() {
            return Move::Offset(offset);
        }
        if let Ok(target) = edges.clone().map(|edge| edge.1).all_equal_value() {
            return Move::Constant(target);
        }
        let table = targets.len();
        for (source, target) in edges {
            targets.resize(table + source.index(), 0);
            targets.push(target.0);
        }
        Move::Table(table as u32)
    }

    fn add_to(self, patches: &mut Vec<Patch>, field: Field) {
        let has_room = |patch: &Patch| patch.mask == 0 || !matches!(self, Move::Table(_));
        let at = patches.iter().rposition(|patch| patch.word == field.word && has_room(patch));
        let at = at.unwrap_or_else(|| {
            patches.push(Patch::of_word(field.word));
            patches.len() - 1
        });
        let (patch, others) = (&mut patches[at], !(field.mask << field.shift));
        match self {
            Move::Offset(offset) => patch.add = patch.add.wrapping_add(offset << field.shift),
            Move::Constant(target) => {
                patch.keep &= others;
                patch.add = patch.add.wrapping_add(u64::from(target.0) << field.shift);
            }
            Move::Table(table) => {
                patch.keep &= others;
                (patch.shift, patch.mask, patch.table) = (field.shift, field.mask as u32, table);
            }
        }
    }
}

impl Effects {
    /// `None` if the tables would be too large.
    pub fn new(events: &[Event], layout: &Layout, columns: &Columns) -> Option<Effects> {
        let (mut targets, mut known, mut all) = (vec![0], HashMap::default(), Vec::new());
        for event in events {
            let (mut patches, succeeds) = (Vec::new(), event.culprit().is_none());
            for &(part, choice) in event.parts.iter().filter(|_| succeeds) {
                let learn = || Move::of(choice.edges(columns.get(part)), &mut targets);
                match *known.entry((columns.key(part), choice)).or_insert_with(learn) {
                    Move::Offset(0) => {}
                    change => change.add_to(&mut patches, layout.field(part.component)),
                }
                if targets.len() > MAX_ENTRIES {
                    return None;
                }
            }
            all.push(patches);
        }
        let moves: Vec<_> = all.iter().map(|patches| !patches.is_empty()).collect();
        let looks_up = all.iter().flatten().any(|patch| patch.mask != 0);
        let is_vector = is_vector(layout.width, looks_up);
        let vectors = all.iter_mut().filter(|_| is_vector).flat_map(|patches| {
            let mut vector = [vec![!0; layout.width], vec![0; layout.width]];
            for Patch { keep, add, word, .. } in patches.extract_if(.., |patch| patch.mask == 0) {
                (vector[0][word as usize], vector[1][word as usize]) = (keep, add);
            }
            vector.concat()
        });
        let vectors = vectors.collect();
        let suffices =
            |&count: &usize| all.iter().filter(|it| it.len() > count).count() <= all.len() / 16;
        // The loops tell from `unrolled` alone whether a single word is a vector.
        let unrolled =
            (usize::from(!is_vector)..MAX_UNROLLED).find(suffices).unwrap_or(MAX_UNROLLED);
        let (mut patches, mut rest) = (Vec::new(), Vec::<Box<[Patch]>>::new());
        for mut own in all {
            own.resize(own.len().max(unrolled), Patch::of_word(0));
            patches.extend(own.drain(..unrolled));
            rest.push(own.into());
        }
        if rest.iter().all(|patches| patches.is_empty()) {
            rest.clear();
        }
        Some(Effects { width: layout.width, vectors, unrolled, patches, rest, targets, moves })
    }

    /// Writes the successor of each origin.
    pub fn apply(&self, states: &[u64], origins: &[Origin], successors: &mut [u64]) {
        match self.unrolled {
            0 => self.apply_unrolled::<0>(states, origins, successors),
            1 => self.apply_unrolled::<1>(states, origins, successors),
            2 => self.apply_unrolled::<2>(states, origins, successors),
            _ => self.apply_unrolled::<MAX_UNROLLED>(states, origins, successors),
        }
        if !self.rest.is_empty() {
            for (successor, origin) in successors.chunks_exact_mut(self.width).zip(origins) {
                apply_all(&self.rest[origin.event as usize], successor, &self.targets);
            }
        }
    }

    fn apply_unrolled<const UNROLLED: usize>(
        &self,
        states: &[u64],
        origins: &[Origin],
        successors: &mut [u64],
    ) {
        with_best_instructions!(|_| match self.width {
            1 => self.apply_narrow::<1, UNROLLED>(states, origins, successors),
            2 => self.apply_narrow::<2, UNROLLED>(states, origins, successors),
            4 => self.apply_narrow::<4, UNROLLED>(states, origins, successors),
            width => {
                let (patches, targets) = (&self.patches[..], &self.targets[..]);
                for (successor, origin) in successors.chunks_exact_mut(width).zip(origins) {
                    successor.copy_from_slice(&states[origin.parent as usize * width..][..width]);
                    apply_all(unrolled::<UNROLLED>(patches, origin.event), successor, targets);
                }
            }
        })
    }

    #[inline(always)]
    fn apply_narrow<const WIDTH: usize, const UNROLLED: usize>(
        &self,
        states: &[u64],
        origins: &[Origin],
        successors: &mut [u64],
    ) {
        let vectors = self.vectors.as_chunks::<WIDTH>().0.as_chunks::<2>().0;
        let (states, patches, targets) =
            (states.as_chunks::<WIDTH>().0, &self.patches[..], &self.targets[..]);
        for (successor, &Origin { parent, event }) in
            successors.as_chunks_mut::<WIDTH>().0.iter_mut().zip(origins)
        {
            let mut state = states[parent as usize];
            if is_vector(WIDTH, UNROLLED > 0) {
                let [keep, add] = vectors[event as usize];
                state = std::array::from_fn(|at| (state[at] & keep[at]).wrapping_add(add[at]));
            }
            // A single word stays in a register. Of several, a patch picks one in memory.
            if WIDTH == 1 {
                apply_all(unrolled::<UNROLLED>(patches, event), &mut state, targets);
                *successor = state;
            } else {
                *successor = state;
                apply_all(unrolled::<UNROLLED>(patches, event), successor, targets);
            }
        }
    }
}

#[inline(always)]
fn unrolled<const UNROLLED: usize>(patches: &[Patch], event: u32) -> &[Patch] {
    if UNROLLED == 0 { &[] } else { &patches.as_chunks::<UNROLLED>().0[event as usize] }
}

#[inline(always)]
fn apply_all(patches: &[Patch], state: &mut [u64], targets: &[u32]) {
    for patch in patches {
        let word = &mut state[if state.len() == 1 { 0 } else { patch.word as usize }];
        *word = patch.apply(*word, targets);
    }
}
