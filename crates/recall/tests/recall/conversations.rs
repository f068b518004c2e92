//! Turns that are read together, and who said them.

use nearlore_recall::{Entry, Index};

use crate::{ask, standalone};

const EXCHANGE: [&str; 2] = ["Ann: Where did you go on holiday?", "Bo: Lisbon!"];

fn said(texts: &[&str], minutes_apart: i64) -> Index {
    let mut index = Index::default();
    for (number, text) in (0..).zip(texts) {
        index.push(Entry::new(text).at(number * minutes_apart * 60_000));
    }
    index
}

#[test]
fn an_answer_is_found_by_the_words_of_its_question() {
    assert_eq!(ask(&said(&EXCHANGE, 1), "Where was Bo on holiday?"), [1, 0]);
    assert_eq!(ask(&said(&["Where did you go on holiday?", "Lisbon!"], 1), "holiday"), [0, 1]);
}

#[test]
fn nothing_is_borrowed_across_a_pause_or_by_a_standalone_entry() {
    assert_eq!(ask(&said(&EXCHANGE, 61), "holiday"), [0]);
    assert_eq!(ask(&standalone(&EXCHANGE), "holiday"), [0]);

    let mut index = Index::default();
    index.push(Entry::new(EXCHANGE[0]));
    index.push(Entry::new("You finished Alien").standalone());
    index.push(Entry::new(EXCHANGE[1]));
    assert_eq!(ask(&index, "holiday"), [0, 2]);
}

#[test]
fn one_persons_notes_are_not_a_conversation() {
    assert_eq!(ask(&said(&["I love jazz", "I am allergic to nuts"], 1), "jazz"), [0]);
    assert_eq!(ask(&said(&["Ann: I love jazz", "Ann: I am allergic to nuts"], 1), "jazz"), [0]);
}

#[test]
fn what_a_named_person_said_comes_before_what_was_said_to_them() {
    let index = said(&["Ann: I adopted a grey puppy", "Bo: Ann, I adopted a puppy"], 100);
    assert_eq!(ask(&index, "What puppy did Ann adopt?")[0], 0);
}

#[test]
fn a_question_of_when_favours_an_entry_that_says() {
    let index = said(&["I ran a marathon last Sunday", "I ran a marathon"], 100);
    assert_eq!(ask(&index, "Did I run a marathon?"), [1, 0]);
    assert_eq!(ask(&index, "When did I run a marathon?"), [0, 1]);
}
