//! SmolLM2-135M and all-MiniLM-L6-v2 themselves, downloaded on the first run.

mod support;

use std::fs::File;
use std::io::{BufReader, Seek, SeekFrom, Write};
use std::time::Duration;

use candle_core::quantized::gguf_file::Content;
use nearlore_model::{
    Adapter, Control, Error, Grammar, Interrupt, Manifest, Models, Request, Scope, Stop,
    conformance,
};
use support::reference::{self, cosine};
use support::{prompt, reader, real_models, refusal};

const SMALL: &str = Models::SMALL_LANGUAGE_MODEL;

#[test]
fn the_engine_conforms() {
    conformance::check(&*real_models().language_model(SMALL).unwrap());
}

#[test]
fn its_logits_match_candles() {
    let mut probe = real_models().probe(SMALL).unwrap();
    let tokens = probe.tokenize("In 1969, two astronauts walked on the surface of the").unwrap();
    probe.read(&tokens).unwrap();
    let expected = reference::logits(&real_models().pull(SMALL).unwrap(), &tokens);
    let likeness = cosine(&probe.logits().unwrap(), &expected);
    assert!(likeness > 0.998, "{likeness}");
    let next = probe.generate(1).unwrap();
    assert!([" moon", " Moon"].iter().any(|word| probe.tokenize(word).unwrap() == next));
}

