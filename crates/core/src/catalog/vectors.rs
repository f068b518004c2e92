use nearlore_text::{Query, Vector};

use super::ItemIndex;

/// Each item's embedding, centred. Without an embedder they have no dimensions and every
/// similarity is zero.
#[derive(Debug, Default, Clone)]
pub(crate) struct Vectors {
    pub(super) embedder: Option<String>,
    /// The mean of the embeddings that the pack was built from. What every item has in common
    /// says nothing of taste.
    pub(super) centre: Vec<f32>,
    pub(super) items: Vec<Vector>,
}

impl Vectors {
    pub(super) const MAX_DIMENSIONS: usize = 4096;

    pub fn dimensions(&self) -> usize {
        self.centre.len()
    }

    /// What is kept of an item's embedding.
    pub(super) fn centred(&self, embedding: &[f32]) -> Vector {
        let centred = embedding.iter().zip(&self.centre).map(|(value, centre)| value - centre);
        Vector::new(&Vec::from_iter(centred))
    }

    /// Adds `weight` times the item's vector to `sum`.
    pub fn add_to(&self, sum: &mut [f32], item: ItemIndex, weight: f32) {
        sum.iter_mut().zip(self.items[item].times(weight)).for_each(|(sum, value)| *sum += value);
    }

    pub fn dot(&self, item: ItemIndex, query: &Query) -> f32 {
        self.items[item].dot(query)
    }

    /// The direction of one item.
    pub fn query(&self, item: ItemIndex) -> Query {
        Query::from(&self.items[item])
    }
}
