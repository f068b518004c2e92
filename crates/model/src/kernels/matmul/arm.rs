//! Products on Arm: with `sdot`, which adds four products of signed bytes to each lane, and with
//! i8mm's `smmla`, which does twice the work for a pair of tokens.
//!
//! Stable Rust has intrinsics for neither.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::array::from_fn;
use std::mem::transmute;
use std::ops::Range;

use super::Dot;
use super::unpack::{Kind, Unpacked};
use crate::kernels::Quantized;
use crate::kernels::lanes::Lanes;
use crate::kernels::neon::Neon;
use crate::kernels::simd::Simd;

impl Dot for Neon {
    type Lanes = Self;

    fn lanes(self) -> Self {
        self
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        Simd::enable(self, work)
    }

    #[inline(always)]
    fn prepare<K: Kind, const STEPS: usize>(self, quads: [uint32x4_t; 8]) -> [uint32x4_t; STEPS] {
        from_fn(|step| quads[step])
    }

    #[inline(always)]
    fn sums<K: Kind, const STEPS: usize, const R: usize, const T: usize>(
        self,
        weights: &[Unpacked<Self, STEPS>; R],
        input: &[Quantized; T],
        quads: Range<usize>,
    ) -> [[uint32x4_t; R]; T] {
        let mut sums = [[self.int(0); R]; T];
        for half in quads.start / 4..quads.end / 4 {
            unrolled!(|LANE in 0, 1, 2, 3| for r in 0..R {
                for t in 0..T {
                    let weights = weights[r].steps[4 * half + LANE];
                    let values = half_of(&input[t], half);
                    // SAFETY: `self` proves that the processor has the instruction.
                    sums[t][r] = unsafe { sdot::<LANE>(sums[t][r], weights, values) };
                }
            });
        }
        sums
    }
}

/// NEON with the 8-bit matrix extension, as in Armv8.6 and Apple's M2.
#[derive(Clone, Copy, Debug)]
pub(in crate::kernels) struct I8mm(Neon);

impl I8mm {
    pub fn detect(neon: Neon) -> Option<Self> {
        is_aarch64_feature_detected!("i8mm").then_some(Self(neon))
    }
}

impl Dot for I8mm {
    type Lanes = Neon;

    fn lanes(self) -> Neon {
        self.0
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "dotprod,i8mm")]
        fn with_i8mm<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found these features.
        unsafe { with_i8mm(work) }
    }

    /// Two quads of four rows become eight bytes of rows 0 and 1, and then of rows 2 and 3.
    #[inline(always)]
    fn prepare<K: Kind, const STEPS: usize>(self, quads: [uint32x4_t; 8]) -> [uint32x4_t; STEPS] {
        let mut steps = [quads[0]; STEPS];
        for first in (0..8).step_by(2) {
            // SAFETY: `self` proves that the processor has NEON.
            let pairs = unsafe { vzipq_u32(quads[first], quads[first + 1]) };
            [steps[first], steps[first + 1]] = [pairs.0, pairs.1];
        }
        steps
    }

    #[inline(always)]
    fn sums<K: Kind, const STEPS: usize, const R: usize, const T: usize>(
        self,
        weights: &[Unpacked<Neon, STEPS>; R],
        input: &[Quantized; T],
        quads: Range<usize>,
    ) -> [[uint32x4_t; R]; T] {
        // For each pair of tokens, both tokens' rows 0 and 1, and then their rows 2 and 3. A token
        // that is left over is paired with itself.
        let (mut squares, mut sums) = ([[[self.0.int(0); 2]; R]; T], [[self.0.int(0); R]; T]);
        // SAFETY: `self` proves that the processor has the instructions.
        unsafe {
            for half in quads.start / 4..quads.end / 4 {
                unrolled!(|SIDE in 0, 1| for pair in 0..T.div_ceil(2) {
                    let (first, second) = (&input[2 * pair], &input[(2 * pair + 1).min(T - 1)]);
                    let values = zip(half_of(first, half), half_of(second, half))[SIDE];
                    for r in 0..R {
                        let weights = &weights[r].steps[4 * half + 2 * SIDE..];
                        for (square, &weights) in squares[pair][r].iter_mut().zip(weights) {
                            *square = smmla(*square, values, weights);
                        }
                    }
                });
            }
            for t in 0..T {
                for r in 0..R {
                    let [top, bottom] = squares[t / 2][r];
                    sums[t][r] = zip(top, bottom)[t % 2];
                }
            }
        }
        sums
    }
}

/// 16 of a token's values.
#[inline(always)]
fn half_of(input: &Quantized, half: usize) -> uint32x4_t {
    // SAFETY: the same plain numbers as a vector.
    unsafe { transmute::<[i8; 16], uint32x4_t>(input.values.as_chunks().0[half]) }
}

/// The first halves of two registers, and their second halves.
#[inline]
#[target_feature(enable = "neon")]
fn zip(a: uint32x4_t, b: uint32x4_t) -> [uint32x4_t; 2] {
    [
        vcombine_u32(vget_low_u32(a), vget_low_u32(b)),
        vcombine_u32(vget_high_u32(a), vget_high_u32(b)),
    ]
}

/// Adds to each lane the products of its quad of `weights` and quad `LANE` of `values`.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot<const LANE: usize>(
    mut sum: uint32x4_t,
    weights: uint32x4_t,
    values: uint32x4_t,
) -> uint32x4_t {
    // SAFETY: the instruction is enabled, and touches only these registers.
    unsafe {
        asm!(
            "sdot {:v}.4s, {:v}.16b, {:v}.4b[{}]",
            inout(vreg) sum, in(vreg) weights, in(vreg) values, const LANE,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    sum
}

/// Adds to lane `2i + j` the products of half `i` of `a` and half `j` of `b`.
#[inline]
#[target_feature(enable = "i8mm")]
fn smmla(mut sum: uint32x4_t, a: uint32x4_t, b: uint32x4_t) -> uint32x4_t {
    // SAFETY: the instruction is enabled, and touches only these registers.
    unsafe {
        asm!(
            "smmla {:v}.4s, {:v}.16b, {:v}.16b",
            inout(vreg) sum, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    sum
}
