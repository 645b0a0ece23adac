//! How many tasks a worker runs at once.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::space::waiting::lock;

pub(super) struct Slots {
    total: usize,
    state: Mutex<State>,
    freed: Condvar,
}

struct State {
    free: usize,
    waiting: usize,
    /// Of those waiting, how many want every slot. The others let them go first.
    waiting_for_all: usize,
}

/// Slots that are in use until this is dropped.
pub(super) struct Seat<'a> {
    slots: &'a Slots,
    count: usize,
}

impl Slots {
    pub fn new(total: usize) -> Self {
        let state = Mutex::new(State { free: total, waiting: 0, waiting_for_all: 0 });
        Self { total, state, freed: Condvar::new() }
    }

    /// One slot, or all of them for a task that must run `alone`.
    pub fn try_take(&self, alone: bool) -> Option<Seat<'_>> {
        let mut state = lock(&self.state);
        self.admits(&state, alone).then(|| self.seat(&mut state, alone))
    }

    pub fn take(&self, alone: bool) -> Seat<'_> {
        let mut state = lock(&self.state);
        state.waiting += 1;
        state.waiting_for_all += usize::from(alone);
        let admitted = self.freed.wait_while(state, |state| !self.admits(state, alone));
        let mut state = admitted.unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        state.waiting_for_all -= usize::from(alone);
        self.seat(&mut state, alone)
    }

    fn admits(&self, state: &State, alone: bool) -> bool {
        if alone { state.free == self.total } else { state.free > 0 && state.waiting_for_all == 0 }
    }

    fn seat(&self, state: &mut State, alone: bool) -> Seat<'_> {
        let count = if alone { self.total } else { 1 };
        state.free -= count;
        Seat { slots: self, count }
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.slots.state);
        state.free += self.count;
        if state.waiting > 0 {
            self.slots.freed.notify_all();
        }
    }
}
