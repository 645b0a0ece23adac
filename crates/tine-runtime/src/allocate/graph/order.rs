//! Depths and cycles of a directed graph, for precedence and for waiting alike.

use crate::allocate::machine::Node;

/// The length of the longest path to each node; or else a cycle, from its lowest node.
pub fn depths(size: usize, arcs: &[(Node, Node)]) -> Result<Vec<usize>, Vec<Node>> {
    let mut successors = vec![Vec::new(); size];
    let mut unplaced_predecessors = vec![0_usize; size];
    for &(from, to) in arcs {
        successors[from].push(to);
        unplaced_predecessors[to] += 1;
    }
    let mut depths = vec![0; size];
    let mut ready: Vec<_> = (0..size).filter(|&node| unplaced_predecessors[node] == 0).collect();
    while let Some(node) = ready.pop() {
        for &next in &successors[node] {
            depths[next] = depths[next].max(depths[node] + 1);
            unplaced_predecessors[next] -= 1;
            if unplaced_predecessors[next] == 0 {
                ready.push(next);
            }
        }
    }
    let Some(start) = unplaced_predecessors.iter().position(|&count| count > 0) else {
        return Ok(depths);
    };
    // Every node that is left has a predecessor that is left, so walking back ends in a cycle.
    let mut back = vec![0; size];
    for &(from, to) in arcs.iter().filter(|&&(from, _)| unplaced_predecessors[from] > 0) {
        back[to] = from;
    }
    let on_cycle = (0..size).fold(start, |node, _| back[node]);
    let mut cycle: Vec<_> =
        std::iter::successors(Some(on_cycle), |&node| Some(back[node]).filter(|&n| n != on_cycle))
            .collect();
    cycle.reverse();
    let lowest = (0..cycle.len()).min_by_key(|&place| cycle[place]).unwrap_or(0);
    cycle.rotate_left(lowest);
    Err(cycle)
}
