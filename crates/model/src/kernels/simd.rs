//! The few vector operations that the kernels are written in.

use half::f16;

use super::BLOCK;

/// Lanes in a vector: one AVX-512 register, two of AVX2, or four of NEON.
pub(super) const LANES: usize = 16;

/// Adding this to a float below 2²² leaves the nearest integer in the low bits of the sum.
pub(super) const ROUNDER: f32 = 12_582_912.0;

/// Bytes in a cache line.
const LINE: usize = 64;

/// A vector of half-precision floats, as stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub(crate) struct Halves(pub [f16; LANES]);

/// One instruction set. Holding a value proves that the processor has it.
///
/// In the integer operations each lane is a row of weights, and a *quad* is four neighbouring
/// bytes of it. A 4-bit weight counts as the byte whose high half it is, 16 times its value.
pub(super) trait Simd: Copy {
    type Floats: Copy;
    /// A quad or a running sum in each lane, in whatever form suits the instruction set.
    type Ints: Copy;

    /// Whether 32 vectors fit in registers; otherwise 8 do.
    const WIDE: bool;

    /// Calls `work` from a function compiled for this instruction set.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;

    fn splat(self, value: f32) -> Self::Floats;
    fn load(self, values: &[f32; LANES]) -> Self::Floats;
    fn store(self, values: Self::Floats) -> [f32; LANES];
    fn widen(self, values: &Halves) -> Self::Floats;
    /// Rounds to the nearest half, ties to even.
    fn narrow(self, values: Self::Floats) -> Halves;
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a * b + c`, rounded once.
    fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats;

    /// The bits of the largest magnitude. They order as magnitudes do, with not-a-number on top.
    fn magnitude(self, values: &[f32; BLOCK]) -> u32;
    /// Each `value × factor`, which is within ±127, as the nearest byte; and the sum of the bytes.
    fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], i32);

    /// Turns 16 bytes of each row into four vectors of quads.
    fn transpose(self, rows: &[[u8; 16]; LANES]) -> [Self::Ints; 4];
    /// Readies quads of signed bytes for multiplying.
    fn bytes(self, quads: Self::Ints) -> Self::Ints;
    /// Readies the low and the high halves of the bytes, each a weight plus 8, for multiplying.
    fn nibbles(self, quads: Self::Ints) -> [Self::Ints; 2];
}

/// The integer steps of the general matrix product, which suits 32 registers.
pub(super) trait Dot: Simd {
    /// Starts the sum over one block, given the activations' [`excess`](super::Quantized::excess).
    fn start(self, excess: i32) -> Self::Ints;
    /// Adds each lane's quad of weights times one quad of activations. At most 8 calls a sum.
    fn dot<const Q4: bool>(self, sum: Self::Ints, weights: Self::Ints, quad: i32) -> Self::Ints;
    /// The exact sum.
    fn finish<const Q4: bool>(self, sum: Self::Ints, excess: i32) -> Self::Floats;
}

/// Defines methods of [`Simd`] or [`Dot`] whose bodies may use the set's instructions and `transmute`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! instructions {
    ($(fn $name:ident $(<const $q4:ident: bool>)? ($self:ident $(, $arg:ident: $type:ty)*)
        -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, clippy::missing_transmute_annotations)]
        fn $name $(<const $q4: bool>)? ($self $(, $arg: $type)*) -> $result {
            // SAFETY: `self` is only made by `detect`, which found these instructions. The bodies
            // use no pointers, and transmute only between vectors and arrays of plain numbers.
            unsafe { $body }
        }
    )*};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use instructions;

/// Asks for `len` bytes from `start` to be brought near the processor. Any address will do.
#[inline(always)]
pub(super) fn prefetch(start: *const u8, len: usize) {
    for line in 0..len.div_ceil(LINE) {
        let _address = start.wrapping_add(line * LINE);
        #[cfg(target_arch = "x86_64")]
        #[allow(unused_unsafe)]
        // SAFETY: a prefetch never faults and changes nothing that a program can see.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T1>(_address.cast());
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: as above.
        unsafe {
            std::arch::asm!(
                "prfm pldl2keep, [{}]",
                in(reg) _address,
                options(nostack, readonly, preserves_flags)
            );
        }
    }
}
