//! The baselines: a keyword gives the stance.

use super::talk::{Stance, Taste, Turn, among, words};

const FOR: &str = "like likes liked love loves loved enjoy enjoys enjoyed prefer prefers favorite \
    favourite fan adore want";
const AGAINST: &str = "dislike dislikes disliked hate hates hated allergic avoid";
const PRAISE: &str = "good great awesome amazing funny best classic";
const SCORN: &str = "bad boring awful terrible worst";
const NEGATIONS: &str = "not dont doesnt didnt never no cant wasnt isnt";
const FILLERS: &str = "a an the to of is are some any really very watch watching eat eating cook \
    make have try something";
const STOPS: &str = "i it that this you they them we but because so if when as for with in on at \
    which how what too my me be do";

/// Up to three words of each item in the list that follows a keyword.
pub fn spans(turn: &Turn) -> Vec<Taste> {
    let mut tastes = Vec::new();
    for sentence in sentences(&turn.text) {
        let words = words(&sentence.replace(',', " and "));
        for at in 0..words.len() {
            let Some(stance) = stance(&words, at, false) else { continue };
            let list = words[at + 1..].split(|word| among(word, STOPS)).next().unwrap_or_default();
            for item in list.split(|word| word == "and" || word == "or") {
                let kept = item.iter().filter(|word| !among(word, FILLERS)).take(3);
                let topic = kept.cloned().collect::<Vec<_>>().join(" ");
                tastes.extend((!topic.is_empty()).then(|| taste(topic, stance)));
            }
        }
    }
    tastes
}

/// A sentence's first keyword, applied to the names in it or else to those of the previous turn.
pub fn names(turn: &Turn) -> Vec<Taste> {
    let named =
        |text: &str| -> Vec<&String> { turn.names.iter().filter(|n| text.contains(*n)).collect() };
    // A title may hold a keyword or a full stop, so each is replaced by a mark with its number.
    let mark = |at: usize| format!("\u{1}{at}\u{1}");
    let marked = turn
        .names
        .iter()
        .enumerate()
        .fold(turn.text.clone(), |text, (at, name)| text.replace(name, &mark(at)));
    let mut tastes = Vec::new();
    for sentence in sentences(&marked) {
        let words = words(sentence);
        let Some(stance) = (0..words.len()).find_map(|at| stance(&words, at, true)) else {
            continue;
        };
        let here = (0..turn.names.len()).filter(|&at| sentence.contains(&mark(at)));
        let here: Vec<&String> = here.map(|at| &turn.names[at]).collect();
        let about = if here.is_empty() { named(&turn.previous) } else { here };
        tastes.extend(about.into_iter().map(|name| taste(name.clone(), stance)));
    }
    tastes
}

/// The stance of the word at this place, reversed by a negation up to three words before it.
fn stance(words: &[String], at: usize, verdicts: bool) -> Option<Stance> {
    let is =
        |verbs, adjectives| among(&words[at], verbs) || verdicts && among(&words[at], adjectives);
    let negated = words[at.saturating_sub(3)..at].iter().any(|word| among(word, NEGATIONS));
    let positive = is(FOR, PRAISE);
    (positive || is(AGAINST, SCORN)).then_some(if positive != negated {
        Stance::For
    } else {
        Stance::Against
    })
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split(['.', '!', '?', '\n'])
}

fn taste(topic: String, stance: Stance) -> Taste {
    Taste { topic, stance, own: true }
}
