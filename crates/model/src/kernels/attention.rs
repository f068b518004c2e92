//! Attention of several queries to one head's keys and values.
//!
//! A head's memory comes in pages of 16 positions, in half precision. A page holds the keys on
//! their side (for each dimension, a vector of positions), then the values upright (for each
//! position, its dimensions). Both products then run without a sum across lanes.

use std::array::from_fn;

use super::elementwise::{exp, largest, sum_lanes};
use super::simd::{Halves, LANES, Simd, prefetch};
use super::{BLOCK, Block, InstructionSet};

/// Positions in a page.
pub(crate) const PAGE: usize = LANES;

/// The length of one head's page, for a head `blocks` wide.
pub(crate) const fn page_len(blocks: usize) -> usize {
    2 * blocks * BLOCK
}

impl InstructionSet {
    /// Writes block `index` of a position's key and value into its head's page.
    pub(crate) fn remember(
        self,
        page: &mut [Halves],
        position: usize,
        index: usize,
        [key, value]: [&Block; 2],
    ) {
        let (keys, values) = page.split_at_mut(page.len() / 2);
        let slot = position % PAGE;
        let values = &mut values[slot * (keys.len() / LANES) + 2 * index..][..2];
        with_simd!(self, |s| {
            let key = narrow(s, key);
            for (i, dimension) in keys[index * BLOCK..][..BLOCK].iter_mut().enumerate() {
                dimension.0[slot] = key[i / LANES].0[i % LANES];
            }
            values.copy_from_slice(&narrow(s, value));
        });
    }

    /// Replaces each query with the mean of the values, weighted by its likeness to their keys.
    ///
    /// Query `i` is the `i`th equal part of `queries`, and sees the first `visible[i]` positions,
    /// at least one.
    pub(crate) fn attend(self, pages: &[&[Halves]], visible: &[usize], queries: &mut [Block]) {
        with_simd!(self, |s| attend(s, pages, visible, queries));
    }
}

/// Saturates, because an infinity in an unseen slot would still spoil a sum that weighs it by 0.
#[inline(always)]
fn narrow<S: Simd>(s: S, block: &Block) -> [Halves; 2] {
    let limit = half::f16::MAX.to_f32();
    let mut values = block.0;
    for value in &mut values {
        *value = value.clamp(-limit, limit);
    }
    let halves = values.as_chunks().0;
    [s.narrow(s.load(&halves[0])), s.narrow(s.load(&halves[1]))]
}

#[inline(always)]
fn attend<S: Simd>(s: S, pages: &[&[Halves]], visible: &[usize], queries: &mut [Block]) {
    let blocks = queries.len() / visible.len();
    let mut scores = vec![Block::default(); 6 * pages.len().div_ceil(2)];
    let mut done = 0;
    while done < visible.len() {
        let (visible, queries) = (&visible[done..], &mut queries[done * blocks..]);
        let (scores, cold) = (&mut scores[..], done == 0);
        done += match visible.len() {
            6.. if S::WIDE => tile::<S, 6, 2>(s, pages, cold, visible, queries, scores),
            3.. if S::WIDE => tile::<S, 3, 2>(s, pages, cold, visible, queries, scores),
            6.. => tile::<S, 6, 1>(s, pages, cold, visible, queries, scores),
            3.. => tile::<S, 3, 1>(s, pages, cold, visible, queries, scores),
            _ => tile::<S, 1, 2>(s, pages, cold, visible, queries, scores),
        };
    }
}

