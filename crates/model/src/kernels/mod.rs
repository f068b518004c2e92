//! The arithmetic of a transformer, on the widest instructions that the processor has.
//!
//! Each kernel is written once: the matrix products over the registers of [`lanes::Lanes`], and
//! the rest over the 16 lanes of [`simd::Simd`]. All add in an order that depends neither on the
//! instruction set nor on the other tokens of a batch. So a result is the same to the last bit on
//! every processor, with any thread count, and whatever was cached.

#![allow(unsafe_code)]

/// Runs `$body` with `$simd` bound to the back end of `$isa` and its instructions enabled.
/// Whatever the body calls must be `#[inline(always)]` to be compiled with them.
macro_rules! with_simd {
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa.0 {
            $crate::kernels::Backend::Portable($simd) => with_simd!(@enable $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Backend::Avx2($simd, _) => with_simd!(@enable $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Backend::Avx512($simd, _) => with_simd!(@enable $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::kernels::Backend::Neon($simd, _) => with_simd!(@enable $simd, $body),
        }
    };
    (@enable $simd:ident, $body:expr) => {
        $crate::kernels::simd::Simd::enable($simd, #[inline(always)] || $body)
    };
    (@enable $set:ident, $value:ident, $body:expr) => {
        $set::enable($value, #[inline(always)] || $body)
    };
}

/// Repeats `$body` with the constant `$index` set to each value, where a loop would leave the
/// compiler free to keep the index in a register.
macro_rules! unrolled {
    (|$index:ident in $($value:literal),*| $body:expr) => {$({
        const $index: usize = $value;
        $body;
    })*};
}

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod elementwise;
mod format;
mod lanes;
mod low_rank;
mod matmul;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod simd;
#[cfg(test)]
mod tests;

pub(crate) use attention::{PAGE, page_len};
pub(crate) use elementwise::{LogSum, Rotation};
pub(crate) use format::{Format, Weights};
pub(crate) use low_rank::{TILE, Tile};
pub(crate) use simd::Halves;

#[cfg(target_arch = "aarch64")]
use matmul::arm::I8mm;
#[cfg(target_arch = "x86_64")]
use matmul::vnni::{Bits256, Bits512, Vnni};

/// Values that share a scale when quantized. Every width in a model is a multiple of it.
pub(crate) const BLOCK: usize = 32;

/// 32 neighbouring features of one token.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub(crate) struct Block(pub [f32; BLOCK]);

impl std::ops::Add<&Block> for Block {
    type Output = Self;

    fn add(self, other: &Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] + other.0[i]))
    }
}

/// A [`Block`] rounded to bytes: feature `i` is `values[i] * scale`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Quantized {
    /// Within ±127, so that negating one never overflows.
    values: [i8; BLOCK],
    scale: f32,
    /// The sum of `values`, and of the first 16, by which a product corrects for weights that do
    /// not count from zero.
    sum: f32,
    front_sum: f32,
    /// See [`Self::offset`]. Q4_0 then needs no further multiplication.
    offset_of_8: f32,
    #[cfg(target_arch = "x86_64")]
    unsigned: matmul::madd::Unsigned,
}

impl Quantized {
    /// What a product must add, before the weights' scale, if their bytes count from `zero`.
    #[inline(always)]
    fn offset(&self, zero: u8) -> f32 {
        self.offset_of_8 * (f32::from(zero) / 8.0)
    }

    /// The same block in [`Format::Q8`].
    pub fn to_weights(self) -> impl Iterator<Item = u8> {
        let scale = half::f16::from_f32(self.scale).to_le_bytes();
        scale.into_iter().chain(self.values.map(|value| value as u8))
    }

    /// Four neighbouring values as one word.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn quad(&self, index: usize) -> u32 {
        let [a, b, c, d] = self.values.as_chunks().0[index];
        u32::from_le_bytes([a as u8, b as u8, c as u8, d as u8])
    }
}

/// A set of vector instructions that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Backend);

/// The instructions for floats, and any extension that multiplies bytes faster.
#[derive(Clone, Copy, Debug)]
enum Backend {
    Portable(portable::Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2, Option<Vnni<Bits256>>),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512, Option<Vnni<Bits512>>),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon, Option<I8mm>),
}

impl InstructionSet {
    /// The fastest one here.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// Every one that runs here, fastest first. The last is always `portable`.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        let (avx2, avx512) = (avx2::Avx2::detect(), avx512::Avx512::detect());
        #[cfg(target_arch = "aarch64")]
        let neon = neon::Neon::detect();
        let detected = [
            #[cfg(target_arch = "x86_64")]
            avx512.and_then(|s| Some(Backend::Avx512(s, Some(Vnni::<Bits512>::detect(s)?)))),
            #[cfg(target_arch = "x86_64")]
            avx2.and_then(|s| Some(Backend::Avx2(s, Some(Vnni::<Bits256>::detect(s)?)))),
            #[cfg(target_arch = "x86_64")]
            avx512.map(|s| Backend::Avx512(s, None)),
            #[cfg(target_arch = "x86_64")]
            avx2.map(|s| Backend::Avx2(s, None)),
            #[cfg(target_arch = "aarch64")]
            neon.and_then(|s| Some(Backend::Neon(s, Some(I8mm::detect(s)?)))),
            #[cfg(target_arch = "aarch64")]
            neon.map(|s| Backend::Neon(s, None)),
            Some(Backend::Portable(portable::Portable)),
        ];
        detected.into_iter().flatten().map(Self).collect()
    }

    /// `avx512-vnni`, `avx-vnni`, `avx512`, `avx2`, `neon-i8mm`, `neon-dotprod` or `portable`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Backend::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_, None) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_, Some(_)) => "avx-vnni",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(_, None) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(_, Some(_)) => "avx512-vnni",
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(_, None) => "neon-dotprod",
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(_, Some(_)) => "neon-i8mm",
        }
    }
}
