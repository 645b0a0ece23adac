//! Internal to tine: what the checker needs of an operating system. That is threads, mapped memory,
//! a clock and a memory probe, all of which reach it through a [`tine_lts::Budget`].

mod allocator;
mod cgroups;
mod limits;
mod system;

pub use allocator::Allocator;
pub use limits::{Limits, Watchdog};
pub use system::{release_free_memory, unlimited};