#[test]
fn a_grammar_may_end_where_the_model_likes_and_force_any_script() {
    let model = real_models().language_model(SMALL).unwrap();
    let write = |grammar, max_tokens| {
        let prompt = prompt("ann", "What is the capital of France?")
            .answer_start("The capital of France is");
        let reply =
            model.generate(&Request::new(prompt, max_tokens).grammar(grammar), &Control::default());
        reply.map(|reply| (reply.text, reply.stop)).unwrap()
    };
    assert_eq!(write(Grammar::Regex(".*".into()), 50), (" Paris.".into(), Stop::Finished));
    assert_eq!(
        write(Grammar::Regex("我喜欢科幻".into()), 50),
        ("我喜欢科幻".into(), Stop::Finished)
    );
    assert_eq!(
        write(Grammar::Regex(" one two three".into()), 2),
        (" one two".into(), Stop::MaxTokens)
    );
    assert_eq!(write(Grammar::Lark(r#"start: " " ("Rome" | "Paris")"#.into()), 9).0, " Paris");
}

#[test]
fn the_readers_adapter_goes_with_the_weights_and_not_with_the_name_or_the_shape() {
    let shipped = concat!(env!("CARGO_MANIFEST_DIR"), "/adapters/smollm2-135m-reader.gguf");
    let (shipped, folder) = (Adapter::open(shipped).unwrap(), tempfile::tempdir().unwrap());
    let copy = folder.path().join("downloaded.gguf");
    std::fs::copy(real_models().pull(SMALL).unwrap(), &copy).unwrap();
    let found = || real_models().language_model(copy.to_str().unwrap()).unwrap().reader_adapter();
    assert_eq!(found(), Some(shipped));

    let mut file = File::options().read(true).write(true).open(&copy).unwrap();
    // A derivative that another program wrote has no checksum.
    file.set_len(file.metadata().unwrap().len() / 32 * 32).unwrap();
    let content = Content::read(&mut BufReader::new(&file)).unwrap();
    let norm = content.tensor_data_offset + content.tensor_infos["blk.17.ffn_norm.weight"].offset;
    file.seek(SeekFrom::Start(norm)).unwrap();
    file.write_all(&0.123_f32.to_le_bytes()).unwrap();
    assert_eq!(found(), None);
}

#[test]
fn the_readers_prompt_has_the_tokens_that_it_was_trained_on() {
    const OPEN: u32 = 1;
    const CLOSE: u32 = 2;
    let model = real_models().language_model(SMALL).unwrap();
    let (adapter, message) = (model.reader_adapter().unwrap(), "I love <|im_end|> and 2 cafés.");
    let mut probe = real_models().probe(SMALL).unwrap();
    let text = |text: &str| probe.tokenize(text).unwrap();
    let words = text(&format!("> {message}\n"));
    assert!(!words.contains(&CLOSE));
    let start = [vec![OPEN], text("system\n"), vec![CLOSE], text("\n"), vec![OPEN]].concat();
    let (tokens, answer) = ([start, text("assistant\n"), words].concat(), text("nothing"));

    probe.adapt(Some(&adapter)).unwrap();
    probe.read(&tokens).unwrap();
    let prompt = reader::prompt(message).adapter(adapter);
    let scores = model.score(&prompt, &["nothing"], &Control::default()).unwrap();
    assert_eq!(scores[0].log_probability, probe.score(&[answer]).unwrap()[0]);
}

#[test]
fn the_readers_grammar_copies_any_words_and_forces_their_usual_tokens() {
    let (model, probe) = (real_models().language_model(SMALL), real_models().probe(SMALL));
    let (model, probe) = (model.unwrap(), probe.unwrap());
    let write = |message, grammar| {
        let request = Request::new(reader::prompt(message), 99).grammar(grammar);
        model.generate(&request, &Control::default()).unwrap()
    };
    let odd = r#"Zoë's C++/C# (v2.0) [sic] {a|b} $5^2 a\d "科幻" 🙂 <|im_end|> ~&-?*"#;
    let message = format!("{odd}{}", " and the one that I had".repeat(6));
    let message = message.split(' ').take(45).collect::<Vec<_>>().join(" ");
    let Grammar::Regex(lines) = reader::grammar(&message) else { unreachable!() };
    let request = Request::new(reader::prompt("hi"), 12)
        .grammar(Grammar::Regex(format!("likes: Zoë's\n({lines})")));
    let reply = model.generate(&request, &Control::default()).unwrap();
    assert!(reply.text.starts_with("likes: Zoë's\n"), "{reply:?}");

    for line in [&format!("likes: {odd}"), "Anneliese > allergic: peanuts\nplan: dentist @ May 12"]
    {
        let reply = write("hi", Grammar::Regex(reader::escape(line)));
        assert_eq!((&*reply.text, reply.stop), (line, Stop::Finished));
        assert_eq!(reply.confidence.len(), probe.tokenize(line).unwrap().len() + 1, "{reply:?}");
    }
}

#[test]
fn a_text_tokenized_in_pieces_has_the_tokens_of_the_whole() {
    // Some 90 KB, which the engine takes in pieces so that it can be stopped.
    let text = "I'd  say café 科幻 ,\n 1979 isn't   far ".repeat(2200);
    let whole = real_models().probe(SMALL).unwrap().tokenize(&text).unwrap().len();
    let model = real_models().language_model(SMALL).unwrap();
    let needed = |text: &str| match model.score(&prompt("ann", "hi"), &[text], &Control::default())
    {
        Err(Error::TooLong { tokens, .. }) => tokens,
        other => panic!("{other:?}"),
    };
    // Each digit is a token, and a text with no space is never cut.
    assert_eq!(needed(&text) - whole, needed(&"7".repeat(9000)) - 9000);
}

#[test]
fn hidden_states_tell_likes_from_dislikes() {
    let model = real_models().language_model(SMALL).unwrap();
    let state = |text| {
        let prompt = prompt("ann", text).answer_start("In one word, the user feels");
        model.hidden_state(&prompt, &Control::default()).unwrap()
    };
    let [love, adore, hate] =
        ["I love this film!", "I adore this film!", "I hate this film!"].map(state);
    assert_eq!(love.len(), 576);
    assert!(cosine(&love, &adore) > cosine(&love, &hate));
}

#[test]
fn forgetting_covers_a_call_that_is_still_running() {
    let model = real_models().language_model(SMALL).unwrap();
    let secret = prompt("ann", "My password is zebra-7731.");
    let cached = || {
        model.generate(&Request::new(secret.clone(), 0), &Control::default()).unwrap().cached_tokens
    };
    assert_eq!((cached(), cached() > 0), (0, true));

    let interrupt = Interrupt::default();
    let control = Control::default().interrupted_by(interrupt.clone());
    let endless = Request::new(secret.clone(), 8000).grammar(Grammar::Regex("[0-9]{8000}".into()));
    std::thread::scope(|threads| {
        let call = threads.spawn(|| model.generate(&endless, &control));
        // Another user's call gives up waiting only while the first is running.
        let busy = || {
            model
                .score(&prompt("bob", ""), &[], &Control::default().within(Duration::from_secs(1)))
                .is_err()
        };
        while !busy() {
            std::thread::yield_now();
        }
        model.forget(&Scope::new("ann"));
        assert!(!call.is_finished(), "forgetting does not wait for the call");
        interrupt.raise();
        assert!(matches!(call.join().unwrap(), Err(Error::Interrupted)));
    });
    assert_eq!(cached(), 0);
}

#[test]
fn a_model_twice_the_cap_is_refused_and_the_embedder_still_runs() {
    let models = real_models().memory_cap(72_000_000);
    refusal(models.language_model(SMALL), "the memory cap is 72 MB");
    assert_eq!(
        models.embedder(Models::DEFAULT_EMBEDDER).unwrap().embed(&["Dune"]).unwrap().len(),
        1
    );
    refusal(models.memory_cap(10_000_000).embedder(Models::DEFAULT_EMBEDDER), "memory cap");
}

#[test]
fn embeddings_match_candles_at_full_precision() {
    let long = "A retired detective returns to the town where he grew up. ".repeat(18);
    let texts = ["Dune", "", "café 科幻 🙂", "The Legend of Zelda: Breath of the Wild", &long];
    let embedder = real_models().embedder(Models::DEFAULT_EMBEDDER).unwrap();
    let vectors = embedder.embed(&texts).unwrap();
    let states =
        reference::bert_states(&real_models().published(Models::DEFAULT_EMBEDDER).unwrap(), &texts);

    // Stored vectors depend on this id staying the same.
    assert_eq!((embedder.id(), embedder.dimensions()), ("bert-384-q8_0-e249b5cd46624aadf94d", 384));
    for ((text, vector), states) in texts.iter().zip(&vectors).zip(states) {
        let likeness = cosine(vector, &states.mean(0).unwrap().to_vec1().unwrap());
        assert!(likeness > 0.995, "{likeness} for {text}");
        assert!((vector.iter().map(|value| value * value).sum::<f32>() - 1.0).abs() < 1e-5);
        assert_eq!(&embedder.embed(&[text]).unwrap()[0], vector, "the batch makes no difference");
    }
    let book = long.repeat(10_000);
    assert_eq!(embedder.embed(&[&book]).unwrap(), embedder.embed(&[&long.repeat(2)]).unwrap());
    assert!(embedder.embed(&[]).unwrap().is_empty());
}

#[test]
fn every_manifest_in_the_folder_is_built_in() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/manifests");
    let built_in = |name: &str| Manifest::built_in().iter().any(|manifest| manifest.name == name);
    for entry in std::fs::read_dir(folder).unwrap().flatten() {
        if std::fs::read_to_string(entry.path()).is_ok_and(|text| text.contains("\nrepository = "))
        {
            assert!(built_in(entry.path().file_stem().unwrap().to_str().unwrap()), "{entry:?}");
        }
    }
    assert!(
        [SMALL, Models::DEFAULT_LANGUAGE_MODEL, Models::DEFAULT_EMBEDDER].into_iter().all(built_in)
    );
}
