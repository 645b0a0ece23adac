//! A fork that answers requests, for every algorithm but the hygienic one.

use super::{End, Message, Request};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fork {
    pub holder: Option<End>,
    /// Each user waits for his reply, so he has at most one request here.
    pub asked: [Option<Request>; 2],
    /// Only courteous philosophers raise flags, and without them the turn stays neutral.
    pub flags: [bool; 2],
    turn: Option<End>,
}

impl Fork {
    pub fn deliver(&mut self, from: End, message: Message) {
        self.asked[from] = match message {
            Message::Request(request) => Some(request),
            Message::Withdraw => None,
            _ => unreachable!("{message:?} is not for a fork"),
        };
    }

    /// The request of `end`, if it can be answered now.
    pub fn answerable(&self, end: End) -> Option<Request> {
        let (free, other) = (self.holder.is_none(), 1 - end);
        self.asked[end].filter(|request| match request {
            Request::Get => free,
            Request::Wait => free && !(self.flags[other] && self.turn == Some(other)),
            _ => true,
        })
    }

    /// Answers a request that is [`answerable`](Self::answerable): is it granted?
    pub fn answer(&mut self, end: End) -> bool {
        match self.asked[end].take() {
            Some(Request::Try) if self.holder.is_some() => return false,
            Some(Request::Get | Request::Wait | Request::Try) => self.holder = Some(end),
            Some(Request::Put) => {
                self.holder = None;
                if std::mem::take(&mut self.flags[end]) {
                    self.turn = Some(1 - end);
                }
            }
            Some(Request::Replace) => self.holder = None,
            Some(Request::SetFlag) => self.flags[end] = true,
            Some(Request::ClearFlag) => self.flags[end] = false,
            None => unreachable!("there is no request to answer"),
        }
        true
    }
}
