//! The terms by which a text is matched, and how much each counts.

use nearlore_text::{Kind, Word, stem};

use crate::english;

/// Pronouns, particles and question words of Chinese, Japanese and Korean.
const FILLERS: &str = "的了是在我你他她它们們吗嗎呢吧啊什么麼哪谁誰这這那个個和也很有私何\
    はがをにのでともへかすまたしだ은는이가을를의에다요";

/// A stemmed word or, in a script without spaces, one or two characters.
#[derive(Debug)]
pub struct Term {
    pub key: String,
    /// How much a match says, from 0 for grammar to 1 for a whole word.
    pub weight: f32,
}

/// The terms of a text's smallest words, in order. In a script without spaces they are each
/// character and each adjacent pair, which finds words without a dictionary.
pub fn terms(words: &[Word]) -> Vec<Term> {
    let is_filler = |word: &Word| FILLERS.contains(&word.text);
    let mut terms = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let weight = match word.kind {
            Kind::Spaced | Kind::Sign => {
                terms.push(whole_word(&word.text));
                continue;
            }
            Kind::Dense | Kind::Emoji if !is_filler(word) => 0.5,
            _ => 0.0,
        };
        let is_adjacent = |it: &&Word| it.kind == word.kind && it.span.end == word.span.start;
        if let Some(previous) = words[..at].last().filter(is_adjacent) {
            let fillers = usize::from(is_filler(previous)) + usize::from(is_filler(word));
            let key = format!("{}{}", previous.text, word.text);
            terms.push(Term { key, weight: [1.0, 0.25, 0.0][fillers] });
        }
        terms.push(Term { key: word.text.clone(), weight });
    }
    terms
}

fn whole_word(word: &str) -> Term {
    if english::is_filler(word) {
        return Term { key: word.to_owned(), weight: 0.0 };
    }
    let key = stem(word);
    Term { weight: if english::is_light(&key) { 0.3 } else { 1.0 }, key }
}
