//! Where the stepper puts each component in a state of several words.
//!
//! Tree compression works well if each half of a state has few values. So components that meet lie
//! together, and the words are filled evenly.

use itertools::Itertools;
use tine_lts::{ComponentId, Layout, Network};

/// A rule with more participants says little about which of them belong together.
const MAX_PARTS: usize = 8;

pub(crate) fn layout_of(network: &Network) -> Layout {
    let layout = Layout::of(network);
    if layout.width == 1 { layout } else { Layout::spread(network, &depth_first(network)) }
}

/// It goes round a ring, and finishes one client of a hub before the next.
fn depth_first(network: &Network) -> Vec<ComponentId> {
    let mut neighbours = vec![Vec::new(); network.components.len()];
    let meetings = network.rules.iter().filter(|rule| rule.parts.len() <= MAX_PARTS);
    let pairs = meetings.flat_map(|rule| rule.parts.iter().array_combinations());
    for [a, b] in pairs.map(|pair| pair.map(|part| part.component)).unique() {
        neighbours[a.index()].push(b);
        neighbours[b.index()].push(a);
    }
    let degree = |component: &ComponentId| neighbours[component.index()].len();
    let (mut order, mut is_placed) = (Vec::new(), vec![false; neighbours.len()]);
    let mut stack = network.component_ids().sorted_by_key(degree).rev().collect_vec();
    while let Some(component) = stack.pop() {
        if !std::mem::replace(&mut is_placed[component.index()], true) {
            order.push(component);
            stack.extend(neighbours[component.index()].iter().copied().sorted_by_key(degree).rev());
        }
    }
    order
}
