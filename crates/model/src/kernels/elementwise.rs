//! Everything between the matrix products, mostly as loops that the compiler vectorizes.
//!
//! None of it calls the platform's mathematics library, whose last bits differ between systems.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::simd::{ROUNDER, Simd};
use super::{BLOCK, Block, InstructionSet, Quantized};

/// How one block of a query or key turns with its token's position. Neighbours pair up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rotation {
    pub cos: Block,
    /// Negated for the first of each pair.
    pub sin: Block,
}

/// A sum of exponentials that cannot overflow: `sum × e^top`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct LogSum {
    top: f32,
    sum: f32,
}

impl LogSum {
    /// The logarithm of the total of `parts`.
    pub fn total(parts: impl Iterator<Item = Self> + Clone) -> f32 {
        let top = parts.clone().map(|part| part.top).fold(f32::MIN, f32::max);
        let sum: f64 =
            parts.map(|part| f64::from(part.sum) * f64::from(part.top - top).exp()).sum();
        top + sum.ln() as f32
    }
}

impl InstructionSet {
    /// Rounds each block to bytes.
    pub(crate) fn quantize(self, input: &[Block], out: &mut [Quantized]) {
        with_simd!(self, |s| for (input, out) in input.iter().zip(out) {
            quantize(s, &input.0, out);
        });
    }

    /// The mean of one token's features, and the mean of their squares.
    pub(crate) fn moments<'a>(self, token: impl Iterator<Item = &'a Block>) -> [f32; 2] {
        with_simd!(self, |_s| {
            let (mut sums, mut squares, mut count) = ([0.0; BLOCK], [0.0; BLOCK], 0);
            for block in token {
                for (i, &value) in block.0.iter().enumerate() {
                    sums[i] += value;
                    squares[i] = value.mul_add(value, squares[i]);
                }
                count += BLOCK;
            }
            [sum_lanes(sums) / count as f32, sum_lanes(squares) / count as f32]
        })
    }

    /// Quantizes `input[token] × scales[token] × gain`: the end of an RMS norm.
    pub(crate) fn rescale(
        self,
        input: &[Block],
        scales: &[f32],
        gain: &Block,
        out: &mut [Quantized],
    ) {
        with_simd!(self, |s| for ((input, scale), out) in input.iter().zip(scales).zip(out) {
            let mut values = input.0;
            for (value, gain) in values.iter_mut().zip(&gain.0) {
                *value = *value * scale * gain;
            }
            quantize(s, &values, out);
        });
    }

    /// `(value − mean) × scale × gain + bias`, with a mean and a scale for each token: the end of
    /// a layer norm.
    pub(crate) fn standardize(
        self,
        values: &mut [Block],
        spreads: &[[f32; 2]],
        gain: &Block,
        bias: &Block,
    ) {
        with_simd!(self, |_s| for (block, [mean, scale]) in values.iter_mut().zip(spreads) {
            for (i, value) in block.0.iter_mut().enumerate() {
                *value = ((*value - mean) * scale).mul_add(gain.0[i], bias.0[i]);
            }
        });
    }

    /// Turns each token's block by its rotation.
    pub(crate) fn rotate(self, values: &mut [Block], rotations: &[Rotation]) {
        with_simd!(
            self,
            |_s| for (block, Rotation { cos, sin }) in values.iter_mut().zip(rotations) {
                let old = block.0;
                for (i, value) in block.0.iter_mut().enumerate() {
                    *value = old[i].mul_add(cos.0[i], old[i ^ 1] * sin.0[i]);
                }
            }
        );
    }

    /// Quantizes `silu(gate) × up`.
    pub(crate) fn gate(self, gate: &[Block], up: &[Block], out: &mut [Quantized]) {
        with_simd!(self, |s| for ((gate, up), out) in gate.iter().zip(up).zip(out) {
            let mut values = gate.0;
            for (value, up) in values.iter_mut().zip(&up.0) {
                *value = *value * up / (1.0 + exp(-*value));
            }
            quantize(s, &values, out);
        });
    }

    /// Quantizes `gelu(input)`.
    pub(crate) fn gelu(self, input: &[Block], out: &mut [Quantized]) {
        with_simd!(self, |s| for (input, out) in input.iter().zip(out) {
            let mut values = input.0;
            for value in &mut values {
                *value = gelu(*value);
            }
            quantize(s, &values, out);
        });
    }

    /// Each block's part in the denominator of a softmax.
    pub(crate) fn log_sums(self, logits: &[Block], out: &mut [LogSum]) {
        with_simd!(self, |_s| for (logits, out) in logits.iter().zip(out) {
            let top = largest(logits.0);
            let mut values = logits.0;
            for value in &mut values {
                *value = exp(*value - top);
            }
            *out = LogSum { top, sum: sum_lanes(values) };
        });
    }
}

