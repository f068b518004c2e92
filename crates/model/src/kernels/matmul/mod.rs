//! Quantized weights times quantized activations.
//!
//! A dot product along a row ends in a slow sum across lanes, once for every block. So the kernel
//! turns some rows on their side, a lane to a row, and multiplies them by activations broadcast
//! four bytes at a time. It does so on the way from the mapped file to the first-level cache: no
//! rearranged copy of the weights is ever kept.
//!
//! Every format and every processor shares these loops. A format is a [`Layout`], and a processor's
//! way of multiplying bytes is a [`Dot`].

#![allow(clippy::needless_range_loop, reason = "the indices name registers")]

#[cfg(target_arch = "aarch64")]
pub(super) mod arm;
#[cfg(target_arch = "x86_64")]
pub(super) mod madd;
mod portable;
#[cfg(test)]
mod tests;
mod unpack;
#[cfg(target_arch = "x86_64")]
pub(super) mod vnni;

use std::array::{from_mut, from_ref};
use std::mem::MaybeUninit;
use std::ops::Range;

use super::lanes::{Column, Lanes};
use super::simd::{LINE, prefetch};
use super::{BLOCK, Backend, Block, Format, InstructionSet, Quantized, Weights};
use unpack::{Extra, Kind, Layout, Unpacked};

/// The most bytes of weights that are unpacked at once, which leaves room for the activations in a
/// 32 KB first-level cache; and the most blocks along a row, each of which has its own stream of
/// activations.
const UNPACKED_BYTES: usize = 22 << 10;
const DEPTH: usize = 8;

/// The steps of a block whose eight quads are each unpacked in four variants.
const VARIANTS: usize = 32;

/// For up to this many tokens, tiles save less than it costs to store the unpacked weights; and the
/// same where their variants are stored too. Both were measured on AVX2.
const FEW: usize = 5;
const FEW_FOR_VARIANTS: usize = 16;

/// Unpacking takes about as long as multiplying by this many tokens.
const UNPACKING_COST: usize = 2;

impl InstructionSet {
    /// Adds the product of a band of 32 rows and each token to that token's block of `out`.
    ///
    /// `input` holds every token's first block, then every token's second, and so on. The bytes
    /// after the band are prefetched, so a thread should take bands in order.
    pub(crate) fn multiply(self, band: Weights<'_>, input: &[Quantized], out: &mut [Block]) {
        match self.0 {
            Backend::Portable(d) => multiply(d, band, input, out),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(_, Some(d)) => multiply(d, band, input, out),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(s, None) => multiply(madd::Madd(s), band, input, out),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_, Some(d)) => multiply(d, band, input, out),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(s, None) => multiply(madd::Madd(s), band, input, out),
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(_, Some(d)) if out.len() > FEW => multiply(d, band, input, out),
            #[cfg(target_arch = "aarch64")]
            Backend::Neon(d, _) => multiply(d, band, input, out),
        }
    }
}

type Ints<D> = <<D as Dot>::Lanes as Lanes>::Ints;
type Floats<D> = <<D as Dot>::Lanes as Lanes>::Floats;

/// A processor's way of multiplying bytes. Holding a value proves that it has the instructions.
trait Dot: Copy {
    type Lanes: Lanes;

    /// Whether many tokens are quicker to multiply by 8-bit weights in [`VARIANTS`].
    const HAS_VARIANTS: bool = false;

    fn lanes(self) -> Self::Lanes;

    /// Calls `work` from a function compiled for these instructions.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;

    /// Puts a block's quads in the form that [`Dot::sums`] takes.
    fn prepare<K: Kind, const STEPS: usize>(self, quads: [Ints<Self>; 8]) -> [Ints<Self>; STEPS];

    /// What [`Dot::prepare`] adds to each byte, for an instruction that takes no signed ones.
    fn raise<K: Kind>() -> u8 {
        0
    }

    /// For `T` tokens and `R` registers of rows, the sum of the products of a range of quads, which
    /// is the whole block or a half.
    fn sums<K: Kind, const STEPS: usize, const R: usize, const T: usize>(
        self,
        weights: &[Unpacked<Self::Lanes, STEPS>; R],
        input: &[Quantized; T],
        quads: Range<usize>,
    ) -> [[Ints<Self>; R]; T];
}

