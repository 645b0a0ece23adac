//! The first layer of the index: the components' edges, looked up by action and not by state.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{Budget, Graph, Limit, Network, Part, Rule, StateId};

/// All edges of one graph on one action.
#[derive(Debug, Default)]
pub struct Column {
    /// Source and target, sorted, so that ERROR is a source's last.
    pub edges: Vec<(StateId, StateId)>,
    /// The largest number of targets, other than ERROR, that one source has.
    pub choices: usize,
    pub fails: bool,
    /// Some edge leads to another state.
    pub moves: bool,
    /// Some edge is a self-loop.
    pub loops: bool,
}

impl Column {
    /// The edges of each source.
    pub fn rows(&self) -> impl Iterator<Item = &[(StateId, StateId)]> + Clone {
        self.edges.chunk_by(|a, b| a.0 == b.0)
    }
}

/// The columns of every component. Instances of one process share theirs.
pub struct Columns {
    of_graph: Vec<Vec<Column>>,
    graph_of: Vec<usize>,
    empty: Column,
}

impl Columns {
    pub fn of(network: &Network, budget: Budget) -> Result<Columns, Limit> {
        let mut numbers = HashMap::default();
        let mut of_graph = Vec::new();
        let mut graph_of = Vec::new();
        for component in &network.components {
            let number = *numbers.entry(Arc::as_ptr(&component.graph)).or_insert(of_graph.len());
            if number == of_graph.len() {
                budget.afford::<[u64; 2]>(component.graph.all_edges().len())?;
                of_graph.push(transpose(&component.graph));
            }
            graph_of.push(number);
        }
        Ok(Columns { of_graph, graph_of, empty: Column::default() })
    }

    pub fn get(&self, part: Part) -> &Column {
        let (graph, action) = self.key(part);
        self.of_graph[graph].get(action).unwrap_or(&self.empty)
    }

    /// Equal for parts that have the same column.
    pub fn key(&self, part: Part) -> (usize, usize) {
        (self.graph_of[part.component.index()], part.action.index())
    }

    /// Whether the part neither blocks nor moves: every state has a self-loop, and nothing else.
    pub fn is_idle(&self, network: &Network, part: Part) -> bool {
        let (column, states) = (self.get(part), network.graph(part.component).state_count());
        !column.moves && !column.fails && column.edges.len() == states
    }

    /// False if a participant never offers the rule.
    pub fn is_live(&self, rule: &Rule) -> bool {
        rule.parts.iter().all(|&part| !self.get(part).edges.is_empty())
    }
}

fn transpose(graph: &Graph) -> Vec<Column> {
    let mut columns = Vec::<Column>::new();
    for source in graph.states() {
        for row in graph.edges(source).chunk_by(|a, b| a.action == b.action) {
            let action = row[0].action.index();
            if action >= columns.len() {
                columns.resize_with(action + 1, Column::default);
            }
            let column = &mut columns[action];
            let mut choices = 0;
            for edge in row {
                column.edges.push((source, edge.target));
                column.fails |= edge.target.is_error();
                column.loops |= edge.target == source;
                column.moves |= edge.target != source && !edge.target.is_error();
                choices += usize::from(!edge.target.is_error());
            }
            column.choices = column.choices.max(choices);
        }
    }
    columns
}
