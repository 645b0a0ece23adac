//! Resource allocators: the dining philosophers' algorithms, on any conflict graph.
//!
//! Say which clients conflict, or which resources each one needs. A client then acquires all
//! that it needs in one call, with no lock order to keep to. [`Allocator`] serves threads;
//! `RemoteAllocator`, with the feature `redis`, serves processes and machines.
//!
//! ```
//! use std::time::Duration;
//! use tine_runtime::allocate::{Allocator, Graph};
//!
//! let allocator = Allocator::new(Graph::from_resources([
//!     ("backup", vec!["database", "disk"]),
//!     ("migrate", vec!["database"]),
//!     ("rotate-logs", vec!["disk"]),
//! ])?);
//! let (backup, migrate) = (allocator.client("backup")?, allocator.client("migrate")?);
//!
//! let guard = backup.acquire();
//! assert!(migrate.acquire_timeout(Duration::from_millis(1)).is_none());
//! drop(guard);
//! assert!(migrate.try_acquire().is_some());
//! # Ok::<(), tine_runtime::allocate::GraphError>(())
//! ```

mod algorithm;
mod allocator;
mod arbiter;
#[cfg(feature = "internal")]
#[doc(hidden)]
pub mod dinner;
mod graph;
#[cfg(feature = "internal")]
#[doc(hidden)]
pub mod machine;
#[cfg(not(feature = "internal"))]
#[allow(dead_code, unused_imports, reason = "only a dinner drives the machines step by step")]
mod machine;
#[cfg(feature = "redis")]
mod remote;
mod shortcut;
mod snapshot;

pub use algorithm::Algorithm;
pub use allocator::{Allocator, AllocatorBuilder, Client, Guard};
pub use graph::{Graph, GraphError};
#[cfg(feature = "redis")]
pub use remote::{RemoteAllocator, RemoteClient, RemoteGuard};
pub use snapshot::{Activity, ClientState, ForkState, Snapshot};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/allocators.md")]
struct AllocatorsPage;
