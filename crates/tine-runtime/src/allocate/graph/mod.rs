//! The conflict graph: clients, and a fork between each two that conflict.

mod ambiguity;
pub(super) mod order;
mod text;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::machine::{End, LEFT, Node, RIGHT, Side};

const MAX_CLIENTS: usize = 1_000_000;
const MAX_CONFLICTS: usize = 1_000_000;

/// Who conflicts with whom. Clones are cheap.
///
/// It also parses from the text of a graph file:
///
/// ```
/// let graph: tine_runtime::allocate::Graph = "
///     a b              # a conflicts with b
///     c: printer disk  # c needs these resources
///     d: disk
///     d > c            # at first, d has precedence over c
/// ".parse()?;
/// assert_eq!(graph.conflicts().collect::<Vec<_>>(), [("a", "b"), ("c", "d")]);
/// # Ok::<(), tine_runtime::allocate::GraphError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Graph(Arc<Layout>);

#[derive(Clone, Debug)]
struct Layout {
    names: Names,
    /// Each fork's two users. In a ring, end 0 has it on his left.
    forks: Vec<[Node; 2]>,
    /// The end at which each hygienic fork starts, dirty: the one without precedence.
    first_holders: Vec<End>,
    links: Vec<Vec<Link>>,
    is_ring: bool,
}

/// What lies on one side of a client.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub fork: usize,
    /// This client's end of the fork.
    pub end: End,
    pub neighbour: Node,
    /// The side on which the neighbour has the same fork.
    pub far_side: Side,
}

/// Why a graph cannot be built, or a client is not in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// There are no clients.
    #[error("the graph has no nodes")]
    Empty,
    /// A name is empty or holds a control character.
    #[error("{0:?} cannot name a node: it is empty or holds a control character")]
    BadName(String),
    /// A client conflicts with itself.
    #[error("`{0}` conflicts with itself, so it could never acquire")]
    Loop(String),
    /// No client has this name.
    #[error("the graph has no node `{}`", .0.escape_debug())]
    UnknownNode(String),
    /// Precedence was given between clients that do not conflict.
    #[error("`{0}` and `{1}` do not conflict, so neither can have precedence over the other")]
    NotNeighbours(String, String),
    /// Each of these has precedence over the next, and the last over the first.
    #[error("the initial precedence has a cycle, which can deadlock: {}", cycle(.0))]
    CyclicPrecedence(Vec<String>),
    /// The graph is past the limit of its size.
    #[error("the graph is past the limit of {MAX_CLIENTS} nodes and {MAX_CONFLICTS} conflicts")]
    TooLarge,
    /// A line of a graph file is wrong.
    #[error("line {line}: {message}")]
    #[non_exhaustive]
    Text {
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        message: String,
    },
}

fn cycle(names: &[String]) -> String {
    names.iter().chain(names.first()).map(String::as_str).collect::<Vec<_>>().join(" > ")
}

impl Graph {
    /// The given clients, of which the given pairs conflict.
    pub fn new<C: AsRef<str>>(
        clients: impl IntoIterator<Item = impl AsRef<str>>,
        conflicts: impl IntoIterator<Item = (C, C)>,
    ) -> Result<Self, GraphError> {
        let mut draft = Draft::default();
        for client in clients {
            draft.names.add(client.as_ref())?;
        }
        for (a, b) in conflicts {
            draft.conflict(draft.names.find(a.as_ref())?, draft.names.find(b.as_ref())?)?;
        }
        draft.finish()
    }

    /// Clients and the resources that each needs. Those who share a resource conflict.
    pub fn from_resources<R: IntoIterator<Item: AsRef<str>>>(
        needs: impl IntoIterator<Item = (impl AsRef<str>, R)>,
    ) -> Result<Self, GraphError> {
        let mut draft = Draft::default();
        for (client, resources) in needs {
            let client = draft.names.add(client.as_ref())?;
            for resource in resources {
                draft.need(client, resource.as_ref())?;
            }
        }
        draft.finish()
    }

