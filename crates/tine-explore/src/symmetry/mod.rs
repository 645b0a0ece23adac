//! Symmetry reduction (after Ip and Dill): a search expands one state of each orbit.
//!
//! A *family* is a set of interchangeable processes. Swapping two of its members may also swap
//! other components, such as their links, and change the data of any. The swaps are found on the
//! graphs and rules, never from names.
//!
//! Only the table sees an orbit's representative. The queue holds the state by which the orbit was
//! first reached, so runs are real, and sleep sets keep their meaning.

mod automorphisms;
mod canoniser;
mod sorting_table;
mod structure;
mod swap;
#[cfg(test)]
mod tests;

use std::ops::Range;

use tine_lts::{Budget, Columns, Field, Goal, Limit, Meter, Network, Part};

use self::automorphisms::{Permutation, families};
pub(crate) use self::canoniser::Canoniser;
use self::sorting_table::SortingTable;
use self::structure::Structure;
use self::swap::{Swap, is_fixed};
use crate::stepper::layout_of;
use crate::store::table::hash;

/// Larger networks are not examined.
const MAX_COMPONENTS: usize = 512;
const MAX_EDGES: usize = 1 << 21;
/// The most local states, times pairs of members.
const MAX_ENTRIES: usize = 1 << 23;
/// Signatures are added this many at a time.
const LANES: usize = 8;

type Signatures = [u32; LANES];

/// Permutations of the states of a network that keep its runs and some goals.
pub struct Symmetry {
    width: usize,
    /// The members of all families are numbered together. Each has its swaps with the later members
    /// of its family.
    swaps: Vec<Vec<Swap>>,
    table: Option<SortingTable>,
    /// The components that a swap can change, and for each rule those of them that it can move.
    weighted: Vec<Weighted>,
    moved_by: Vec<Box<[Weighted]>>,
    /// For each of their states, a weight for each member. The weights add up to the members'
    /// *signatures*, which a swap exchanges.
    weights: Vec<Signatures>,
}

#[derive(Clone, Copy)]
struct Weighted {
    field: Field,
    /// Where its weights begin.
    first: usize,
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
        let columns = Columns::of(network, budget)?;
        let structure = Structure::of(network, &columns, goals);
        let families =
            without_interference(families(&structure, &mut Meter::new(budget))?, &structure);
        let with_last = |family: Vec<_>| family.into_iter().map(Some).chain([None]);
        let swaps: Vec<_> = families.into_iter().flat_map(with_last).collect();
        let entries = structure.state_vertices() * swaps.len().max(LANES).pow(2) / 2;
        if swaps.is_empty() || entries > MAX_ENTRIES {
            return Ok(None);
        }
        budget.afford::<u64>(entries)?;
        Ok(Some(Symmetry::new(&swaps, &structure, network, &columns)))
    }

    /// Each member has its swap with the next, unless it is the last of its family.
    fn new(
        with_next: &[Option<Permutation>],
        structure: &Structure,
        network: &Network,
        columns: &Columns,
    ) -> Symmetry {
        let layout = layout_of(network);
        let fields: Vec<_> = network.component_ids().map(|id| layout.field(id)).collect();
        let (members, orbits) = (with_next.len(), orbits_of_pairs(with_next, structure));
        let mut weights = Vec::new();
        let weigh = |(&field, states): (&Field, &Range<usize>)| {
            let first = weights.len();
            with_next.iter().flatten().find(|swap| !is_fixed(swap, states))?;
            for state in states.clone() {
                let weight = |&orbit: &u32| (hash(&[u64::from(orbit) + 1]) >> 32) as u32;
                let row = orbits[state * members..][..members].chunks(LANES);
                weights
                    .extend(row.map(|it| std::array::from_fn(|at| it.get(at).map_or(0, weight))));
            }
            Some(Weighted { field, first })
        };
        let weighted: Vec<_> = fields.iter().zip(&structure.states).map(weigh).collect();
        let moved =
            |&part: &Part| weighted[part.component.index()].filter(|_| columns.get(part).moves);
        let moved_by =
            network.rules.iter().map(|rule| rule.parts.iter().filter_map(moved).collect());
        let swaps_of = |member: usize| {
            // Swapping `a` with `c` is swapping `a` with `b`, between two swaps of `b` with `c`.
            let mut last: Option<Permutation> = None;
            let conjugate = |next: &Permutation| {
                let image = |inner: &Permutation, vertex: usize| {
                    next[inner[next[vertex] as usize] as usize]
                };
                let image =
                    |vertex| last.as_ref().map_or(next[vertex], |inner| image(inner, vertex));
                let swap = (0..structure.state_vertices()).map(image).collect();
                last.insert(swap).clone()
            };
            with_next[member..].iter().map_while(Option::as_ref).map(conjugate).collect()
        };
        let swaps: Vec<Vec<Permutation>> = (0..members).map(swaps_of).collect();
        let pack =
            |later: Vec<_>| later.iter().map(|it| Swap::new(it, structure, &fields)).collect();
        Symmetry {
            width: layout.width,
            table: SortingTable::new(&swaps, structure, &fields, layout.width),
            swaps: swaps.into_iter().map(pack).collect(),
            moved_by: moved_by.collect(),
            weighted: weighted.iter().copied().flatten().collect(),
            weights,
        }
    }

    /// How many permutations it has, which is the size of the largest orbit that there can be.
    pub fn order(&self) -> u128 {
        self.swaps.iter().map(|later| later.len() as u128 + 1).fold(1, u128::saturating_mul)
    }
}

/// Leaves out a family whose members are data of another's, as servers are to the clients that
/// remember one. Signatures could not tell the clients of different servers apart.
fn without_interference(
    mut families: Vec<Vec<Permutation>>,
    structure: &Structure,
) -> Vec<Vec<Permutation>> {
    let is_data_of = |data: &[Permutation], holders: &[Permutation]| {
        structure.states.iter().enumerate().any(|(component, states)| {
            let moves = |swap: &Permutation| swap[component] as usize != component;
            holders.iter().any(moves)
                && !data.iter().any(moves)
                && data.iter().any(|swap| !is_fixed(swap, states))
        })
    };
    families.sort_by_key(|family| std::cmp::Reverse(family.len()));
    let mut kept: Vec<Vec<Permutation>> = Vec::new();
    for family in families {
        if !kept.iter().any(|other| is_data_of(&family, other) || is_data_of(other, &family)) {
            kept.push(family);
        }
    }
    kept
}

/// For each pair of a state's vertex and a member, the first pair of its orbit.
fn orbits_of_pairs(with_next: &[Option<Permutation>], structure: &Structure) -> Vec<u32> {
    let members = with_next.len();
    let (mut orbits, mut pending) =
        (vec![u32::MAX; structure.state_vertices() * members], Vec::new());
    for first in 0..orbits.len() {
        pending.extend((orbits[first] == u32::MAX).then_some(first));
        while let Some(pair) = pending.pop() {
            let (vertex, member) = (pair / members, pair % members);
            for (lower, swap) in with_next.iter().enumerate() {
                let Some(swap) = swap else { continue };
                let moved =
                    member + usize::from(member == lower) - usize::from(member == lower + 1);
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
