//! LAPS (Joko et al., 2024): sessions about films and recipes, with the preferences stated in each.
//!
//! The validation part has 143 sessions. A model extracted their 1,071 values, and the crowd
//! workers who wrote the sessions checked them. A statement matches a value if they have the same
//! stance and share at least half of the words of each. The labels omit some tastes that were
//! plainly stated, which count as errors. Others are paraphrases, which a reader that copies cannot
//! find.
//!
//! | | precision | recall | recall of tastes | F1 |
//! | --- | --- | --- | --- | --- |
//! | the grammar alone | 0.887 | 0.100 | 0.148 | 0.180 |
//! | with the reader | 0.765 | 0.364 | 0.465 | 0.494 |
//! | the same, without wishes of the moment | 0.790 | 0.298 | 0.405 | 0.433 |

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use nearlore_speech::Statement;
use nearlore_text::singular;
use serde::Deserialize;

pub struct Session {
    pub turns: Vec<Turn>,
    pub values: Vec<Value>,
}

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
    pub fn of(Statement { claim, lasting, .. }: &Statement) -> Option<Self> {
        let topic = claim.subject.name().to_owned();
        let is_diet = claim.subject.attribute() == Some("diet") && !topic.starts_with("not ");
        let stance = if claim.strength > 0.0 { Stance::For } else { Stance::Against };
        (claim.is_taste() || is_diet).then_some(Self { topic, stance, lasting: *lasting })
    }
}

/// A labelled value.
pub struct Value {
    pub words: BTreeSet<String>,
    pub stance: Stance,
    /// False for circumstances: company, time, skill, the occasion, and what is at hand.
    pub is_taste: bool,
}

const CIRCUMSTANCES: [&str; 5] = ["companions", "availability", "skill", "occasion", "platform"];
/// Words that give a value's stance when it starts with them: "cannot eat pork", "likes to laugh".
const DENIALS: &str = "no not nothing non without dont doesnt cant cannot avoid avoids dislike \
    dislikes allergic";
const LEAD_INS: &str =
    "do does eat like likes love loves enjoy enjoys prefer prefers really tend to of";
/// "No allergies" and "none" say that there is no value.
const BLANKS: &str =
    "none allergy restriction requirement preference goal dietary specific special";

/// The sessions of the "train" or the "val" part.
pub fn load(folder: &Path, part: &str) -> Result<Vec<Session>> {
    #[derive(Deserialize)]
    struct Person {
        sessions: Vec<Record>,
    }
    #[derive(Deserialize)]
    struct Record {
        dialogue: Vec<Message>,
        preferences: BTreeMap<String, Vec<String>>,
    }
    #[derive(Deserialize)]
    struct Message {
        role: String,
        message: String,
    }

    let mut sessions = Vec::new();
    for topic in ["movie", "recipe"] {
        let path = folder.join(format!("laps/{topic}_{part}.json"));
        let context = || format!("reading {}", path.display());
        let text = std::fs::read_to_string(&path).with_context(context)?;
        let people: Vec<Person> = serde_json::from_str(&text).with_context(context)?;
        for record in people {
            sessions.extend(record.sessions.into_iter().map(|Record { dialogue, preferences }| {
                let messages: Vec<_> =
                    dialogue.into_iter().map(|m| (m.role == "User", m.message)).collect();
                let mut values: Vec<Value> = Vec::new();
                for (category, labels) in &preferences {
                    for new in labels.iter().filter_map(|label| Value::of(category, label)) {
                        match values
                            .iter_mut()
                            .find(|old| old.words == new.words && old.stance == new.stance)
                        {
                            Some(old) => old.is_taste |= new.is_taste,
                            None => values.push(new),
                        }
                    }
                }
                Session { turns: Turn::all(&messages), values }
            }));
        }
    }
    Ok(sessions)
}

impl Session {
    pub fn print_errors(&self, heard: &[Taste]) {
        let wrong = heard.iter().filter(|taste| !self.values.iter().any(|it| it.matches(taste)));
        let missed = self.values.iter().filter(|value| !heard.iter().any(|it| value.matches(it)));
        println!(
            "  wrong: {:?}",
            Vec::from_iter(wrong.map(|it| (it.stance, &it.topic, it.lasting)))
        );
        println!("  missed: {:?}", Vec::from_iter(missed.map(|it| (it.stance, &it.words))));
    }
}

