//! Which steps only undo others, as losing a message undoes sending it.

use itertools::Itertools;
use tine_lts::{Columns, Network, Part, RuleId};

/// The most edges that are looked at.
const MAX_WORK: usize = 1 << 17;
const MAX_PAIRS_PER_CLASS: usize = 32;

/// Pairs of classes such that a step of the second, straight after one of the first, leads back.
/// `classes` lists the rules of each class.
pub(super) fn inverses(
    network: &Network,
    columns: &Columns,
    classes: &[Vec<RuleId>],
) -> Vec<(usize, usize)> {
    let movers = |rule: RuleId| {
        network.rule(rule).parts.iter().copied().filter(|&part| columns.get(part).moves)
    };
    let footprint = |rule| movers(rule).map(|part| part.component).collect_vec();
    let mut work = 0;
    let mut undoes = |first: RuleId, second: RuleId| {
        let mut always_returns = true;
        for (first, Part { component, action }) in movers(first).zip(movers(second)) {
            let (graph, edges) = (network.graph(component), &columns.get(first).edges);
            work += edges.len();
            if work > MAX_WORK {
                return false;
            }
            let steps = edges.iter().filter(|(_, middle)| !middle.is_error());
            let mut returns = steps.flat_map(|&(source, middle)| {
                graph.edges_on(middle, action).iter().map(move |edge| edge.target == source)
            });
            match returns.next() {
                // The second cannot follow the first at all.
                None => return true,
                Some(back) => always_returns &= back && returns.all(|back| back),
            }
        }
        always_returns
    };
    let uniform = classes.iter().enumerate().filter_map(|(class, rules)| {
        Some((rules.iter().map(|&rule| footprint(rule)).all_equal_value().ok()?, class))
    });
    let sorted = uniform.filter(|(footprint, _)| !footprint.is_empty()).sorted().collect_vec();
    let pairs = sorted.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| {
        alike.iter().cartesian_product(alike).map(|(first, second)| (first.1, second.1))
    });
    let is_inverse = |&(first, second): &(usize, usize)| {
        classes[first].iter().all(|&a| classes[second].iter().all(|&b| undoes(a, b)))
    };
    pairs.take(MAX_WORK.min(MAX_PAIRS_PER_CLASS * classes.len())).filter(is_inverse).collect()
}
