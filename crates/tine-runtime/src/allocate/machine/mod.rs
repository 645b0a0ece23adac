//! Internal to tine: the algorithms as state machines, free of I/O, clocks and chance.
//!
//! A machine says which rules are enabled, fires one, and takes delivery of a message. Firing
//! sends at most one message. Which rule fires, and how a coin falls, is for the driver to say.

mod fork;
mod hygienic;
mod label;
mod lehmann_rabin;
mod ordered;
mod table;

pub use fork::Fork;
pub use hygienic::{Hand, Held, Hygienic};
pub use label::Action;
pub use lehmann_rabin::LehmannRabin;
pub use ordered::Ordered;
pub use table::{Step, Table};

use super::{Algorithm, Graph};

/// A philosopher's place in the graph.
pub type Node = usize;
/// One of a philosopher's forks.
pub type Side = usize;
/// One of a fork's two users.
pub type End = usize;

pub const LEFT: Side = 0;
pub const RIGHT: Side = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Risen,
    Thinking,
    Hungry,
    Eating,
    /// Putting forks down.
    Leaving,
}

/// What a philosopher asks of a fork. He then waits for the reply, whatever he asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    /// Answered when the fork is free.
    Get,
    /// Answered when the fork is free and it is not the turn of a hungry neighbour.
    Wait,
    /// Granted or refused at once.
    Try,
    Put,
    /// Gives the fork back unused.
    Replace,
    SetFlag,
    ClearFlag,
}

/// What hygienic neighbours pass to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    Fork,
    Request,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    Request(Request),
    Reply {
        granted: bool,
    },
    Token(Token),
    /// Takes back a request that is waiting for its answer.
    Withdraw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Think,
    SitDown,
    Toss(Side),
    Ask(Side, Request),
    Send(Side, Token),
    Receive(Side, Token),
    Eat,
    Arise,
    /// A time-out. No machine offers it: a driver may impose it on a hungry philosopher,
    /// but only at a table where no other rule is pending.
    GiveUp,
    Withdraw(Side),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Philosopher {
    Ordered(Ordered),
    LehmannRabin(LehmannRabin),
    Hygienic(Hygienic),
}

impl Philosopher {
    pub fn new(algorithm: Algorithm, graph: &Graph, node: Node) -> Self {
        let links = graph.links(node);
        match algorithm {
            Algorithm::Naive => Self::Ordered(Ordered::naive(links.len())),
            Algorithm::Asymmetric if graph.is_ring() => {
                Self::Ordered(Ordered::odd_or_even(node + 1))
            }
            Algorithm::Asymmetric => {
                Self::Ordered(Ordered::lowest_fork_first(links.len(), |side| links[side].fork))
            }
            Algorithm::LehmannRabin => Self::LehmannRabin(LehmannRabin::free(links.len())),
            Algorithm::Courteous => Self::LehmannRabin(LehmannRabin::courteous(links.len())),
            Algorithm::Hygienic => {
                Self::Hygienic(Hygienic::new(links.iter().map(|link| graph.starts_with_fork(link))))
            }
        }
    }

    pub fn phase(&self) -> Phase {
        match self {
            Self::Ordered(machine) => machine.phase,
            Self::LehmannRabin(machine) => machine.phase,
            Self::Hygienic(machine) => machine.phase,
        }
    }

    /// The next rule of his own round of thinking and eating, if it is enabled. Should that be
    /// a toss, `coin` says how it falls.
    pub fn own_rule(&self, coin: usize) -> Option<Rule> {
        match self {
            Self::Ordered(machine) => machine.rule(),
            Self::LehmannRabin(machine) => machine.rule(coin),
            Self::Hygienic(machine) => machine.own_rule(),
        }
    }

    /// The enabled rules that pass tokens on one side.
    pub fn side_rules(&self, side: Side) -> [Option<Rule>; 2] {
        match self {
            Self::Hygienic(machine) => [machine.receive_rule(side), machine.send_rule(side)],
            _ => [None; 2],
        }
    }

    /// Fires an enabled rule, and returns the message that it sends to one side.
    pub fn fire(&mut self, rule: Rule) -> Option<(Side, Message)> {
        match self {
            Self::Ordered(machine) => machine.fire(rule),
            Self::LehmannRabin(machine) => machine.fire(rule),
            Self::Hygienic(machine) => machine.fire(rule),
        }
    }

    pub fn deliver(&mut self, side: Side, message: Message) {
        match (self, message) {
            (Self::Ordered(machine), Message::Reply { .. }) => machine.take_reply(),
            (Self::LehmannRabin(machine), Message::Reply { granted }) => {
                machine.take_reply(granted)
            }
            (Self::Hygienic(machine), Message::Token(token)) => machine.post(side, token),
            (Self::Hygienic(machine), Message::Withdraw) => machine.hands[side].request = false,
            _ => unreachable!("{message:?} belongs to another algorithm"),
        }
    }

    /// Whether he has his first fork and has yet to reach for the second.
    pub fn is_reaching(&self) -> bool {
        let held = match self {
            Self::Ordered(machine) => machine.held.len(),
            Self::LehmannRabin(machine) => machine.held.len(),
            Self::Hygienic(_) => 0,
        };
        held == 1 && matches!(self.own_rule(0), Some(Rule::Ask(_, Request::Get | Request::Try)))
    }
}
