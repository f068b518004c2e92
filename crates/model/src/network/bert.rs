//! BERT with a pooling head, as sentence-transformers runs it, on this crate's own kernels.

use std::ops::Range;

use parking_lot::Mutex;

use super::{Grid, Machine, Settings};
use crate::gguf::{Gguf, Matrix};
use crate::kernels::{BLOCK, Block, Halves, InstructionSet, PAGE, Quantized, page_len};
use crate::pool::Pool;
use crate::{Control, Result};

/// Texts are packed end to end, with no padding, into passes of about this many tokens, whose
/// widest input then fits a second-level cache.
const BATCH: usize = 192;

pub(crate) struct Bert {
    words: Matrix,
    /// For each position, its bands, with the embedding of the first token type added in.
    positions: Vec<Block>,
    norm: Norm,
    layers: Vec<Layer>,
    /// In bands of 32 features, as is `head_width`.
    width: usize,
    head_width: usize,
    /// Whether the first token stands for the text, and not the mean of all.
    first_token: bool,
    machine: Mutex<Machine>,
}

struct Layer {
    /// The queries, keys and values.
    projections: [Linear; 3],
    output: Linear,
    attention_norm: Norm,
    up: Linear,
    down: Linear,
    output_norm: Norm,
}

struct Linear {
    matrix: Matrix,
    bias: Vec<Block>,
}

struct Norm {
    gain: Vec<Block>,
    bias: Vec<Block>,
    epsilon: f32,
}

impl Bert {
    pub fn load(file: &Gguf, settings: Settings) -> Result<Self> {
        let width = file.count("embedding_length", 1 << 16)?;
        let inner = file.count("feed_forward_length", 1 << 18)?;
        let heads = file.count("attention.head_count", 1024)?;
        if !width.is_multiple_of(heads * BLOCK) || !inner.is_multiple_of(BLOCK) {
            return Err(file.bad("its heads are not a multiple of 32 wide"));
        }
        let epsilon = file.number("attention.layer_norm_epsilon")?;
        let control = Control::default();
        let vector = |name: &str, part, len| file.blocks(&format!("{name}.{part}"), &[len]);
        let norm = |name: &str| -> Result<Norm> {
            Ok(Norm {
                gain: vector(name, "weight", width)?,
                bias: vector(name, "bias", width)?,
                epsilon,
            })
        };
        let layer = |index| {
            let linear = |part, rows, columns| -> Result<Linear> {
                let name = format!("blk.{index}.{part}");
                Ok(Linear {
                    matrix: file
                        .matrix(&format!("{name}.weight"), rows, columns, &control)?
                        .narrowed(),
                    bias: vector(&name, "bias", rows)?,
                })
            };
            let square = |part| linear(part, width, width);
            Ok(Layer {
                projections: [square("attn_q")?, square("attn_k")?, square("attn_v")?],
                output: square("attn_output")?,
                attention_norm: norm(&format!("blk.{index}.attn_output_norm"))?,
                up: linear("ffn_up", inner, width)?,
                down: linear("ffn_down", width, inner)?,
                output_norm: norm(&format!("blk.{index}.layer_output_norm"))?,
            })
        };
        let vocabulary = file.rows("token_embd.weight").unwrap_or(0);
        let context = file.count("context_length", 1 << 16)?;
        Ok(Self {
            words: file.matrix("token_embd.weight", vocabulary, width, &control)?,
            positions: file.blocks("position_embd.weight", &[context, width])?,
            norm: norm("token_embd_norm")?,
            layers: (0..file.count("block_count", 1024)?).map(layer).collect::<Result<_>>()?,
            width: width / BLOCK,
            head_width: width / heads / BLOCK,
            first_token: file.count("pooling_type", 2)? == 2,
            machine: Mutex::new(Machine::new(settings)),
        })
    }

    pub fn dimensions(&self) -> usize {
        self.width * BLOCK
    }

    /// How many token ids there are.
    pub fn vocabulary(&self) -> usize {
        self.words.rows()
    }

    /// The most tokens in a text.
    pub fn context(&self) -> usize {
        self.positions.len() / self.width
    }

    /// A unit vector for each text, which has from 1 to [`Bert::context`] tokens.
    pub fn embed(&self, mut texts: &[Vec<u32>]) -> Vec<Vec<f32>> {
        let mut passes = Vec::new();
        while !texts.is_empty() {
            let mut spans: Vec<Range<usize>> = Vec::new();
            for text in texts {
                match spans.last().map_or(0, |span| span.end) {
                    start @ 1.. if start + text.len() > BATCH => break,
                    start => spans.push(start..start + text.len()),
                }
            }
            let batch;
            (batch, texts) = texts.split_at(spans.len());
            passes.push(Pass { texts: batch, spans, vectors: Vec::new() });
        }
        let run = |machine: &mut Machine, pass: &mut Pass| {
            let stream = self.forward(machine, pass.texts, &pass.spans);
            pass.vectors = pass.spans.iter().map(|span| self.pool(&stream, span.clone())).collect();
        };
        // A thread with a pass of its own waits for no other, and shares no cache line with one.
        // The passes that are left over take all the threads in turn.
        let mut machine = self.machine.lock();
        let (isa, whole) = (machine.isa, passes.len() - passes.len() % machine.pool.threads());
        let (apart, together) = passes.split_at_mut(whole);
        machine.pool.for_chunks(apart, 1, |_, pass| {
            run(&mut Machine { pool: Pool::new(1), isa }, &mut pass[0])
        });
        together.iter_mut().for_each(|pass| run(&mut machine, pass));
        passes.into_iter().flat_map(|pass| pass.vectors).collect()
    }

