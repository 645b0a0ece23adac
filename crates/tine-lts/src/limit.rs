//! The limits that work can meet.

use std::fmt;

/// Why work ended before it had an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    Interrupted,
    Time,
    Memory,
    /// Something outgrew a fixed bound. The text names it: "more than 4,294,967,294 states".
    Size(String),
    /// A [`StateCap`](crate::StateCap) stopped a search that had stored more than this many states.
    States(u64),
    /// Runs of more steps than this were not to be searched.
    Depth(usize),
    /// The work was meant for another machine, and none did it. The text says why.
    NoWorker(String),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Limit::Interrupted => "interrupted",
            Limit::Time => "out of time",
            Limit::Memory => "out of memory",
            Limit::Size(text) | Limit::NoWorker(text) => text,
            Limit::Depth(max) => return write!(f, "the limit on depth is {max}"),
            Limit::States(max) => return write!(f, "more than {max} states"),
        })
    }
}

impl std::error::Error for Limit {}
