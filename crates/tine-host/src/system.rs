//! Threads and mapped memory.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::thread;

use memmap2::MmapMut;
use rayon::prelude::*;
use tine_lts::{Budget, Host, Job, Limit, Mapping, ThreadPool};

/// Any thread has this much stack to spare.
const SPARE_STACK: usize = 1 << 19;

/// This many threads, and no limit.
pub fn unlimited(threads: usize) -> Budget<'static> {
    Budget { threads, host: &OperatingSystem, ..Budget::UNLIMITED }
}

/// Gives freed memory back to the system. glibc keeps it otherwise, and it would count against the
/// limit of later work.
pub fn release_free_memory() {
    // SAFETY: it takes no pointer, and locks each arena that it trims.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

struct OperatingSystem;

impl Host for OperatingSystem {
    fn with_pool(&self, threads: usize, work: &mut (dyn FnMut(Option<&dyn ThreadPool>) + Send)) {
        match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
            Ok(pool) => pool.install(|| work(Some(&CurrentPool))),
            Err(_) => work(None),
        }
    }

    fn run_with_helpers<'a>(
        &self,
        stack_bytes: usize,
        helpers: Vec<Job<'a>>,
        main: Box<dyn FnOnce(bool) + Send + 'a>,
    ) -> Result<(), Limit> {
        let with_stack = |bytes| thread::Builder::new().stack_size(bytes);
        let run = || {
            thread::scope(|scope| {
                let start = |helper| with_stack(stack_bytes).spawn_scoped(scope, helper).is_ok();
                main(helpers.into_iter().all(start));
            });
        };
        if stack_bytes <= SPARE_STACK {
            run();
            return Ok(());
        }
        // This thread only waits, so no more cores are busy than were allowed.
        let deep = with_stack(stack_bytes + 4 * SPARE_STACK);
        thread::scope(|scope| deep.spawn_scoped(scope, run).map(drop).map_err(|_| Limit::Memory))
    }

    fn map(&self, bytes: usize) -> Result<Option<Box<dyn Mapping>>, Limit> {
        let map = MmapMut::map_anon(bytes).map_err(|_| Limit::Memory)?;
        // A kernel without huge pages refuses, and all works the same, more slowly.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Some(Box::new(AnonymousMap(map))))
    }
}

/// The rayon pool that the calling thread belongs to.
struct CurrentPool;

impl ThreadPool for CurrentPool {
    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).into_par_iter().with_max_len(1).for_each(work);
    }
}

struct AnonymousMap(MmapMut);

// SAFETY: an anonymous mapping is private, zeroed and aligned to a page, and only `grow` moves it.
unsafe impl Mapping for AnonymousMap {
    fn bytes(&mut self) -> NonNull<[u8]> {
        NonNull::from(&mut self.0[..])
    }

    #[cfg(target_os = "linux")]
    fn grow(&mut self, bytes: usize) -> bool {
        // SAFETY: the hazard is a mapping longer than its file, and this one has no file.
        unsafe { self.0.remap(bytes, memmap2::RemapOptions::new().may_move(true)) }.is_ok()
    }

    #[cfg(not(target_os = "linux"))]
    fn grow(&mut self, _bytes: usize) -> bool {
        false
    }
}
