//! The operations on single registers that the matrix products are written in.

use std::marker::PhantomData;

/// One register of 32-bit lanes. Holding a value proves that the processor has the instructions.
///
/// Each lane serves one row of weights, and a *quad* is four neighbouring bytes of that row.
pub(super) trait Lanes: Copy {
    type Ints: Copy;
    type Floats: Copy;

    /// Lanes in a register: 4, 8 or 16.
    const ROWS: usize;

    /// Turns the 16 bytes at `offset` in each row into four registers of quads.
    fn quads(self, rows: Column<'_, Self>, offset: usize) -> [Self::Ints; 4];
    /// The half-precision float at `offset` in each row.
    fn halves(self, rows: Column<'_, Self>, offset: usize) -> Self::Floats;

    fn int(self, value: u32) -> Self::Ints;
    fn and(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn xor(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn shift_left(self, a: Self::Ints, bits: usize) -> Self::Ints;
    /// Fills with zeros.
    fn shift_right(self, a: Self::Ints, bits: usize) -> Self::Ints;
    fn wrapping_mul(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    /// Replaces each byte, which is below 16, by that entry of the table.
    fn look_up(self, table: [i8; 16], indices: Self::Ints) -> Self::Ints;

    fn float(self, value: f32) -> Self::Floats;
    /// Reads each lane as a signed integer.
    fn to_floats(self, a: Self::Ints) -> Self::Floats;
    fn times(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a * b + c`, rounded once.
    fn times_plus(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats;
    /// The `index`th register's worth of `values`.
    fn get(self, values: &[f32; 32], index: usize) -> Self::Floats;
    fn set(self, values: &mut [f32; 32], index: usize, to: Self::Floats);
}

/// The same few bytes in each of the rows that fill a register.
#[derive(Clone, Copy)]
pub(super) struct Column<'a, L> {
    first: *const u8,
    stride: usize,
    len: usize,
    borrowed: PhantomData<(&'a [u8], L)>,
}

impl<'a, L: Lanes> Column<'a, L> {
    /// The `len` bytes from `start` in each row of `panel`, whose rows are `stride` long.
    #[inline(always)]
    pub fn new(panel: &'a [u8], stride: usize, start: usize, len: usize) -> Self {
        assert!(stride <= panel.len() / L::ROWS && len <= stride && start <= stride - len);
        Self { first: panel.as_ptr().wrapping_add(start), stride, len, borrowed: PhantomData }
    }

    #[inline(always)]
    pub fn read<const N: usize>(self, row: usize, offset: usize) -> [u8; N] {
        assert!(row < L::ROWS && N <= self.len && offset <= self.len - N);
        // SAFETY: `new` put every row inside the panel, and these bytes are inside a row. A byte
        // array needs no alignment.
        unsafe { *self.first.add(row * self.stride + offset).cast() }
    }

    /// 16 bytes, of which the pair numbered `row` is the two at `offset` in that row. Blending
    /// those of eight rows is quicker than inserting each pair.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn window(self, row: usize, offset: usize) -> [u8; 16] {
        assert!(L::ROWS == 8 && row < 8 && 16 <= self.len && offset <= self.len - 2);
        // SAFETY: the bytes start at most 14 before the pair and end at most 14 after it, so they
        // reach no further than the next row either way; and not back from row 0, nor on from 7.
        unsafe { *self.first.add(row * self.stride + offset - 2 * row).cast() }
    }

    /// The two bytes at `offset` in each row. `N` is the number of rows.
    #[inline(always)]
    pub fn pairs<const N: usize>(self, offset: usize) -> [u16; N] {
        let mut pairs = [0; N];
        for (row, pair) in pairs.iter_mut().enumerate() {
            *pair = u16::from_le_bytes(self.read(row, offset));
        }
        pairs
    }
}
