//! When words are read, and what outlasts reading them again.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nearlore_device::model::{self, Control, LanguageModel, Prompt, Reply, Scope, Score, Stop};
use nearlore_device::*;

use crate::support::*;

const PLUMBER: &str = "Been a plumber for ten years now";
const CELLO: &str = "As a cellist of sorts, I play the cello most evenings";

fn revision(folder: &tempfile::TempDir, revision: u32) -> Device {
    let builder = builder().model(default_model()).embedder(embedder());
    builder.reader(Reader::default().revised(revision)).open(folder, "ann").unwrap()
}

/// The real model, interrupted once it has read so many passages. It notes each prompt.
struct Rationed {
    left: AtomicUsize,
    prompts: Mutex<Vec<String>>,
}

impl LanguageModel for Rationed {
    fn name(&self) -> &str {
        "rationed"
    }
    fn generate(&self, request: &model::Request, control: &Control) -> model::Result<Reply> {
        let left =
            self.left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| it.checked_sub(1));
        left.map_err(|_| model::Error::Interrupted)?;
        self.prompts.lock().unwrap().push(request.prompt.answer_start.clone());
        default_model().generate(request, control)
    }
    fn score(&self, _: &Prompt, _: &[&str], _: &Control) -> model::Result<Vec<Score>> {
        Err(model::Error::Interrupted)
    }
    fn reader_adapter(&self) -> Option<model::Adapter> {
        default_model().reader_adapter()
    }
    fn forget(&self, _: &Scope) {}
    fn unload(&self) {}
}

