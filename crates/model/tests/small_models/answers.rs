//! The forward pass is right, and the same however it is run.

use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use nearlore_model::{Control, Error, Grammar, InstructionSet, Models, Request, Stop};
use sha2::{Digest, Sha256};

use crate::support::reference::{self, cosine, log_probability};
use crate::support::{prompt, tiny};
use crate::{Fixture, name, tokens};

fn logits(models: &Models, file: &str, tokens: &[u32], step: usize) -> Vec<f32> {
    let mut probe = models.probe(file).unwrap();
    tokens.chunks(step).for_each(|tokens| probe.read(tokens).unwrap());
    probe.logits().unwrap()
}

#[test]
fn logits_match_candles_for_every_common_quantization() {
    use GgmlDType::*;
    let (fixture, tokens) = (Fixture::llama(), tokens(21));
    for dtype in [Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q2K, Q3K, Q4K, Q5K, Q6K, F16, F32] {
        let file = fixture.quantized(dtype);
        let ours = logits(&fixture.models, name(&file), &tokens, 21);
        let likeness = cosine(&ours, &reference::logits(&file, &tokens));
        assert!(likeness > 0.998, "{dtype:?}: {likeness}");
    }
}

#[test]
fn k_quants_and_q5_0_take_no_more_memory_than_their_files() {
    use GgmlDType::*;
    let fixture = Fixture::llama();
    let overhead = |dtype| {
        let file = fixture.quantized(dtype);
        match fixture.models.clone().memory_cap(0).language_model(name(&file)) {
            Err(Error::OverMemoryCap { needed, .. }) => needed - file.metadata().unwrap().len(),
            _ => panic!("no model is free"),
        }
    };
    for dtype in [Q5_0, Q4K, Q5K, Q6K] {
        assert!(overhead(dtype) <= overhead(Q8_0), "{dtype:?}");
    }
}

#[test]
fn logits_are_the_same_bits_on_any_processor_threads_and_batches() {
    let tokens = tokens(230);
    for (suffix, pinned) in [("", "[00, fe, a7, 6b]"), (":q4_0", "[01, 57, 89, 55]")] {
        let fixture = Fixture::new("llama", tiny::CHATML, suffix);
        let expected = logits(&fixture.models, fixture.name(), &tokens, 230);
        for (instructions, threads) in
            InstructionSet::available().into_iter().zip([1, 3].into_iter().cycle())
        {
            let models = fixture.models.clone().instructions(instructions).threads(threads);
            for step in [1, 37] {
                assert_eq!(logits(&models, fixture.name(), &tokens, step), expected);
            }
        }
        // Pinned on x86-64; `.ci/arm` meets the same figure on aarch64.
        let digest =
            Sha256::digest(Vec::from_iter(expected.iter().flat_map(|logit| logit.to_le_bytes())));
        assert_eq!(format!("{:02x?}", &digest[..4]), pinned);
    }
}

#[test]
fn scoring_side_by_side_equals_reading_each_continuation_alone() {
    let fixture = Fixture::llama();
    let mut probe = fixture.models.probe(fixture.name()).unwrap();
    // More forks than one pass takes, one longer than a batch, and some too short to be read.
    let lengths = (0..20).chain([210]);
    let continuations: Vec<_> =
        lengths.map(|len| tokens(2 * len).split_off(len as usize)).collect();
    probe.read(&tokens(19)).unwrap();
    let scores = probe.score(&continuations).unwrap();

    for (continuation, score) in continuations.iter().zip(scores) {
        probe.clear();
        probe.read(&tokens(19)).unwrap();
        let mut expected = 0.0;
        for &token in continuation {
            expected += log_probability(&probe.logits().unwrap(), token);
            probe.read(&[token]).unwrap();
        }
        assert!((score - expected).abs() < 1e-3, "{score} and {expected}");
    }
}

#[test]
fn the_cache_changes_the_work_and_never_the_answer() {
    let fixture = Fixture::llama();
    let model = fixture.models.language_model(fixture.name()).unwrap();
    let control = Control::default();
    let shared = "a long start that the prompts share, across pages: ";
    // Extend, repeat, cut back, fork, and return to the first branch.
    for (index, end) in
        ["one", "one more", "one more", "o", "two", "one more"].into_iter().enumerate()
    {
        let run = |user: &str| {
            let prompt = prompt(user, "hello").answer_start(format!("{shared}{end}"));
            let reply = model.generate(&Request::new(prompt.clone(), 3), &control).unwrap();
            let scores = model.score(&prompt, &[" yes", " no"], &control).unwrap();
            (
                reply.cached_tokens,
                (reply.text, scores, model.hidden_state(&prompt, &control).unwrap()),
            )
        };
        let ((cached, warm), (none, cold)) = (run("regular"), run(&format!("newcomer {index}")));
        assert_eq!(warm, cold);
        assert_eq!((none, cached > shared.len()), (0, index > 0));
        assert_eq!(warm.2.len(), tiny::WIDTH);
    }
}

