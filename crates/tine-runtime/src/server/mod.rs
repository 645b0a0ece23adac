//! Spaces on a Redis 7 or Valkey server, which any number of processes and machines can share.
//!
//! ```
//! use tine_runtime::server::LocalServer;
//! use tine_runtime::space::{INT, Space};
//!
//! # let directory = tempfile::tempdir()?;
//! let server = LocalServer::builder(&directory).start()?;
//! let (here, there) = (Space::connect(&server.url())?, Space::connect(&server.url())?);
//! here.out(("answer", 42))?;
//! assert_eq!(there.in_(("answer", INT))?, 42);
//! # Ok::<(), tine_runtime::Error>(())
//! ```

mod health;
mod heart;
mod line;
mod listener;
mod local;
mod options;
pub(crate) mod script;
pub(crate) mod session;

pub use health::Durability;
pub use local::{LocalServer, LocalServerBuilder};
pub use options::ConnectOptions;
