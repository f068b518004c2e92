//! Attention of several queries to one head's keys and values.
//!
//! A head's memory comes in pages of 16 positions, in half precision. A page holds the keys on
//! their side (for each dimension, a vector of positions), then the values upright (for each
//! position, its dimensions). Both products then run without a sum across lanes.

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
            6.. if S::WIDE => tile::<S, 6>(s, pages, cold, visible, queries, scores),
            3.. => tile::<S, 3>(s, pages, cold, visible, queries, scores),
            _ => tile::<S, 1>(s, pages, cold, visible, queries, scores),
        };
    }
}

/// Attends with the first `R` queries, and returns `R`. `cold` pages are not yet in the cache.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "the indices name registers")]
fn tile<S: Simd, const R: usize>(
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

    for (index, (pair, scores)) in pages.chunks(2).zip(scores.iter_mut()).enumerate() {
        if cold {
            for page in pages.iter().skip(2 * index + 2).take(2) {
                prefetch(page.as_ptr().cast(), size_of_val(*page));
            }
        }
        let mut sums = [[s.splat(0.0); 2]; R];
        for block in 0..blocks {
            let left = &pair[0][block * BLOCK..][..BLOCK];
            let right = &pair[pair.len() - 1][block * BLOCK..][..BLOCK];
            let query: [&Block; R] = std::array::from_fn(|r| &queries[r * blocks + block]);
            for i in 0..BLOCK {
                let keys = [s.widen(&left[i]), s.widen(&right[i])];
                for r in 0..R {
                    add_scaled(s, &mut sums[r], keys, query[r].0[i]);
                }
            }
        }
        for r in 0..R {
            scores[r] = to_block(s, sums[r]);
        }
    }

    let mut totals = [0.0; R];
    for r in 0..R {
        totals[r] = soften(scores, r, visible[r], (width as f32).sqrt().recip());
    }

    for block in 0..blocks {
        let mut sums = [[s.splat(0.0); 2]; R];
        for (index, page) in pages.iter().enumerate() {
            let (weights, first) = (&scores[index / 2], index % 2 * PAGE);
            let values = page[width..].as_chunks::<2>().0;
            for slot in 0..PAGE {
                let [left, right] = &values[slot * blocks + block];
                let value = [s.widen(left), s.widen(right)];
                for r in 0..R {
                    add_scaled(s, &mut sums[r], value, weights[r].0[first + slot]);
                }
            }
        }
        for r in 0..R {
            let share = s.splat(totals[r].recip());
            let mean = [s.mul(sums[r][0], share), s.mul(sums[r][1], share)];
            queries[r * blocks + block] = to_block(s, mean);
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

#[inline(always)]
fn add_scaled<S: Simd>(s: S, sums: &mut [S::Floats; 2], values: [S::Floats; 2], scale: f32) {
    let scale = s.splat(scale);
    *sums = [s.mul_add(values[0], scale, sums[0]), s.mul_add(values[1], scale, sums[1])];
}

#[inline(always)]
fn to_block<S: Simd>(s: S, [left, right]: [S::Floats; 2]) -> Block {
    let mut block = Block::default();
    block.0[..LANES].copy_from_slice(&s.store(left));
    block.0[LANES..].copy_from_slice(&s.store(right));
    block
}
