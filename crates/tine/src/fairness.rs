//! The kinds of fairness, as the library's users name them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Which endless runs a liveness assert must be true of. A safety assert does not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Fairness {
    /// Every run.
    None,
    /// Those in which each process that stays enabled moves.
    Weak,
    /// Those in which each process that is enabled again and again moves.
    Strong,
    /// Almost all, when coins fall at random and a weakly fair adversary picks the moves.
    Probabilistic,
    /// Almost all, when moves and coins are all random. This is LTSA's fair choice.
    #[default]
    Choice,
}

impl Fairness {
    /// From the one that assumes least.
    pub const ALL: &[Fairness] =
        &[Self::None, Self::Weak, Self::Strong, Self::Probabilistic, Self::Choice];

    pub(crate) fn of(mode: tine_logic::Fairness) -> Fairness {
        match mode {
            tine_logic::Fairness::None => Self::None,
            tine_logic::Fairness::Weak => Self::Weak,
            tine_logic::Fairness::Strong => Self::Strong,
            tine_logic::Fairness::Probabilistic => Self::Probabilistic,
            tine_logic::Fairness::Choice => Self::Choice,
        }
    }

    pub(crate) fn mode(self) -> tine_logic::Fairness {
        match self {
            Self::None => tine_logic::Fairness::None,
            Self::Weak => tine_logic::Fairness::Weak,
            Self::Strong => tine_logic::Fairness::Strong,
            Self::Probabilistic => tine_logic::Fairness::Probabilistic,
            Self::Choice => tine_logic::Fairness::Choice,
        }
    }
}

/// As `--fairness` spells it.
impl fmt::Display for Fairness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mode().fmt(f)
    }
}
