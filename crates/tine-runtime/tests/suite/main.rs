//! The integration tests of the runtime, a module for each topic.

mod allocator;
mod dinner;
