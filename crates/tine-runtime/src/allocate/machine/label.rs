//! The names that the models give to what the machines do.

use std::fmt::{self, Display};

use super::{LEFT, Node, Request, Rule, Token};
use crate::allocate::Graph;

/// A step that the models can see. For a [`Rule::Ask`] that is the fork's answer, not the asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    pub node: Node,
    pub rule: Rule,
    pub(super) granted: bool,
}

impl Action {
    /// On a ring a side is `left` or `right`; elsewhere it is named after the neighbour.
    pub fn label(self, graph: &Graph) -> impl Display {
        fmt::from_fn(move |f| {
            write!(f, "phil.{}.", graph.name(self.node))?;
            let neighbour = |side: usize| graph.name(graph.links(self.node)[side].neighbour);
            match self.rule {
                Rule::Think => f.write_str("think"),
                Rule::SitDown => f.write_str("sitdown"),
                Rule::Eat => f.write_str("eat"),
                Rule::Arise => f.write_str("arise"),
                Rule::GiveUp => f.write_str("giveup"),
                Rule::Toss(_) | Rule::Withdraw(_) => unreachable!("no model sees {:?}", self.rule),
                Rule::Ask(side, request) => {
                    match graph.is_ring() {
                        true => f.write_str(if side == LEFT { "left." } else { "right." })?,
                        false => write!(f, "fork.{}.", neighbour(side))?,
                    }
                    f.write_str(match request {
                        Request::Get => "get",
                        Request::Wait => "wait",
                        Request::Try if self.granted => "get.1",
                        Request::Try => "get.0",
                        Request::Put => "put",
                        Request::Replace => "replace",
                        Request::SetFlag => "setflag",
                        Request::ClearFlag => "clearflag",
                    })
                }
                Rule::Send(side, token) | Rule::Receive(side, token) => {
                    f.write_str(if matches!(self.rule, Rule::Send(..)) { "snd" } else { "rcv" })?;
                    match (token, graph.is_ring()) {
                        (Token::Fork, true) => {
                            f.write_str(if side == LEFT { "Left" } else { "Right" })
                        }
                        (Token::Request, true) => {
                            f.write_str(if side == LEFT { "Lreq" } else { "Rreq" })
                        }
                        (Token::Fork, false) => write!(f, ".{}.fork", neighbour(side)),
                        (Token::Request, false) => write!(f, ".{}.req", neighbour(side)),
                    }
                }
            }
        })
    }
}
