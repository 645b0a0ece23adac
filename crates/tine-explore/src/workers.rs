//! The threads of a search.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use tine_lts::{Budget, Limit, ThreadPool};

/// More threads than this would spend their time handing states to each other.
const MAX_THREADS: usize = 64;

#[derive(Clone, Copy)]
pub struct Workers<'a> {
    pool: Option<&'a dyn ThreadPool>,
    pub threads: usize,
}

impl Workers<'_> {
    pub const ONE: Workers<'static> = Workers { pool: None, threads: 1 };

    pub fn allowed(budget: Budget) -> usize {
        budget.threads.clamp(1, MAX_THREADS)
    }

    /// Runs `work` with the budget's threads, or with one if no more can be started.
    pub fn start<R: Send>(budget: Budget, work: impl FnOnce(Workers) -> R + Send) -> R {
        let threads = Workers::allowed(budget);
        if threads == 1 {
            return work(Workers::ONE);
        }
        let (mut work, mut result) = (Some(work), None);
        budget.host.with_pool(threads, &mut |pool| {
            let workers = if pool.is_some() { Workers { pool, threads } } else { Workers::ONE };
            result = work.take().map(|work| work(workers));
        });
        result.expect("the host runs the work")
    }

    /// The same, with some threads left idle. One always works.
    pub fn less(self, idle: usize) -> Self {
        if self.threads > idle + 1 {
            Workers { threads: self.threads - idle, ..self }
        } else {
            Workers::ONE
        }
    }

    /// Works on each item, which comes with its position.
    pub fn for_each<T: Send>(
        self,
        items: &mut [T],
        work: impl Fn(usize, &mut T) -> Result<(), Limit> + Sync,
    ) -> Result<(), Limit> {
        let Some(pool) = self.pool else {
            return items.iter_mut().enumerate().try_for_each(|(number, item)| work(number, item));
        };
        // Each lock is taken once, by the thread that gets its item.
        let items: Vec<_> = items.iter_mut().map(Mutex::new).collect();
        // Each thread begins with its own share, whose data it may still have in its cache.
        let threads = self.threads.min(items.len());
        let start = |share: usize| share * items.len() / threads;
        let next: Vec<_> = (0..threads).map(|share| AtomicUsize::new(start(share))).collect();
        let limit = OnceLock::new();
        pool.for_each(threads, &|own| {
            for share in (own..threads).chain(0..own) {
                while limit.get().is_none()
                    && let number = next[share].fetch_add(1, Ordering::Relaxed)
                    && let Some(Ok(mut item)) =
                        items[..start(share + 1)].get(number).map(Mutex::lock)
                {
                    if let Err(met) = work(number, &mut item) {
                        limit.get_or_init(|| met);
                    }
                }
            }
        });
        limit.into_inner().map_or(Ok(()), Err)
    }
}