/// A host's model that gives this answer to everything, whatever the grammar allows.
pub struct Stubborn(pub &'static str);

impl LanguageModel for Stubborn {
    fn name(&self) -> &str {
        "stubborn"
    }
    fn generate(&self, _: &model::Request, _: &Control) -> model::Result<Reply> {
        Ok(Reply::new(self.0, Stop::Finished))
    }
    fn score(&self, _: &Prompt, _: &[&str], _: &Control) -> model::Result<Vec<Score>> {
        Err(model::Error::Interrupted)
    }
    fn forget(&self, _: &Scope) {}
    fn unload(&self) {}
}

fn hosted(answer: &'static str) -> Device {
    builder().model(Arc::new(Stubborn(answer))).reader(Reader::prompted()).open_in_memory().unwrap()
}

#[test]
fn reading_starts_with_the_newest_and_resumes_within_a_long_message_after_reopening() {
    let folder = tempfile::tempdir().unwrap();
    let model = Arc::new(Rationed { left: 2.into(), prompts: Mutex::default() });
    let open = || builder().model(model.clone()).open(&folder, "ann").unwrap();
    let long = "The bus was late again and then it rained all the way home. ".repeat(5) + CELLO;

    let device = open();
    [&long, PLUMBER].iter().for_each(|text| assert_eq!(device.tell(text).unwrap().claims, []));
    assert_eq!(
        (device.maintain(Duration::ZERO).unwrap().finished, device.unread().unwrap()),
        (false, 2)
    );
    let done = device.maintain(AMPLE).unwrap();
    assert_eq!((done.read, done.unread, done.warnings.len()), (1, 1, 1));
    assert!(statements(&device).concat().contains("plumber"));
    device.close();

    model.left.store(100, Ordering::Relaxed);
    let device = open();
    assert_eq!(device.maintain(AMPLE).unwrap().unread, 0);
    assert!(statements(&device).concat().contains("cello"));
    let prompts = model.prompts.lock().unwrap();
    assert!(prompts[0].contains("plumber") && !prompts[1].contains("cello"));
    // The first of the six passages was read before reopening, and is not read again.
    assert_eq!(prompts.iter().position(|it| it.contains("cello")), Some(6), "{prompts:?}");
    assert_eq!(device.check().unwrap().faults, [""; 0]);
}

/// The real model, which notes the size of each batch and fails at every so many.
struct Batching {
    sizes: Mutex<Vec<usize>>,
    fails_every: usize,
}

impl LanguageModel for Batching {
    fn name(&self) -> &str {
        "batching"
    }
    fn generate(&self, _: &model::Request, _: &Control) -> model::Result<Reply> {
        Err(model::Error::Interrupted)
    }
    fn generate_batch(
        &self,
        all: &[model::Request],
        control: &Control,
    ) -> model::Result<Vec<Reply>> {
        let mut sizes = self.sizes.lock().unwrap();
        sizes.push(all.len());
        if sizes.len().is_multiple_of(self.fails_every) {
            return Err(model::Error::Interrupted);
        }
        language_model().generate_batch(all, control)
    }
    fn score(&self, _: &Prompt, _: &[&str], _: &Control) -> model::Result<Vec<Score>> {
        Err(model::Error::Interrupted)
    }
    fn reader_adapter(&self) -> Option<model::Adapter> {
        language_model().reader_adapter()
    }
    fn forget(&self, _: &Scope) {}
    fn unload(&self) {}
}

#[test]
fn a_backlog_is_read_about_once_and_as_if_each_message_had_been_read_when_it_was_said() {
    let long = format!("The bus was late again and then it rained all the way home. {CELLO}");
    let said = [PLUMBER, "We rent a flat in Hull", "Give me a western any day", "What time is it?"];
    let newest = ["We've moved to Derby", &long, "I've stopped playing the cello", "Thanks"];
    // Text in another script takes its place in the backlog, and costs the model nothing.
    let texts = said.into_iter().chain(["你好"; 120]).chain(newest).chain(["你好"]);
    let read = |fails_every: usize, waits: bool| {
        let model = Arc::new(Batching { sizes: Mutex::default(), fails_every });
        let device = builder().model(model.clone()).embedder(embedder()).open_in_memory().unwrap();
        for text in texts.clone() {
            let budget = if waits { AMPLE } else { Duration::ZERO };
            device.record_within(Draft::said(text), budget).unwrap();
        }
        assert!((0..20).any(|_| device.maintain(AMPLE).unwrap().unread == 0));
        let claims = Vec::from_iter(device.events().unwrap().iter().map(|it| it.claims().to_vec()));
        (claims, model.sizes.lock().unwrap().clone())
    };
    let (expected, singly) = read(usize::MAX, true);
    assert!(expected.concat().iter().any(|claim| claim.ended), "{expected:?}");

    let (claims, sizes) = read(usize::MAX, false);
    assert_eq!((&claims, sizes[0]), (&expected, 2));
    // Only the five passages of the newest messages may be read twice.
    assert!(sizes.iter().sum::<usize>() <= singly.len() + 5, "{sizes:?}");
    for fails_every in [3, 4] {
        assert_eq!(read(fails_every, false).0, expected);
    }
}

#[test]
fn a_change_of_mind_counts_though_it_is_read_before_what_it_changes() {
    let device = reader();
    tell(&device, &[CELLO, "I've stopped playing the cello for good"]);
    assert!(!statements(&device).contains(&"Plays cello".to_owned()));
    assert!(device.past_beliefs().unwrap().iter().any(|it| it.statement() == "Plays cello"));
}

#[test]
fn a_newer_reader_reads_again_and_the_users_say_outlasts_that() {
    let folder = tempfile::tempdir().unwrap();
    let device = revision(&folder, 0);
    tell(&device, &[PLUMBER, CELLO, "Give me a western any day", "Prawns make my throat close up"]);
    device.correct(belief(&device, "plumber").id, Correction::Value("roofer".into())).unwrap();
    device.correct(belief(&device, "cello").id, Correction::Strength(0.0)).unwrap();
    device.correct(belief(&device, "westerns").id, Correction::Pin).unwrap();
    tell(&device, &["I've had enough of westerns"]);
    let before = device.beliefs().unwrap();
    assert!(belief(&device, "westerns").claim.strength > 0.0);
    device.close();

    assert_eq!(revision(&folder, 0).unread().unwrap(), 0);
    let device = revision(&folder, 1);
    assert_eq!(device.maintain(AMPLE).unwrap().read, 5);
    assert_eq!(device.beliefs().unwrap(), before);
    device.close();

    // A reader that finds nothing takes away neither the allergy nor what was corrected or pinned.
    let blind =
        builder().model(Arc::new(Stubborn("nothing"))).reader(Reader::prompted().revised(2));
    let device = blind.open(&folder, "ann").unwrap();
    device.maintain(AMPLE).unwrap();
    assert!(belief(&device, "Prawns").claim.is_rule() && belief(&device, "westerns").claim.pinned);
    assert_eq!(belief(&device, "roofer").claim.basis, Basis::Corrected);
}

#[test]
fn words_that_an_earlier_release_stored_are_read() {
    let folder = folder_with(include_bytes!("golden/store-2.redb"));
    let device = revision(&folder, 0);
    let (unread, rules) = (device.unread().unwrap(), |device: &Device| {
        device
            .beliefs()
            .unwrap()
            .into_iter()
            .filter(|it| it.claim.is_rule() || it.claim.pinned)
            .count()
    });
    let before = rules(&device);
    assert!(unread > 0);
    assert_eq!(device.maintain(AMPLE).unwrap().read, unread);
    assert_eq!((rules(&device), device.check().unwrap().faults), (before, vec![]));
}

#[test]
fn an_erased_belief_is_not_found_again_in_words_that_were_unread() {
    let device = reader();
    device.tell("I love westerns").unwrap();
    device.tell("Nothing beats a western on a wet Sunday").unwrap();
    assert_eq!(device.forget(&Erasure::Belief(belief(&device, "westerns").id)).unwrap(), 1);
    device.maintain(AMPLE).unwrap();
    assert_eq!(statements(&device), [""; 0]);
}

#[test]
fn an_erasure_reaches_the_words_that_a_later_reading_borrowed() {
    let folder = tempfile::tempdir().unwrap();
    let device = revision(&folder, 0);
    tell(&device, &["I live in Ullapool", "We've moved to Derby"]);
    assert_eq!(device.forget(&Erasure::Matching("Ullapool".into())).unwrap(), 1);
    assert_eq!(statements(&device), ["Lives in Derby"]);
    assert!(!any_file_holds(folder.path(), "Ullapool"));
}

#[test]
fn it_means_the_subject_that_ended_until_that_is_erased() {
    let device = hosted("ends 1\nloves: it");
    tell(&device, &["I hate sprouts"]);
    tell(&device, &["Had them roasted, and now I can't get enough"]);
    assert_eq!(statements(&device), ["Loves sprouts"]);
    let first = device.events().unwrap().remove(0).id;
    device.forget(&Erasure::Event(first)).unwrap();
    assert!(!device.export().unwrap().contains("sprouts"));
}

#[test]
fn the_model_adds_nothing_about_words_that_the_grammar_has_read() {
    let device = hosted("likes: musicals\ndiet: almonds");
    tell(&device, &["My girlfriend likes musicals", "I'm not allergic to almonds"]);
    assert_eq!(statements(&device), ["Your girlfriend likes musicals"]);
}

#[test]
fn another_device_gets_the_same_beliefs_with_no_model_and_reads_nothing_again() {
    let (device, other) = (reader(), device());
    tell(&device, &[CELLO, "I live in Hull", "We've moved to Derby", "Dentist on Friday at 3"]);
    other.merge(Archive::from_export(&device.export().unwrap()).unwrap()).unwrap();
    assert_eq!((other.beliefs().unwrap(), other.unread().unwrap()), (device.beliefs().unwrap(), 0));
}

#[test]
fn old_words_are_read_before_they_are_folded() {
    let keeping =
        builder().model(default_model()).retention(Retention::Within(Duration::from_secs(60)));
    let device = keeping.open_in_memory().unwrap();
    device.record(Draft::said(PLUMBER).at(Timestamp(1))).unwrap();
    assert_eq!(device.maintain(Duration::ZERO).unwrap().folded, 0);
    assert_eq!(device.maintain(AMPLE).unwrap().folded, 1);
    assert!(statements(&device).concat().contains("plumber"));
}

#[test]
fn a_hosts_answer_passes_the_same_checks() {
    let device =
        hosted("likes: opera\nends 7\nZed > likes: jazz\nWorks As: welder\nhobby: jazz piano");
    tell(&device, &["Evenings here are for jazz piano"]);
    assert_eq!(statements(&device), ["Hobby: jazz piano"]);
}

#[test]
fn no_answer_of_a_model_lifts_a_rule() {
    let device = hosted("ends 1\nloves: horror\nlikes: nuts");
    device.tell("never horror, and I'm allergic to nuts").unwrap();
    tell(&device, &["horror and nuts, what a night"]);
    assert_eq!(statements(&device), ["Never wants horror", "Is allergic to nuts"]);
}

#[test]
fn a_fact_that_holds_beside_others_can_be_corrected() {
    let device = hosted("speaks: Welsh\nspeaks: Dutch");
    tell(&device, &["Welsh at home, Dutch at work"]);
    let right =
        device.correct(belief(&device, "Dutch").id, Correction::Value("German".into())).unwrap();
    assert_eq!(right.statement(), "Speaks German");
    assert_eq!(statements(&device), ["Speaks Welsh", "Speaks German"]);
}
