//! Lehmann and Rabin's philosophers. Toss a coin for the first fork and wait for it; try each
//! other fork once; if one is refused, give back what is held and toss again. The courteous
//! philosopher first raises a flag at every fork, and the [`Fork`](super::Fork) does the rest.

use super::{Message, Phase, Request, Rule, Side};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LehmannRabin {
    sides: usize,
    courteous: bool,
    pub(super) phase: Phase,
    /// His flag is up on the sides below this.
    flags: usize,
    attempt: Attempt,
    /// The last is the next to be put down.
    pub(super) held: Vec<Side>,
    /// The request whose reply he waits for.
    asked: Option<(Side, Request)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Attempt {
    Untossed,
    From(Side),
    Refused,
}

impl LehmannRabin {
    pub(super) fn free(sides: usize) -> Self {
        Self {
            sides,
            courteous: false,
            phase: Phase::Risen,
            flags: 0,
            attempt: Attempt::Untossed,
            held: Vec::new(),
            asked: None,
        }
    }

    pub(super) fn courteous(sides: usize) -> Self {
        Self { courteous: true, ..Self::free(sides) }
    }

    pub(super) fn rule(&self, coin: usize) -> Option<Rule> {
        self.asked.is_none().then(|| match self.phase {
            Phase::Risen => Rule::Think,
            Phase::Thinking => Rule::SitDown,
            Phase::Hungry if self.held.len() == self.sides => Rule::Eat,
            Phase::Hungry if self.courteous && self.flags < self.sides => {
                Rule::Ask(self.flags, Request::SetFlag)
            }
            Phase::Hungry => match (self.attempt, self.held.last()) {
                (Attempt::From(first), None) => Rule::Ask(first, Request::Wait),
                (Attempt::From(_), Some(last)) => Rule::Ask((last + 1) % self.sides, Request::Try),
                (_, Some(&side)) if self.courteous => Rule::Ask(side, Request::Replace),
                (_, Some(&side)) => Rule::Ask(side, Request::Put),
                (_, None) => Rule::Toss(coin % self.sides),
            },
            Phase::Eating | Phase::Leaving => match self.held.last() {
                Some(&side) => Rule::Ask(side, Request::Put),
                None if self.flags > 0 => Rule::Ask(self.flags - 1, Request::ClearFlag),
                None => Rule::Arise,
            },
        })
    }

    pub(super) fn fire(&mut self, rule: Rule) -> Option<(Side, Message)> {
        match rule {
            Rule::Think => self.phase = Phase::Thinking,
            Rule::SitDown => self.phase = Phase::Hungry,
            Rule::Toss(first) => self.attempt = Attempt::From(first),
            Rule::Ask(side, request) => {
                if self.phase == Phase::Eating {
                    self.phase = Phase::Leaving;
                }
                self.asked = Some((side, request));
                return Some((side, Message::Request(request)));
            }
            Rule::Eat => {
                self.phase = Phase::Eating;
                self.attempt = Attempt::Untossed;
                // Putting a fork down lowers its flag. The left one goes first.
                self.flags = 0;
                self.held.sort_unstable_by(|a, b| b.cmp(a));
            }
            Rule::Arise => self.phase = Phase::Risen,
            Rule::GiveUp => {
                self.phase = Phase::Leaving;
                self.attempt = Attempt::Untossed;
                return self.asked.take().map(|(side, _)| (side, Message::Withdraw));
            }
            _ => unreachable!("{rule:?} belongs to another algorithm"),
        }
        None
    }

    pub(super) fn take_reply(&mut self, granted: bool) {
        let Some((side, request)) = self.asked.take() else { return };
        match request {
            Request::Get | Request::Wait | Request::Try if granted => self.held.push(side),
            Request::Get | Request::Wait | Request::Try => self.attempt = Attempt::Refused,
            Request::Put | Request::Replace => {
                self.held.pop();
                if self.held.is_empty() {
                    self.attempt = Attempt::Untossed;
                }
            }
            Request::SetFlag => self.flags += 1,
            Request::ClearFlag => self.flags -= 1,
        }
    }
}
