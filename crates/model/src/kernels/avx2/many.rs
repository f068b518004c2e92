//! The product for several tokens, in tiles that fit 16 registers.
//!
//! Running totals stay in the first-level cache, which leaves the registers to the integer sums.
//! Q8 weights are widened as they are unpacked: 32 products of signed bytes take three turns at
//! the multiplier, and of 16-bit words two. Q7 weights stay bytes, raised by 64 to be unsigned.

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Avx2, add_block};
use crate::kernels::matmul::{Weights, block_bytes, unpack};
use crate::kernels::simd::{LANES, prefetch};
use crate::kernels::{BLOCK, Block, Quantized};

/// Registers across a band of 32 rows.
const ACROSS: usize = 4;

/// One block of 32 rows, a lane to a row. A step is four weights of Q4 or Q7, or two of Q8, so
/// `STEPS` tells Q7 from Q8.
#[derive(Clone, Copy)]
struct Unpacked<const STEPS: usize> {
    steps: [[__m256i; ACROSS]; STEPS],
    scales: [__m256; ACROSS],
}

/// Unpacks `DEPTH` blocks along the rows at a time.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn product<const Q4: bool, const STEPS: usize, const DEPTH: usize>(
    s: Avx2,
    band: Weights<'_>,
    input: &[Quantized],
    out: &mut [Block],
) {
    let tokens = out.len();
    let steps = [[_mm256_setzero_si256(); ACROSS]; STEPS];
    let mut unpacked = [Unpacked { steps, scales: [_mm256_setzero_ps(); ACROSS] }; DEPTH];
    let mut ahead = band.bytes.as_ptr_range().end;

    for first in (0..band.blocks).step_by(DEPTH) {
        let unpacked = &mut unpacked[..DEPTH.min(band.blocks - first)];
        for (block, unpacked) in (first..).zip(unpacked.iter_mut()) {
            unpacked.fill::<Q4>(s, band, block);
        }
        // Fetch as much of the next band as was just used of this one, a little with each tile.
        let share = (unpacked.len() * BLOCK * block_bytes::<Q4>()).div_ceil(tokens.max(1));
        let mut done = 0;
        while done < tokens {
            let (input, out) = (&input[first * tokens + done..], &mut out[done..]);
            let count = match out.len() {
                // Q7 needs a register for its ones.
                4.. if !Q4 && STEPS == 8 => tile::<Q4, STEPS, 2, 4>(unpacked, input, tokens, out),
                6.. => tile::<Q4, STEPS, 2, 6>(unpacked, input, tokens, out),
                2.. => tile::<Q4, STEPS, 4, 2>(unpacked, input, tokens, out),
                _ => tile::<Q4, STEPS, 4, 1>(unpacked, input, tokens, out),
            };
            prefetch(ahead, count * share);
            ahead = ahead.wrapping_add(count * share);
            done += count;
        }
    }
}

impl<const STEPS: usize> Unpacked<STEPS> {
    #[inline]
    #[target_feature(enable = "avx2,fma,f16c")]
    fn fill<const Q4: bool>(&mut self, s: Avx2, band: Weights<'_>, block: usize) {
        let (top, bottom) = band.bytes.split_at(LANES * band.row_bytes());
        for (first, rows) in [(0, top), (2, bottom)] {
            let panel = unpack::<_, Q4>(s, rows, band.row_bytes(), block);
            for half in 0..2 {
                let at = first + half;
                self.scales[at] = panel.scales[half];
                for (quad, bytes) in panel.quads.iter().enumerate() {
                    if Q4 {
                        self.steps[quad][at] = bytes[half];
                    } else if STEPS == 8 {
                        self.steps[quad][at] = _mm256_add_epi8(bytes[half], _mm256_set1_epi8(64));
                    } else {
                        [self.steps[quad][at], self.steps[8 + quad][at]] = words(bytes[half]);
                    }
                }
            }
        }
    }
}

/// Multiplies `T` tokens by the unpacked blocks, `R` registers of rows at a time, and returns `T`.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
#[allow(clippy::needless_range_loop, reason = "the indices name registers")]
fn tile<const Q4: bool, const STEPS: usize, const R: usize, const T: usize>(
    unpacked: &[Unpacked<STEPS>],
    input: &[Quantized],
    stride: usize,
    out: &mut [Block],
) -> usize {
    let out: &mut [Block; T] = out.first_chunk_mut().expect("T tokens");
    let mut widened = [[0_i32; 16]; T];
    for (block, weights) in unpacked.iter().enumerate() {
        let input: &[Quantized; T] = input[block * stride..].first_chunk().expect("T tokens");
        if STEPS == 16 {
            for t in 0..T {
                // SAFETY: the same plain numbers as a vector.
                let bytes: __m256i = unsafe { transmute(input[t].values) };
                // SAFETY: as above, the other way.
                widened[t] = unsafe { transmute::<[__m256i; 2], [i32; 16]>(words(bytes)) };
            }
        }
        for first in (0..ACROSS).step_by(R) {
            // Makes each broadcast a load, which is free. Left to itself the compiler shuffles
            // them out of registers, or spills them to share between turns of this loop.
            let (input, widened) = std::hint::black_box((input, &widened));
            let products = |step: usize, t: usize, r: usize| {
                let weights = weights.steps[step][first + r];
                if STEPS == 16 {
                    return _mm256_madd_epi16(weights, _mm256_set1_epi32(widened[t][step]));
                }
                let quad = input[t].values.as_chunks().0[step].map(i8::cast_unsigned);
                let pairs =
                    _mm256_maddubs_epi16(weights, _mm256_set1_epi32(i32::from_le_bytes(quad)));
                if Q4 { pairs } else { _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)) }
            };
            let mut sums = [[_mm256_setzero_si256(); R]; T];
            if !Q4 && STEPS == 8 {
                for t in 0..T {
                    sums[t] = [_mm256_srai_epi32::<1>(_mm256_set1_epi32(input[t].excess)); R];
                }
            }
            for step in 0..STEPS {
                for t in 0..T {
                    for r in 0..R {
                        sums[t][r] = in_order(if Q4 {
                            _mm256_add_epi16(sums[t][r], products(step, t, r))
                        } else {
                            _mm256_add_epi32(sums[t][r], products(step, t, r))
                        });
                    }
                }
            }
            for t in 0..T {
                for r in 0..R {
                    let total = &mut out[t].0.as_chunks_mut().0[first + r];
                    add_block::<Q4>(total, sums[t][r], weights.scales[first + r], &input[t]);
                }
            }
        }
    }
    T
}

/// The even bytes and the odd bytes, each widened to 16 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn words(bytes: __m256i) -> [__m256i; 2] {
    [_mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(bytes)), _mm256_srai_epi16::<8>(bytes)]
}

/// Stops the compiler from regrouping a running sum into a tree, whose branches would spill.
#[inline]
#[target_feature(enable = "avx2")]
fn in_order(mut sum: __m256i) -> __m256i {
    // SAFETY: there is no instruction here.
    unsafe { asm!("/* {} */", inout(ymm_reg) sum, options(nomem, nostack, preserves_flags)) };
    sum
}
