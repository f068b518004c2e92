//! Secrets that a label gives away: "my password is …", `api_key = "…"`, "Bearer …".

use std::ops::Range;

use super::{REDACTED, among, has_digit, humps, runs};

/// How many words, and bytes, after its label a secret can start.
const REACH: usize = 10;
const REACH_BYTES: usize = 256;

/// Words that say that a value follows.
const IS: &str = "is are was be 's ’s = : := => -> - – —";
/// These do so only after a verb of [`CHANGES`].
const TO: &str = "to as from";
const CHANGES: &str = "change changed changing set reset update updated switch switched use save";
/// Words that can come between a label and its value without changing what is spoken of.
const ASIDES: &str = "now still just currently actually again here please will would should has \
    been code number value it it's it’s basic";
/// These start a phrase that says what the secret is for, and the next ones end it.
const QUALIFIERS: &str = "for to of on at in i we that";
const NEW_SUBJECTS: &str = "and but or because so if when username user login email name id";
/// The keys and tokens of these kinds open nothing.
const PUBLIC: &str = "public primary foreign cache idempotency partition sort page next object";

/// No password that is made of plain words has these.
const GRAMMAR: &str = "a an the my your his her our their its this that these those it i you we \
    they he she is was are be been being has have not no never also too very so really pretty quite \
    way only always already still now about in on at of for from to with by under over like as and \
    but or because if when what where which who how why something nothing anything somewhere some \
    any all every each last next \
    more less please thanks ok okay do don't can can't up out off";
/// What people say of a password, as against what it is.
const REMARKS: &str = "wrong right correct incorrect invalid valid weak strong long short bad good \
    great fine safe unsafe secure insecure easy hard difficult simple complex old new same different \
    lost stolen gone broken forgotten written hidden unknown known due empty blank private personal \
    important essential necessary optional mandatory unique random similar identical case sensitive \
    terrible awful ridiculous impossible enough ready set reset sent kept here there below above \
    help mine yours none null nil true false yes string str text key one two three four five six \
    seven eight nine ten twelve hash temporary current obvious stupid silly better worse";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Label {
    /// It can be anything, even plain words.
    Password,
    /// At least this many digits.
    Digits(usize),
    /// At least this many characters that look random.
    Key(usize),
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (label, name) in labels(text) {
        if spans.last().is_some_and(|last| last.end > name.start) {
            continue;
        }
        let first = value_after(label, text, &name).or_else(|| value_before(label, text, &name));
        // "My keys are … and …".
        let next = |last: &Range<usize>| {
            let rest =
                text[last.end..].strip_prefix(" and ").or(text[last.end..].strip_prefix(", "))?;
            let value = bare(text.len() - rest.len(), first_word(rest));
            (text[name.clone()].ends_with('s') && label.fits(&text[value.clone()])).then_some(value)
        };
        spans.extend(std::iter::successors(first, next));
    }
    spans
}

pub(super) fn is_named(name: &str, value: &str) -> bool {
    let last = labels(name).last().filter(|(_, span)| {
        name[span.end..].split_whitespace().next().is_none_or(|next| among(next, "for code number"))
    });
    last.is_some_and(|(label, _)| label.fits_quoted(value))
}

pub(super) fn in_answer(question: &str, answer: &str) -> Vec<Range<usize>> {
    const ASKS: &str = "what enter give provide tell send type share paste confirm";
    let asks = runs(question, char::is_alphabetic).any(|(_, word)| among(word, ASKS));
    let is_short = answer.split_whitespace().count() <= 4;
    let Some((label, _)) = labels(question).last().filter(|_| asks && is_short) else {
        return Vec::new();
    };
    let values = runs(answer, |c| !c.is_whitespace()).map(|(at, word)| bare(at, word));
    values.filter(|value| label.fits(&answer[value.clone()])).collect()
}