fn multiply<D: Dot>(d: D, band: Weights<'_>, input: &[Quantized], out: &mut [Block]) {
    assert_eq!(band.bytes.len(), BLOCK * band.row_bytes());
    assert_eq!(input.len(), band.blocks * out.len());
    assert!(band.blocks.is_multiple_of(band.format.chunk_blocks()));
    let product = match band.format {
        Format::Q7 if D::HAS_VARIANTS => product::<D, unpack::Q8<7>>,
        Format::Q8 | Format::Q7 => product::<D, unpack::Q8<8>>,
        Format::Q4 => product::<D, unpack::Q4>,
        Format::Q5 => product::<D, unpack::Q5>,
        Format::Q4K => product::<D, unpack::QK<4>>,
        Format::Q5K => product::<D, unpack::QK<5>>,
        Format::Q6K => product::<D, unpack::Q6K>,
        Format::Iq4Nl => product::<D, unpack::Iq4Nl>,
        Format::Iq4Xs => product::<D, unpack::Iq4Xs>,
    };
    product(d, band, input, out);
}

fn product<D: Dot, F: Layout>(d: D, band: Weights<'_>, input: &[Quantized], out: &mut [Block]) {
    let most_direct = match D::HAS_VARIANTS && F::Kind::BITS == 8 {
        false => FEW,
        true if F::FORMAT.chunk_blocks() == 1 => FEW_FOR_VARIANTS,
        // The variants of a larger chunk would not fit the cache.
        true => usize::MAX,
    };
    let panels = band.bytes.chunks_exact(D::Lanes::ROWS * band.row_bytes()).enumerate();
    if let [out] = out {
        with_simd!(@enable Dot, d, for (register, panel) in panels {
            let total = one::<D, F>(d, panel, input, d.lanes().get(&out.0, register));
            d.lanes().set(&mut out.0, register, total);
        });
    } else if out.len() <= most_direct {
        with_simd!(@enable Dot, d, for (register, panel) in panels {
            few::<D, F>(d, panel, input, out, register);
        });
    } else if const { D::HAS_VARIANTS && F::Kind::BITS == 8 } {
        many::<D, F, VARIANTS>(d, band, input, out);
    } else {
        many::<D, F, 8>(d, band, input, out);
    }
}

/// Adds one token's products with a `panel`, the rows that fill a register, to `total`.
///
/// A block's sums are scaled only while the next block is multiplied. Each block is one long chain
/// of instructions, and a processor overlaps two short ones better.
#[inline(always)]
fn one<D: Dot, F: Layout>(
    d: D,
    panel: &[u8],
    input: &[Quantized],
    mut total: Floats<D>,
) -> Floats<D> {
    // To begin with, a block that adds negative zero, which changes no number.
    let (l, blank) = (d.lanes(), Quantized::default());
    let nothing = Unpacked { steps: [l.int(0); 8], scale: l.float(-0.0), extra: l.float(-0.0) };
    let (mut sums, mut weights, mut values) = ([l.int(0); 2], nothing, &blank);
    each_block::<D, F>(
        d,
        panel,
        input,
        1,
        #[inline(always)]
        |next, input| {
            for group in 0..F::Kind::GROUPS {
                total = add::<D, F::Kind, 8>(l, total, sums[group], &weights, values, group);
                let quads = F::Kind::quads(group);
                [[sums[group]]] = d.sums::<F::Kind, 8, 1, 1>(&[next], from_ref(&input[0]), quads);
            }
            (weights, values) = (next, &input[0]);
        },
    );
    for group in 0..F::Kind::GROUPS {
        total = add::<D, F::Kind, 8>(l, total, sums[group], &weights, values, group);
    }
    total
}

/// Adds a few tokens' products with a `panel` to one `register` of their totals.
#[inline(always)]
fn few<D: Dot, F: Layout>(
    d: D,
    panel: &[u8],
    input: &[Quantized],
    out: &mut [Block],
    register: usize,
) {
    each_block::<D, F>(
        d,
        panel,
        input,
        out.len(),
        #[inline(always)]
        |weights, input| {
            for (input, out) in input.iter().zip(&mut *out) {
                add_block::<D, F::Kind, 8, 1, 1>(
                    d,
                    &[weights],
                    from_ref(input),
                    from_mut(out),
                    register,
                );
            }
        },
    );
}

