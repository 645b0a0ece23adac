//! What can go wrong in a space, a farm or an allocator on a server.

/// The result of an operation of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Unless it says otherwise, nothing was changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call would have to wait, and its handle has been [closed](crate::space::Space::close).
    #[error("this handle on the space has been closed")]
    Closed,
    /// The lease expired, and the tuple has been offered again.
    #[error("the lease expired, and its tuple has been offered again")]
    LeaseLost,
    /// The lease ran out while an allocator's guard was held, so a neighbour may have been inside.
    #[error("the lease ran out while the lock was held, so a neighbour may have been let in")]
    LockLost,
    /// A tuple or a batch is larger than a server is asked to hold.
    #[error("{what} is {size}, and the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What was measured.
        what: &'static str,
        /// Its size.
        size: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// A name, URL or setting cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The server could not be reached.
    #[error("cannot reach the server: {0}")]
    Unreachable(String),
    /// The server fell silent after the call was sent, so **it may have taken effect**. If it took
    /// a tuple, the tuple is put back once the server answers, provided that this process lives.
    #[error("the server did not answer, and the outcome of the call is unknown: {0}")]
    OutcomeUnknown(String),
    /// The server has reached its `maxmemory`. Takes and completions still work.
    #[error("the server has reached its `maxmemory`; take tuples out or raise it")]
    Full,
    /// The server would drop tuples in silence when it is short of memory.
    #[error(
        "the server's `maxmemory-policy` is `{0}`, which drops tuples in silence; \
         set it to `noeviction`"
    )]
    Evicting(String),
    /// The server no longer has this space: it was flushed, or restarted without its data.
    #[error("the server has lost this space: it was flushed, or restarted without its data")]
    DataLost,
    /// The server refused the call, or is not one that can hold a space.
    #[error("{0}")]
    Server(String),
    /// Another supervisor has the job.
    #[error("job `{0}` has another supervisor")]
    JobTaken(String),
    /// A task or a result could not be serialised.
    #[error("cannot encode or decode {0}")]
    Encoding(String),
    /// A thread, a process or a file could not be made.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
