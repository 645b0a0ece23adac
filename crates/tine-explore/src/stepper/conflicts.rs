//! Which actions of one graph cannot be swapped: where one follows the other, the opposite order
//! does not lead to the same state.

use foldhash::HashSet;
use tine_lts::{ActionId, Edge, Graph};

/// The pairs of a first and a second action, or `None` if there are over `max_paths` paths of two
/// steps to look at. Those that it looks at are taken from `max_paths`.
pub(super) fn conflicts(graph: &Graph, max_paths: &mut usize) -> Option<Vec<(ActionId, ActionId)>> {
    let steps = |state| graph.edges(state).iter().filter(|edge| !edge.target.is_error());
    if graph.all_edges().len() > *max_paths {
        return None;
    }
    let paths = graph.states().flat_map(steps).map(|edge| graph.edges(edge.target).len());
    *max_paths = max_paths.checked_sub(paths.sum())?;
    // Each outcome of an action is an event of its own, so only a sole outcome is sure to be the same.
    let only = |state, action| match graph.edges_on(state, action) {
        [Edge { target, .. }] if !target.is_error() => Some(*target),
        _ => None,
    };
    let mut pairs = HashSet::default();
    for source in graph.states() {
        for first in steps(source) {
            for second in steps(first.target) {
                let straight = only(source, first.action).and_then(|it| only(it, second.action));
                let swapped = only(source, second.action).and_then(|it| only(it, first.action));
                if straight.is_none() || straight != swapped {
                    pairs.insert((first.action, second.action));
                }
            }
        }
    }
    Some(pairs.into_iter().collect())
}
