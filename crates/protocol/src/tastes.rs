//! What `items` sharing has taught, and what it asks for next.

use serde::{Deserialize, Serialize};

use crate::{Layout, Target};

/// How many taste axes a federation has. Under noise, more would only spread the budget.
pub const AXES: usize = 6;

/// An estimate for each item and concept of a [`Layout`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tastes {
    /// Goes up with each of a federation's first few releases, while its axes still move.
    pub generation: u32,
    /// The standard deviation of the noise in a count of people.
    pub noise: f32,
    /// How far a person's leaning on each axis predicts their choices, from 0 to 1.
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
    /// In a cell for each side of each axis.
    Sides,
}

impl Detail {
    /// How many cells that takes.
    pub fn cells(self) -> usize {
        match self {
            Self::None => 0,
            Self::Count => 1,
            Self::Sides => 2 * AXES,
        }
    }
}

impl Row {
    /// What 1 in a vector stands for.
    pub const STEP: f32 = 1.0 / 32.0;

    /// The vector, in standard deviations.
    pub fn position(&self) -> [f32; AXES] {
        self.vector.map(|steps| f32::from(steps) * Self::STEP)
    }
}

impl Tastes {
    pub(crate) fn fits(&self, layout: &Layout) -> bool {
        self.rows.len() == layout.items.len() + layout.destinations.len()
            && (0.0..1e9).contains(&self.noise)
            && self.strengths.iter().all(|strength| (0.0..=1.0).contains(strength))
    }
}

impl Layout {
    /// The target's position in [`Tastes::rows`], if it is in this layout.
    pub fn row(&self, target: Target) -> Option<usize> {
        let (first, count, at) = match target {
            Target::Item(item) => (0, self.items.len(), item),
            Target::Concept(concept) => (self.items.len(), self.destinations.len(), concept.0),
        };
        ((at as usize) < count).then(|| first + at as usize)
    }
}
