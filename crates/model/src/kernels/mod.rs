//! The arithmetic of a transformer, on the widest instructions that the processor has.
//!
//! Each kernel is written once, over the 16 lanes of [`simd::Simd`]; only AVX2, short of registers,
//! has matrix products of its own. All add in an order that depends neither on the instruction set
//! nor on the other tokens of a batch. So a result is the same to the last bit on every processor,
//! with any thread count, and whatever was cached.

#![allow(unsafe_code)]

/// Runs `$body` with `$simd` bound to the back end of `$isa` and its instructions enabled.
/// Whatever the body calls must be `#[inline(always)]` to be compiled with them.
macro_rules! with_simd {
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa.0 {
            $crate::kernels::Backend::Portable($simd) => with_simd!(@enable $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Backend::Avx2($simd) => with_simd!(@enable $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Backend::Avx512($simd) => with_simd!(@enable $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Backend::Avx512Vnni($simd) => with_simd!(@enable $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::kernels::Backend::Neon($simd) => with_simd!(@enable $simd, $body),
        }
    };
    (@enable $simd:ident, $body:expr) => {
        $crate::kernels::simd::Simd::enable($simd, #[inline(always)] || $body)
    };
}

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod elementwise;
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
pub(crate) use low_rank::{TILE, Tile};
pub(crate) use matmul::{Format, Weights};
pub(crate) use simd::Halves;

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
    /// −128 times the sum of `values`. x86 multiplies unsigned by signed bytes, so weights are
    /// raised by 128, and this takes the excess off again.
    excess: i32,
}

impl Quantized {
    /// The same block in [`Format::Q8`].
    pub fn to_weights(self) -> impl Iterator<Item = u8> {
        let scale = half::f16::from_f32(self.scale).to_le_bytes();
        scale.into_iter().chain(self.values.map(|value| value as u8))
    }
}

/// A set of vector instructions that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(Backend);

#[derive(Clone, Copy, Debug)]
enum Backend {
    Portable(portable::Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512<false>),
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni(avx512::Avx512<true>),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

impl InstructionSet {
    /// The fastest one here.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// Every one that runs here, fastest first. The last is always `portable`.
    pub fn available() -> Vec<Self> {
        let detected = [
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Backend::Avx512Vnni),
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Backend::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Backend::Avx2),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Backend::Neon),
            Some(Backend::Portable(portable::Portable)),
        ];
        detected.into_iter().flatten().map(Self).collect()
    }

    /// `avx512-vnni`, `avx512`, `avx2`, `neon-dotprod` or `portable`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Backend::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512Vnni(_) => "avx512-vnni",
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(_) => "neon-dotprod",
        }
    }
}
