//! A way in and out that takes no lock.
//!
//! A hygienic philosopher who has all his forks, and no request for any, can think, sit down, eat
//! and arise, and leave the table exactly as it was. So those rules need not fire until somebody
//! else takes an interest: whoever does closes the shortcut, under the lock, and fires them then.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const CLOSED: u8 = 0;
const OPEN: u8 = 1;
const INSIDE: u8 = 2;

/// Aligned so that clients on different cores share no cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Shortcut(AtomicU8);

impl Shortcut {
    pub fn enter(&self) -> bool {
        self.0.compare_exchange(OPEN, INSIDE, Acquire, Relaxed).is_ok()
    }

    /// Fails if the client came in by the lock, or the shortcut has been closed behind it.
    pub fn leave(&self) -> bool {
        self.0.compare_exchange(INSIDE, OPEN, Release, Relaxed).is_ok()
    }

    /// Under the lock, while it is closed.
    pub fn open(&self) {
        self.0.store(OPEN, Release);
    }

    /// Under the lock. Says whether the client is inside, unknown to its philosopher.
    pub fn close(&self) -> bool {
        // Only a holder of the lock opens it, so a closed one stays closed.
        self.0.load(Relaxed) != CLOSED && self.0.swap(CLOSED, AcqRel) == INSIDE
    }
}
