//! Conversations through a real device: the time of a turn, and replies in a model's words.
//!
//! Deciding a move and storing its answer took 8.7 ms at the median on games, 3.9 ms on movies and
//! 2.4 ms on retail. On movies, all 135 replies that the model worded were read as meant.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nearlore_core::converse::ROUND;
use nearlore_device::{Aim, Answer, Conversation, Device, Error, Move, Prompt};
use nearlore_model::{self as model, Control, LanguageModel, Models, Scope};

use super::people::{People, Person, item};
use super::simulator::Simulator;

const TIMED: usize = 60;
const WORDED: usize = 12;

/// Deciding a move and storing its answer, on disk.
pub fn time(people: &People) -> Result<()> {
    let (folder, mut times) = (tempfile::tempdir()?, Vec::new());
    for person in people.test.iter().take(TIMED) {
        let device = Device::builder().catalog(people.catalog.clone());
        let device = device.open(folder.path(), &person.seed.to_string())?;
        hold(&device, people, person, |conversation, _, answer, deciding| {
            let started = Instant::now();
            device.answer(conversation, answer)?;
            times.push(deciding + started.elapsed());
            Ok(())
        })?;
    }
    times.sort();
    ensure!(!times.is_empty(), "no turn was played");
    let [median, slow] = [50, 99].map(|percent| times[(times.len() - 1) * percent / 100]);
    let (set, count) = (&people.name, times.len());
    println!(
        "{set}: of {count} turns, the median takes {median:.1?}, the 99th percentile {slow:.1?}"
    );
    Ok(())
}

/// The model words each answer, and the device reads those words.
pub fn worded(people: &People, name: &str) -> Result<()> {
    let models = Models::new(Models::default_folder());
    let (model, embedder) =
        (models.language_model(name)?, models.embedder(Models::DEFAULT_EMBEDDER)?);
    let (mut turns, mut understood, mut told, mut claims) = (0, 0, 0, 0);
    for person in people.test.iter().take(WORDED) {
        let builder = Device::builder().catalog(people.catalog.clone()).embedder(embedder.clone());
        let device = builder.open_in_memory()?;
        hold(&device, people, person, |conversation, prompt, answer, _| {
            let words = word(&*model, prompt, answer)?;
            turns += 1;
            match device.reply(conversation, &words) {
                Ok(heard) => {
                    claims += heard.claims.len();
                    match heard.answer {
                        read if read == answer => understood += 1,
                        read => eprintln!("“{words}” meant {answer:?} and was read as {read:?}"),
                    }
                }
                Err(Error::Invalid(_)) => device.answer(conversation, answer)?,
                Err(error) => return Err(error.into()),
            }
            Ok(())
        })?;
        told +=
            device.events()?.iter().filter(|event| event.id.as_str().starts_with("said")).count();
    }
    println!(
        "{}: {understood} of {turns} replies were read as meant; {told} went to `tell`, which formed {claims} lasting beliefs",
        people.name
    );
    Ok(())
}

/// One conversation about the person's last choice. `give` passes each answer to the device.
fn hold(
    device: &Device,
    people: &People,
    person: &Person,
    mut give: impl FnMut(&mut Conversation, &Prompt, Answer, Duration) -> Result<()>,
) -> Result<()> {
    device.import(person.past().to_vec())?;
    device.maintain(Duration::from_secs(60))?;
    let target = item(person.choices.last().context("a test user has an answer")?);
    let (user, mut conversation, mut run) =
        (Simulator::new(&people.catalog, person), Conversation::new(Aim::Find), 0);
    for turn in 0..ROUND {
        let started = Instant::now();
        let prompt = device.prompt(&mut conversation)?;
        let deciding = started.elapsed();
        let Some(made) = &prompt.made else { break };
        let answer = user.answer(made, target, run, &mut user.random(0, turn));
        run = if matches!(made, Move::Recommend(_)) { 0 } else { run + 1 };
        give(&mut conversation, &prompt, answer, deciding)?;
    }
    Ok(())
}

/// The model finishes a sentence that starts with the gist, so that it cannot lose the answer.
fn word(model: &dyn LanguageModel, prompt: &Prompt, answer: Answer) -> Result<String> {
    let start = match answer {
        Answer::Yes => "Yes, I".to_owned(),
        Answer::No => "No, I".to_owned(),
        Answer::Pick(at) => format!("I would go for {}, because", prompt.items[at].bare_title()),
        Answer::Leave => "Never mind, I".to_owned(),
        _ => "I'm not sure,".to_owned(),
    };
    let titles: Vec<&str> = prompt.items.iter().take(3).map(|item| item.bare_title()).collect();
    let asked = model::Prompt::new(Scope::new("simulator"))
        .system("You are a customer talking to a shop assistant. Answer in one short sentence.")
        .user(format!("{} {}", prompt.text, titles.join("; ")))
        .answer_start(&start);
    let request = model::Request::new(asked, 20).stop_at(".").stop_at("\n");
    Ok(format!("{start}{}.", model.generate(&request, &Control::default())?.text))
}
