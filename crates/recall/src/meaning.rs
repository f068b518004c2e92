//! Matching by meaning: sentence embeddings at one byte a dimension.

/// A direction, quantized.
#[derive(Clone)]
pub struct Vector {
    values: Box<[i8]>,
    /// Brings `values` to unit length.
    scale: f32,
}

impl Vector {
    /// `None` if the values have no direction: empty, all zero, or not finite.
    pub fn new(values: &[f32]) -> Option<Self> {
        let largest = values.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
        if largest == 0.0 || !values.iter().all(|value| value.is_finite()) {
            return None;
        }
        let values: Box<[i8]> =
            values.iter().map(|value| (value / largest * 127.0).round() as i8).collect();
        Some(Self { scale: dot(&values, &values).sqrt().recip(), values })
    }

    /// `None` between vectors of different sizes, which come from different embedders.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        (self.values.len() == other.values.len())
            .then(|| dot(&self.values, &other.values) * self.scale * other.scale)
    }
}

fn dot(a: &[i8], b: &[i8]) -> f32 {
    /// The products of this many values cannot overflow an `i32`.
    const BLOCK: usize = 1 << 16;

    let block = |(a, b): (&[i8], &[i8])| {
        a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).fold(0, i32::wrapping_add)
            as f32
    };
    a.chunks(BLOCK).zip(b.chunks(BLOCK)).map(block).sum()
}
