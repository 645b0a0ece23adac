//! Random networks with planted symmetries, and with symmetries that one edge spoils.

use std::hash::Hash;

use fastrand::Rng;
use itertools::Itertools;

use super::families::{ERROR, parallel, process};
use crate::{ComponentId, Goal, Network, Predicate, StateId};

/// One or two families of clients, and a hub that serves them all.
pub struct Planted {
    pub network: Network,
    /// The clients of each family.
    pub families: Vec<Vec<ComponentId>>,
}

/// An edge of a template: its source, a kind of action, one of two names, and its target.
type Template = Vec<(u32, u32, u32, u32)>;

fn template(rng: &mut Rng, kinds: u32) -> Template {
    let states = rng.u32(2..=3);
    let mut edges: Vec<_> = (0..states).map(|from| (from, (from + 1) % states)).collect();
    for _ in 0..rng.usize(..4) {
        edges.push((rng.u32(..states), if rng.u32(..8) == 0 { ERROR } else { rng.u32(..states) }));
    }
    edges.into_iter().map(|(from, to)| (from, rng.u32(..kinds), rng.u32(..2), to)).collect()
}

/// The edges of a process whose states are a control state and some data.
fn expand<Data: Copy + Default + Eq + Hash>(
    template: &Template,
    steps: impl Fn(u32, u32, Data) -> Vec<(String, Data)>,
) -> Vec<(u32, String, u32)> {
    let (mut states, mut edges, mut done) = (vec![(0, Data::default())], Vec::new(), 0);
    while let Some(&(control, data)) = states.get(done) {
        for &(_, kind, name, to) in template.iter().filter(|edge| edge.0 == control) {
            for (label, data) in steps(kind, name, data) {
                states.extend((to != ERROR && !states.contains(&(to, data))).then_some((to, data)));
                let target = states.iter().position(|&state| state == (to, data));
                edges.push((done as u32, label, target.map_or(ERROR, |at| at as u32)));
            }
        }
        done += 1;
    }
    edges
}

/// A client may remember which other client it called.
fn client(template: &Template, own: usize, family: &[usize]) -> Vec<(u32, String, u32)> {
    let others = || family.iter().copied().filter(move |&other| other != own);
    expand(template, |kind, name, called: Option<usize>| match kind {
        0 | 1 => vec![(format!("own.{name}.{own}"), called)],
        2 | 3 => vec![(format!("hub.{name}.{own}"), called)],
        4 => vec![(format!("all.{name}"), called)],
        5 => others().map(|other| (format!("call.{own}.{other}"), Some(other))).collect(),
        6 => others().map(|other| (format!("call.{other}.{own}"), called)).collect(),
        _ => called.into_iter().map(|other| (format!("call.{own}.{other}"), None)).collect(),
    })
}

/// The hub keeps a set of clients.
fn hub(template: &Template, clients: usize) -> Vec<(u32, String, u32)> {
    expand(template, |kind, name, set: u32| {
        let step = |client: usize| {
            let after = match kind {
                0 | 1 => set,
                2 => 1 << client,
                3 => set ^ 1 << client,
                _ => (set >> client & 1 == 1).then_some(0)?,
            };
            Some((format!("hub.{name}.{client}"), after))
        };
        (0..clients).filter_map(step).collect()
    })
}

/// If it is `spoilt`, one process has one edge more than its template gives it.
pub fn network(rng: &mut Rng, spoilt: bool) -> Planted {
    let sizes = [&[2][..], &[3], &[3], &[4], &[4], &[5], &[2, 2], &[2, 3]][rng.usize(..8)];
    let (mut processes, mut families) = (Vec::new(), Vec::new());
    for &size in sizes {
        let kinds = [4, 5, 8, 8][rng.usize(..4)];
        let (template, family) =
            (template(rng, kinds), (processes.len()..).take(size).collect_vec());
        processes.extend(family.iter().map(|&own| client(&template, own, &family)));
        families.push(family.into_iter().map(|own| ComponentId(own as u32)).collect());
    }
    processes.push(hub(&template(rng, 5), processes.len()));
    if let Some(edges) = rng.choice(&mut processes).filter(|edges| spoilt && !edges.is_empty()) {
        let [a, b, c] = [(); 3].map(|()| edges[rng.usize(..edges.len())].clone());
        edges.push((a.0, b.1, c.2));
    }
    let mut network = parallel(processes.iter().map(|edges| {
        process(&edges.iter().map(|(from, label, to)| (*from, &label[..], *to)).collect_vec())
    }));
    if rng.u32(..6) == 0 {
        network.prioritise(|label| label.is_some_and(|label| label.starts_with("own.0")));
    }
    Planted { network, families }
}

impl Planted {
    /// Goals that treat the clients of a family alike.
    pub fn goals(&self, rng: &mut Rng) -> Vec<Goal> {
        let family = &self.families[0];
        // Clients number their states alike only where the states hold no client.
        let has_moved = |&client| Predicate::Not(Predicate::In(client, StateId::INITIAL).into());
        let groups = family.iter().combinations(rng.usize(1..=family.len()));
        let wanted = groups.map(|group| Predicate::All(group.into_iter().map(has_moved).collect()));
        vec![
            Goal::Deadlock,
            Goal::Error(family.clone()),
            Goal::State(Predicate::Any(wanted.collect())),
        ]
    }
}
