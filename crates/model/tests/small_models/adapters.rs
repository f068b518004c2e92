//! An adapter acts as if it were merged into the weights, and only on the prompts that carry it.

use std::fs;
use std::io::Cursor;

use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use nearlore_model::{
    Adapter, Control, Error, InstructionSet, LanguageModel, Models, Prompt, Request, Scope,
};
use sha2::{Digest, Sha256};

use crate::support::reference::{self, cosine};
use crate::support::tiny::{self, WIDTH};
use crate::support::{prompt, refusal};
use crate::{Fixture, tokens};

/// Each matrix of a layer, with its rows and columns.
const MATRICES: [(&str, usize, usize); 7] = [
    ("attn_q", WIDTH, WIDTH),
    ("attn_k", WIDTH / 2, WIDTH),
    ("attn_v", WIDTH / 2, WIDTH),
    ("attn_output", WIDTH, WIDTH),
    ("ffn_gate", 2 * WIDTH, WIDTH),
    ("ffn_up", 2 * WIDTH, WIDTH),
    ("ffn_down", WIDTH, 2 * WIDTH),
];

/// An adapter's file before it is written. A later setting replaces an earlier one.
struct Lora {
    settings: Vec<(&'static str, Value)>,
    tensors: Vec<(String, Tensor)>,
    dtype: GgmlDType,
}

impl Lora {
    /// `rank` takes a layer and an index into [`MATRICES`], and gives 0 for no update.
    fn new(seed: u32, rank: impl Fn(usize, usize) -> usize) -> Self {
        let mut tensors = Vec::new();
        for layer in 0..2 {
            for (index, (matrix, rows, columns)) in MATRICES.into_iter().enumerate() {
                let rank @ 1.. = rank(layer, index) else { continue };
                for (side, shape) in [("a", [rank, columns]), ("b", [rows, rank])] {
                    let factor = tiny::random(100 * seed + tensors.len() as u32, &shape, 0.12);
                    tensors.push((format!("blk.{layer}.{matrix}.weight.lora_{side}"), factor));
                }
            }
        }
        let settings = vec![
            ("general.architecture", text("llama")),
            ("general.type", text("adapter")),
            ("general.tags", Value::Array(vec![text("peft"), text("lora")])),
            ("adapter.type", text("lora")),
            ("adapter.lora.alpha", Value::F32(16.0)),
        ];
        Self { settings, tensors, dtype: GgmlDType::F16 }
    }

    fn whole(seed: u32) -> Self {
        Self::new(seed, |_, _| 8)
    }

    fn with(mut self, key: &'static str, value: Value) -> Self {
        self.settings.push((key, value));
        self
    }

    fn bytes(&self) -> Vec<u8> {
        let quantize = |(_, tensor): &(_, Tensor)| QTensor::quantize(tensor, self.dtype).unwrap();
        let stored: Vec<_> = self.tensors.iter().map(quantize).collect();
        let tensors: Vec<_> = self.tensors.iter().map(|(name, _)| &**name).zip(&stored).collect();
        let settings: Vec<_> = self.settings.iter().map(|(key, value)| (*key, value)).collect();
        let mut out = Cursor::new(Vec::new());
        gguf_file::write(&mut out, &settings, &tensors).unwrap();
        out.into_inner()
    }

    fn adapter(&self) -> Adapter {
        Adapter::from_bytes(self.bytes()).unwrap()
    }

