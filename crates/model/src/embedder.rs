//! The trait for sentence embeddings.

use crate::Result;

/// Turns texts into vectors whose dot product measures likeness of meaning.
pub trait Embedder: Send + Sync {
    /// Names the vector space. It is stable across runs and machines, and differs between any two
    /// models, so vectors stored under another id must be computed again.
    fn id(&self) -> &str;

    /// The length of each vector.
    fn dimensions(&self) -> usize;

    /// One vector of unit length for each text, in order.
    ///
    /// A text is represented by as much of its start as the model was trained to read: 256 tokens
    /// for the default one. A few hundred texts a call run as fast as any more.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>>;
}
