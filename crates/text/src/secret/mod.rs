//! Finding keys, tokens, passwords, private keys and card numbers in a text, and blanking them.
//!
//! This runs before anything is stored, embedded or shown to a model, since afterwards a secret
//! would be in free pages, vectors and caches. The prefixes were checked against the rules of
//! gitleaks 8.30. Those rules are not used: they need a regular expression engine, which is too
//! large for the lean library, and they are written for source code, where a password follows `=`
//! and not "is".

mod labelled;
mod shaped;

use std::borrow::Cow;
use std::ops::Range;

/// What stands in the place of a secret.
pub const REDACTED: &str = "[redacted]";

/// The text with [`REDACTED`] for each secret. It is borrowed if it has none.
///
/// A secret is known by its shape, as a card number or a vendor's key is, or by the English words
/// before it. The time taken is linear in the length of the text.
///
/// ```
/// use nearlore_text::without_secrets;
///
/// assert_eq!(without_secrets("My PIN is 4821."), "My PIN is [redacted].");
/// assert_eq!(without_secrets("I forgot my password again"), "I forgot my password again");
/// ```
pub fn without_secrets(text: &str) -> Cow<'_, str> {
    let mut spans = shaped::find(text);
    spans.extend(labelled::find(text));
    replace(text, spans)
}

/// Blanks the secrets in `text`, and says whether there were any.
pub fn blank_secrets(text: &mut String) -> bool {
    let Cow::Owned(blanked) = without_secrets(text) else { return false };
    *text = blanked;
    true
}

/// Blanks a short answer to a question that asks for a secret, such as "What is your password?",
/// and says whether it did.
pub fn blank_answer(question: &str, answer: &mut String) -> bool {
    let Cow::Owned(blanked) = replace(answer, labelled::in_answer(question, answer)) else {
        return false;
    };
    *answer = blanked;
    true
}

/// Whether a value is a secret because of its name, such as "wifi password" or "api_key".
pub fn is_secret(name: &str, value: &str) -> bool {
    labelled::is_named(name, value)
}

fn replace(text: &str, mut spans: Vec<Range<usize>>) -> Cow<'_, str> {
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_unstable_by_key(|span| span.start);
    let (mut blanked, mut end) = (String::new(), 0);
    for span in spans {
        if span.start >= end {
            blanked.extend([&text[end..span.start], REDACTED]);
        }
        end = end.max(span.end);
    }
    (blanked + &text[end..]).into()
}

/// Each longest run of characters that `belong`, with its offset.
fn runs(text: &str, belongs: fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let parts = text.split(move |character| !belongs(character)).filter(|part| !part.is_empty());
    parts.map(|part| (part.as_ptr().addr() - text.as_ptr().addr(), part))
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// How often a capital follows a small letter.
fn humps(text: &str) -> usize {
    let is_hump = |pair: &&[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    text.as_bytes().windows(2).filter(is_hump).count()
}

/// Whether a word is in a list separated by spaces, in any case.
fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}
