//! GGUF's formats of quantized weights, read one weight at a time.
//!
//! This is the definition that the matrix products are tested against. It also serves where only a
//! row is needed, as for a token's embedding.

use std::array::from_fn;

use half::f16;

use super::{BLOCK, Block, Quantized};

/// The values that the four bits of an IQ4 weight stand for.
pub(super) const IQ4_VALUES: [i8; 16] =
    [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];

/// The formats that the kernels multiply where they lie.
///
/// A row is a series of *chunks*. A chunk is one block of 32 weights, or in the K-quants and IQ4_XS
/// eight blocks, whose small integer scales multiply a half-precision scale that they share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Q8_0: a scale, then 32 signed bytes.
    Q8,
    /// The same, all from -64 to 63. Two of their products then fit 16 bits, which is a little
    /// quicker on AVX2.
    Q7,
    /// Q4_0: a scale, then 16 bytes with weights 0 to 15 in their low halves and 16 to 31 in their
    /// high halves, each plus 8.
    Q4,
    /// Q5_0: as Q4_0 with each weight plus 16, and with the fifth bits in a word after the scale.
    Q5,
    /// Q4_K: the scale of the scales and that of the minimums, 12 bytes that pack six bits of each
    /// for each block, then 32 bytes for each pair of blocks, the first in their low halves.
    Q4K,
    /// Q5_K: as Q4_K, with 32 bytes before the weights, in which bit `n` is block `n`'s fifth.
    Q5K,
    /// Q6_K: 128 bytes of low four bits and 64 of high two, each weight plus 32; then a signed byte
    /// that scales each half of a block, and the scale of those.
    Q6K,
    /// IQ4_NL: as Q4_0, but four bits are an index into [`IQ4_VALUES`].
    Iq4Nl,
    /// IQ4_XS: a scale; the high two and then the low four bits of each block's scale plus 32; and
    /// each block's indices as in IQ4_NL.
    Iq4Xs,
}

impl Format {
    /// Blocks in a chunk.
    pub const fn chunk_blocks(self) -> usize {
        match self {
            Self::Q8 | Self::Q7 | Self::Q4 | Self::Q5 | Self::Iq4Nl => 1,
            Self::Q4K | Self::Q5K | Self::Q6K | Self::Iq4Xs => 8,
        }
    }

    pub const fn chunk_bytes(self) -> usize {
        match self {
            Self::Q8 | Self::Q7 => 34,
            Self::Q4 | Self::Iq4Nl => 18,
            Self::Q5 => 22,
            Self::Q4K => 144,
            Self::Q5K => 176,
            Self::Q6K => 210,
            Self::Iq4Xs => 136,
        }
    }

    /// Block `index` of a chunk.
    fn decode(self, chunk: &[u8], index: usize) -> Decoded {
        let half = |at: usize| f16::from_le_bytes([chunk[at], chunk[at + 1]]).to_f32();
        let bits = |at: usize, first: usize, count: u32| chunk[at] >> first & ((1 << count) - 1);
        let nibble = |at: usize, i: usize| bits(at + i % 16, i / 16 * 4, 4);
        let plain = |scale, values| Decoded { values, scales: Scales::One(scale) };
        let raised =
            |zero, values| Decoded { values, scales: Scales::Raised { scale: half(0), zero } };
        match self {
            Self::Q8 | Self::Q7 => plain(half(0), from_fn(|i| chunk[2 + i] as i8)),
            Self::Q4 => raised(8, from_fn(|i| nibble(2, i) as i8)),
            Self::Q5 => {
                let value = |i| nibble(6, i) | bits(2 + i / 8, i % 8, 1) << 4;
                raised(16, from_fn(|i| value(i) as i8))
            }
            Self::Q4K | Self::Q5K => {
                // The scale's six bits for `side` 0, and the minimum's for 1.
                let six = |side: usize| match index {
                    ..4 => bits(4 + 4 * side + index, 0, 6),
                    _ => bits(8 + index, 4 * side, 4) | bits(4 * side + index, 6, 2) << 4,
                };
                let start = self.chunk_bytes() - 128 + index / 2 * BLOCK;
                let fifth = |i| if self == Self::Q5K { bits(16 + i, index, 1) } else { 0 };
                let values = from_fn(|i| (bits(start + i, index % 2 * 4, 4) | fifth(i) << 4) as i8);
                let (scale, min) = (half(0) * f32::from(six(0)), -half(2) * f32::from(six(1)));
                Decoded { values, scales: Scales::WithMin { scale, min } }
            }
            Self::Q6K => {
                let (side, place) = (index / 4, index % 4);
                let low = |i| bits(64 * side + place % 2 * BLOCK + i, place / 2 * 4, 4);
                let high = |i| bits(128 + side * BLOCK + i, 2 * place, 2);
                let scale = |group| half(208) * f32::from(chunk[192 + 2 * index + group] as i8);
                let values = from_fn(|i| (low(i) | high(i) << 4) as i8 - 32);
                Decoded { values, scales: Scales::Halves(from_fn(scale)) }
            }
            Self::Iq4Nl => plain(half(0), from_fn(|i| IQ4_VALUES[usize::from(nibble(2, i))])),
            Self::Iq4Xs => {
                let low = bits(4 + index / 2, index % 2 * 4, 4);
                let scale = (low | bits(2 + index / 4, index % 4 * 2, 2) << 4) as i8 - 32;
                let value = |i| IQ4_VALUES[usize::from(nibble(8 + 16 * index, i))];
                plain(half(0) * f32::from(scale), from_fn(value))
            }
        }
    }
}

