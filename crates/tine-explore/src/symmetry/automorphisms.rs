//! Finds the automorphisms that swap two components, by individualisation and refinement (after
//! McKay), with no backtracking. It may miss one, but each that it gives has been verified.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use itertools::Itertools;
use tine_lts::{Limit, Meter};

use super::structure::{Structure, Vertex};
use crate::store::table::hash;

/// The search gives up after this much work, which is about a third of a second's.
const MAX_WORK: u64 = 3_000_000;
/// A unit of work refines by this many facts.
const FACTS_PER_UNIT: usize = 16;
/// A family has at most this many members.
const MAX_MEMBERS: usize = 64;
/// A class of components is given up after this many of its pairs that cannot be swapped.
const MAX_FAILURES: usize = 4;

pub(super) type Permutation = Vec<Vertex>;
type Colouring = Vec<u64>;

/// For each family of interchangeable components, the permutations that swap neighbours in it.
/// They obey the relations of the symmetric groups, on the states.
pub(super) fn families(
    structure: &Structure,
    meter: &mut Meter,
) -> Result<Vec<Vec<Permutation>>, Limit> {
    meter.start_turn(MAX_WORK);
    let kind = |fact: &(_, _)| FixedState::default().hash_one(fact.0);
    let kinds = structure.facts.iter().map(kind).collect();
    let mut finder = Finder { structure, kinds, meter };
    let mut colours = [vec![0; structure.vertices]];
    finder.refine(&mut colours)?;
    let [mut colours] = colours;
    let classes = (0..structure.states.len()).into_group_map_by(|&vertex| colours[vertex]);
    let classes = classes.into_values().filter(|class| class.len() <= MAX_MEMBERS);
    let mut families: Vec<Vec<Permutation>> = Vec::new();
    // Smaller classes first, because the links between N processes are permuted only with them.
    for mut class in classes.sorted_unstable_by_key(|class| (class.len(), class[0])) {
        class.retain(|&member| families.iter().flatten().all(|it| it[member] as usize == member));
        let (mut family, mut failures) = (Vec::new(), 0);
        for (&a, &b) in class.iter().tuple_windows() {
            if failures == MAX_FAILURES || finder.meter.turn_is_over() {
                break;
            }
            let mut fixed = colours.clone();
            class.iter().filter(|&&it| it != a && it != b).for_each(|&it| mark(&mut fixed, it, it));
            let fits = |swap: &Permutation| obeys_relations(structure, swap, &family, &families);
            match finder.swap(fixed, a, b)?.filter(fits) {
                Some(swap) => family.push(swap),
                None => {
                    failures += 1;
                    families.push(std::mem::take(&mut family));
                }
            }
        }
        families.push(family);
        // The swaps of later families must leave these members alone.
        let is_moved =
            |&&it: &&usize| families.iter().flatten().any(|swap| swap[it] as usize != it);
        class.iter().filter(is_moved).for_each(|&member| mark(&mut colours, member, member));
    }
    families.retain(|family| !family.is_empty());
    Ok(families)
}

/// Whether a swap can follow those of `family`, by Coxeter's presentation of the symmetric group:
/// with its neighbour it has order three, and it commutes with all the others.
fn obeys_relations(
    structure: &Structure,
    swap: &Permutation,
    family: &[Permutation],
    others: &[Vec<Permutation>],
) -> bool {
    let states = structure.states.iter().cloned().flatten();
    let has_order = |other: &Permutation, order: usize| {
        let both = |vertex: usize, _| swap[other[vertex] as usize] as usize;
        states.clone().all(|vertex| (0..order).fold(vertex, both) == vertex)
    };
    let mut earlier = family.iter().rev();
    has_order(swap, 1)
        && earlier.next().is_none_or(|neighbour| has_order(neighbour, 3))
        && earlier.chain(others.iter().flatten()).all(|other| has_order(other, 2))
}

/// Gives a vertex a colour of its own.
fn mark(colours: &mut Colouring, vertex: usize, tag: usize) {
    colours[vertex] = mix(colours[vertex], tag as u64);
}

#[inline]
fn mix(a: u64, b: u64) -> u64 {
    hash(&[a.rotate_left(29) ^ b.wrapping_add(0x243F_6A88_85A3_08D3)])
}

struct Finder<'a, 'm> {
    structure: &'a Structure,
    /// A hash of each fact's relation.
    kinds: Vec<u64>,
    meter: &'a mut Meter<'m>,
}

impl Finder<'_, '_> {
    /// Splits colours by the facts about each vertex, until none splits. All the colourings get the
    /// same number of rounds, so that their colours can be compared.
    fn refine(&mut self, colourings: &mut [Colouring]) -> Result<(), Limit> {
        let (facts, mut classes) = (&self.structure.facts, 0);
        while !self.meter.turn_is_over() {
            for colours in &mut *colourings {
                self.meter.charge(facts.len() / FACTS_PER_UNIT + colours.len() / 8 + 1)?;
                let mut next: Colouring = colours.iter().map(|&colour| mix(colour, 0)).collect();
                for (&(_, vertices), &kind) in facts.iter().zip(&self.kinds) {
                    let fact =
                        vertices.iter().fold(kind, |sum, &it| mix(sum, colours[it as usize]));
                    for (vertex, place) in vertices.into_iter().zip([0, 21, 42]) {
                        let colour = &mut next[vertex as usize];
                        *colour = colour.wrapping_add(fact.rotate_left(place));
                    }
                }
                *colours = next;
            }
            let now = colourings[0].iter().collect::<foldhash::HashSet<_>>().len();
            if std::mem::replace(&mut classes, now) >= now {
                break;
            }
        }
        Ok(())
    }

    /// An automorphism that swaps two vertices and keeps the colours of the others.
    fn swap(
        &mut self,
        colours: Colouring,
        mut a: usize,
        mut b: usize,
    ) -> Result<Option<Permutation>, Limit> {
        let mut sides = [colours.clone(), colours];
        while !self.meter.turn_is_over() {
            for (side, [first, second]) in sides.iter_mut().zip([[a, b], [b, a]]) {
                mark(side, first, a);
                mark(side, second, b);
            }
            self.refine(&mut sides)?;
            let Some(permutation) = matching(&sides) else { break };
            self.meter.charge(self.structure.facts.len() / 2)?;
            let Some(broken) = self.structure.broken_by(&permutation) else {
                return Ok(Some(permutation));
            };
            // Some vertices were still alike, and were matched wrongly. Settle one of them.
            let is_shared =
                |&it: &usize| sides[0].iter().filter(|&&c| c == sides[0][it]).count() > 1;
            let Some(unsettled) = broken.map(|it| it as usize).into_iter().find(is_shared) else {
                break;
            };
            (a, b) = (unsettled, permutation[unsettled] as usize);
        }
        Ok(None)
    }
}

/// A permutation that takes the first colouring to the second, and moves as little as it can.
fn matching([from, to]: &[Colouring; 2]) -> Option<Permutation> {
    let moved = (0..from.len()).filter(|&vertex| from[vertex] != to[vertex]);
    let [sources, targets] = [from, to].map(|side| moved.clone().sorted_by_key(|&it| side[it]));
    let mut permutation: Permutation = (0..from.len() as Vertex).collect();
    for (source, target) in sources.zip(targets) {
        permutation[source] = (from[source] == to[target]).then_some(target as Vertex)?;
    }
    Some(permutation)
}
