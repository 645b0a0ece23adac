//! The program's allocator. It asks for huge pages, and is the last resort when the system refuses
//! memory, as it does under `ulimit -v`.
//!
//! Work asks its budget before it takes much memory, and ends as unknown if there is none. A refusal
//! that no budget foresaw would abort the program, and that looks like a crash.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::Write;

/// The exit code for a limit that was met before there was an answer.
const UNKNOWN: i32 = 3;
/// Blocks of this many bytes are mostly tables, whose random reads are faster in huge pages.
const LARGE: usize = 8 << 20;

/// The system's allocator, except that a refusal ends the program with a message.
pub struct Allocator;

#[inline]
fn granted(memory: *mut u8, size: usize) -> *mut u8 {
    if memory.is_null() {
        give_up();
    }
    if size >= LARGE {
        advise_huge_pages(memory, size);
    }
    memory
}

/// The advice covers whole pages, so that the block's mapping stays in one piece and can be moved.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[cold]
fn advise_huge_pages(memory: *mut u8, size: usize) {
    // SAFETY: it takes no pointer.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let offset = memory.addr() % page;
    // SAFETY: this advice changes no content. A kernel that refuses it works the same, more slowly.
    unsafe {
        libc::madvise(memory.wrapping_sub(offset).cast(), offset + size, libc::MADV_HUGEPAGE)
    };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn advise_huge_pages(_memory: *mut u8, _size: usize) {}

/// It allocates nothing. If the exit does, and is refused, the program aborts after all.
#[cold]
fn give_up() {
    thread_local!(static HAS_FAILED: Cell<bool> = const { Cell::new(false) });
    if HAS_FAILED.replace(true) {
        return;
    }
    let message = b"unknown: out of memory, for the system would give tine no more\n";
    // There is nowhere left to report a failure to write it.
    let _ = std::io::stderr().write_all(message);
    std::process::exit(UNKNOWN);
}

// SAFETY: each call is passed to the system's allocator unchanged, and nothing here unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` asks for.
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above, and `System` allocated the memory.
        granted(unsafe { System.realloc(memory, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}
