//! Reading what a request asks of a venue.

use std::collections::BTreeSet;

use nearlore_text::Phrase;

use super::pattern::{regex, rewrite};

/// Prices and ratings are decimals, which floating point only comes near.
pub const TOLERANCE: f64 = 1e-6;

/// These leave one word for each thing, which is all that the patterns below know.
const SYNONYMS: &[(&str, &str)] = &[
    ("(?:children|kids) under 10|kids|child|adults only", "children"),
    ("(?:extra|outside) guests|visitor", "visitors"),
    ("barbe[cq]ue", "bbq"),
    ("pizzeria", "pizza"),
    ("teahouse", "tea"),
    ("baked goods", "bakery"),
    (
        "(?:at most |no more than |less than )?half (?:the price|the cost|as much)",
        "50 percent less",
    ),
    ("within 1 of", "within 1.0 of"),
    ("at least 1 (of|cuisine|food|dish|house|rule|shared|common|matching)", "any $1"),
    ("([a-z]+) 1 (?:of|that)", "$1 any"),
    ("(N) (?:points?|per person|per night|a night)", "$1"),
    ("(?:about|around) (N)", "$1"),
    ("cheaper|more affordable", "less price"),
    ("pricier|costlier", "more price"),
    ("pric(?:e[sd]|ing)|cost(?:s|ing)?|expensive|budget|spend", "price"),
    ("ratings|rated|stars?|reviews?|score", "rating"),
    ("higher|better|above|over|greater|exceeds", "more"),
    ("lower|worse|below|under|fewer", "less"),
];
const HOUSE_RULES: [(&str, &str); 5] = [
    ("pets?|animals", "no pets"),
    ("party|parties", "no parties"),
    ("(?:non)?smoking|smoke|smokers", "no smoking"),
    ("children", "no children under 10"),
    ("visitors", "no visitors"),
];
const ROOMS: [(&str, &str); 3] =
    [("entire|whole", "entire"), ("private", "private"), ("shared room|dorm", "shared")];
/// What one pattern has matched is hidden from the later ones.
const FIGURES: [(&str, Form); 15] = [
    ("N (?:people|guests?|persons?|adults)", Form::Guests),
    ("(?:accommodates?|sleeps|fits|occupancy of)(?: up to)? N", Form::Guests),
    ("between N and N|N to N", Form::Range),
    ("(?:within|differ[a-z ]* (?:at most|up to|no more than)) N", Form::Within),
    ("N more", Form::More),
    ("N less", Form::Less),
    ("(?:at most|up to|no more than|less(?: than)?) N|N or less", Form::AtMost),
    ("(?:at least|more(?: than)?) N|N or more", Form::AtLeast),
    ("N", Form::About),
    ("at least as (?:cheap|low|affordable)|at most as|not? more", Form::NoMore),
    ("(?:same|equal)[a-z ]{0,20} or less", Form::NoMore),
    ("at least as|not? less|(?:same|equal)[a-z ]{0,20} or more", Form::NoLess),
    ("(?:same|equal) (?:price|rating)", Form::Within),
    ("more", Form::More),
    ("less", Form::Less),
];

