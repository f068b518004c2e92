//! Telling, recalling and the user's controls.

use crate::support::*;

#[test]
fn words_become_beliefs_that_can_be_explained_corrected_and_forgotten() {
    let home = Home::with_films();
    assert!(
        home.ok(&["tell", "I love westerns, but never show me horror"]).contains("Loves westerns")
    );
    home.ok(&["tell", "I adore musicals", "--source", "assistant"]);
    let beliefs = home.json(&["beliefs"]);
    assert_eq!(column(&beliefs, "statement"), ["Loves westerns", "Never wants horror"]);
    let westerns = column(&beliefs, "id")[0];
    assert!(home.ok(&["explain", westerns]).contains("User: I love westerns"));
    assert!(home.ok(&["explain", "alien-1979"]).contains("because you never want horror"));
    assert!(home.ok(&["recommend", "-n", "1"]).contains("you said you like westerns"));
    assert_eq!(home.ok(&["recall", "westerns"]).lines().next(), Some("Loves westerns"));

    let corrected = home.json(&["correct", westerns, "--strength", "-0.5"]);
    assert_eq!(corrected["statement"], "Dislikes westerns");
    let corrected = corrected["id"].as_str().unwrap();
    assert!(home.ok(&["pin", corrected]).contains("pinned"));
    assert!(home.ok(&["beliefs", "--history"]).contains("superseded"));
    assert_eq!(home.json(&["forget", "--belief", corrected])["erased"], 3);
    assert_eq!(column(&home.json(&["beliefs", "--history"]), "statement"), ["Never wants horror"]);
}

#[test]
fn an_instruction_steers_by_meaning_with_the_real_embedder() {
    let home = Home::empty();
    let real = ["--model", "smollm2-135m"];
    home.ok(&[&real[..], &["catalog", "import", FILMS]].concat());
    let asking = ["recommend", "--for", "something funny, nothing scary", "--rerank", "10m"];
    let found = home.json(&[&real[..], &asking].concat());
    let films = std::fs::read_to_string(FILMS).unwrap();
    for id in column(&found, "item_id") {
        let film = films.lines().find(|film| film.starts_with(id)).unwrap();
        assert!(film.contains("comed") && !film.contains("horror"), "{film}");
    }
    assert!(found.to_string().contains("the language model finds it"));
}

#[test]
fn a_pause_and_a_time_range_do_what_they_say() {
    let home = Home::with_films();
    for day in ["2026-01-01", "2026-02-01", "2026-03-01"] {
        home.ok(&["tell", "hello", "--at", day]);
    }
    assert_eq!(
        home.json(&["forget", "--since", "2026-01-15", "--until", "2026-03-01"])["erased"],
        1
    );
    assert!(home.fails(&["forget", "--all", "--matching", "hello"]).contains("exactly one"));
    home.ok(&["pause"]);
    assert!(home.fails(&["record", "alien-1979"]).contains("nearlore resume"));
    home.ok(&["resume"]);
    assert_eq!(home.json(&["events"]).as_array().unwrap().len(), 2);
}

#[test]
fn the_configuration_is_read_and_a_mistake_names_its_line() {
    let home = Home::with_films();
    home.write("config.toml", "\u{feff}planner = { every = 3 }\r\n");
    home.ok(&["record", "alien-1979"]);
    assert_eq!(home.json(&["maintain"])["pending"], 1);
    assert!(home.ok(&["doctor"]).contains("1 event (1 pending"));
    home.write("config.toml", "offline = true\nkeep_for = \"a while\"\n");
    assert!(home.fails(&["beliefs"]).contains("line 2: expected a length of time"));
}

#[test]
fn completions_name_the_commands() {
    assert!(Home::empty().ok(&["completions", "bash"]).contains("recommend"));
}
