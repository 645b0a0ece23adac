//! The threads of a search.

use rayon::prelude::*;

use crate::{Budget, Limit};

/// More threads than this would spend their time dealing states to each other.
const MOST_THREADS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Crew {
    hands: usize,
}

impl Crew {
    pub const ALONE: Crew = Crew { hands: 1 };

    pub fn size(budget: Budget) -> usize {
        budget.threads.clamp(1, MOST_THREADS)
    }

    /// Runs `work` with the budget's threads; alone if that is one, or if none can be started.
    pub fn hire<R: Send>(budget: Budget, work: impl FnOnce(Crew) -> R + Send) -> R {
        let hands = Crew::size(budget);
        let pool = (hands > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(hands).build());
        match pool {
            Some(Ok(pool)) => pool.install(|| work(Crew { hands })),
            _ => work(Crew::ALONE),
        }
    }

    pub fn hands(self) -> usize {
        self.hands
    }

    /// Works on each item, which comes with its position.
    pub fn each<T: Send>(
        self,
        items: &mut [T],
        work: impl Fn(usize, &mut T) -> Result<(), Limit> + Sync,
    ) -> Result<(), Limit> {
        if self.hands == 1 {
            return items.iter_mut().enumerate().try_for_each(|(number, item)| work(number, item));
        }
        items
            .par_iter_mut()
            .enumerate()
            .with_max_len(1)
            .try_for_each(|(number, item)| work(number, item))
    }
}
