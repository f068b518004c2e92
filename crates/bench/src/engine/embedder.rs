//! The embedder against candle-transformers' BERT on the published weights.

use std::time::Instant;

use anyhow::{Error, Result};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use nearlore_model::Models;
use tokenizers::Tokenizer;

use super::TEXT;

/// Texts in one of candle's batches.
const BATCH: usize = 64;

pub fn compare(models: &Models, threads: usize, rounds: u32) -> Result<()> {
    let ours = models.embedder(Models::DEFAULT_EMBEDDER)?;
    let stock = Stock::load(models)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let words: Vec<&str> = TEXT.split_whitespace().collect();

    println!(
        "| texts a second | nearlore | stock candle | ratio | lowest cosine |\n{}|",
        "| --- ".repeat(5)
    );
    for (length, count) in [(6, 400), (40, 100)] {
        let texts: Vec<String> =
            words.windows(length).take(count).map(|words| words.join(" ")).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let (mut speeds, mut lowest) = ([0.0_f64; 2], f32::MAX);
        for _ in 0..rounds {
            let start = Instant::now();
            let found = ours.embed(&texts)?;
            let middle = Instant::now();
            let expected = pool.install(|| stock.embed(&texts))?;
            for (best, time) in speeds.iter_mut().zip([middle - start, middle.elapsed()]) {
                *best = best.max(texts.len() as f64 / time.as_secs_f64());
            }
            for (found, expected) in found.iter().zip(expected) {
                lowest = lowest.min(found.iter().zip(expected).map(|(a, b)| a * b).sum());
            }
        }
        let [ours, stock] = speeds;
        println!(
            "| of {length} words | {ours:.0} | {stock:.0} | {:.2} | {lowest:.4} |",
            ours / stock
        );
    }
    Ok(())
}

struct Stock {
    model: BertModel,
    tokenizer: Tokenizer,
}

impl Stock {
    fn load(models: &Models) -> Result<Self> {
        let folder = models.published(Models::DEFAULT_EMBEDDER)?;
        let tensors =
            candle_core::safetensors::load(folder.join("model.safetensors"), &Device::Cpu)?;
        let config = serde_json::from_slice(&std::fs::read(folder.join("config.json"))?)?;
        let mut tokenizer =
            Tokenizer::from_file(folder.join("tokenizer.json")).map_err(Error::msg)?;
        tokenizer.with_padding(None);
        let weights = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
        Ok(Self { model: BertModel::load(weights, &config)?, tokenizer })
    }

    /// Batches texts of equal length, so that candle wastes nothing on padding.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let encodings =
            self.tokenizer.encode_batch_fast(texts.to_vec(), true).map_err(Error::msg)?;
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by_key(|&text| encodings[text].len());
        let alike = order.chunk_by(|&a, &b| encodings[a].len() == encodings[b].len());

        let mut vectors = vec![Vec::new(); texts.len()];
        for batch in alike.flat_map(|texts| texts.chunks(BATCH)) {
            let ids: Vec<_> =
                batch.iter().map(|&text| encodings[text].get_ids().to_vec()).collect();
            let ids = Tensor::new(ids, &Device::Cpu)?;
            let means = self.model.forward(&ids, &ids.zeros_like()?, None)?.mean(1)?;
            let units = means.broadcast_div(&means.sqr()?.sum_keepdim(1)?.sqrt()?)?;
            for (&text, vector) in batch.iter().zip(units.to_vec2()?) {
                vectors[text] = vector;
            }
        }
        Ok(vectors)
    }
}