/// One block of weights.
struct Decoded {
    values: [i8; BLOCK],
    scales: Scales,
}

enum Scales {
    /// A weight is `value × scale`.
    One(f32),
    /// The same, with a scale for each 16 weights.
    Halves([f32; 2]),
    /// A weight is `(value − zero) × scale`.
    Raised { scale: f32, zero: u8 },
    /// A weight is `value × scale + min`.
    WithMin { scale: f32, min: f32 },
}

/// Whole rows of a weight matrix, as they lie in a GGUF file.
#[derive(Clone, Copy)]
pub(crate) struct Weights<'a> {
    pub format: Format,
    /// Blocks in a row, which make whole chunks.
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
        self.decode(row).map(|Decoded { values, scales }| {
            Block(from_fn(|i| match scales {
                Scales::One(scale) => f32::from(values[i]) * scale,
                Scales::Raised { scale, zero } => (f32::from(values[i]) - f32::from(zero)) * scale,
                Scales::Halves(scales) => f32::from(values[i]) * scales[i / 16],
                Scales::WithMin { scale, min } => f32::from(values[i]) * scale + min,
            }))
        })
    }

    /// `start` plus one row times one token. [`multiply`](super::InstructionSet::multiply) gives
    /// the same bits.
    pub fn dot(self, row: usize, input: impl Iterator<Item = Quantized>, start: f32) -> f32 {
        self.decode(row).zip(input).fold(start, |total, (Decoded { values, scales }, input)| {
            let product = |i: usize| i32::from(values[i]) * i32::from(input.values[i]);
            let [front, back] = [0..16, 16..32].map(|half| half.map(product).sum::<i32>() as f32);
            match scales {
                Scales::One(scale) => (front + back).mul_add(scale * input.scale, total),
                Scales::Raised { scale, zero } => (front + back)
                    .mul_add(scale * input.scale, input.offset(zero).mul_add(scale, total)),
                Scales::Halves([first, second]) => {
                    back.mul_add(second * input.scale, front.mul_add(first * input.scale, total))
                }
                Scales::WithMin { scale, min } => {
                    (front + back).mul_add(scale, min * input.sum).mul_add(input.scale, total)
                }
            }
        })
    }

    pub fn row_bytes(self) -> usize {
        self.blocks / self.format.chunk_blocks() * self.format.chunk_bytes()
    }

    fn decode(self, row: usize) -> impl Iterator<Item = Decoded> + 'a {
        let (format, row) =
            (self.format, &self.bytes[row * self.row_bytes()..][..self.row_bytes()]);
        row.chunks_exact(format.chunk_bytes()).flat_map(move |chunk| {
            (0..format.chunk_blocks()).map(move |index| format.decode(chunk, index))
        })
    }
}
