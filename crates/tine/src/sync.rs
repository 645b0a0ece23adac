//! Locks that outlive a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A call that panics must not take later ones with it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
