//! The numbers that an upload adds to the sum.

use serde::{Deserialize, Serialize};

/// A number in one of the [`Cells`](crate::Cells). An upload is a vector of zeros and a few of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    /// Its place in the vector.
    pub cell: u32,
    /// From 1 to [`Self::LARGEST`]. Only a leaning may also be negative.
    pub value: i8,
}

impl Entry {
    /// The value that counts as one device.
    pub const ONE: i8 = 2;
    /// The largest value, and minus the smallest.
    pub const LARGEST: i8 = 7;
    /// The most that the squares of an upload's values add up to, which leaves room for 32
    /// [ones](Self::one). The noise is calibrated to this.
    pub const BOUND: u32 = 128;

    /// One device's count in this cell.
    pub fn one(cell: u32) -> Self {
        Self { cell, value: Self::ONE }
    }

    /// How much of the [bound](Self::BOUND) these values take.
    pub fn squares(values: impl IntoIterator<Item = i8>) -> u32 {
        let square = |value: i8| u32::from(value.unsigned_abs()).pow(2);
        values.into_iter().map(square).fold(0, u32::saturating_add)
    }
}

/// Whether `entries` are in order, each in a cell of its own before `end`.
pub(crate) fn are_within(entries: &[Entry], end: u32) -> bool {
    entries.is_sorted_by(|a, b| a.cell < b.cell) && entries.last().is_none_or(|it| it.cell < end)
}

/// Whether each counts as one device.
pub(crate) fn are_ones(entries: &[Entry]) -> bool {
    entries.iter().all(|entry| entry.value == Entry::ONE)
}
