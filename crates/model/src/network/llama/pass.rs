//! One trip of a batch of tokens through the layers of a Llama model.

use std::ops::Range;

use super::lora::{Group, LayerUpdates, Lora};
use super::weights::{Layer, Shape, Weights};
use crate::gguf::Matrix;
use crate::kernels::{BLOCK, Block, Quantized, Rotation, page_len};
use crate::network::pages::Pages;
use crate::network::{Grid, Machine};
use crate::{Control, Result};

/// Tokens of one run that attend as one task: few enough to share evenly among threads.
const TASK_TOKENS: usize = 16;

/// New tokens for one sequence. A batch is several runs, end to end.
pub(crate) struct Run<'a> {
    pub sequence: &'a mut Pages,
    pub tokens: &'a [u32],
    /// For how many of the last tokens the caller needs the final state. The others skip most of
    /// the last layer.
    pub states: usize,
}

/// Writes the runs' keys and values after their sequences' own, and returns the final states that
/// they ask for.
pub(super) fn forward(
    machine: &mut Machine,
    shape: &Shape,
    weights: &Weights,
    lora: Option<&Lora>,
    runs: &mut [Run<'_>],
    control: &Control,
) -> Result<Grid<Block>> {
    let tokens: Vec<u32> = runs.iter().flat_map(|run| run.tokens).copied().collect();
    let rows = tokens.iter().map(|&token| weights.embeddings.weights().row(token as usize));
    let mut pass = Pass {
        machine,
        shape,
        rotations: rotations(&weights.frequencies, runs),
        stream: Grid::of_tokens(shape.width, rows),
        input: Grid::default(),
        projected: Grid::default(),
        gated: Grid::default(),
    };
    let (plain, wanted) = (LayerUpdates::default(), wanted(runs));
    for (index, layer) in weights.layers.iter().enumerate() {
        let updates = lora.map_or(&plain, |lora| &lora.layers[index]);
        control.check()?;
        pass.normalize(&layer.attention_norm);
        pass.project(layer, &updates.attention);
        pass.remember(index, runs);
        if index + 1 == shape.layers && wanted.is_empty() {
            return Ok(Grid::default());
        }
        pass.attend(index, runs, control)?;
        if index + 1 == shape.layers {
            pass.stream.keep(&wanted);
            pass.input.keep(&wanted);
        }
        add_product(pass.machine, &mut pass.stream, &layer.output, &updates.output, &pass.input);

        control.check()?;
        pass.normalize(&layer.feed_forward_norm);
        pass.gate(layer, &updates.feed_forward);
        control.check()?;
        add_product(pass.machine, &mut pass.stream, &layer.down, &updates.down, &pass.gated);
    }
    Ok(pass.stream)
}

/// The working space, which ends with the pass so that nothing of a prompt lingers in it.
struct Pass<'a> {
    machine: &'a mut Machine,
    shape: &'a Shape,
    /// For each band of a head.
    rotations: Grid<Rotation>,
    /// The residual stream.
    stream: Grid<Block>,
    /// The input of the next product.
    input: Grid<Quantized>,
    /// The queries, then the keys, then the values.
    projected: Grid<Block>,
    gated: Grid<Quantized>,
}

/// The queries of some tokens of one run that share one key head.
struct Task<'a> {
    sequence: &'a Pages,
    key_head: usize,
    /// Within the batch.
    tokens: Range<usize>,
    /// Of the first token, within its sequence.
    position: usize,
    out: Vec<Quantized>,
}