    /// The round table of the built-in models: clients `1` to `size`, each with the next on his left.
    pub fn ring(size: usize) -> Result<Self, GraphError> {
        match size {
            0 => return Err(GraphError::Empty),
            1 => return Err(GraphError::Loop("1".into())),
            _ if size > MAX_CLIENTS => return Err(GraphError::TooLarge),
            _ => {}
        }
        let mut names = Names::default();
        for number in 1..=size {
            names.add(&number.to_string())?;
        }
        let links = (0..size).map(|node| {
            let (next, previous) = ((node + 1) % size, (node + size - 1) % size);
            vec![
                Link { fork: node, end: 0, neighbour: next, far_side: RIGHT },
                Link { fork: previous, end: 1, neighbour: previous, far_side: LEFT },
            ]
        });
        Ok(Self(Arc::new(Layout {
            names,
            forks: (0..size).map(|node| [node, (node + 1) % size]).collect(),
            first_holders: (0..size).map(|fork| End::from(fork == size - 1)).collect(),
            links: links.collect(),
            is_ring: true,
        })))
    }

    /// The ring of the model `hygienic-cyclic`, which exists to show why cycles are refused.
    #[cfg(feature = "internal")]
    #[doc(hidden)]
    pub fn ring_with_cyclic_precedence(size: usize) -> Result<Self, GraphError> {
        let mut ring = Self::ring(size)?;
        Arc::make_mut(&mut ring.0).first_holders.fill(0);
        Ok(ring)
    }

    /// Gives the first of each pair precedence over the second, for the hygienic algorithm to
    /// start from. The other conflicts are settled so that there is no cycle.
    fn with_precedence<C: AsRef<str>>(
        mut self,
        pairs: impl IntoIterator<Item = (C, C)>,
    ) -> Result<Self, GraphError> {
        let mut arcs = Vec::new();
        for (first, second) in pairs {
            arcs.push(self.neighbours(first.as_ref(), second.as_ref())?);
        }
        let depths = order::depths(self.size(), &arcs).map_err(|cycle| {
            GraphError::CyclicPrecedence(cycle.iter().map(|&node| self.name(node).into()).collect())
        })?;
        let layout = Arc::make_mut(&mut self.0);
        for (holder, &[a, b]) in layout.first_holders.iter_mut().zip(&layout.forks) {
            *holder = End::from((depths[b], a) > (depths[a], b));
        }
        Ok(self)
    }

    /// The clients' names, in the order that a [`Snapshot`](super::Snapshot) numbers them.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.names.list.iter().map(String::as_str)
    }

    /// The two users of each fork.
    pub fn conflicts(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.0.forks.iter().map(|&[a, b]| (self.name(a), self.name(b)))
    }

    fn neighbours(&self, a: &str, b: &str) -> Result<(Node, Node), GraphError> {
        let (first, second) = (self.find(a)?, self.find(b)?);
        let (fewer, other) = if self.links(first).len() <= self.links(second).len() {
            (first, second)
        } else {
            (second, first)
        };
        if self.links(fewer).iter().any(|link| link.neighbour == other) {
            Ok((first, second))
        } else {
            Err(GraphError::NotNeighbours(a.into(), b.into()))
        }
    }

    pub(super) fn size(&self) -> usize {
        self.0.links.len()
    }

    pub(super) fn name(&self, node: Node) -> &str {
        &self.0.names.list[node]
    }

    pub(super) fn find(&self, name: &str) -> Result<Node, GraphError> {
        self.0.names.find(name)
    }

    pub(super) fn links(&self, node: Node) -> &[Link] {
        &self.0.links[node]
    }

    pub(super) fn forks(&self) -> &[[Node; 2]] {
        &self.0.forks
    }

    pub(super) fn starts_with_fork(&self, link: &Link) -> bool {
        self.0.first_holders[link.fork] == link.end
    }

    /// Only [`ring`](Self::ring) makes one: it alone has a left and a right.
    pub(super) fn is_ring(&self) -> bool {
        self.0.is_ring
    }
}

#[derive(Clone, Debug, Default)]
struct Names {
    list: Vec<String>,
    index: HashMap<String, Node>,
}

impl Names {
    fn add(&mut self, name: &str) -> Result<Node, GraphError> {
        if let Some(&node) = self.index.get(name) {
            return Ok(node);
        }
        if name.is_empty() || name.contains(char::is_control) {
            return Err(GraphError::BadName(name.into()));
        }
        if self.list.len() == MAX_CLIENTS {
            return Err(GraphError::TooLarge);
        }
        self.index.insert(name.into(), self.list.len());
        self.list.push(name.into());
        Ok(self.list.len() - 1)
    }

