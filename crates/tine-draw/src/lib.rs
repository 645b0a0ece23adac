//! Internal to tine: pictures as SVG of states, of a system's structure and of a run, plots,
//! and the formats of `tine export`.
//!
//! Colours and fonts are presentation attributes, which any style sheet overrides, and there are no
//! ids, so a page may hold many pictures. `docs/exploring.md` lists the classes and data attributes.

mod excerpt;
pub mod export;
pub mod fold;
mod layout;
pub mod odds;
mod plot;
pub mod prism;
mod sequence;
mod states;
mod structure;
mod svg;

pub use excerpt::{Excerpt, MAX_STATES};
pub use sequence::{sequence, sequence_part};
pub use states::states;
pub use structure::structure;
