//! Internal to tine: FSP trees to networks and properties.
//!
//! A [`Model`] evaluates a file's declarations and lowers everything else to a compact form, in
//! which names are resolved. Only a [`Target`] expands processes and composes them.

pub mod codes;
mod compiler;
mod conditions;
mod declare;
mod definition;
mod evaluate;
mod failure;
mod files;
mod limits;
mod lower;
mod model;
mod names;
mod places;
mod program;
mod renaming;
mod spelling;

pub use definition::{Definition, DefinitionKind, Link, Menu, definition};
pub use failure::{Failure, nearest};
pub use files::IncludedFile;
pub use model::{Assert, Model, Precision, Resolution, Selection, Target};
