//! A slow reference implementation of the product, straight from its definition. Property tests
//! compare every engine with it.

use std::collections::{BTreeSet, HashMap};

use crate::{ActionId, Findings, Goal, GraphBuilder, Layout, Network, StateId, Step};

/// Every reachable state, breadth-first, with its steps.
pub struct Space {
    pub states: Vec<Vec<StateId>>,
    /// For each state, its steps and where they lead; `None` is ERROR.
    pub steps: Vec<Vec<(Step, Option<usize>)>>,
    parents: Vec<Option<(usize, Step)>>,
}

impl Space {
    pub fn of(network: &Network) -> Space {
        let mut space =
            Space { states: vec![network.initial()], steps: Vec::new(), parents: vec![None] };
        let mut numbers = HashMap::from([(network.initial(), 0)]);
        while let Some(state) = space.states.get(space.steps.len()).cloned() {
            let source = space.steps.len();
            let mut steps = Vec::new();
            for step in network.steps(&state) {
                let mut next = state.clone();
                network.apply(&mut next, &step);
                let target = (!step.fails()).then(|| {
                    *numbers.entry(next).or_insert_with_key(|next| {
                        space.states.push(next.clone());
                        space.parents.push(Some((source, step.clone())));
                        space.states.len() - 1
                    })
                });
                steps.push((step, target));
            }
            space.steps.push(steps);
        }
        space
    }

    /// A shortest run to a state.
    pub fn run_to(&self, mut state: usize) -> Vec<Step> {
        let mut run = Vec::new();
        while let Some((parent, step)) = &self.parents[state] {
            run.push(step.clone());
            state = *parent;
        }
        run.reverse();
        run
    }
}

/// The network as one component, with all ENDs as one state.
pub fn build(network: Network) -> Network {
    let (space, layout) = (Space::of(&network), Layout::of(&network));
    let ended = |&at: &usize| space.steps[at].is_empty() && network.has_ended(&space.states[at]);
    let end = (0..space.states.len()).find(ended);
    let kept: Vec<_> =
        (0..space.states.len()).filter(|at| !ended(at) || Some(*at) == end).collect();
    let number = |at| kept.binary_search(&at).ok().map(|number| StateId(number as u32));
    let mut graph = GraphBuilder::new();
    for &state in &kept {
        for (step, target) in &space.steps[state] {
            let target = target.and_then(|at| number(at).or_else(|| number(end?)));
            graph.edge(ActionId(step.rule.0), target.unwrap_or(StateId::ERROR));
        }
        graph.close_state();
    }
    let states = kept.iter().flat_map(|&at| layout.pack(&space.states[at])).collect();
    network.into_built(graph.finish(end.and_then(number)), layout, states)
}

/// Exact counts, and a shortest run for each goal that has one.
pub fn search(network: &Network, goals: &[Goal]) -> Findings {
    let space = Space::of(network);
    let ended = |at: usize| space.steps[at].is_empty() && network.has_ended(&space.states[at]);
    let end = (0..space.states.len()).find(|&at| ended(at));
    let merged = |at: usize| end.filter(|_| ended(at)).unwrap_or(at);
    let distinct = |steps: &Vec<(Step, Option<usize>)>| {
        let name = |(step, target): &(Step, Option<usize>)| {
            (network.rule(step.rule).final_label(), target.map(merged))
        };
        steps.iter().map(name).collect::<BTreeSet<_>>().len() as u128
    };
    let run = |goal: &Goal| {
        let states = || space.states.iter().enumerate();
        let to_state = states().find_map(|(at, state)| {
            goal.is_met_in(network, state, &network.enabled(state)).then(|| space.run_to(at))
        });
        let to_step = states().find_map(|(at, state)| {
            let mut steps = space.steps[at].iter().map(|(step, _)| step);
            let last = steps.find(|step| goal.is_met_by_step(network, state, step))?;
            Some([space.run_to(at), vec![last.clone()]].concat())
        });
        to_state.into_iter().chain(to_step).min_by_key(Vec::len)
    };
    Findings {
        runs: goals.iter().map(run).collect(),
        states: (0..space.states.len()).filter(|&at| merged(at) == at).count() as u128,
        transitions: Some(space.steps.iter().map(distinct).sum()),
        horizon: None,
        limit: None,
    }
}
