//! The keys and values of a sequence, in pages that forks share until one of them writes.

use std::collections::HashSet;
use std::sync::Arc;

use crate::kernels::{Block, Halves, PAGE};

/// What [`Llama`](super::Llama) remembers of a sequence. A clone is a cheap fork.
#[derive(Clone, Default)]
pub(crate) struct Pages {
    tokens: Vec<u32>,
    /// Each holds 16 positions of every head of every layer.
    pages: Vec<Arc<[Halves]>>,
    /// The last layer's output at each of the last few tokens, before the final norm.
    states: Vec<Vec<Block>>,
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
    pub(super) fn commit(&mut self, tokens: &[u32], states: Vec<Vec<Block>>) {
        self.tokens.extend(tokens);
        self.states = states;
    }

    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// What tells which token comes next. Reading makes it known, and cutting may lose it.
    pub fn state(&self) -> Option<&[Block]> {
        self.states.last().map(Vec::as_slice)
    }

    /// The same after `start`, if the sequence starts with that and has not gone far beyond.
    pub fn state_after(&self, start: &[u32]) -> Option<&[Block]> {
        let beyond = self.tokens.strip_prefix(start)?.len();
        self.states.iter().nth_back(beyond).map(Vec::as_slice)
    }

    /// Keeps at most the first `len` tokens.
    pub fn cut(&mut self, len: usize) {
        let dropped = self.tokens.len().saturating_sub(len);
        self.states.truncate(self.states.len().saturating_sub(dropped));
        self.tokens.truncate(len);
        self.pages.truncate(self.tokens.len().div_ceil(PAGE));
    }

    /// Its bytes, leaving out the pages in `counted`, to which it adds its own.
    pub fn bytes(&self, counted: &mut HashSet<usize>) -> u64 {
        let new = self.pages.iter().filter(|page| counted.insert(page.as_ptr().addr()));
        new.map(|page| size_of_val::<[Halves]>(page) as u64).sum()
    }
}

/// How many tokens the two have in common at their start.
pub(crate) fn shared_len(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
