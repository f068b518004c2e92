//! Llama and Qwen 3 models, written as llama.cpp writes them so that either engine runs the file.

use std::collections::HashMap;

use candle_core::quantized::GgmlDType;
use candle_core::quantized::gguf_file::Value;
use candle_core::{Device, Tensor};
use serde::Deserialize;

use super::{Writer, rotary};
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
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    max_position_embeddings: u32,
    rms_norm_eps: f32,
    hidden_act: Option<String>,
    #[serde(default)]
    use_sliding_window: bool,
    #[serde(default)]
    tie_word_embeddings: bool,
    bos_token_id: Option<u32>,
    /// One id, several, or none.
    #[serde(default)]
    eos_token_id: serde_json::Value,
}

/// transformers 5 keeps the chat template in a file of its own, which then takes precedence.
const TEMPLATE: &str = "chat_template.jinja";

pub(super) fn convert(writer: &mut Writer<'_>, architecture: &str) -> Result<()> {
    let source = writer.source;
    let config: Config = source.json("config.json")?;
    let unsupported =
        |what: &str| source.bad(format!("it has {what}, which the engine does not run"));
    let heads = config.num_attention_heads.get();
    let head_width = config.head_dim.unwrap_or(config.hidden_size / heads);
    if writer.unread.keys().any(|name| name.ends_with(".bias")) {
        return Err(unsupported("biases"));
    } else if config.use_sliding_window {
        return Err(unsupported("a sliding window"));
    } else if config.hidden_act.as_deref().is_some_and(|name| !matches!(name, "silu" | "swish")) {
        return Err(unsupported("an activation other than SiLU"));
    } else if !(1..=1024).contains(&head_width) {
        return Err(unsupported(&format!("heads of {head_width} features")));
    }
    let rotary = source.json::<rotary::Config>("config.json")?.resolve(head_width / 2);
    let rotary = rotary.map_err(|what| unsupported(&what))?;
    writer.describe(
        architecture,
        &[
            ("block_count", config.num_hidden_layers),
            ("context_length", config.max_position_embeddings),
            ("embedding_length", config.hidden_size),
            ("feed_forward_length", config.intermediate_size),
            ("attention.head_count", heads),
            ("attention.head_count_kv", config.num_key_value_heads.unwrap_or(heads)),
            ("attention.key_length", head_width),
            ("attention.value_length", head_width),
            ("rope.dimension_count", head_width),
        ],
    );
    writer.set(
        format!("{architecture}.attention.layer_norm_rms_epsilon"),
        Value::F32(config.rms_norm_eps),
    );
    writer.set(format!("{architecture}.rope.freq_base"), Value::F32(rotary.base));
    if let Some(factors) = rotary.factors {
        writer.put("rope_freqs.weight", Tensor::new(factors, &Device::Cpu), GgmlDType::F32)?;
    }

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
    // Of several ends, Llama 3 lists that of a turn last.
    let ends = &config.eos_token_id;
    let end = ends.as_array().and_then(|ends| ends.last()).unwrap_or(ends).as_u64();
    for (name, id) in [("bos", config.bos_token_id), ("eos", end.and_then(|id| id.try_into().ok()))]
    {
        if let Some(id) = id {
            writer.set(format!("tokenizer.ggml.{name}_token_id"), Value::U32(id));
        }
    }
    writer.set("tokenizer.ggml.add_bos_token", Value::Bool(family == "llama-bpe"));
    let template = match writer.source.has(TEMPLATE) {
        true => Some(writer.source.text(TEMPLATE)?),
        false => writer.source.json::<TokenizerConfig>("tokenizer_config.json")?.chat_template,
    };
    if let Some(template) = template {
        writer.set("tokenizer.chat_template", Value::String(template));
    }
    Ok(())
}
