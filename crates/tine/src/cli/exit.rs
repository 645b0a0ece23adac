//! The exit codes that every command shares.

use std::process::ExitCode;

/// Ordered by rank: of several outcomes, the greatest is the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Success,
    /// A limit was met before there was an answer.
    Unknown,
    /// A violation, a failed task or no match.
    Failure,
    /// A bad model or bad usage.
    BadInput,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        ExitCode::from(match exit {
            Exit::Success => 0,
            Exit::Failure => 1,
            Exit::BadInput => 2,
            Exit::Unknown => 3,
        })
    }
}
