//! Hints to the processor and the kernel. Neither changes a result.
#![allow(unsafe_code)]

use bytemuck::Zeroable;

use crate::{Budget, Limit};

/// Starts loading `items[index]` into the cache. The index may be out of bounds.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and x86-64 always has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, whatever the address, and changes no register.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
    if index < items.len() {
        load_with_others(address.cast());
    }
    let _ = address;
}

/// WebAssembly has no prefetch, and a load in its place would wait for its own miss. So addresses
/// are collected, and then loaded in a row, so that their misses overlap.
#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
#[inline(always)]
fn load_with_others(address: *const u8) {
    use std::sync::atomic::Ordering::Relaxed;
    use std::sync::atomic::{AtomicU8, AtomicUsize};

    /// No more than the searches look ahead.
    const BATCH: usize = 32;
    static ADDRESSES: [AtomicUsize; BATCH] = [const { AtomicUsize::new(0) }; BATCH];
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    static SUM: AtomicU8 = AtomicU8::new(0);

    let at = COUNT.load(Relaxed) % BATCH;
    ADDRESSES[at].store(address.expose_provenance(), Relaxed);
    COUNT.store(at + 1, Relaxed);
    if at + 1 == BATCH {
        let addresses =
            ADDRESSES.iter().map(|it| std::ptr::with_exposed_provenance::<u8>(it.load(Relaxed)));
        // SAFETY: each address was within the module's memory, which never shrinks and has one
        // thread, so a volatile load cannot trap even if its list has been freed. The sum is written
        // only so that the browser keeps the loads, and is never read.
        unsafe {
            SUM.as_ptr().write_volatile(addresses.fold(0, |sum, it| sum ^ it.read_volatile()))
        };
    }
}

/// A zeroed vector, on huge pages if it is large and the system offers them. They make random
/// access about twice as fast.
pub fn zeroed_vec<T: Zeroable>(len: usize) -> Vec<T> {
    let mut items = bytemuck::zeroed_vec(len);
    advise_huge_pages(&mut items);
    items
}

/// Moves a large vector that is nearly full to more room on huge pages. Filling ordinary pages
/// costs a fault for every 4 KiB, which is more than most loops spend on the items.
pub fn make_room<T: Copy>(items: &mut Vec<T>, budget: Budget) -> Result<(), Limit> {
    /// Below this a vector is not worth moving, and above the other it grows more slowly.
    const SMALL: usize = 1 << 20;
    const LARGE: usize = 128 << 20;
    let (len, bytes) = (items.len(), size_of_val(&items[..]));
    if bytes >= SMALL && items.capacity() - len < len / 4 {
        budget.afford::<T>(len)?;
        let mut larger = Vec::with_capacity(len * if bytes < LARGE { 6 } else { 2 });
        advise_huge_pages(&mut larger);
        larger.extend_from_slice(items);
        *items = larger;
    }
    Ok(())
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables, clippy::ptr_arg))]
fn advise_huge_pages<T>(items: &mut Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = (items.as_ptr() as usize).next_multiple_of(HUGE_PAGE);
        let end =
            (items.as_ptr() as usize + items.capacity() * size_of::<T>()) / HUGE_PAGE * HUGE_PAGE;
        if start < end {
            // SAFETY: the range lies within the vector, and this advice leaves its contents alone.
            unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
        }
    }
}
