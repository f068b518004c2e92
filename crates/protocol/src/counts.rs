use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// One table's noisy counts. Cells under the floor are withheld.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Counts {
    noise: f32,
    floor: u32,
    /// For each published cell, in LEB128: how many were withheld since the last, and its count.
    /// Packed, so that a snapshot can be stored and passed on without being taken apart.
    cells: ByteBuf,
}

impl Counts {
    /// Keeps the cells that reach `floor`.
    ///
    /// # Panics
    /// If `cells` are not in ascending order.
    pub fn new(cells: impl IntoIterator<Item = (usize, u32)>, noise: f32, floor: u32) -> Self {
        let (mut packed, mut next) = (ByteBuf::new(), 0);
        for (cell, count) in cells.into_iter().filter(|&(_, count)| count >= floor) {
            let gap = cell.checked_sub(next).expect("cells ascend");
            next = cell + 1;
            for mut number in [gap as u32, count] {
                while number >= 0x80 {
                    packed.push(number as u8 | 0x80);
                    number >>= 7;
                }
                packed.push(number as u8);
            }
        }
        Self { noise, floor, cells: packed }
    }

    /// The standard deviation of the noise in each count.
    pub fn noise(&self) -> f32 {
        self.noise
    }

    /// The smallest count that is published.
    pub fn floor(&self) -> u32 {
        self.floor
    }

    /// Whether every cell is withheld.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Each published cell and its count, in order. A peer's counts may name cells that the table
    /// does not have.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u32)> {
        let (mut bytes, mut next) = (self.cells.iter(), 0usize);
        let mut number = move || {
            let mut number = 0;
            for shift in (0..32).step_by(7) {
                let byte = *bytes.next()?;
                number |= u32::from(byte & 0x7f) << shift;
                if byte < 0x80 {
                    return Some(number);
                }
            }
            None
        };
        std::iter::from_fn(move || {
            let cell = next.checked_add(number()? as usize)?;
            next = cell.checked_add(1)?;
            Some((cell, number()?))
        })
    }

    pub(crate) fn is_sound(&self) -> bool {
        (0.0..1e9).contains(&self.noise)
    }
}
