//! Which steps cannot be swapped: where one follows the other, the opposite order does not lead to
//! the same state.

use foldhash::{HashMap, HashSet};
use tine_lts::{ActionId, Columns, Edge, Graph, Network, Part, RuleId};

use super::masks::{set_bit, unite};

/// The most paths of two steps that are looked at, in all graphs together.
const MAX_PATHS: usize = 1 << 16;

/// The classes that a component does not let move before one of its actions.
pub(super) struct Obstacles {
    words: usize,
    /// For each component, the classes that it takes part in, and those that can change its state.
    users: Vec<u64>,
    writers: Vec<u64>,
    /// For the actions of the graphs that were small enough to examine.
    exact: HashMap<Part, Vec<u64>>,
}

impl Obstacles {
    pub fn new(
        network: &Network,
        columns: &Columns,
        events: &[(RuleId, u32)],
        words: usize,
    ) -> Self {
        let mut users = vec![0; network.components.len() * words];
        let (mut writers, mut classes_of) = (users.clone(), HashMap::default());
        let (mut known, mut max_paths) =
            (HashMap::default(), if network.components.len() > 1 { MAX_PATHS } else { 0 });
        // Instances share their graph, but each has its own classes.
        let mut max_pairs = MAX_PATHS;
        let mut pairs_of = Vec::new();
        for component in network.component_ids() {
            let graph = network.graph(component);
            let pairs = known
                .entry(std::ptr::from_ref(graph))
                .or_insert_with(|| conflicts(graph, &mut max_paths));
            let pairs = pairs.as_ref().filter(|pairs| pairs.len() < max_pairs).cloned();
            max_pairs -= pairs.as_ref().map_or(0, Vec::len);
            pairs_of.push(pairs);
        }
        for &(rule, class) in events {
            for &part in &network.rule(rule).parts {
                let row = part.component.index() * words;
                set_bit(&mut users[row..], class as usize);
                if columns.get(part).moves {
                    set_bit(&mut writers[row..], class as usize);
                }
                if pairs_of[part.component.index()].is_some() {
                    set_bit(
                        classes_of.entry(part).or_insert_with(|| vec![0; words]),
                        class as usize,
                    );
                }
            }
        }
        let mut exact: HashMap<_, _> = classes_of.keys().map(|&it| (it, vec![0; words])).collect();
        for (component, pairs) in network.component_ids().zip(&pairs_of) {
            for &(first, second) in pairs.iter().flatten() {
                let [first, second] = [first, second].map(|action| Part { component, action });
                if let (Some(set), Some(classes)) = (exact.get_mut(&first), classes_of.get(&second))
                {
                    unite(set, classes);
                }
            }
        }
        Obstacles { words, users, writers, exact }
    }

    pub fn after(&self, part: Part, columns: &Columns) -> &[u64] {
        let coarse = if columns.get(part).moves { &self.users } else { &self.writers };
        self.exact
            .get(&part)
            .map_or(&coarse[part.component.index() * self.words..][..self.words], Vec::as_slice)
    }
}

/// The pairs of a first and a second action, or `None` if there are over `max_paths` paths of two
/// steps to look at. Those that it looks at are taken from `max_paths`.
fn conflicts(graph: &Graph, max_paths: &mut usize) -> Option<Vec<(ActionId, ActionId)>> {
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
