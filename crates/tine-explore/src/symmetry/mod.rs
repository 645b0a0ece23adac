//! Symmetry reduction (after Ip and Dill): a search keeps one state of each orbit.
//!
//! A *family* is a set of interchangeable processes. Swapping two of its members may also swap
//! other components, such as their links, and change the data of any. The swaps are found on the
//! graphs and rules, never from names.

mod automorphisms;
mod canoniser;
mod structure;
#[cfg(test)]
mod tests;

use std::ops::Range;

use tine_lts::{Budget, Columns, Field, Goal, Layout, Limit, Meter, Network};

use self::automorphisms::{Permutation, families};
pub(crate) use self::canoniser::Canoniser;
use self::structure::Structure;
use crate::stepper::{Expansion, Firing, Stepper, layout_of};
use crate::store::table::hash;

/// Larger networks are not examined.
const MAX_COMPONENTS: usize = 512;
const MAX_EDGES: usize = 1 << 21;
const MAX_WEIGHTS: usize = 1 << 22;
/// Signatures are added this many at a time.
const LANES: usize = 8;

/// Permutations of the states of a network that keep its runs and some goals.
pub struct Symmetry {
    width: usize,
    /// The members of all families are numbered together. Each has the swap with the member before
    /// it, unless it is the first of its family.
    swaps: Vec<Option<Swap>>,
    /// The components that a swap can change, each with the place of its first state's weights.
    weighted: Vec<(Field, usize)>,
    /// For each of their states, a weight for each member. The weights add up to the members'
    /// *signatures*, which a swap exchanges.
    weights: Vec<[u32; LANES]>,
}

struct Swap {
    /// For each word that changes: its number, the bits that stay, and the fields that arrive.
    words: Vec<(usize, u64, Vec<Arrival>)>,
}

struct Arrival {
    from: Field,
    /// For each value of that field, the bits that it becomes.
    bits: Box<[u64]>,
}

impl Swap {
    fn new(permutation: &Permutation, structure: &Structure, fields: &[Field]) -> Swap {
        let mut words: Vec<(usize, u64, Vec<Arrival>)> = Vec::new();
        for (component, states) in structure.states.iter().enumerate() {
            if is_fixed(permutation, states) {
                continue;
            }
            let image = permutation[component] as usize;
            let (to, first) = (fields[image], structure.states[image].start as u64);
            let bits = |state: usize| (u64::from(permutation[state]) - first) << to.shift;
            let arrival =
                Arrival { from: fields[component], bits: states.clone().map(bits).collect() };
            let at =
                words.iter().position(|word| word.0 == to.word as usize).unwrap_or_else(|| {
                    words.push((to.word as usize, !0, Vec::new()));
                    words.len() - 1
                });
            words[at].1 &= !(to.mask << to.shift);
            words[at].2.push(arrival);
        }
        Swap { words }
    }

    /// Each word that may change, with its new value.
    #[inline(always)]
    fn changes<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = (usize, u64)> + 'a {
        self.words.iter().map(move |(word, keep, arrivals)| {
            let arrive = |bits, each: &Arrival| bits | each.bits[each.from.of(state)];
            (*word, arrivals.iter().fold(state[*word] & keep, arrive))
        })
    }
}

fn is_fixed(permutation: &Permutation, vertices: &Range<usize>) -> bool {
    vertices.clone().all(|vertex| permutation[vertex] as usize == vertex)
}

impl Symmetry {
    /// The symmetry of a network that maps each goal to itself, if one can be found quickly. It
    /// also suits any subset of the goals.
    pub fn of(network: &Network, goals: &[Goal], budget: Budget) -> Result<Option<Self>, Limit> {
        let edges = network.components.iter().map(|each| each.graph.all_edges().len());
        let size = edges.sum::<usize>() + network.rules.len();
        if !(2..=MAX_COMPONENTS).contains(&network.components.len()) || size > MAX_EDGES {
            return Ok(None);
        }
        budget.afford::<[u64; 8]>(size)?;
        let structure = Structure::of(network, &Columns::of(network, budget)?, goals);
        let families = families(&structure, &mut Meter::new(budget))?;
        let with_first = |family: Vec<_>| [None].into_iter().chain(family.into_iter().map(Some));
        let swaps: Vec<_> = families.into_iter().flat_map(with_first).collect();
        let states: usize = structure.states.iter().map(Range::len).sum();
        let is_useful = !swaps.is_empty() && states * swaps.len().max(LANES) <= MAX_WEIGHTS;
        Ok(is_useful.then(|| Symmetry::new(&swaps, &structure, network, &layout_of(network))))
    }

