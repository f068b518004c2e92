//! Products in plain arithmetic, for any processor.

use std::array::from_fn;
use std::ops::Range;

use super::Dot;
use super::unpack::{Kind, Unpacked};
use crate::kernels::Quantized;
use crate::kernels::portable::Portable;
use crate::kernels::simd::LANES;

impl Dot for Portable {
    type Lanes = Self;

    fn lanes(self) -> Self {
        self
    }

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    fn prepare<K: Kind, const STEPS: usize>(
        self,
        quads: [[u32; LANES]; 8],
    ) -> [[u32; LANES]; STEPS] {
        from_fn(|step| quads[step])
    }

    fn sums<K: Kind, const STEPS: usize, const R: usize, const T: usize>(
        self,
        weights: &[Unpacked<Self, STEPS>; R],
        input: &[Quantized; T],
        quads: Range<usize>,
    ) -> [[[u32; LANES]; R]; T] {
        from_fn(|t| from_fn(|r| sum(&weights[r].steps, &input[t], quads.clone())))
    }
}

#[inline(never)]
fn sum(weights: &[[u32; LANES]], input: &Quantized, quads: Range<usize>) -> [u32; LANES] {
    let mut sums = [0; LANES];
    for quad in quads {
        for (index, &value) in input.values.as_chunks::<4>().0[quad].iter().enumerate() {
            for (sum, weights) in sums.iter_mut().zip(weights[quad]) {
                *sum += i32::from(i16::from((weights >> (8 * index)) as i8) * i16::from(value));
            }
        }
    }
    sums.map(i32::cast_unsigned)
}
