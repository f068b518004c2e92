//! Products with VNNI, whose one instruction adds four products of bytes to each lane.
//!
//! Everything here but that instruction also runs, in the tests, on processors that lack it.

use std::arch::x86_64::*;
use std::ops::Range;

use super::unpack::{Kind, Unpacked};
use super::{Dot, Ints};
use crate::kernels::Quantized;
use crate::kernels::avx2::Avx2;
use crate::kernels::avx512::Avx512;
use crate::kernels::lanes::Lanes;

/// The instruction `vpdpbusd` for one width of register.
pub(in crate::kernels) trait Dpbusd: Copy {
    type Lanes: Lanes;

    fn lanes(self) -> Self::Lanes;

    /// Calls `work` from a function compiled for the instruction.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;

    /// Adds to each lane of `sum` the products of that lane's four unsigned and four signed bytes.
    fn dpbusd(
        self,
        sum: Register<Self>,
        unsigned: Register<Self>,
        signed: Register<Self>,
    ) -> Register<Self>;
}

pub(super) type Register<V> = <<V as Dpbusd>::Lanes as Lanes>::Ints;

#[derive(Clone, Copy, Debug)]
pub(in crate::kernels) struct Vnni<V>(pub(super) V);

impl<V: Dpbusd> Dot for Vnni<V> {
    type Lanes = V::Lanes;

    fn lanes(self) -> V::Lanes {
        self.0.lanes()
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.enable(work)
    }

    #[inline(always)]
    fn prepare<K: Kind, const STEPS: usize>(self, quads: [Ints<Self>; 8]) -> [Ints<Self>; STEPS] {
        let (l, mut steps) = (self.lanes(), [quads[0]; STEPS]);
        for (step, quad) in steps.iter_mut().zip(quads) {
            *step = l.xor(quad, l.int(u32::from_le_bytes([Self::raise::<K>(); 4])));
        }
        steps
    }

    fn raise<K: Kind>() -> u8 {
        if K::IS_SIGNED { 128 } else { 0 }
    }

    #[inline(always)]
    fn sums<K: Kind, const STEPS: usize, const R: usize, const T: usize>(
        self,
        weights: &[Unpacked<V::Lanes, STEPS>; R],
        input: &[Quantized; T],
        quads: Range<usize>,
    ) -> [[Ints<Self>; R]; T] {
        let l = self.lanes();
        let mut sums = [[l.int(0); R]; T];
        for quad in quads {
            for t in 0..T {
                let values = l.int(input[t].quad(quad));
                for r in 0..R {
                    sums[t][r] = self.0.dpbusd(sums[t][r], weights[r].steps[quad], values);
                }
            }
        }
        sums
    }
}

/// AVX-VNNI, as in Intel's processors from Alder Lake on.
#[derive(Clone, Copy, Debug)]
pub(in crate::kernels) struct Bits256(Avx2);

impl Vnni<Bits256> {
    pub fn detect(avx2: Avx2) -> Option<Self> {
        is_x86_feature_detected!("avxvnni").then_some(Self(Bits256(avx2)))
    }
}

impl Dpbusd for Bits256 {
    type Lanes = Avx2;

    fn lanes(self) -> Avx2 {
        self.0
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c,avxvnni")]
        fn with_avx_vnni<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found these features.
        unsafe { with_avx_vnni(work) }
    }

    #[inline(always)]
    fn dpbusd(self, sum: __m256i, unsigned: __m256i, signed: __m256i) -> __m256i {
        // SAFETY: as above.
        unsafe { _mm256_dpbusd_avx_epi32(sum, unsigned, signed) }
    }
}

/// AVX-512 VNNI, as in Intel's servers from Cascade Lake on, and AMD's processors from Zen 4.
#[derive(Clone, Copy, Debug)]
pub(in crate::kernels) struct Bits512(Avx512);

impl Vnni<Bits512> {
    pub fn detect(avx512: Avx512) -> Option<Self> {
        is_x86_feature_detected!("avx512vnni").then_some(Self(Bits512(avx512)))
    }
}

impl Dpbusd for Bits512 {
    type Lanes = Avx512;

    fn lanes(self) -> Avx512 {
        self.0
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]
        fn with_avx512_vnni<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found these features.
        unsafe { with_avx512_vnni(work) }
    }

    #[inline(always)]
    fn dpbusd(self, sum: __m512i, unsigned: __m512i, signed: __m512i) -> __m512i {
        // SAFETY: as above.
        unsafe { _mm512_dpbusd_epi32(sum, unsigned, signed) }
    }
}
