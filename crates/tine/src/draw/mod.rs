//! Pictures as SVG: of states, of a system's structure, and of a run.
//!
//! Colours and fonts are presentation attributes, which any style sheet overrides, and there are no
//! ids, so a page may hold many pictures. `docs/exploring.md` lists the classes and data attributes.

mod excerpt;
mod layout;
mod sequence;
mod states;
mod structure;
mod svg;

pub(crate) use excerpt::{Excerpt, MOST_STATES};
pub(crate) use sequence::sequence;
pub(crate) use states::states;
pub(crate) use structure::structure;
