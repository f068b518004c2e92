//! Reading which slot a request is about, and whose plan it refers to.

use std::collections::BTreeSet;

use nearlore_text::{normalize, one_line};

use super::constraint::{self, Constraint};
use super::pattern::{regex, rewrite};
use super::trip::PlanSlot;

const NUMBERS: &str = "one two three four five six seven eight nine ten";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth";
const MEALS: &str = "breakfast|lunch|dinner";
const STAYS: &str = "accommodations?|stay|staying|lodging|hotel|night|sleep|home|apartment";
/// After a name, these lead on to which of that member's slots is meant.
const LEADS: &str = "s|had|has|ate|eats|chose|did|stayed|stays|is|was|paid|pays|spent|booked|picked|enjoyed|visited|dined";
const FILLERS: &str = "on|the|for|of|from|at|having|staying|their|his|her|s";

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub day: usize,
    pub slot: &'static str,
    /// With no constraints, the member wants the very same.
    pub reference: Option<PlanSlot>,
    pub constraints: Vec<Constraint>,
}

/// What a member says on joining.
pub struct Message {
    pub member: String,
    /// Everyone who is already going, the first traveller first.
    pub party: Vec<String>,
    pub requests: Vec<Request>,
    /// The sentences that could not be read, in whole or in part.
    pub unread: Vec<String>,
}

impl Message {
    pub fn read(text: &str, party: &[String], days: usize, cuisines: &BTreeSet<String>) -> Self {
        let text = text.replace(". ", ".\n").replace("! ", "!\n").replace("? ", "?\n");
        let mut sentences = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let greeting = sentences.next().unwrap_or_default().trim_end_matches(['.', '!']);
        let member = greeting.rsplit(' ').next().unwrap_or_default().to_owned();
        let (mut requests, mut unread) = (Vec::<Request>::new(), Vec::new());
        for (at, sentence) in sentences.enumerate() {
            let (own, reference) = split_reference(&simplify(sentence, party, days), party);
            let (day, slot) = day_and_slot(&own, days);
            if at == 0 && day.is_none() && slot.is_none() {
                continue;
            }
            let (constraints, is_whole) =
                constraint::read(own, cuisines, slot == Some("accommodation"));
            let (other, theirs) = reference.unzip();
            let (their_day, their_slot) = day_and_slot(&theirs.unwrap_or_default(), days);
            // A sentence that names no slot goes on with the last request.
            let day = day.or(their_day).or(requests.last().map(|last| last.day));
            let slot = slot.or(their_slot).or(requests.last().map(|last| last.slot));
            if !is_whole || day.and(slot).is_none() || (constraints.is_empty() && other.is_none()) {
                unread.push(sentence.to_owned());
            }
            let Some((day, slot)) = day.zip(slot) else { continue };
            let (their_day, their_slot) = (their_day.unwrap_or(day), their_slot.unwrap_or(slot));
            let reference = other.map(|member| PlanSlot::new(member, their_day, their_slot));
            match requests.iter_mut().find(|request| (request.day, request.slot) == (day, slot)) {
                Some(request) => {
                    request.constraints.extend(constraints);
                    request.reference = request.reference.take().or(reference);
                }
                None => requests.push(Request { day, slot, reference, constraints }),
            }
        }
        Self { member, party: party.to_vec(), requests, unread }
    }
}

/// Words in lower case between single spaces, numbers in digits before their units, days as `day2`,
/// and members as `member0`, so that Hope is not taken for "I hope".
fn simplify(sentence: &str, party: &[String], days: usize) -> String {
    let mut text = sentence.to_owned();
    for (at, member) in party.iter().enumerate().rev() {
        let mark = |piece: &str| match piece.trim_end_matches(|c: char| !c.is_alphabetic()) {
            word if word == member => piece.replace(word, &format!("member{at}")),
            _ => piece.to_owned(),
        };
        text = text.split_inclusive(|c: char| !c.is_alphabetic()).map(mark).collect();
    }
    let text = normalize(&text).replace('%', " percent ").replace('$', " usd ");
    let marks = [(r"(\d+),(\d{3})", "$1$2"), (r"(N)(?:-| ?[–—]) *((?:usd +)?N)", "$1 to $2")];
    let text = rewrite(text, &marks).replace([',', ';'], " , ");
    let is_gap = |c: char| !(c.is_alphanumeric() || ".,".contains(c));
    let mut text = one_line(&text.trim_end_matches('.').replace(is_gap, " "));
    for ((number, ordinal), at) in NUMBERS.split(' ').zip(ORDINALS.split(' ')).zip(1..) {
        text = rewrite(text, &[(number, &format!("{at}")), (ordinal, &format!("{at}th"))]);
    }
    let rules = [
        (r"usd ([\d.]+)|([\d.]+) dollars", "$1$2 usd"),
        ("(?:last|final) (?:day|morning)", &format!("day{days}")),
        ("(?:last|final) night", &format!("day{} night", days - 1)),
        (r"(\d+)(?:st|nd|rd|th) night|night (\d+)", "day$1$2 night"),
        (r"(\d+)(?:st|nd|rd|th) (?:day|morning|afternoon|evening)|day (\d+)", "day$1$2"),
        ("brunch", "breakfast"),
        ("supper", "dinner"),
    ];
    rewrite(text, &rules)
}