    fn new(
        swaps: &[Option<Permutation>],
        structure: &Structure,
        network: &Network,
        layout: &Layout,
    ) -> Symmetry {
        let fields: Vec<_> = network.component_ids().map(|id| layout.field(id)).collect();
        let (members, orbits) = (swaps.len(), orbits_of_pairs(swaps, structure));
        let (mut weighted, mut weights) = (Vec::new(), Vec::new());
        for (&field, states) in fields.iter().zip(&structure.states) {
            if swaps.iter().flatten().all(|swap| is_fixed(swap, states)) {
                continue;
            }
            weighted.push((field, weights.len()));
            for state in states.clone() {
                let weight = |&orbit: &u32| (hash(&[u64::from(orbit) + 1]) >> 32) as u32;
                let row = orbits[state * members..][..members].chunks(LANES);
                weights
                    .extend(row.map(|it| std::array::from_fn(|at| it.get(at).map_or(0, weight))));
            }
        }
        let swap = |it: &Option<_>| it.as_ref().map(|it| Swap::new(it, structure, &fields));
        Symmetry { width: layout.width, swaps: swaps.iter().map(swap).collect(), weighted, weights }
    }

    /// How many permutations it has, which is the size of the largest orbit that there can be.
    pub fn order(&self) -> u128 {
        let families = self.swaps.chunk_by(|_, next| next.is_some());
        families.flat_map(|family| 1..=family.len() as u128).fold(1, u128::saturating_mul)
    }

    /// Expands a state. Returns the place of a successor in the same orbit as the successor that
    /// has `place` among those of the state's representative.
    pub(crate) fn follow(
        &self,
        stepper: &Stepper,
        state: &[u64],
        place: usize,
        expansion: &mut Expansion,
    ) -> usize {
        const SEEN: &str = "the search has been in this orbit";
        let mut canoniser = Canoniser::default();
        let mut representative = |state: &[u64]| {
            let mut state = state.to_vec();
            canoniser.canonise(self, &mut state).expect(SEEN);
            state
        };
        stepper.expand(&representative(state), Firing::All, expansion).expect(SEEN);
        let wanted = representative(&expansion.successors[place * self.width..][..self.width]);
        stepper.expand(state, Firing::All, expansion).expect(SEEN);
        let mut successors = expansion.successors.chunks_exact(self.width);
        successors.position(|each| representative(each) == wanted).expect(SEEN)
    }
}

/// For each pair of a state's vertex and a member, the first pair of its orbit.
fn orbits_of_pairs(swaps: &[Option<Permutation>], structure: &Structure) -> Vec<u32> {
    let (members, vertices) = (swaps.len(), structure.states.last().map_or(0, |last| last.end));
    let (mut orbits, mut pending) = (vec![u32::MAX; vertices * members], Vec::new());
    for first in 0..orbits.len() {
        pending.extend((orbits[first] == u32::MAX).then_some(first));
        while let Some(pair) = pending.pop() {
            let (vertex, member) = (pair / members, pair % members);
            for (upper, swap) in swaps.iter().enumerate() {
                let Some(swap) = swap else { continue };
                let moved =
                    member + usize::from(member + 1 == upper) - usize::from(member == upper);
                let image = swap[vertex] as usize * members + moved;
                if orbits[image] == u32::MAX {
                    orbits[image] = first as u32;
                    pending.push(image);
                }
            }
            orbits[pair] = first as u32;
        }
    }
    orbits
}
