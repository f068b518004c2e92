//! NEON with the dot-product extension: four registers to a vector.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::mem::transmute;

use super::BLOCK;
use super::lanes::{Column, Lanes};
use super::simd::{Halves, LANES, ROUNDER, Simd, instructions};

#[derive(Clone, Copy, Debug)]
pub(super) struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        is_aarch64_feature_detected!("dotprod").then_some(Self(()))
    }
}

#[target_feature(enable = "dotprod")]
fn with_dotprod<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Four half-precision floats, for which stable Rust has no type.
#[inline(always)]
fn widen(halves: uint16x4_t) -> float32x4_t {
    let wide;
    // SAFETY: every aarch64 processor has the instruction, and it touches only these registers.
    unsafe {
        asm!("fcvtl {:v}.4s, {:v}.4h", lateout(vreg) wide, in(vreg) halves,
            options(pure, nomem, nostack));
    }
    wide
}

/// Evaluates `$body` for each of a vector's four registers.
macro_rules! each {
    (|$i:ident| $body:expr) => {
        [
            {
                let $i = 0;
                $body
            },
            {
                let $i = 1;
                $body
            },
            {
                let $i = 2;
                $body
            },
            {
                let $i = 3;
                $body
            },
        ]
    };
}

impl Simd for Neon {
    type Floats = [float32x4_t; 4];

    const WIDE: bool = false;

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: `detect` found this feature.
        unsafe { with_dotprod(work) }
    }

    instructions! {
        fn splat(self, value: f32) -> Self::Floats { [vdupq_n_f32(value); 4] }
        fn load(self, values: &[f32; LANES]) -> Self::Floats { transmute(*values) }
        fn store(self, values: Self::Floats) -> [f32; LANES] { transmute(values) }

        fn widen(self, values: &Halves) -> Self::Floats {
            let values: [uint16x4_t; 4] = transmute(*values);
            each!(|i| widen(values[i]))
        }

        fn narrow(self, values: Self::Floats) -> Halves {
            transmute(each!(|i| {
                let narrow: uint16x4_t;
                asm!("fcvtn {:v}.4h, {:v}.4s", lateout(vreg) narrow, in(vreg) values[i],
                    options(pure, nomem, nostack));
                narrow
            }))
        }

        fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
            each!(|i| vmulq_f32(a[i], b[i]))
        }

        fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats {
            each!(|i| vfmaq_f32(c[i], a[i], b[i]))
        }

        fn magnitude(self, values: &[f32; BLOCK]) -> u32 {
            let values: [[uint32x4_t; 2]; 4] = transmute(*values);
            let size = vdupq_n_u32(u32::MAX >> 1);
            let [a, b, c, d] =
                each!(|i| vmaxq_u32(vandq_u32(values[i][0], size), vandq_u32(values[i][1], size)));
            vmaxvq_u32(vmaxq_u32(vmaxq_u32(a, b), vmaxq_u32(c, d)))
        }

        fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], [i32; 2]) {
            let values: [[float32x4_t; 2]; 4] = transmute(*values);
            let (factor, rounder) = (vdupq_n_f32(factor), vdupq_n_f32(ROUNDER));
            // Unzipping twice keeps the lowest byte of each sum.
            let [a, b, c, d] = each!(|i| vreinterpretq_s8_s16(vuzp1q_s16(
                vreinterpretq_s16_f32(vfmaq_f32(rounder, values[i][0], factor)),
                vreinterpretq_s16_f32(vfmaq_f32(rounder, values[i][1], factor)),
            )));
            let bytes = [vuzp1q_s8(a, b), vuzp1q_s8(c, d)];
            (transmute(bytes), [vaddlvq_s8(bytes[0]).into(), vaddlvq_s8(bytes[1]).into()])
        }
    }
}

impl Lanes for Neon {
    type Ints = uint32x4_t;
    type Floats = float32x4_t;

    const ROWS: usize = 4;

    instructions! {
        fn int(self, value: u32) -> uint32x4_t { vdupq_n_u32(value) }
        fn and(self, a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vandq_u32(a, b) }
        fn xor(self, a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { veorq_u32(a, b) }
        fn wrapping_mul(self, a: uint32x4_t, b: uint32x4_t) -> uint32x4_t { vmulq_u32(a, b) }
        fn float(self, value: f32) -> float32x4_t { vdupq_n_f32(value) }
        fn to_floats(self, a: uint32x4_t) -> float32x4_t { vcvtq_f32_s32(transmute(a)) }
        fn times(self, a: float32x4_t, b: float32x4_t) -> float32x4_t { vmulq_f32(a, b) }

        fn times_plus(self, a: float32x4_t, b: float32x4_t, c: float32x4_t) -> float32x4_t {
            vfmaq_f32(c, a, b)
        }

        fn quads(self, rows: Column<'_, Self>, offset: usize) -> [uint32x4_t; 4] {
            let [a, b, c, d] = each!(|row| transmute(rows.read::<16>(row, offset)));
            let (low, high) = (vzipq_u32(a, c), vzipq_u32(b, d));
            let (front, back) = (vzipq_u32(low.0, high.0), vzipq_u32(low.1, high.1));
            [front.0, front.1, back.0, back.1]
        }

        fn halves(self, rows: Column<'_, Self>, offset: usize) -> float32x4_t {
            widen(transmute(rows.pairs::<4>(offset)))
        }

        fn shift_left(self, a: uint32x4_t, bits: usize) -> uint32x4_t {
            vshlq_u32(a, vdupq_n_s32(bits as i32))
        }

        fn shift_right(self, a: uint32x4_t, bits: usize) -> uint32x4_t {
            vshlq_u32(a, vdupq_n_s32(-(bits as i32)))
        }

        fn look_up(self, table: [i8; 16], indices: uint32x4_t) -> uint32x4_t {
            transmute(vqtbl1q_s8(transmute(table), transmute(indices)))
        }

        fn get(self, values: &[f32; BLOCK], index: usize) -> float32x4_t {
            transmute(values.as_chunks::<4>().0[index])
        }

        fn set(self, values: &mut [f32; BLOCK], index: usize, to: float32x4_t) {
            values.as_chunks_mut::<4>().0[index] = transmute(to);
        }
    }
}
