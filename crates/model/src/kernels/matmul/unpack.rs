//! Each [`Format`] from the file's bytes to registers, a lane to a row.

use std::ops::Range;

use crate::kernels::Format;
use crate::kernels::format::IQ4_VALUES;
use crate::kernels::lanes::{Column, Lanes};

/// One block of the rows that fill a register, with a byte for each weight.
///
/// A processor may keep variants of the bytes, and then has more `STEPS` than its eight quads.
#[derive(Clone, Copy)]
pub(super) struct Unpacked<L: Lanes, const STEPS: usize = 8> {
    pub steps: [L::Ints; STEPS],
    pub scale: L::Floats,
    /// What [`Kind::EXTRA`] says.
    pub extra: L::Floats,
}

/// How unpacked bytes stand for weights. Formats of one kind share their innermost loops.
pub(super) trait Kind {
    /// Bits in use in each byte. From 7 the byte is signed, and below that it is not.
    const BITS: u32;
    /// The byte that stands for a weight of zero.
    const ZERO: u8;
    const EXTRA: Extra;
    const IS_SIGNED: bool = Self::BITS >= 7;
    /// The parts of a block that have a scale of their own.
    const GROUPS: usize = if matches!(Self::EXTRA, Extra::SecondScale) { 2 } else { 1 };

    #[inline(always)]
    fn quads(group: usize) -> Range<usize> {
        group * 8 / Self::GROUPS..(group + 1) * 8 / Self::GROUPS
    }
}

/// What a block has besides its scale.
pub(super) enum Extra {
    Nothing,
    /// A number that is added to each scaled weight.
    Min,
    /// A scale for its second 16 weights.
    SecondScale,
}

/// Weights that lie evenly about zero.
pub(super) struct Centred<const BITS: u32>;

impl<const BITS: u32> Kind for Centred<BITS> {
    const BITS: u32 = BITS;
    const ZERO: u8 = if Self::IS_SIGNED { 0 } else { 1 << (BITS - 1) };
    const EXTRA: Extra = if BITS == 6 { Extra::SecondScale } else { Extra::Nothing };
}

/// Weights that count up from their block's minimum.
pub(super) struct FromMin<const BITS: u32>;

impl<const BITS: u32> Kind for FromMin<BITS> {
    const BITS: u32 = BITS;
    const ZERO: u8 = 0;
    const EXTRA: Extra = Extra::Min;
}

/// A [`Format`] as a type, so that each gets code of its own.
pub(super) trait Layout {
    const FORMAT: Format;
    type Kind: Kind;

    /// Hands each block of one chunk to `emit`, in order and with its index.
    fn unpack<L: Lanes>(l: L, chunk: Column<'_, L>, emit: impl FnMut(usize, Unpacked<L>));
}

/// Q8_0, of which `BITS` are in use.
pub(super) struct Q8<const BITS: u32>;

impl<const BITS: u32> Layout for Q8<BITS> {
    const FORMAT: Format = Format::Q8;
    type Kind = Centred<BITS>;

    #[inline(always)]
    fn unpack<L: Lanes>(l: L, chunk: Column<'_, L>, mut emit: impl FnMut(usize, Unpacked<L>)) {
        emit(0, plain(bytes(l, chunk, 2), l.halves(chunk, 0)));
    }
}

pub(super) struct Q4;

impl Layout for Q4 {
    const FORMAT: Format = Format::Q4;
    type Kind = Centred<4>;

    #[inline(always)]
    fn unpack<L: Lanes>(l: L, chunk: Column<'_, L>, mut emit: impl FnMut(usize, Unpacked<L>)) {
        emit(0, plain(nibbles(l, chunk, 2), l.halves(chunk, 0)));
    }
}

pub(super) struct Q5;

impl Layout for Q5 {
    const FORMAT: Format = Format::Q5;
    type Kind = Centred<5>;

