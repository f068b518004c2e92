//! The shape and the weights of a Llama model, as llama.cpp names them in a GGUF file.

use crate::gguf::{Gguf, Matrix};
use crate::kernels::{BLOCK, Block, page_len};
use crate::{Control, Result};

/// Widths are in bands of 32 features.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub layers: usize,
    pub width: usize,
    pub feed_forward: usize,
    pub heads: usize,
    pub key_heads: usize,
    pub head_width: usize,
    pub context: usize,
    pub epsilon: f32,
    /// Qwen 3 is Llama with a norm on each head's queries and keys.
    pub is_qwen: bool,
}

impl Shape {
    pub fn read(file: &Gguf) -> Result<Self> {
        let width = file.count("embedding_length", 1 << 16)?;
        let feed_forward = file.count("feed_forward_length", 1 << 18)?;
        let heads = file.count("attention.head_count", 1024)?;
        let key_heads = file.count_or("attention.head_count_kv", heads, heads)?;
        let head_width = file.count_or("attention.key_length", 1024, width / heads)?;
        let rotated = file.count_or("rope.dimension_count", 1024, head_width)?;
        let architecture = file.architecture()?;
        let scaling = file.text(&format!("{architecture}.rope.scaling.type")).unwrap_or("none");

        let whole_bands = |width: &usize| *width > 0 && width.is_multiple_of(BLOCK);
        let unsupported = if ![width, feed_forward, head_width].iter().all(whole_bands) {
            "widths that are not multiples of 32"
        } else if !heads.is_multiple_of(key_heads) {
            "query heads that do not divide among its key heads"
        } else if rotated != head_width || scaling != "none" {
            "partial or scaled rotary positions"
        } else if file.tensor_names().any(|name| name.ends_with(".bias") || name.contains("_exps"))
        {
            "biases or experts"
        } else {
            return Ok(Self {
                layers: file.count("block_count", 1024)?,
                width: width / BLOCK,
                feed_forward: feed_forward / BLOCK,
                heads,
                key_heads,
                head_width: head_width / BLOCK,
                context: file.count("context_length", 1 << 24)?,
                epsilon: file.number("attention.layer_norm_rms_epsilon")?,
                is_qwen: architecture == "qwen3",
            });
        };
        Err(file.bad(format!("it has {unsupported}, which the engine does not run")))
    }

    /// The bands of all queries, and of all keys or all values.
    pub fn attention_bands(&self) -> (usize, usize) {
        (self.heads * self.head_width, self.key_heads * self.head_width)
    }

    /// The length of a page that serves every key head of every layer.
    pub fn page_len(&self) -> usize {
        self.layers * self.key_heads * page_len(self.head_width)
    }
}

pub(super) struct Weights {
    pub embeddings: Matrix,
    pub layers: Vec<Layer>,
    pub norm: Vec<Block>,
    /// Absent when the embeddings serve for the output too.
    output: Option<Matrix>,
    /// Radians per position, for each pair of a head's features.
    pub frequencies: Vec<f64>,
}

pub(super) struct Layer {
    pub attention_norm: Vec<Block>,
    pub query: Matrix,
    pub key: Matrix,
    pub value: Matrix,
    /// Qwen 3's gains for a head of queries, and for a head of keys.
    pub head_norms: Option<[Vec<f32>; 2]>,
    pub output: Matrix,
    pub feed_forward_norm: Vec<Block>,
    pub gate: Matrix,
    pub up: Matrix,
    pub down: Matrix,
}

impl Weights {
    pub fn read(file: &Gguf, shape: &Shape, control: &Control) -> Result<Self> {
        let width = shape.width * BLOCK;
        let vocabulary = file.texts("tokenizer.ggml.tokens")?.len();
        let table = |name| file.matrix(name, vocabulary, width, control);
        let layers = (0..shape.layers).map(|index| Layer::read(file, index, shape, control));
        Ok(Self {
            embeddings: table("token_embd.weight")?,
            layers: layers.collect::<Result<_>>()?,
            norm: file.blocks("output_norm.weight", &[width])?,
            output: file.rows("output.weight").map(|_| table("output.weight")).transpose()?,
            frequencies: frequencies(file, shape.head_width * BLOCK / 2)?,
        })
    }

    pub fn output(&self) -> &Matrix {
        self.output.as_ref().unwrap_or(&self.embeddings)
    }
}

impl Layer {
    fn read(file: &Gguf, index: usize, shape: &Shape, control: &Control) -> Result<Self> {
        let name = |part| format!("blk.{index}.{part}.weight");
        let norm = |part| file.blocks(&name(part), &[shape.width * BLOCK]);
        let matrix = |part, rows: usize, columns: usize| {
            file.matrix(&name(part), rows * BLOCK, columns * BLOCK, control)
        };
        let head_norm = |part| file.floats(&name(part), &[shape.head_width * BLOCK]);
        let head_norms = match shape.is_qwen {
            true => Some([head_norm("attn_q_norm")?, head_norm("attn_k_norm")?]),
            false => None,
        };
        let (queries, keys) = shape.attention_bands();
        Ok(Self {
            attention_norm: norm("attn_norm")?,
            query: matrix("attn_q", queries, shape.width)?,
            key: matrix("attn_k", keys, shape.width)?,
            value: matrix("attn_v", keys, shape.width)?,
            head_norms,
            output: matrix("attn_output", shape.width, queries)?,
            feed_forward_norm: norm("ffn_norm")?,
            gate: matrix("ffn_gate", shape.feed_forward, shape.width)?,
            up: matrix("ffn_up", shape.feed_forward, shape.width)?,
            down: matrix("ffn_down", shape.width, shape.feed_forward)?,
        })
    }
}

fn frequencies(file: &Gguf, pairs: usize) -> Result<Vec<f64>> {
    let base = f64::from(file.number("rope.freq_base")?);
    // Llama 3 stretches its context by slowing each pair by a factor of its own.
    let factors = match file.rows("rope_freqs.weight") {
        Some(_) => file.floats("rope_freqs.weight", &[pairs])?,
        None => vec![1.0; pairs],
    };
    let frequency = |(pair, factor)| base.powf(-(pair as f64) / pairs as f64) / f64::from(factor);
    Ok(factors.into_iter().enumerate().map(frequency).collect())
}
