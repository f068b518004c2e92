//! What an item's text says that the item is free of.
//!
//! Only plain wordings count: "nut-free", "free from nuts", "no nuts", "without nuts" and "does not
//! contain nuts". Any other mention, and any of those in a sentence that casts doubt on it, stands.

use std::sync::LazyLock;

use foldhash::HashSet;
use nearlore_text::{Word, is_stop_word, singular, words};

/// Any of these, in the singular, undoes the denials of its sentence: "not nut-free", "can be made
/// without nuts", "nut-free on request".
const DOUBTS: &str = "not cannot never non unable hardly far longer false unknown almost nearly \
    virtually practically mostly largely partly usually probably possibly formerly previously was \
    guarantee option optional optionally available request ask if unless except handle shared trace \
    buy get";
/// After "free", these show that it is not about the word before, as in "peanut free delivery".
const FREE_THINGS: &str = "from of delivery shipping postage return sample gift trial range";

/// One word of an item's text.
#[derive(Debug)]
pub(super) struct Mention {
    /// In the singular.
    pub word: String,
    /// Whether only a space or a hyphen lies between it and the word before.
    pub is_joined: bool,
    /// Whether the text says that the item has none of it.
    pub is_denied: bool,
    /// Whether its sentence casts doubt on what it denies.
    pub is_in_doubt: bool,
}

/// The words of one field: a title, a tag or a description.
pub(super) fn mentions(text: &str) -> Vec<Mention> {
    let all: Vec<Word> = words(text).collect();
    let gap = |a: &Word, b: &Word| text.get(a.span.end..b.span.start).unwrap_or_default();
    // "May contain traces." is about whatever was denied before it.
    let has_traces = (0..all.len())
        .any(|at| all[at].text == "traces" && all.get(at + 1).is_none_or(|next| next.text != "of"));
    let mut mentions = Vec::with_capacity(all.len());
    for words in all.chunk_by(|a, b| !gap(a, b).contains(['.', '!', '?', '\n'])) {
        let sentence = Sentence { text, words };
        let mut denied: Vec<usize> = (0..words.len()).flat_map(|at| sentence.denies(at)).collect();
        denied.sort_unstable();
        let singulars: Vec<String> = words.iter().map(|word| singular(&word.text)).collect();
        let is_in_doubt = has_traces || sentence.casts_doubt(&singulars);
        mentions.extend(singulars.into_iter().enumerate().map(|(at, word)| Mention {
            word,
            is_joined: sentence.is_joined(at),
            is_denied: !is_in_doubt && denied.binary_search(&at).is_ok(),
            is_in_doubt,
        }));
    }
    mentions
}

struct Sentence<'a> {
    text: &'a str,
    words: &'a [Word],
}

