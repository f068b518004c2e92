//! Products on AVX2, which multiplies unsigned by signed bytes and adds them in pairs, to 16 bits.
//!
//! The narrower the weights, the more pairs can be added before the sum must be widened. With
//! eight bits even one pair could overflow, so they take more instructions.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::Range;

use super::unpack::{Kind, Unpacked};
use super::{Dot, WIDENED};
use crate::kernels::Quantized;
use crate::kernels::avx2::Avx2;
use crate::kernels::simd::Simd;

impl Dot for Avx2 {
    type Lanes = Self;

    /// 32 products of signed bytes take three turns at the multiplier, and of 16-bit words one.
    const WIDENS: bool = true;

    fn lanes(self) -> Self {
        self
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        Simd::enable(self, work)
    }

    #[inline(always)]
    fn prepare<K: Kind, const STEPS: usize>(self, quads: [__m256i; 8]) -> [__m256i; STEPS] {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe {
            let mut steps = [_mm256_setzero_si256(); STEPS];
            for quad in 0..8 {
                if STEPS == WIDENED {
                    let [even, odd] = words(quads[quad]);
                    [steps[2 * quad], steps[2 * quad + 1]] = [even, odd];
                    steps[STEPS - 1] =
                        _mm256_add_epi32(steps[STEPS - 1], _mm256_madd_epi16(even, odd));
                } else {
                    let raise = _mm256_set1_epi8(Self::raise::<K>() as i8);
                    steps[quad] = _mm256_add_epi8(quads[quad], raise);
                }
            }
            steps
        }
    }

    fn raise<K: Kind>() -> u8 {
        if K::BITS == 7 { 64 } else { 0 }
    }

    #[inline(always)]
    fn sums<K: Kind, const STEPS: usize, const R: usize, const T: usize>(
        self,
        weights: &[Unpacked<Self, STEPS>; R],
        input: &[Quantized; T],
        quads: Range<usize>,
    ) -> [[__m256i; R]; T] {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe {
            if const { STEPS == WIDENED } {
                word_sums(weights, input)
            } else {
                byte_sums::<K, STEPS, R, T>(weights, input, quads)
            }
        }
    }
}

/// # Safety
///
/// The processor has AVX2.
#[inline(always)]
unsafe fn byte_sums<K: Kind, const STEPS: usize, const R: usize, const T: usize>(
    weights: &[Unpacked<Avx2, STEPS>; R],
    input: &[Quantized; T],
    quads: Range<usize>,
) -> [[__m256i; R]; T] {
    // The most quads whose pairs of products cannot overflow.
    let run = const { if K::BITS == 8 { 1 } else { 1 << (7 - K::BITS) } };
    // SAFETY: the caller's promise.
    unsafe {
        let mut sums = [[_mm256_setzero_si256(); R]; T];
        let mut pairs = sums;
        unrolled!(|QUAD in 0, 1, 2, 3, 4, 5, 6, 7| if quads.contains(&QUAD) {
            for t in 0..T {
                let values = _mm256_set1_epi32(input[t].quad(QUAD));
                for r in 0..R {
                    let (weights, pairs, sum) = (weights[r].steps[QUAD], &mut pairs[t][r], &mut sums[t][r]);
                    let new = if K::BITS == 8 {
                        // The weight's sign moves to the activation.
                        _mm256_maddubs_epi16(_mm256_abs_epi8(weights), _mm256_sign_epi8(values, weights))
                    } else {
                        _mm256_maddubs_epi16(weights, values)
                    };
                    *pairs = if QUAD.is_multiple_of(run) { new } else { in_order(_mm256_add_epi16(*pairs, new)) };
                    if QUAD % run == run - 1 {
                        let wide = _mm256_madd_epi16(*pairs, _mm256_set1_epi16(1));
                        *sum = in_order(_mm256_add_epi32(*sum, wide));
                    }
                }
            }
        });
        sums
    }
}

/// Winograd's inner product, which trades half the multiplications for additions, of which a core
/// does twice as many at once: `w₀x₀ + w₁x₁ = (w₀ + x₁)(w₁ + x₀) − w₀w₁ − x₀x₁`. The last two terms
/// are summed beforehand, in the weights' last step and in the activations' `neighbours`.
///
/// # Safety
///
/// The processor has AVX2.
#[inline(always)]
unsafe fn word_sums<const STEPS: usize, const R: usize, const T: usize>(
    weights: &[Unpacked<Avx2, STEPS>; R],
    input: &[Quantized; T],
) -> [[__m256i; R]; T] {
    // SAFETY: the caller's promise, and vectors are only read as plain numbers, and the reverse.
    unsafe {
        let mut widened = [[_mm256_setzero_si256(); 2]; T];
        for t in 0..T {
            widened[t] = words(transmute::<[i8; 32], __m256i>(input[t].values));
        }
        // Makes each broadcast a load, which is free, and not a shuffle.
        let widened = std::hint::black_box(&*(&raw const widened).cast::<[[[i32; 8]; 2]; T]>());
        let mut sums = [[_mm256_setzero_si256(); R]; T];
        for t in 0..T {
            for r in 0..R {
                sums[t][r] = _mm256_sub_epi32(
                    _mm256_set1_epi32(input[t].neighbours),
                    weights[r].steps[STEPS - 1],
                );
            }
        }
        unrolled!(|QUAD in 0, 1, 2, 3, 4, 5, 6, 7| for r in 0..R {
            for t in 0..T {
                let even = _mm256_add_epi16(weights[r].steps[2 * QUAD], _mm256_set1_epi32(widened[t][1][QUAD]));
                let odd = _mm256_add_epi16(weights[r].steps[2 * QUAD + 1], _mm256_set1_epi32(widened[t][0][QUAD]));
                sums[t][r] = in_order(_mm256_add_epi32(sums[t][r], _mm256_madd_epi16(even, odd)));
            }
        });
        sums
    }
}

/// The even bytes and the odd bytes, each widened to 16 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn words(bytes: __m256i) -> [__m256i; 2] {
    [_mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(bytes)), _mm256_srai_epi16::<8>(bytes)]
}

/// Stops the compiler from regrouping a running sum into a tree, whose branches would spill.
#[inline]
#[target_feature(enable = "avx2")]
fn in_order(mut sum: __m256i) -> __m256i {
    // SAFETY: there is no instruction here.
    unsafe { asm!("/* {} */", inout(ymm_reg) sum, options(nomem, nostack, preserves_flags)) };
    sum
}