/// Each word or identifier that names a secret.
fn labels(text: &str) -> impl Iterator<Item = (Label, Range<usize>)> {
    // The parts of "DB_PASSWORD" are two words, and those of "dbPassword" are found by its end.
    let mut previous = "";
    runs(text, |c| c.is_ascii_alphanumeric()).filter_map(move |(at, word)| {
        let hump = word.bytes().rposition(|byte| byte.is_ascii_uppercase());
        let hump = hump.filter(|_| humps(word) > 0).unwrap_or(0);
        let before = std::mem::replace(&mut previous, word);
        let label = Label::of(before, word).or_else(|| Label::of(&word[..hump], &word[hump..]))?;
        Some((label, at..at + word.len()))
    })
}

impl Label {
    fn of(before: &str, word: &str) -> Option<Self> {
        let word = word.to_ascii_lowercase();
        let is_qualified =
            || among(before, "api access secret auth private license licence client");
        Some(match word.as_str() {
            "passwd" | "pwd" | "pw" | "passphrase" | "passcode" => Self::Password,
            _ if word.ends_with("password") && word != "1password" => Self::Password,
            "phrase" if among(before, "pass seed recovery") => Self::Password,
            "pass" if among(before, "db wifi admin root smtp user") => Self::Password,
            "pass" | "passwords" if !among(before, "boarding") => Self::Key(6),
            "pin" | "otp" => Self::Digits(4),
            "cvv" | "cvc" | "cvv2" => Self::Digits(3),
            "code" if among(before, "security") => Self::Digits(3),
            "key" | "token" if among(before, PUBLIC) => return None,
            "key" | "token" | "secret" if is_qualified() => Self::Key(6),
            "apikey" | "authtoken" | "secretkey" | "accesstoken" => Self::Key(6),
            "token" | "secret" | "bearer" | "credentials" | "authorization" => Self::Key(12),
            "key" | "keys" | "tokens" => Self::Key(16),
            _ => return None,
        })
    }

    /// Whether a word looks like a secret of this kind, and unlike a word of a sentence.
    fn fits(self, word: &str) -> bool {
        let has_letter = word.contains(char::is_alphabetic);
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        !is_reference(word)
            && match self {
                Self::Password => {
                    let inner = word.trim_end_matches('!');
                    let has_sign = inner.contains(|c: char| "!@#$%^&*+=_~?".contains(c));
                    let is_odd = has_digit(word) || has_sign || humps(word) > 0;
                    inner.len() >= 4 && (is_number || has_letter && is_odd)
                }
                Self::Digits(fewest) => is_number && (fewest..=12).contains(&word.len()),
                Self::Key(fewest) => {
                    let is_code = |c: char| c.is_ascii_alphanumeric() || "-_./+=:~|".contains(c);
                    let longest = word.split(['-', '_', '.', '/', ':']).map(str::len).max();
                    let is_random = has_digit(word) && (has_letter || fewest < 12)
                        || humps(word) > 3
                        || longest >= Some(24);
                    word.len() >= fewest && word.chars().all(is_code) && is_random
                }
            }
    }

    /// The same for a value that is set apart, so that a password needs no look of its own.
    fn fits_quoted(self, value: &str) -> bool {
        let is_password = value.len() >= 3
            && !is_reference(value)
            && !among(value, "any yes none null true false");
        if self == Self::Password { is_password } else { self.fits(value) }
    }
}

/// Whether it only stands for a secret or leads to one: a mask, a variable, a path or a call.
fn is_reference(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || "_.".contains(c));
    let variable = word.strip_prefix('$');
    let callee = word.split_once(['(', '[']).map(|(callee, _)| callee);
    word.contains(&REDACTED[1..REDACTED.len() - 1])
        || word.contains("://")
        || word.chars().all(|c| "*•xX.".contains(c))
        || ["/", "~/", "./", "<", "${", "{{", "YOUR_", "your_"]
            .iter()
            .any(|it| word.starts_with(it))
        || variable.is_some_and(|name| is_name(name) && !name.contains(char::is_lowercase))
        || callee.is_some_and(|name| is_name(name) && !name.is_empty() && !has_digit(word))
}

/// How far a sentence has come since its label.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Right after it: "password".
    Label,
    /// In a phrase that says what it is for: "password for my".
    Qualifier,
    /// Where a value is due: "password for my bank is".
    Value,
    /// On another subject: "password manager".
    Elsewhere,
}