    fn find(&self, name: &str) -> Result<Node, GraphError> {
        self.index.get(name).copied().ok_or_else(|| GraphError::UnknownNode(name.into()))
    }
}

#[derive(Default)]
struct Draft {
    names: Names,
    /// The lower node first.
    conflicts: BTreeSet<[Node; 2]>,
    /// For each resource, the number of its list of users in `lists`.
    users: HashMap<String, usize>,
    /// Each list as a shorter one, if it has one, and one more user. Resources with the same users
    /// share a list, so the conflicts among those users are added only once.
    lists: Vec<(Option<usize>, Node)>,
    /// The list that results when a client is added to one.
    extended: HashMap<(Option<usize>, Node), usize>,
}

impl Draft {
    fn conflict(&mut self, a: Node, b: Node) -> Result<(), GraphError> {
        if a == b {
            return Err(GraphError::Loop(self.names.list[a].clone()));
        }
        self.conflicts.insert([a.min(b), a.max(b)]);
        if self.conflicts.len() > MAX_CONFLICTS { Err(GraphError::TooLarge) } else { Ok(()) }
    }

    fn need(&mut self, client: Node, resource: &str) -> Result<(), GraphError> {
        let before = self.users.get(resource).copied();
        let after = match self.extended.get(&(before, client)) {
            Some(&known) => known,
            None => self.extend(before, client)?,
        };
        self.users.insert(resource.into(), after);
        Ok(())
    }

    fn extend(&mut self, list: Option<usize>, client: Node) -> Result<usize, GraphError> {
        let shorter = std::iter::successors(list, |&at| self.lists[at].0);
        let users: Vec<_> = shorter.map(|at| self.lists[at].1).collect();
        let longer = match list.filter(|_| users.contains(&client)) {
            Some(same) => same,
            None => {
                users.into_iter().try_for_each(|user| self.conflict(user, client))?;
                self.lists.push((list, client));
                self.lists.len() - 1
            }
        };
        self.extended.insert((list, client), longer);
        Ok(longer)
    }

    fn finish(self) -> Result<Graph, GraphError> {
        let size = self.names.list.len();
        if size == 0 {
            return Err(GraphError::Empty);
        }
        let forks: Vec<_> = self.conflicts.into_iter().collect();
        let mut links = vec![Vec::new(); size];
        for (fork, &[a, b]) in forks.iter().enumerate() {
            links[a].push(Link { fork, end: 0, neighbour: b, far_side: 0 });
            links[b].push(Link { fork, end: 1, neighbour: a, far_side: 0 });
        }
        // Sides run round the table from each client's own seat, as left and right do in a ring.
        let mut sides = vec![[0; 2]; forks.len()];
        for (node, links) in links.iter_mut().enumerate() {
            links.sort_by_key(|link| (link.neighbour + size - node) % size);
            links.iter().enumerate().for_each(|(side, link)| sides[link.fork][link.end] = side);
        }
        links.iter_mut().flatten().for_each(|link| link.far_side = sides[link.fork][1 - link.end]);
        let first_holders = vec![0; forks.len()];
        Ok(Graph(Arc::new(Layout {
            names: self.names,
            forks,
            first_holders,
            links,
            is_ring: false,
        })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clients_conflict_exactly_if_they_share_a_resource() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut name = |names: u8| rng.u8(..names).to_string();
            let needs: Vec<_> = (0..8).map(|_| (name(5), [name(6), name(6)])).collect();
            let ordered = |a: &str, b: &str| (a.min(b).to_owned(), a.max(b).to_owned());
            let mut expected = BTreeSet::new();
            for (a, own) in &needs {
                let sharers = needs
                    .iter()
                    .filter(|(b, other)| a != b && own.iter().any(|it| other.contains(it)));
                expected.extend(sharers.map(|(b, _)| ordered(a, b)));
            }
            let graph = Graph::from_resources(needs).unwrap();
            let found: BTreeSet<_> = graph.conflicts().map(|(a, b)| ordered(a, b)).collect();
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}