/// Attends with the first `R` queries, `V` vectors of sums for each at a time, and returns `R`.
/// `cold` pages are not yet in the cache.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the indices name registers")]
fn tile<S: Simd, const R: usize, const V: usize>(
    s: S,
    pages: &[&[Halves]],
    cold: bool,
    visible: &[usize],
    queries: &mut [Block],
    scores: &mut [Block],
) -> usize {
    let width = pages[0].len() / 2;
    let blocks = width / BLOCK;
    let positions = visible[..R].iter().copied().max().unwrap_or(0);
    let pages = &pages[..positions.div_ceil(PAGE)];
    // For each pair of pages, each query's scores for its 32 positions.
    let scores = &mut scores.as_chunks_mut::<R>().0[..pages.len().div_ceil(2)];

    for first in (0..pages.len()).step_by(V) {
        if cold {
            for page in pages.iter().skip(first + 2).take(V) {
                prefetch(page.as_ptr().cast(), size_of_val(*page));
            }
        }
        let mut sums = [[s.splat(0.0); V]; R];
        for block in 0..blocks {
            // Past the last page, any will do: nobody sees those positions.
            let keys: [&[Halves]; V] =
                from_fn(|v| &pages[(first + v).min(pages.len() - 1)][block * BLOCK..][..BLOCK]);
            let query: [&Block; R] = from_fn(|r| &queries[r * blocks + block]);
            for i in 0..BLOCK {
                add_scaled(s, &mut sums, from_fn(|v| &keys[v][i]), from_fn(|r| query[r].0[i]));
            }
        }
        for r in 0..R {
            for v in 0..V {
                scores[first / 2][r].0.as_chunks_mut().0[first % 2 + v] = s.store(sums[r][v]);
            }
        }
    }

    let mut totals = [0.0; R];
    for r in 0..R {
        totals[r] = soften(scores, r, visible[r], (width as f32).sqrt().recip());
    }

    for first in (0..2 * blocks).step_by(V) {
        let mut sums = [[s.splat(0.0); V]; R];
        for (index, page) in pages.iter().enumerate() {
            let weights: [&[f32; PAGE]; R] =
                from_fn(|r| &scores[index / 2][r].0.as_chunks().0[index % 2]);
            for (slot, value) in (0..PAGE).zip(page[width..].chunks_exact(2 * blocks)) {
                let value = value[first..][..V].as_array().expect("V vectors").each_ref();
                add_scaled(s, &mut sums, value, from_fn(|r| weights[r][slot]));
            }
        }
        for r in 0..R {
            let (share, out) = (s.splat(totals[r].recip()), &mut queries[r * blocks + first / 2]);
            for v in 0..V {
                out.0.as_chunks_mut().0[first % 2 + v] = s.store(s.mul(sums[r][v], share));
            }
        }
    }
    R
}

/// Turns query `r`'s scores into weights, 0 beyond what it sees, and returns their sum.
#[inline(always)]
fn soften<const R: usize>(scores: &mut [[Block; R]], r: usize, visible: usize, scale: f32) -> f32 {
    for (index, scores) in scores.iter_mut().enumerate().skip(visible / BLOCK) {
        scores[r].0[visible.saturating_sub(index * BLOCK)..].fill(f32::NEG_INFINITY);
    }
    let mut tops = [f32::NEG_INFINITY; BLOCK];
    for scores in scores.iter() {
        for (top, &score) in tops.iter_mut().zip(&scores[r].0) {
            *top = if score > *top { score } else { *top };
        }
    }
    let top = largest(tops);
    let mut totals = [0.0; BLOCK];
    for scores in scores {
        for (total, score) in totals.iter_mut().zip(&mut scores[r].0) {
            *score = exp((*score - top) * scale);
            *total += *score;
        }
    }
    sum_lanes(totals)
}

/// Adds `values`, times a scale for each query, to that query's sums.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the indices name registers")]
fn add_scaled<S: Simd, const R: usize, const V: usize>(
    s: S,
    sums: &mut [[S::Floats; V]; R],
    values: [&Halves; V],
    scales: [f32; R],
) {
    for v in 0..V {
        let values = s.widen(values[v]);
        for r in 0..R {
            sums[r][v] = s.mul_add(values, s.splat(scales[r]), sums[r][v]);
        }
    }
}
