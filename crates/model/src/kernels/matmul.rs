//! Quantized weights times quantized activations.
//!
//! A dot product along a row ends in a slow sum across lanes, once for every block. So the kernel
//! turns 16 rows on their side, a lane to a row, and multiplies them by activations broadcast four
//! bytes at a time. It does so on the way from the mapped file to the first-level cache: no
//! rearranged copy of the weights is ever kept.

use half::f16;

use super::simd::{Dot, Halves, LANES, Simd, prefetch};
use super::{BLOCK, Backend, Block, InstructionSet, Quantized};

/// Blocks along a row that are unpacked at once: 18 KB, which leaves room for the activations in
/// a 32 KB first-level cache.
const DEPTH: usize = 16;

/// The GGUF block formats that the kernels read. All start with a half-precision scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// 32 signed bytes.
    Q8,
    /// The same, all from -64 to 63. Two of their products then fit 16 bits, which saves AVX2 a
    /// quarter of its instructions.
    Q7,
    /// 16 bytes: weights 0 to 15 in the low halves, 16 to 31 in the high, each plus 8.
    Q4,
}

impl Format {
    pub const fn block_bytes(self) -> usize {
        match self {
            Self::Q8 | Self::Q7 => 2 + BLOCK,
            Self::Q4 => 2 + BLOCK / 2,
        }
    }
}

/// Whole rows of a weight matrix, as they lie in a GGUF file.
#[derive(Clone, Copy)]
pub(crate) struct Weights<'a> {
    pub format: Format,
    /// Blocks in a row.
    pub blocks: usize,
    pub bytes: &'a [u8],
}

impl<'a> Weights<'a> {
    /// The 32 rows that make output block `index`.
    pub fn band(self, index: usize) -> Self {
        let len = BLOCK * self.row_bytes();
        let bytes = &self.bytes[index * len..][..len];
        Self { bytes, ..self }
    }

    /// One row as floats.
    pub fn row(self, row: usize) -> impl Iterator<Item = Block> + 'a {
        self.decode(row).map(|(scale, values)| Block(values.map(|value| f32::from(value) * scale)))
    }

    /// `start` plus one row times one token: the definition of [`InstructionSet::multiply`].
    pub fn dot(self, row: usize, input: impl Iterator<Item = Quantized>, start: f32) -> f32 {
        let blocks = self.decode(row).zip(input);
        blocks.fold(start, |total, ((scale, weights), input)| {
            let pairs = weights.iter().zip(&input.values);
            let sum: i32 = pairs.map(|(&w, &x)| i32::from(w) * i32::from(x)).sum();
            (sum as f32).mul_add(scale * input.scale, total)
        })
    }

    fn decode(self, row: usize) -> impl Iterator<Item = (f32, [i8; BLOCK])> + 'a {
        let row = &self.bytes[row * self.row_bytes()..][..self.row_bytes()];
        row.chunks_exact(self.format.block_bytes()).map(move |block| {
            let values = std::array::from_fn(|i| match self.format {
                Format::Q8 | Format::Q7 => block[2 + i] as i8,
                Format::Q4 => (block[2 + i % 16] >> (i / 16 * 4) & 0x0f) as i8 - 8,
            });
            (f16::from_le_bytes([block[0], block[1]]).to_f32(), values)
        })
    }

    pub(super) fn row_bytes(self) -> usize {
        self.blocks * self.format.block_bytes()
    }
}

impl InstructionSet {
    /// Adds the product of a band of 32 rows and each token to that token's block of `out`.
    ///
    /// `input` holds every token's first block, then every token's second, and so on. The bytes
    /// after the band are prefetched, so a thread should take bands in order.
    pub(crate) fn multiply(self, band: Weights<'_>, input: &[Quantized], out: &mut [Block]) {
        assert_eq!(band.bytes.len(), BLOCK * band.row_bytes());
        assert_eq!(input.len(), band.blocks * out.len());
        match self.0 {
            Backend::Portable(s) => product(s, band, input, out),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(s) => s.multiply(band, input, out),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(s) => product(s, band, input, out),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512Vnni(s) => product(s, band, input, out),
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(s) => product(s, band, input, out),
        }
    }
}

