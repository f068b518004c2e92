//! What `items` sharing has taught, and what it asks for next.

use serde::{Deserialize, Serialize};

use crate::{AXES, Destination, Layout, codec};

/// An estimate for each item and concept of a [`Layout`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tastes {
    /// Goes up with each of a federation's first few releases, while its axes still move.
    pub generation: u32,
    /// The standard deviation of the noise in a count of people.
    pub noise: f32,
    /// How far people's leanings on each axis predict their choices, from 0 to 1.
    pub strengths: [f32; AXES],
    /// The layout's items, and then its destinations.
    pub rows: Vec<Row>,
}

/// What is known of one item or concept.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Row {
    /// Its place on each axis, in steps of [`Row::STEP`] standard deviations.
    pub vector: [i8; AXES],
    /// How much of its vector should come from here and not from its words, in 255ths.
    pub trust: u8,
    /// About how many devices report it in an epoch, in tenths.
    pub people: u32,
    /// The cells that it has in the next epoch.
    pub detail: Detail,
}

/// How finely choices of a target are counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub enum Detail {
    /// Not at all. An item then counts toward its concept.
    #[default]
    None,
    /// In one cell.
    Count,
    /// In that, and in a cell for each axis.
    Leaning,
}

impl Detail {
    /// How many cells that takes.
    pub fn cells(self) -> usize {
        match self {
            Self::None => 0,
            Self::Count => 1,
            Self::Leaning => 1 + AXES,
        }
    }
}

impl Row {
    /// What 1 in a vector stands for.
    pub const STEP: f32 = 1.0 / 32.0;

    /// A position as it is stored.
    pub fn steps(position: [f32; AXES]) -> [i8; AXES] {
        position.map(|place| (place / Self::STEP).round() as i8)
    }

    /// The vector, in standard deviations.
    pub fn position(&self) -> [f32; AXES] {
        self.vector.map(|steps| f32::from(steps) * Self::STEP)
    }
}

impl Tastes {
    /// For how many releases the axes count as moving.
    pub const SETTLING: u32 = 4;

    /// Where a federation starts: from the layout's seeds, or else with the items of a concept
    /// together. Each item is also moved at random, so that groups which no word reveals can emerge.
    pub fn opening(layout: &Layout) -> Self {
        let concept = |at: u32| {
            let (broad, narrow) =
                (scattered(0, layout.destinations[at as usize].0), scattered(1, at));
            std::array::from_fn(|axis| 0.6 * broad[axis] + 0.4 * narrow[axis])
        };
        let concepts: Vec<[f32; AXES]> =
            (0..layout.destinations.len() as u32).map(concept).collect();
        let squares = layout.seeds.iter().flat_map(|seed| seed.vector).map(|part| part * part);
        let scale = (squares.sum::<f32>() / (AXES * layout.seeds.len()) as f32).sqrt().max(1e-9);
        let item = |(item, within): (u32, &Destination)| {
            let (start, chance) = match layout.seeds.get(item as usize) {
                Some(seed) => (seed.vector.map(|part| part / scale), 0.4),
                None => (concepts[within.0 as usize], 0.7),
            };
            let own = scattered(2, item);
            std::array::from_fn(|axis| start[axis] + chance * own[axis])
        };
        let row = |at| Row { vector: Row::steps(at), detail: Detail::Leaning, ..Row::default() };
        let positions = (0..).zip(&layout.items).map(item).chain(concepts.iter().copied());
        Self {
            generation: 0,
            noise: 0.0,
            strengths: [0.0; AXES],
            rows: positions.map(row).collect(),
        }
    }

    pub(crate) fn fits(&self, layout: &Layout) -> bool {
        self.rows.len() == layout.items.len() + layout.destinations.len()
            && (0.0..1e9).contains(&self.noise)
            && self.strengths.iter().all(|strength| (0.0..=1.0).contains(strength))
    }
}

/// A vector that looks random and follows from its arguments, with a variance of 1 on each axis.
fn scattered(kind: u32, number: u32) -> [f32; AXES] {
    let bytes: [u8; AXES] = codec::digest([kind, number].map(u32::to_le_bytes));
    bytes.map(|byte| (f32::from(byte) - 127.5) / 74.0)
}
