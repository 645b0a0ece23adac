//! What can be seen of an allocator at one instant.

use serde::Serialize;

use super::graph::{Link, order};
use super::machine::{Held, Node, Phase, Philosopher, Table, Token};

/// Clients and forks at one instant. A client is referred to by its place in `clients`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Snapshot {
    /// In the order of [`Graph::clients`](super::Graph::clients).
    pub clients: Vec<ClientState>,
    /// In the order of [`Graph::conflicts`](super::Graph::conflicts).
    pub forks: Vec<ForkState>,
    /// Clients who each wait for the next, and the last for the first.
    pub deadlock: Option<Vec<usize>>,
}

/// One client in a [`Snapshot`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ClientState {
    /// Its name in the graph.
    pub name: String,
    /// What it is doing.
    pub activity: Activity,
    /// The neighbours who keep a fork that it has asked for.
    pub waits_for: Vec<usize>,
    /// Hygienic only: the length of the longest chain of precedence above it.
    pub depth: Option<usize>,
}

/// What a client is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Activity {
    /// It wants nothing.
    Thinking,
    /// It is acquiring.
    Waiting,
    /// It holds its guard.
    Eating,
}

/// One fork in a [`Snapshot`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ForkState {
    /// The two clients who share it.
    pub between: [usize; 2],
    /// `None` if it lies on the table or is on its way.
    pub holder: Option<usize>,
    /// Hygienic only: whether it is dirty.
    pub dirty: Option<bool>,
    /// Hygienic only: who has its request token, unless that is on its way.
    pub request_token: Option<usize>,
    /// Hygienic only: which of the two has precedence.
    pub precedence: Option<usize>,
}

impl Snapshot {
    pub(super) fn of(table: &Table) -> Self {
        let graph = &table.graph;
        let mut forks: Vec<_> = (graph.forks().iter().enumerate())
            .map(|(fork, &between)| ForkState {
                between,
                holder: table.forks.get(fork).and_then(|fork| Some(between[fork.holder?])),
                dirty: None,
                request_token: None,
                precedence: None,
            })
            .collect();
        let mut arcs = Vec::new();
        for (node, philosopher) in table.philosophers.iter().enumerate() {
            let Philosopher::Hygienic(philosopher) = philosopher else { continue };
            for (hand, &Link { fork, neighbour, .. }) in
                philosopher.hands.iter().zip(graph.links(node))
            {
                let fork = &mut forks[fork];
                if hand.request {
                    fork.request_token = Some(node);
                }
                // A fork on its way will arrive clean, so it gives precedence to its receiver.
                if hand.fork != Held::Absent || hand.inbox.contains(&Some(Token::Fork)) {
                    let dirty = hand.fork == Held::Dirty;
                    let arc = if dirty { (neighbour, node) } else { (node, neighbour) };
                    fork.holder = (hand.fork != Held::Absent).then_some(node);
                    fork.dirty = Some(dirty);
                    fork.precedence = Some(arc.0);
                    arcs.push(arc);
                }
            }
        }
        let depths = order::depths(graph.size(), &arcs).ok();
        let client = |(node, philosopher): (Node, &Philosopher)| ClientState {
            name: graph.name(node).into(),
            activity: match philosopher.phase() {
                Phase::Hungry => Activity::Waiting,
                Phase::Eating => Activity::Eating,
                Phase::Risen | Phase::Thinking | Phase::Leaving => Activity::Thinking,
            },
            waits_for: table.waits_for(node).collect(),
            depth: match philosopher {
                Philosopher::Hygienic(_) => depths.as_ref().map(|depths| depths[node]),
                _ => None,
            },
        };
        let clients = table.philosophers.iter().enumerate().map(client).collect();
        Self { clients, forks, deadlock: table.deadlock() }
    }
}
