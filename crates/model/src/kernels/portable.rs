//! The scalar twin: each operation lane by lane, for any processor.

use std::array::from_fn;

use half::f16;

use super::BLOCK;
use super::lanes::{Column, Lanes};
use super::simd::{Halves, LANES, ROUNDER, Simd};

#[derive(Clone, Copy, Debug)]
pub(super) struct Portable;

impl Simd for Portable {
    type Floats = [f32; LANES];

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

    fn round(self, values: &[f32; BLOCK], factor: f32) -> ([i8; BLOCK], [i32; 2]) {
        let bytes = values.map(|value| value.mul_add(factor, ROUNDER).to_bits() as i8);
        let sum = |half: usize| bytes.as_chunks::<16>().0[half].map(i32::from).into_iter().sum();
        (bytes, from_fn(sum))
    }
}

impl Lanes for Portable {
    type Ints = [u32; LANES];
    type Floats = [f32; LANES];

    const ROWS: usize = LANES;

    #[inline(never)]
    fn quads(self, rows: Column<'_, Self>, offset: usize) -> [Self::Ints; 4] {
        let rows: [[u8; 16]; LANES] = from_fn(|row| rows.read(row, offset));
        from_fn(|quad| rows.map(|row| u32::from_le_bytes(row.as_chunks().0[quad])))
    }

    #[inline(never)]
    fn halves(self, rows: Column<'_, Self>, offset: usize) -> Self::Floats {
        rows.pairs(offset).map(|bits| f16::from_bits(bits).to_f32())
    }

    fn int(self, value: u32) -> Self::Ints {
        [value; LANES]
    }

    fn and(self, a: Self::Ints, b: Self::Ints) -> Self::Ints {
        from_fn(|lane| a[lane] & b[lane])
    }

    fn xor(self, a: Self::Ints, b: Self::Ints) -> Self::Ints {
        from_fn(|lane| a[lane] ^ b[lane])
    }

    fn shift_left(self, a: Self::Ints, bits: usize) -> Self::Ints {
        a.map(|lane| lane << bits)
    }

    fn shift_right(self, a: Self::Ints, bits: usize) -> Self::Ints {
        a.map(|lane| lane >> bits)
    }

    fn wrapping_mul(self, a: Self::Ints, b: Self::Ints) -> Self::Ints {
        from_fn(|lane| a[lane].wrapping_mul(b[lane]))
    }

    #[inline(never)]
    fn look_up(self, table: [i8; 16], indices: Self::Ints) -> Self::Ints {
        let entry = |index: u8| table[usize::from(index)].cast_unsigned();
        indices.map(|lane| u32::from_le_bytes(lane.to_le_bytes().map(entry)))
    }

    fn float(self, value: f32) -> Self::Floats {
        self.splat(value)
    }

    fn to_floats(self, a: Self::Ints) -> Self::Floats {
        a.map(|lane| lane.cast_signed() as f32)
    }

    fn times(self, a: Self::Floats, b: Self::Floats) -> Self::Floats {
        self.mul(a, b)
    }

    #[inline(never)]
    fn times_plus(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats {
        self.mul_add(a, b, c)
    }

    fn get(self, values: &[f32; BLOCK], index: usize) -> Self::Floats {
        values.as_chunks().0[index]
    }

    fn set(self, values: &mut [f32; BLOCK], index: usize, to: Self::Floats) {
        values.as_chunks_mut().0[index] = to;
    }
}
