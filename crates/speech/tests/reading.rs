//! The grammar, on the sentences of `said.txt`, on near misses, and on text that is not English.

mod near_misses;

use nearlore_core::{Basis, Holder, Subject};
use nearlore_speech::{Statement, Utterance, read_by_rule};
use proptest::prelude::*;

#[test]
fn every_sentence_is_read_as_labelled() {
    let lines = include_str!("said.txt").lines().filter(|l| !l.is_empty() && !l.starts_with('#'));
    let mut wrong = Vec::new();
    for line in lines {
        let (said, expected) = line.split_once("=>").unwrap();
        let names: Vec<&str> = said.split(['[', ']']).skip(1).step_by(2).collect();
        let said = said.replace(['[', ']'], "").replace("\\n", "\n");
        let (previous, text) = said.split_once(" >> ").unwrap_or(("", &said));
        let found = read_by_rule(&Utterance::new(text.trim()).after(previous).with_names(&names));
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

#[test]
fn no_near_miss_lifts_a_protection() {
    let misses = near_misses::near_misses();
    assert!(misses.len() >= 300);
    let mut lifted = Vec::new();
    for miss in misses {
        let protections =
            ["never", "allergic", "intolerant"].map(|c| format!("{c} {}", miss.subject));
        assert!(protections.contains(&heard(&miss.protection).concat()), "{}", miss.protection);
        let liftings =
            ["allowed", "not allergic", "not intolerant"].map(|c| format!("{c} {}", miss.subject));
        let lifts = |found: &String| liftings.iter().any(|it| found.eq_ignore_ascii_case(it));
        if heard(&miss.message).iter().any(lifts) {
            lifted.push(miss.message);
        }
    }
    assert_eq!(lifted, [""; 0]);
}

#[test]
fn a_long_message_is_read_in_full() {
    let topics: Vec<String> = (0..300).map(|at| format!("topic{at}")).collect();
    for between in [". I like ", ", I like ", " and I like ", ", ", " and "] {
        let found = heard(&format!("I like {}. I'm allergic to nuts", topics.join(between)));
        assert_eq!((found.len(), &*found[300]), (301, "allergic nuts"), "{between}");
    }
}

#[test]
fn plain_tastes_survive_in_long_messages() {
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
            let found = read_by_rule(&Utterance::new(&text).after(previous));
            if Vec::from_iter(found.iter().map(show)) != [format!("{claim} {topic}")] {
                lost.push(format!("{previous} >> {wording} {topic}"));
            }
        }
    }
    assert!(lost.is_empty(), "{} lost:\n{}", lost.len(), lost.join("\n"));
}

#[test]
fn love_is_stronger_than_liking() {
    let strength = |text| read_by_rule(&Utterance::new(text))[0].claim.strength.abs();
    let rising =
        ["I quite like tea", "I like tea", "I really like tea", "I love tea"].map(strength);
    assert!(rising.is_sorted_by(|a, b| a < b), "{rising:?}");
    assert!(strength("I don't like tea") < strength("I can't stand tea"));
}

#[test]
fn a_rule_at_the_end_of_a_long_repetitive_text_is_found() {
    let pieces = [
        "really ",
        "tea, ",
        "I like a, b, c. I hate it. ",
        "not ",
        "'",
        "and ",
        "字",
        "my ",
        "no gore, ",
        "No Horror, ",
        "Tom said so. ",
    ];
    for piece in pieces {
        let text = piece.repeat(16_000 / piece.len()) + ". I'm allergic to nuts";
        let found = read_by_rule(&Utterance::new(&text));
        assert_eq!(found.last().map(show).as_deref(), Some("allergic nuts"), "{piece}");
    }
}

const JUMBLE: &str = "((I|my|sister|'s|love|not|never|no|the|The|Tom|tea|and|of|to|it|is|a|but|with|\
    favourite|name|said|if|son|:|>|\n|“|”|-|allergic|am|34|really|free|non-|é|İ|字|[,.?\"'’]) {0,3}){0,16}";

proptest! {
    #[test]
    fn any_text_gives_well_formed_statements(text in prop_oneof![".{0,80}", JUMBLE], previous in JUMBLE) {
        nearlore_speech::parse_instruction(&text);
        for found in read_by_rule(&Utterance::new(&text).after(&previous).with_names(&["tea", ""])) {
            prop_assert!(!found.claim.subject.name().trim().is_empty());
            prop_assert!((-1.0..=1.0).contains(&found.claim.strength));
        }
    }
}

fn heard(text: &str) -> Vec<String> {
    read_by_rule(&Utterance::new(text)).iter().map(show).collect()
}

fn show(Statement { claim, lasting, .. }: &Statement) -> String {
    let kind = match (claim.subject.attribute(), claim.basis) {
        (Some(Subject::SEEN), _) => "seen",
        (Some(attribute), _) => &format!("{attribute} ="),
        _ if !claim.subject.can_be_liked() => panic!("only the reader states {claim:?}"),
        (_, Basis::Allergy) if claim.strength == 0.0 => "not allergic",
        (_, Basis::Intolerance) if claim.strength == 0.0 => "not intolerant",
        (_, Basis::Rule) => "never",
        (_, Basis::Allergy) => "allergic",
        (_, Basis::Intolerance) => "intolerant",
        _ if claim.strength == 0.0 => "allowed",
        _ if claim.strength > 0.0 => ["wants", "likes"][usize::from(*lasting)],
        _ => ["refuses", "dislikes"][usize::from(*lasting)],
    };
    match &claim.holder {
        Holder::User => format!("{kind} {}", claim.subject.name()),
        Holder::Other(who) => format!("{who}: {kind} {}", claim.subject.name()),
    }
}