    /// Adds each update to its matrix at full precision. `scale` takes the rank.
    fn merge_into(&self, weights: &mut [(String, QTensor)], scale: fn(f64) -> f64) {
        for [(name, a), (_, b)] in self.tensors.as_chunks().0 {
            let name = name.strip_suffix(".lora_a").unwrap();
            let (_, weight) = weights.iter_mut().find(|(own, _)| own == name).unwrap();
            let update = b.matmul(a).unwrap() * scale(a.dims()[0] as f64);
            let merged = weight.dequantize(&Device::Cpu).unwrap() + update;
            *weight = QTensor::quantize(&merged.unwrap(), GgmlDType::F32).unwrap();
        }
    }
}

fn text(text: &str) -> Value {
    Value::String(text.into())
}

fn logits(models: &Models, file: &str, lora: &Lora, tokens: &[u32], step: usize) -> Vec<f32> {
    let mut probe = models.probe(file).unwrap();
    probe.adapt(Some(&lora.adapter())).unwrap();
    tokens.chunks(step).for_each(|tokens| probe.read(tokens).unwrap());
    probe.logits().unwrap()
}

fn cached_tokens(model: &dyn LanguageModel, prompt: Prompt) -> Result<usize, Error> {
    Ok(model.generate(&Request::new(prompt, 0), &Control::default())?.cached_tokens)
}

#[test]
fn logits_match_candles_with_the_updates_merged_into_the_weights() {
    let (fixture, tokens) = (Fixture::llama(), tokens(21));
    let plain = reference::logits(&fixture.file, &tokens);
    let check = |case: &str, lora: Lora, scale| {
        let merged = fixture.edited(|_, weights| lora.merge_into(weights, scale));
        let expected = reference::logits(&merged, &tokens);
        let found = logits(&fixture.models, fixture.name(), &lora, &tokens, 21);
        let (likeness, unadapted) = (cosine(&found, &expected), cosine(&plain, &expected));
        assert!(likeness > 0.998 && unadapted < 0.99, "{case}: {likeness}, {unadapted}");
    };
    let usual: fn(f64) -> f64 = |rank| 16.0 / rank;
    check("every matrix", Lora::whole(1), usual);
    check("F32", Lora { dtype: GgmlDType::F32, ..Lora::whole(2) }, usual);
    check("the top layer", Lora::new(3, |layer, _| 8 * layer), usual);
    check("mixed ranks", Lora::new(4, |_, matrix| [5, 0, 33, 7, 0, 6, 16][matrix]), usual);
    for (only, (name, ..)) in MATRICES.into_iter().enumerate() {
        check(name, Lora::new(5, |_, matrix| 3 * usize::from(matrix == only)), usual);
    }
    check("no alpha", Lora::whole(6).with("adapter.lora.alpha", Value::F32(0.0)), |_| 1.0);
    let stabilized = (Lora::whole(7).with("adapter.lora.alpha", Value::F32(4.0)))
        .with("adapter.lora.use_rslora", Value::Bool(true));
    check("rank-stabilized", stabilized, |rank| 4.0 / rank.sqrt());
}

#[test]
fn adapted_logits_are_the_same_bits_on_any_processor_threads_and_batches() {
    let (fixture, tokens) = (Fixture::new("llama", tiny::CHATML, ":q4_0"), tokens(50));
    let lora = Lora::new(1, |layer, matrix| 3 + layer + matrix);
    let expected = logits(&fixture.models, fixture.name(), &lora, &tokens, 50);
    for (instructions, threads) in
        InstructionSet::available().into_iter().zip([1, 3].into_iter().cycle())
    {
        let models = fixture.models.clone().instructions(instructions).threads(threads);
        for step in [1, 37] {
            assert_eq!(logits(&models, fixture.name(), &lora, &tokens, step), expected);
        }
    }
}

#[test]
fn the_cache_keeps_plain_prompts_and_each_adapters_apart() {
    let fixture = Fixture::llama();
    let open = || fixture.models.language_model(fixture.name()).unwrap();
    let run = |model: &dyn LanguageModel, seed: Option<u32>| {
        let (mut prompt, control) = (prompt("ann", "the same words"), Control::default());
        // Read afresh each time, since equal bytes are the same adapter.
        prompt.adapter = seed.map(|seed| Lora::whole(seed).adapter());
        let reply = model.generate(&Request::new(prompt.clone(), 3), &control).unwrap();
        let scores = model.score(&prompt, &[" yes", " no"], &control).unwrap();
        let state = model.hidden_state(&prompt, &control).unwrap();
        (reply.cached_tokens > 0, (reply.text, reply.confidence, scores, state))
    };
    let seeds = [None, Some(1), Some(2)];
    let alone = seeds.map(|seed| run(&*open(), seed).1);
    assert!(alone[0] != alone[1] && alone[1] != alone[2]);

    let model = open();
    for (forget, cached) in [(false, false), (false, true), (true, false)] {
        if forget {
            model.forget(&Scope::new("ann"));
        }
        for (seed, expected) in seeds.into_iter().zip(&alone) {
            assert_eq!(run(&*model, seed), (cached, expected.clone()));
        }
    }
}

#[test]
fn a_stream_of_adapted_prompts_keeps_its_last_few_whole_and_only_the_starts_of_some_more() {
    let (fixture, adapter) = (Fixture::llama(), Lora::whole(1).adapter());
    let model = fixture.models.language_model(fixture.name()).unwrap();
    // The template has 6 tokens before the text and 13 after it.
    let message = |first: char| prompt("ann", &format!("{first}{}", "x".repeat(40)));
    let cached = |prompt| cached_tokens(&*model, prompt).unwrap();
    let adapted = |first| cached(message(first).adapter(adapter.clone()));
    assert_eq!(cached(message('A')), 0);
    assert!(('A'..='z').all(|first| adapted(first) <= 6));
    assert_eq!((['z', 'w', 'v', 'A'].map(adapted), cached(message('A'))), ([60, 60, 32, 6], 60));
}

#[test]
fn a_batch_answers_each_request_with_its_own_adapter() {
    let (fixture, control) = (Fixture::llama(), Control::default());
    let open = || fixture.models.language_model(fixture.name()).unwrap();
    let requests = [Some(1), Some(1), None, Some(2), Some(1)].map(|seed| {
        let mut prompt = prompt("ann", "the same words");
        prompt.adapter = seed.map(|seed| Lora::whole(seed).adapter());
        Request::new(prompt, 4)
    });
    let replies = open().generate_batch(&requests, &control).unwrap();
    for (request, reply) in requests.iter().zip(&replies) {
        assert_eq!(reply.confidence, open().generate(request, &control).unwrap().confidence);
    }
    assert_ne!(replies[1].confidence, replies[2].confidence);
}

#[test]
fn an_adapter_is_known_by_its_bytes() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), Lora::whole(1).bytes());
    let path = folder.path().join("adapter.gguf");
    refusal(Adapter::open(&path), "cannot access");
    fs::write(&path, &bytes[..100]).unwrap();
    refusal(Adapter::open(&path), "adapter.gguf: it is cut short");

    fs::write(&path, &bytes).unwrap();
    let adapter = Adapter::open(&path).unwrap();
    let digest = u64::from_be_bytes(Sha256::digest(&bytes)[..8].try_into().unwrap());
    assert_eq!(adapter.id(), format!("{digest:016x}"));
    assert_eq!(adapter, Adapter::from_static(bytes.leak()).unwrap());
    assert_ne!(adapter, Lora::whole(2).adapter());
}

