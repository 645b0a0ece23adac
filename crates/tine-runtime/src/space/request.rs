//! What the handle asks of either back end, and what it gets back.

use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::{Template, Tuple};

/// A stored tuple.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// Its place in the order, which it regains after a lease.
    pub id: u64,
    /// How many leases on it have expired.
    pub expiries: u32,
    /// How many of those had been started.
    pub deaths: u32,
    pub tuple: Tuple,
}

/// A tuple as it is handed to a caller.
#[derive(Debug)]
pub(crate) struct Grant {
    pub entry: Entry,
    /// Rises with each lease; 0 if there is no lease.
    pub token: u64,
    /// The life of the session in which the lease was given; 0 when embedded.
    #[cfg_attr(not(feature = "redis"), expect(dead_code))]
    pub incarnation: u64,
    pub started: bool,
}

pub(super) type Grants = SmallVec<[Grant; 1]>;

/// Whether a lease counts as started, and so is blamed for its holder's death, from the outset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Always,
    UnlessExpiredBefore,
    Never,
}

impl Start {
    pub(super) fn applies_to(self, entry: &Entry) -> bool {
        self == Self::Always || (self == Self::UnlessExpiredBefore && entry.expiries == 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Take,
    Lease(Start),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    No,
    Forever,
    /// Fails soon after this time if the server is silent.
    Until(Instant),
    /// Gives up on a match at this time, but sits out an outage of the server.
    AtLeast(Instant),
}

impl Wait {
    pub fn within(timeout: Duration) -> Self {
        Instant::now().checked_add(timeout).map_or(Self::Forever, Self::Until)
    }

    pub fn at_least(timeout: Duration) -> Self {
        Instant::now().checked_add(timeout).map_or(Self::Forever, Self::AtLeast)
    }

    pub(super) fn deadline(self) -> Option<Instant> {
        match self {
            Self::Until(deadline) | Self::AtLeast(deadline) => Some(deadline),
            Self::No | Self::Forever => None,
        }
    }
}

/// Asks for the oldest matches, up to `max`. A wait ends with the first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub mode: Mode,
    pub max: usize,
    pub wait: Wait,
}

impl Request {
    pub fn one(mode: Mode, wait: Wait) -> Self {
        Self { mode, max: 1, wait }
    }
}

/// A lease, with the name under which it was taken.
#[derive(Clone, Copy)]
pub(super) struct Held<'a> {
    pub by: &'a str,
    pub grant: &'a Grant,
}

/// One atomic change. It fails whole if any of its leases has been lost.
#[derive(Default)]
pub(super) struct Change<'a> {
    /// A lease that must still be current, and stays so.
    #[cfg_attr(not(feature = "redis"), expect(dead_code))]
    pub guard: Option<Held<'a>>,
    /// Leases that end, deleting their tuples.
    pub finish: Vec<Held<'a>>,
    /// If this has a match, nothing is done.
    pub unless: Option<Template>,
    pub put: Vec<Tuple>,
}

/// How many there are of one tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// Tuples that can be taken.
    pub tuples: u64,
    /// Tuples that are hidden by a lease.
    pub leased: u64,
    /// Calls that wait for a tuple.
    pub waiters: u64,
}
