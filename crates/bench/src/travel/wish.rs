//! Reading which slot a wish is about, and whose plan it refers to.

use std::collections::BTreeSet;

use super::demand::{Demand, demands};
use super::trip::Place;

const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];
const NUMBERS: [&str; 10] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// After a name, these lead on to which of that member's slots is meant.
const THEIRS: &str = "'s ' had has ate eats chose did stayed stays is was paid pays spent booked picked enjoyed visited dined";
const STAYS: [&str; 12] = [
    "accommodation",
    "accommodations",
    "stay",
    "staying",
    "lodging",
    "hotel",
    "room",
    "night",
    "sleep",
    "home",
    "apartment",
    "rule",
];

#[derive(Debug, Clone, PartialEq)]
pub struct Wish {
    pub day: usize,
    pub slot: &'static str,
    /// With no demands, the member wants the very same.
    pub reference: Option<Place>,
    pub demands: Vec<Demand>,
}

/// What a member says on joining.
pub struct Message {
    pub member: String,
    /// Everyone who is already going, the first traveller first.
    pub party: Vec<String>,
    pub wishes: Vec<Wish>,
    /// The sentences that could not be read, in whole or in part.
    pub unread: Vec<String>,
}

impl Message {
    pub fn read(text: &str, party: &[String], days: usize, cuisines: &BTreeSet<String>) -> Self {
        let mut sentences = sentences(text).into_iter();
        let greeting = sentences.next().unwrap_or_default();
        let member =
            greeting.trim_end_matches(['.', '!']).rsplit(' ').next().unwrap_or_default().to_owned();
        let mut message =
            Self { member, party: party.to_vec(), wishes: Vec::new(), unread: Vec::new() };
        for (at, sentence) in sentences.enumerate() {
            let mut words = words(&mark_members(&sentence, party));
            let reference = take_reference(&mut words, party);
            let (day, slot) = (take_day(&mut words, days), slot_in(&words));
            if at == 0 && day.is_none() && slot.is_none() {
                continue;
            }
            let (demands, whole) = demands(&words, cuisines, slot == Some("accommodation"));
            let (member, mut theirs) = reference.unzip();
            let their_day = theirs.as_mut().and_then(|theirs| take_day(theirs, days));
            let their_slot = theirs.as_deref().and_then(slot_in);
            // A sentence that names no slot goes on with the last wish.
            let last = message
                .wishes
                .last()
                .filter(|_| day.or(their_day).is_none() || slot.or(their_slot).is_none());
            let day = day.or(their_day).or(last.map(|wish| wish.day));
            let Some((day, slot)) = day.zip(slot.or(their_slot).or(last.map(|wish| wish.slot)))
            else {
                message.unread.push(sentence);
                continue;
            };
            let reference = member.map(|member| Place {
                member,
                day: their_day.unwrap_or(day),
                slot: their_slot.unwrap_or(slot),
            });
            if !whole || (demands.is_empty() && reference.is_none()) {
                message.unread.push(sentence);
            }
            match message.wishes.iter_mut().find(|wish| (wish.day, wish.slot) == (day, slot)) {
                Some(wish) => {
                    wish.demands.extend(demands);
                    wish.reference = wish.reference.take().or(reference);
                }
                None => message.wishes.push(Wish { day, slot, reference, demands }),
            }
        }
        message
    }
}

fn sentences(text: &str) -> Vec<String> {
    let marked = text.replace(". ", ".\n").replace("! ", "!\n").replace("? ", "?\n");
    marked.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

/// Puts `member0` and so on for their names, so that Hope is not taken for "I hope".
fn mark_members(sentence: &str, party: &[String]) -> String {
    let mark = |piece: &str| {
        let word = piece.trim_end_matches(|c: char| !c.is_alphabetic());
        party
            .iter()
            .rposition(|member| member == word)
            .map_or(piece.to_owned(), |at| format!("member{at}{}", &piece[word.len()..]))
    };
    sentence.split_inclusive(|c: char| !c.is_alphabetic()).map(mark).collect()
}

/// Words in lower case, numbers in digits, and `$`, `%`, `,` and `'s` on their own.
pub fn words(sentence: &str) -> Vec<String> {
    let letters: Vec<char> =
        sentence.replace('’', "'").to_lowercase().replace('é', "e").chars().collect();
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let is_digit = |at: usize| letters.get(at).is_some_and(char::is_ascii_digit);
        let follows_digit = at > 0 && is_digit(at - 1);
        match letter {
            '.' if follows_digit && is_digit(at + 1) => spaced.push('.'),
            ',' if follows_digit && (1..4).all(|by| is_digit(at + by)) => {}
            '–' | '—' | '-'
                if follows_digit && (is_digit(at + 1) || letters.get(at + 1) == Some(&'$')) =>
            {
                spaced.push_str(" to ")
            }
            '–' | '—' => spaced.push_str(" to "),
            '$' | '%' | ',' | ';' => spaced.extend([' ', letter, ' ']),
            '\'' => spaced.push_str(" '"),
            _ if letter.is_alphanumeric() => spaced.push(letter),
            _ => spaced.push(' '),
        }
    }
    let digits = |word: &str| {
        NUMBERS
            .iter()
            .position(|&name| name == word)
            .map_or(word.to_owned(), |at| (at + 1).to_string())
    };
    spaced.split_whitespace().map(digits).collect()
}

