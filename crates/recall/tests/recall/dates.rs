//! Questions that name a time.

use nearlore_recall::{Entry, Index, Question};

use crate::{NOTHING, ask, find, standalone, time};

#[test]
fn a_date_finds_what_happened_then() {
    let mut index = Index::default();
    for at in ["2022-11-20", "2023-05-08", "2024-02-10", "2024-03-06", "2024-03-12", "2024-03-13"] {
        index.push(Entry::new("You finished a film").at(time(&format!("{at}T12:00"))).standalone());
    }
    for (when, expected) in [
        ("on 8 May 2023", &[1][..]),
        ("on May 8, 2023", &[1]),
        ("on the 8th of May", &[1]),
        ("on 2023-05-08", &[1]),
        ("in May", &[1]),
        ("in November 2022", &[0]),
        ("in 2022", &[0]),
        ("last year", &[1]),
        ("last month", &[2]),
        ("last week", &[3]),
        ("this week", &[5, 4]),
        ("yesterday", &[4]),
        ("today", &[5]),
        ("in June 2023", &[]),
        ("on 31 February", &[]),
    ] {
        let question = format!("What did I do {when}?");
        assert_eq!(
            find(&index, Question::new(&question).at(time("2024-03-13T18:00"))),
            expected,
            "{when}"
        );
    }
    assert_eq!(ask(&index, "What did I do yesterday?"), NOTHING);
    assert_eq!(ask(&index, "Who is May?"), NOTHING);
}

#[test]
fn something_is_told_after_it_happens() {
    let mut index = Index::default();
    for at in ["2023-05-05", "2023-05-11", "2023-07-01"] {
        index.push(Entry::new("I went to a concert").at(time(at)));
    }
    assert_eq!(ask(&index, "Which concert was on 8 May 2023?")[0], 1);
}

#[test]
fn a_date_also_matches_a_text_that_names_it() {
    let index = standalone(&["The dentist is on 8 May", "The vet is on 9 May", "I read 1984"]);
    assert_eq!(ask(&index, "What is on 8 May?"), [0]);
    assert_eq!(ask(&index, "What did I think of 1984?"), [2]);
}
