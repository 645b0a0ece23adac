//! Part of an arena, and its strongly connected components.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use tine_lts::{Budget, Edge, Limit, StateId, prefetch, zeroed_vec};

use super::arena::Arena;
use super::tracker::Mark;

/// Some states, and the edges among them that a run may repeat.
pub(super) struct Region<'a> {
    pub arena: &'a Arena<'a>,
    pub inside: FixedBitSet,
    /// By mark.
    pub allowed: Rc<[bool]>,
    /// Coins fall at random, so a move is of use only if all its outcomes lie inside.
    whole_moves: bool,
}

impl<'a> Region<'a> {
    /// With no states.
    pub fn new(arena: &'a Arena<'a>, whole_moves: bool) -> Region<'a> {
        let inside = FixedBitSet::with_capacity(arena.graph.state_count());
        Region { arena, inside, allowed: arena.stay[..].into(), whole_moves }
    }

    pub fn set(&mut self, states: &[StateId], inside: bool) {
        states.iter().for_each(|state| self.inside.set(state.index(), inside));
    }

    #[inline]
    pub fn contains(&self, state: StateId) -> bool {
        self.inside.contains(state.index())
    }

    /// A state's edges that belong to the region.
    #[inline]
    pub fn edges(&self, state: StateId) -> impl Iterator<Item = (Edge, Mark)> {
        let (all, mark) = (self.arena.graph.edges(state), self.arena.marks(state));
        let mut rest = all.iter().enumerate();
        // As a `filter_map` it is not inlined, which costs a call for each edge.
        std::iter::from_fn(
            #[inline(always)]
            move || loop {
                let (at, edge) = rest.next()?;
                let mark = mark(edge);
                if self.allowed[mark.index()]
                    && self.contains(edge.target)
                    && (!self.whole_moves || self.has_other_outcomes_inside(all, at))
                {
                    return Some((*edge, mark));
                }
            },
        )
    }

    /// `None` if a state has no edge in the region. Otherwise a state whose being inside is enough
    /// to give it one, or ERROR if no single state is.
    #[inline]
    pub fn support(&self, state: StateId) -> Option<StateId> {
        let (edge, _) = self.edges(state).next()?;
        let is_coin = self.whole_moves && self.arena.graph.edges_on(state, edge.action).len() > 1;
        Some(if is_coin { StateId::ERROR } else { edge.target })
    }

    #[inline]
    fn has_other_outcomes_inside(&self, edges: &[Edge], at: usize) -> bool {
        let same_move = |other: &&Edge| other.action == edges[at].action;
        let inside = |other: &Edge| self.contains(other.target);
        edges[..at].iter().rev().take_while(same_move).all(inside)
            && edges[at + 1..].iter().take_while(same_move).all(inside)
    }

    /// Whether some move of a state may stay inside, and may not.
    pub fn has_torn_move(&self, state: StateId) -> bool {
        self.arena.graph.edges(state).windows(2).any(|pair| {
            pair[0].action == pair[1].action
                && self.contains(pair[0].target) != self.contains(pair[1].target)
        })
    }
}

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// Gabow's path-based search, with its own stack, since a path can be millions of states long.
pub(super) struct Splitter {
    /// For a state of an open component, one more than its position among the open states.
    places: Vec<u32>,
}

/// Sets of states, laid end to end.
#[derive(Default)]
pub(super) struct Components {
    states: Vec<StateId>,
    ends: Vec<usize>,
}

impl Components {
    pub fn iter(&self) -> impl Iterator<Item = &[StateId]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.states[start..end])
    }
}

impl Splitter {
    pub fn new(states: usize, budget: Budget) -> Result<Splitter, Limit> {
        budget.afford::<u32>(states)?;
        Ok(Splitter { places: zeroed_vec(states) })
    }

    /// The components that have a cycle. `states` are the region's.
    pub fn split(
        &mut self,
        region: &Region,
        states: &[StateId],
        budget: Budget,
    ) -> Result<Components, Limit> {
        let places = &mut self.places[..];
        let mut found = Components::default();
        let mut open = Vec::new();
        // The place of each open component's first state, and whether it has a cycle.
        let mut roots: Vec<(u32, bool)> = Vec::new();
        // Each state on the path: its place, and where its successors begin in `pending`.
        let mut path: Vec<(u32, u32)> = Vec::new();
        let mut pending = Vec::new();
        let mut starts = states.iter().copied();
        let mut visited = 0;
        loop {
            let state = match path.last() {
                None => match starts.next() {
                    Some(start) => start,
                    None => break,
                },
                Some(&(_, first)) if pending.len() > first as usize => {
                    if let Some(later) = pending.len().checked_sub(8) {
                        prefetch(places, StateId::index(pending[later]));
                    }
                    pending.pop().expect("it is not empty")
                }
                Some(&(place, _)) => {
                    path.pop();
                    if let Some((_, has_cycle)) = roots.pop_if(|root| root.0 == place) {
                        let members: &[StateId] = &open[place as usize - 1..];
                        members.iter().for_each(|member| places[member.index()] = DONE);
                        if has_cycle {
                            found.states.extend_from_slice(members);
                            found.ends.push(found.states.len());
                        }
                        open.truncate(place as usize - 1);
                    }
                    continue;
                }
            };
            if places[state.index()] != UNSEEN {
                continue;
            }
            visited += 1;
            budget.poll_at(visited)?;
            open.push(state);
            let place = open.len() as u32;
            places[state.index()] = place;
            path.push((place, pending.len() as u32));
            // All edges are read at once, so that their cache misses overlap.
            let mut lowest = DONE;
            for (edge, _) in region.edges(state) {
                region.arena.prefetch(edge.target);
                match places[edge.target.index()] {
                    UNSEEN => pending.push(edge.target),
                    seen => lowest = lowest.min(seen),
                }
            }
            roots.push((place, false));
            while roots.pop_if(|root| root.0 > lowest).is_some() {}
            roots.last_mut().expect("an open state has a root").1 |= lowest != DONE;
        }
        states.iter().for_each(|state| places[state.index()] = UNSEEN);
        Ok(found)
    }
}
