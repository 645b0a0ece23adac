//! The five algorithms and their promises.

use std::fmt;

/// How an [`Allocator`](super::Allocator) decides who goes next.
///
/// Under every algorithm, on every graph, two neighbours never hold their guards together.
/// The other promises assume that every guard is dropped in the end, and that no thread
/// acquires while it holds a guard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// Everybody takes the right fork, then the left. **For demonstration only**: it deadlocks.
    Naive,
    /// Odd and even clients of a [ring](super::Graph::ring) take their forks in opposite orders;
    /// on other graphs all take them in one order. On any graph there is no deadlock and, since
    /// a fork goes to whoever waits for it, no starvation. Overtaking has no bound.
    Asymmetric,
    /// Toss a coin for the first fork, and put it back if another is taken. On a ring somebody
    /// eats, with probability 1, but one client can starve. Elsewhere it promises exclusion only.
    LehmannRabin,
    /// As [`LehmannRabin`](Self::LehmannRabin), but whoever ate last gives way to a hungry
    /// neighbour. On a ring everybody eats, with probability 1 and no bound on overtaking.
    /// Elsewhere it promises exclusion only.
    Courteous,
    /// Chandy and Misra's clean and dirty forks. On any graph there is no deadlock and no
    /// starvation, and while a client waits **each neighbour acquires at most once**.
    #[default]
    Hygienic,
}

impl Algorithm {
    /// Every algorithm.
    pub const ALL: &[Self] =
        &[Self::Naive, Self::Asymmetric, Self::LehmannRabin, Self::Courteous, Self::Hygienic];

    /// The name of its built-in model, such as `lehmann-rabin`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Naive => "naive",
            Self::Asymmetric => "asymmetric",
            Self::LehmannRabin => "lehmann-rabin",
            Self::Courteous => "courteous",
            Self::Hygienic => "hygienic",
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