impl Pass<'_> {
    fn normalize(&mut self, gain: &[Block]) {
        rms_norm(self.machine, &self.stream, gain, self.shape.epsilon, &mut self.input);
    }

    fn project(&mut self, layer: &Layer, updates: &Group) {
        let updates = updates.reduce(self.machine, &self.input);
        let (isa, (queries, keys)) = (self.machine.isa, self.shape.attention_bands());
        self.projected.reshape(queries + 2 * keys, self.stream.tokens());
        self.machine.each_band(&mut self.projected, |band, out| {
            let (member, matrix, first) = match band {
                band if band < queries => (0, &layer.query, 0),
                band if band < queries + keys => (1, &layer.key, queries),
                _ => (2, &layer.value, queries + keys),
            };
            out.fill(Block::default());
            isa.multiply(matrix.weights().band(band - first), self.input.cells(), out);
            updates.add(member, band - first, out);
            if band < queries + keys && layer.head_norms.is_none() {
                isa.rotate(out, self.rotations.band(band % self.shape.head_width));
            }
        });
        if let Some(gains) = &layer.head_norms {
            self.normalize_and_rotate_heads(gains);
        }
    }

    /// Qwen 3 rotates feature `i` of a head with feature `i + half`, and the kernel rotates
    /// neighbours. Queries and keys are interleaved alike, which leaves their products the same.
    fn normalize_and_rotate_heads(&mut self, gains: &[Vec<f32>; 2]) {
        let Shape { heads, key_heads, head_width, epsilon, .. } = *self.shape;
        let (isa, tokens) = (self.machine.isa, self.stream.tokens());
        let cells = &mut self.projected.cells_mut()[..(heads + key_heads) * head_width * tokens];
        self.machine.pool.for_chunks(cells, head_width * tokens, |head, cells| {
            let gain = &gains[usize::from(head >= heads)];
            for token in 0..tokens {
                let blocks = cells[token..].iter().step_by(tokens);
                let scale = (isa.moments(blocks.clone())[1] + epsilon).sqrt().recip();
                let old: Vec<f32> = blocks.flat_map(|block| block.0).collect();
                let new = cells[token..].iter_mut().step_by(tokens).flat_map(|block| &mut block.0);
                for (to, value) in new.enumerate() {
                    let from = to / 2 + to % 2 * old.len() / 2;
                    *value = old[from] * scale * gain[from];
                }
            }
            for (band, values) in cells.chunks_mut(tokens).enumerate() {
                isa.rotate(values, self.rotations.band(band));
            }
        });
    }

    fn remember(&mut self, layer: usize, runs: &mut [Run<'_>]) {
        let Shape { key_heads, head_width, .. } = *self.shape;
        let ((queries, keys), len) = (self.shape.attention_bands(), page_len(head_width));
        let mut token = 0;
        for run in runs {
            for position in run.positions() {
                let page = run.sequence.page_mut(position, self.shape.page_len());
                for band in 0..keys {
                    let head = &mut page[(layer * key_heads + band / head_width) * len..][..len];
                    let pair =
                        [queries, queries + keys].map(|at| &self.projected[(at + band, token)]);
                    self.machine.isa.remember(head, position, band % head_width, pair);
                }
                token += 1;
            }
        }
    }

    fn attend(&mut self, layer: usize, runs: &[Run<'_>], control: &Control) -> Result<()> {
        let Shape { heads, key_heads, head_width, .. } = *self.shape;
        let (isa, group) = (self.machine.isa, heads / key_heads);
        let bands = |task: &Task| {
            task.key_head * group * head_width..(task.key_head + 1) * group * head_width
        };

        let mut tasks = tasks(runs, key_heads);
        self.machine.pool.for_chunks(&mut tasks, 1, |_, tasks| {
            // Far into a long context, this step alone outlasts the time allowed for stopping.
            let ([task], Ok(())) = (tasks, control.check()) else { return };
            let mut queries = Vec::with_capacity(task.tokens.len() * group * head_width);
            let mut visible = Vec::with_capacity(task.tokens.len() * group);
            for (token, seen) in task.tokens.clone().zip(task.position + 1..) {
                queries.extend(bands(task).map(|band| self.projected[(band, token)]));
                visible.extend(std::iter::repeat_n(seen, group));
            }
            let (head, end) =
                (layer * key_heads + task.key_head, task.position + task.tokens.len());
            isa.attend(
                &task.sequence.head(head, page_len(head_width), end),
                &visible,
                &mut queries,
            );
            task.out.resize(queries.len(), Quantized::default());
            isa.quantize(&queries, &mut task.out);
        });
        if tasks.iter().any(|task| task.out.is_empty()) {
            return control.check().and(Err(crate::Error::Interrupted));
        }

        self.input.reshape(heads * head_width, self.stream.tokens());
        for task in &tasks {
            for (token, cells) in task.tokens.clone().zip(task.out.chunks(group * head_width)) {
                for (band, &cell) in bands(task).zip(cells) {
                    self.input[(band, token)] = cell;
                }
            }
        }
        Ok(())
    }

    fn gate(&mut self, layer: &Layer, updates: &Group) {
        let updates = updates.reduce(self.machine, &self.input);
        let (isa, tokens) = (self.machine.isa, self.stream.tokens());
        self.gated.reshape(self.shape.feed_forward, tokens);
        self.machine.each_band(&mut self.gated, |band, out| {
            let mut both = vec![Block::default(); 2 * tokens];
            let (gate, up) = both.split_at_mut(tokens);
            isa.multiply(layer.gate.weights().band(band), self.input.cells(), gate);
            isa.multiply(layer.up.weights().band(band), self.input.cells(), up);
            updates.add(0, band, gate);
            updates.add(1, band, up);
            isa.gate(gate, up, out);
        });
    }
}

impl Run<'_> {
    fn positions(&self) -> Range<usize> {
        let start = self.sequence.tokens().len();
        start..start + self.tokens.len()
    }
}

