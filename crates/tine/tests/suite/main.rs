//! The integration tests of the library and the program, a module for each topic.

mod conform;
mod dine;
mod machines;
mod program;
mod recorded_runs;
