//! Secrets reach neither the store nor a model. Each here is invented, and put together from parts.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use nearlore_device::task::{Act, Attempt, Episode, Observation, Reading, Situation};
use nearlore_device::*;

use crate::support::*;

/// A sentence, and the secret in it.
fn secrets() -> [(String, String); 3] {
    let key = format!("sk-{}", "q7Xw2LmZ".repeat(5));
    let card = ["4111", "1111", "1111", "1111"].join(" ");
    [("My API key is", key), ("my password is", "otter42".into()), ("Pay with", card)]
        .map(|(lead, secret)| (format!("{lead} {secret}"), secret))
}

/// Keeps every text that it is given.
#[derive(Default)]
struct Listener(Mutex<String>);

impl model::Embedder for Listener {
    fn id(&self) -> &str {
        "listener"
    }

    fn dimensions(&self) -> usize {
        1
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, model::Error> {
        self.0.lock().unwrap().extend(texts.iter().copied());
        Ok(vec![vec![1.0]; texts.len()])
    }
}

/// Has `give` pass each sentence to a new device, and say whether it was told of a secret.
fn assert_blanked(give: impl Fn(&Device, &str) -> bool) {
    for (sentence, secret) in secrets() {
        let (folder, listener) = (tempfile::tempdir().unwrap(), Arc::new(Listener::default()));
        let device = open_with(builder().embedder(listener.clone()), &folder, None).unwrap();
        assert!(give(&device, &sentence), "{sentence}");
        device.maintain(AMPLE).unwrap();
        device.recall(&sentence, 500).unwrap();
        let export = device.export().unwrap();
        assert!(export.contains("[redacted]") && !export.contains(&secret), "{export}");
        assert!(!any_file_holds(folder.path(), &secret), "{sentence}");
        assert!(!listener.0.lock().unwrap().contains(&secret), "{sentence}");
    }
}

fn warns(recorded: Result<Recorded>) -> bool {
    recorded.unwrap().warning == Some(Warning::Secret)
}

#[test]
fn a_secret_that_anyone_says_is_blanked_and_the_rest_is_still_read() {
    assert_blanked(|device, text| {
        let told = device.tell(&format!("{text}. I'm allergic to nuts."));
        assert_eq!(statements(device), ["Is allergic to nuts"]);
        warns(told)
    });
    assert_blanked(|device, text| warns(device.record(Draft::said(text).source(Source::Tool))));
    assert_eq!(device().tell("I forgot my password again").unwrap().warning, None);
}

#[test]
fn a_secret_in_a_claim_or_a_correction_is_blanked() {
    assert_blanked(|device, text| {
        let claim = Claim::new(Subject::Instruction(text.into()), 1.0, Basis::Corrected);
        warns(device.record(Draft::of(Content::Correction(claim.into()))))
    });
    let device = device();
    let fact = Subject::Fact { attribute: "wifi password".into(), value: "marmalade".into() };
    let claims = vec![Claim::new(fact, 1.0, Basis::Stated)];
    assert!(warns(
        device.record(Draft::of(Content::Said { text: "try marmalade".into(), claims }))
    ));
    assert!(!device.export().unwrap().contains("marmalade"));
}

#[test]
fn a_reading_that_is_named_as_a_password_is_blanked_once_with_its_words() {
    let device = device();
    let seen = Observation::of("my password is red, or act")
        .with(Reading::new("login/password", "red"))
        .with(Reading::new("old password", "act"));
    device.observe(Draft::observation("login".parse().unwrap(), seen)).unwrap();
    assert!(device.export().unwrap().contains("my password is [redacted], or [redacted]\""));
}

#[test]
fn an_answer_to_a_question_about_a_password_is_blanked() {
    let device = device();
    device.record(Draft::said("What is your password?").source(Source::Assistant)).unwrap();
    assert!(warns(device.tell("otter42")));
    assert!(!device.export().unwrap().contains("otter42"));
}

#[test]
fn a_secret_in_a_conversation_is_blanked() {
    assert_blanked(|device, text| {
        let mut conversation = Conversation::new(Aim::Find);
        device.prompt(&mut conversation).unwrap();
        let heard = device.reply(&mut conversation, text).unwrap();
        device.prompt(&mut conversation).unwrap();
        heard.warning == Some(Warning::Secret)
    });
}

#[test]
fn a_secret_in_a_task_is_blanked() {
    let task = || "shop".parse::<TaskId>().unwrap();
    assert_blanked(|device, text| {
        let seen = Observation::of(text).with(Reading::new("note", text));
        device.observe(Draft::observation(task(), seen)).unwrap().warning == Some(Warning::Secret)
    });
    assert_blanked(|device, text| {
        let episode = Episode::new(text, vec![Act::new(text, text, 0.0, 1.0)], true);
        warns(device.record(Draft::episode(task(), episode)))
    });
    assert_blanked(|device, text| {
        let (mut attempt, situation) =
            (Attempt::new(task(), text), Situation::new(text, vec![text.into()], 0.0));
        let stepped = device.step(&mut attempt, &situation, Duration::ZERO).unwrap();
        assert_eq!(stepped.decision.action, text);
        device.finish(attempt, 1.0, true).unwrap();
        stepped.warnings == [Warning::Secret]
    });
}

#[test]
fn a_secret_in_an_import_is_blanked_and_counted() {
    assert_blanked(|device, text| {
        let content = Content::Said { text: text.into(), claims: Vec::new() };
        let said = Event::new("said".parse().unwrap(), Timestamp(1), content);
        let items = vec![Item::new(id("own"), text)];
        let archive = Archive::of(vec![said, finished("own", 2)]).with_items(items);
        device.merge(archive).unwrap().blanked == 2
    });
}
