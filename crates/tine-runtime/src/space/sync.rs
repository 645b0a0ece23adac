//! The primitives of the embedded space. `schedules` compiles the same code against shuttle's.

pub(super) use std::sync::atomic::AtomicBool;
pub(super) use std::sync::{Condvar, Mutex, MutexGuard};

/// Looks for `ready` for a few microseconds, since to sleep and be woken costs far more.
pub(super) fn spin_until(ready: impl Fn() -> bool) -> bool {
    const SPINS: u32 = 64;
    const YIELDS: u32 = 8;
    for round in 0..SPINS + YIELDS {
        if ready() {
            return true;
        }
        if round < SPINS {
            std::hint::spin_loop();
        } else {
            std::thread::yield_now();
        }
    }
    false
}
