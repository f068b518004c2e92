//! AVX2 with FMA and F16C: two registers to a vector.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::simd::{Halves, LANES, Simd, instructions};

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

        fn start(self, _excess: i32) -> Self::Ints { [_mm256_setzero_si256(); 2] }

        // The same two routes as AVX-512 without VNNI, for the same reasons.
        fn dot<const Q4: bool>(self, sum: Self::Ints, weights: Self::Ints, quad: i32) -> Self::Ints {
            let quad = _mm256_set1_epi32(quad);
            both!(|h| if Q4 {
                _mm256_add_epi16(sum[h], _mm256_maddubs_epi16(weights[h], quad))
            } else {
                let signed = _mm256_sign_epi8(quad, weights[h]);
                let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(weights[h]), signed);
                _mm256_add_epi32(sum[h], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
            })
        }

        fn finish<const Q4: bool>(self, sum: Self::Ints, excess: i32) -> Self::Floats {
            both!(|h| _mm256_cvtepi32_ps(if Q4 {
                let sum = _mm256_madd_epi16(sum[h], _mm256_set1_epi16(16));
                _mm256_add_epi32(sum, _mm256_set1_epi32(excess))
            } else {
                sum[h]
            }))
        }
    }
}
