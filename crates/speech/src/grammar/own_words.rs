//! Tells the user's own words from those that they quote, paste, report, invent or suppose.

use std::ops::Range;

use self::Reach::*;
use super::pattern::{CONNECTIVES, Words};
use super::words::{self, Shape, Word};
use crate::lexicon::Class;

/// How far the words that a frame introduces go.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// The wording looks like a frame, but the user speaks for themselves.
    Own,
    /// To the end of the sentence, or to the user's "but I".
    Sentence,
    /// The whole sentence, which the frame ends: "I love jazz, said Tom".
    Attribution,
    /// The sentence before as well: "Just kidding."
    Retraction,
    /// To the end of the paragraph, or to "in real life".
    Fiction,
    /// To the end of the message, since nothing marks where pasted text stops.
    Pasted,
}

/// Frames that count only at the start of a clause. The first match wins.
const OPENING: &[(&str, Reach)] = &[
    ("remember|note|know this|the_following :", Own),
    ("imagine|pretend|suppose that? you", Own),
    ("not <adverb>|<intense>|<mild>", Own),
    ("just|only? kidding|joking|jk|not $", Retraction),
    ("i am|was kidding|joking|lying $", Retraction),
    ("that|this|which is|was a|not_true|false lie|joke|quote|line? $", Retraction),
    ("that|this is|was what .. said|says|wrote|writes|say|thinks", Retraction),
    ("said|says|wrote|writes|according_to", Attribution),
    ("he|she|they|<word>|my_<relation>|the_<word> said|says|wrote|writes|told_me $", Attribution),
    ("from|subject|cc|fwd :", Pasted),
    ("dear_<word>|hi_team|hi_all|hi_everyone|hello_team|hello_everyone", Pasted),
    ("i? got|received this <text>? from", Pasted),
    ("repeat after me", Pasted),
    ("here|below is|are a|an|the|his|her|their|my|some <word>? <text>", Pasted),
    (
        "can_you|could_you? translate|proofread|rewrite|rephrase|\
        summarise|summarize|classify .. :|\n|._\n",
        Pasted,
    ),
    (
        "can_you|could_you? translate|proofread|rewrite|rephrase|summarise|summarize|classify",
        Sentence,
    ),
    ("let_us? pretend", Fiction),
    ("let_us? suppose|supposing|imagine|assume|assuming|hypothetically|what_if|if_only", Sentence),
    (
        "let_us_say|say_i|say_that|for_the_sake_of_argument|in_another_life|in_an_ideal_world",
        Sentence,
    ),
    ("if i|we am|are|were|was|had|have|did|do|love~|like~|hate~|lived|could|can", Sentence),
    ("if <word>|my|the|he|she|they .. i would", Sentence),
];
/// Frames that count anywhere.
const INNER: &[(&str, Reach)] = &[
    ("to|of the following :", Own),
    ("i have? said|told_you that? ,|i|never|no|my|before", Own),
    // A diagnosis is passed on in order to be heeded.
    ("doctor|gp|allergist|test|tests says|said|say|told_me that? i am allergic|intolerant", Own),
    ("says|said|told_me that? he|she <be> allergic|intolerant", Own),
    ("said|says|say|wrote|writes|reads|texted|posted|replied|sent|told|asked|asks .. :", Pasted),
    ("<text> .. :", Pasted),
    ("this|these|following|below :", Pasted),
    ("this|these|following <text> \n|._\n|?_\n", Pasted),
    ("example|sample sentence~", Fiction),
    ("sent|wrote|texted|posted|forwarded me|us? this $", Pasted),
    ("forwarded|original message", Pasted),
    ("role-play|roleplay|role_play|in_character|i_dreamt|i_dreamed|write_as|speak_as", Fiction),
    ("my|a|the|this|main character|narrator|protagonist|villain|persona", Fiction),
    ("in my|our|this|the novel|story|play|screenplay|script|dream|poem|song|scene|game", Fiction),
    ("said|says|told_me|told_us|tells_me|people_say|they_say", Sentence),
    (
        "wrote|writes|texted|posted|replied|claims|claimed|insists|thinks me? ,|that|i|we|my",
        Sentence,
    ),
    ("i wish i|we|my|that", Sentence),
    ("i would .. if i|we|it_were", Sentence),
];
/// A quotation after one of these can be a title.
const BEFORE_TITLES: &str = "love~|like~|enjoy~|adore~|hate~|dislike~|stand|seen|saw|watch~|read~|\
    play~|finished|recommend~|suggest~|of|to|into|at|in|is|are|called|named|me";
const LONGEST_TITLE: usize = 12;
/// These head a line of the user's own, where a name heads someone else's.
const HEADINGS: &str = "note|update|reminder|ps|nb|important|correction|edit|warning|context|rule|\
    rules|intolerances|background|confession|name|job|location|hobbies|interests|status";

/// `text` with a space for each byte that is quoted, pasted, reported, fictional or hypothetical, so
/// that every other word keeps its position. A quoted title, as in `I love "Alien"`, stays.
pub(crate) fn own_words(text: &str) -> String {
    let text = blanked(text, pasted_lines(text));
    let words = words::split(&text, &[]);
    blanked(&text, [quotations(&text, &words), framed(&words)].concat())
}

