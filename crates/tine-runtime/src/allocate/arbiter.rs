//! The library's driver of the machines.
//!
//! After each thing that a client does, it fires every pending rule, idle clients' too, until
//! none is left. No request is ever left unread, which is what bounds overtaking.

use std::collections::VecDeque;

use super::machine::{Node, Phase, Philosopher, Rule, Side, Step, Table};
use crate::record::Recorder;

#[derive(Debug)]
pub(super) struct Arbiter {
    pub table: Table,
    /// Who has started to eat since this was last emptied.
    pub served: Vec<Node>,
    /// Where a rule may be pending.
    agenda: VecDeque<(Node, Side)>,
    coins: fastrand::Rng,
    recorder: Option<Recorder>,
}

impl Arbiter {
    pub fn new(table: Table, coins: fastrand::Rng, recorder: Option<Recorder>) -> Self {
        Self { table, served: Vec::new(), agenda: VecDeque::new(), coins, recorder }
    }

    pub fn sit_down(&mut self, node: Node) {
        self.take(Step::Fire(node, Rule::Think));
        self.settle_after(node, Rule::SitDown);
    }

    pub fn end_meal(&mut self, node: Node) {
        if let Some(rule) = self.table.philosophers[node].own_rule(0) {
            self.settle_after(node, rule);
        }
    }

    pub fn give_up(&mut self, node: Node) {
        self.settle_after(node, Rule::GiveUp);
    }

    /// Whether a whole meal of this idle philosopher would change nothing, and be recorded nowhere.
    pub fn would_eat_unnoticed(&self, node: Node) -> bool {
        let philosopher = &self.table.philosophers[node];
        self.recorder.is_none()
            && matches!(philosopher, Philosopher::Hygienic(machine) if machine.has_all_forks())
    }

    fn settle_after(&mut self, node: Node, rule: Rule) {
        self.take(Step::Fire(node, rule));
        for side in 0..self.table.graph.links(node).len() {
            self.settle_side(node, side);
        }
        self.advance(node);
        while let Some((node, side)) = self.agenda.pop_front() {
            self.settle_side(node, side);
            self.advance(node);
        }
    }

    fn settle_side(&mut self, node: Node, side: Side) {
        let mut moved = false;
        while let [Some(step), _] | [_, Some(step)] = self.table.side_steps(node, side) {
            self.take(step);
            moved = true;
        }
        if moved {
            let link = self.table.graph.links(node)[side];
            self.agenda.push_back((link.neighbour, link.far_side));
        }
    }

    /// Lets one philosopher go as far as he can. Taking turns would only make those who put
    /// forks back get in each other's way.
    fn advance(&mut self, node: Node) {
        loop {
            let philosopher = &self.table.philosophers[node];
            if !matches!(philosopher.phase(), Phase::Hungry | Phase::Leaving) {
                return;
            }
            let Some(rule) = philosopher.own_rule(self.coins.usize(..)) else { return };
            self.take(Step::Fire(node, rule));
            match rule {
                Rule::Ask(side, _) => self.settle_side(node, side),
                Rule::Eat => self.served.push(node),
                _ => {}
            }
        }
    }

    fn take(&mut self, step: Step) {
        if let (Some(action), Some(recorder)) = (self.table.take(step), &self.recorder) {
            recorder.record(action.label(&self.table.graph));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::allocate::{Activity, Algorithm, Graph, Snapshot};

    /// Every graph of two to four nodes, and the ring of two with its double fork.
    fn small_graphs() -> impl Iterator<Item = Graph> {
        let pairs = [("a", "b"), ("a", "c"), ("b", "c"), ("a", "d"), ("b", "d"), ("c", "d")];
        let graphs = (1..1_u32 << pairs.len()).map(move |chosen| {
            let conflicts =
                (0..pairs.len()).filter(|bit| chosen >> bit & 1 == 1).map(|bit| pairs[bit]);
            Graph::new(conflicts.clone().flat_map(|(a, b)| [a, b]), conflicts).unwrap()
        });
        graphs.chain([Graph::ring(2).unwrap()])
    }

    /// Everything that clients can do, in every order, time-outs included.
    fn explore(graph: Graph, algorithm: Algorithm, check: impl Fn(&Snapshot, &[Vec<u8>])) {
        let size = graph.size();
        let mut coins = fastrand::Rng::with_seed(1);
        let mut seen = HashSet::new();
        // overtakes[a][b]: the meals that b has started while a waits, counted to two.
        let mut open = vec![(Table::new(graph.clone(), algorithm), vec![vec![0_u8; size]; size])];
        while let Some((table, overtakes)) = open.pop() {
            if !seen.insert((table.philosophers.clone(), table.forks.clone(), overtakes.clone())) {
                continue;
            }
            check(&Snapshot::of(&table), &overtakes);
            for node in 0..size {
                let mut arbiter = Arbiter::new(table.clone(), coins.fork(), None);
                match table.philosophers[node].phase() {
                    Phase::Risen => arbiter.sit_down(node),
                    Phase::Hungry => arbiter.give_up(node),
                    Phase::Eating => arbiter.end_meal(node),
                    phase => panic!("{phase:?} is no phase to settle in"),
                }
                let mut overtakes = overtakes.clone();
                for &eater in arbiter.served.iter().filter(|_| algorithm == Algorithm::Hygienic) {
                    for link in graph.links(eater) {
                        let count = &mut overtakes[link.neighbour][eater];
                        *count = (*count + 1).min(2);
                    }
                }
                for (philosopher, overtakes) in
                    arbiter.table.philosophers.iter().zip(&mut overtakes)
                {
                    if philosopher.phase() != Phase::Hungry {
                        overtakes.fill(0);
                    }
                }
                open.push((arbiter.table, overtakes));
            }
        }
    }

    fn check_exclusion_and_that_nobody_waits_in_vain(snapshot: &Snapshot) {
        let does = |activity| move |&node: &usize| snapshot.clients[node].activity == activity;
        assert!(!snapshot.forks.iter().any(|fork| fork.between.iter().all(does(Activity::Eating))));
        let anyone = |activity| (0..snapshot.clients.len()).any(|node| does(activity)(&node));
        assert!(anyone(Activity::Eating) || !anyone(Activity::Waiting), "{snapshot:?}");
        let mut waited_for = snapshot.clients.iter().flat_map(|client| &client.waits_for);
        assert!(!waited_for.any(does(Activity::Thinking)), "{snapshot:?}");
    }

    #[test]
    fn hygienic_keeps_every_promise_on_every_small_graph() {
        for graph in small_graphs().chain([Graph::ring(5).unwrap()]) {
            explore(graph, Algorithm::Hygienic, |snapshot, overtakes| {
                check_exclusion_and_that_nobody_waits_in_vain(snapshot);
                assert!(snapshot.clients.iter().all(|client| client.depth.is_some()), "a cycle");
                assert!(overtakes.iter().flatten().all(|&count| count <= 1));
            });
        }
    }

    #[test]
    fn a_time_out_blocks_nobody_under_the_other_algorithms() {
        for algorithm in [Algorithm::Asymmetric, Algorithm::LehmannRabin, Algorithm::Courteous] {
            for graph in small_graphs().step_by(7).chain([Graph::ring(4).unwrap()]) {
                explore(graph, algorithm, |snapshot, _| {
                    check_exclusion_and_that_nobody_waits_in_vain(snapshot);
                });
            }
        }
    }
}
