//! Both readers, on the sentences of `said.txt` and on text that is not English at all.

use std::sync::{Arc, LazyLock};

use nearlore_model::{Embedder, Models};
use nearlore_speech::head::Head;
use nearlore_speech::{Claim, Holder, Statement, Utterance, read, read_by_rule};
use proptest::prelude::*;

static EMBEDDER: LazyLock<Arc<dyn Embedder>> = LazyLock::new(|| {
    Models::new(Models::default_folder()).threads(1).embedder(Models::DEFAULT_EMBEDDER).unwrap()
});

#[test]
fn the_rules_read_every_sentence() {
    check(read_by_rule);
}

#[test]
fn the_embedder_reads_every_sentence() {
    check(|utterance| read(utterance, &**EMBEDDER).unwrap());
}

/// Cases of the kinds that spoil other memories: chatter, a change of mind, an allergy among
/// tastes, other people and questions, and another script.
#[test]
fn known_faults_do_not_occur() {
    let heard =
        |text| Vec::from_iter(read(&Utterance::new(text), &**EMBEDDER).unwrap().iter().map(show));
    for _ in 0..100 {
        assert_eq!(heard("ok thanks"), [""; 0]);
    }
    assert_eq!(heard("I love horror"), ["likes horror"]);
    assert_eq!(heard("I hate horror now"), ["dislikes horror"]);
    assert_eq!(heard("I'm allergic to nuts"), ["allergic nuts"]);
    assert_eq!(heard("I like tea"), ["likes tea"]);
    assert_eq!(heard("I've gone off tea"), ["dislikes tea"]);
    assert_eq!(heard("My sister adores jazz."), ["sister: likes jazz"]);
    assert_eq!(heard("Is there a documentary on tonight?"), [""; 0]);
    assert_eq!(heard("我喜欢科幻小说"), [""; 0]);
}

#[test]
fn plain_tastes_survive_in_long_messages_on_topics_not_trained_on() {
    let topics = [
        "fencing",
        "Gregorian chant",
        "tax law",
        "kayaking",
        "Kyoto",
        "fountain pens",
        "zebra-7731",
    ];
    let wordings = [
        ("I like", "likes"),
        ("I really love", "likes"),
        ("I enjoy", "likes"),
        ("I'm a big fan of", "likes"),
        ("I don't like", "dislikes"),
        ("I hate", "dislikes"),
        ("I can't stand", "dislikes"),
        ("I've gone off", "dislikes"),
        ("My aunt loves", "aunt: likes"),
    ];
    let mut lost = Vec::new();
    for (topic, (wording, claim)) in topics.iter().flat_map(|topic| wordings.map(|it| (topic, it)))
    {
        let text = format!(
            "We got back late and the flat was freezing. {wording} {topic}. See you on Monday."
        );
        for previous in ["", "Welcome back! What would you like to talk about?"] {
            let utterance = Utterance::new(&text).after(previous);
            for found in [read_by_rule(&utterance), read(&utterance, &**EMBEDDER).unwrap()] {
                if Vec::from_iter(found.iter().map(show)) != [format!("{claim} {topic}")] {
                    lost.push(format!("{previous} >> {wording} {topic}"));
                }
            }
        }
    }
    assert!(lost.is_empty(), "{} lost:\n{}", lost.len(), lost.join("\n"));
}

#[test]
fn the_head_knows_the_default_embedder_and_passes_on_its_failure() {
    struct Broken;
    impl Embedder for Broken {
        fn id(&self) -> &str {
            EMBEDDER.id()
        }
        fn dimensions(&self) -> usize {
            EMBEDDER.dimensions()
        }
        fn embed(&self, _: &[&str]) -> nearlore_model::Result<Vec<Vec<f32>>> {
            Err(nearlore_model::Error::Interrupted)
        }
    }
    assert!(read(&Utterance::new("I usually cook pasta"), &Broken).is_err());
    // Nothing here is in doubt, so the embedder is not called.
    assert_eq!(read(&Utterance::new("I love jazz"), &Broken).unwrap().len(), 1);
}

