//! What is blanked, and what is left alone. Every secret here is invented, and is put together
//! from parts so that no scanner takes it for a real one.

use nearlore_text::{REDACTED, blank_answer, is_secret, without_secrets};
use proptest::prelude::*;

fn random(len: usize) -> String {
    "q7Xw2LmZ9aRt4".chars().cycle().take(len).collect()
}

/// Each sentence has `{}` where the secret goes.
fn assert_blanked(sentences: &[&str], secrets: &[impl AsRef<str>]) {
    let mut missed = Vec::new();
    for (sentence, secret) in sentences.iter().flat_map(|it| secrets.iter().map(move |s| (it, s))) {
        let (said, expected) =
            (sentence.replace("{}", secret.as_ref()), sentence.replace("{}", REDACTED));
        if without_secrets(&said) != expected || without_secrets(&expected) != expected {
            missed.push(format!("{said} => {}", without_secrets(&said)));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_vendors_key_is_blanked_wherever_it_stands() {
    let prefixes =
        ["sk-", "sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "xoxb-1-", "AIza", "hf_"];
    let mut keys = prefixes.map(|prefix| format!("{prefix}{}", random(36))).to_vec();
    keys.push(["AK", "IA", &"Q7".repeat(8)].concat());
    keys.push(["ey", "J", &random(20), ".", &random(30), ".", &random(30)].concat());
    let sentences =
        ["My API key is {}.", "{}", "try ({}), then tell me", "{\"a\":\"x\\n{}\"}", "钥匙{}"];
    assert_blanked(&sentences, &keys);
    let pair = format!("{} {}/{}", keys[8], random(13), random(26));
    assert_eq!(without_secrets(&pair), "[redacted] [redacted]");
}

#[test]
fn any_key_is_blanked_after_its_label() {
    let sentences = [
        "my api key is {}",
        "export AWS_SECRET_ACCESS_KEY={}",
        "{\"accessToken\": \"{}\", \"a\": 1}",
        "Authorization: Bearer {}",
        "https://example.com/feed?token={}&page=2",
        "The token for the staging server is {}, I think",
        "client_secret: '{}'",
        "OPENAI_API_KEY_PROD={}",
        "My API keys are {} and {}.",
        "Here is the key:\n{}",
    ];
    assert_blanked(&sentences, &[random(32), "3f9a".repeat(8), random(700)]);
}

#[test]
fn a_password_is_blanked_however_it_is_introduced() {
    let stated = [
        "My password is {}",
        "the wifi password is {}, by the way",
        "My password for the bank is {} and I like jazz.",
        "I changed my password to {}.",
        "user: ann\npassword: {}\nhost: example.com",
        "DB_PASSWORD={}",
        "{\"password\":\"{}\"}",
        "my password's {}",
        "**Password:** {}",
        "Her passphrase is “{}”.",
        "postgres://ann:{}@localhost/db",
    ];
    assert_blanked(&stated, &["otter42", "Bl4ck&Wh1te!", "marmalade", "p@ss.w0rd", "482913"]);
    let bare = ["log in with password {} please", "{} is my password.", "mysql --password {} db"];
    assert_blanked(&["ann / pass: {}", "<password>{}</password>"], &["otter42"]);
    assert_blanked(&bare, &["otter42", "Bl4ck&Wh1te!"]);
    assert_blanked(&stated[..2], &["correct otter lantern maple", "blue-otter-lantern"]);
    assert_blanked(
        &["My PIN is {}!", "pin {}", "the CVV is {}", "PIN number: {}", "Set my card PIN to {}"],
        &["4821"],
    );
}

#[test]
fn a_private_key_is_blanked_even_without_its_last_line() {
    let block = |kind: &str| {
        let (name, line) = (format!("{kind}PRIVATE {}-----", "KEY"), random(64));
        [format!("-----BEGIN {name}\n{line}\n{line}"), format!("\nab==\n-----END {name}")]
    };
    let keys = [block("").concat(), block("OPENSSH ").concat(), block("RSA ")[0].clone()];
    assert_blanked(&["Here:\n{}\nIs it valid?", "{}"], &keys);
}

#[test]
fn a_card_number_is_blanked_in_any_grouping() {
    let cards = [
        ["4111", "1111", "1111", "1111"].join(" "),
        ["5555", "5555", "5555", "4444"].join("-"),
        ["3782", "822463", "10005"].join(" "),
        ["6011", "1111", "1111", "1117"].concat(),
    ];
    assert_blanked(&["My card is {}.", "{} 12/29", "2 cards: 2027 {}", "card:{}"], &cards);
}

#[test]
fn ordinary_sentences_stay_as_they_are() {
    let changed: Vec<_> = [
        "I forgot my password again",
        "My password is too short, and my PIN is wrong.",
        "my password is expired",
        "The password is case-sensitive.",
        "My password manager is 1Password",
        "I need to change my password to something stronger",
        "Reset the password for user123 on Windows10",
        "I forgot my password and my username is ann1984",
        "The password must be 12 characters",
        "What is my password?",
        "My password is saved in Chrome",
        "My password is getting harder every single year",
        "Pin (1988)",
        "password = os.environ[\"PASSWORD\"]",
        "export API_KEY=$OPENAI_API_KEY",
        "The Password Is Courage (1962)",
        "The secret is cinnamon, and the key is patience.",
        "The token limit is 128000",
        "Pin 3 photos to the board",
        "ISBN 978-0-306-40615-7, or 9780306406157",
        "Call +44 20 7946 0958 or 555-867-5309",
        "The key commit is 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b",
        "https://example.com:8080/a/sk-hynix-earnings-2024?id=1234567890123456&q=password",
        "https://www.youtube.com/watch?v=dQw4w9WgXcQ and ann@example.com",
        "Order 4111 1111 1111 1112 came at 1700000000000",
        "123e4567-e89b-12d3-a456-426614174000",
        "set npm_config_registry and hf_hub_download",
        "-----BEGIN PUBLIC KEY-----\nq7Xw2LmZ9aRt4q7Xw2LmZ9aRt4\n-----END PUBLIC KEY-----",
    ]
    .into_iter()
    .filter_map(|text| Some(without_secrets(text)).filter(|blanked| blanked != text))
    .collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn a_name_or_a_question_can_show_a_value_to_be_a_secret() {
    assert!(is_secret("login/password", "marmalade") && is_secret("card_cvv", "123"));
    assert!(!is_secret("password manager", "Bitwarden") && !is_secret("password", REDACTED));
    let answered = |question, answer: &str| {
        let mut answer = answer.to_owned();
        blank_answer(question, &mut answer);
        answer
    };
    assert_eq!(answered("What is your password?", "It's otter42."), "It's [redacted].");
    assert_eq!(answered("Please enter your PIN", "4821"), REDACTED);
    assert_eq!(answered("What is your password?", "I forgot"), "I forgot");
    assert_eq!(answered("When did you change your password?", "2021"), "2021");
}

proptest! {
    #[test]
    fn no_text_makes_the_scanner_panic(
        text in "(password|my |key|pin| is |[:=\"'“’ \n\\\\.,?&@*-]|://|sk-|4111|-----BEGIN |-----END |-----|PRIVATE KEY|é|字|aB3|\\PC){0,150}"
    ) {
        without_secrets(&text);
    }
}
