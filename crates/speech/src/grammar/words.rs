//! The grammar's view of a text: its words and marks, with contractions spelt out, and each
//! compound, name or quotation as one word.

use std::ops::Range;

use foldhash::HashMap;
use nearlore_text::{Kind, lowercase};

use crate::lexicon::{self, COMPOUNDS, Class, Classes};

/// A word or a mark of punctuation.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// Normalised and in lower case.
    pub text: String,
    /// Its bytes in the source. The halves of a contraction both have the whole.
    pub span: Range<usize>,
    pub shape: Shape,
    pub classes: Classes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Plain,
    /// Capitalised, as any word may be at the start of a sentence.
    Initial,
    /// Capitalised inside a sentence.
    Proper,
    /// One of the utterance's names.
    Name,
    Quotation,
    Mark,
}

impl Word {
    pub fn is(&self, class: Class) -> bool {
        self.classes.has(class)
    }

    /// Whether it is one of the `|`-separated words.
    pub fn among(&self, words: &str) -> bool {
        words.split('|').any(|word| word == self.text)
    }

    pub fn is_adverb(&self) -> bool {
        self.is(Class::Adverb) || self.is(Class::Intense) || self.is(Class::Mild)
    }

    /// Whether it can be part of a topic.
    pub fn is_content(&self) -> bool {
        self.shape != Shape::Mark && !self.classes.are_functional()
    }

    /// Whether it is written as a name or a title, or known to be one.
    pub fn is_title(&self) -> bool {
        matches!(self.shape, Shape::Proper | Shape::Name | Shape::Quotation)
    }

    pub fn ends_sentence(&self) -> bool {
        self.shape == Shape::Mark && self.among(".|!|?|;|\n|。")
    }
}

/// The bytes of the source that some neighbouring words cover.
pub(crate) fn span(words: &[Word]) -> Range<usize> {
    words.first().zip(words.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
}

pub(crate) fn split(text: &str, names: &[&str]) -> Vec<Word> {
    static FIXED: std::sync::LazyLock<Phrases> =
        std::sync::LazyLock::new(|| Phrases::new(COMPOUNDS.split(", ")));
    let words = Phrases::new(names.iter().copied()).join(scan(text), Shape::Name);
    join_quotations(text, FIXED.join(words, Shape::Plain))
}

fn scan(source: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let (mut start, mut compounds) = (0, compounds(source).into_iter().peekable());
    while let Some(first) = source[start..].chars().next() {
        let span = compounds.next_if(|span| span.start == start);
        let span = span.unwrap_or(start..start + first.len_utf8());
        let (written, length) = (&source[span.clone()], span.len());
        start += length;
        let abbreviated = || is_abbreviation(&words, span.start);
        if first.is_whitespace() && first != '\n' || first == '.' && abbreviated() {
            continue;
        }
        let text = lowercase(written).replace(['‘', '`'], "'");
        let shouted = length > 1 && !written.chars().any(char::is_lowercase);
        let shape = if !first.is_alphanumeric() {
            Shape::Mark
        } else if !first.is_uppercase() || shouted || text == "i" || text.starts_with("i'") {
            Shape::Plain
        } else if words.last().is_none_or(Word::ends_sentence) {
            Shape::Initial
        } else {
            Shape::Proper
        };
        let (head, tail) = lexicon::expansion(&text).unwrap_or((&text, None));
        for (text, shape) in [(head, shape)].into_iter().chain(tail.zip(Some(Shape::Plain))) {
            let classes = Classes::of(text);
            // The comma of "really, really" separates nothing.
            if let [.., before, comma] = &words[..]
                && comma.text == ","
                && before.is(Class::Intense)
                && classes.has(Class::Intense)
            {
                words.pop();
            }
            words.push(Word { text: text.into(), span: span.clone(), shape, classes });
        }
    }
    words
}

/// Whether a full stop at this byte belongs to the word before it.
fn is_abbreviation(words: &[Word], stop: usize) -> bool {
    let Some((word, before)) = words.split_last() else { return false };
    // "Philip K. Dick" has an initial, where "I love C." ends a sentence.
    let initial = word.text.len() == 1
        && word.shape == Shape::Proper
        && before.last().is_some_and(Word::is_title);
    word.span.end == stop && (initial || word.among("mr|mrs|ms|dr|st|vs|e.g|i.e|j.k|j.r.r"))
}

/// The bytes of each word, or run of words that is written as one: "sci-fi", "7:45", "C++", "AC/DC".
fn compounds(source: &str) -> Vec<Range<usize>> {
    let (mut spans, mut is_address) = (Vec::<Range<usize>>::new(), false);
    for word in nearlore_text::words(source).filter(|word| word.kind != Kind::Emoji) {
        if let Some(last) = spans.last_mut() {
            let (before, after) = (&source[last.clone()], &source[word.span.start..]);
            let between = &source[last.end..word.span.start];
            is_address |= before == "www" || matches!(between, "@" | "://");
            let joins = match between {
                "" | "'" | "’" | "`" | "_" | "+" | "#" => true,
                "-" => !after.starts_with("intoleran"),
                ":" | "." if after.starts_with(char::is_numeric) => true,
                _ if is_address => !between.contains(|c| !":/?=&%.@-_#".contains(c)),
                "/" | "&" => {
                    before.ends_with(char::is_uppercase) && after.starts_with(char::is_uppercase)
                }
                "." => before.len() == 1,
                _ => false,
            };
            if joins {
                last.end = word.span.end;
                continue;
            }
        }
        is_address = false;
        spans.push(word.span);
    }
    spans
}

/// Phrases by their first word, the longest first.
struct Phrases(HashMap<String, Vec<Vec<Word>>>);

impl Phrases {
    /// A bound on the work done at each word.
    const LONGEST: usize = 32;

    fn new<'a>(phrases: impl Iterator<Item = &'a str>) -> Self {
        let mut index = HashMap::<_, Vec<_>>::default();
        for phrase in phrases.map(scan).filter(|words| (1..=Self::LONGEST).contains(&words.len())) {
            index.entry(phrase[0].text.clone()).or_default().push(phrase);
        }
        index.values_mut().for_each(|all| all.sort_by_key(|words| usize::MAX - words.len()));
        Self(index)
    }

    fn join(&self, words: Vec<Word>, shape: Shape) -> Vec<Word> {
        if self.0.is_empty() {
            return words;
        }
        let mut joined = Vec::with_capacity(words.len());
        let mut rest = &words[..];
        while let Some(first) = rest.first() {
            let found = self.0.get(&first.text).into_iter().flatten().find_map(|phrase| {
                let here = rest.get(..phrase.len())?;
                let same = here.iter().zip(phrase).all(|(a, b)| a.text == b.text);
                (same && (shape != Shape::Name || is_used_as_name(here))).then_some(here)
            });
            joined.push(found.map_or_else(|| first.clone(), |found| merge(found, shape)));
            rest = &rest[found.map_or(1, <[Word]>::len)..];
        }
        joined
    }
}