#[inline(always)]
fn quantize<S: Simd>(s: S, values: &[f32; BLOCK], out: &mut Quantized) {
    // The floor keeps the scale, and its product with a weight's, clear of the subnormal range.
    let top = f32::from_bits(s.magnitude(values).max(1e-20_f32.to_bits()));
    let (values, [front, back]) = s.round(values, 127.0 / top);
    let (sum, front_sum, scale) = ((front + back) as f32, front as f32, top / 127.0);
    *out = Quantized {
        values,
        scale,
        sum,
        front_sum,
        offset_of_8: -8.0 * sum * scale,
        #[cfg(target_arch = "x86_64")]
        unsigned: super::matmul::madd::Unsigned::of(&values),
    };
}

/// `e^x` to about one part in a million; exactly 0 below −88, and capped above 88.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    // 2^power = 2^whole × 2^rest, the first from exponent bits and the second from Taylor's series.
    const SERIES: [f32; 6] = [
        1.540_353e-4,
        1.333_355_8e-3,
        9.618_129e-3,
        5.550_411e-2,
        0.240_226_5,
        std::f32::consts::LN_2,
    ];
    let power = (x * LOG2_E).clamp(-127.0, 127.0);
    let whole = power + ROUNDER;
    let rest = power - (whole - ROUNDER);
    let scale = f32::from_bits(whole.to_bits().wrapping_add(127) << 23);
    polynomial(SERIES, rest).mul_add(rest, 1.0) * scale
}

/// `x Φ(x)`, by formula 7.1.28 of Abramowitz and Stegun for the error function.
#[inline(always)]
pub(super) fn gelu(x: f32) -> f32 {
    const SERIES: [f32; 7] =
        [4.306_38e-5, 2.765_672e-4, 1.520_143e-4, 9.270_527e-3, 4.228_201e-2, 7.052_308e-2, 1.0];
    // Past this the tail is nothing, and its power would overflow.
    let z = x.abs() * FRAC_1_SQRT_2;
    let mut power = polynomial(SERIES, if z < 8.0 { z } else { 8.0 });
    for _ in 0..4 {
        power *= power;
    }
    let tail = 0.5 / power;
    x * if x > 0.0 { 1.0 - tail } else { tail }
}

/// Coefficients run from the highest power down.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

#[inline(always)]
pub(super) fn sum_lanes(values: [f32; BLOCK]) -> f32 {
    fold_halves(values, |a, b| a + b)
}

#[inline(always)]
pub(super) fn largest(values: [f32; BLOCK]) -> f32 {
    fold_halves(values, |a, b| if a > b { a } else { b })
}

/// Combines the halves, then the halves of that: a fixed order that suits any vector width.
#[inline(always)]
fn fold_halves(mut values: [f32; BLOCK], combine: impl Fn(f32, f32) -> f32) -> f32 {
    for half in [16, 8, 4, 2, 1] {
        for i in 0..half {
            values[i] = combine(values[i], values[i + half]);
        }
    }
    values[0]
}