    #[inline(always)]
    fn unpack<L: Lanes>(l: L, chunk: Column<'_, L>, mut emit: impl FnMut(usize, Unpacked<L>)) {
        let ([fifths, ..], mut steps) = (l.quads(chunk, 2), nibbles(l, chunk, 6));
        for (quad, step) in steps.iter_mut().enumerate() {
            // The product has a copy of the four bits for each byte, with its own at bit 4.
            let spread = l.wrapping_mul(field(l, fifths, 4 * quad, 0x0f), l.int(0x0204_0810));
            *step = l.xor(*step, l.and(spread, l.int(0x1010_1010)));
        }
        emit(0, plain(steps, l.halves(chunk, 0)));
    }
}

/// Q4_K or Q5_K.
pub(super) struct QK<const BITS: u32>;

impl<const BITS: u32> Layout for QK<BITS> {
    const FORMAT: Format = if BITS == 4 { Format::Q4K } else { Format::Q5K };
    type Kind = FromMin<BITS>;

    #[inline(always)]
    fn unpack<L: Lanes>(l: L, chunk: Column<'_, L>, mut emit: impl FnMut(usize, Unpacked<L>)) {
        let (scale, min) = (l.halves(chunk, 0), l.times(l.halves(chunk, 2), l.float(-1.0)));
        let [_, scales, mins, rest] = l.quads(chunk, 0);
        let (scales, mins) = (six_bits(l, scales, rest, 0), six_bits(l, mins, rest, 4));
        let fifths = bytes(l, chunk, 16);
        for pair in 0..4 {
            let low = bytes(l, chunk, Self::FORMAT.chunk_bytes() - 128 + 32 * pair);
            unrolled!(|SIDE in 0, 1| {
                let (index, mut steps) = (2 * pair + SIDE, low);
                for (step, &fifths) in steps.iter_mut().zip(&fifths) {
                    *step = field(l, *step, 4 * SIDE, 0x0f0f_0f0f);
                    if BITS == 5 {
                        *step = with_high(l, *step, field(l, fifths, index, 0x0101_0101));
                    }
                }
                let scale = l.times(scale, byte(l, scales[pair / 2], index % 4));
                let extra = l.times(min, byte(l, mins[pair / 2], index % 4));
                emit(index, Unpacked { steps, scale, extra });
            });
        }
    }
}

/// The scales or the minimums of blocks 0 to 3, and of 4 to 7, a byte each. The later blocks have
/// their high bits above the earlier ones' six, and their low bits in `rest`, from bit `first`.
#[inline(always)]
fn six_bits<L: Lanes>(l: L, packed: L::Ints, rest: L::Ints, first: usize) -> [L::Ints; 2] {
    let (low, high) = (field(l, rest, first, 0x0f0f_0f0f), field(l, packed, 6, 0x0303_0303));
    [field(l, packed, 0, 0x3f3f_3f3f), with_high(l, low, high)]
}

pub(super) struct Q6K;

impl Layout for Q6K {
    const FORMAT: Format = Format::Q6K;
    type Kind = Centred<6>;

    #[inline(always)]
    fn unpack<L: Lanes>(l: L, chunk: Column<'_, L>, mut emit: impl FnMut(usize, Unpacked<L>)) {
        let (scales, shared) = (l.quads(chunk, 192), l.halves(chunk, 208));
        for side in 0..2 {
            let low = [bytes(l, chunk, 64 * side), bytes(l, chunk, 64 * side + 32)];
            let high = bytes(l, chunk, 128 + 32 * side);
            unrolled!(|PLACE in 0, 1, 2, 3| {
                let mut steps = low[PLACE % 2];
                for (step, &high) in steps.iter_mut().zip(&high) {
                    let low = field(l, *step, PLACE / 2 * 4, 0x0f0f_0f0f);
                    *step = with_high(l, low, field(l, high, 2 * PLACE, 0x0303_0303));
                }
                let raised = l.xor(scales[2 * side + PLACE / 2], l.int(0x8080_8080));
                let scale = lowered(l, byte(l, raised, PLACE % 2 * 2), 128.0, shared);
                let extra = lowered(l, byte(l, raised, PLACE % 2 * 2 + 1), 128.0, shared);
                emit(4 * side + PLACE, Unpacked { steps, scale, extra });
            });
        }
    }
}

pub(super) struct Iq4Nl;

impl Layout for Iq4Nl {
    const FORMAT: Format = Format::Iq4Nl;
    type Kind = Centred<8>;