/// The sentence with "them" for the first member who is named and the words that say which of
/// their slots is meant; and then that member and those words.
fn split_reference<'a>(text: &str, party: &'a [String]) -> (String, Option<(&'a str, String)>) {
    let day = format!(r"(?: (?:{FILLERS}))* day\d+");
    let slot = format!("(?: (?:{FILLERS}))* (?:{MEALS}|{STAYS})");
    // As in "Ann's lunch on day 2", and in "the day-2 lunch of Ann".
    let after = format!(r"member(\d+) (?:{LEADS})(?:{day}(?:{slot})?|{slot}(?:{day})?)?");
    let before = format!(r"(?:(?:day\d+ )?(?:(?:{MEALS}|{STAYS}) )?of )?member(\d+)");
    let Some(found) = regex(&after).captures(text).or_else(|| regex(&before).captures(text)) else {
        return (text.to_owned(), None);
    };
    let member = found[1].parse().ok().and_then(|at: usize| party.get(at));
    (text.replacen(&found[0], "them", 1), member.map(|name| (name.as_str(), found[0].to_owned())))
}

fn day_and_slot(text: &str, days: usize) -> (Option<usize>, Option<&'static str>) {
    let day = regex(r"day(\d+)").captures(text).and_then(|found| found[1].parse().ok());
    let meal = text.split(' ').find_map(|word| MEALS.split('|').find(|&meal| meal == word));
    let is_stay = regex(STAYS).is_match(text) || regex("room|rule").is_match(text);
    (day.filter(|day| (1..=days).contains(day)), meal.or(is_stay.then_some("accommodation")))
}

#[cfg(test)]
mod tests {
    use super::super::constraint::{Bound, Measure};
    use super::*;

    fn read(request: &str) -> Message {
        let text = format!("I am Bo.\nI'm with Ann.\n{request}");
        let cuisines = ["tea", "fast food"].map(str::to_owned).into();
        Message::read(&text, &["Ann".to_owned()], 5, &cuisines)
    }

    #[test]
    fn the_requested_slot_is_kept_apart_from_the_slot_referred_to() {
        let said = "Compared with Ann's breakfast on day 5, my 2nd-day lunch should be $5 cheaper.";
        let request = read(said).requests.remove(0);
        assert_eq!((request.day, request.slot), (2, "lunch"));
        assert_eq!(request.reference.unwrap().name(), "Ann/day 5/breakfast");
        assert_eq!(
            request.constraints,
            [Constraint::Compared(Measure::Price, Bound::Below(5.0), false)]
        );
    }

    #[test]
    fn other_words_for_the_same_request_read_alike() {
        let [plain, other] = [
            "For dinner on the third day, I want Fast Food and Tea, costing at least 50% less than Ann's first-day lunch, with a rating within 1.0.",
            "Day three's supper: a fast-food teahouse at most half the price of what Ann paid for lunch on the 1st day, rated within 1 of it.",
        ];
        assert_eq!(read(other).requests, read(plain).requests);
        assert_eq!(read(other).requests[0].constraints.len(), 4);
    }

    #[test]
    fn a_dash_between_prices_is_a_range() {
        let request = read("Lunch on day 1 for around $5–$17.3 per person.").requests.remove(0);
        assert_eq!(request.constraints, [Constraint::Between(Measure::Price, 5.0, 17.3)]);
    }

    #[test]
    fn what_cannot_be_read_is_reported() {
        assert_eq!(read("Somewhere with a view would be nice.").unread.len(), 1);
        assert_eq!(read("Dinner on day 2 needs 12 chandeliers and Tea.").unread.len(), 1);
        assert_eq!(read("Dinner on day 2 with Ann, please.").unread.len(), 0);
    }
}