    fn forward(
        &self,
        machine: &mut Machine,
        texts: &[Vec<u32>],
        spans: &[Range<usize>],
    ) -> Grid<Block> {
        let Space { input, projected, inner } = &mut Space::default();
        let mut stream = self.look_up(texts);
        let (isa, width, tokens) = (machine.isa, self.width, stream.tokens());

        self.norm.apply(machine, &mut stream, input);
        for layer in &self.layers {
            projected.reshape(3 * width, tokens);
            machine.each_band(projected, |band, out| {
                layer.projections[band / width].set(isa, band % width, input, out);
            });
            let head_width = self.head_width;
            machine.pool.for_chunks(input.cells_mut(), head_width * tokens, |head, out| {
                attend(isa, projected, head * head_width..(head + 1) * head_width, spans, out);
            });
            machine.each_band(&mut stream, |band, out| layer.output.add(isa, band, input, out));
            layer.attention_norm.apply(machine, &mut stream, input);

            inner.reshape(layer.up.matrix.bands(), tokens);
            machine.each_band(inner, |band, out| {
                let mut values = vec![layer.up.bias[band]; tokens];
                isa.multiply(layer.up.matrix.weights().band(band), input.cells(), &mut values);
                isa.gelu(&values, out);
            });
            machine.each_band(&mut stream, |band, out| layer.down.add(isa, band, inner, out));
            layer.output_norm.apply(machine, &mut stream, input);
        }
        stream
    }

    fn look_up(&self, texts: &[Vec<u32>]) -> Grid<Block> {
        let tokens: Vec<_> = texts.iter().flat_map(|text| text.iter().enumerate()).collect();
        let rows = tokens.into_iter().map(|(position, &token)| {
            let word = self.words.weights().row(token as usize);
            word.zip(&self.positions[position * self.width..]).map(|(word, place)| word + place)
        });
        Grid::of_tokens(self.width, rows)
    }

    fn pool(&self, stream: &Grid<Block>, span: Range<usize>) -> Vec<f32> {
        let span = if self.first_token { span.start..span.start + 1 } else { span };
        let sum = |band| {
            stream.band(band)[span.clone()].iter().fold(Block::default(), |sum, b| sum + b).0
        };
        let mut vector: Vec<f32> = (0..self.width).flat_map(sum).collect();
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
        vector.iter_mut().for_each(|value| *value /= length);
        vector
    }
}

/// Texts that go through the network together.
struct Pass<'a> {
    texts: &'a [Vec<u32>],
    spans: Vec<Range<usize>>,
    vectors: Vec<Vec<f32>>,
}

#[derive(Default)]
struct Space {
    /// The input of the next product.
    input: Grid<Quantized>,
    /// The queries, then the keys, then the values.
    projected: Grid<Block>,
    inner: Grid<Quantized>,
}

/// One head's attention within each text. `out` is that head's bands.
fn attend(
    isa: InstructionSet,
    projected: &Grid<Block>,
    bands: Range<usize>,
    spans: &[Range<usize>],
    out: &mut [Quantized],
) {
    let (width, len) = (projected.bands() / 3, page_len(bands.len()));
    let (mut pages, mut queries) = (Vec::new(), Vec::new());
    for span in spans {
        pages.resize(span.len().div_ceil(PAGE) * len, Halves::default());
        queries.clear();
        for (position, token) in span.clone().enumerate() {
            for (index, band) in bands.clone().enumerate() {
                let pair = [width, 2 * width].map(|first| &projected[(first + band, token)]);
                isa.remember(&mut pages[position / PAGE * len..][..len], position, index, pair);
                queries.push(projected[(band, token)]);
            }
        }
        let pages: Vec<_> = pages.chunks(len).collect();
        isa.attend(&pages, &vec![span.len(); span.len()], &mut queries);
        for (token, blocks) in span.clone().zip(queries.chunks(bands.len())) {
            for (index, block) in blocks.chunks(1).enumerate() {
                isa.quantize(block, &mut out[index * projected.tokens() + token..]);
            }
        }
    }
}

impl Linear {
    /// Puts one band of the layer's output in `out`.
    fn set(&self, isa: InstructionSet, band: usize, input: &Grid<Quantized>, out: &mut [Block]) {
        out.fill(self.bias[band]);
        isa.multiply(self.matrix.weights().band(band), input.cells(), out);
    }

    /// Adds it to `out`.
    fn add(&self, isa: InstructionSet, band: usize, input: &Grid<Quantized>, out: &mut [Block]) {
        for block in &mut *out {
            block.0.iter_mut().zip(self.bias[band].0).for_each(|(value, bias)| *value += bias);
        }
        isa.multiply(self.matrix.weights().band(band), input.cells(), out);
    }
}

impl Norm {
    /// Normalizes the stream in place, and leaves a quantized copy in `out`.
    fn apply(&self, machine: &mut Machine, stream: &mut Grid<Block>, out: &mut Grid<Quantized>) {
        let isa = machine.isa;
        let spreads = machine.each_token(stream, |[mean, square]| {
            [mean, ((square - mean * mean).max(0.0) + self.epsilon).sqrt().recip()]
        });
        machine.each_band_lightly(stream, |band, values| {
            isa.standardize(values, &spreads, &self.gain[band], &self.bias[band]);
        });
        out.reshape(stream.bands(), stream.tokens());
        machine.each_band_lightly(out, |band, out| isa.quantize(stream.band(band), out));
    }
}