/// A catalogue may have a tag "love", or films called "It" and "My Sister". Such words are a name
/// only where they are written as one.
fn is_used_as_name(words: &[Word]) -> bool {
    let ordinary = |word: &Word| {
        let known = [Class::Relation, Class::Vague, Class::Kind, Class::Diet];
        !word.is_content() || known.into_iter().any(|class| word.is(class))
    };
    let states = words[0].text == "i" || words[0].among("no|never") && words.len() == 2;
    words.iter().any(|word| word.shape == Shape::Proper) || !states && !words.iter().all(ordinary)
}

fn merge(words: &[Word], shape: Shape) -> Word {
    let text = words.iter().map(|word| &*word.text).collect::<Vec<_>>().join(" ");
    let classes = match words {
        [only] if only.is_content() => only.classes,
        _ => Classes::default(),
    };
    Word { text, span: span(words), shape, classes }
}

/// Makes one word of what is in quotation marks: it can be a topic but states nothing.
fn join_quotations(source: &str, words: Vec<Word>) -> Vec<Word> {
    let mut joined: Vec<Word> = Vec::with_capacity(words.len());
    let (mut double, mut single, mut depth) = (None, None, 0usize);
    for word in words {
        let before_word = source[word.span.end..].starts_with(char::is_alphabetic);
        let after_space = source[..word.span.start].ends_with(char::is_whitespace);
        // A mark after a digit stands for inches.
        let after_digit = source[..word.span.start].ends_with(char::is_numeric);
        let opens = word.among("«|„|「|『")
            || word.among("\"|“") && (depth == 0 && !after_digit || after_space && before_word);
        let opened = match &*word.text {
            _ if opens => {
                (double, depth) = (double.or(Some(joined.len())), depth + 1);
                None
            }
            "\"" | "“" | "”" | "»" | "」" | "』" => {
                depth = depth.saturating_sub(1);
                double.take_if(|_| depth == 0)
            }
            "'" if depth > 0 => None,
            "'" if before_word => {
                single = single.or(Some(joined.len()));
                None
            }
            "'" => single.take(),
            _ => None,
        };
        let Some(opened) = opened else {
            joined.push(word);
            continue;
        };
        let quoted = joined.split_off(opened);
        let end = quoted.iter().rposition(|word| !word.among(",|.")).unwrap_or(0);
        if end > 0 {
            joined.push(merge(&quoted[1..=end], Shape::Quotation));
        }
        joined.extend_from_slice(&quoted[end + 1..]);
    }
    joined
}
