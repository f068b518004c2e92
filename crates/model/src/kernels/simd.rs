//! The few vector operations that the kernels are written in.

use half::f16;

use super::BLOCK;

/// Lanes in a vector: one AVX-512 register, two of AVX2, or four of NEON.
pub(super) const LANES: usize = 16;

/// Adding this to a float below 2²² leaves the nearest integer in the low bits of the sum.
pub(super) const ROUNDER: f32 = 12_582_912.0;

/// Bytes in a cache line.
pub(super) const LINE: usize = 64;

/// A vector of half-precision floats, as stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub(crate) struct Halves(pub [f16; LANES]);

/// One instruction set. Holding a value proves that the processor has it.
pub(super) trait Simd: Copy {
    type Floats: Copy;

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
    /// Each `value × factor`, which is within ±127, as the nearest byte; and each half's sum.
    fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], [i32; 2]);
}

/// Defines methods of [`Simd`] or [`Lanes`](super::lanes::Lanes) whose bodies may use the set's
/// instructions and `transmute`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! instructions {
    ($(fn $name:ident ($self:ident $(, $arg:ident: $type:ty)*)
        $(-> $result:ty)? $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, clippy::missing_transmute_annotations)]
        fn $name($self $(, $arg: $type)*) $(-> $result)? {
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
