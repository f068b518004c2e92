use super::ItemIndex;

/// Each item's embedding, centred, of unit length and in eight bits. Without an embedder they
/// have no dimensions and every similarity is zero.
///
/// Products are taken in integers, so they are the same on every processor.
#[derive(Debug, Default, Clone)]
pub(crate) struct Vectors {
    pub(super) embedder: Option<String>,
    /// The mean of the embeddings that the pack was built from. What every item has in common
    /// says nothing of taste.
    pub(super) centre: Vec<f32>,
    pub(super) values: Vec<i8>,
    pub(super) scales: Vec<f32>,
}

/// A direction in the space of [`Vectors`].
#[derive(Debug, Clone)]
pub(crate) struct Query {
    values: Vec<i16>,
    scale: f32,
}

impl Vectors {
    pub(super) const MAX_DIMENSIONS: usize = 4096;

    pub(super) fn embedder(&self) -> Option<&str> {
        self.embedder.as_deref()
    }

    pub fn dimensions(&self) -> usize {
        self.centre.len()
    }

    /// Sets the embedding of an existing item, or of the next one.
    pub(super) fn set(&mut self, item: ItemIndex, embedding: &[f32]) {
        let centred: Vec<f32> =
            embedding.iter().zip(&self.centre).map(|(value, centre)| value - centre).collect();
        let step = largest(&centred) / 127.0;
        let values: Vec<i8> = centred.iter().map(|value| (value / step).round() as i8).collect();
        let length =
            (values.iter().map(|&value| i32::from(value).pow(2)).sum::<i32>() as f32).sqrt();
        let dimensions = self.dimensions();
        if item == self.scales.len() {
            self.scales.push(0.0);
            self.values.resize(self.values.len() + dimensions, 0);
        }
        self.scales[item] = if length > 0.0 { 1.0 / length } else { 0.0 };
        self.values[item * dimensions..][..dimensions].copy_from_slice(&values);
    }

    /// Adds `weight` times the item's vector to `sum`.
    pub fn add_to(&self, sum: &mut [f32], item: ItemIndex, weight: f32) {
        let weight = weight * self.scales[item];
        for (sum, &value) in sum.iter_mut().zip(self.row(item)) {
            *sum += weight * f32::from(value);
        }
    }

    pub fn dot(&self, item: ItemIndex, query: &Query) -> f32 {
        let sum = |row: &[i8], query: &[i16]| {
            let products =
                row.iter().zip(query).map(|(&a, &b)| i32::from(a).wrapping_mul(b.into()));
            products.fold(0, i32::wrapping_add)
        };
        // In runs of a known length, which the compiler turns into code three times as fast.
        let (row, query_runs) = (self.row(item).as_chunks::<32>(), query.values.as_chunks::<32>());
        let runs = row.0.iter().zip(query_runs.0).map(|(row, query)| sum(row, query));
        runs.fold(sum(row.1, query_runs.1), i32::wrapping_add) as f32
            * self.scales[item]
            * query.scale
    }

    /// The direction of one item.
    pub fn query(&self, item: ItemIndex) -> Query {
        Query {
            values: self.row(item).iter().map(|&value| value.into()).collect(),
            scale: self.scales[item],
        }
    }

    fn row(&self, item: ItemIndex) -> &[i8] {
        &self.values[item * self.dimensions()..][..self.dimensions()]
    }
}

impl Query {
    /// Small enough that a product over [`Vectors::MAX_DIMENSIONS`] fits in 32 bits.
    const RANGE: f32 = 4000.0;

    pub fn new(direction: &[f32]) -> Self {
        let scale = largest(direction) / Self::RANGE;
        // No direction has no values, so that a product with it takes no time.
        let direction = if direction.iter().all(|&value| value == 0.0) { &[] } else { direction };
        Self { values: direction.iter().map(|value| (value / scale) as i16).collect(), scale }
    }
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(1e-20, |largest, value| value.abs().max(largest))
}
