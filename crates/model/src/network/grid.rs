//! The activations of a batch of tokens.

use std::ops::{Index, IndexMut};

/// A cell for each token in each band of 32 features.
///
/// Bands are stored one after another, each with all its tokens. A thread that multiplies by 32
/// rows of weights thus owns one contiguous piece of the result.
#[derive(Default)]
pub(super) struct Grid<T> {
    tokens: usize,
    cells: Vec<T>,
}

impl<T: Copy + Default> Grid<T> {
    /// Gives the grid a new shape, in which its old contents mean nothing.
    pub fn reshape(&mut self, bands: usize, tokens: usize) {
        self.tokens = tokens;
        self.cells.resize(bands * tokens, T::default());
    }

    /// A grid of these tokens, each given as its cells in band order.
    pub fn of_tokens<C: IntoIterator<Item = T>>(
        bands: usize,
        tokens: impl ExactSizeIterator<Item = C>,
    ) -> Self {
        let mut grid = Self::default();
        grid.reshape(bands, tokens.len());
        for (token, cells) in tokens.enumerate() {
            for (band, cell) in cells.into_iter().enumerate() {
                grid[(band, token)] = cell;
            }
        }
        grid
    }

    /// Drops every token but these.
    pub fn keep(&mut self, tokens: &[usize]) {
        let bands = self.cells.chunks(self.tokens);
        self.cells = bands.flat_map(|band| tokens.iter().map(|&token| band[token])).collect();
        self.tokens = tokens.len();
    }

    pub fn tokens(&self) -> usize {
        self.tokens
    }

    pub fn bands(&self) -> usize {
        self.cells.len() / self.tokens
    }

    pub fn band(&self, band: usize) -> &[T] {
        &self.cells[band * self.tokens..][..self.tokens]
    }

    pub fn token(&self, token: usize) -> impl Iterator<Item = &T> + Clone {
        self.cells[token..].iter().step_by(self.tokens)
    }

    pub fn cells(&self) -> &[T] {
        &self.cells
    }

    pub fn cells_mut(&mut self) -> &mut [T] {
        &mut self.cells
    }
}

/// Indexed by band, then token.
impl<T> Index<(usize, usize)> for Grid<T> {
    type Output = T;

    fn index(&self, (band, token): (usize, usize)) -> &T {
        &self.cells[band * self.tokens + token]
    }
}

impl<T> IndexMut<(usize, usize)> for Grid<T> {
    fn index_mut(&mut self, (band, token): (usize, usize)) -> &mut T {
        &mut self.cells[band * self.tokens + token]
    }
}
