//! The forward passes: token ids in, numbers out. They know nothing of text, users or caches.

mod bert;
mod grid;
mod llama;
mod pages;

pub(crate) use bert::Bert;
pub(crate) use llama::{BATCH, Llama, Run};
pub(crate) use pages::{Pages, shared_len};

use crate::kernels::{Block, InstructionSet};
use crate::pool::Pool;
use crate::{Error, Result};
use grid::Grid;

/// Continuations that are scored side by side. Each holds a page or two of its own meanwhile.
pub(crate) const FORKS: usize = 16;

/// A language model's limits and appetite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    /// The most tokens in a sequence.
    pub context: usize,
    /// Bytes of weights and working space.
    pub fixed: u64,
    /// Bytes that a sequence holds for each token.
    pub per_token: u64,
}

/// How the host wants models run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub threads: usize,
    pub instructions: InstructionSet,
    /// In bytes.
    pub memory_cap: u64,
}

impl Settings {
    /// The bytes left under the cap after `needed`.
    pub fn spare(&self, needed: u64) -> Result<u64> {
        let cap = self.memory_cap;
        cap.checked_sub(needed).ok_or(Error::OverMemoryCap { needed, cap })
    }
}

/// For fewer tokens than this, sharing out a step that is not a product costs more than it saves.
const FEW_TOKENS: usize = 16;

/// Threads and the instructions that they run.
struct Machine {
    pool: Pool,
    isa: InstructionSet,
}

impl Machine {
    fn new(settings: Settings) -> Self {
        Self { pool: Pool::new(settings.threads), isa: settings.instructions }
    }

    /// Calls `work` with each band of `grid` and its index, on every thread.
    fn each_band<T: Copy + Default + Send>(
        &mut self,
        grid: &mut Grid<T>,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let tokens = grid.tokens();
        self.pool.for_chunks(grid.cells_mut(), tokens, work);
    }

    /// Maps the mean and the mean square of each token's features.
    fn each_token<T: Copy + Default + Send>(
        &mut self,
        grid: &Grid<Block>,
        work: impl Fn([f32; 2]) -> T + Sync,
    ) -> Vec<T> {
        let (isa, mut results) = (self.isa, vec![T::default(); grid.tokens()]);
        self.pool.for_chunks(&mut results, FEW_TOKENS, |chunk, results| {
            for (token, result) in (chunk * FEW_TOKENS..).zip(results) {
                *result = work(isa.moments(grid.token(token)));
            }
        });
        results
    }

    /// As [`Machine::each_band`], for work so light that a few tokens are not worth sharing out.
    fn each_band_lightly<T: Copy + Default + Send>(
        &mut self,
        grid: &mut Grid<T>,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        match grid.tokens() {
            FEW_TOKENS.. => self.each_band(grid, work),
            tokens => {
                let bands = grid.cells_mut().chunks_mut(tokens).enumerate();
                bands.for_each(|(band, cells)| work(band, cells));
            }
        }
    }
}