impl Value {
    /// The stance is the category's, or against if the value is worded as a denial: "no gore".
    fn of(category: &str, label: &str) -> Option<Self> {
        let all = words(label);
        let leads = |word: &&String| among(word, DENIALS) || among(word, LEAD_INS);
        let (lead, value) = all.split_at(all.iter().take_while(leads).count());
        let denied = lead.iter().any(|word| among(word, DENIALS));
        let words = stems(&value.join(" "));
        let blank = words.iter().any(|word| among(word, BLANKS));
        if words.is_empty() || blank && (denied || words.contains("none")) {
            return None;
        }
        let harmful =
            ["allergy", "allergic", "intolerant", "intolerance"].iter().any(|w| words.contains(*w));
        let against = denied || harmful || category.ends_with("dislike") || category == "allergies";
        let stance = if against { Stance::Against } else { Stance::For };
        let is_taste = !CIRCUMSTANCES.iter().any(|part| category.contains(part));
        Some(Self { words, stance, is_taste })
    }

    /// Whether the words that it shares with the topic are at least half of each.
    pub fn is_about(&self, topic: &str) -> bool {
        let topic = stems(topic);
        2 * self.words.intersection(&topic).count() >= self.words.len().max(topic.len())
    }

    fn matches(&self, taste: &Taste) -> bool {
        self.stance == taste.stance && self.is_about(&taste.topic)
    }
}

/// A text's words in the singular, without articles.
fn stems(text: &str) -> BTreeSet<String> {
    let words = words(text).into_iter().filter(|word| !among(word, "a an the"));
    words.map(|word| singular(&word)).collect()
}

/// The words of a text, without apostrophes.
fn words(text: &str) -> Vec<String> {
    nearlore_text::words(text).map(|word| word.text.replace('\'', "")).collect()
}

/// Whether a word is in a list separated by spaces.
fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// Counts of beliefs and of values.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    beliefs: usize,
    right: usize,
    values: usize,
    found: usize,
    tastes: usize,
    tastes_found: usize,
}

impl Tally {
    /// As in the memory, the last word on a topic is the belief.
    pub fn of<'a>(session: &Session, heard: impl IntoIterator<Item = &'a Taste>) -> Self {
        let beliefs: BTreeMap<_, _> = heard.into_iter().map(|it| (stems(&it.topic), it)).collect();
        let is_right = |taste: &&&Taste| session.values.iter().any(|value| value.matches(taste));
        let is_found = |value: &&Value| beliefs.values().any(|taste| value.matches(taste));
        let tastes = || session.values.iter().filter(|value| value.is_taste);
        Self {
            beliefs: beliefs.len(),
            right: beliefs.values().filter(is_right).count(),
            values: session.values.len(),
            found: session.values.iter().filter(is_found).count(),
            tastes: tastes().count(),
            tastes_found: tastes().filter(is_found).count(),
        }
    }

    pub fn precision(&self) -> f64 {
        self.right as f64 / self.beliefs.max(1) as f64
    }

    pub fn recall(&self) -> f64 {
        self.found as f64 / self.values.max(1) as f64
    }

    pub fn recall_of_tastes(&self) -> f64 {
        self.tastes_found as f64 / self.tastes.max(1) as f64
    }

    pub fn f1(&self) -> f64 {
        let (precision, recall) = (self.precision(), self.recall());
        2.0 * precision * recall / (precision + recall).max(f64::MIN_POSITIVE)
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            beliefs: a.beliefs + b.beliefs,
            right: a.right + b.right,
            values: a.values + b.values,
            found: a.found + b.found,
            tastes: a.tastes + b.tastes,
            tastes_found: a.tastes_found + b.tastes_found,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_needs_half_of_each_side_and_the_stance() {
        let matches = |category, label, topic: &str, stance| {
            let taste = Taste { topic: topic.into(), stance, lasting: true };
            Value::of(category, label).unwrap().matches(&taste)
        };
        assert!(matches("cuisine_like", "Italian", "italian food", Stance::For));
        assert!(matches("content_restrictions", "No zombies", "zombie", Stance::Against));
        assert!(!matches("dish_like", "chicken pasta bake", "pasta", Stance::For));
        assert!(!matches("dish_like", "pasta", "chicken pasta bake", Stance::For));
        assert!(!matches("dish_dislike", "pasta", "pasta", Stance::For));
        assert!(matches("diet_requirements", "cannot eat pork", "pork", Stance::Against));
        assert!(Value::of("allergies", "No allergies").is_none());
    }
}
