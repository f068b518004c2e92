//! The product for one token: 8 rows at a time, each multiplied as it lies in the file.

use std::arch::x86_64::*;
use std::array::from_fn;
use std::mem::transmute;

use super::add_block;
use crate::kernels::matmul::{Weights, block_bytes};
use crate::kernels::simd::prefetch;
use crate::kernels::{Block, Quantized};

/// Rows whose sums fill a register.
const ROWS: usize = 8;

#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn product<const Q4: bool>(band: Weights<'_>, input: &[Quantized], out: &mut Block) {
    let (stride, step) = (input.len() * block_bytes::<Q4>(), ROWS * block_bytes::<Q4>());
    for (panel, out) in band.bytes.chunks_exact(ROWS * stride).zip(out.0.as_chunks_mut().0) {
        // The processor's own prefetcher cannot follow several short rows at once.
        let ahead = panel.as_ptr_range().end;
        let mut total = *out;
        for (block, input) in input.iter().enumerate() {
            prefetch(ahead.wrapping_add(block * step), step);
            // SAFETY: the panel is 8 rows of `input.len()` blocks, and this is one of them.
            let (sums, scales) = unsafe {
                let first = panel.as_ptr().add(block * block_bytes::<Q4>());
                let rows = from_fn(|row| first.add(row * stride));
                (if Q4 { nibbles(rows, input) } else { bytes(rows, input) }, scales(rows))
            };
            // A 4-bit weight counts 16 times its value.
            let scales =
                if Q4 { _mm256_mul_ps(scales, _mm256_set1_ps(1.0 / 16.0)) } else { scales };
            add_block::<Q4>(&mut total, sums, scales, input);
        }
        *out = total;
    }
}

/// A lane for each row, with its dot product.
///
/// # Safety
///
/// Each pointer is to a Q8 block.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn bytes(rows: [*const u8; ROWS], input: &Quantized) -> __m256i {
    // SAFETY: the same bytes as a vector.
    let input: __m256i = unsafe { transmute(input.values) };
    let row = |row: usize| {
        // SAFETY: 32 weights follow the scale.
        let weights = unsafe { _mm256_loadu_si256(rows[row].add(2).cast()) };
        // One factor must be unsigned, so the weight's sign moves to the activation.
        let signed = _mm256_sign_epi8(input, weights);
        let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(weights), signed);
        _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))
    };
    let two = |a, b| _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    let four = |a, b| _mm256_add_epi32(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
    let top = four(two(row(0), row(1)), two(row(2), row(3)));
    let bottom = four(two(row(4), row(5)), two(row(6), row(7)));
    _mm256_add_epi32(
        _mm256_blend_epi32::<0xf0>(top, bottom),
        _mm256_permute2x128_si256::<0x21>(top, bottom),
    )
}

/// A lane for each row, with its dot product in two 16-bit parts.
///
/// # Safety
///
/// Each pointer is to a Q4 block.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn nibbles(rows: [*const u8; ROWS], input: &Quantized) -> __m256i {
    // SAFETY: the same bytes as vectors.
    let [front, back]: [__m128i; 2] = unsafe { transmute(input.values) };
    let (front, back) = (_mm256_broadcastsi128_si256(front), _mm256_broadcastsi128_si256(back));
    let mask = _mm256_set1_epi8(0x0f);
    let pair = |row: usize| {
        let (low, high) = (rows[row].wrapping_add(2), rows[row + 4].wrapping_add(2));
        // SAFETY: 16 bytes of weights follow the scale.
        let weights = unsafe { _mm256_loadu2_m128i(high.cast(), low.cast()) };
        _mm256_add_epi16(
            _mm256_maddubs_epi16(_mm256_and_si256(weights, mask), front),
            _mm256_maddubs_epi16(_mm256_and_si256(_mm256_srli_epi16::<4>(weights), mask), back),
        )
    };
    let two = |a, b| _mm256_add_epi16(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    let (a, b) = (two(pair(0), pair(1)), two(pair(2), pair(3)));
    _mm256_add_epi16(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b))
}

/// A lane for each row, with its scale. Each load is placed to drop the scale into its lane.
///
/// # Safety
///
/// The pointers are to blocks of successive rows of one slice.
#[inline]
#[target_feature(enable = "avx2,f16c")]
unsafe fn scales(rows: [*const u8; ROWS]) -> __m256 {
    // SAFETY: a block has at least 18 bytes, and so has each row before it.
    let load = |row: usize| unsafe { _mm_loadu_si128(rows[row].sub(2 * row).cast()) };
    let pair = |row| _mm_blend_epi16::<0xaa>(load(row), load(row + 1));
    let four = |row| _mm_blend_epi32::<0b1010>(pair(row), pair(row + 2));
    _mm256_cvtph_ps(_mm_blend_epi32::<0b1100>(four(0), four(4)))
}
