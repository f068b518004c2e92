//! Matching by words: an inverted index, scored by BM25.

use foldhash::HashMap;

use crate::terms::Term;

/// How soon repeating a term stops counting: BM25's k1.
const SATURATION: f32 = 1.2;
/// How much a long entry's matches are discounted: BM25's b.
const LENGTH_DISCOUNT: f32 = 0.5;

#[derive(Clone, Default)]
pub struct Bm25 {
    /// For each term, the entries that hold it and how often.
    postings: HashMap<String, Vec<(usize, f32)>>,
    lengths: Vec<f32>,
    total_length: f64,
}

impl Bm25 {
    pub fn push(&mut self, terms: Vec<Term>) {
        let position = self.lengths.len();
        let mut length = 0.0;
        for term in terms {
            length += term.weight;
            let postings = self.postings.entry(term.key).or_default();
            match postings.last_mut() {
                Some((last, count)) if *last == position => *count += 1.0,
                _ => postings.push((position, 1.0)),
            }
        }
        self.lengths.push(length);
        self.total_length += f64::from(length);
    }

    /// The entries that hold a term, each with a strength that is 1 for once in a usual length.
    pub fn find(&self, key: &str) -> impl ExactSizeIterator<Item = (usize, f32)> {
        let usual = (self.total_length / self.lengths.len() as f64).max(1.0) as f32;
        let postings = self.postings.get(key).map_or(&[][..], Vec::as_slice);
        postings.iter().map(move |&(position, count)| {
            let count = count / (1.0 + LENGTH_DISCOUNT * (self.lengths[position] / usual - 1.0));
            (position, count * (SATURATION + 1.0) / (count + SATURATION))
        })
    }

    /// How much it says to be one of so many entries.
    pub fn rarity(&self, entries: usize) -> f32 {
        /// As if there were this many more entries, since among a few no word is known to be common.
        const UNSEEN: f32 = 10.0;
        libm::logf(1.0 + (self.lengths.len() as f32 + UNSEEN) / entries.max(1) as f32)
    }
}