#[test]
fn a_file_that_is_not_a_whole_adapter_is_refused_on_reading() {
    let refuse = |lora: Lora, words| refusal(Adapter::from_bytes(lora.bytes()), words);
    for (key, value, words) in [
        ("general.type", text("model"), "not a LoRA adapter"),
        ("adapter.type", text("control_vector"), "not a LoRA adapter"),
        ("general.alignment", Value::U32(0), "general.alignment"),
        ("adapter.lora.alpha", Value::F32(f32::NAN), "adapter.lora.alpha"),
        ("adapter.alora.invocation_tokens", Value::Array(vec![Value::U32(1)]), "activated"),
    ] {
        refuse(Lora::whole(1).with(key, value), words);
    }
    let ones = |shape: &[usize]| Tensor::full(1_f32, shape, &Device::Cpu).unwrap();
    let first = "blk.0.attn_q.weight.lora_a";
    for (name, tensor, words) in [
        ("token_embd.weight.lora_a", ones(&[8, WIDTH]), "\"token_embd.weight.lora_a\""),
        ("blk.0.attn_k.weight.lora_a", ones(&[8, WIDTH]), "twice"),
        ("blk.7.attn_q.weight.lora_a", ones(&[8, WIDTH]), "needs a lora_a and a lora_b"),
        (first, ones(&[4, WIDTH]), "the same rank"),
        (first, ones(&[WIDTH]), "not a matrix"),
        (first, (ones(&[8, WIDTH]) * f64::NAN).unwrap(), "not a number"),
    ] {
        let mut lora = Lora::whole(1);
        lora.tensors[0] = (name.into(), tensor);
        refuse(lora, words);
    }
    refuse(Lora::new(1, |_, _| 0), "updates no matrix");
    refuse(Lora { dtype: GgmlDType::Q8_0, ..Lora::new(1, |_, _| 32) }, "neither F16 nor F32");

    let whole = Lora::whole(1).bytes();
    for len in (4..3000).step_by(7).chain([whole.len() / 2, whole.len() - 1]) {
        refusal(Adapter::from_bytes(whole[..len].into()), "cut short");
    }
    refusal(Adapter::from_static(b"<html>Not found</html>"), "not a GGUF file");
    refusal(Adapter::open(&Fixture::llama().file), "not a LoRA adapter");
}

