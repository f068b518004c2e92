//! Agreement with Hugging Face's transformers, on its configurations and far into a prompt.
//!
//! Its answers are recorded in `tests/transformers`. To record them anew, set `NEARLORE_PYTHON` to
//! a Python that has torch and transformers 5.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use candle_core::{Device, safetensors};
use nearlore_model::{Control, Error, LanguageModel, Models, Request, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::reference::cosine;
use crate::support::{prompt, refusal, tiny};
use crate::{name, tokens};

/// A folder of published weights, whose attention is sharp enough for positions to matter.
struct Published(TempDir);

impl Published {
    fn new(architecture: &str, settings: Value) -> Self {
        let published = Self(tempfile::tempdir().unwrap());
        tiny::language_model(published.0.path(), architecture, tiny::CHATML);
        let file = published.0.path().join("model.safetensors");
        let mut tensors = safetensors::load(&file, &Device::Cpu).unwrap();
        let queries = if architecture == "qwen3" { "q_norm" } else { "q_proj" };
        for (_, tensor) in tensors.iter_mut().filter(|(name, _)| name.contains(queries)) {
            *tensor = (&*tensor * 3.0).unwrap();
        }
        safetensors::save(&tensors, file).unwrap();
        published.change(json!({ "max_position_embeddings": 4096, "vocab_size": 259 }));
        published.change(settings);
        published
    }

    fn change(&self, settings: Value) {
        let config = fs::read(self.0.path().join("config.json")).unwrap();
        let mut config: Value = serde_json::from_slice(&config).unwrap();
        config.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        self.write("config.json", config);
    }

    fn write(&self, file: &str, contents: impl ToString) {
        fs::write(self.0.path().join(file), contents.to_string()).unwrap();
    }

    fn models(&self) -> Models {
        Models::new(self.0.path().join("models")).offline(true).threads(1)
    }

    /// The logits after each piece.
    fn logits(&self, pieces: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let mut probe = self.models().probe(name(self.0.path()))?;
        pieces.iter().map(|piece| probe.read(piece).and_then(|()| probe.logits())).collect()
    }

    /// What transformers makes of it.
    fn recorded(&self, case: &str, pieces: &[&[u32]]) -> Value {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/transformers");
        let file = folder.join(format!("{case}.json"));
        if let Some(python) = std::env::var_os("NEARLORE_PYTHON") {
            self.write("tokens.json", json!(pieces));
            let status = (Command::new(python).arg(folder.join("logits.py")).arg(self.0.path()))
                .stdin(File::open(self.0.path().join("tokens.json")).unwrap())
                .stdout(File::create(&file).unwrap())
                .status();
            assert!(status.unwrap().success());
        }
        serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
    }
}

/// Checks a model whose `settings` are in transformers 4's form, and then in transformers 5's.
fn check(case: &str, architecture: &str, settings: Value) {
    let (published, tokens) = (Published::new(architecture, settings), tokens(2600));
    let pieces = [&tokens[..300], &tokens[300..2100], &tokens[2100..2599], &tokens[2599..]];
    let recorded = published.recorded(case, &pieces);
    let expected: Vec<Vec<f32>> = serde_json::from_value(recorded["logits"].clone()).unwrap();
    let likeness = |found: &[Vec<f32>]| -> Vec<f32> {
        found.iter().zip(&expected).map(|(found, expected)| cosine(found, expected)).collect()
    };
    let found = published.logits(&pieces).unwrap();
    assert!(likeness(&found).iter().all(|&cosine| cosine > 0.995), "{:?}", likeness(&found));

    assert!(recorded["config"]["rope_theta"].is_null());
    published.write("config.json", &recorded["config"]);
    assert_eq!(published.logits(&pieces[..1]).unwrap(), found[..1]);

    // The comparison would notice other positions.
    published.change(json!({ "rope_parameters": {} }));
    assert!(likeness(&published.logits(&pieces[..1]).unwrap())[0] < 0.95);
}

#[test]
fn qwen_3_agrees_past_2048_tokens() {
    let settings = json!({ "rope_theta": 1e6, "rope_scaling": null, "bos_token_id": null });
    check("qwen3", "qwen3", settings);
}

#[test]
fn llama_3s_stretched_positions_agree() {
    let scaling = json!({
        "rope_type": "llama3", "factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
        "original_max_position_embeddings": 512,
    });
    check("llama3", "llama", json!({ "rope_scaling": scaling, "eos_token_id": [257, 258] }));
}

#[test]
fn linearly_stretched_positions_agree() {
    check("linear", "llama", json!({ "rope_scaling": { "type": "linear", "factor": 4.0 } }));
}

#[test]
fn settings_that_the_engine_would_ignore_are_refused_by_name() {
    for (settings, words) in [
        (json!({ "rope_parameters": { "rope_type": "yarn", "factor": 4.0 } }), "\"yarn\""),
        (json!({ "rope_scaling": { "type": "dynamic", "factor": 2.0 } }), "\"dynamic\""),
        (json!({ "rope_parameters": { "rope_type": "llama3", "factor": 8.0 } }), "bad factor"),
        (json!({ "rope_parameters": { "rope_type": "linear", "factor": 0.0 } }), "bad factor"),
        (json!({ "rope_parameters": { "partial_rotary_factor": 0.5 } }), "partial rotary"),
        (json!({ "partial_rotary_factor": 0.25 }), "partial rotary"),
        (json!({ "use_sliding_window": true }), "sliding window"),
        (json!({ "hidden_act": "gelu" }), "SiLU"),
        (json!({ "head_dim": u32::MAX }), "heads of"),
    ] {
        refusal(Published::new("qwen3", settings).logits(&[]), words);
    }
}

#[test]
fn a_chat_template_counts_wherever_it_is_saved() {
    let template = "{{ '<|im_start|>system\nBe brief.<|im_end|>' }}";
    let state = |file: &str, contents: String| {
        let published = Published::new("llama", json!({}));
        published.write(file, contents);
        let model = published.models().language_model(name(published.0.path())).unwrap();
        model.hidden_state(&prompt("ann", "hi"), &Control::default()).unwrap()
    };
    let older = state("tokenizer_config.json", json!({ "chat_template": template }).to_string());
    assert_eq!(state("chat_template.jinja", template.into()), older);
    assert_ne!(state("chat_template.jinja", String::new()), older);
}

#[test]
fn qwen_3_stays_within_the_lowest_cap_that_admits_a_long_prompt() {
    let published = Published::new("qwen3", json!({}));
    let file = published.models().pull(name(published.0.path())).unwrap();
    let prompt = prompt("ann", &"x".repeat(2600));
    for is_scoring in [false, true] {
        let call = |model: &dyn LanguageModel| match is_scoring {
            true => model.score(&prompt, &[" yes"; 20], &Control::default()).map(drop),
            false => {
                model.generate(&Request::new(prompt.clone(), 4), &Control::default()).map(drop)
            }
        };
        let mut cap = 0;
        let heap = loop {
            let mut result = Ok(());
            // It counts this thread, which is the only one that the model has.
            let heap = allocation_counter::measure(|| {
                let model = published.models().memory_cap(cap).language_model(name(&file));
                result = model.and_then(|model| call(&*model));
            });
            match result {
                Err(Error::OverMemoryCap { needed, .. }) => cap = needed,
                result => break result.map(|()| heap.bytes_max).unwrap(),
            }
        };
        let held = heap + fs::metadata(&file).unwrap().len();
        assert!(cap / 2 < held && held <= cap, "{held} under a cap of {cap}");
    }
}