fn blanked(text: &str, stretches: Vec<Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for stretch in stretches {
        bytes[stretch].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Lines that are fenced, or quoted with ">".
fn pasted_lines(text: &str) -> Vec<Range<usize>> {
    let (mut start, mut fenced, mut stretches) = (0, false, Vec::new());
    for line in text.split_inclusive('\n') {
        let fences: usize = ["```", "~~~", "\"\"\""].map(|f| line.matches(f).count()).iter().sum();
        if fenced || fences > 0 || line.trim_start().starts_with('>') {
            stretches.push(start..start + line.len());
        }
        fenced ^= fences % 2 == 1;
        start += line.len();
    }
    stretches
}

fn quotations(text: &str, words: &[Word]) -> Vec<Range<usize>> {
    let (mut expects_title, mut in_list, mut stretches) = (false, false, Vec::new());
    for (at, word) in words.iter().enumerate() {
        let is_unclosed = word.shape == Shape::Mark
            && word.among("\"|“|«|„|「|『")
            && !text[..word.span.start].ends_with(char::is_numeric);
        if is_unclosed {
            stretches.push(word.span.start..text.len());
            break;
        }
        if word.shape != Shape::Quotation {
            in_list &= word.among(",|and|or");
            expects_title = in_list || words[at..=at].starts(BEFORE_TITLES);
            continue;
        }
        let written = &text[word.span.clone()];
        let is_capitalised = |word: &str| word.len() <= 3 || !word.starts_with(char::is_lowercase);
        let speaks = word.text.split(' ').any(|w| ["i", "my", "is", "are", "never"].contains(&w));
        in_list = expects_title
            && written.split(' ').count() <= LONGEST_TITLE
            && (!speaks || written.split(' ').all(is_capitalised));
        if !in_list {
            stretches.push(word.span.clone());
        }
    }
    stretches
}

/// The stretches that a wording such as "she said" or "imagine" sets apart.
fn framed(words: &[Word]) -> Vec<Range<usize>> {
    // Where the previous sentence, this sentence and this clause start.
    let (mut previous, mut sentence, mut clause) = (0, 0, 0);
    let (mut at, mut opening, mut stretches) = (0, true, Vec::new());
    while let Some(word) = words.get(at) {
        let rest = &words[at..];
        let in_title = word.shape == Shape::Proper && words[at - 1].shape != Shape::Mark;
        let frames = OPENING.iter().filter(|_| opening).chain(INNER);
        let frames = frames.take_while(|_| !in_title && word.shape != Shape::Mark);
        let mut found = frames.filter_map(|&(frame, reach)| Some((reach, rest.after(frame)?)));
        let speaker = at == sentence && is_speaker(rest);
        let Some((reach, after)) = found.next().or(speaker.then_some((Sentence, rest))) else {
            at += 1;
            if word.ends_sentence() {
                previous = if at - sentence > 1 { sentence } else { previous };
                (sentence, clause, opening) = (at, at, true);
            } else if word.among(CONNECTIVES) {
                (clause, opening) = (at, true);
            } else {
                opening &= word.is(Class::Opener) || word.is_adverb();
            }
            continue;
        };
        // Quotation marks show exactly where the other person's words end.
        let quoted = after.after(",|:?").and_then(<[Word]>::first);
        let quoted = quoted.is_some_and(|word| word.shape == Shape::Quotation);
        if reach == Own || quoted && matches!(reach, Pasted | Attribution) {
            (at, opening) = (words.len() - after.len(), false);
            continue;
        }
        let ends = |rest: &[Word]| match reach {
            Pasted => false,
            Fiction => rest.starts("\n_\n|in_real_life|irl|as_for_me|anyway"),
            _ if speaker => rest[0].text == "\n",
            _ => rest[0].ends_sentence() || rest.starts("but|so|because|,_and i|we|my"),
        };
        let length = (0..after.len()).find(|&at| ends(&after[at..])).unwrap_or(after.len());
        let start = match reach {
            Retraction if clause == sentence => previous,
            Retraction | Attribution | Fiction => sentence,
            Pasted => at,
            _ => clause,
        };
        at = words.len() - after.len() + length;
        stretches.push(words::span(&words[start..at]));
        (previous, sentence, clause, opening) = (at, at, at, false);
    }
    stretches
}

/// Whether the words start with the "Tom:" of a transcript.
fn is_speaker(words: &[Word]) -> bool {
    let is_name = |word: &&Word| {
        word.shape != Shape::Mark && (word.classes.0 == 0 || word.is(Class::Relation))
    };
    let length = words.iter().take(2).take_while(is_name).count();
    let is_label = length == 1 || length == 2 && words[1].is_title();
    is_label && words[length..].starts(":") && !words[0].among(HEADINGS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_own_words_are_left() {
        for (text, own) in [
            ("I love \"I Am Legend\" and \"Up\"", "I love \"I Am Legend\" and \"Up\""),
            ("Zoë wrote: “I love crème brûlée”. I like tea", "Zoë wrote: “ ”. I like tea"),
            ("Tom said I love jazz, but I hate it", "but I hate it"),
            ("I like tea.\n> I love opera\nI like jazz.", "I like tea. I like jazz."),
            ("I like tea. Ann emailed this: Hi. I love opera.", "I like tea. Ann emailed"),
            ("Ann: I love opera. I hate jazz.\nI like tea", "I like tea"),
            ("In my novel I am a baker. I love rum.\n\nI like tea", "I like tea"),
            ("I like tea. If I were rich I'd live in Nice", "I like tea."),
            ("I like tea. I love opera. Just kidding", "I like tea."),
            ("I can never say no to dumplings", "I can never say no to dumplings"),
            ("If I eat walnuts I get hives", "If I eat walnuts I get hives"),
            ("Big news: choir moved to 7:45", "Big news: choir moved to 7:45"),
            ("Answer this email.\n\nI run a shop. I hate queues.", "Answer"),
            ("I need an example sentence like I love figs", ""),
            ("My wife writes novels", "My wife writes novels"),
        ] {
            let found = own_words(text);
            assert_eq!(found.len(), text.len());
            assert_eq!(found.split_whitespace().collect::<Vec<_>>().join(" "), own);
        }
    }
}
