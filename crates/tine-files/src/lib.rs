//! Internal to tine: models and results on disk. The checker itself touches no file.

mod models;
mod save;

pub use models::{importing_from, name_of, open_model, read_import};
pub use save::{stream, write_atomically, write_result};
