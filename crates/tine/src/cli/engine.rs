//! The flag `--engine`.

use crate::Engine;

#[derive(clap::Args, Clone, Copy)]
pub(super) struct EngineArg {
    /// How to search
    #[arg(long, default_value = "auto")]
    engine: Name,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Name {
    /// Race all engines on a large model
    Auto,
    /// Visit states one by one
    Explicit,
    /// Work on sets of states; traces need not be shortest
    Symbolic,
}

impl EngineArg {
    pub fn engine(self) -> Engine {
        match self.engine {
            Name::Auto => Engine::Auto,
            Name::Explicit => Engine::Explicit,
            Name::Symbolic => Engine::Symbolic,
        }
    }
}