fn product<S: Dot>(s: S, band: Weights<'_>, input: &[Quantized], out: &mut [Block]) {
    match (band.format, &mut *out) {
        (Format::Q8 | Format::Q7, [out]) => {
            with_simd!(@enable s, one::<_, false>(s, band, input, out))
        }
        (Format::Q4, [out]) => with_simd!(@enable s, one::<_, true>(s, band, input, out)),
        (Format::Q8 | Format::Q7, _) => {
            with_simd!(@enable s, many::<_, false>(s, band, input, out))
        }
        (Format::Q4, _) => with_simd!(@enable s, many::<_, true>(s, band, input, out)),
    }
}

/// One token uses each weight once, so memory sets the pace and weights go straight to registers.
#[inline(always)]
fn one<S: Dot, const Q4: bool>(s: S, band: Weights<'_>, input: &[Quantized], out: &mut Block) {
    let panels = band.bytes.chunks_exact(LANES * band.row_bytes());
    for (panel, out) in panels.zip(out.0.as_chunks_mut::<LANES>().0) {
        let mut total = [[s.load(out)]];
        // The processor's own prefetcher cannot follow 16 short rows at once.
        let (ahead, step) = (panel.as_ptr_range().end, LANES * block_bytes::<Q4>());
        for (block, input) in input.iter().enumerate() {
            prefetch(ahead.wrapping_add(block * step), step);
            let weights = unpack::<S, Q4>(s, panel, band.row_bytes(), block);
            add_block::<S, Q4, 1, 1>(s, &[weights], std::array::from_ref(input), &mut total);
        }
        *out = s.store(total[0][0]);
    }
}

/// Several tokens share the cost of unpacking, and run in tiles that fill the registers.
#[inline(always)]
fn many<S: Dot, const Q4: bool>(s: S, band: Weights<'_>, input: &[Quantized], out: &mut [Block]) {
    let tokens = out.len();
    let (top, bottom) = band.bytes.split_at(LANES * band.row_bytes());
    let blank = Unpacked::<S> { quads: [s.start(0); 8], scales: s.splat(0.0) };
    let mut unpacked = [[blank; 2]; DEPTH];
    let mut ahead = band.bytes.as_ptr_range().end;

    for first in (0..band.blocks).step_by(DEPTH) {
        let unpacked = &mut unpacked[..DEPTH.min(band.blocks - first)];
        for (block, panels) in (first..).zip(unpacked.iter_mut()) {
            for (panel, rows) in panels.iter_mut().zip([top, bottom]) {
                *panel = unpack::<S, Q4>(s, rows, band.row_bytes(), block);
            }
        }
        // Fetch as much of the next band as was just used of this one, a little with each tile.
        let share = (unpacked.len() * BLOCK * block_bytes::<Q4>()).div_ceil(tokens.max(1));
        let mut done = 0;
        while done < tokens {
            let (input, out) = (&input[first * tokens + done..], &mut out[done..]);
            let count = match out.len() {
                6.. if S::WIDE => tile::<S, Q4, 2, 6>(s, unpacked, input, tokens, out),
                3.. if S::WIDE => tile::<S, Q4, 2, 3>(s, unpacked, input, tokens, out),
                3.. => tile::<S, Q4, 1, 3>(s, unpacked, input, tokens, out),
                _ => tile::<S, Q4, 2, 1>(s, unpacked, input, tokens, out),
            };
            prefetch(ahead, count * share);
            ahead = ahead.wrapping_add(count * share);
            done += count;
        }
    }
}

