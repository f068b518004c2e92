//! Small models of random weights, laid out as they would be published.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use candle_core::{Device, Tensor};
use serde_json::{Value, json};

/// Wide enough for K-quants, whose blocks hold 256 weights.
pub const WIDTH: usize = 256;
pub const CONTEXT: usize = 512;
const LAYERS: usize = 2;

pub const CHATML: &[&str] = &["<|im_start|>", "<|im_end|>"];

/// Writes a `llama` or `qwen3` model whose tokens are the 256 bytes, `ab`, and `markers`. That is
/// not a multiple of 32, so the output needs padding.
pub fn language_model(folder: &Path, architecture: &str, markers: &[&str]) {
    let visible = (33..=126).chain(161..=172).chain(174..=255).filter_map(char::from_u32);
    let bytes = visible.chain('\u{100}'..).take(256).map(String::from);
    let vocabulary: BTreeMap<String, usize> = bytes.chain(["ab".into()]).zip(0..).collect();
    let added: Vec<_> =
        (257..).zip(markers).map(|(id, text)| json!({ "id": id, "content": text })).collect();
    let split = match architecture {
        "qwen3" => json!({ "type": "Split", "pattern": { "Regex": r"\p{L}+|\p{N}|\s+" } }),
        _ => json!({ "type": "Digits" }),
    };
    let tokenizer = json!({
        "added_tokens": added,
        "pre_tokenizer": { "pretokenizers": [split] },
        "model": { "vocab": vocabulary, "merges": [["a", "b"]] },
    });
    // As in the real ones, Qwen 3's heads are together wider than the model.
    let head = if architecture == "qwen3" { 128 } else { 64 };
    let config = json!({
        "model_type": architecture, "hidden_size": WIDTH, "intermediate_size": 2 * WIDTH,
        "num_hidden_layers": LAYERS, "num_attention_heads": 4, "num_key_value_heads": 2,
        "head_dim": head,
        "max_position_embeddings": CONTEXT, "rms_norm_eps": 1e-5, "rope_theta": 10_000,
        "bos_token_id": 257, "eos_token_id": 258,
    });

    let mut weights = Weights::new(1);
    weights.matrix("model.embed_tokens", 257 + markers.len(), WIDTH);
    weights.matrix("lm_head", 257 + markers.len(), WIDTH);
    weights.gain("model.norm", WIDTH);
    for layer in 0..LAYERS {
        let name = |part| format!("model.layers.{layer}.{part}");
        for (part, len) in [
            ("input_layernorm", WIDTH),
            ("post_attention_layernorm", WIDTH),
            ("self_attn.q_norm", head),
            ("self_attn.k_norm", head),
        ] {
            weights.gain(&name(part), len);
        }
        for (part, rows, columns) in [
            ("self_attn.q_proj", 4 * head, WIDTH),
            ("self_attn.k_proj", 2 * head, WIDTH),
            ("self_attn.v_proj", 2 * head, WIDTH),
            ("self_attn.o_proj", WIDTH, 4 * head),
            ("mlp.gate_proj", 2 * WIDTH, WIDTH),
            ("mlp.up_proj", 2 * WIDTH, WIDTH),
            ("mlp.down_proj", WIDTH, 2 * WIDTH),
        ] {
            weights.matrix(&name(part), rows, columns);
        }
    }
    weights.save(
        folder,
        &[
            ("config.json", config),
            ("tokenizer.json", tokenizer),
            ("tokenizer_config.json", json!({})),
        ],
    );
}

/// Writes a BERT model with heads of 64 that knows the words `a` to `e`.
pub fn embedder(folder: &Path, seed: u32) {
    let words = ["[UNK]", "[CLS]", "[SEP]", "a", "b", "c", "d", "e"];
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [],
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": words.into_iter().zip(0..).collect::<BTreeMap<_, u32>>(),
        },
    });
    let config = json!({
        "model_type": "bert", "vocab_size": words.len(), "hidden_size": 128, "intermediate_size": 64,
        "num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 40,
        "layer_norm_eps": 1e-12, "hidden_act": "gelu", "hidden_dropout_prob": 0.0,
        "type_vocab_size": 2, "initializer_range": 0.02, "pad_token_id": 0,
    });

    let mut weights = Weights::new(seed);
    for (table, rows) in [("word", words.len()), ("position", 40), ("token_type", 2)] {
        weights.matrix(&format!("embeddings.{table}_embeddings"), rows, 128);
    }
    for norm in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        weights.gain(&format!("{norm}.LayerNorm"), 128);
        weights.add(format!("{norm}.LayerNorm.bias"), &[128], 0.0, 0.1);
    }
    for (part, rows, columns) in [
        ("attention.self.query", 128, 128),
        ("attention.self.key", 128, 128),
        ("attention.self.value", 128, 128),
        ("attention.output.dense", 128, 128),
        ("intermediate.dense", 64, 128),
        ("output.dense", 128, 64),
    ] {
        weights.matrix(&format!("encoder.layer.0.{part}"), rows, columns);
        weights.add(format!("encoder.layer.0.{part}.bias"), &[rows], 0.0, 0.1);
    }
    weights.save(folder, &[("config.json", config), ("tokenizer.json", tokenizer)]);
}

/// Values within `spread` of zero, which depend only on the arguments.
pub fn random(seed: u32, shape: &[usize], spread: f32) -> Tensor {
    let mut weights = Weights::new(seed);
    weights.add(String::new(), shape, 0.0, spread);
    weights.tensors.into_values().next().unwrap()
}

struct Weights {
    tensors: HashMap<String, Tensor>,
    /// Xorshift, so that the weights are the same on every machine.
    random: u32,
}

impl Weights {
    fn new(seed: u32) -> Self {
        Self { tensors: HashMap::new(), random: seed.wrapping_mul(0x9e37_79b9) }
    }

    fn matrix(&mut self, name: &str, rows: usize, columns: usize) {
        self.add(format!("{name}.weight"), &[rows, columns], 0.0, 2.0 / (columns as f32).sqrt());
    }

    fn gain(&mut self, name: &str, len: usize) {
        self.add(format!("{name}.weight"), &[len], 1.0, 0.3);
    }

    fn add(&mut self, name: String, shape: &[usize], centre: f32, spread: f32) {
        let next = |_| {
            self.random ^= self.random << 13;
            self.random ^= self.random >> 17;
            self.random ^= self.random << 5;
            centre + spread * self.random as i32 as f32 / i32::MAX as f32
        };
        let values = (0..shape.iter().product()).map(next).collect();
        self.tensors.insert(name, Tensor::from_vec(values, shape, &Device::Cpu).unwrap());
    }

    fn save(self, folder: &Path, files: &[(&str, Value)]) {
        fs::create_dir_all(folder).unwrap();
        candle_core::safetensors::save(&self.tensors, folder.join("model.safetensors")).unwrap();
        for (name, contents) in files {
            fs::write(folder.join(name), contents.to_string()).unwrap();
        }
    }
}
