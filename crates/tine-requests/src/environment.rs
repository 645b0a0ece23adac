//! What a request needs from the program that answers it.

use std::time::Duration;

use tine_lts::Budget;

use crate::refusal::Answer;

pub trait Environment {
    /// Does the work under the user's limits, and for no longer than `time`.
    fn limited(&self, time: Option<Duration>, work: &mut dyn FnMut(Budget) -> Answer) -> Answer;

    /// Reads what the served model with this name imports, by its path from the model's folder.
    fn importer(&self, _file: &str) -> Option<Box<Importer>> {
        None
    }
}

pub type Importer =
    dyn Fn(&str) -> Result<String, String> + Send + Sync + std::panic::RefUnwindSafe;

/// Work that starts by itself must not fill the machine's memory while the user is away.
pub(crate) fn time_limit(is_asked_for: bool) -> Option<Duration> {
    (!is_asked_for).then_some(Duration::from_secs(15))
}
