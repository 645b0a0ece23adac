//! A shard's lock, which keeps a stream of calls on one core for a while.
//!
//! Passing a shard between cores costs as much as ten calls on it. A thread that retries at once
//! makes that happen at every call; one that stands back lets the holder make a run of them. Where
//! threads wait for each other's tuples there is no run to make, and to stand back only delays.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use super::super::sync::{Mutex, MutexGuard, retry_after};
use super::super::waiting::lock;

/// So many calls in a row, none of which had to wait, are a stream.
const STREAM: u32 = 8;
const PAUSE: Duration = Duration::from_micros(20);
const MOST_PAUSES: usize = 4;

#[derive(Default)]
#[repr(align(128))]
pub(super) struct ShardLock<T> {
    mutex: Mutex<T>,
    /// Only a hint, written under the lock.
    calls_since_wait: AtomicU32,
}

impl<T> ShardLock<T> {
    #[inline(always)]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        let guard = self.mutex.try_lock().unwrap_or_else(|_| self.lock_contended());
        let calls = self.calls_since_wait.load(Ordering::Relaxed);
        self.calls_since_wait.store(STREAM.min(calls + 1), Ordering::Relaxed);
        guard
    }

    pub fn note_wait(&self) {
        self.calls_since_wait.store(0, Ordering::Relaxed);
    }

    #[cold]
    fn lock_contended(&self) -> MutexGuard<'_, T> {
        let is_stream = self.calls_since_wait.load(Ordering::Relaxed) == STREAM;
        let pauses = if is_stream { MOST_PAUSES } else { 0 };
        let retry = |_| retry_after(PAUSE, || self.mutex.try_lock().ok());
        (0..pauses).find_map(retry).unwrap_or_else(|| lock(&self.mutex))
    }
}
