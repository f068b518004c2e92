//! The forward passes: token ids in, numbers out. They know nothing of text, users or caches.

mod bert;
mod grid;
mod llama;
mod pages;

use std::collections::HashSet;

pub(crate) use bert::Bert;
pub(crate) use llama::Llama;

use crate::gguf::Gguf;
use crate::kernels::{Block, InstructionSet};
use crate::pool::Pool;
use crate::{Adapter, Control, Error, Result};
use grid::Grid;

/// A loaded language model.
pub(crate) trait Network: Send + Sized + 'static {
    type Sequence: Sequence;

    /// Whether [`Network::adapt`] can apply an adapter.
    const TAKES_ADAPTERS: bool;

    /// What the model in `file` would need, from its header alone.
    fn footprint(file: &Gguf) -> Result<Footprint>;

    fn load(file: &Gguf, settings: Settings, control: &Control) -> Result<Self>;

    /// Sets the adapter, or none, for all reading until the next call. A sequence must be continued
    /// with the one that began it.
    fn adapt(&mut self, adapter: Option<&Adapter>) -> Result<()>;

    /// Appends `tokens`. If it is stopped, the sequence keeps those that were read.
    fn read(
        &mut self,
        sequence: &mut Self::Sequence,
        tokens: &[u32],
        control: &Control,
    ) -> Result<()>;

    /// The logit of each token to follow a [ready](Sequence::is_ready) sequence.
    ///
    /// `wanted` has a bit for each token, lowest first. The logit of one whose bit is clear may be
    /// left uncomputed, and then means nothing.
    fn logits(&mut self, sequence: &Self::Sequence, wanted: Option<&[u32]>) -> Result<Vec<f32>>;

    /// The log probability of each continuation of a ready sequence.
    fn score(
        &mut self,
        sequence: &Self::Sequence,
        continuations: &[Vec<u32>],
        control: &Control,
    ) -> Result<Vec<f32>>;

    /// The normalized last state of a ready sequence.
    fn hidden_state(&mut self, sequence: &Self::Sequence) -> Result<Vec<f32>>;
}

/// Tokens that a network has read, with what it remembers of them. A clone is a cheap fork.
pub(crate) trait Sequence: Clone + Default + Send {
    fn tokens(&self) -> &[u32];

    /// Whether it knows what comes next. Reading makes it so; cutting undoes it.
    fn is_ready(&self) -> bool;

    /// Keeps at most the first `len` tokens, and fewer if it cannot be cut there.
    fn cut(&mut self, len: usize);

    /// Its bytes, leaving out the allocations in `counted`, to which it adds its own.
    fn bytes(&self, counted: &mut HashSet<usize>) -> u64;
}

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
