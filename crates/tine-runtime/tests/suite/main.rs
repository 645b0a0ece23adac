//! The integration tests of the runtime, a module for each topic.

mod allocator;
mod dinner;
mod examples;
mod farm;
mod fixture;
mod linearizability;
mod proxy;
mod remote_allocator;
mod server;
mod space;
