//! Bad files and impossible requests get a message, never a crash or a silent cut.

use std::fs;

use candle_core::quantized::gguf_file::Value;
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use nearlore_model::{Control, Error, Grammar, Request, Stop};

use crate::support::{prompt, refusal, tiny};
use crate::{Fixture, name};

#[test]
fn a_file_cut_anywhere_is_refused_on_opening() {
    let fixture = Fixture::llama();
    let (whole, path) = (fs::read(&fixture.file).unwrap(), fixture.folder.path().join("cut.gguf"));
    for len in (4..9000).step_by(211).chain([whole.len() / 2, whole.len() - 40]) {
        fs::write(&path, &whole[..len]).unwrap();
        refusal(fixture.models.language_model(name(&path)), "cut short");
    }
    for foreign in ["", "GG", "<html>Not found</html>"] {
        fs::write(&path, foreign).unwrap();
        refusal(fixture.models.language_model(name(&path)), "not a GGUF file");
    }
    refusal(fixture.models.language_model("smollm3"), "the known names are smollm2-360m");
    refusal(fixture.models.embedder(fixture.name()), "not an embedder");
}

#[test]
fn a_damaged_header_gives_an_error_or_a_model_that_runs() {
    let fixture = Fixture::llama();
    let (whole, path) =
        (fs::read(&fixture.file).unwrap(), fixture.folder.path().join("damaged.gguf"));
    let mut refused = 0;
    for at in (0..7000).step_by(29) {
        // Without its checksum, as another program would write it, only the header's checks are left.
        let mut bytes = whole[..whole.len() - 12].to_vec();
        bytes[at] ^= [0xff, 0x01, 0x40][at % 3];
        fs::write(&path, bytes).unwrap();
        let model = fixture.models.language_model(name(&path));
        let request = Request::new(prompt("ann", ""), 1);
        refused += usize::from(
            model.and_then(|model| model.generate(&request, &Control::default())).is_err(),
        );
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn a_model_of_another_kind_is_refused_by_name() {
    let fixture = Fixture::llama();
    let text = |text: &str| Value::String(text.into());
    for (key, value, words) in [
        ("general.architecture", text("mamba"), "\"mamba\""),
        ("general.alignment", Value::U32(0), "header"),
        ("tokenizer.ggml.model", text("llama"), "byte-level BPE"),
        ("tokenizer.ggml.pre", text("tekken"), "\"tekken\""),
        ("tokenizer.ggml.tokens", Value::Array(vec![text("a")]), "differ in number"),
        ("llama.rope.scaling.type", text("yarn"), "scaled rotary"),
        ("llama.attention.head_count", Value::U32(0), "head_count"),
        ("llama.attention.key_length", Value::U32(80), "multiples of 32"),
        ("llama.block_count", Value::U32(3), "no tensor blk.2"),
        ("llama.feed_forward_length", Value::U32(64), "not [64, 256]"),
    ] {
        let file = fixture.edited(|settings, _| settings.push((key.into(), value)));
        refusal(fixture.models.probe(name(&file)), words);
    }
    let base_model = Fixture::new("llama", &["<|endoftext|>"], "");
    refusal(base_model.models.language_model(base_model.name()), "not a chat model");
}

#[test]
fn weights_that_are_not_numbers_are_reported() {
    let fixture = Fixture::llama();
    for broken in ["blk.0.ffn_norm.weight", "output_norm.weight"] {
        let nan = Tensor::full(f32::NAN, tiny::WIDTH, &Device::Cpu).unwrap();
        let file = fixture.edited(|_, tensors| {
            tensors.push((broken.into(), QTensor::quantize(&nan, GgmlDType::F32).unwrap()))
        });
        let (model, control) =
            (fixture.models.language_model(name(&file)).unwrap(), Control::default());
        refusal(model.score(&prompt("ann", "hi"), &["a"], &control), "damaged");
        refusal(model.generate(&Request::new(prompt("ann", "hi"), 1), &control), "damaged");
    }
}

#[test]
fn the_context_is_used_to_its_last_token_and_no_further() {
    let fixture = Fixture::llama();
    let (model, control) =
        (fixture.models.language_model(fixture.name()).unwrap(), Control::default());
    // The template adds 19 tokens, which leaves 2.
    let nearly_full = prompt("ann", &"x".repeat(tiny::CONTEXT - 21));
    let write = |count| {
        let request =
            Request::new(nearly_full.clone(), count).grammar(Grammar::Regex("[x-z]{9}".into()));
        model.generate(&request, &control)
    };
    assert_eq!(write(2).map(|reply| (reply.text.len(), reply.stop)).unwrap(), (2, Stop::MaxTokens));
    assert!(matches!(write(3), Err(Error::TooLong { tokens: 513, context: 512 })));
    refusal(write(usize::MAX), "shorten it");
    assert!(model.score(&nearly_full, &["xy"], &control).is_ok());
    refusal(model.score(&nearly_full, &["x", "xyz"], &control), "needs 513 tokens");
}

#[test]
fn the_memory_cap_covers_loading_requests_and_the_cache() {
    let fixture = Fixture::llama();
    let capped = |bytes| fixture.models.clone().memory_cap(bytes).language_model(fixture.name());
    let Error::OverMemoryCap { needed, .. } = refusal(capped(1000), "raise the cap") else {
        panic!("the cap is the cause");
    };
    assert!(needed > fs::metadata(&fixture.file).unwrap().len());

    // A token takes 1.4 KB here, so there is room for one of these prompts and not for two.
    let model = capped(needed + 275 * 1024).unwrap();
    let ask = |user, len| {
        model.generate(&Request::new(prompt(user, &"x".repeat(len)), 1), &Control::default())
    };
    refusal(ask("ann", 300), "memory cap");
    let cached = ["ann", "ann", "bob", "ann"].map(|user| ask(user, 120).unwrap().cached_tokens > 0);
    assert_eq!(cached, [false, true, false, false]);
}
