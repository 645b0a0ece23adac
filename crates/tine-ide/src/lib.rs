//! Internal to tine: what an editor asks of a model. The language server and the workbench's page
//! both get their answers here, so it knows no protocol. Positions are offsets in bytes.

mod analysis;
mod completion;
mod folding;
mod hover;
mod navigation;
mod rename;
mod tree;

pub use analysis::Analysis;
pub use completion::{Completion, CompletionKind};
pub use hover::{Hover, parameters};
pub use tree::{head, local_definitions};