#[test]
fn a_damaged_header_gives_an_error_or_an_adapter_that_runs() {
    let fixture = Fixture::llama();
    let model = fixture.models.language_model(fixture.name()).unwrap();
    let whole = Lora::new(1, |layer, matrix| 2 * usize::from(layer == matrix)).bytes();
    let is_refused = |&at: &usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= [0xff, 0x01, 0x40][at % 3];
        let adapter = Adapter::from_bytes(bytes);
        adapter.and_then(|own| cached_tokens(&*model, prompt("ann", "").adapter(own))).is_err()
    };
    assert!((0..500).filter(is_refused).count() > 300);
}

#[test]
fn a_model_refuses_an_adapter_that_it_cannot_apply_and_carries_on() {
    let fixture = Fixture::llama();
    let model = fixture.models.language_model(fixture.name()).unwrap();
    let ask = |model: &dyn LanguageModel, lora: &Lora| {
        cached_tokens(model, prompt("ann", "hi").adapter(lora.adapter()))
    };
    let moved = |to: &str| {
        let mut lora = Lora::new(1, |layer, matrix| 8 * usize::from(layer + matrix == 0));
        lora.tensors.iter_mut().for_each(|(name, _)| *name = name.replace("0.attn_q", to));
        lora
    };
    for (lora, words) in [
        (Lora::whole(1).with("general.architecture", text("qwen3")), "\"qwen3\""),
        (moved("2.attn_q"), "blk.2 of a model of 2 layers"),
        (moved("0.attn_k"), "blk.0.attn_k is [256, 256], not [128, 256]"),
        (moved("1.ffn_down"), "blk.1.ffn_down is [256, 256], not [256, 512]"),
    ] {
        assert!(matches!(refusal(ask(&*model, &lora), words), Error::BadAdapter(_)));
    }
    assert!(ask(&*model, &Lora::whole(1)).is_ok());
    assert_eq!(model.reader_adapter(), None);

    let capped = |bytes| fixture.models.clone().memory_cap(bytes).language_model(fixture.name());
    let Err(Error::OverMemoryCap { needed, .. }) = capped(0) else { panic!("no model is free") };
    let model = capped(needed + 100 * 1024).unwrap();
    refusal(ask(&*model, &Lora::whole(1)), "memory cap");
    assert!(cached_tokens(&*model, prompt("ann", "hi")).is_ok());

    let qwen = Fixture::new("qwen3", tiny::CHATML, "");
    let model = qwen.models.language_model(qwen.name()).unwrap();
    refusal(ask(&*model, &Lora::whole(1)), "adapters need a Llama model");
}