impl Sentence<'_> {
    /// The words that a denial which starts `at` this word is about.
    fn denies(&self, at: usize) -> Vec<usize> {
        let is_next = |list| self.is_joined(at + 1) && self.is(at + 1, list);
        match self.word(at) {
            "free" if is_next("from of") => self.list_from(at + 2, true),
            "free" if !is_next(FREE_THINGS) => self.list_before(at),
            "without" if self.is_joined(at + 1) => self.list_from(at + 1, false),
            "contain" if self.is_negated_verb(at) => {
                self.list_from(at + 1, self.gap(at + 1).starts_with(':'))
            }
            "no" if self.is_joined(at + 1) => {
                let mut list = self.list_from(at + 1, false);
                // "No peanut butter fan can resist" denies nothing.
                let is_label = |&first: &usize| {
                    self.is_hyphen(at + 1) && !self.is(first + 1, "free")
                        || self.is_plural(first)
                        || self.ends_phrase(first)
                };
                list.truncate(if list.first().is_some_and(is_label) { list.len() } else { 0 });
                list
            }
            _ => Vec::new(),
        }
    }

    /// The word at `start`, and the rest of its list. After "no" and "without" only "or" makes a
    /// list, since "no sugar, peanuts and raisins" may well have peanuts. After "free from", commas
    /// and "and" do too.
    fn list_from(&self, start: usize, is_free_from: bool) -> Vec<usize> {
        let head = |at: usize| at + (at..).take_while(|&it| self.is(it, "any all tree")).count();
        let mut list = vec![head(start)];
        let (mut last, mut sure) = (list[0], 1);
        loop {
            let is_listed = |at| [",", "&", "/"].contains(&self.gap(at).trim());
            let has_conjunction = self.is(last + 1, "and or nor");
            if !(is_listed(last + 1) || has_conjunction && self.is_joined(last + 1)) {
                break;
            }
            let is_or = self.is(last + 1, "or nor");
            last = head(last + 1 + usize::from(has_conjunction));
            if last >= self.words.len() || is_stop_word(self.word(last)) || list.len() > 32 {
                break;
            }
            list.push(last);
            let is_closed = !self.is_joined(last + 1) && (has_conjunction || !is_listed(last + 1));
            if is_or || is_free_from && is_closed {
                sure = list.len();
            }
            if has_conjunction {
                break;
            }
        }
        list.truncate(sure);
        list
    }

    /// What the "free" `at` this place is about: "nut-free", "nut- and egg-free", or a whole
    /// sentence such as "Nut, egg and dairy free".
    fn list_before(&self, at: usize) -> Vec<usize> {
        let is_label = self.is_hyphen(at) || self.is_joined(at) && !self.is_plural(at - 1);
        if !is_label || at > 1 && self.is(at - 2, "no") {
            return Vec::new();
        }
        let is_conjunction = |at| self.is(at, "and");
        let is_whole = at + 1 == self.words.len()
            && (at > 1 && is_conjunction(at - 2) || self.gap(at - 1).trim() == "&")
            && (0..at).all(|it| !self.is_plural(it) && !self.is(it, "contain with"))
            && (1..at)
                .all(|it| !self.is_joined(it) || is_conjunction(it) || is_conjunction(it - 1));
        let is_suspended = |it: usize| matches!(self.gap(it + 1), "- " | "-, " | "- & ");
        let earlier = (0..at - 1).rev();
        let earlier = earlier.take_while(|&it| is_whole || is_suspended(it) || is_conjunction(it));
        // "Peanut- dairy-free" has a dash, and no list.
        let is_list = is_whole || at > 1 && is_conjunction(at - 2) || self.gap(at - 1) == "- & ";
        earlier.filter(|_| is_list).chain([at - 1]).collect()
    }

    fn casts_doubt(&self, singulars: &[String]) -> bool {
        static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| DOUBTS.split(' ').collect());
        let is_doubt = |(at, word): (usize, &String)| {
            let is_negation = word == "not" || word.ends_with("n't");
            !(is_negation && self.is_negated_verb(at + 1))
                && (is_negation
                    || SET.contains(word.as_str())
                    || word == "be"
                        && (self.is(at + 1, "made")
                            || self.is(at.wrapping_sub(1), "may might should"))
                    || word == "be" && (at + 1..at + 4).any(|it| self.is(it, "free without"))
                    || word == "or" && self.is(at + 1, "without")
                    || word == "no" && !self.is_joined(at + 1)
                    || word != "100" && self.gap(at + 1).contains('%') && self.is(at + 2, "free"))
        };
        let end = self.words.last().map_or(0, |last| last.span.end);
        self.text[end..].trim_start().starts_with('?') || singulars.iter().enumerate().any(is_doubt)
    }

    /// Whether it is the verb of "does not contain".
    fn is_negated_verb(&self, at: usize) -> bool {
        self.word(at) == "contain"
            && self.is_joined(at)
            && (self.is(at - 1, "doesn't don't")
                || at > 1 && self.is(at - 1, "not") && self.is(at - 2, "does do"))
    }

    fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |word| &word.text)
    }

    fn is(&self, at: usize, list: &str) -> bool {
        let word = self.word(at);
        list.split(' ').any(|listed| listed == word || Some(listed) == word.strip_suffix('s'))
    }

    fn is_plural(&self, at: usize) -> bool {
        self.word(at).ends_with('s') && singular(self.word(at)) != self.word(at)
    }

    fn ends_phrase(&self, at: usize) -> bool {
        !self.is_joined(at + 1) || is_stop_word(self.word(at + 1))
    }

    /// What lies before the word; a full stop at either end of the sentence.
    fn gap(&self, at: usize) -> &str {
        let pair = self.words.get(at.wrapping_sub(1)).zip(self.words.get(at));
        pair.and_then(|(a, b)| self.text.get(a.span.end..b.span.start)).unwrap_or(".")
    }

    fn is_hyphen(&self, at: usize) -> bool {
        matches!(self.gap(at), "-" | "‐" | "‑")
    }

    fn is_joined(&self, at: usize) -> bool {
        self.is_hyphen(at) || matches!(self.gap(at), " " | "\u{a0}")
    }
}
