//! Llama and Qwen 3 models, written as llama.cpp writes them so that either engine runs the file.

use std::collections::HashMap;

use candle_core::Tensor;
use candle_core::quantized::GgmlDType;
use candle_core::quantized::gguf_file::Value;
use serde::Deserialize;

use super::Writer;
use crate::Result;
use crate::engine::NORMAL;

/// GGUF's types for a token that is not text, and for an id that only pads the table.
const CONTROL: i32 = 3;
const UNUSED: i32 = 5;

#[derive(Deserialize)]
struct Config {
    hidden_size: u32,
    intermediate_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: std::num::NonZeroU32,
    num_key_value_heads: u32,
    head_dim: Option<u32>,
    max_position_embeddings: u32,
    rms_norm_eps: f32,
    rope_theta: f32,
    rope_scaling: Option<serde_json::Value>,
    #[serde(default)]
    tie_word_embeddings: bool,
    bos_token_id: u32,
    eos_token_id: u32,
}

pub(super) fn convert(writer: &mut Writer<'_>, architecture: &str) -> Result<()> {
    let config: Config = writer.source.json("config.json")?;
    if config.rope_scaling.is_some() || writer.unread.keys().any(|name| name.ends_with(".bias")) {
        return Err(writer
            .source
            .bad("it has scaled positions or biases; convert it with llama.cpp"));
    }
    let head_width = config.head_dim.unwrap_or(config.hidden_size / config.num_attention_heads);
    writer.describe(
        architecture,
        &[
            ("block_count", config.num_hidden_layers),
            ("context_length", config.max_position_embeddings),
            ("embedding_length", config.hidden_size),
            ("feed_forward_length", config.intermediate_size),
            ("attention.head_count", config.num_attention_heads.get()),
            ("attention.head_count_kv", config.num_key_value_heads),
            ("attention.key_length", head_width),
            ("attention.value_length", head_width),
            ("rope.dimension_count", head_width),
        ],
    );
    writer.set(
        format!("{architecture}.attention.layer_norm_rms_epsilon"),
        Value::F32(config.rms_norm_eps),
    );
    writer.set(format!("{architecture}.rope.freq_base"), Value::F32(config.rope_theta));

    // These tables decide the logits directly, and suffer most from four bits.
    let embeddings = writer.take("model.embed_tokens.weight")?;
    vocabulary(writer, &config, embeddings.dims().first().copied().unwrap_or(0))?;
    writer.put("token_embd.weight", Ok(embeddings), GgmlDType::Q8_0)?;
    if !config.tie_word_embeddings {
        let output = writer.take("lm_head.weight")?;
        writer.put("output.weight", Ok(output), GgmlDType::Q8_0)?;
    }
    writer.copy("model.norm.weight", "output_norm.weight")?;

    for layer in 0..config.num_hidden_layers {
        for (from, to) in LAYER {
            let (from, part) = (format!("model.layers.{layer}.{from}.weight"), to);
            let to = format!("blk.{layer}.{part}.weight");
            match (architecture, part) {
                ("llama", "attn_q_norm" | "attn_k_norm") => {}
                ("llama", "attn_q" | "attn_k") => {
                    let rows = interleave(&writer.take(&from)?, head_width as usize);
                    writer.put(to, rows, writer.quantization.dtype())?;
                }
                _ => writer.copy(&from, to)?,
            }
        }
    }
    Ok(())
}

/// A layer's tensors, as published and as GGUF names them.
const LAYER: [(&str, &str); 11] = [
    ("input_layernorm", "attn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.q_norm", "attn_q_norm"),
    ("self_attn.k_norm", "attn_k_norm"),
    ("self_attn.o_proj", "attn_output"),
    ("post_attention_layernorm", "ffn_norm"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

/// Published weights rotate feature `i` of a head with feature `i + half`; GGUF's Llama rotates
/// neighbours.
fn interleave(rows: &Tensor, head_width: usize) -> candle_core::Result<Tensor> {
    let (count, columns) = rows.dims2()?;
    let halves = rows.reshape(((), 2, head_width / 2, columns))?;
    halves.transpose(1, 2)?.reshape((count, columns))
}

#[derive(Deserialize)]
struct Tokenizer {
    added_tokens: Vec<AddedToken>,
    pre_tokenizer: serde_json::Value,
    model: Bpe,
}

#[derive(Deserialize)]
struct AddedToken {
    id: usize,
    content: String,
}

#[derive(Deserialize)]
struct Bpe {
    vocab: HashMap<String, usize>,
    merges: Vec<Merge>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Joined(String),
    Pair([String; 2]),
}

#[derive(Deserialize)]
struct TokenizerConfig {
    chat_template: Option<String>,
}

fn vocabulary(writer: &mut Writer<'_>, config: &Config, size: usize) -> Result<()> {
    let Tokenizer { added_tokens, pre_tokenizer, model } = writer.source.json("tokenizer.json")?;
    let first_step = &pre_tokenizer["pretokenizers"][0];
    let family = match (first_step["type"].as_str(), first_step["pattern"]["Regex"].as_str()) {
        (Some("Digits"), _) => "smollm",
        (_, Some(words)) if words.contains(r"|\p{N}{1,3}|") => "llama-bpe",
        (_, Some(words)) if words.contains(r"|\p{N}|") => "qwen2",
        _ if pre_tokenizer["type"] == "ByteLevel" => "gpt-2",
        _ => return Err(writer.source.bad("its tokenizer is not a known kind of byte-level BPE")),
    };

    let mut tokens: Vec<_> = (0..size).map(|id| (format!("[PAD{id}]"), UNUSED)).collect();
    let ordinary = model.vocab.into_iter().map(|(text, id)| (id, (text, NORMAL)));
    let added = added_tokens.into_iter().map(|token| (token.id, (token.content, CONTROL)));
    for (id, token) in ordinary.chain(added) {
        let slot = tokens.get_mut(id);
        *slot.ok_or_else(|| writer.source.bad("it has more tokens than embeddings"))? = token;
    }
    let (texts, types) =
        (tokens.into_iter()).map(|(text, kind)| (Value::String(text), Value::I32(kind))).unzip();
    let merges = model.merges.into_iter().map(|merge| match merge {
        Merge::Joined(merge) => Value::String(merge),
        Merge::Pair(pair) => Value::String(pair.join(" ")),
    });

    writer.set("tokenizer.ggml.model", Value::String("gpt2".into()));
    writer.set("tokenizer.ggml.pre", Value::String(family.into()));
    writer.set("tokenizer.ggml.tokens", Value::Array(texts));
    writer.set("tokenizer.ggml.token_type", Value::Array(types));
    writer.set("tokenizer.ggml.merges", Value::Array(merges.collect()));
    writer.set("tokenizer.ggml.bos_token_id", Value::U32(config.bos_token_id));
    writer.set("tokenizer.ggml.eos_token_id", Value::U32(config.eos_token_id));
    writer.set("tokenizer.ggml.add_bos_token", Value::Bool(family == "llama-bpe"));
    if let Some(template) =
        writer.source.json::<TokenizerConfig>("tokenizer_config.json")?.chat_template
    {
        writer.set("tokenizer.chat_template", Value::String(template));
    }
    Ok(())
}
