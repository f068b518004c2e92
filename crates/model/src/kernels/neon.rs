//! NEON with the dot-product extension: four registers to a vector.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::mem::transmute;

use super::BLOCK;
use super::simd::{Dot, Halves, LANES, ROUNDER, Simd, instructions};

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

/// `vdotq_s32`, which stable Rust lacks.
#[inline]
#[target_feature(enable = "dotprod")]
fn signed_dot(mut sum: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
    // SAFETY: the instruction is enabled, and touches only these registers.
    unsafe {
        asm!(
            "sdot {:v}.4s, {:v}.16b, {:v}.16b",
            inout(vreg) sum, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    sum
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
    type Ints = [int32x4_t; 4];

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
            each!(|i| {
                let wide: float32x4_t;
                asm!("fcvtl {:v}.4s, {:v}.4h", lateout(vreg) wide, in(vreg) values[i],
                    options(pure, nomem, nostack));
                wide
            })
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

        fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], i32) {
            let values: [[float32x4_t; 2]; 4] = transmute(*values);
            let (factor, rounder) = (vdupq_n_f32(factor), vdupq_n_f32(ROUNDER));
            // Unzipping twice keeps the lowest byte of each sum.
            let [a, b, c, d] = each!(|i| vreinterpretq_s8_s16(vuzp1q_s16(
                vreinterpretq_s16_f32(vfmaq_f32(rounder, values[i][0], factor)),
                vreinterpretq_s16_f32(vfmaq_f32(rounder, values[i][1], factor)),
            )));
            let bytes = [vuzp1q_s8(a, b), vuzp1q_s8(c, d)];
            (transmute(bytes), i32::from(vaddlvq_s8(bytes[0]) + vaddlvq_s8(bytes[1])))
        }

        fn transpose(self, rows: &[[u8; 16]; LANES]) -> [Self::Ints; 4] {
            let rows: [[int32x4_t; 4]; 4] = transmute(*rows);
            let squares = each!(|i| {
                let [a, b, c, d] = rows[i];
                let (low, high) = (vzipq_s32(a, c), vzipq_s32(b, d));
                let (front, back) = (vzipq_s32(low.0, high.0), vzipq_s32(low.1, high.1));
                [front.0, front.1, back.0, back.1]
            });
            each!(|quad| each!(|i| squares[i][quad]))
        }

        fn bytes(self, quads: Self::Ints) -> Self::Ints { quads }

        fn nibbles(self, quads: Self::Ints) -> [Self::Ints; 2] {
            let mask = vreinterpretq_s32_u8(vdupq_n_u8(0xf0));
            let sign = vreinterpretq_s32_u8(vdupq_n_u8(0x80));
            [
                each!(|i| veorq_s32(vandq_s32(vshlq_n_s32::<4>(quads[i]), mask), sign)),
                each!(|i| veorq_s32(vandq_s32(quads[i], mask), sign)),
            ]
        }
    }
}

impl Dot for Neon {
    instructions! {
        fn start(self, _excess: i32) -> Self::Ints { [vdupq_n_s32(0); 4] }

        fn dot<const Q4: bool>(self, sum: Self::Ints, weights: Self::Ints, quad: i32) -> Self::Ints {
            each!(|i| signed_dot(sum[i], weights[i], vdupq_n_s32(quad)))
        }

        fn finish<const Q4: bool>(self, sum: Self::Ints, _excess: i32) -> Self::Floats {
            each!(|i| vcvtq_f32_s32(sum[i]))
        }
    }
}