/// Multiplies `T` tokens by the unpacked blocks, `P` panels of 16 rows at a time, and returns `T`.
#[inline(always)]
fn tile<S: Dot, const Q4: bool, const P: usize, const T: usize>(
    s: S,
    unpacked: &[[Unpacked<S>; 2]],
    input: &[Quantized],
    stride: usize,
    out: &mut [Block],
) -> usize {
    for first in (0..2).step_by(P) {
        let mut totals = [[s.splat(0.0); P]; T];
        for (totals, out) in totals.iter_mut().zip(&out[..T]) {
            for (panel, total) in (first..).zip(totals) {
                *total = s.load(&out.0.as_chunks().0[panel]);
            }
        }
        for (block, panels) in unpacked.iter().enumerate() {
            let weights = panels[first..].first_chunk().expect("P divides 2");
            let input = input[block * stride..].first_chunk().expect("T tokens");
            add_block::<S, Q4, P, T>(s, weights, input, &mut totals);
        }
        for (totals, out) in totals.iter().zip(&mut out[..T]) {
            for (panel, &total) in (first..).zip(totals) {
                out.0.as_chunks_mut().0[panel] = s.store(total);
            }
        }
    }
    T
}

/// The innermost step: one block of `P` panels times one block of `T` tokens.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the indices name registers")]
fn add_block<S: Dot, const Q4: bool, const P: usize, const T: usize>(
    s: S,
    weights: &[Unpacked<S>; P],
    input: &[Quantized; T],
    totals: &mut [[S::Floats; P]; T],
) {
    let mut sums = [[s.start(0); P]; T];
    for t in 0..T {
        sums[t] = [s.start(input[t].excess); P];
    }
    for quad in 0..8 {
        for t in 0..T {
            let [a, b, c, d] = input[t].values.as_chunks().0[quad];
            let values = i32::from_le_bytes([a as u8, b as u8, c as u8, d as u8]);
            for p in 0..P {
                sums[t][p] = s.dot::<Q4>(sums[t][p], weights[p].quads[quad], values);
            }
        }
    }
    for t in 0..T {
        for p in 0..P {
            let sum = s.finish::<Q4>(sums[t][p], input[t].excess);
            let scale = s.mul(weights[p].scales, s.splat(input[t].scale));
            totals[t][p] = s.mul_add(sum, scale, totals[t][p]);
        }
    }
}

/// One block of 16 rows, a lane to a row.
#[derive(Clone, Copy)]
pub(super) struct Unpacked<S: Simd> {
    pub quads: [S::Ints; 8],
    pub scales: S::Floats,
}

#[inline(always)]
pub(super) fn unpack<S: Simd, const Q4: bool>(
    s: S,
    panel: &[u8],
    stride: usize,
    block: usize,
) -> Unpacked<S> {
    let start = block * block_bytes::<Q4>();
    let scales = column::<2>(panel, stride, start);
    let scales = s.widen(&Halves(scales.map(f16::from_le_bytes)));
    let front = s.transpose(&column(panel, stride, start + 2));
    let mut quads = [front[0]; 8];
    if Q4 {
        for (i, pair) in front.into_iter().enumerate() {
            [quads[i], quads[i + 4]] = s.nibbles(pair);
        }
        let scales = s.mul(scales, s.splat(1.0 / 16.0));
        Unpacked { quads, scales }
    } else {
        let back = s.transpose(&column(panel, stride, start + 18));
        for i in 0..4 {
            [quads[i], quads[i + 4]] = [s.bytes(front[i]), s.bytes(back[i])];
        }
        Unpacked { quads, scales }
    }
}

/// The `N` bytes at `offset` in each of a panel's 16 rows.
#[inline(always)]
fn column<const N: usize>(panel: &[u8], stride: usize, offset: usize) -> [[u8; N]; LANES] {
    assert!(stride <= panel.len() / LANES && N <= stride && offset <= stride - N);
    let mut column = [[0; N]; LANES];
    for (row, bytes) in column.iter_mut().enumerate() {
        // SAFETY: the assertion puts all 16 rows inside the panel and these bytes inside a row.
        // A byte array needs no alignment.
        *bytes = unsafe { *panel.as_ptr().add(row * stride + offset).cast() };
    }
    column
}

pub(super) const fn block_bytes<const Q4: bool>() -> usize {
    if Q4 { Format::Q4 } else { Format::Q8 }.block_bytes()
}