#[test]
fn confidence_is_each_tokens_share_of_those_that_the_grammar_allows() {
    let fixture = Fixture::llama();
    let model = fixture.models.language_model(fixture.name()).unwrap();
    let write = |request: Request| model.generate(&request, &Control::default()).unwrap();
    let under = |regex: &str, max_tokens| {
        Request::new(prompt("ann", "hi"), max_tokens).grammar(Grammar::Regex(regex.into()))
    };
    // The probabilities of some single tokens after `start`, scaled to add up to one.
    let shares = |start: &str, texts: &[&str]| {
        let prompt = prompt("ann", "hi").answer_start(start);
        let scores = model.score(&prompt, texts, &Control::default()).unwrap();
        let all: Vec<f32> = scores.iter().map(|score| score.log_probability.exp()).collect();
        Vec::from_iter(all.iter().map(|one| one / all.iter().sum::<f32>()))
    };

    // The three choices are in different bands of the output.
    let reply = write(under("é:[0Qz]ab", 9));
    let best = shares("é:", &["0", "Q", "z"]).into_iter().fold(0.0, f32::max);
    let chosen = reply.confidence[3].1;
    assert!((chosen - best).abs() < 1e-4 && chosen < 1.0, "{reply:?} and {best}");
    assert_eq!(reply.confidence[..4], [(0, 1.0), (0, 1.0), (2, 1.0), (3, chosen)]);
    assert_eq!(reply.confidence.last(), Some(&(6, 1.0)));

    // Where the reply may end or go on, the end is a choice like any other.
    let ended = ('c'..='z').map(|letter| write(under(&format!("-{letter}?"), 9)));
    let ended: Vec<_> = ended.filter(|reply| reply.text == "-").collect();
    assert!(!ended.is_empty());
    for reply in ended {
        assert!(matches!(reply.confidence[..], [(0, 1.0), (1, 0.5..1.0)]), "{reply:?}");
    }

    // Tokens that were cut from the text are left out.
    for request in [under("xy;z", 2), under("xy;z", 9).stop_at(";z")] {
        assert_eq!(write(request).confidence, [(0, 1.0), (1, 1.0)]);
    }
    let free = write(Request::new(prompt("ann", "hi"), 20));
    assert!(free.text.is_empty() || !free.confidence.is_empty());
    for (offset, probability) in free.confidence {
        assert!(free.text.is_char_boundary(offset) && 0.0 < probability && probability < 1.0);
    }
}

#[test]
fn qwen_3_reads_scores_and_writes_as_candle_does() {
    let markers = ["<|im_start|>", "<|im_end|>", "<think>", "</think>"];
    let (fixture, tokens) = (Fixture::new("qwen3", &markers, ""), tokens(30));
    let expected = reference::logits(&fixture.file, &tokens);
    let mut probe = fixture.models.probe(fixture.name()).unwrap();
    for part in [0..10, 10..11, 11..29] {
        probe.read(&tokens[part]).unwrap();
    }
    let before = probe.logits().unwrap();
    let pair = vec![tokens[29], 5];
    // Twice, since a fork that shared its cache with the prompt would spoil the second.
    for score in probe.score(&[pair.clone(), pair]).unwrap() {
        let sum = log_probability(&before, tokens[29]) + log_probability(&expected, 5);
        assert!((score - sum).abs() < 0.1, "{score} and {sum}");
    }
    probe.read(&tokens[29..]).unwrap();
    assert!(cosine(&probe.logits().unwrap(), &expected) > 0.999);

    let model = fixture.models.language_model(fixture.name()).unwrap();
    let control = Control::default();
    let scores = model.score(&prompt("ann", "hi"), &["ab"], &control).unwrap();
    assert_eq!(scores[0].tokens, 1);
    let request = Request::new(prompt("ann", "hi"), 9).grammar(Grammar::Regex("[0-9]{3}".into()));
    let reply = model.generate(&request, &control).unwrap();
    assert!(
        reply.text.len() == 3 && reply.stop == Stop::Finished && reply.cached_tokens > 0,
        "{reply:?}"
    );
    assert_eq!(model.hidden_state(&prompt("ann", "hi"), &control).unwrap().len(), tiny::WIDTH);
}

#[test]
fn each_chat_template_is_followed_token_for_token() {
    let llama_3 = ["<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"];
    let thinking = ["<|im_start|>", "<|im_end|>", "<think>", "</think>"];
    // A digit stands for the marker with that index.
    for (markers, template) in [
        (tiny::CHATML, "0user\nhi1\n0assistant\nso"),
        (&thinking[..], "0user\nhi1\n0assistant\n2\n\n3\n\nso"),
        (&llama_3[..], "01user2\n\nhi31assistant2\n\nso"),
    ] {
        let fixture = Fixture::new("llama", markers, "");
        let mut probe = fixture.models.probe(fixture.name()).unwrap();
        for character in template.chars() {
            let marker = character.to_digit(10).map(|index| vec![257 + index]);
            probe.read(&marker.unwrap_or(probe.tokenize(&character.to_string()).unwrap())).unwrap();
        }
        let expected = probe.score(&[probe.tokenize("x").unwrap()]).unwrap()[0];
        let model = fixture.models.language_model(fixture.name()).unwrap();
        let scores =
            model.score(&prompt("ann", "hi").answer_start("so"), &["x"], &Control::default());
        assert_eq!(scores.unwrap()[0].log_probability, expected, "{template:?}");
    }
}

#[test]
fn llama_3s_frequency_factors_slow_the_rotation() {
    use candle_core::quantized::gguf_file::Value;
    let (fixture, tokens) = (Fixture::llama(), tokens(40));
    // Dividing pair i by 100^(i/32) is the same as a base 100 times as large.
    let factors: Vec<f32> = (0..32).map(|pair| 100_f32.powf(pair as f32 / 32.0)).collect();
    let factors =
        QTensor::quantize(&Tensor::new(factors, &Device::Cpu).unwrap(), GgmlDType::F32).unwrap();
    let scaled = fixture.edited(|_, tensors| tensors.push(("rope_freqs.weight".into(), factors)));
    let rebased = fixture
        .edited(|settings, _| settings.push(("llama.rope.freq_base".into(), Value::F32(1e6))));

    let scaled = logits(&fixture.models, name(&scaled), &tokens, 40);
    assert!(cosine(&scaled, &reference::logits(&rebased, &tokens)) > 0.998);
    assert!(cosine(&scaled, &reference::logits(&fixture.file, &tokens)) < 0.99);
}
