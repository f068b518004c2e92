//! Products on AVX2 and on AVX-512 without VNNI, which multiply unsigned by signed bytes and add
//! them in pairs, to 16 bits.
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
use crate::kernels::avx512::Avx512;
use crate::kernels::lanes::Lanes;
use crate::kernels::simd::{Simd, instructions};
use crate::kernels::{BLOCK, Quantized};

/// The instructions on pairs of numbers, for one width of register.
pub(super) trait Pairs: Lanes + Simd {
    /// `vpmaddubsw`: each 16-bit lane is the saturated sum of two products of bytes.
    fn byte_products(self, unsigned: Self::Ints, signed: Self::Ints) -> Self::Ints;
    /// The same for signed `weights`, whose signs move to the `values`. No value may be -128.
    fn signed_byte_products(self, weights: Self::Ints, values: Self::Ints) -> Self::Ints;
    /// `vpmaddwd`: each 32-bit lane is the sum of two products of 16-bit numbers.
    fn word_products(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn add_bytes(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    /// Here and in [`Pairs::add_ints`], the compiler may not regroup a running sum into a tree,
    /// whose branches would spill.
    fn add_words(self, sum: Self::Ints, more: Self::Ints) -> Self::Ints;
    fn add_ints(self, sum: Self::Ints, more: Self::Ints) -> Self::Ints;
}

#[derive(Clone, Copy)]
pub(super) struct Madd<P>(pub P);

impl<P: Pairs> Dot for Madd<P> {
    type Lanes = P;

    const HAS_VARIANTS: bool = true;

    fn lanes(self) -> P {
        self.0
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.enable(work)
    }

    #[inline(always)]
    fn prepare<K: Kind, const STEPS: usize>(self, quads: [P::Ints; 8]) -> [P::Ints; STEPS] {
        let (p, mut steps) = (self.0, [quads[0]; STEPS]);
        for quad in 0..8 {
            if STEPS == VARIANTS {
                for (variant, mask) in [0, 0xff00, 0xff00_0000, 0xff00_ff00].into_iter().enumerate()
                {
                    steps[4 * quad + variant] = p.xor(quads[quad], p.int(mask));
                }
            } else {
                let raise = p.int(u32::from_le_bytes([Self::raise::<K>(); 4]));
                steps[quad] = p.add_bytes(quads[quad], raise);
            }
        }
        steps
    }

    fn raise<K: Kind>() -> u8 {
        if K::BITS == 7 { 64 } else { 0 }
    }

    #[inline(always)]
    fn sums<K: Kind, const STEPS: usize, const R: usize, const T: usize>(
        self,
        weights: &[Unpacked<P, STEPS>; R],
        input: &[Quantized; T],
        quads: Range<usize>,
    ) -> [[P::Ints; R]; T] {
        if const { STEPS == VARIANTS } {
            unsigned_sums(self.0, weights, input)
        } else {
            byte_sums::<P, K, STEPS, R, T>(self.0, weights, input, quads)
        }
    }
}

#[inline(always)]
fn byte_sums<P: Pairs, K: Kind, const STEPS: usize, const R: usize, const T: usize>(
    p: P,
    weights: &[Unpacked<P, STEPS>; R],
    input: &[Quantized; T],
    quads: Range<usize>,
) -> [[P::Ints; R]; T] {
    // The most quads whose pairs of products cannot overflow.
    let run = const { if K::BITS == 8 { 1 } else { 1 << (7 - K::BITS) } };
    let (mut sums, mut pairs) = ([[p.int(0); R]; T], [[p.int(0); R]; T]);
    unrolled!(|QUAD in 0, 1, 2, 3, 4, 5, 6, 7| if quads.contains(&QUAD) {
        for t in 0..T {
            let values = p.int(input[t].quad(QUAD));
            for r in 0..R {
                let (pairs, sum) = (&mut pairs[t][r], &mut sums[t][r]);
                let new = match K::BITS {
                    8 => p.signed_byte_products(weights[r].steps[QUAD], values),
                    _ => p.byte_products(weights[r].steps[QUAD], values),
                };
                *pairs = if QUAD.is_multiple_of(run) { new } else { p.add_words(*pairs, new) };
                if QUAD % run == run - 1 {
                    *sum = p.add_ints(*sum, p.word_products(*pairs, p.int(0x0001_0001)));
                }
            }
        }
    });
    sums
}

/// A block of activations taken apart into magnitudes and signs, for [`unsigned_sums`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::kernels) struct Unsigned {
    /// In quads.
    magnitudes: [u32; 8],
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
                magnitudes: transmute::<[__m128i; 2], [u32; 8]>(magnitudes),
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
#[inline(always)]
fn unsigned_sums<P: Pairs, const STEPS: usize, const R: usize, const T: usize>(
    p: P,
    weights: &[Unpacked<P, STEPS>; R],
    input: &[Quantized; T],
) -> [[P::Ints; R]; T] {
    assert!(STEPS == VARIANTS);
    let mut sums = [[p.int(0); R]; T];
    for t in 0..T {
        sums[t] = [p.int(input[t].unsigned.correction.cast_unsigned()); R];
    }
    unrolled!(|QUAD in 0, 1, 2, 3, 4, 5, 6, 7| for t in 0..T {
        let Unsigned { magnitudes, codes, .. } = &input[t].unsigned;
        let (code, magnitudes) = (usize::from(codes[QUAD]), p.int(magnitudes[QUAD]));
        // SAFETY: every code is a multiple of four below 128.
        let signs = p.int(unsafe { FIRST_SIGNS.as_ptr().byte_add(code).read() });
        for r in 0..R {
            let variant = weights[r].steps[4 * QUAD + (code >> 5 & 3)];
            let products = p.word_products(p.byte_products(magnitudes, variant), signs);
            sums[t][r] = p.add_ints(sums[t][r], products);
        }
    });
    sums
}

impl Pairs for Avx2 {
    instructions! {
        fn byte_products(self, a: __m256i, b: __m256i) -> __m256i { _mm256_maddubs_epi16(a, b) }
        fn word_products(self, a: __m256i, b: __m256i) -> __m256i { _mm256_madd_epi16(a, b) }
        fn add_bytes(self, a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi8(a, b) }
        fn add_words(self, a: __m256i, b: __m256i) -> __m256i { hide_256(_mm256_add_epi16(a, b)) }
        fn add_ints(self, a: __m256i, b: __m256i) -> __m256i { hide_256(_mm256_add_epi32(a, b)) }

        fn signed_byte_products(self, weights: __m256i, values: __m256i) -> __m256i {
            _mm256_maddubs_epi16(_mm256_abs_epi8(weights), _mm256_sign_epi8(values, weights))
        }
    }
}

impl Pairs for Avx512 {
    instructions! {
        fn byte_products(self, a: __m512i, b: __m512i) -> __m512i { _mm512_maddubs_epi16(a, b) }
        fn word_products(self, a: __m512i, b: __m512i) -> __m512i { _mm512_madd_epi16(a, b) }
        fn add_bytes(self, a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi8(a, b) }
        fn add_words(self, a: __m512i, b: __m512i) -> __m512i { hide_512(_mm512_add_epi16(a, b)) }
        fn add_ints(self, a: __m512i, b: __m512i) -> __m512i { hide_512(_mm512_add_epi32(a, b)) }

        fn signed_byte_products(self, weights: __m512i, values: __m512i) -> __m512i {
            let negative = _mm512_movepi8_mask(weights);
            let signed = _mm512_mask_sub_epi8(values, negative, _mm512_setzero_si512(), values);
            _mm512_maddubs_epi16(_mm512_abs_epi8(weights), signed)
        }
    }
}

/// Hides from the compiler where a value came from.
#[inline]
#[target_feature(enable = "avx2")]
fn hide_256(mut sum: __m256i) -> __m256i {
    // SAFETY: there is no instruction here.
    unsafe { asm!("/* {} */", inout(ymm_reg) sum, options(nomem, nostack, preserves_flags)) };
    sum
}

#[inline]
#[target_feature(enable = "avx512f")]
fn hide_512(mut sum: __m512i) -> __m512i {
    // SAFETY: there is no instruction here.
    unsafe { asm!("/* {} */", inout(zmm_reg) sum, options(nomem, nostack, preserves_flags)) };
    sum
}
