//! BERT-type sentence-transformers models. The file carries its tokenizer, and is for this crate.

use candle_core::quantized::GgmlDType;
use candle_core::quantized::gguf_file::Value;
use serde::Deserialize;

use super::Writer;
use crate::Result;
use crate::engine::{ID_KEY, TOKENIZER_KEY};

/// sentence-transformers' own settings. Without them a model reads to its last position and
/// takes the mean.
pub(super) const LIMITS: &str = "sentence_bert_config.json";
pub(super) const POOLING: &str = "1_Pooling/config.json";

#[derive(Deserialize)]
struct Config {
    hidden_size: u32,
    intermediate_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: u32,
    max_position_embeddings: u32,
    layer_norm_eps: f32,
    hidden_act: String,
    position_embedding_type: Option<String>,
}

#[derive(Deserialize)]
struct Limits {
    max_seq_length: u32,
}

pub(super) fn convert(writer: &mut Writer<'_>) -> Result<()> {
    let source = writer.source;
    let config: Config = source.json("config.json")?;
    let absolute = config.position_embedding_type.is_none_or(|kind| kind == "absolute");
    if config.hidden_act != "gelu" || !absolute || source.has("2_Dense") {
        return Err(
            source.bad("only BERT with GELU, absolute positions and no dense head is supported")
        );
    }
    let mut context = config.max_position_embeddings;
    if source.has(LIMITS) {
        context = context.min(source.json::<Limits>(LIMITS)?.max_seq_length);
    }
    let pooling = pooling(writer)?;
    writer.describe(
        "bert",
        &[
            ("block_count", config.num_hidden_layers),
            ("context_length", context),
            ("embedding_length", config.hidden_size),
            ("feed_forward_length", config.intermediate_size),
            ("attention.head_count", config.num_attention_heads),
            ("pooling_type", pooling),
        ],
    );
    writer.set("bert.attention.layer_norm_epsilon", Value::F32(config.layer_norm_eps));
    writer.set(TOKENIZER_KEY, Value::String(source.text("tokenizer.json")?));
    let id =
        format!("bert-{}-{}-{}", config.hidden_size, writer.quantization, source.fingerprint()?);
    writer.set(ID_KEY, Value::String(id));

    let root = if writer.has("bert.embeddings.word_embeddings.weight") { "bert." } else { "" };
    let mut table = |name| writer.take(&format!("{root}embeddings.{name}_embeddings.weight"));
    let (words, positions, types) = (table("word")?, table("position")?, table("token_type")?);
    // Whole bands of rows let the table stay in the mapped file.
    let padded =
        words.dim(0).and_then(|rows| words.pad_with_zeros(0, 0, rows.next_multiple_of(32) - rows));
    writer.put("token_embd.weight", padded, GgmlDType::Q8_0)?;
    // A lone text is all of the first type, so that embedding can be added once and for all.
    let positions = (positions.narrow(0, 0, context as usize))
        .and_then(|positions| positions.broadcast_add(&types.get(0)?));
    writer.put("position_embd.weight", positions, GgmlDType::F32)?;

    for part in ["weight", "bias"] {
        writer.copy(
            &format!("{root}embeddings.LayerNorm.{part}"),
            format!("token_embd_norm.{part}"),
        )?;
    }
    for layer in 0..config.num_hidden_layers {
        for (from, to) in LAYER {
            for part in ["weight", "bias"] {
                let from = format!("{root}encoder.layer.{layer}.{from}.{part}");
                writer.copy_narrowly(&from, format!("blk.{layer}.{to}.{part}"))?;
            }
        }
    }
    Ok(())
}

/// A layer's tensors, as published and as GGUF names them.
const LAYER: [(&str, &str); 8] = [
    ("attention.self.query", "attn_q"),
    ("attention.self.key", "attn_k"),
    ("attention.self.value", "attn_v"),
    ("attention.output.dense", "attn_output"),
    ("attention.output.LayerNorm", "attn_output_norm"),
    ("intermediate.dense", "ffn_up"),
    ("output.dense", "ffn_down"),
    ("output.LayerNorm", "layer_output_norm"),
];

/// GGUF's number for the pooling: 1 is the mean, 2 the first token.
fn pooling(writer: &Writer<'_>) -> Result<u32> {
    if !writer.source.has(POOLING) {
        return Ok(1);
    }
    let modes: serde_json::Map<_, _> = writer.source.json(POOLING)?;
    let chosen = modes.iter().filter(|(_, on)| **on == true);
    let chosen: Vec<_> =
        chosen.filter_map(|(mode, _)| mode.strip_prefix("pooling_mode_")).collect();
    match chosen[..] {
        ["mean_tokens"] => Ok(1),
        ["cls_token"] => Ok(2),
        _ => Err(writer.source.bad("it pools by neither the mean nor the first token")),
    }
}
