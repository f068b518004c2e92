//! Utterances and schemas as the heads see them.
//!
//! A tracker's weights are keyed by the hashes of exactly these tokens, so this way of cutting is
//! part of its file format. It also keeps what `nearlore_text::words` drops: capitals, punctuation,
//! and "5:30" as one token.

use std::ops::Range;

use nearlore_text::lowercase;

use super::head::{Features, hash, mix};

/// The tokens that are read of one utterance.
const MAX_TOKENS: usize = 200;
const NUMBERS: [&str; 11] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
const MONTHS: &str =
    "january february march april may june july august september october november december";
const DAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: &str =
    "a an and are at be by for from given has if in is it of on or that the to whether which with";

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Token {
    /// Where it starts and ends in the text, in bytes.
    pub start: usize,
    end: usize,
    /// The word in lower case, with numbers, months and weekdays each as one word.
    pub word: u32,
    /// The same, but a small number keeps its value however it is written.
    pub exact: u32,
    /// Its first four letters, by which "depart" matches "departure".
    pub stem: u32,
    /// Its capitals, digits and punctuation.
    pub shape: u32,
    pub is_word: bool,
    pub is_filler: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Utterance<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token>,
}

/// The telling words of a variable's or a step's name and description.
pub(super) struct Label {
    pub name: Vec<u32>,
    pub about: Vec<u32>,
    pub group: Vec<u32>,
}

impl<'a> Utterance<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut tokens, mut letters) = (Vec::new(), text.char_indices().peekable());
        while let Some((start, first)) = letters.next().filter(|_| tokens.len() < MAX_TOKENS) {
            let mut end = start + first.len_utf8();
            let joins = |&(at, letter): &(usize, char)| {
                let next = text[at + letter.len_utf8()..].chars().next();
                let is_initial = letter == '.' && at == start + 1 && first.is_uppercase();
                let inner = "'’-&".contains(letter)
                    || is_initial
                    || (":.,".contains(letter) && first.is_ascii_digit());
                letter.is_alphanumeric() || (inner && next.is_some_and(char::is_alphanumeric))
            };
            while let Some((at, letter)) =
                letters.next_if(|next| first.is_alphanumeric() && joins(next))
            {
                end = at + letter.len_utf8();
            }
            tokens.extend((!first.is_whitespace()).then(|| Token::new(text, start, end)));
        }
        Self { text, tokens }
    }

    /// The token `offset` places from `at`, or a blank one past either end.
    pub fn near(&self, at: usize, offset: isize) -> Token {
        let token = at.checked_add_signed(offset).and_then(|at| self.tokens.get(at));
        token.copied().unwrap_or_default()
    }

    pub fn slice(&self, span: &Range<usize>) -> &'a str {
        &self.text[self.tokens[span.start].start..self.tokens[span.end - 1].end]
    }

    /// Where the words of `value` stand together.
    pub fn find(&self, value: &str) -> Vec<Range<usize>> {
        let wanted = Utterance::new(value).tokens;
        let is_at = |span: &Range<usize>| {
            self.tokens[span.clone()].iter().zip(&wanted).all(|(a, b)| a.exact == b.exact)
        };
        let starts = 0..(self.tokens.len() + 1).saturating_sub(wanted.len().max(1));
        let spans = starts.map(|at| at..at + wanted.len());
        spans.filter(|span| !span.is_empty() && is_at(span)).collect()
    }

    /// How many of `stems` are among the tokens in `range`.
    pub fn overlap(&self, range: Range<usize>, stems: &[u32]) -> usize {
        let tokens =
            &self.tokens[range.start.min(self.tokens.len())..range.end.min(self.tokens.len())];
        stems.iter().filter(|&&stem| tokens.iter().any(|token| token.stem == stem)).count()
    }

    pub fn has(&self, stems: &[u32]) -> usize {
        self.overlap(0..MAX_TOKENS, stems)
    }

    /// Its words, each once.
    pub fn bag(&self, name: &str, features: &mut Features) {
        features.all(name, distinct(self.tokens.iter().map(|token| token.word)));
    }

    /// Its pairs of neighbouring words.
    pub fn pairs(&self, name: &str, features: &mut Features) {
        let pair = |at| mix(self.near(at, -1).word, self.tokens[at].word);
        features.all(name, (0..self.tokens.len()).map(pair));
    }
}

impl Token {
    fn new(text: &str, start: usize, end: usize) -> Self {
        let (written, lower) = (&text[start..end], lowercase(&text[start..end]));
        let among = |list: &str| list.split(' ').any(|word| word == lower);
        let class = |letter: char| match letter {
            _ if letter.is_numeric() => '0',
            _ if letter.is_uppercase() => 'A',
            _ if letter.is_alphabetic() => 'a',
            other => other,
        };
        let mut shape: Vec<char> = written.chars().map(class).collect();
        shape.dedup();
        let shape: String = shape.into_iter().collect();
        let number =
            NUMBERS.iter().position(|&name| name == lower).map(|number| number.to_string());
        let word = match () {
            () if number.is_some() || (shape == "0" && lower.len() < 3) => "<number>",
            () if shape.contains('0') => &shape,
            () if among(MONTHS) && lower != "may" => "<month>",
            () if among(DAYS) => "<weekday>",
            () => &lower,
        };
        let singular = lower.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(&lower);
        Self {
            word: hash(word),
            exact: hash(number.as_deref().unwrap_or(singular)),
            stem: hash(&singular.chars().take(4).collect::<String>()),
            shape: hash(&shape),
            is_word: written.starts_with(char::is_alphanumeric),
            is_filler: among(FILLERS),
            start,
            end,
        }
    }
}

impl Label {
    pub fn new(name: &str, description: &str) -> Self {
        let group = group(name);
        // "from" and "to" tell two names apart, though they are fillers in a description.
        let stems = |text: &str, fillers: bool| {
            let spaced = spaced(text);
            let tokens = Utterance::new(&spaced).tokens;
            let telling = |token: &&Token| {
                token.is_word && token.word != hash("<number>") && (fillers || !token.is_filler)
            };
            distinct(tokens.iter().filter(telling).map(|token| token.stem))
        };
        Self {
            name: stems(&name[group.len()..], true),
            about: stems(description, false),
            group: stems(group, false),
        }
    }

    pub fn describe(&self, features: &mut Features) {
        features.cross("name", &self.name, 0u32);
        features.cross("about", &self.about, 0u32);
        features.cross("group", &self.group, 0u32);
    }
}

/// What a name has before its last `/`.
pub(super) fn group(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(group, _)| group)
}

/// `FindBus` and `find_bus` as two words.
fn spaced(text: &str) -> String {
    let mut spaced = String::new();
    for letter in text.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter == '_' { ' ' } else { letter });
    }
    spaced
}

fn distinct(hashes: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut hashes: Vec<u32> = hashes.collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}