    #[inline(always)]
    fn unpack<L: Lanes>(l: L, chunk: Column<'_, L>, mut emit: impl FnMut(usize, Unpacked<L>)) {
        emit(0, plain(iq4_values(l, chunk, 2), l.halves(chunk, 0)));
    }
}

pub(super) struct Iq4Xs;

impl Layout for Iq4Xs {
    const FORMAT: Format = Format::Iq4Xs;
    type Kind = Centred<8>;

    #[inline(always)]
    fn unpack<L: Lanes>(l: L, chunk: Column<'_, L>, mut emit: impl FnMut(usize, Unpacked<L>)) {
        let ([high, low, ..], shared) = (l.quads(chunk, 0), l.halves(chunk, 0));
        for index in 0..8 {
            let (low, high) = (field(l, low, 4 * index, 0x0f), field(l, high, 16 + 2 * index, 3));
            let scale = lowered(l, l.to_floats(with_high(l, low, high)), 32.0, shared);
            emit(index, plain(iq4_values(l, chunk, 8 + 16 * index), scale));
        }
    }
}

#[inline(always)]
fn plain<L: Lanes>(steps: [L::Ints; 8], scale: L::Floats) -> Unpacked<L> {
    Unpacked { steps, scale, extra: scale }
}

/// The 32 bytes at `offset`.
#[inline(always)]
fn bytes<L: Lanes>(l: L, chunk: Column<'_, L>, offset: usize) -> [L::Ints; 8] {
    let ([a, b, c, d], [e, f, g, h]) = (l.quads(chunk, offset), l.quads(chunk, offset + 16));
    [a, b, c, d, e, f, g, h]
}

/// The low halves of the 16 bytes at `offset`, and then their high halves.
#[inline(always)]
fn nibbles<L: Lanes>(l: L, chunk: Column<'_, L>, offset: usize) -> [L::Ints; 8] {
    let (quads, mut steps) = (l.quads(chunk, offset), [l.int(0); 8]);
    for (index, step) in steps.iter_mut().enumerate() {
        *step = field(l, quads[index % 4], index / 4 * 4, 0x0f0f_0f0f);
    }
    steps
}

#[inline(always)]
fn iq4_values<L: Lanes>(l: L, chunk: Column<'_, L>, offset: usize) -> [L::Ints; 8] {
    let mut steps = nibbles(l, chunk, offset);
    for step in &mut steps {
        *step = l.look_up(IQ4_VALUES, *step);
    }
    steps
}

#[inline(always)]
fn field<L: Lanes>(l: L, words: L::Ints, first: usize, mask: u32) -> L::Ints {
    l.and(l.shift_right(words, first), l.int(mask))
}

/// Puts `high` above the four bits of `low`.
#[inline(always)]
fn with_high<L: Lanes>(l: L, low: L::Ints, high: L::Ints) -> L::Ints {
    l.xor(low, l.shift_left(high, 4))
}

/// One unsigned byte of each lane.
#[inline(always)]
fn byte<L: Lanes>(l: L, words: L::Ints, index: usize) -> L::Floats {
    l.to_floats(field(l, words, 8 * index, 0xff))
}

/// `(raised - by) × scale`, exactly.
#[inline(always)]
fn lowered<L: Lanes>(l: L, raised: L::Floats, by: f32, scale: L::Floats) -> L::Floats {
    l.times_plus(raised, scale, l.times(scale, l.float(-by)))
}
