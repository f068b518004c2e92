//! AVX2 with FMA and F16C: two registers to a vector.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::BLOCK;
use super::lanes::{Column, Lanes};
use super::simd::{Halves, LANES, ROUNDER, Simd, instructions};

#[derive(Clone, Copy, Debug)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("f16c");
        found.then_some(Self(()))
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

        fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], [i32; 2]) {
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
            let [a, b, c, d]: [i64; 4] = transmute(_mm256_sad_epu8(raised, _mm256_setzero_si256()));
            (transmute(bytes), [(a + b) as i32 - 128 * 16, (c + d) as i32 - 128 * 16])
        }
    }
}

impl Lanes for Avx2 {
    type Ints = __m256i;
    type Floats = __m256;

    const ROWS: usize = 8;

    instructions! {
        fn int(self, value: u32) -> __m256i { _mm256_set1_epi32(value as i32) }
        fn and(self, a: __m256i, b: __m256i) -> __m256i { _mm256_and_si256(a, b) }
        fn xor(self, a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        fn wrapping_mul(self, a: __m256i, b: __m256i) -> __m256i { _mm256_mullo_epi32(a, b) }
        fn float(self, value: f32) -> __m256 { _mm256_set1_ps(value) }
        fn to_floats(self, a: __m256i) -> __m256 { _mm256_cvtepi32_ps(a) }
        fn times(self, a: __m256, b: __m256) -> __m256 { _mm256_mul_ps(a, b) }
        fn times_plus(self, a: __m256, b: __m256, c: __m256) -> __m256 { _mm256_fmadd_ps(a, b, c) }

        fn quads(self, rows: Column<'_, Self>, offset: usize) -> [__m256i; 4] {
            // Every fourth row shares a register, which leaves a 4 × 4 transpose in each half.
            let mut r = [_mm256_setzero_si256(); 4];
            for (first, r) in r.iter_mut().enumerate() {
                let low = rows.read::<16>(first, offset);
                let high = rows.read::<16>(first + 4, offset);
                *r = _mm256_set_m128i(transmute(high), transmute(low));
            }
            let low = [_mm256_unpacklo_epi32(r[0], r[1]), _mm256_unpacklo_epi32(r[2], r[3])];
            let high = [_mm256_unpackhi_epi32(r[0], r[1]), _mm256_unpackhi_epi32(r[2], r[3])];
            [
                _mm256_unpacklo_epi64(low[0], low[1]),
                _mm256_unpackhi_epi64(low[0], low[1]),
                _mm256_unpacklo_epi64(high[0], high[1]),
                _mm256_unpackhi_epi64(high[0], high[1]),
            ]
        }

        fn halves(self, rows: Column<'_, Self>, offset: usize) -> __m256 {
            let load = |row| transmute(rows.window(row, offset));
            let pair = |row| _mm_blend_epi16::<0xaa>(load(row), load(row + 1));
            let four = |row| _mm_blend_epi32::<0b1010>(pair(row), pair(row + 2));
            _mm256_cvtph_ps(_mm_blend_epi32::<0b1100>(four(0), four(4)))
        }

        fn shift_left(self, a: __m256i, bits: usize) -> __m256i {
            _mm256_sllv_epi32(a, self.int(bits as u32))
        }

        fn shift_right(self, a: __m256i, bits: usize) -> __m256i {
            _mm256_srlv_epi32(a, self.int(bits as u32))
        }

        fn look_up(self, table: [i8; 16], indices: __m256i) -> __m256i {
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(transmute(table)), indices)
        }

        fn get(self, values: &[f32; BLOCK], index: usize) -> __m256 {
            transmute(values.as_chunks::<8>().0[index])
        }

        fn set(self, values: &mut [f32; BLOCK], index: usize, to: __m256) {
            values.as_chunks_mut::<8>().0[index] = transmute(to);
        }
    }
}
