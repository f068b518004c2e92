//! The keys and values of a sequence, in pages that forks share until one of them writes.

use std::collections::HashSet;
use std::sync::Arc;

use super::Sequence;
use crate::kernels::{Block, Halves, PAGE};

/// What [`Llama`](super::Llama) remembers of a sequence.
#[derive(Clone, Default)]
pub(crate) struct Pages {
    tokens: Vec<u32>,
    /// Each holds 16 positions of every head of every layer.
    pages: Vec<Arc<[Halves]>>,
    /// The last layer's output at the last token, before the final norm.
    state: Option<Vec<Block>>,
}

impl Pages {
    /// The page for `position`, at most one past those that exist. It is `len` long.
    pub(super) fn page_mut(&mut self, position: usize, len: usize) -> &mut [Halves] {
        if position / PAGE == self.pages.len() {
            self.pages.push(std::iter::repeat_n(Halves::default(), len).collect());
        }
        Arc::make_mut(&mut self.pages[position / PAGE])
    }

    /// The `index`th piece of `len` in each page that holds one of the first `positions`.
    pub(super) fn head(&self, index: usize, len: usize, positions: usize) -> Vec<&[Halves]> {
        let pages = &self.pages[..positions.div_ceil(PAGE)];
        pages.iter().map(|page| &page[index * len..][..len]).collect()
    }

    /// Records that `tokens` have been through every layer. Until then they do not count.
    pub(super) fn commit(&mut self, tokens: &[u32], state: Option<Vec<Block>>) {
        self.tokens.extend(tokens);
        self.state = state;
    }

    pub(super) fn state(&self) -> &[Block] {
        self.state.as_ref().expect("the sequence is ready")
    }
}

impl Sequence for Pages {
    fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    fn is_ready(&self) -> bool {
        self.state.is_some()
    }

    fn cut(&mut self, len: usize) {
        if len < self.tokens.len() {
            self.tokens.truncate(len);
            self.state = None;
        }
        self.pages.truncate(self.tokens.len().div_ceil(PAGE));
    }

    fn bytes(&self, counted: &mut HashSet<usize>) -> u64 {
        let new = self.pages.iter().filter(|page| counted.insert(page.as_ptr().addr()));
        new.map(|page| size_of_val::<[Halves]>(page) as u64).sum()
    }
}
