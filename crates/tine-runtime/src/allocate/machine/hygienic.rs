//! Chandy and Misra's hygienic philosopher ("The drinking philosophers problem", 1984).
//!
//! Rules 1 to 7 are those of the model `hygienic`. Rules 8 and 9 are for time-outs, and the
//! model `hygienic-timeout` checks them. Invariant: the precedence graph has no cycle, because
//! an arc only ever turns towards a philosopher who eats or gives up.

use super::{Message, Phase, Rule, Side, Token};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hygienic {
    pub(super) phase: Phase,
    pub hands: Vec<Hand>,
    /// Spares a look at every hand each time that one fork arrives.
    absent_forks: usize,
}

/// What a philosopher has of one fork.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hand {
    pub fork: Held,
    /// He has the request token.
    pub request: bool,
    /// Sent to him and not yet received, oldest first. A link has only two tokens.
    pub inbox: [Option<Token>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Held {
    Absent,
    Clean,
    Dirty,
}

impl Hand {
    fn owes_fork(&self) -> bool {
        self.request && self.fork == Held::Dirty
    }
}

impl Hygienic {
    /// A fork starts dirty, and its request token starts with the neighbour.
    pub(super) fn new(starts_with_fork: impl Iterator<Item = bool>) -> Self {
        let hand = |has_fork: bool| Hand {
            fork: if has_fork { Held::Dirty } else { Held::Absent },
            request: !has_fork,
            inbox: [None; 2],
        };
        let hands: Vec<_> = starts_with_fork.map(hand).collect();
        let absent_forks = hands.iter().filter(|hand| hand.fork == Held::Absent).count();
        Self { phase: Phase::Risen, hands, absent_forks }
    }

    pub(crate) fn has_all_forks(&self) -> bool {
        self.absent_forks == 0
    }

    pub(super) fn send_rule(&self, side: Side) -> Option<Rule> {
        let (hand, hungry) = (&self.hands[side], self.phase == Phase::Hungry);
        match (hand.fork, hand.request) {
            // 1. Request a fork.
            (Held::Absent, true) if hungry => Some(Rule::Send(side, Token::Request)),
            // 2. Release a dirty fork that has been asked for.
            (Held::Dirty, true) if self.phase != Phase::Eating => {
                Some(Rule::Send(side, Token::Fork))
            }
            // 9. Having given up, take back a request, or the fork would arrive clean and stay.
            (Held::Absent, false) if !hungry => Some(Rule::Withdraw(side)),
            _ => None,
        }
    }

    /// 3 and 4. Receive a request token, or a fork.
    pub(super) fn receive_rule(&self, side: Side) -> Option<Rule> {
        self.hands[side].inbox[0].map(|token| Rule::Receive(side, token))
    }

    pub(super) fn own_rule(&self) -> Option<Rule> {
        match self.phase {
            // 5. Eat, unless a dirty fork is owed to a neighbour.
            Phase::Hungry => (self.has_all_forks() && !self.hands.iter().any(Hand::owes_fork))
                .then_some(Rule::Eat),
            // 6. Stop eating.
            Phase::Eating | Phase::Leaving => Some(Rule::Arise),
            // 7. Become hungry.
            Phase::Risen => Some(Rule::Think),
            Phase::Thinking => Some(Rule::SitDown),
        }
    }

    pub(super) fn fire(&mut self, rule: Rule) -> Option<(Side, Message)> {
        match rule {
            Rule::Send(side, token) => {
                self.set(side, token, false);
                return Some((side, Message::Token(token)));
            }
            Rule::Receive(side, token) => {
                self.hands[side].inbox = [self.hands[side].inbox[1], None];
                self.set(side, token, true);
            }
            Rule::Eat => {
                self.phase = Phase::Eating;
                self.dirty_forks();
            }
            Rule::Arise => self.phase = Phase::Risen,
            Rule::Think => self.phase = Phase::Thinking,
            Rule::SitDown => self.phase = Phase::Hungry,
            // 8. Give up. Left clean, his forks would block his neighbours.
            Rule::GiveUp => {
                self.phase = Phase::Risen;
                self.dirty_forks();
            }
            Rule::Withdraw(side) => {
                self.set(side, Token::Request, true);
                return Some((side, Message::Withdraw));
            }
            Rule::Toss(_) | Rule::Ask(..) => unreachable!("{rule:?} belongs to another algorithm"),
        }
        None
    }

    pub(super) fn post(&mut self, side: Side, token: Token) {
        let inbox = &mut self.hands[side].inbox;
        inbox[usize::from(inbox[0].is_some())] = Some(token);
    }

    fn set(&mut self, side: Side, token: Token, present: bool) {
        let hand = &mut self.hands[side];
        match token {
            Token::Request => hand.request = present,
            // A fork arrives clean.
            Token::Fork if present => {
                hand.fork = Held::Clean;
                self.absent_forks -= 1;
            }
            Token::Fork => {
                hand.fork = Held::Absent;
                self.absent_forks += 1;
            }
        }
    }

    fn dirty_forks(&mut self) {
        for hand in self.hands.iter_mut().filter(|hand| hand.fork == Held::Clean) {
            hand.fork = Held::Dirty;
        }
    }
}