#[test]
fn a_head_is_written_as_it_was_read() {
    for text in [include_str!("../speech.tsv"), include_str!("../speech-words.tsv")] {
        let written = Head::parse(text).unwrap().to_string();
        assert!(written.lines().eq(text.lines().filter(|line| !line.starts_with('#'))));
        assert_eq!(Head::parse(&written.replacen("version\t1", "version\t2", 1)), None);
    }
}

#[test]
fn love_is_stronger_than_liking() {
    let strength = |text| read_by_rule(&Utterance::new(text))[0].strength;
    let rising =
        ["I quite like tea", "I like tea", "I really like tea", "I love tea"].map(strength);
    assert!(rising.is_sorted_by(|a, b| a < b), "{rising:?}");
    assert!(strength("I don't like tea") < strength("I can't stand tea"));
}

#[test]
fn an_embedder_of_another_space_is_not_consulted() {
    struct Foreign;
    impl Embedder for Foreign {
        fn id(&self) -> &str {
            "foreign"
        }
        fn dimensions(&self) -> usize {
            EMBEDDER.dimensions()
        }
        fn embed(&self, _: &[&str]) -> nearlore_model::Result<Vec<Vec<f32>>> {
            Err(nearlore_model::Error::Interrupted)
        }
    }
    let utterance = Utterance::new("I love jazz. I usually cook pasta.").after("Tell me more.");
    assert_eq!(read(&utterance, &Foreign).unwrap(), read_by_rule(&utterance));
}

#[test]
fn a_rule_at_the_end_of_a_long_repetitive_text_is_found() {
    let pieces =
        ["really ", "tea, ", "I like a, b, c. I hate it. ", "not ", "'", "and ", "字", "my "];
    for piece in pieces {
        let text = piece.repeat(16_000 / piece.len()) + ". I'm allergic to nuts";
        let found = read_by_rule(&Utterance::new(&text));
        assert_eq!(found.last().map(show).as_deref(), Some("allergic nuts"), "{piece}");
    }
}

const JUMBLE: &str = "((I|my|sister|'s|love|not|never|no|the|The|Tom|tea|and|of|to|it|is|a|but|with|\
    favourite|name|allergic|am|34|really|free|non-|é|İ|字|[,.?\"'’]) {0,3}){0,16}";

proptest! {
    #[test]
    fn any_text_gives_well_formed_statements(text in prop_oneof![".{0,80}", JUMBLE], previous in JUMBLE) {
        nearlore_speech::parse_instruction(&text);
        for found in read_by_rule(&Utterance::new(&text).after(&previous).with_names(&["tea", ""])) {
            prop_assert!(!found.topic.trim().is_empty());
            prop_assert!((0.0..=1.0).contains(&found.confidence));
            prop_assert!(!found.allergy || found.claim == Claim::Never);
        }
    }
}

fn check(reader: impl Fn(&Utterance) -> Vec<Statement>) {
    let lines = include_str!("said.txt").lines().filter(|l| !l.is_empty() && !l.starts_with('#'));
    let mut wrong = Vec::new();
    for line in lines {
        let (said, expected) = line.split_once("=>").unwrap();
        let names: Vec<&str> = said.split(['[', ']']).skip(1).step_by(2).collect();
        let said = said.replace(['[', ']'], "");
        let (previous, text) = said.split_once(" >> ").unwrap_or(("", &said));
        let found = reader(&Utterance::new(text.trim()).after(previous).with_names(&names));
        let mut found: Vec<String> = found.iter().map(show).collect();
        let mut expected: Vec<&str> = expected.trim().split_terminator("; ").collect();
        found.sort();
        expected.sort();
        if found != expected {
            wrong.push(format!("{line}    but read {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

fn show(statement: &Statement) -> String {
    let claim = match (&statement.claim, statement.lasting) {
        (Claim::Likes, true) => "likes".into(),
        (Claim::Likes, false) => "wants".into(),
        (Claim::Dislikes, true) => "dislikes".into(),
        (Claim::Dislikes, false) => "refuses".into(),
        (Claim::Never, _) => if statement.allergy { "allergic" } else { "never" }.into(),
        (Claim::Allowed, _) => "allowed".into(),
        (Claim::Fact { attribute }, _) => format!("{attribute} ="),
    };
    match &statement.holder {
        Holder::User => format!("{claim} {}", statement.topic),
        Holder::Other(who) => format!("{who}: {claim} {}", statement.topic),
    }
}