/// The places in the batch of the tokens whose final states are needed.
fn wanted(runs: &[Run<'_>]) -> Vec<usize> {
    let mut end = 0;
    let of_run = |run: &Run| {
        end += run.tokens.len();
        end - run.states..end
    };
    runs.iter().flat_map(of_run).collect()
}

fn tasks<'a>(runs: &'a [Run<'_>], key_heads: usize) -> Vec<Task<'a>> {
    let mut tasks = Vec::new();
    for key_head in 0..key_heads {
        let mut token = 0;
        for run in runs {
            for position in run.positions().step_by(TASK_TOKENS) {
                let tokens = token..token + TASK_TOKENS.min(run.positions().end - position);
                token = tokens.end;
                tasks.push(Task {
                    sequence: run.sequence,
                    key_head,
                    tokens,
                    position,
                    out: Vec::new(),
                });
            }
        }
    }
    tasks
}

fn rotations(frequencies: &[f64], runs: &[Run<'_>]) -> Grid<Rotation> {
    let positions: Vec<usize> = runs.iter().flat_map(Run::positions).collect();
    let bands = frequencies.chunks(BLOCK / 2);
    let tokens = positions.into_iter().map(|position| {
        bands.clone().map(move |frequencies| {
            let mut rotation = Rotation::default();
            for (pair, frequency) in frequencies.iter().enumerate() {
                let (sin, cos) = (position as f64 * frequency).sin_cos();
                rotation.cos.0.as_chunks_mut().0[pair] = [cos as f32; 2];
                rotation.sin.0.as_chunks_mut().0[pair] = [-sin as f32, sin as f32];
            }
            rotation
        })
    });
    Grid::of_tokens(bands.len(), tokens)
}

fn add_product(
    machine: &mut Machine,
    stream: &mut Grid<Block>,
    matrix: &Matrix,
    update: &Group,
    input: &Grid<Quantized>,
) {
    let (isa, update) = (machine.isa, update.reduce(machine, input));
    machine.each_band(stream, |band, out| {
        isa.multiply(matrix.weights().band(band), input.cells(), out);
        update.add(0, band, out);
    });
}

pub(super) fn rms_norm(
    machine: &mut Machine,
    stream: &Grid<Block>,
    gain: &[Block],
    epsilon: f32,
    out: &mut Grid<Quantized>,
) {
    let isa = machine.isa;
    let scales = machine.each_token(stream, |[_, square]| (square + epsilon).sqrt().recip());
    out.reshape(stream.bands(), stream.tokens());
    machine.each_band_lightly(out, |band, out| {
        isa.rescale(stream.band(band), &scales, &gain[band], out);
    });
}
