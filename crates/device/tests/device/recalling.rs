use std::sync::Arc;

use nearlore_device::model::{self, Embedder};
use nearlore_device::*;

use crate::support::*;

fn recall(device: &Device, question: &str, tokens: usize) -> Vec<String> {
    let recalled = device.recall(question, tokens).unwrap();
    assert!(recalled.tokens <= tokens);
    recalled.memories.into_iter().map(|memory| memory.text).collect()
}

#[test]
fn words_are_found_in_any_script_and_either_unicode_form() {
    for device in [listener(), device()] {
        tell(&device, &["我喜欢科幻小说", "We met at the cafe\u{301}", "The train was late"]);
        assert!(recall(&device, "科幻", 200).concat().contains("我喜欢科幻小说"));
        for cafe in ["caf\u{e9}", "cafe\u{301}"] {
            assert!(recall(&device, cafe, 200)[0].contains("We met"));
        }
    }
}

#[test]
fn meaning_finds_what_words_miss_and_nothing_is_found_when_nothing_bears() {
    let device = listener();
    device.tell("My sister adores jazz").unwrap();
    device.tell("Our puppy chewed the sofa again").unwrap();
    assert_eq!(recall(&device, "What does my sister like?", 200)[0], "Your sister loves jazz");
    assert!(recall(&device, "dog damaging furniture", 200)[0].contains("puppy"));
    assert_eq!(recall(&device, "What is the capital of Mongolia?", 200), [""; 0]);
}

#[test]
fn words_since_taken_back_are_marked_and_actions_are_found() {
    let device = device();
    act(&device, Action::Finish, "horror-3");
    assert_eq!(recall(&device, "horror", 200).len(), 1);
    tell(&device, &["I love horror", "I hate horror now"]);
    let found = recall(&device, "horror", 200);
    assert_eq!(found[0], "Dislikes horror");
    let marked: Vec<_> = found.iter().filter(|text| text.contains("(outdated)")).collect();
    assert!(marked.len() == 1 && marked[0].ends_with("I love horror"), "{found:?}");
    assert!(found.iter().any(|text| text.ends_with("You finished “Title0x3”")));
}

#[test]
fn the_budget_is_kept_even_by_one_long_event() {
    let device = device();
    tell(&device, &[&"The lighthouse was tall. ".repeat(200)]);
    assert!(recall(&device, "lighthouse", 80)[0].ends_with('…'));
    assert_eq!(recall(&device, "lighthouse", 0), [""; 0]);
}

/// The real embedder in another vector space of the same size, or failing if it has no name.
struct Changed(&'static str);

impl Embedder for Changed {
    fn id(&self) -> &str {
        self.0
    }
    fn dimensions(&self) -> usize {
        embedder().dimensions()
    }
    fn embed(&self, texts: &[&str]) -> model::Result<Vec<Vec<f32>>> {
        let mut vectors = embedder().embed(texts)?;
        vectors.iter_mut().for_each(|vector| vector.reverse());
        Ok(if self.0.is_empty() { Vec::new() } else { vectors })
    }
}

#[test]
fn another_embedder_is_noticed_and_the_events_are_indexed_again() {
    let folder = tempfile::tempdir().unwrap();
    let open = |embedder| builder().embedder(embedder).open(folder.path(), "ann").unwrap();
    tell(&open(embedder()), &["Our puppy chewed the sofa again"]);
    let device = open(Arc::new(Changed("reversed")));
    assert_eq!(recall(&device, "dog damaging furniture", 200), [""; 0]);
    assert_eq!(recall(&device, "puppy", 200).len(), 1);
    device.maintain(AMPLE).unwrap();
    assert_eq!(recall(&device, "dog damaging furniture", 200).len(), 1);
}

#[test]
fn a_broken_embedder_is_reported_and_loses_nothing() {
    let device = builder().embedder(Arc::new(Changed(""))).open_in_memory().unwrap();
    let told = device.tell("I love westerns, but never horror").unwrap();
    assert!(matches!(told.warning, Some(Warning::Embedder(_))));
    assert_eq!(score(&device, "horror-0"), None);
    assert!(matches!(device.maintain(AMPLE).unwrap().warnings[..], [Warning::Embedder(_)]));
    let recalled = device.recall("horror", 100).unwrap();
    assert!(recalled.warning.is_some() && recalled.memories.len() == 2);
}

#[test]
fn a_question_about_tastes_of_a_kind_or_about_all_of_them_finds_them() {
    let device = listener();
    tell(&device, &["I love westerns", "I like sushi", "I like jazz", "My sister loves opera"]);
    let recalled = |question| {
        let memories = device.recall(question, 500).unwrap().memories.into_iter();
        let mut beliefs: Vec<String> =
            memories.filter(|found| found.belief.is_some()).map(|found| found.text).collect();
        beliefs.retain(|text| !text.contains("sister"));
        beliefs.sort();
        beliefs
    };
    assert!(recalled("Which films do I like?").contains(&"Loves westerns".to_owned()));
    assert_eq!(recalled("What kind of food does the user prefer?"), ["Likes sushi"]);
    assert_eq!(recalled("What do I like?"), ["Likes jazz", "Likes sushi", "Loves westerns"]);
    assert_eq!(recalled("Which tax forms do I like?"), [""; 0]);
}
