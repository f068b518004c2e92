//! The embedding of a text.

/// A direction, at one byte a dimension. Products are taken in integers, so they are the same on
/// every processor.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vector {
    values: Box<[i8]>,
    scale: f32,
}

/// What many [`Vector`]s are multiplied by. It keeps its length, and more precision.
#[derive(Debug, Clone)]
pub struct Query {
    values: Box<[i16]>,
    scale: f32,
}

/// Up to this many dimensions, a product with a [`Query`] fits in 32 bits.
const BLOCK: usize = 4096;

impl Vector {
    /// The direction of `values`. There is none if they are all zero, or any is not finite.
    pub fn new(values: &[f32]) -> Self {
        let is_finite = values.iter().all(|value| value.is_finite());
        let step = if is_finite { largest(values) / 127.0 } else { f32::INFINITY };
        Self::from_bytes(values.iter().map(|value| ((value / step).round() as i8).cast_unsigned()))
    }

    /// The vector that gave these [`bytes`](Self::bytes).
    pub fn from_bytes(bytes: impl IntoIterator<Item = u8>) -> Self {
        let values: Box<[i8]> = bytes.into_iter().map(u8::cast_signed).collect();
        let length = integer_dot(&values, &values).sqrt();
        Self { values, scale: if length > 0.0 { 1.0 / length } else { 0.0 } }
    }

    /// Its stored form: a signed byte for each dimension.
    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.values.iter().map(|value| value.cast_unsigned())
    }

    /// What brings its bytes to unit length, or 0 if it has no direction.
    pub fn scale(&self) -> f32 {
        self.scale
    }

    /// Its components, at unit length times `weight`.
    pub fn times(&self, weight: f32) -> impl Iterator<Item = f32> {
        let weight = weight * self.scale;
        self.values.iter().map(move |&value| weight * f32::from(value))
    }

    /// `None` if either has no direction, or their sizes differ, as those of two embedders may.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        (self.values.len() == other.values.len() && self.scale > 0.0 && other.scale > 0.0)
            .then(|| integer_dot(&self.values, &other.values) * self.scale * other.scale)
    }

    /// Its product with `query`, which has the same number of dimensions.
    #[inline]
    pub fn dot(&self, query: &Query) -> f32 {
        integer_dot(&self.values, &query.values) * self.scale * query.scale
    }
}

impl Query {
    /// The largest component, in steps.
    const RANGE: f32 = 4000.0;

    /// The query with these components.
    pub fn new(values: &[f32]) -> Self {
        let scale = largest(values) / Self::RANGE;
        // With no direction it has no values, so that a product with it takes no time.
        let values = if values.iter().all(|&value| value == 0.0) { &[] } else { values };
        Self { values: values.iter().map(|value| (value / scale) as i16).collect(), scale }
    }
}

impl From<&Vector> for Query {
    fn from(vector: &Vector) -> Self {
        Self { values: vector.values.iter().map(|&it| it.into()).collect(), scale: vector.scale }
    }
}

/// The dot product at full precision, which is the cosine of two vectors of unit length.
#[inline]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    // In sixteen lanes, which the compiler can turn into vector instructions.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

#[inline]
fn integer_dot<T: Copy + Into<i32>>(a: &[i8], b: &[T]) -> f32 {
    let sum = |a: &[i8], b: &[T]| {
        let products = a.iter().zip(b).map(|(&a, &b)| i32::from(a).wrapping_mul(b.into()));
        products.fold(0, i32::wrapping_add)
    };
    let block = |(a, b): (&[i8], &[T])| {
        // In runs of a known length, which the compiler turns into code three times as fast.
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
        let runs = a.iter().zip(b).map(|(a, b)| sum(a, b));
        runs.fold(sum(a_rest, b_rest), i32::wrapping_add) as f32
    };
    a.chunks(BLOCK).zip(b.chunks(BLOCK)).map(block).fold(0.0, |total, block| total + block)
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(1e-20, |largest, value| value.abs().max(largest))
}
