//! The one representative of a state's orbit, and the size of the orbit.
//!
//! The members of each family are sorted by their signatures. Members with equal signatures can
//! nearly always be swapped with no effect. If not, the least of their arrangements is taken.

use tine_lts::Limit;

use super::{LANES, Swap, Symmetry};
use crate::simd::with_best_instructions;
use crate::stepper::{Expansion, for_widths};

/// With more arrangements than this, a search is faster without the symmetry.
const MAX_ARRANGEMENTS: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Canoniser {
    signatures: Vec<[u32; LANES]>,
    /// The different states that the sorted members can give, side by side.
    arrangements: Vec<u64>,
    before: Vec<u64>,
    sizes: Vec<u128>,
}

fn too_intricate() -> Limit {
    Limit::Size("a symmetry that is too intricate to use".into())
}

impl Canoniser {
    /// Replaces the successors by their representatives, and returns the sizes of the parents'
    /// orbits. The parents must be representatives.
    pub fn canonise_batch(
        &mut self,
        symmetry: &Symmetry,
        parents: &[u64],
        expansion: &mut Expansion,
    ) -> Result<&[u128], Limit> {
        self.sizes.clear();
        let Expansion { successors, origins, .. } = expansion;
        for_widths!(symmetry.width, |width| with_best_instructions!(|_| {
            for (successor, origin) in successors.chunks_exact_mut(width).zip(origins.iter()) {
                if successor.iter().ne(&parents[origin.parent as usize * width..][..width]) {
                    self.canonise(symmetry, successor)?;
                }
            }
            Ok::<_, Limit>(())
        }))?;
        let mut state = vec![0; symmetry.width];
        for parent in parents.chunks_exact(symmetry.width) {
            state.copy_from_slice(parent);
            let arrangements = self.canonise(symmetry, &mut state)?;
            self.sizes.push(self.orbit_size(symmetry, arrangements).ok_or_else(too_intricate)?);
        }
        Ok(&self.sizes)
    }

    /// Returns how many different states its orbit has in which the members are sorted.
    #[inline(always)]
    pub fn canonise(&mut self, symmetry: &Symmetry, state: &mut [u64]) -> Result<usize, Limit> {
        let blocks = symmetry.swaps.len().div_ceil(LANES);
        self.signatures.clear();
        for block in 0..blocks {
            let mut sums = [0u32; LANES];
            for &(field, first) in &symmetry.weighted {
                let weights = &symmetry.weights[first + field.of(state) * blocks + block];
                sums = std::array::from_fn(|lane| sums[lane].wrapping_add(weights[lane]));
            }
            self.signatures.push(sums);
        }
        self.before.resize(state.len(), 0);
        let (signatures, before) =
            (self.signatures.as_flattened_mut(), &mut self.before[..state.len()]);
        for mut member in 1..symmetry.swaps.len() {
            while let Some(swap) = &symmetry.swaps[member]
                && signatures[member - 1] > signatures[member]
            {
                signatures.swap(member - 1, member);
                before.copy_from_slice(state);
                swap.changes(before).for_each(|(word, value)| state[word] = value);
                member -= 1;
            }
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
        let (width, all, next) = (state.len(), &mut self.arrangements, &mut self.before);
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
    fn orbit_size(&self, symmetry: &Symmetry, arrangements: usize) -> Option<u128> {
        let signatures = self.signatures.as_flattened();
        let (mut size, mut in_family, mut alike) = (arrangements as u128, 0, 0);
        for (member, swap) in symmetry.swaps.iter().enumerate() {
            let is_tied = swap.is_some() && signatures[member - 1] == signatures[member];
            in_family = if swap.is_some() { in_family + 1 } else { 1 };
            alike = if is_tied { alike + 1 } else { 1 };
            size = size.checked_mul(in_family)?;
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
    let pairs = symmetry.swaps[1..].iter().zip(signatures.windows(2));
    pairs.filter(|(_, pair)| pair[0] == pair[1]).filter_map(|(swap, _)| swap.as_ref())
}