/// The secret that follows the label at `name`.
fn value_after(label: Label, text: &str, name: &Range<usize>) -> Option<Range<usize>> {
    let before = words_before(text, name.start);
    let has_before = |list| before.iter().any(|(_, word)| among(word, list));
    let may_be_plain = label == Label::Password
        && (has_before("my our the his her their your") || before.len() <= 2);
    let in_query = before
        .first()
        .is_some_and(|(at, word)| at + word.len() == name.start && word.contains(['?', '&']));
    let in_element = text[name.end..].starts_with('>');
    let is_end =
        |c: char| c.is_whitespace() || c == '"' || in_query && c == '&' || in_element && c == '<';

    let limit = text.floor_char_boundary(name.end + REACH_BYTES);
    // The label may be in quotes or in bold, as in JSON and Markdown.
    let mut rest = text[name.end..limit].trim_start_matches(['"', '\\', '*', '`', ']', '>']);
    if ["':", "']", ", it"].iter().any(|start| rest.starts_with(start)) {
        rest = rest[1..].trim_start_matches(']');
    } else if let Some(suffix) = rest.strip_prefix('_').filter(|_| label != Label::Password) {
        // As in "API_KEY_PROD=".
        rest = suffix.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '_');
        rest.starts_with('=').then_some(())?;
    } else if rest.starts_with(['_', '-', '/', '.', ',', '?', '!']) {
        return None;
    }
    let (mut place, mut is_changed) = (Place::Label, has_before(CHANGES));
    for _ in 0..REACH {
        let (space, next) = rest.split_at(rest.len() - rest.trim_start().len());
        if next.is_empty() || space.contains('\n') && place != Place::Value {
            return None;
        }
        let (at, word) = (limit - next.len(), first_word(next));
        let plain = word.trim_end_matches([':', ',', '.', '?', '!']);
        let is_link = among(word, IS) || among(plain, IS) || is_changed && among(plain, TO);
        // A year in brackets ends a title.
        if place == Place::Label && word.starts_with('(') {
            return None;
        } else if is_link && place != Place::Elsewhere {
            // "The Password Is Courage" is a title.
            place = if word == "Is" { Place::Label } else { Place::Value };
        } else if among(plain, CHANGES) && place != Place::Elsewhere {
            is_changed = true;
            place = if place == Place::Value { Place::Qualifier } else { place };
        } else if among(plain, ASIDES) || word == "**" {
            place =
                if word.ends_with(':') && place != Place::Elsewhere { Place::Value } else { place };
        } else {
            let is_due = matches!(place, Place::Label | Place::Value);
            if let Some(quoted) = quotation(text, at).filter(|_| is_due && !in_query) {
                return label.fits_quoted(&text[quoted.clone()]).then_some(quoted);
            }
            let found = bare(at, word.split(is_end).next()?);
            let value = &text[found.clone()];
            let is_assigned = space.is_empty() && text[..at].ends_with('=');
            if is_due && (label.fits(value) || is_assigned && label.fits_quoted(value))
                || matches!(label, Label::Key(_)) && is_plainly_random(value)
            {
                // It may be longer than the reach.
                return Some(bare(at, text[at..].split(is_end).next()?));
            }
            let is_plain = may_be_plain && place == Place::Value;
            if let Some(len) = is_plain.then(|| plain_password(next)).flatten() {
                return Some(at..at + len);
            }
            let qualifies = place == Place::Label && among(plain, QUALIFIERS)
                || place == Place::Qualifier && !among(plain, NEW_SUBJECTS);
            place = match word.chars().next_back() {
                Some(':') if qualifies => Place::Value,
                last if qualifies && last != Some(',') => Place::Qualifier,
                _ => Place::Elsewhere,
            };
        }
        if word.ends_with(['.', '?', '!']) {
            return None;
        }
        rest = &next[word.len()..];
    }
    None
}

/// A sign such as "=" is a word even with no space after it.
fn first_word(text: &str) -> &str {
    let sign = ["=>", ":=", "=", ":"].into_iter().find(|sign| text.starts_with(sign));
    sign.or_else(|| text.split_whitespace().next()).unwrap_or_default()
}

