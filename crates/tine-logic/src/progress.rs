//! Progress properties.

use tine_lts::Label;

/// `progress NAME = actions`, or `progress NAME = if condition then actions`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    /// With its index, if it has one: `EATS.1`.
    pub name: String,
    pub condition: Option<Vec<Label>>,
    pub actions: Vec<Label>,
}
