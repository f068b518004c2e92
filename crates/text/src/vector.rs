//! The embedding of a text.

/// A direction, at one byte a dimension. Products are taken in integers, so they are the same on
/// every processor. It owns its values, or borrows them from a table of many.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vector<Values = Box<[i8]>> {
    /// Its components, of which the largest is 127 or -127.
    pub values: Values,
    /// What brings them to unit length, or 0 if there is no direction.
    pub scale: f32,
}

/// What many [`Vector`]s of up to 4,096 dimensions are multiplied by. It keeps its length, and
/// more precision.
#[derive(Debug, Clone)]
pub struct Query {
    values: Box<[i16]>,
    scale: f32,
}

impl Vector {
    /// The direction of `values`. There is none if they are all zero, or any is not finite.
    pub fn new(values: &[f32]) -> Self {
        let is_finite = values.iter().all(|value| value.is_finite());
        let step = if is_finite { largest(values) / 127.0 } else { f32::INFINITY };
        Self::from_iter(values.iter().map(|value| (value / step).round() as i8))
    }

    /// `None` if either has no direction, or their sizes differ, as those of two embedders may.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        (self.values.len() == other.values.len() && self.scale > 0.0 && other.scale > 0.0)
            .then(|| byte_dot(&self.values, &other.values) * self.scale * other.scale)
    }
}

impl FromIterator<i8> for Vector {
    fn from_iter<I: IntoIterator<Item = i8>>(values: I) -> Self {
        let values = Box::from_iter(values);
        let length = byte_dot(&values, &values).sqrt();
        Self { values, scale: if length > 0.0 { 1.0 / length } else { 0.0 } }
    }
}

impl<Values: AsRef<[i8]>> Vector<Values> {
    /// Its components, at unit length times `weight`.
    pub fn times(&self, weight: f32) -> impl Iterator<Item = f32> {
        let weight = weight * self.scale;
        self.values.as_ref().iter().map(move |&value| weight * f32::from(value))
    }

    /// Its product with `query`, which has the same number of dimensions.
    pub fn dot(&self, query: &Query) -> f32 {
        query.product(self.values.as_ref()) * self.scale * query.scale
    }

    /// The query in its direction.
    pub fn to_query(&self) -> Query {
        let values = self.values.as_ref().iter().map(|&value| value.into()).collect();
        Query { values, scale: self.scale }
    }
}

impl Query {
    /// The largest component, small enough that a product fits in 32 bits.
    const RANGE: f32 = 4000.0;

    /// The query with these components.
    pub fn new(values: &[f32]) -> Self {
        let scale = largest(values) / Self::RANGE;
        // With no direction it has no values, so that a product with it takes no time.
        let values = if values.iter().all(|&value| value == 0.0) { &[] } else { values };
        Self { values: values.iter().map(|value| (value / scale) as i16).collect(), scale }
    }

    fn product(&self, values: &[i8]) -> f32 {
        integer_dot(values, &self.values) as f32
    }
}

/// The dot product at full precision, which is the cosine of two vectors of unit length.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    // In sixteen lanes, which the compiler can turn into vector instructions.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

fn byte_dot(a: &[i8], b: &[i8]) -> f32 {
    /// The products of this many values cannot overflow an `i32`.
    const BLOCK: usize = 1 << 16;

    a.chunks(BLOCK).zip(b.chunks(BLOCK)).map(|(a, b)| integer_dot(a, b) as f32).sum()
}

fn integer_dot<T: Copy + Into<i32>>(a: &[i8], b: &[T]) -> i32 {
    let sum = |a: &[i8], b: &[T]| {
        let products = a.iter().zip(b).map(|(&a, &b)| i32::from(a).wrapping_mul(b.into()));
        products.fold(0, i32::wrapping_add)
    };
    // In runs of a known length, which the compiler turns into code three times as fast.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    a.iter().zip(b).map(|(a, b)| sum(a, b)).fold(sum(a_rest, b_rest), i32::wrapping_add)
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(1e-20, |largest, value| value.abs().max(largest))
}