/// Whether it is taken for a key even far from its label. A commit's hash or a file's name is not.
fn is_plainly_random(word: &str) -> bool {
    Label::Key(24).fits(word) && has_digit(word) && humps(word) > 2 && !word.contains('.')
}

/// The secret in "… is my password".
fn value_before(label: Label, text: &str, name: &Range<usize>) -> Option<Range<usize>> {
    let after = text[name.end..].trim_start_matches(' ');
    (!after.starts_with(char::is_alphabetic) || after.starts_with("for ")).then_some(())?;
    let before = words_before(text, name.start);
    let found =
        before.windows(3).find(|it| among(it[0].1, "my the our") && among(it[1].1, "is as"));
    let value = found.map(|it| bare(it[2].0, it[2].1))?;
    label.fits(&text[value.clone()]).then_some(value)
}

/// Up to five words before `end` in its sentence, the nearest first.
fn words_before(text: &str, end: usize) -> Vec<(usize, &str)> {
    let start = text.floor_char_boundary(end.saturating_sub(128));
    let start = text[start..end].rfind('\n').map_or(start, |at| start + at);
    let all: Vec<_> = runs(&text[start..end], |c| !c.is_whitespace()).collect();
    let own = all.into_iter().rev().take(5).take_while(|(_, word)| !word.ends_with('.'));
    own.map(|(at, word)| (start + at, word)).collect()
}

/// The length of the password of plain words that `rest` starts with, unless it is a remark.
fn plain_password(rest: &str) -> Option<usize> {
    let clause = rest.split(|c: char| !c.is_alphabetic() && !" -'’".contains(c)).next();
    let clause = clause.unwrap_or_default();
    let all: Vec<_> = runs(clause, |c| c != ' ').collect();
    // A wallet's recovery phrase has twelve words or more, and some may be small ones.
    let is_grammar = |word: &&(usize, &str)| among(word.1, GRAMMAR);
    let is_phrase = all.len() >= 12 && all.iter().filter(is_grammar).count() <= 2;
    let words = &all[..all.iter().take_while(|word| is_phrase || !is_grammar(word)).count()];
    let (&(_, first), &(at, last)) = words.first().zip(words.last())?;
    let head = first.split('-').next().unwrap_or(first);
    let is_remark = among(head, REMARKS)
        || head.len() > 4 && ["ed", "ing", "ly", "ble", "less"].iter().any(|it| head.ends_with(it));
    let is_cut = rest[at + last.len()..].starts_with(['(', '[', ':', '_', '/'])
        || rest[at + last.len()..].starts_with(char::is_numeric);
    let is_long = words.len() >= 4 || first.matches('-').count() >= 2;
    (first.len() >= 3 && !is_cut && !is_reference(first) && (is_long || !is_remark))
        .then_some(at + last.len())
}

/// What lies within the quotes that open `at` this place.
fn quotation(text: &str, at: usize) -> Option<Range<usize>> {
    let pairs = [("\\\"", "\\\""), ("\"", "\""), ("'", "'"), ("`", "`"), ("“", "”"), ("‘", "’")];
    let (open, close) = pairs.into_iter().find(|(open, _)| text[at..].starts_with(open))?;
    let start = at + open.len();
    let line = text[start..text.floor_char_boundary(start + 4 * REACH_BYTES)].lines().next()?;
    Some(start..start + line.find(close)?)
}

/// The span of the word `at` this place, without the punctuation around it.
fn bare(at: usize, word: &str) -> Range<usize> {
    let rest = word.trim_start_matches(['(', '"', '\'', '`', '“', '‘']);
    let bare = rest.trim_end_matches(['.', ',', ';', '?', ')', '}', '"', '\'', '`', '”', '’']);
    // "!" can end a password, but not a number.
    let digits = bare.trim_end_matches('!');
    let bare = if digits.bytes().all(|byte| byte.is_ascii_digit()) { digits } else { bare };
    let start = at + word.len() - rest.len();
    start..start + bare.len()
}
