//! The one representative of a state's orbit, and the size of the orbit.
//!
//! The members of each family are sorted by their signatures. Members with equal signatures can
//! nearly always be swapped with no effect. If not, the least of their arrangements is taken.

use tine_lts::Limit;

use super::swap::Swap;
use super::{LANES, Signatures, Symmetry, Weighted};
use crate::buffer::Buffer;
use crate::simd::with_best_instructions;
use crate::stepper::{Expansion, Stepper};

/// Evaluates `$body` with `$name` set to `$width`, as a constant for the usual widths of a state.
macro_rules! for_widths {
    ($width:expr, |$name:ident| $body:expr) => {
        for_widths!(@ $width, $name, $body, 1 2 4)
    };
    (@ $width:expr, $name:ident, $body:expr, $($size:literal)*) => {
        match $width {
            $($size => { #[allow(non_upper_case_globals)] const $name: usize = $size; $body })*
            $name => $body,
        }
    };
}

/// With more arrangements than this, a search is faster without the symmetry.
const MAX_ARRANGEMENTS: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Canoniser {
    /// Of the last batch: its successors' representatives, and the sizes of its parents' orbits.
    pub representatives: Buffer<u64>,
    pub sizes: Vec<u128>,
    of_parents: Buffer<Signatures>,
    of_successors: Buffer<Signatures>,
    /// For each successor, what the sorting table makes of its signatures.
    orders: Buffer<Option<u32>>,
    /// Of the state in hand.
    signatures: Vec<Signatures>,
    /// The different states that the sorted members can give, side by side.
    arrangements: Vec<u64>,
    scratch: Vec<u64>,
}

fn too_intricate() -> Limit {
    Limit::Size("a symmetry that is too intricate to use".into())
}

#[inline(always)]
fn add(a: Signatures, b: &Signatures) -> Signatures {
    std::array::from_fn(|lane| a[lane].wrapping_add(b[lane]))
}

#[inline(always)]
fn subtract(a: Signatures, b: &Signatures) -> Signatures {
    std::array::from_fn(|lane| a[lane].wrapping_sub(b[lane]))
}

impl Canoniser {
    pub fn canonise_batch(
        &mut self,
        symmetry: &Symmetry,
        stepper: &Stepper,
        parents: &[u64],
        expansion: &Expansion,
    ) -> Result<(), Limit> {
        self.scratch.resize(symmetry.width, 0);
        for_widths!(symmetry.width, |width| with_best_instructions!(|_| {
            self.sign(width, symmetry, stepper, parents, expansion);
            self.measure(width, symmetry, parents)?;
            self.represent(width, symmetry, &expansion.successors)
        }))
    }

    /// Finds the signatures of the parents, and from those the signatures of their successors.
    #[inline(always)]
    fn sign(
        &mut self,
        width: usize,
        symmetry: &Symmetry,
        stepper: &Stepper,
        parents: &[u64],
        Expansion { successors, origins, .. }: &Expansion,
    ) {
        let blocks = symmetry.swaps.len().div_ceil(LANES);
        let of_parents = self.of_parents.refill(parents.len() / width * blocks);
        let of_successors = self.of_successors.refill(origins.len() * blocks);
        for block in 0..blocks {
            let weights = |each: &Weighted, state: &[u64]| {
                &symmetry.weights[each.first + each.field.of(state) * blocks + block]
            };
            for (sums, parent) in
                of_parents.chunks_exact_mut(blocks).zip(parents.chunks_exact(width))
            {
                let mut sum = [0; LANES];
                for each in &symmetry.weighted {
                    sum = add(sum, weights(each, parent));
                }
                sums[block] = sum;
            }
            let steps = successors.chunks_exact(width).zip(&**origins);
            for (sums, (successor, origin)) in of_successors.chunks_exact_mut(blocks).zip(steps) {
                let at = origin.parent as usize;
                let parent = &parents[at * width..][..width];
                let moved = symmetry.moved_by[stepper.rule(origin.event).index()].iter();
                sums[block] = moved.fold(of_parents[at * blocks + block], |sums, it| {
                    add(subtract(sums, weights(it, parent)), weights(it, successor))
                });
            }
        }
    }

    /// Finds the sizes of the parents' orbits.
    #[inline(always)]
    fn measure(&mut self, width: usize, symmetry: &Symmetry, parents: &[u64]) -> Result<(), Limit> {
        let (blocks, mut state) = (symmetry.swaps.len().div_ceil(LANES), vec![0; width]);
        self.sizes.clear();
        for (at, parent) in parents.chunks_exact(width).enumerate() {
            let signatures = &self.of_parents[at * blocks..][..blocks];
            let size = match &symmetry.table {
                Some(table) if table.number(&signatures[0]).is_some() => table.order as u128,
                _ => {
                    signatures.clone_into(&mut self.signatures);
                    state[..width].copy_from_slice(parent);
                    let arrangements = self.canonise(symmetry, &mut state[..width])?;
                    self.orbit_size(symmetry, arrangements).ok_or_else(too_intricate)?
                }
            };
            self.sizes.push(size);
        }
        Ok(())
    }

    /// Finds the representatives of the successors.
    #[inline(always)]
    fn represent(
        &mut self,
        width: usize,
        symmetry: &Symmetry,
        successors: &[u64],
    ) -> Result<(), Limit> {
        let (blocks, table) = (symmetry.swaps.len().div_ceil(LANES), symmetry.table.as_ref());
        let orders = self.orders.refill(successors.len() / width);
        for (order, signatures) in orders.iter_mut().zip(&*self.of_successors) {
            *order = table.and_then(|table| table.number(signatures));
        }
        let mut representatives = std::mem::take(&mut self.representatives);
        let sorted = representatives.refill(successors.len()).chunks_exact_mut(width);
        for (at, (sorted, state)) in sorted.zip(successors.chunks_exact(width)).enumerate() {
            if let Some((table, order)) = table.zip(self.orders[at]) {
                table.sort(order, state, sorted);
            } else {
                self.of_successors[at * blocks..][..blocks].clone_into(&mut self.signatures);
                sorted.copy_from_slice(state);
                self.canonise(symmetry, sorted)?;
            }
        }
        self.representatives = representatives;
        Ok(())
    }

    /// The signatures must be the state's. Returns how many different states its orbit has in which
    /// the members are sorted.
    #[inline(always)]
    fn canonise(&mut self, symmetry: &Symmetry, state: &mut [u64]) -> Result<usize, Limit> {
        let (signatures, before) =
            (self.signatures.as_flattened_mut(), &mut self.scratch[..state.len()]);
        for (member, swaps) in symmetry.swaps.iter().enumerate() {
            let rest = &mut signatures[member..=member + swaps.len()];
            let ranked =
                rest.iter().zip(0..).map(|(&signature, at)| u64::from(signature) << 32 | at);
            let least = ranked.fold(u64::MAX, u64::min) as u32 as usize;
            if least > 0 {
                rest.swap(0, least);
                before.copy_from_slice(state);
                swaps[least - 1].changes(before).for_each(|(word, value)| state[word] = value);
            }
        }
        let pairs = signatures[..symmetry.swaps.len()].windows(2);
        if !pairs.fold(false, |any, pair| any | (pair[0] == pair[1])) {
            return Ok(1);
        }
        let has_effect =
            |swap: &Swap| swap.changes(state).any(|(word, value)| state[word] != value);
        if ties(symmetry, signatures).any(has_effect) {
            self.arrange(symmetry, state)
        } else {
            Ok(1)
        }
    }

    fn arrange(&mut self, symmetry: &Symmetry, state: &mut [u64]) -> Result<usize, Limit> {
        let (width, all, next) = (state.len(), &mut self.arrangements, &mut self.scratch);
        state.clone_into(all);
        let mut done = 0;
        while done * width < all.len() {
            for swap in ties(symmetry, self.signatures.as_flattened()) {
                let arrangement = &all[done * width..][..width];
                next.copy_from_slice(arrangement);
                swap.changes(arrangement).for_each(|(word, value)| next[word] = value);
                if all.chunks_exact(width).all(|known| known.iter().ne(&*next)) {
                    all.extend_from_slice(next);
                }
            }
            done += 1;
            if done > MAX_ARRANGEMENTS {
                return Err(too_intricate());
            }
        }
        state.copy_from_slice(all.chunks_exact(width).min().expect("there is one"));
        Ok(done)
    }

    /// For the last state: the orders of its signatures, a multinomial, times the states of each.
    #[inline(always)]
    fn orbit_size(&self, symmetry: &Symmetry, arrangements: usize) -> Option<u128> {
        let (signatures, mut size, mut alike) =
            (self.signatures.as_flattened(), arrangements as u128, 0);
        for (member, later) in symmetry.swaps.iter().enumerate().rev() {
            let is_tied = !later.is_empty() && signatures[member] == signatures[member + 1];
            alike = if is_tied { alike + 1 } else { 1 };
            size = size.checked_mul(later.len() as u128 + 1)?;
            if is_tied {
                size /= alike;
            }
        }
        Some(size)
    }
}

/// The swaps of neighbours that have equal signatures.
#[inline(always)]
fn ties<'a>(symmetry: &'a Symmetry, signatures: &'a [u32]) -> impl Iterator<Item = &'a Swap> {
    let pairs = symmetry.swaps.iter().zip(signatures.windows(2));
    pairs.filter(|(_, pair)| pair[0] == pair[1]).filter_map(|(swaps, _)| swaps.first())
}
