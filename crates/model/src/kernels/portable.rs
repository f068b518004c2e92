//! The scalar twin: each operation lane by lane, for any processor.

use std::array::from_fn;

use half::f16;

use super::BLOCK;
use super::simd::{Dot, Halves, LANES, ROUNDER, Simd};

#[derive(Clone, Copy, Debug)]
pub(super) struct Portable;

impl Simd for Portable {
    type Floats = [f32; LANES];
    type Ints = [i32; LANES];

    const WIDE: bool = false;

    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    fn splat(self, value: f32) -> Self::Floats {
        [value; LANES]
    }

    fn load(self, values: &[f32; LANES]) -> Self::Floats {
        *values
    }

    fn store(self, values: Self::Floats) -> [f32; LANES] {
        values
    }

    fn widen(self, values: &Halves) -> Self::Floats {
        values.0.map(f16::to_f32)
    }

    fn narrow(self, values: Self::Floats) -> Halves {
        Halves(values.map(f16::from_f32))
    }

    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        from_fn(|lane| a[lane] * b[lane])
    }

    fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats {
        from_fn(|lane| a[lane].mul_add(b[lane], c[lane]))
    }

    fn magnitude(self, values: &[f32; BLOCK]) -> u32 {
        values.iter().fold(0, |top, value| top.max(value.abs().to_bits()))
    }

    fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], i32) {
        let bytes = values.map(|value| value.mul_add(factor, ROUNDER).to_bits() as i8);
        (bytes, bytes.into_iter().map(i32::from).sum())
    }

    fn transpose(self, rows: &[[u8; 16]; LANES]) -> [Self::Ints; 4] {
        from_fn(|quad| from_fn(|lane| i32::from_le_bytes(rows[lane].as_chunks().0[quad])))
    }

    fn bytes(self, quads: Self::Ints) -> Self::Ints {
        quads
    }

    fn nibbles(self, quads: Self::Ints) -> [Self::Ints; 2] {
        let signed = |quad: i32| ((quad as u32 & 0xf0f0_f0f0) ^ 0x8080_8080) as i32;
        [quads.map(|quad| signed(quad << 4)), quads.map(signed)]
    }
}

impl Dot for Portable {
    fn start(self, _excess: i32) -> Self::Ints {
        [0; LANES]
    }

    fn dot<const Q4: bool>(self, sum: Self::Ints, weights: Self::Ints, quad: i32) -> Self::Ints {
        let byte = |quad: i32, index: usize| i32::from((quad >> (8 * index)) as i8);
        from_fn(|lane| {
            let products = (0..4).map(|index| byte(weights[lane], index) * byte(quad, index));
            sum[lane] + products.sum::<i32>()
        })
    }

    fn finish<const Q4: bool>(self, sum: Self::Ints, _excess: i32) -> Self::Floats {
        sum.map(|lane| lane as f32)
    }
}