/// What a pattern asks for. The last five compare with another member's venue.
#[derive(Clone, Copy)]
enum Form {
    Guests,
    Range,
    AtMost,
    AtLeast,
    About,
    Within,
    More,
    Less,
    NoMore,
    NoLess,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Measure {
    Price,
    Rating,
}

/// How a measure differs from the reference's: by at least this much, or by at most.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bound {
    Above(f64),
    Below(f64),
    Within(f64),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Constraint {
    Between(Measure, f64, f64),
    /// The last field says that the bound is a percentage.
    Compared(Measure, Bound, bool),
    /// A cuisine, or a house rule.
    Has(String),
    HasAllTheirs,
    HasOnlyTheirs,
    HasOneOfTheirs,
    Room(&'static str),
    SameRoom(bool),
    Sleeps(f64),
}

/// The constraints in a request, and whether they account for all its numbers and comparisons.
pub fn read(text: String, cuisines: &BTreeSet<String>, is_stay: bool) -> (Vec<Constraint>, bool) {
    let text = rewrite(text, SYNONYMS);
    let has = |pattern: &str| regex(pattern).is_match(&text);
    let named: Vec<String> = match is_stay {
        true => HOUSE_RULES.iter().filter(|rule| has(rule.0)).map(|rule| rule.1.into()).collect(),
        false => cuisines.iter().filter(|name| Phrase::new(name).is_in(&text)).cloned().collect(),
    };
    let mut found: Vec<Constraint> = named.into_iter().map(Constraint::Has).collect();
    if found.is_empty() && has("cuisines?|rules?|foods?|dishes") && has("them") {
        found.push(match () {
            () if has("only|subset|exclusively|limited") => Constraint::HasOnlyTheirs,
            () if has("common|overlap(?:s|ping)?|any|some") => Constraint::HasOneOfTheirs,
            () if has("all|every|cuisines|rules") => Constraint::HasAllTheirs,
            () => Constraint::HasOneOfTheirs,
        });
    }
    let rooms = ROOMS.iter().filter(|room| is_stay && has(room.0));
    found.extend(rooms.map(|room| Constraint::Room(room.1)));
    if is_stay && has("room types?|(?:type|kind) of (?:room|accommodation|place)") {
        let differs = has("differ(?:s|ent)?|another|other than");
        let is_compared = differs || has("same|match(?:es|ing)?");
        found.extend(is_compared.then_some(Constraint::SameRoom(!differs)));
    }
    let (mut unread, mut is_whole) = (text.clone(), true);
    for (pattern, form) in FIGURES {
        while let Some(span) = regex(pattern).find(&unread).map(|found| found.range()) {
            let constraint =
                figure(form, &text[..span.start], &text[span.clone()], &text[span.end..]);
            is_whole &= constraint.is_some();
            found.extend(constraint);
            unread.replace_range(span.clone(), &"#".repeat(span.len()));
        }
    }
    (found, is_whole)
}

/// Its measure is the one that is named in the match or straight after it, or else last before it.
fn figure(form: Form, before: &str, matched: &str, after: &str) -> Option<Constraint> {
    let numbers: Vec<f64> = matched.split(' ').filter_map(|word| word.parse().ok()).collect();
    let (number, is_percent) = (numbers.first().copied(), matched.contains("percent"));
    let is_skipped = |word: &&str| ["in", "highly", "high", "well", "a", "overall"].contains(word);
    let next = after.split_whitespace().find(|word| !is_skipped(word));
    let measure =
        matched.split(' ').chain(next).chain(before.rsplit(' ')).find_map(|word| match word {
            "usd" | "percent" | "price" | "cheap" | "affordable" => Some(Measure::Price),
            "rating" => Some(Measure::Rating),
            _ => None,
        });
    let between = |low, high| Some(Constraint::Between(measure?, low, high));
    let compared = |bound| Some(Constraint::Compared(measure?, bound, is_percent));
    match form {
        Form::Guests => number.map(Constraint::Sleeps),
        Form::About if before.ends_with(" for ") && !matched.contains(' ') => {
            number.map(Constraint::Sleeps)
        }
        Form::Range => between(number?, *numbers.get(1)?),
        Form::AtMost => between(0.0, number?),
        Form::AtLeast => between(number?, f64::MAX),
        Form::About => between(number? * 0.9, number? * 1.1).filter(|_| !is_percent),
        Form::Within => compared(Bound::Within(number.unwrap_or(0.0))),
        Form::More => compared(Bound::Above(number.unwrap_or(2.0 * TOLERANCE))),
        Form::Less => compared(Bound::Below(number.unwrap_or(2.0 * TOLERANCE))),
        Form::NoMore => compared(Bound::Below(0.0)),
        Form::NoLess => compared(Bound::Above(0.0)),
    }
}
