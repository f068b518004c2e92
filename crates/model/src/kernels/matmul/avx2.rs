//! Products on AVX2, which multiplies unsigned by signed bytes and adds them in pairs, to 16 bits.
//!
//! The narrower the weights, the more pairs can be added before the sum must be widened. With
//! eight bits even one pair could overflow, so the sign of one factor must move to the other.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::Range;

use super::unpack::{Kind, Unpacked};
use super::{Dot, VARIANTS};
use crate::kernels::avx2::Avx2;
use crate::kernels::lanes::Lanes;
use crate::kernels::simd::Simd;
use crate::kernels::{BLOCK, Quantized};

impl Dot for Avx2 {
    type Lanes = Self;

    const HAS_VARIANTS: bool = true;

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
                if STEPS == VARIANTS {
                    for (variant, mask) in
                        [0, 0xff00, 0xff00_0000, 0xff00_ff00].into_iter().enumerate()
                    {
                        steps[4 * quad + variant] = self.xor(quads[quad], self.int(mask));
                    }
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
            if const { STEPS == VARIANTS } {
                unsigned_sums(weights, input)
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

/// A block of activations taken apart into magnitudes and signs, for [`unsigned_sums`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::kernels) struct Unsigned {
    /// In quads.
    magnitudes: [i32; 8],
    /// For each quad, bits 2 and 3 are the signs of the first of each pair, and bits 5 and 6 say
    /// whether the second's sign differs. They are placed to serve as offsets in bytes.
    codes: [u8; 8],
    /// Minus the sum of those seconds.
    correction: i32,
}

impl Unsigned {
    #[inline(always)]
    pub fn of(values: &[i8; BLOCK]) -> Self {
        // SAFETY: every x86-64 processor has SSE2, and only plain numbers are transmuted.
        unsafe {
            let (zero, ones) = (_mm_setzero_si128(), _mm_set1_epi16(1));
            let (mut magnitudes, mut codes, mut correction) = ([zero; 2], [zero; 2], zero);
            for (half, values) in
                transmute::<[i8; BLOCK], [__m128i; 2]>(*values).into_iter().enumerate()
            {
                let negative = _mm_cmpgt_epi8(zero, values);
                magnitudes[half] = _mm_sub_epi8(_mm_xor_si128(values, negative), negative);
                // From here on, each 16-bit lane is a pair.
                let differs =
                    _mm_srai_epi16::<15>(_mm_xor_si128(values, _mm_slli_epi16::<8>(values)));
                let bits = _mm_or_si128(
                    _mm_and_si128(negative, _mm_set1_epi32(0x0008_0004)),
                    _mm_and_si128(differs, _mm_set1_epi32(0x0040_0020)),
                );
                codes[half] = _mm_madd_epi16(bits, ones);
                correction =
                    _mm_sub_epi16(correction, _mm_and_si128(_mm_srai_epi16::<8>(values), differs));
            }
            let codes = _mm_packs_epi16(_mm_packs_epi32(codes[0], codes[1]), zero);
            Self {
                magnitudes: transmute::<[__m128i; 2], [i32; 8]>(magnitudes),
                codes: _mm_cvtsi128_si64(codes).to_le_bytes(),
                correction: transmute::<__m128i, [i32; 4]>(_mm_madd_epi16(correction, ones))
                    .iter()
                    .sum(),
            }
        }
    }
}

/// For each code over four, the signs of the first of each pair, as two 16-bit numbers.
static FIRST_SIGNS: [u32; 32] = {
    let (mut table, mut index) = ([0; 32], 0);
    while index < 32 {
        table[index] = [0x0001_0001, 0x0001_ffff, 0xffff_0001, 0xffff_ffff][index % 4];
        index += 1;
    }
    table
};

/// Makes the activation the unsigned factor, which saves a quarter of the instructions.
///
/// With `s` the sign of `x₀`, `w₀x₀ + w₁x₁ = s × (w₀|x₀| ± w₁|x₁|)`. Each quad of weights is unpacked
/// in four variants, with the second of each pair inverted or not, and the activations' signs choose
/// one. Inverting gives `-w - 1`, which unlike `-w` always fits, and the correction makes up for it.
///
/// # Safety
///
/// The processor has AVX2.
#[inline(always)]
unsafe fn unsigned_sums<const STEPS: usize, const R: usize, const T: usize>(
    weights: &[Unpacked<Avx2, STEPS>; R],
    input: &[Quantized; T],
) -> [[__m256i; R]; T] {
    assert!(STEPS == VARIANTS);
    // SAFETY: the caller's promise. Every code is a multiple of four within the table, and its bits
    // 5 and 6 stay within a quad's four variants.
    unsafe {
        let mut sums = [[_mm256_setzero_si256(); R]; T];
        for t in 0..T {
            sums[t] = [_mm256_set1_epi32(input[t].unsigned.correction); R];
        }
        unrolled!(|QUAD in 0, 1, 2, 3, 4, 5, 6, 7| for t in 0..T {
            let code = usize::from(input[t].unsigned.codes[QUAD]);
            let signs = _mm256_set1_epi32(FIRST_SIGNS.as_ptr().byte_add(code).read().cast_signed());
            let magnitudes = _mm256_set1_epi32(input[t].unsigned.magnitudes[QUAD]);
            for r in 0..R {
                let variant = weights[r].steps.as_ptr().add(4 * QUAD).byte_add(code & 0x60).read();
                let products = _mm256_madd_epi16(_mm256_maddubs_epi16(magnitudes, variant), signs);
                sums[t][r] = in_order(_mm256_add_epi32(sums[t][r], products));
            }
        });
        sums
    }
}

/// Stops the compiler from regrouping a running sum into a tree, whose branches would spill.
#[inline]
#[target_feature(enable = "avx2")]
fn in_order(mut sum: __m256i) -> __m256i {
    // SAFETY: there is no instruction here.
    unsafe { asm!("/* {} */", inout(ymm_reg) sum, options(nomem, nostack, preserves_flags)) };
    sum
}
