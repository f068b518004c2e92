//! The two thin products of a LoRA update, `B × (A × input)`, with half-precision factors.
//!
//! Both go through the rank a tile at a time. A rank that is not whole tiles is padded with zeros.

use half::f16;

use super::elementwise::sum_lanes;
use super::simd::{Halves, LANES, Simd, prefetch};
use super::{BLOCK, Block, InstructionSet, Quantized};

/// Ranks in a tile: enough sums in flight to hide a multiplication's latency, and few enough for
/// AVX2's registers.
pub(crate) const TILE: usize = 4;

/// The weights that join one band of features to one tile of ranks, by half a band and then rank.
#[derive(Clone, Copy)]
pub(crate) struct Tile([[Halves; TILE]; 2]);

impl Tile {
    /// `weight` takes a rank within the tile and a feature within the band.
    pub fn from_fn(weight: impl Fn(usize, usize) -> f16) -> Self {
        use std::array::from_fn;
        Self(from_fn(|half| from_fn(|rank| Halves(from_fn(|i| weight(rank, half * LANES + i))))))
    }
}

impl InstructionSet {
    /// The values that each block stands for.
    pub(crate) fn dequantize<'a>(
        self,
        input: impl Iterator<Item = &'a Quantized>,
        out: &mut [Block],
    ) {
        with_simd!(self, |_s| for (input, out) in input.zip(out) {
            for (out, &value) in out.0.iter_mut().zip(&input.values) {
                *out = f32::from(value) * input.scale;
            }
        });
    }

    /// `A × input` for one token. `a` has every band of the first tile, then of the second, and so
    /// on, and `out` gets each tile's results times its scale.
    pub(crate) fn project_down(
        self,
        a: &[Tile],
        scales: &[f32],
        input: &[Block],
        out: &mut [[f32; TILE]],
    ) {
        assert_eq!((a.len(), scales.len()), (input.len() * out.len(), out.len()));
        with_simd!(self, |s| for ((a, scale), out) in a.chunks(input.len()).zip(scales).zip(out) {
            let mut sums = [s.splat(0.0); TILE];
            for (tile, input) in a.iter().zip(input) {
                for (weights, input) in tile.0.iter().zip(input.0.as_chunks().0) {
                    let input = s.load(input);
                    for (sum, weights) in sums.iter_mut().zip(weights) {
                        *sum = s.mul_add(s.widen(weights), input, *sum);
                    }
                }
            }
            for (out, sum) in out.iter_mut().zip(sums) {
                let mut lanes = [0.0; BLOCK];
                lanes[..LANES].copy_from_slice(&s.store(sum));
                *out = sum_lanes(lanes) * scale;
            }
        });
    }

    /// Adds one band of `B × low` to each token's block of `out`. `b` has that band's tiles, and a
    /// token's tiles in `low` start `stride` after the last token's.
    pub(crate) fn project_up(
        self,
        b: &[Tile],
        low: &[[f32; TILE]],
        stride: usize,
        out: &mut [Block],
    ) {
        // A thread takes bands in order, and a long product comes before the next one is needed.
        prefetch(b.as_ptr_range().end.cast(), size_of_val(b));
        with_simd!(self, |s| for (index, tile) in b.iter().enumerate() {
            for (half, halves) in tile.0.iter().enumerate() {
                let mut weights = [s.splat(0.0); TILE];
                for (weights, halves) in weights.iter_mut().zip(halves) {
                    *weights = s.widen(halves);
                }
                for (token, out) in out.iter_mut().enumerate() {
                    let out = &mut out.0.as_chunks_mut().0[half];
                    let mut total = s.load(out);
                    for (&weights, &low) in weights.iter().zip(&low[token * stride + index]) {
                        total = s.mul_add(weights, s.splat(low), total);
                    }
                    *out = s.store(total);
                }
            }
        });
    }
}
