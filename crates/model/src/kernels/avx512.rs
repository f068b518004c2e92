//! AVX-512, with or without VNNI's fused byte multiply.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::BLOCK;
use super::avx2::Avx2;
use super::simd::{Dot, Halves, LANES, Simd, instructions};

#[derive(Clone, Copy, Debug)]
pub(super) struct Avx512<const VNNI: bool>(Avx2);

impl<const VNNI: bool> Avx512<VNNI> {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && (!VNNI || is_x86_feature_detected!("avx512vnni"));
        Avx2::detect().filter(|_| found).map(Self)
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]
fn with_vnni<R>(work: impl FnOnce() -> R) -> R {
    work()
}

impl<const VNNI: bool> Simd for Avx512<VNNI> {
    type Floats = __m512;
    type Ints = __m512i;

    const WIDE: bool = true;

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: `detect` found these features.
        unsafe { if VNNI { with_vnni(work) } else { with_avx512(work) } }
    }

    instructions! {
        fn splat(self, value: f32) -> __m512 { _mm512_set1_ps(value) }
        fn load(self, values: &[f32; LANES]) -> __m512 { transmute(*values) }
        fn store(self, values: __m512) -> [f32; LANES] { transmute(values) }
        fn widen(self, values: &Halves) -> __m512 { _mm512_cvtph_ps(transmute(*values)) }
        fn mul(self, a: __m512, b: __m512) -> __m512 { _mm512_mul_ps(a, b) }
        fn mul_add(self, a: __m512, b: __m512, c: __m512) -> __m512 { _mm512_fmadd_ps(a, b, c) }

        fn narrow(self, values: __m512) -> Halves {
            transmute(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(values))
        }

        fn magnitude(self, values: &[f32; BLOCK]) -> u32 { self.0.magnitude(values) }

        fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], i32) {
            self.0.round(values, factor)
        }

        fn transpose(self, rows: &[[u8; 16]; LANES]) -> [__m512i; 4] {
            // Every fourth row shares a register, which leaves a 4 × 4 transpose in each quarter.
            let mut r = [_mm512_setzero_si512(); 4];
            for (first, r) in r.iter_mut().enumerate() {
                *r = _mm512_castsi128_si512(transmute(rows[first]));
                *r = _mm512_inserti32x4::<1>(*r, transmute(rows[first + 4]));
                *r = _mm512_inserti32x4::<2>(*r, transmute(rows[first + 8]));
                *r = _mm512_inserti32x4::<3>(*r, transmute(rows[first + 12]));
            }
            let low = [_mm512_unpacklo_epi32(r[0], r[1]), _mm512_unpacklo_epi32(r[2], r[3])];
            let high = [_mm512_unpackhi_epi32(r[0], r[1]), _mm512_unpackhi_epi32(r[2], r[3])];
            [
                _mm512_unpacklo_epi64(low[0], low[1]),
                _mm512_unpackhi_epi64(low[0], low[1]),
                _mm512_unpacklo_epi64(high[0], high[1]),
                _mm512_unpackhi_epi64(high[0], high[1]),
            ]
        }

        fn bytes(self, quads: __m512i) -> __m512i {
            if VNNI { _mm512_xor_si512(quads, _mm512_set1_epi8(i8::MIN)) } else { quads }
        }

        fn nibbles(self, quads: __m512i) -> [__m512i; 2] {
            let (low, high, mask) = if VNNI {
                (_mm512_slli_epi32::<4>(quads), quads, _mm512_set1_epi8(!0x0f))
            } else {
                (quads, _mm512_srli_epi32::<4>(quads), _mm512_set1_epi8(0x0f))
            };
            [_mm512_and_si512(low, mask), _mm512_and_si512(high, mask)]
        }
    }
}

impl<const VNNI: bool> Dot for Avx512<VNNI> {
    instructions! {
        fn start(self, excess: i32) -> __m512i { _mm512_set1_epi32(if VNNI { excess } else { 0 }) }

        fn dot<const Q4: bool>(self, sum: __m512i, weights: __m512i, quad: i32) -> __m512i {
            let quad = _mm512_set1_epi32(quad);
            if VNNI {
                _mm512_dpbusd_epi32(sum, weights, quad)
            } else if Q4 {
                // A block's 16 products of at most 15 × 127 fit in 16 bits.
                _mm512_add_epi16(sum, _mm512_maddubs_epi16(weights, quad))
            } else {
                // Raised by 128, two products would saturate; so move the sign to the activation.
                let negative = _mm512_movepi8_mask(weights);
                let signed = _mm512_mask_sub_epi8(quad, negative, _mm512_setzero_si512(), quad);
                let pairs = _mm512_maddubs_epi16(_mm512_abs_epi8(weights), signed);
                _mm512_add_epi32(sum, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1)))
            }
        }

        fn finish<const Q4: bool>(self, sum: __m512i, excess: i32) -> __m512 {
            _mm512_cvtepi32_ps(if Q4 && !VNNI {
                let sum = _mm512_madd_epi16(sum, _mm512_set1_epi16(16));
                _mm512_add_epi32(sum, _mm512_set1_epi32(excess))
            } else {
                sum
            })
        }
    }
}
