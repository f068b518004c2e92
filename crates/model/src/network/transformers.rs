//! candle-transformers' model code, for accelerators.
//!
//! It copies the weights, cannot cut a sequence back, scores a token at a time and runs on
//! candle's own threads.

use std::collections::HashSet;
use std::io::Cursor;
use std::sync::Arc;
use std::time::{Duration, Instant};

use candle_core::quantized::gguf_file::Content;
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::{quantized_llama, quantized_qwen3};

use super::{Footprint, Network, Sequence, Settings};
use crate::gguf::Gguf;
use crate::{Adapter, Control, Error, Result};

/// A pass cannot be stopped, so passes are sized to take about this long.
const PASS_TIME: Duration = Duration::from_millis(80);

pub(crate) struct Candle {
    /// The model before it has read anything.
    blank: Model,
    device: Device,
    per_token: u64,
}

/// Weights and a key-value cache. Clones share the weights.
#[derive(Clone)]
enum Model {
    Llama(quantized_llama::ModelWeights),
    Qwen3(quantized_qwen3::ModelWeights),
}

#[derive(Clone, Default)]
pub(crate) struct CandleSequence {
    tokens: Vec<u32>,
    state: Option<Arc<State>>,
}

struct State {
    model: Model,
    logits: Vec<f32>,
    bytes: u64,
    /// On the processor, candle's Qwen 3 keeps tokens read singly in a cache that a longer pass
    /// never looks at. So after one single token, all must be.
    one_at_a_time: bool,
}

impl Candle {
    /// The accelerator that this build supports and this machine has, if any.
    pub fn accelerator() -> Option<Device> {
        let metal = cfg!(feature = "metal").then(|| Device::new_metal(0).ok());
        let cuda = || cfg!(feature = "cuda").then(|| Device::new_cuda(0).ok());
        metal.flatten().or_else(|| cuda().flatten())
    }
}

impl Network for Candle {
    type Sequence = CandleSequence;

    const TAKES_ADAPTERS: bool = false;

    fn footprint(file: &Gguf) -> Result<Footprint> {
        let width = file.count("embedding_length", 1 << 16)?;
        let heads = file.count("attention.head_count", 1024)?;
        let head_width = file.count_or("attention.key_length", 1024, width / heads)?;
        let keys = file.count("attention.head_count_kv", heads)? * head_width;
        let table = file.rows("token_embd.weight").unwrap_or(0) * width * size_of::<f32>();
        let longest = match file.architecture()? {
            "llama" => quantized_llama::MAX_SEQ_LEN,
            _ => usize::MAX,
        };
        Ok(Footprint {
            context: file.count("context_length", 1 << 20)?.min(longest),
            fixed: (file.bytes().len() + table) as u64,
            per_token: (2 * keys * file.count("block_count", 1024)? * size_of::<f32>()) as u64,
        })
    }

    fn load(file: &Gguf, _settings: Settings, _control: &Control) -> Result<Self> {
        let device = Self::accelerator().unwrap_or(Device::Cpu);
        let (architecture, reader) = (file.architecture()?, &mut Cursor::new(file.bytes()));
        let blank =
            Content::read(reader).and_then(|content| match architecture {
                "llama" => quantized_llama::ModelWeights::from_gguf(content, reader, &device)
                    .map(Model::Llama),
                _ => quantized_qwen3::ModelWeights::from_gguf(content, reader, &device)
                    .map(Model::Qwen3),
            });
        let blank = blank.map_err(|error| file.bad(error))?;
        Ok(Self { blank, device, per_token: Self::footprint(file)?.per_token })
    }

    fn adapt(&mut self, adapter: Option<&Adapter>) -> Result<()> {
        match adapter {
            Some(_) => Err(Error::Request("adapters need a Llama model on the processor".into())),
            None => Ok(()),
        }
    }

    fn read(
        &mut self,
        sequence: &mut CandleSequence,
        mut tokens: &[u32],
        control: &Control,
    ) -> Result<()> {
        let mut step = 2;
        while !tokens.is_empty() {
            control.check()?;
            if sequence.state.as_ref().is_some_and(|state| state.one_at_a_time) {
                step = 1;
            }
            let (now, started) = (&tokens[..step.min(tokens.len())], Instant::now());
            let mut model = match sequence.state.take().map(Arc::try_unwrap) {
                Some(Ok(state)) => state.model,
                Some(Err(shared)) => shared.model.clone(),
                None => self.blank.clone(),
            };
            let logits = model.forward(now, sequence.tokens.len(), &self.device);
            let logits = logits.inspect_err(|_| sequence.tokens.clear()).map_err(failed)?;
            sequence.tokens.extend(now);
            let bytes = sequence.tokens.len() as u64 * self.per_token;
            let one_at_a_time = now.len() == 1 && self.device.is_cpu();
            sequence.state = Some(Arc::new(State { model, logits, bytes, one_at_a_time }));
            tokens = &tokens[now.len()..];
            let fits = PASS_TIME.div_duration_f32(started.elapsed()) * now.len() as f32;
            step = (fits as usize).clamp(2, 4 * now.len());
        }
        Ok(())
    }

    fn logits(&mut self, sequence: &CandleSequence, _wanted: Option<&[u32]>) -> Result<Vec<f32>> {
        Ok(sequence.state.as_ref().expect("the sequence is ready").logits.clone())
    }

    fn score(
        &mut self,
        sequence: &CandleSequence,
        continuations: &[Vec<u32>],
        control: &Control,
    ) -> Result<Vec<f32>> {
        let score = |tokens: &Vec<u32>| {
            let (mut fork, mut total) = (sequence.clone(), 0.0);
            for (index, &token) in tokens.iter().enumerate() {
                self.read(&mut fork, &tokens[index.saturating_sub(1)..index], control)?;
                let logits = self.logits(&fork, None)?;
                let top = logits.iter().copied().fold(f32::MIN, f32::max);
                let sum: f32 = logits.iter().map(|logit| (logit - top).exp()).sum();
                total +=
                    logits.get(token as usize).map_or(f32::NAN, |logit| logit - top - sum.ln());
            }
            Ok(total)
        };
        continuations.iter().map(score).collect()
    }

    fn hidden_state(&mut self, _sequence: &CandleSequence) -> Result<Vec<f32>> {
        Err(Error::Request("hidden states need a Llama model on the processor".into()))
    }
}

impl Model {
    fn forward(
        &mut self,
        tokens: &[u32],
        position: usize,
        device: &Device,
    ) -> candle_core::Result<Vec<f32>> {
        let input = Tensor::new(tokens, device)?.unsqueeze(0)?;
        let logits = match self {
            Self::Llama(model) => model.forward(&input, position),
            Self::Qwen3(model) => model.forward(&input, position),
        };
        logits?.flatten_all()?.to_dtype(DType::F32)?.to_vec1()
    }
}

impl Sequence for CandleSequence {
    fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    fn is_ready(&self) -> bool {
        self.state.is_some()
    }

    fn cut(&mut self, len: usize) {
        if len < self.tokens.len() {
            *self = Self::default();
        }
    }

    fn bytes(&self, counted: &mut HashSet<usize>) -> u64 {
        let new = self.state.as_ref().filter(|state| counted.insert(Arc::as_ptr(state).addr()));
        new.map_or(0, |state| state.bytes)
    }
}

fn failed(error: candle_core::Error) -> Error {
    Error::Failed(error.to_string().lines().next().unwrap_or_default().into())
}
