//! What the two data sets and their readers have in common.

use anyhow::Result;
use nearlore_speech::{Claim, Holder, Statement, Utterance};

/// One turn of the user's.
#[derive(Clone, Default)]
pub struct Turn {
    pub previous: String,
    pub text: String,
    pub names: Vec<String>,
}

impl Turn {
    pub fn utterance(&self) -> Utterance<'_> {
        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        Utterance::new(&self.text).after(&self.previous).with_names(&names)
    }

    /// The user's turns, from messages marked with whether they are the user's. Messages in a row
    /// from one side are one turn.
    pub fn all(messages: &[(bool, String)]) -> Vec<Self> {
        let mut previous = String::new();
        let mut turns = Vec::new();
        for run in messages.chunk_by(|a, b| a.0 == b.0) {
            let text = run.iter().map(|(_, text)| &**text).collect::<Vec<_>>().join("\n");
            if run[0].0 {
                turns.push(Self { previous: std::mem::take(&mut previous), text, names: vec![] });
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
    pub own: bool,
}

impl Taste {
    /// Wishes of the moment count, and so does a diet. Other facts and retractions have no stance.
    pub fn of(statement: &Statement) -> Option<Self> {
        let stance = match &statement.claim {
            Claim::Likes => Stance::For,
            Claim::Dislikes | Claim::Never => Stance::Against,
            Claim::Fact { attribute }
                if attribute == "diet" && !statement.topic.starts_with("not ") =>
            {
                Stance::For
            }
            Claim::Fact { .. } | Claim::Allowed => return None,
        };
        let (topic, own) = (statement.topic.clone(), statement.holder == Holder::User);
        Some(Self { topic, stance, own })
    }

    pub fn all(statements: &[Statement]) -> Vec<Self> {
        statements.iter().filter_map(Self::of).collect()
    }
}

pub type Reader<'a> = &'a dyn Fn(&Turn) -> Result<Vec<Taste>>;

/// What the reader finds in a conversation, in order.
pub fn hear(turns: &[Turn], reader: Reader) -> Result<Vec<Taste>> {
    Ok(turns.iter().map(reader).collect::<Result<Vec<_>>>()?.concat())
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