/// Hands `work` each block of a panel, with that block of each token. For so few tokens memory sets
/// the pace, and weights go straight from the file to registers.
#[inline(always)]
fn each_block<'a, D: Dot, F: Layout>(
    d: D,
    panel: &[u8],
    input: &'a [Quantized],
    tokens: usize,
    mut work: impl FnMut(Unpacked<D::Lanes>, &'a [Quantized]),
) {
    let (blocks, len) = const { (F::FORMAT.chunk_blocks(), F::FORMAT.chunk_bytes()) };
    let (stride, step) = (panel.len() / D::Lanes::ROWS, D::Lanes::ROWS * len / blocks);
    // The processor's own prefetcher cannot follow several short rows at once.
    let mut ahead = Prefetcher { next: panel.as_ptr_range().end, step };
    for (chunk, input) in input.chunks_exact(blocks * tokens).enumerate() {
        // Asking before a block's own loads, and not after, is a tenth quicker.
        ahead.advance();
        F::unpack(
            d.lanes(),
            Column::new(panel, stride, chunk * len, len),
            #[inline(always)]
            |index, weights| {
                if index + 1 < blocks {
                    ahead.advance();
                }
                work(prepare::<D, F::Kind, 8>(d, weights), &input[index * tokens..][..tokens]);
            },
        );
    }
}

/// Many tokens share the cost of unpacking, and run in tiles that fill the registers.
fn many<D: Dot, F: Layout, const STEPS: usize>(
    d: D,
    band: Weights<'_>,
    input: &[Quantized],
    out: &mut [Block],
) {
    let (l, stride, rows) = (d.lanes(), band.row_bytes(), D::Lanes::ROWS);
    let (blocks, len) = const { (F::FORMAT.chunk_blocks(), F::FORMAT.chunk_bytes()) };
    let (tokens, across) = (out.len(), BLOCK / rows);

    let mut space = Space([MaybeUninit::uninit(); UNPACKED_BYTES]);
    // SAFETY: any bytes are a valid `MaybeUninit`.
    let (_, space, _) = unsafe { space.0.align_to_mut::<MaybeUninit<Unpacked<_, STEPS>>>() };
    let depth = DEPTH.min(space.len() / across);
    assert!(depth.is_multiple_of(blocks));
    // The next band is fetched at an even pace, so that it arrives while this one is multiplied.
    let share = (BLOCK * len).div_ceil(blocks * (tokens + UNPACKING_COST));
    let mut next = band.bytes.as_ptr_range().end;

    for first in (0..band.blocks).step_by(depth) {
        let space = &mut space[..depth.min(band.blocks - first) * across];
        let mut ahead = Prefetcher { next, step: UNPACKING_COST * share / across };
        with_simd!(@enable Dot, d, {
            for (register, panel) in band.bytes.chunks_exact(rows * stride).enumerate() {
                let chunks = space.chunks_exact_mut(blocks * across);
                for (chunk, space) in (first / blocks..).zip(chunks) {
                    let chunk = Column::new(panel, stride, chunk * len, len);
                    F::unpack(l, chunk, #[inline(always)] |index, weights| {
                        ahead.advance();
                        let weights = prepare::<D, F::Kind, STEPS>(d, weights);
                        space[index * across + register].write(weights);
                    });
                }
            }
        });
        // SAFETY: `space` is whole chunks, and each register of each of their blocks was written.
        let unpacked = unsafe { &*(std::ptr::from_ref(space) as *const [Unpacked<_, STEPS>]) };
        let ahead = Prefetcher { next: ahead.next, step: share };
        next = tiles::<D, F::Kind, STEPS>(d, unpacked, &input[first * tokens..], out, ahead);
    }
}

#[repr(align(64))]
struct Space([MaybeUninit<u8>; UNPACKED_BYTES]);

/// Multiplies every token by the unpacked blocks. Returns how far it has prefetched, at a step for
/// each token and block.
fn tiles<D: Dot, K: Kind, const STEPS: usize>(
    d: D,
    unpacked: &[Unpacked<D::Lanes, STEPS>],
    input: &[Quantized],
    out: &mut [Block],
    mut ahead: Prefetcher,
) -> *const u8 {
    let (tokens, mut done) = (out.len(), 0);
    while done < tokens {
        let (input, out, ahead) = (&input[done..], &mut out[done..], &mut ahead);
        macro_rules! tile {
            ($registers:literal x $tokens:literal, else $smaller:expr) => {
                if out.len() >= $tokens { tile!($registers x $tokens) } else { $smaller }
            };
            ($registers:literal x $tokens:literal) => {
                with_simd!(@enable Dot, d, {
                    tile::<D, K, STEPS, $registers, $tokens>(d, unpacked, input, tokens, out, ahead)
                })
            };
        }
        // AVX2 has 16 registers, and NEON and AVX-512 have 32.
        done += if const { D::Lanes::ROWS == 8 } {
            tile!(4 x 2, else tile!(4 x 1))
        } else if const { D::Lanes::ROWS == 4 } {
            tile!(4 x 4, else tile!(8 x 2, else tile!(8 x 1)))
        } else {
            tile!(2 x 6, else tile!(2 x 2, else tile!(2 x 1)))
        };
    }
    ahead.next
}

