//! AVX2 with FMA and F16C: two registers to a vector, and matrix products of its own.

mod many;
mod one;

use std::arch::x86_64::*;
use std::mem::transmute;

use super::simd::{Halves, LANES, ROUNDER, Simd, instructions};
use super::{BLOCK, Block, Format, Quantized, Weights};

#[derive(Clone, Copy, Debug)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        found.then_some(Self(()))
    }

    /// As [`InstructionSet::multiply`](super::InstructionSet::multiply), to the last bit.
    pub fn multiply(self, band: Weights<'_>, input: &[Quantized], out: &mut [Block]) {
        // SAFETY: `detect` found these features.
        unsafe {
            match (band.format, &mut *out) {
                (Format::Q8 | Format::Q7, [out]) => one::product::<false>(band, input, out),
                (Format::Q4, [out]) => one::product::<true>(band, input, out),
                // In each, some 20 KB of a 32 KB first-level cache hold unpacked weights.
                (Format::Q8, _) => many::product::<false, 16, 10>(self, band, input, out),
                (Format::Q7, _) => many::product::<false, 8, 16>(self, band, input, out),
                (Format::Q4, _) => many::product::<true, 8, 16>(self, band, input, out),
            }
        }
    }
}

/// Adds one block's dot products with 8 rows to their totals. For Q4 each is in two 16-bit parts,
/// which is room enough for 16 products of at most 15 × 127.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn add_block<const Q4: bool>(
    totals: &mut [f32; 8],
    mut sums: __m256i,
    scales: __m256,
    input: &Quantized,
) {
    if Q4 {
        sums = _mm256_madd_epi16(sums, _mm256_set1_epi16(16));
        sums = _mm256_add_epi32(sums, _mm256_set1_epi32(input.excess));
    }
    let scales = _mm256_mul_ps(scales, _mm256_set1_ps(input.scale));
    // SAFETY: `totals` is one vector long.
    unsafe {
        let old = _mm256_loadu_ps(totals.as_ptr());
        _mm256_storeu_ps(
            totals.as_mut_ptr(),
            _mm256_fmadd_ps(_mm256_cvtepi32_ps(sums), scales, old),
        );
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Evaluates `$body` for each of a vector's two registers.
macro_rules! both {
    (|$half:ident| $body:expr) => {
        [
            {
                let $half = 0;
                $body
            },
            {
                let $half = 1;
                $body
            },
        ]
    };
}

impl Simd for Avx2 {
    type Floats = [__m256; 2];
    type Ints = [__m256i; 2];

    const WIDE: bool = false;

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: `detect` found these features.
        unsafe { with_avx2(work) }
    }

    instructions! {
        fn splat(self, value: f32) -> Self::Floats { [_mm256_set1_ps(value); 2] }
        fn load(self, values: &[f32; LANES]) -> Self::Floats { transmute(*values) }
        fn store(self, values: Self::Floats) -> [f32; LANES] { transmute(values) }

        fn widen(self, values: &Halves) -> Self::Floats {
            let values: [__m128i; 2] = transmute(*values);
            both!(|h| _mm256_cvtph_ps(values[h]))
        }

        fn narrow(self, values: Self::Floats) -> Halves {
            transmute(both!(|h| _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(values[h])))
        }

        fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
            both!(|h| _mm256_mul_ps(a[h], b[h]))
        }

        fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats {
            both!(|h| _mm256_fmadd_ps(a[h], b[h], c[h]))
        }

        fn magnitude(self, values: &[f32; BLOCK]) -> u32 {
            let values: [[__m256i; 2]; 2] = transmute(*values);
            let size = _mm256_set1_epi32(i32::MAX);
            let [a, b] = both!(|p| {
                let [a, b] = both!(|h| _mm256_and_si256(values[p][h], size));
                _mm256_max_epi32(a, b)
            });
            let [a, b]: [__m128i; 2] = transmute(_mm256_max_epi32(a, b));
            let top = _mm_max_epi32(a, b);
            let top = _mm_max_epi32(top, _mm_shuffle_epi32::<0b1110>(top));
            _mm_cvtsi128_si32(_mm_max_epi32(top, _mm_shuffle_epi32::<1>(top))) as u32
        }

        fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], i32) {
            let values: [[__m256; 2]; 2] = transmute(*values);
            let (factor, rounder) = (_mm256_set1_ps(factor), _mm256_set1_ps(ROUNDER));
            let [a, b] = both!(|p| {
                let [a, b] = both!(|h| {
                    let rounded = _mm256_fmadd_ps(values[p][h], factor, rounder);
                    _mm256_sub_epi32(transmute(rounded), transmute(rounder))
                });
                _mm256_packs_epi32(a, b)
            });
            // Packing works within each half of a register, which leaves the quads out of order.
            let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
            let bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(a, b), order);
            let raised = _mm256_xor_si256(bytes, _mm256_set1_epi8(i8::MIN));
            let [a, b]: [__m128i; 2] = transmute(_mm256_sad_epu8(raised, _mm256_setzero_si256()));
            let [a, b]: [i64; 2] = transmute(_mm_add_epi64(a, b));
            (transmute(bytes), (a + b) as i32 - 128 * BLOCK as i32)
        }

        fn transpose(self, rows: &[[u8; 16]; LANES]) -> [Self::Ints; 4] {
            let mut r = [[_mm256_setzero_si256(); 2]; 4];
            for (first, r) in r.iter_mut().enumerate() {
                *r = both!(|h| {
                    let row = 8 * h + first;
                    _mm256_set_m128i(transmute(rows[row + 4]), transmute(rows[row]))
                });
            }
            let low = both!(|p| both!(|h| _mm256_unpacklo_epi32(r[2 * p][h], r[2 * p + 1][h])));
            let high = both!(|p| both!(|h| _mm256_unpackhi_epi32(r[2 * p][h], r[2 * p + 1][h])));
            [
                both!(|h| _mm256_unpacklo_epi64(low[0][h], low[1][h])),
                both!(|h| _mm256_unpackhi_epi64(low[0][h], low[1][h])),
                both!(|h| _mm256_unpacklo_epi64(high[0][h], high[1][h])),
                both!(|h| _mm256_unpackhi_epi64(high[0][h], high[1][h])),
            ]
        }

        fn bytes(self, quads: Self::Ints) -> Self::Ints { quads }

        fn nibbles(self, quads: Self::Ints) -> [Self::Ints; 2] {
            let mask = _mm256_set1_epi8(0x0f);
            [
                both!(|h| _mm256_and_si256(quads[h], mask)),
                both!(|h| _mm256_and_si256(_mm256_srli_epi32::<4>(quads[h]), mask)),
            ]
        }
    }
}
