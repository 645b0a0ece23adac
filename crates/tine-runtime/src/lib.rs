//! A Linda tuple space, a supervisor-worker farm and resource allocators.

pub mod allocate;
pub mod record;