/// Takes out the first member who is named, and the words that say which of their slots is meant.
fn take_reference(words: &mut Vec<String>, party: &[String]) -> Option<(String, Vec<String>)> {
    let named = |word: &String| party.get(word.strip_prefix("member")?.parse::<usize>().ok()?);
    let (at, member) =
        words.iter().enumerate().find_map(|(at, word)| Some((at, named(word)?.clone())))?;
    let is_theirs = words.get(at + 1).is_some_and(|word| THEIRS.split(' ').any(|own| own == word));
    let (mut end, mut has_day, mut has_slot) = (at + 1 + usize::from(is_theirs), false, false);
    for next in (at + 2..words.len()).take_while(|_| is_theirs) {
        let word = words[next].as_str();
        let is_day = ordinal(word).is_some()
            || ["last", "final"].contains(&word)
            || (words[next - 1] == "day" && word.parse::<usize>().is_ok());
        if (is_day && !has_day) || word == "day" || word == "'s" {
            (end, has_day) = (next + 1, has_day || is_day);
        } else if slot_in(&words[next..=next]).is_some()
            && !has_slot
            && !["room", "rule"].contains(&word)
        {
            (end, has_slot) = (next + 1, true);
        } else if ![
            "on", "the", "for", "of", "from", "at", "having", "staying", "their", "his", "her",
        ]
        .contains(&word)
        {
            break;
        }
    }
    // This covers "the second-day lunch of Ann".
    let is_of = |start: &usize| {
        words[at - 1] == "of"
            && words[*start..at - 1].iter().all(|word| {
                ordinal(word).is_some()
                    || word == "day"
                    || slot_in(std::slice::from_ref(word)).is_some()
            })
    };
    let start = (at.saturating_sub(4)..at.saturating_sub(1))
        .find(is_of)
        .filter(|_| !is_theirs)
        .unwrap_or(at);
    Some((member, words.splice(start..end, ["them".to_owned()]).collect()))
}

fn ordinal(word: &str) -> Option<usize> {
    let short =
        ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)?.parse().ok());
    ORDINALS.iter().position(|&name| name == word).map(|at| at + 1).or(short)
}

/// Takes out "second day" or "day 4".
fn take_day(words: &mut Vec<String>, days: usize) -> Option<usize> {
    let day = |pair: &[String]| match (pair[0].as_str(), pair[1].as_str()) {
        ("day" | "night", number) if number.parse::<usize>().is_ok() => number.parse().ok(),
        ("last" | "final", "day" | "morning") => Some(days),
        ("last" | "final", "night") => Some(days - 1),
        (word, "day" | "night" | "morning" | "evening" | "afternoon") => ordinal(word),
        _ => None,
    };
    let (at, day) = words.windows(2).enumerate().find_map(|(at, pair)| Some((at, day(pair)?)))?;
    let is_night = words[at..at + 2].iter().any(|word| word == "night");
    words.splice(at..at + 2, is_night.then(|| "night".to_owned()));
    Some(day).filter(|day| (1..=days).contains(day))
}

fn slot_in(words: &[String]) -> Option<&'static str> {
    let meal = |word: &String| match word.as_str() {
        "breakfast" | "brunch" => Some("breakfast"),
        "lunch" => Some("lunch"),
        "dinner" | "supper" => Some("dinner"),
        _ => None,
    };
    let stay = words.iter().any(|word| STAYS.contains(&word.as_str())).then_some("accommodation");
    words.iter().find_map(meal).or(stay)
}

#[cfg(test)]
mod tests {
    use super::super::demand::{Bound, Measure};
    use super::*;

    fn read(wish: &str) -> Message {
        let text = format!("I am Bo.\nI'm with Ann.\n{wish}");
        Message::read(
            &text,
            &["Ann".to_owned()],
            5,
            &["tea".to_owned(), "fast food".to_owned()].into(),
        )
    }

    #[test]
    fn the_slot_wished_for_is_kept_apart_from_the_slot_referred_to() {
        let wish =
            read("Compared with Ann's breakfast on day 5, my 2nd-day lunch should be $5 cheaper.")
                .wishes
                .remove(0);
        assert_eq!((wish.day, wish.slot), (2, "lunch"));
        assert_eq!(wish.reference.unwrap().name(), "Ann/day 5/breakfast");
        assert_eq!(wish.demands, [Demand::Compared(Measure::Price, Bound::Below(5.0), false)]);
    }

    #[test]
    fn other_words_for_the_same_wish_read_alike() {
        let [plain, other] = [
            "For dinner on the third day, I want Fast Food and Tea, costing at least 50% less than Ann's first-day lunch, with a rating within 1.0.",
            "Day three's supper: a fast-food teahouse at most half the price of what Ann paid for lunch on the 1st day, rated within 1 of it.",
        ];
        assert_eq!(read(other).wishes, read(plain).wishes);
        assert_eq!(read(other).wishes[0].demands.len(), 4);
    }

    #[test]
    fn what_cannot_be_read_is_reported() {
        assert_eq!(read("Somewhere with a view would be nice.").unread.len(), 1);
        assert_eq!(read("Dinner on day 2 needs 12 chandeliers and Tea.").unread.len(), 1);
        assert_eq!(read("Dinner on day 2 with Ann, please.").unread.len(), 0);
    }
}
