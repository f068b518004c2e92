//! ReDial (Li et al., 2018): conversations in which the seeker labelled each film mentioned.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::talk::{Stance, Taste, Turn, words};

pub struct Conversation {
    /// Numbers the seeker, so that a split can keep their conversations together.
    pub person: usize,
    pub turns: Vec<Turn>,
    pub films: Vec<Film>,
}

pub struct Film {
    pub title: String,
    /// None for "did not say".
    pub stance: Option<Stance>,
    pub seen: bool,
}

/// The conversations to train on and those to measure on: a third of the seekers, by their number.
pub fn load(folder: &Path) -> Result<(Vec<Conversation>, Vec<Conversation>)> {
    let path = folder.join("redial/valid_data.jsonl");
    let context = || format!("reading {}", path.display());
    let text = std::fs::read_to_string(&path).with_context(context)?;
    let records = text.lines().map(|line| serde_json::from_str(line).with_context(context));
    let all = records.map(|record| record.map(Conversation::of)).collect::<Result<Vec<_>>>()?;
    Ok(all
        .into_iter()
        .filter(|it| !it.films.is_empty())
        .partition(|it| !it.person.is_multiple_of(3)))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    /// This and the next are objects by film id, or else empty arrays.
    movie_mentions: serde_json::Value,
    initiator_questions: serde_json::Value,
    initiator_worker_id: usize,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    text: String,
    sender_worker_id: usize,
}

impl Conversation {
    /// Each `@id` becomes the film's title, which the reader is given as a catalogue's name.
    fn of(record: Record) -> Self {
        let mentions = record.movie_mentions.as_object().into_iter().flatten();
        let titles: BTreeMap<&str, &str> = mentions
            .filter_map(|(id, title)| Some((&**id, title.as_str()?.split(" (").next()?.trim())))
            .collect();
        let spell = |text: &str| {
            let mut parts = text.split('@');
            let start = parts.next().unwrap_or_default().to_owned();
            parts.fold(start, |text, part| {
                let (id, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
                format!("{text} {} {rest}", titles.get(id).unwrap_or(&id))
            })
        };
        let person = record.initiator_worker_id;
        let messages =
            record.messages.iter().map(|m| (m.sender_worker_id == person, spell(&m.text)));
        let mut turns = Turn::all(&messages.collect::<Vec<_>>());
        for turn in &mut turns {
            let occurs =
                |title: &&&str| turn.text.contains(*title) || turn.previous.contains(*title);
            turn.names = titles.values().filter(occurs).map(|&title| title.into()).collect();
        }
        let answers = record.initiator_questions.as_object().into_iter().flatten();
        let films = answers.filter_map(|(id, answer)| {
            let stance = match answer["liked"].as_u64()? {
                0 => Some(Stance::Against),
                1 => Some(Stance::For),
                _ => None,
            };
            Some(Film { title: (*titles.get(&**id)?).into(), stance, seen: answer["seen"] == 1 })
        });
        Self { person, turns, films: films.collect() }
    }

    /// The film with the longest title that the topic holds.
    pub fn film(&self, topic: &str) -> Option<usize> {
        let spaced = |text: &str| format!(" {} ", words(text).join(" "));
        let topic = spaced(topic);
        let held =
            (0..self.films.len()).filter(|&at| topic.contains(&spaced(&self.films[at].title)));
        held.max_by_key(|&at| self.films[at].title.len())
    }
}

/// Films by label and then by reading: liked, disliked, did not say.
#[derive(Clone, Copy, Default)]
pub struct Confusion([[usize; 3]; 3]);

impl Confusion {
    /// The user's own last word on a film is their stance, and silence is "did not say".
    pub fn of<'a>(conversation: &Conversation, heard: impl IntoIterator<Item = &'a Taste>) -> Self {
        let mut read = vec![None; conversation.films.len()];
        for taste in heard.into_iter().filter(|taste| taste.own) {
            if let Some(at) = conversation.film(&taste.topic) {
                read[at] = Some(taste.stance);
            }
        }
        let class = |stance: Option<Stance>| stance.map_or(2, |stance| stance as usize);
        let mut counts = [[0; 3]; 3];
        for (film, read) in conversation.films.iter().zip(read) {
            counts[class(film.stance)][class(read)] += 1;
        }
        Self(counts)
    }

    /// The same films, all taken to be liked.
    pub fn majority(self) -> Self {
        Self(self.0.map(|row| [row.iter().sum(), 0, 0]))
    }

    pub fn f1(&self, class: usize) -> f64 {
        let either: usize = (0..3).map(|other| self.0[class][other] + self.0[other][class]).sum();
        2.0 * self.0[class][class] as f64 / either.max(1) as f64
    }

    pub fn macro_f1(&self) -> f64 {
        (0..3).map(|class| self.f1(class)).sum::<f64>() / 3.0
    }

    /// The share of the stances read that are the label.
    pub fn precision(&self) -> f64 {
        let read: usize = self.0.iter().map(|row| row[0] + row[1]).sum();
        (self.0[0][0] + self.0[1][1]) as f64 / read.max(1) as f64
    }
}

impl std::iter::Sum for Confusion {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let add =
            |a: Self, b: Self| Self([0, 1, 2].map(|i| [0, 1, 2].map(|j| a.0[i][j] + b.0[i][j])));
        all.fold(Self::default(), add)
    }
}
