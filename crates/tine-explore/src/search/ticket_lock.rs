//! A lock that serves numbered holders in the order of their numbers.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex};

/// A turn is short, and waking a thread takes as long. So a thread spins for about two turns first.
const SPINS: usize = 1 << 13;
const CLOSED: usize = usize::MAX;

#[repr(align(128))] // Threads spin on neighbouring locks.
pub(super) struct TicketLock<T> {
    /// It changes only while `value` is locked.
    serving: AtomicUsize,
    value: Mutex<T>,
    has_moved: Condvar,
}

impl<T> TicketLock<T> {
    pub fn new(value: T) -> Self {
        TicketLock { serving: 0.into(), value: Mutex::new(value), has_moved: Condvar::new() }
    }

    /// Whether this ticket need not wait.
    pub fn is_ready_for(&self, ticket: usize) -> bool {
        self.serving.load(Relaxed) >= ticket
    }

    /// Works on the value after every lower ticket has. False if the lock is closed.
    pub fn with<E>(
        &self,
        ticket: usize,
        work: impl FnOnce(&mut T) -> Result<(), E>,
    ) -> Result<bool, E> {
        (0..SPINS).take_while(|_| !self.is_ready_for(ticket)).for_each(|_| std::hint::spin_loop());
        let mut value = self.value.lock();
        self.has_moved.wait_while(&mut value, |_| !self.is_ready_for(ticket));
        if self.serving.load(Relaxed) == CLOSED {
            return Ok(false);
        }
        // After a failure the value may be unfit for use, so the next ticket is not served.
        work(&mut value)?;
        self.serving.store(ticket + 1, Relaxed);
        drop(value);
        self.has_moved.notify_all();
        Ok(true)
    }

    /// Turns away all who wait or come later. A holder that fails or gives up must call it.
    pub fn close(&self) {
        let _value = self.value.lock();
        self.serving.store(CLOSED, Relaxed);
        self.has_moved.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tickets_are_served_in_order_up_to_one_that_fails() {
        let lock = TicketLock::new(Vec::new());
        std::thread::scope(|scope| {
            for ticket in (0..8).rev() {
                let lock = &lock;
                scope.spawn(move || {
                    let result = lock.with(ticket, |served| {
                        served.push(ticket);
                        if ticket == 5 { Err(()) } else { Ok(()) }
                    });
                    result.inspect_err(|()| lock.close())
                });
            }
        });
        assert_eq!(lock.value.into_inner(), [0, 1, 2, 3, 4, 5]);
    }
}
