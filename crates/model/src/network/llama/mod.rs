//! The Llama family, which SmolLM2 belongs to, and Qwen 3, on this crate's own kernels.

mod lora;
mod pass;
mod weights;

use super::pages::Pages;
use super::{FORKS, Footprint, Grid, Machine, Settings};
use crate::gguf::Gguf;
use crate::kernels::{self, BLOCK, Block, Halves, LogSum, PAGE, Quantized};
use crate::{Adapter, Control, Error, Result};
use lora::Lora;
pub(crate) use pass::Run;
use weights::{Shape, Weights};

/// The most tokens in one pass. More would spread the cost of unpacking the weights further, but
/// push the activations out of the second-level cache.
pub(crate) const BATCH: usize = 192;

/// Bytes that a token needs besides its keys and values: its id and its page's address in each
/// fork, and its attention scores on each thread.
const BOOKKEEPING: usize = 384;

pub(crate) struct Llama {
    shape: Shape,
    weights: Weights,
    machine: Machine,
    /// The adapter last used. It is kept through plain calls, since laying it out takes a while.
    lora: Option<Lora>,
    is_adapted: bool,
}

impl Llama {
    /// What the model in `file` would need, from its header alone.
    pub fn footprint(file: &Gguf) -> Result<Footprint> {
        let shape = Shape::read(file)?;
        let (queries, keys) = shape.attention_bands();
        let vocabulary = file.rows("token_embd.weight").unwrap_or(0);
        let working = (shape.width + queries + 2 * keys) * size_of::<Block>()
            + shape.head_width * size_of::<crate::kernels::Rotation>()
            + (2 * queries + shape.feed_forward) * size_of::<Quantized>()
            + vocabulary.div_ceil(BLOCK) * size_of::<LogSum>();
        Ok(Footprint {
            context: shape.context,
            fixed: file.loaded_bytes() + (BATCH * working) as u64,
            per_token: (shape.page_len() * size_of::<Halves>() / PAGE + BOOKKEEPING) as u64,
        })
    }

    pub fn load(file: &Gguf, settings: Settings, control: &Control) -> Result<Self> {
        let shape = Shape::read(file)?;
        let weights = Weights::read(file, &shape, control)?;
        Ok(Self { shape, weights, machine: Machine::new(settings), lora: None, is_adapted: false })
    }

    /// Sets the adapter, or none, for all reading until the next call. A sequence must be continued
    /// with the one that began it.
    pub fn adapt(&mut self, adapter: Option<&Adapter>) -> Result<()> {
        if adapter.is_some() && self.shape.is_qwen {
            return Err(Error::Request("adapters need a Llama model".into()));
        }
        if let Some(adapter) = adapter
            && self.lora.as_ref().is_none_or(|lora| lora.digest != adapter.digest())
        {
            self.lora = Some(Lora::new(adapter, &self.shape)?);
        }
        self.is_adapted = adapter.is_some();
        Ok(())
    }

    /// Appends `tokens`. If it is stopped, the sequence keeps those that were read.
    pub fn read(&mut self, sequence: &mut Pages, tokens: &[u32], control: &Control) -> Result<()> {
        // Equal batches, since a small last one would read all the weights for little.
        let passes = tokens.len().div_ceil(BATCH).max(1);
        for tokens in tokens.chunks(tokens.len().div_ceil(passes).max(1)) {
            self.read_together(&mut [Run { sequence, tokens, states: 1 }], control)?;
        }
        Ok(())
    }

