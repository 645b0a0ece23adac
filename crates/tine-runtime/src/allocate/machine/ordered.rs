//! The naive and the asymmetric philosopher: take the forks one by one, and keep them until
//! the meal is over. They differ only in the order.

use std::sync::Arc;

use super::{LEFT, Message, Phase, RIGHT, Request, Rule, Side};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ordered {
    order: Arc<[Side]>,
    pub(super) phase: Phase,
    /// The last is the next to be put down.
    pub(super) held: Vec<Side>,
    /// The fork whose reply he waits for.
    asked: Option<Side>,
}

impl Ordered {
    /// Right, then left.
    pub(super) fn naive(sides: usize) -> Self {
        Self::new((0..sides).rev().collect())
    }

    pub(super) fn odd_or_even(number: usize) -> Self {
        Self::new(if number.is_multiple_of(2) { vec![LEFT, RIGHT] } else { vec![RIGHT, LEFT] })
    }

    pub(super) fn lowest_fork_first(sides: usize, fork_at: impl Fn(Side) -> usize) -> Self {
        let mut order: Vec<_> = (0..sides).collect();
        order.sort_by_key(|&side| fork_at(side));
        Self::new(order)
    }

    fn new(order: Vec<Side>) -> Self {
        Self { order: order.into(), phase: Phase::Risen, held: Vec::new(), asked: None }
    }

    pub(super) fn rule(&self) -> Option<Rule> {
        self.asked.is_none().then(|| match self.phase {
            Phase::Risen => Rule::Think,
            Phase::Thinking => Rule::SitDown,
            Phase::Hungry => match self.order.get(self.held.len()) {
                Some(&side) => Rule::Ask(side, Request::Get),
                None => Rule::Eat,
            },
            Phase::Eating | Phase::Leaving => match self.held.last() {
                Some(&side) => Rule::Ask(side, Request::Put),
                None => Rule::Arise,
            },
        })
    }

    pub(super) fn fire(&mut self, rule: Rule) -> Option<(Side, Message)> {
        match rule {
            Rule::Think => self.phase = Phase::Thinking,
            Rule::SitDown => self.phase = Phase::Hungry,
            Rule::Ask(side, request) => {
                if request == Request::Put {
                    self.phase = Phase::Leaving;
                }
                self.asked = Some(side);
                return Some((side, Message::Request(request)));
            }
            Rule::Eat => {
                self.phase = Phase::Eating;
                // Everybody puts the right fork down first.
                self.held.sort_unstable();
            }
            Rule::Arise => self.phase = Phase::Risen,
            Rule::GiveUp => {
                self.phase = Phase::Leaving;
                return self.asked.take().map(|side| (side, Message::Withdraw));
            }
            _ => unreachable!("{rule:?} belongs to another algorithm"),
        }
        None
    }

    pub(super) fn take_reply(&mut self) {
        let side = self.asked.take();
        match self.phase {
            Phase::Hungry => self.held.extend(side),
            _ => drop(self.held.pop()),
        }
    }
}
