//! What candle-transformers' stock model code makes of the same weights.

use std::fs::{self, File};
use std::path::Path;

use candle_core::quantized::gguf_file::Content;
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{bert, quantized_llama, quantized_qwen3};

/// The logits after `tokens`, read in one pass.
pub fn logits(path: &Path, tokens: &[u32]) -> Vec<f32> {
    let run = || {
        let mut file = File::open(path)?;
        let content = Content::read(&mut file)?;
        let input = Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?;
        let logits = if content.metadata["general.architecture"].to_string()? == "qwen3" {
            quantized_qwen3::ModelWeights::from_gguf(content, &mut file, &Device::Cpu)?
                .forward(&input, 0)
        } else {
            quantized_llama::ModelWeights::from_gguf(content, &mut file, &Device::Cpu)?
                .forward(&input, 0)
        };
        logits?.flatten_all()?.to_vec1()
    };
    run().unwrap()
}

/// The last layer's state for each token of each text, at full precision.
pub fn bert_states(folder: &Path, texts: &[&str]) -> Vec<Tensor> {
    let config = serde_json::from_slice(&fs::read(folder.join("config.json")).unwrap()).unwrap();
    let tensors =
        candle_core::safetensors::load(folder.join("model.safetensors"), &Device::Cpu).unwrap();
    let weights = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
    let model = bert::BertModel::load(weights, &config).unwrap();
    let mut tokenizer = tokenizers::Tokenizer::from_file(folder.join("tokenizer.json")).unwrap();
    tokenizer.with_padding(None).with_truncation(None).unwrap();
    let states = |text: &&str| {
        let ids = Tensor::new(tokenizer.encode(*text, true).unwrap().get_ids(), &Device::Cpu)?
            .unsqueeze(0)?;
        model.forward(&ids, &ids.zeros_like()?, None)?.squeeze(0)
    };
    texts.iter().map(|text| states(text).unwrap()).collect()
}

pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// The natural logarithm of `token`'s share of the softmax.
pub fn log_probability(logits: &[f32], token: u32) -> f32 {
    let total: f64 = logits.iter().map(|&logit| f64::from(logit).exp()).sum();
    logits[token as usize] - total.ln() as f32
}
