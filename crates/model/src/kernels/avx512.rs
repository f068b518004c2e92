//! AVX-512: one register to a vector.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::BLOCK;
use super::avx2::Avx2;
use super::lanes::{Column, Lanes};
use super::simd::{Halves, LANES, Simd, instructions};

#[derive(Clone, Copy, Debug)]
pub(super) struct Avx512(Avx2);

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        Avx2::detect().filter(|_| found).map(Self)
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}

impl Simd for Avx512 {
    type Floats = __m512;

    const WIDE: bool = true;

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: `detect` found these features.
        unsafe { with_avx512(work) }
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

        fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], [i32; 2]) {
            self.0.round(values, factor)
        }
    }
}

impl Lanes for Avx512 {
    type Ints = __m512i;
    type Floats = __m512;

    const ROWS: usize = 16;

    instructions! {
        fn int(self, value: u32) -> __m512i { _mm512_set1_epi32(value as i32) }
        fn and(self, a: __m512i, b: __m512i) -> __m512i { _mm512_and_si512(a, b) }
        fn xor(self, a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        fn wrapping_mul(self, a: __m512i, b: __m512i) -> __m512i { _mm512_mullo_epi32(a, b) }
        fn float(self, value: f32) -> __m512 { _mm512_set1_ps(value) }
        fn to_floats(self, a: __m512i) -> __m512 { _mm512_cvtepi32_ps(a) }
        fn times(self, a: __m512, b: __m512) -> __m512 { _mm512_mul_ps(a, b) }
        fn times_plus(self, a: __m512, b: __m512, c: __m512) -> __m512 { _mm512_fmadd_ps(a, b, c) }

        fn quads(self, rows: Column<'_, Self>, offset: usize) -> [__m512i; 4] {
            // Every fourth row shares a register, which leaves a 4 × 4 transpose in each quarter.
            let mut r = [_mm512_setzero_si512(); 4];
            for (first, r) in r.iter_mut().enumerate() {
                *r = _mm512_castsi128_si512(transmute(rows.read::<16>(first, offset)));
                *r = _mm512_inserti32x4::<1>(*r, transmute(rows.read::<16>(first + 4, offset)));
                *r = _mm512_inserti32x4::<2>(*r, transmute(rows.read::<16>(first + 8, offset)));
                *r = _mm512_inserti32x4::<3>(*r, transmute(rows.read::<16>(first + 12, offset)));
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

        fn halves(self, rows: Column<'_, Self>, offset: usize) -> __m512 {
            _mm512_cvtph_ps(transmute(rows.pairs::<16>(offset)))
        }

        fn shift_left(self, a: __m512i, bits: usize) -> __m512i {
            _mm512_sllv_epi32(a, self.int(bits as u32))
        }

        fn shift_right(self, a: __m512i, bits: usize) -> __m512i {
            _mm512_srlv_epi32(a, self.int(bits as u32))
        }

        fn look_up(self, table: [i8; 16], indices: __m512i) -> __m512i {
            _mm512_shuffle_epi8(_mm512_broadcast_i32x4(transmute(table)), indices)
        }

        fn get(self, values: &[f32; BLOCK], index: usize) -> __m512 {
            transmute(values.as_chunks::<16>().0[index])
        }

        fn set(self, values: &mut [f32; BLOCK], index: usize, to: __m512) {
            values.as_chunks_mut::<16>().0[index] = transmute(to);
        }
    }
}
