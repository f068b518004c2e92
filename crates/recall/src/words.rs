//! Matching by words: an inverted index.

use foldhash::HashMap;

use crate::terms::Term;

#[derive(Clone, Default)]
pub struct Words {
    postings: HashMap<String, Vec<usize>>,
    entries: usize,
}

impl Words {
    pub fn push(&mut self, terms: Vec<Term>) {
        for term in terms {
            let postings = self.postings.entry(term.key).or_default();
            if postings.last() != Some(&self.entries) {
                postings.push(self.entries);
            }
        }
        self.entries += 1;
    }

    /// The share of the question that each entry holds, rare terms counting most.
    pub fn coverage(&self, question: &[Term]) -> Vec<f32> {
        let (mut shares, mut total) = (vec![0.0; self.entries], f32::EPSILON);
        for term in question {
            let postings = self.postings.get(&term.key).map_or(&[][..], Vec::as_slice);
            let rarity = libm::logf(1.0 + self.entries as f32 / postings.len().max(1) as f32);
            total += term.weight * rarity;
            postings.iter().for_each(|&position| shares[position] += term.weight * rarity);
        }
        shares.into_iter().map(|share| share / total).collect()
    }
}
