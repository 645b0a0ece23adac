//! Terminal sets: the strongly connected components that no edge leaves.
//!
//! Gabow's path-based search, with its own stack, since a path can be millions of states long.

use tine_lts::{Budget, Graph, Limit, StateId, prefetch};

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// A component still open on the path.
struct Root {
    /// The mark of its first state.
    mark: u32,
    has_exit: bool,
}

/// Calls `visit` with the states of each terminal set. An edge into ERROR leaves its component.
pub(crate) fn for_each_terminal_set(
    graph: &Graph,
    budget: Budget,
    mut visit: impl FnMut(&[StateId]),
) -> Result<(), Limit> {
    budget.afford::<u32>(graph.state_count())?;
    // For a state of an open component, one more than its position in `open`.
    let mut marks = tine_lts::zeroed_vec::<u32>(graph.state_count());
    let mut open = vec![StateId::INITIAL];
    marks[0] = 1;
    let mut roots = vec![Root { mark: 1, has_exit: false }];
    // Each state on the path: its mark, and the edges that it has yet to follow.
    let frame = |mark: u32, state| {
        let edges = graph.edge_range(state);
        (mark, edges.start as u32..edges.end as u32)
    };
    let mut path = vec![frame(1, StateId::INITIAL)];
    let edges = graph.all_edges();
    let mut visited = 0;
    while let Some((mark, pending)) = path.last_mut() {
        let Some(at) = pending.next() else {
            if let Some(root) = roots.pop_if(|root| root.mark == *mark) {
                let members = &open[root.mark as usize - 1..];
                if !root.has_exit {
                    visit(members);
                }
                members.iter().for_each(|member| marks[member.index()] = DONE);
                open.truncate(root.mark as usize - 1);
                if let Some(parent) = roots.last_mut() {
                    parent.has_exit = true;
                }
            }
            path.pop();
            if let Some((_, pending)) = path.len().checked_sub(8).map(|depth| &path[depth]) {
                prefetch(edges, pending.start as usize);
            }
            continue;
        };
        let target = edges[at as usize].target;
        let mut has_exit = false;
        match marks.get(target.index()).copied().unwrap_or(DONE) {
            UNSEEN => {
                visited += 1;
                budget.poll_at(visited)?;
                open.push(target);
                let mark = open.len() as u32;
                marks[target.index()] = mark;
                roots.push(Root { mark, has_exit });
                path.push(frame(mark, target));
                for edge in graph.edges(target) {
                    prefetch(&marks, edge.target.index());
                    graph.prefetch_row(edge.target);
                }
                continue;
            }
            DONE => has_exit = true,
            back => {
                while let Some(merged) = roots.pop_if(|root| root.mark > back) {
                    has_exit |= merged.has_exit;
                }
            }
        }
        roots.last_mut().expect("a state on the path has a root").has_exit |= has_exit;
    }
    Ok(())
}
