//! Vector instructions, where the processor has them. They change no result.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

/// One cache line of a hash table.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub [u64; 8]);

/// The instructions that a hot loop may use.
pub(crate) trait Instructions: Copy {
    /// A bit for each slot that equals `key` in the bits of `mask`.
    fn matches(self, line: &Line, mask: u64, key: u64) -> u32;

    /// A bit for each of the line's sixteen 32-bit halves, in little-endian order, that equals `key`
    /// in the bits of `mask`.
    fn matches_halves(self, line: &Line, mask: u32, key: u32) -> u32;

    /// Changes each byte whose entry in `owners` is `owner` to the byte of `value` that `picks`
    /// names. It returns false, and does nothing, if that would be slower than separate stores.
    fn blend(
        self,
        _line: &mut Line,
        _owners: &[u8; 64],
        _owner: u8,
        _picks: &[u8; 64],
        _value: u64,
    ) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Instructions for Portable {
    #[inline(always)]
    fn matches(self, line: &Line, mask: u64, key: u64) -> u32 {
        (0..8).fold(0, |bits, slot| bits | u32::from(line.0[slot] & mask == key) << slot)
    }

    #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
    #[inline(always)]
    fn matches_halves(self, line: &Line, mask: u32, key: u32) -> u32 {
        use std::arch::wasm32::*;
        let masked = |at: usize| v128_and(u64x2(line.0[at], line.0[at + 1]), u32x4_splat(mask));
        let quarter = |at: usize| u32x4_eq(masked(2 * at), u32x4_splat(key));
        let half = |at: usize| i16x8_narrow_i32x4(quarter(2 * at), quarter(2 * at + 1));
        i8x16_bitmask(i8x16_narrow_i16x8(half(0), half(1))).into()
    }

    #[cfg(not(all(target_arch = "wasm32", target_feature = "simd128")))]
    #[inline(always)]
    fn matches_halves(self, line: &Line, mask: u32, key: u32) -> u32 {
        let halves: &[u32; 16] = bytemuck::cast_ref(line);
        (0..16).fold(0, |bits, slot| {
            bits | u32::from(u32::from_le(halves[slot]) & mask == key) << slot
        })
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
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Avx2(()))
    }

    /// Runs `work`. What is inlined into it is compiled for these instructions.
    #[inline(always)]
    pub fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if `detect` found all five features.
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

    #[inline(always)]
    fn matches_halves(self, line: &Line, mask: u32, key: u32) -> u32 {
        use std::arch::x86_64::*;
        let [low, high]: [__m256i; 2] = bytemuck::cast(*line);
        // SAFETY: as for `matches`.
        unsafe {
            let (mask, key) = (_mm256_set1_epi32(mask as i32), _mm256_set1_epi32(key as i32));
            let (low, high) = (_mm256_and_si256(low, mask), _mm256_and_si256(high, mask));
            let low = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(low, key)));
            let high = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(high, key)));
            (low | high << 8) as u32
        }
    }

    #[inline(always)]
    fn blend(
        self,
        line: &mut Line,
        owners: &[u8; 64],
        owner: u8,
        picks: &[u8; 64],
        value: u64,
    ) -> bool {
        use std::arch::x86_64::*;
        let [owners, picks]: [[__m256i; 2]; 2] = [bytemuck::cast(*owners), bytemuck::cast(*picks)];
        let halves: &mut [__m256i; 2] = bytemuck::cast_mut(line);
        // SAFETY: as for `matches`.
        unsafe {
            let (owner, value) = (_mm256_set1_epi8(owner as i8), _mm256_set1_epi64x(value as i64));
            for half in 0..2 {
                let is_owned = _mm256_cmpeq_epi8(owners[half], owner);
                let picked = _mm256_shuffle_epi8(value, picks[half]);
                halves[half] = _mm256_blendv_epi8(halves[half], picked, is_owned);
            }
        }
        true
    }
}

/// Evaluates `$body` with the best [`Instructions`] that this processor has. The functions that it
/// calls must be `#[inline(always)]` to gain from them.
macro_rules! with_best_instructions {
    (|$instructions:pat_param| $body:expr) => {{
        #[cfg_attr(not(target_arch = "x86_64"), allow(unused_labels))]
        'chosen: {
            #[cfg(target_arch = "x86_64")]
            if let Some(avx2) = $crate::simd::Avx2::detect() {
                let $instructions = avx2;
                let result = avx2.enable(
                    #[inline(always)]
                    || $body,
                );
                break 'chosen result;
            }
            let $instructions = $crate::simd::Portable;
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
            let halves = with_best_instructions!(|best| best.matches_halves(&line, 1, 1));
            assert_eq!(halves, Portable.matches_halves(&line, 1, 1));
        }
    }
}