    /// Appends each run's tokens to its sequence, all or none, in one pass of at most [`BATCH`].
    pub fn read_together(&mut self, runs: &mut [Run<'_>], control: &Control) -> Result<()> {
        if !runs.is_empty() {
            let states = self.forward(runs, control)?;
            let mut states = (0..).map(|token| states.token(token).copied().collect());
            for run in runs {
                run.sequence.commit(run.tokens, states.by_ref().take(run.states).collect());
            }
        }
        Ok(())
    }

    /// The logit of every token to follow a sequence's [state](Pages::state).
    pub fn logits(&mut self, state: &[Block]) -> Result<Vec<f32>> {
        self.logits_of(state, &Vec::from_iter(0..self.weights.output().rows() as u32))
    }

    /// The same for only these tokens, which are in rising order.
    pub fn logits_of(&mut self, state: &[Block], tokens: &[u32]) -> Result<Vec<f32>> {
        let input = self.final_norm(&one_token(state));
        let (isa, output) = (self.machine.isa, self.weights.output().weights());
        let mut logits = Grid::<Block>::default();
        logits.reshape(tokens.len().div_ceil(BLOCK), 1);
        self.machine.each_band(&mut logits, |band, out| {
            let (rows, len) = (&tokens[band * BLOCK..], output.row_bytes());
            let start = |row: &u32| *row as usize * len;
            let mut gathered = Vec::new();
            let bytes = if rows.get(BLOCK - 1) == Some(&(rows[0] + BLOCK as u32 - 1)) {
                &output.bytes[start(&rows[0])..][..BLOCK * len]
            } else {
                // Scattered rows are copied into a band, and the last band is filled with repeats.
                gathered.reserve(BLOCK * len);
                for row in rows.iter().cycle().take(BLOCK) {
                    gathered.extend_from_slice(&output.bytes[start(row)..][..len]);
                }
                &gathered
            };
            isa.multiply(kernels::Weights { bytes, ..output }, input.cells(), out);
        });
        finite(logits.cells().iter().flat_map(|block| block.0).take(tokens.len()).collect())
    }

    /// The log probability of each continuation of a sequence that has been read.
    pub fn score(
        &mut self,
        sequence: &Pages,
        continuations: &[Vec<u32>],
        control: &Control,
    ) -> Result<Vec<f32>> {
        // The prompt's own state predicts every first token, so a one-token answer costs no pass.
        let first = self.predict(&one_token(last_state(sequence)), control)?;
        let start =
            |tokens: &Vec<u32>| tokens.first().map_or(0.0, |&t| self.likelihood(&first, 0, t));
        let mut totals: Vec<f32> = continuations.iter().map(start).collect();
        for (continuations, totals) in continuations.chunks(FORKS).zip(totals.chunks_mut(FORKS)) {
            self.score_rest(sequence, continuations, totals, control)?;
        }
        finite(totals)
    }

    /// The normalized last state of a sequence that has been read.
    pub fn hidden_state(&mut self, sequence: &Pages) -> Result<Vec<f32>> {
        let state = last_state(sequence);
        let [_, square] = self.machine.isa.moments(state.iter());
        let scale = (square + self.shape.epsilon).sqrt().recip();
        let values = state.iter().flat_map(|block| block.0);
        let gains = self.weights.norm.iter().flat_map(|block| block.0);
        finite(values.zip(gains).map(|(value, gain)| value * scale * gain).collect())
    }

    fn forward(&mut self, runs: &mut [Run<'_>], control: &Control) -> Result<Grid<Block>> {
        let lora = self.lora.as_ref().filter(|_| self.is_adapted);
        pass::forward(&mut self.machine, &self.shape, &self.weights, lora, runs, control)
    }

    /// Adds the likelihood of all but the first token of each continuation, side by side.
    fn score_rest(
        &mut self,
        prompt: &Pages,
        continuations: &[Vec<u32>],
        totals: &mut [f32],
        control: &Control,
    ) -> Result<()> {
        let mut forks: Vec<_> = (continuations.iter().zip(totals))
            .map(|(tokens, total)| (prompt.clone(), &tokens[..], total))
            .collect();
        loop {
            // A fork's first remaining token is scored but unread; its last need never be read.
            forks.retain(|(_, rest, _)| rest.len() > 1);
            let Some(share) = BATCH.checked_div(forks.len()) else { return Ok(()) };
            let step = |rest: &[u32]| share.min(rest.len() - 1);
            let mut runs: Vec<_> = (forks.iter_mut())
                .map(|(sequence, rest, _)| (sequence, &rest[..step(rest)]))
                .map(|(sequence, tokens)| Run { sequence, tokens, states: tokens.len() })
                .collect();
            let states = self.forward(&mut runs, control)?;
            let prediction = self.predict(&states, control)?;

            let mut rows = 0..;
            for (sequence, rest, total) in &mut forks {
                let (read, unread) = rest.split_at(step(rest));
                for (&next, row) in rest[1..=read.len()].iter().zip(&mut rows) {
                    **total += self.likelihood(&prediction, row, next);
                }
                sequence.commit(read, Vec::new());
                *rest = unread;
            }
        }
    }

    fn predict(&mut self, states: &Grid<Block>, control: &Control) -> Result<Prediction> {
        control.check()?;
        let input = self.final_norm(states);
        let (isa, output) = (self.machine.isa, self.weights.output());
        let mut sums = Grid::<LogSum>::default();
        sums.reshape(output.bands(), input.tokens());
        self.machine.each_band(&mut sums, |band, sums| {
            let mut start = Block::default();
            // Rows that only pad the last band get no probability.
            start.0[BLOCK.min(output.rows() - band * BLOCK)..].fill(f32::NEG_INFINITY);
            let mut logits = vec![start; sums.len()];
            isa.multiply(output.weights().band(band), input.cells(), &mut logits);
            isa.log_sums(&logits, sums);
        });
        let mut normalizers = vec![0.0; input.tokens()];
        self.machine.pool.for_chunks(&mut normalizers, 1, |token, total| {
            total[0] = LogSum::total(sums.token(token).copied());
        });
        Ok(Prediction { input, normalizers })
    }

    fn likelihood(&self, prediction: &Prediction, row: usize, next: u32) -> f32 {
        let input = prediction.input.token(row).copied();
        self.weights.output().weights().dot(next as usize, input, 0.0) - prediction.normalizers[row]
    }

    fn final_norm(&mut self, states: &Grid<Block>) -> Grid<Quantized> {
        let mut input = Grid::default();
        pass::rms_norm(
            &mut self.machine,
            states,
            &self.weights.norm,
            self.shape.epsilon,
            &mut input,
        );
        input
    }
}

/// What some tokens say about the next, short of the logits themselves, which would be large.
struct Prediction {
    input: Grid<Quantized>,
    /// For each token, the logarithm of the sum of its exponentiated logits.
    normalizers: Vec<f32>,
}

fn last_state(sequence: &Pages) -> &[Block] {
    sequence.state().expect("the sequence has been read")
}

fn one_token(state: &[Block]) -> Grid<Block> {
    Grid::of_tokens(state.len(), [state.iter().copied()].into_iter())
}

/// A weight that is not a number spreads to every result after it.
fn finite(results: Vec<f32>) -> Result<Vec<f32>> {
    // Counting, unlike stopping at the first, is vectorized.
    match results.iter().filter(|result| !result.is_finite()).count() {
        0 => Ok(results),
        _ => Err(Error::damaged_weights()),
    }
}
