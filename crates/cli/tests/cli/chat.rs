use std::io::Write;
use std::process::Stdio;

use serde_json::Value;

use crate::support::*;

/// Standard output and standard error of a chat with these answers.
fn chat(home: &Home, arguments: &[&str], answers: &str) -> (String, String) {
    let mut command = home.command(arguments);
    let mut chat = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    chat.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
    let output = chat.wait_with_output().unwrap();
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{errors}");
    (out, errors)
}

#[test]
fn an_introduction_asks_ten_questions_and_then_recommends() {
    let home = Home::with_films();
    let (out, _) =
        chat(&home, &["--json", "chat", "--introduce", "-n", "3"], &("no\n".repeat(10) + "2\n"));
    let turns: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(column(&turns, "kind")[10..], ["recommend", "over"]);
    assert_eq!(turns[11]["accepted"], turns[10]["items"][1]["item_id"]);
    assert_eq!(home.json(&["events"]).as_array().unwrap().len(), 12);
}

#[test]
fn a_reply_that_cannot_be_used_is_asked_for_again_and_the_end_of_input_leaves() {
    let home = Home::with_films();
    let answers = format!("\n77\n{}\nnever show me horror\n", "a".repeat(10_000));
    let (out, errors) = chat(&home, &["chat"], &answers);
    assert_eq!(errors.matches("Try again").count(), 3, "{errors}");
    assert!(
        out.to_lowercase().contains("noted: never wants horror") && out.ends_with("Goodbye.\n"),
        "{out}"
    );
}