/// Multiplies `T` tokens by the unpacked blocks, `R` registers of rows at a time, and returns `T`.
/// The totals stay in the first-level cache, which leaves the registers to the integer sums.
#[inline(always)]
fn tile<D: Dot, K: Kind, const STEPS: usize, const R: usize, const T: usize>(
    d: D,
    unpacked: &[Unpacked<D::Lanes, STEPS>],
    input: &[Quantized],
    stride: usize,
    out: &mut [Block],
    prefetcher: &mut Prefetcher,
) -> usize {
    let mut ahead = Prefetcher { step: T * prefetcher.step, ..*prefetcher };
    let out: &mut [Block; T] = out.first_chunk_mut().expect("T tokens");
    for (block, weights) in unpacked.chunks_exact(BLOCK / D::Lanes::ROWS).enumerate() {
        ahead.advance();
        let input: &[Quantized; T] = input[block * stride..].first_chunk().expect("T tokens");
        for (part, weights) in weights.as_chunks::<R>().0.iter().enumerate() {
            add_block::<D, K, STEPS, R, T>(d, weights, input, out, part * R);
        }
    }
    prefetcher.next = ahead.next;
    T
}

/// The innermost step: one block of `T` tokens times `R` registers of rows, from register `first`.
#[inline(always)]
fn add_block<D: Dot, K: Kind, const STEPS: usize, const R: usize, const T: usize>(
    d: D,
    weights: &[Unpacked<D::Lanes, STEPS>; R],
    input: &[Quantized; T],
    out: &mut [Block; T],
    first: usize,
) {
    let l = d.lanes();
    for group in 0..K::GROUPS {
        let sums = d.sums::<K, STEPS, R, T>(weights, input, K::quads(group));
        for t in 0..T {
            let (input, out) = (input[t], &mut out[t].0);
            for r in 0..R {
                let old = l.get(out, first + r);
                l.set(
                    out,
                    first + r,
                    add::<D, K, STEPS>(l, old, sums[t][r], &weights[r], &input, group),
                );
            }
        }
    }
}

#[inline(always)]
fn prepare<D: Dot, K: Kind, const STEPS: usize>(
    d: D,
    Unpacked { steps, scale, extra }: Unpacked<D::Lanes>,
) -> Unpacked<D::Lanes, STEPS> {
    Unpacked { steps: d.prepare::<K, STEPS>(steps), scale, extra }
}

/// Adds one group's products, whose bytes' products come to `sum`, to `total`.
#[inline(always)]
fn add<D: Dot, K: Kind, const STEPS: usize>(
    l: D::Lanes,
    total: Floats<D>,
    sum: Ints<D>,
    weights: &Unpacked<D::Lanes, STEPS>,
    input: &Quantized,
    group: usize,
) -> Floats<D> {
    let (sum, input_scale) = (l.to_floats(sum), l.float(input.scale));
    let (scale, input_sum) = match (K::EXTRA, group) {
        (Extra::Min, _) => {
            let mins = l.times(weights.extra, l.float(input.sum));
            return l.times_plus(l.times_plus(sum, weights.scale, mins), input_scale, total);
        }
        (Extra::Nothing, _) if K::ZERO > 0 => {
            // This correction need not wait for the sum, which the processor gets last.
            let total = l.times_plus(l.float(input.offset(K::ZERO)), weights.scale, total);
            return l.times_plus(sum, l.times(weights.scale, input_scale), total);
        }
        (Extra::Nothing, _) => (weights.scale, input.sum),
        (Extra::SecondScale, 0) => (weights.scale, input.front_sum),
        (Extra::SecondScale, _) => (weights.extra, input.sum - input.front_sum),
    };
    // These are whole numbers below 2²⁴, so nothing is rounded.
    let sum = match K::ZERO + D::raise::<K>() {
        0 => sum,
        zero => l.times_plus(l.float(input_sum), l.float(-f32::from(zero)), sum),
    };
    l.times_plus(sum, l.times(scale, input_scale), total)
}

/// Asks for memory a step at a time.
#[derive(Clone, Copy)]
struct Prefetcher {
    next: *const u8,
    step: usize,
}

impl Prefetcher {
    #[inline(always)]
    fn advance(&mut self) {
        // With many tokens a step is within a line, and the test is cheaper than a loop.
        if self.step <= LINE {
            prefetch(self.next, 1)
        } else {
            prefetch(self.next, self.step)
        }
        self.next = self.next.wrapping_add(self.step);
    }
}
