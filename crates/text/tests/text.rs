//! What counts as the same word, and as the same subject.

use nearlore_text::*;
use proptest::{collection::vec, prelude::*};
use unicode_normalization::UnicodeNormalization;

fn split(text: &str) -> Vec<String> {
    words(text).map(|word| word.text).collect()
}

#[test]
fn punctuation_parts_words_but_not_contractions_decimals_or_initials() {
    assert_eq!(split("ann.lee@x_y, l'eau"), ["ann", "lee", "x", "y", "l", "eau"]);
    assert_eq!(split("Don’t, Ann's 3.5 U.S."), ["don't", "ann's", "3.5", "u.s"]);
    assert_eq!(split("C++ #1 salt+oil 科幻🍕"), ["c", "++", "1", "salt", "oil", "科", "幻", "🍕"]);
}

#[test]
fn number_case_accents_and_the_medium_do_not_change_a_subject() {
    let pairs = "Horror movies/horror,comedies/Comedy,zombies/zombie,peaches/peach,\
        tomatoes/tomato,shoes/shoe,the films/the film,kiwis/Kiwi,jalapenos/Jalapeño,\
        quiches/quiche,boxes/box,glasses/glass,pies/pie,jazz 🎷/jazz";
    for (a, b) in pairs.split(',').filter_map(|pair| pair.split_once('/')) {
        assert_eq!(keywords(a), keywords(b));
    }
}

#[test]
fn numbers_signs_and_endings_of_meaning_tell_subjects_apart() {
    let pairs = "E102/E110,Toy Story 2/Toy Story 3,C++/C#,C/C#,A+/A#,the 80s/the 90s,music/films,\
        🎷/🎸,animals/animation,news/new";
    for (a, b) in pairs.split(',').filter_map(|pair| pair.split_once('/')) {
        assert!(keywords(a) != keywords(b) && !same_words(a, b), "{a}");
    }
    assert!(same_words("the Fish", "fishes") && !same_words("fish", "fish food"));
}

#[test]
fn a_phrase_is_found_as_whole_words_in_any_script() {
    let text = "Contains peanuts. Free for Zoë Müller's 재즈를, 我喜欢科幻小说 in C# at $$";
    let found = |phrase: &str| Phrase::new(phrase).find(text).pop().map(|span| &text[span]);
    assert_eq!(found("zoe muller"), Some("Zoë Müller's"));
    assert_eq!(found("peanut free"), Some("peanuts. Free"));
    assert!(["재즈", "科幻", "C#", "$$"].iter().all(|&phrase| found(phrase) == Some(phrase)));
    assert!(["nut", "幻科", "C++", " "].iter().all(|phrase| found(phrase).is_none()));
    assert!(!Phrase::new("Ann").is_in("planning cannelloni in Cannes, annually"));
    assert!(!Phrase::new("Don").is_in("I don't"));
}

#[test]
fn a_stored_form_keeps_its_accents() {
    assert_eq!(lowercase("Ame\u{301}lie’s ＳＴＲＡßE"), "am\u{e9}lie's straße");
}

/// Text in several scripts, with accents and punctuation.
const TEXT: &str = "([a-zà-öø-ÿа-яα-ωğşžő0-9]{1,8}|[一-十]|[가-갛]|[カ-ゴ]|[ .,'+#-]){0,12}";

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn normalising_and_splitting_again_changes_nothing(any in "\\PC{0,40}", text in TEXT) {
        prop_assert_eq!(normalize(&normalize(&any)), normalize(&any));
        for word in words(&text).filter(|word| word.kind != Kind::Sign) {
            prop_assert_eq!(split(&text[word.span]), [word.text]);
        }
    }

    #[test]
    fn any_text_has_its_own_words_in_order(text in "[\\PC .'+]{0,40}") {
        let all = smallest_words(&text);
        prop_assert!(all.is_sorted_by(|a, b| a.span.end <= b.span.start));
        prop_assert!(all.iter().all(|word| word.text == normalize(&text[word.span.clone()])));
        prop_assert!(text.trim().is_empty() || Phrase::new(&text).is_in(&text));
    }

    #[test]
    fn case_accents_and_unicode_form_do_not_matter(text in TEXT) {
        let stems = |text: &str| words(text).map(|word| stem(&word.text)).collect::<Vec<_>>();
        let accented = text.replace('a', "a\u{301}").replace('o', "ö");
        for other in [text.to_uppercase(), text.nfd().collect(), accented] {
            prop_assert_eq!(normalize(&other), normalize(&text));
            prop_assert_eq!(stems(&other), stems(&text));
            prop_assert_eq!(keywords(&other), keywords(&text));
            prop_assert!(same_words(&other, &text));
            prop_assert!(text.trim().is_empty() || Phrase::new(&other).is_in(&text));
        }
    }

    #[test]
    fn a_match_is_inside_a_word_only_if_asked_for(word in "[a-zé]{1,8}", more in "[b-dk-n]{3}") {
        for longer in [format!("{more}{word}"), format!("{word}{more}")] {
            prop_assert!(!Phrase::new(&word).is_in(&longer));
            prop_assert!(Phrase::new(&word).in_compounds().is_in(&longer));
        }
    }

    #[test]
    fn a_vector_keeps_its_direction(values in vec(0.1f32..9.0, 1..4096)) {
        let (vector, length) = (Vector::new(&values), dot(&values, &values).sqrt());
        prop_assert!((vector.dot(&Query::new(&values)) / length - 1.0).abs() < 0.01);
        prop_assert_eq!(Vector::from_iter(vector.values.clone()), vector);
    }
}

#[test]
fn a_vowel_sign_after_a_space_does_not_part_a_phrase() {
    for text in ["tea \u{d4a}0", "tea \u{93e} time", "one  \u{bbe} two"] {
        assert!(Phrase::new(text).is_in(text), "{text}");
    }
}

#[test]
fn a_phrase_is_in_a_text_exactly_where_it_is_found() {
    let texts = [
        "Two MOVIES, and a movie's end",
        "Zoë Müller’s peaches; walnuts",
        "salt+pepper in C++ . . . and  -- y\tC#",
        "Straße nach Łódź\nof the ﬁsh",
        "나는 재즈를 좋아해 我喜欢爵士乐 🎷",
        "of of of the U.S 3.5 ann.lee",
    ];
    let others =
        ["movy", "movies and", "zoe muller", "nut", "c", "strasse", "재즈", "爵士", "of the"];
    let runs = texts.iter().flat_map(|text| {
        let words: Vec<_> = words(text).map(|word| word.span).collect();
        let runs = (1..=3).flat_map(|length| words.windows(length));
        runs.map(|run| &text[run[0].start..run[run.len() - 1].end]).collect::<Vec<_>>()
    });
    for wanted in runs.chain(others) {
        for phrase in [Phrase::new(wanted), Phrase::new(wanted).in_compounds()] {
            for text in texts {
                assert_eq!(phrase.is_in(text), !phrase.find(text).is_empty(), "{wanted}: {text}");
            }
        }
    }
}
