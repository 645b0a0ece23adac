//! A pattern database (after Culberson and Schaeffer): distances to a target in a projection of the
//! system onto a few components.
//!
//! A pattern begins with one component of the target. It grows by the components whose help its
//! shortest way to the target needs, for as long as the projection stays small.

use fastrand::Rng;
use foldhash::HashMap;
use itertools::Itertools;
use tine_explore::Product;
use tine_lts::{
    Budget, ComponentId, Kind, Limit, Meter, Network, Part, Role, Rule, RuleId, RuleIndex,
    StateCap, StateId,
};

use super::target::distances_to;

pub(super) struct Pattern {
    /// Sorted.
    pub components: Vec<ComponentId>,
    /// By the local states of the components, counted in a mixed radix.
    distances: HashMap<u64, u32>,
    /// For a state that the projection does not have.
    unknown_distance: u32,
    /// The other components that take part in one shortest run to the target.
    helpers: Vec<ComponentId>,
}

impl Pattern {
    /// For the aim that `seed` be in one of the `wanted` states. `None` if that is too much work.
    pub fn grow(
        index: &RuleIndex,
        (seed, wanted): (ComponentId, &[StateId]),
        max_work: usize,
        meter: &mut Meter,
        rng: &mut Rng,
    ) -> Result<Option<Pattern>, Limit> {
        let (mut best, mut added, end) = (None, vec![seed], meter.spent() + max_work as u64);
        let mut rounds = rng.usize(2..=4);
        while rounds > 0 && !added.is_empty() && meter.spent() < end {
            let known = best.iter().flat_map(|it: &Pattern| &it.components);
            let components = known.chain(&added).copied().sorted_unstable().collect();
            match Pattern::of(index, components, (seed, wanted), max_work / 4, meter, rng)? {
                Some(pattern) => {
                    (added, rounds) = (pattern.helpers.clone(), rounds - 1);
                    best = Some(pattern);
                }
                None => added.truncate(added.len() / 2),
            }
        }
        Ok(best)
    }

    fn of(
        index: &RuleIndex,
        components: Vec<ComponentId>,
        (seed, wanted): (ComponentId, &[StateId]),
        max_work: usize,
        meter: &mut Meter,
        rng: &mut Rng,
    ) -> Result<Option<Pattern>, Limit> {
        let network = index.network;
        let graphs = || components.iter().map(|&it| network.graph(it));
        let edges: usize = graphs().map(|graph| graph.all_edges().len()).sum();
        let size = graphs().try_fold(1u64, |size, it| size.checked_mul(it.state_count() as u64));
        if edges > max_work || size.is_none() {
            return Ok(None);
        }
        let (projection, origins) = project(index, &components, rng);
        meter.charge(8 * projection.rules.len())?;
        let degree = graphs().map(|graph| graph.all_edges().len().div_ceil(graph.state_count()));
        let cap = StateCap::new((max_work / degree.sum::<usize>().max(1)) as u64, meter.budget);
        let product = match Product::of(&projection, Budget { threads: 1, ..cap.budget() }) {
            Err(Limit::States(_) | Limit::Size(_)) => {
                return meter.charge(max_work / 4).map(|()| None);
            }
            product => product?,
        };
        let (graph, place) = (&product.graph, components.partition_point(|&it| it < seed));
        meter.charge(200 + edges + graph.state_count() + graph.all_edges().len() / 2)?;
        let is_wanted = |&state: &StateId| {
            wanted.binary_search(&product.local(state, ComponentId(place as u32))).is_ok()
        };
        let distances = distances_to(graph, graph.states().filter(is_wanted));

        let (mut state, mut helpers) = (StateId::INITIAL, Vec::new());
        while let Some(edge) = {
            let nearer = distances[state.index()].checked_sub(1);
            let edges = graph.edges(state).iter();
            rng.choice(
                edges
                    .filter(|it| {
                        nearer.is_some() && distances.get(it.target.index()).copied() == nearer
                    })
                    .collect_vec(),
            )
        } {
            helpers.extend(index.parts(origins[edge.action.index()]).iter().map(|part| part.0));
            state = edge.target;
        }
        let is_helper = |it: &ComponentId| !components.contains(it) && !observes(network, *it);
        let helpers = helpers.into_iter().unique().filter(is_helper).collect();
        let entry = |state: StateId| {
            let locals =
                (0..components.len() as u32).map(|it| product.local(state, ComponentId(it)));
            (number(network, components.iter().copied().zip(locals)), distances[state.index()])
        };
        let unknown_distance =
            distances.iter().filter(|&&it| it < u32::MAX).max().map_or(0, |it| it + 1);
        Ok(Some(Pattern {
            distances: graph.states().map(entry).collect(),
            components,
            unknown_distance,
            helpers,
        }))
    }

    /// `None` if the target cannot be reached from this state of the network.
    pub fn distance(&self, network: &Network, state: &[StateId]) -> Option<u32> {
        let number = number(network, self.components.iter().map(|&it| (it, state[it.index()])));
        Some(*self.distances.get(&number).unwrap_or(&self.unknown_distance))
            .filter(|&it| it < u32::MAX)
    }
}

fn number(network: &Network, locals: impl Iterator<Item = (ComponentId, StateId)>) -> u64 {
    locals.fold(0, |number, (component, local)| {
        number * network.graph(component).state_count() as u64 + u64::from(local.0)
    })
}

fn observes(network: &Network, component: ComponentId) -> bool {
    matches!(&network.components[component.index()].kind, Kind::Process(it) if it.role != Role::Ordinary)
}

/// The components alone, and for each of their rules one that it comes from. The others are taken
/// to be always willing. But once there is a process to observe, an observer moves only with one:
/// otherwise every way to the target would leave the work to those outside.
fn project(index: &RuleIndex, components: &[ComponentId], rng: &mut Rng) -> (Network, Vec<RuleId>) {
    let network = index.network;
    let processes = components.iter().copied().filter(|&it| !observes(network, it)).collect_vec();
    let movers = if processes.is_empty() { components } else { &processes };
    let offered = |&mover: &ComponentId| {
        network.graph(mover).states().flat_map(move |state| index.offers(mover, state))
    };
    let mut origins = movers.iter().flat_map(offered).copied().unique().collect_vec();
    rng.shuffle(&mut origins);
    let parts_of = |rule: RuleId| {
        let renumbered = |part: &Part| {
            let place = components.binary_search(&part.component).ok()?;
            Some(Part { component: ComponentId(place as u32), ..*part })
        };
        network.rule(rule).parts.iter().filter_map(renumbered).collect_vec()
    };
    let origins = origins.into_iter().unique_by(|&rule| parts_of(rule)).collect_vec();
    let rule = |&origin: &RuleId| {
        let Rule { label, visibility, .. } = network.rule(origin);
        Rule {
            label: label.clone(),
            visibility: *visibility,
            parts: parts_of(origin),
            is_low_priority: false,
        }
    };
    let components = components.iter().map(|it| network.components[it.index()].clone()).collect();
    (Network { components, rules: origins.iter().map(rule).collect(), can_end: false }, origins)
}
