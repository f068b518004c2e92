//! Reading conversations a turn at a time, and scoring them against the values of LAPS.

use anyhow::{Context, Result};
use nearlore_model::{Control, Scope};
use nearlore_speech::reader::Passage;
use nearlore_speech::{Claim, Reader, Statement, Utterance, read_by_rule};

use super::Bench;
use super::laps::{Session, Tally};

/// One turn of the user's.
#[derive(Clone, Default)]
pub struct Turn {
    pub previous: String,
    pub text: String,
}

impl Turn {
    /// The user's turns, from messages marked with whether they are the user's. Messages in a row
    /// from one side are one turn.
    pub fn all(messages: &[(bool, String)]) -> Vec<Self> {
        let mut previous = String::new();
        let mut turns = Vec::new();
        for run in messages.chunk_by(|a, b| a.0 == b.0) {
            let text = run.iter().map(|(_, text)| &**text).collect::<Vec<_>>().join("\n");
            if run[0].0 {
                turns.push(Self { previous: std::mem::take(&mut previous), text });
            } else {
                previous = text;
            }
        }
        turns
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stance {
    For,
    Against,
}

/// A taste or a rule, as far as the labels can judge it.
#[derive(Clone, Debug)]
pub struct Taste {
    pub topic: String,
    pub stance: Stance,
    pub lasting: bool,
}

impl Taste {
    /// Wishes of the moment count, and so does a diet. Other facts and retractions have no stance.
    pub fn of(statement: &Statement) -> Option<Self> {
        let stance = match &statement.claim {
            Claim::Likes => Stance::For,
            Claim::Dislikes | Claim::Never | Claim::Allergic | Claim::Intolerant => Stance::Against,
            Claim::Fact { attribute } | Claim::Detail { attribute }
                if attribute == "diet" && !statement.topic.starts_with("not ") =>
            {
                Stance::For
            }
            _ => return None,
        };
        Some(Self { topic: statement.topic.clone(), stance, lasting: statement.lasting })
    }
}

pub fn run(bench: &Bench, sessions: Vec<Session>) -> Result<()> {
    let values: usize = sessions.iter().map(|session| session.values.len()).sum();
    println!("{} sessions, {values} values", sessions.len());
    for (name, reader) in bench.readers() {
        let heard = sessions.iter().map(|session| hear(bench, &reader, &session.turns));
        let heard = heard.collect::<Result<Vec<_>>>()?;
        for (what, with_wishes) in [("statements", true), ("lasting ones", false)] {
            let tally = |(session, heard): (&Session, &Vec<Taste>)| {
                Tally::of(session, heard.iter().filter(|taste| taste.lasting || with_wishes))
            };
            let all: Tally = sessions.iter().zip(&heard).map(tally).sum();
            let [f1, precision, recall] = [all.f1(), all.precision(), all.recall()];
            let tastes = all.recall_of_tastes();
            println!(
                "{name}, {what}: F1 {f1:.3}, precision {precision:.3}, recall {recall:.3} ({tastes:.3} of tastes)"
            );
        }
        if bench.args.errors && reader != Reader::off() {
            sessions.iter().zip(&heard).for_each(|(session, heard)| session.print_errors(heard));
        }
    }
    Ok(())
}

/// What the model and the grammar find in a conversation, in order. The grammar has the last word
/// in each turn, as on a device.
fn hear(bench: &Bench, reader: &Reader, turns: &[Turn]) -> Result<Vec<Taste>> {
    let model = reader.on(&*bench.model, &Scope::new("laps"));
    (model.is_some() || *reader == Reader::off())
        .then_some(())
        .context("no adapter ships for this model")?;
    let mut statements = Vec::new();
    for Turn { previous, text } in turns {
        for (model, passage) in model.iter().cycle().zip(Passage::all(text, previous)) {
            statements.extend(model.read(&passage, &[], &Control::default())?.statements);
        }
        statements.extend(read_by_rule(&Utterance::new(text).after(previous)));
    }
    Ok(statements.iter().filter_map(Taste::of).collect())
}

/// The words of a text, in lower case and without apostrophes.
pub fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(Into::into).collect()
}

/// Whether a word is in a list separated by spaces.
pub fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}
