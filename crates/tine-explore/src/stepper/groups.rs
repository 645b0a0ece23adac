//! Sorts events into groups, so that a group is seldom allowed where none of its events is enabled.

use foldhash::HashMap;
use itertools::Itertools;
use tine_lts::{Columns, ComponentId, Network, StateId};

use super::events::Event;

const MAX_IN_GROUP: usize = 64;

/// The sizes of the groups, in their new order.
///
/// The events of a group have the same participants, so that they commute with the same others. A
/// receiver offers all values of a message in the same states, and those events stay together. It
/// matters where two processes send to each other, and one group would be allowed nearly everywhere.
pub(super) fn sort_into_groups(
    events: &mut Vec<Event>,
    network: &Network,
    columns: &Columns,
) -> Vec<usize> {
    let footprint = |event: &Event| -> Vec<(ComponentId, bool)> {
        event.parts.iter().map(|&(part, _)| (part.component, columns.get(part).moves)).collect()
    };
    // A number for each set of sources, unless it is all the states.
    let (mut numbers, mut known) = (HashMap::<Vec<StateId>, usize>::default(), HashMap::default());
    let mut sources = |event: &Event| -> Vec<(usize, usize)> {
        let numbered = event.parts.iter().enumerate().filter_map(|(nth, &(part, choice))| {
            let number = known.entry((columns.key(part), choice)).or_insert_with(|| {
                let sources = choice.edges(columns.get(part)).map(|edge| edge.0).collect_vec();
                let (is_all, fresh) =
                    (sources.len() == network.graph(part.component).state_count(), numbers.len());
                (!is_all).then(|| *numbers.entry(sources).or_insert(fresh))
            });
            Some((nth, (*number)?))
        });
        numbered.collect()
    };
    let mut sizes = Vec::new();
    let by_footprint = std::mem::take(events).into_iter().into_group_map_by(footprint);
    for (_, alike) in by_footprint.into_iter().sorted_unstable_by(|a, b| a.0.cmp(&b.0)) {
        let sources = alike.iter().map(&mut sources).collect_vec();
        let (counts, enough) = (sources.iter().flatten().counts(), (alike.len() / 4).clamp(1, 8));
        let commonest = sources.iter().map(|own| {
            own.iter().filter(|set| counts[set] >= enough).max_by_key(|set| counts[set])
        });
        let sorted = commonest.zip(alike).sorted_by_key(|each| each.0).collect_vec();
        let groups = sorted.chunk_by(|a, b| a.0 == b.0).flat_map(|it| it.chunks(MAX_IN_GROUP));
        sizes.extend(groups.map(<[_]>::len));
        events.extend(sorted.into_iter().map(|each| each.1));
    }
    sizes
}
