//! All the machines of one graph, with messages delivered as they are sent.

use super::{Action, Fork, Held, Message, Node, Philosopher, Rule, Side};
use crate::allocate::graph::{Link, order};
use crate::allocate::{Algorithm, Graph};

#[derive(Clone, Debug)]
pub struct Table {
    pub graph: Graph,
    pub philosophers: Vec<Philosopher>,
    /// Empty for the hygienic algorithm, whose forks are tokens.
    pub forks: Vec<Fork>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// This philosopher fires a rule.
    Fire(Node, Rule),
    /// The fork on this side of this philosopher answers him.
    Answer(Node, Side),
}

impl Table {
    pub fn new(graph: Graph, algorithm: Algorithm) -> Self {
        let philosophers = (0..graph.size()).map(|node| Philosopher::new(algorithm, &graph, node));
        let forks = if algorithm == Algorithm::Hygienic { 0 } else { graph.forks().len() };
        Self { philosophers: philosophers.collect(), forks: vec![Fork::default(); forks], graph }
    }

    /// Every enabled step of a philosopher, or of a fork for him, with every fall of his coin.
    pub fn steps(&self, node: Node) -> impl Iterator<Item = Step> {
        let (philosopher, sides) = (&self.philosophers[node], self.graph.links(node).len());
        let falls = if let Some(Rule::Toss(_)) = philosopher.own_rule(0) { sides } else { 1 };
        let own = (0..falls).filter_map(move |coin| philosopher.own_rule(coin));
        let at_sides = (0..sides).flat_map(move |side| self.side_steps(node, side)).flatten();
        at_sides.chain(own.map(move |rule| Step::Fire(node, rule)))
    }

    /// The enabled steps that concern one fork of one philosopher.
    pub(crate) fn side_steps(&self, node: Node, side: Side) -> [Option<Step>; 2] {
        if self.forks.is_empty() {
            return self.philosophers[node]
                .side_rules(side)
                .map(|rule| Some(Step::Fire(node, rule?)));
        }
        let link = self.graph.links(node)[side];
        [self.forks[link.fork].answerable(link.end).map(|_| Step::Answer(node, side)), None]
    }

    /// Takes an enabled step, and returns what the models see of it.
    pub fn take(&mut self, step: Step) -> Option<Action> {
        match step {
            Step::Fire(node, rule) => {
                if let Some((side, message)) = self.philosophers[node].fire(rule) {
                    let link = self.graph.links(node)[side];
                    match self.forks.get_mut(link.fork) {
                        Some(fork) => fork.deliver(link.end, message),
                        None => self.philosophers[link.neighbour].deliver(link.far_side, message),
                    }
                }
                let hidden = matches!(rule, Rule::Toss(_) | Rule::Ask(..) | Rule::Withdraw(_));
                (!hidden).then_some(Action { node, rule, granted: true })
            }
            Step::Answer(node, side) => {
                let link = self.graph.links(node)[side];
                let fork = &mut self.forks[link.fork];
                let request = fork.answerable(link.end)?;
                let granted = fork.answer(link.end);
                self.philosophers[node].deliver(side, Message::Reply { granted });
                Some(Action { node, rule: Rule::Ask(side, request), granted })
            }
        }
    }

    /// The neighbours who have a fork that `node` has asked for, and will keep it for now.
    pub(crate) fn waits_for(&self, node: Node) -> impl Iterator<Item = Node> {
        let kept = move |link: &&Link| match &self.philosophers[link.neighbour] {
            Philosopher::Hygienic(neighbour) => {
                let hand = neighbour.hands[link.far_side];
                hand.request
                    && hand.fork != Held::Absent
                    && neighbour.send_rule(link.far_side).is_none()
            }
            _ => {
                let fork = &self.forks[link.fork];
                fork.asked[link.end].is_some()
                    && fork.holder.is_some()
                    && fork.answerable(link.end).is_none()
            }
        };
        self.graph.links(node).iter().filter(kept).map(|link| link.neighbour)
    }

    /// Philosophers who each wait for the next, and the last for the first.
    pub fn deadlock(&self) -> Option<Vec<Node>> {
        let nodes = 0..self.graph.size();
        let arcs = nodes.flat_map(|node| self.waits_for(node).map(move |other| (node, other)));
        order::depths(self.graph.size(), &arcs.collect::<Vec<_>>()).err()
    }
}
