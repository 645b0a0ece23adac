//! Hints to the processor and the kernel, and vector instructions. None of them changes a result.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

/// Starts loading `items[index]` into the cache. Any index will do.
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
    let _ = address;
}

/// A zeroed vector, on huge pages if it is large and the system offers them. They make random
/// access about twice as fast.
pub fn zeroed_vec<T: Zeroable>(len: usize) -> Vec<T> {
    let items = bytemuck::zeroed_vec(len);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = (items.as_ptr() as usize).next_multiple_of(HUGE_PAGE);
        let end = (items.as_ptr() as usize + size_of_val(&items[..])) / HUGE_PAGE * HUGE_PAGE;
        if start < end {
            // SAFETY: the range lies within the vector, and this advice leaves its contents alone.
            unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_HUGEPAGE) };
        }
    }
    items
}

/// One cache line of a hash table.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [u64; 8]);

/// The instructions that a hot loop may use.
pub(crate) trait Instructions: Copy {
    /// A bit for each slot that equals `key` in the bits of `mask`.
    fn matches(self, line: &Line, mask: u64, key: u64) -> u32;
}

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Instructions for Portable {
    #[inline(always)]
    fn matches(self, line: &Line, mask: u64, key: u64) -> u32 {
        (0..8).fold(0, |bits, slot| bits | u32::from(line.0[slot] & mask == key) << slot)
    }
}

/// Proof that this processor has AVX2 and the bit instructions that came with it.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    pub fn detect() -> Option<Avx2> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Avx2(()))
    }

    /// Runs `work`. What is inlined into it is compiled for these instructions.
    #[inline(always)]
    pub fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if `detect` found all four features.
        unsafe { enabled(work) }
    }
}

#[cfg(target_arch = "x86_64")]
impl Instructions for Avx2 {
    #[inline(always)]
    fn matches(self, line: &Line, mask: u64, key: u64) -> u32 {
        use std::arch::x86_64::*;
        let [low, high]: [__m256i; 2] = bytemuck::cast(*line);
        // SAFETY: `self` exists only if the processor has AVX2, and these touch no memory.
        unsafe {
            let (mask, key) = (_mm256_set1_epi64x(mask as i64), _mm256_set1_epi64x(key as i64));
            let low = _mm256_cmpeq_epi64(_mm256_and_si256(low, mask), key);
            let high = _mm256_cmpeq_epi64(_mm256_and_si256(high, mask), key);
            let low = _mm256_movemask_pd(_mm256_castsi256_pd(low));
            let high = _mm256_movemask_pd(_mm256_castsi256_pd(high));
            (low | high << 4) as u32
        }
    }
}

/// Evaluates `$body` with the best [`Instructions`] that this processor has. The functions that it
/// calls must be `#[inline(always)]` to gain from them.
macro_rules! with_best_instructions {
    (|$instructions:pat_param| $body:expr) => {{
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_labels))]
        'chosen: {
            #[cfg(target_arch = "x86_64")]
            if let Some(avx2) = $crate::hardware::Avx2::detect() {
                let $instructions = avx2;
                let result = avx2.enable(
                    #[inline(always)]
                    || $body,
                );
                break 'chosen result;
            }
            let $instructions = $crate::hardware::Portable;
            $body
        }
    }};
}
pub(crate) use with_best_instructions;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vector_and_portable_comparisons_agree() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut word = || rng.u64(..3) << 32 | rng.u64(..2);
            let line = Line(std::array::from_fn(|_| word()));
            let mask = [!0, !0 << 32][word() as usize & 1];
            let key = word() & mask;
            let expected = (0..8).filter(|&at| line.0[at] & mask == key).map(|at| 1 << at).sum();
            assert_eq!(Portable.matches(&line, mask, key), expected);
            assert_eq!(with_best_instructions!(|best| best.matches(&line, mask, key)), expected);
        }
    }
}
