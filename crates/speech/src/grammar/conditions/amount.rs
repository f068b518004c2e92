//! A number with its unit, and the attribute that it measures.

use nearlore_core::catalog::{Catalog, Column};
use nearlore_text::{among, singular};

use crate::grammar::pattern::Words;
use crate::grammar::words::Word;
use crate::numbers::digits;

/// The attributes that hold each of these, likeliest first. One may also be a word of a name.
pub(super) const PRICE: &str = "price cost";
const DURATION: &str = "runtime duration minutes mins total_time time playtime length";
pub(super) const RATING: &str = "rating average_rating avg_rating vote_average stars score";
pub(super) const YEAR: &str = "year release_year publication_year year_published";
/// Each currency's code, and how people write it.
const CURRENCIES: [(&str, &str); 5] = [
    ("gbp", "£|gbp|pound|pounds|quid"),
    ("usd", "$|usd|dollar|dollars|buck|bucks"),
    ("eur", "€|eur|euro|euros"),
    ("jpy", "¥|jpy|yen"),
    ("inr", "₹|inr|rupee|rupees"),
];
const MEASURES: &str = "mg g kg lb lbs oz mm cm m km ml l inch inches gb tb grams kilos";

#[derive(Clone)]
pub(super) struct Amount {
    pub number: f64,
    pub unit: Option<Unit>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Unit {
    /// With the currency's code, if that is plain.
    Money(Option<&'static str>),
    Minutes,
    /// Such as "pages" or "kg".
    Other(String),
}

/// "£9.99", "10 euros", "two hours", "an hour and a half", "300 pages" or "1980".
pub(super) fn amount<'w>(catalog: &Catalog, words: &'w [Word]) -> Option<(Amount, &'w [Word])> {
    let currency = |words: &[Word]| {
        let found =
            CURRENCIES.iter().find(|(_, names)| words.first().is_some_and(|it| it.among(names)));
        found.map(|&(code, _)| Unit::Money(Some(code)))
    };
    let money =
        |number, rest| Some((Amount { number, unit: Some(Unit::Money(Some("gbp"))) }, rest));
    if let Some(rest) = words.after("a fiver") {
        return money(5.0, rest);
    }
    if let Some(rest) = words.after("a tenner") {
        return money(10.0, rest);
    }
    let sign = currency(words);
    let (number, rest) = number(&words[usize::from(sign.is_some())..])?;
    let word = rest.first().map_or("", |word| word.text.as_str());
    let (number, unit, rest) = if let Some(unit) = currency(rest).filter(|_| sign.is_none()) {
        (number, Some(unit), &rest[1..])
    } else if sign.is_some() {
        (number, sign, rest)
    } else if among(word, "p pence cent cents") {
        (number / 100.0, Some(Unit::Money(None)), &rest[1..])
    } else if let Some(rest) = rest.after("-? h|hr|hrs|hour|hours") {
        let minutes = || {
            let (minutes, rest) = self::number(rest.after("and?")?)?;
            Some((minutes, rest.after("m|min|mins|minute|minutes?")?)).filter(|_| minutes < 60.0)
        };
        let half = rest.after("and a half").map(|rest| (30.0, rest));
        let (minutes, rest) = half.or_else(minutes).unwrap_or((0.0, rest));
        (number * 60.0 + minutes, Some(Unit::Minutes), rest.after("long?")?)
    } else if let Some(rest) = rest.after("-? min|mins|minute|minutes long?") {
        (number, Some(Unit::Minutes), rest)
    } else if among(word, MEASURES)
        || among(word, "pages calories years")
        || counted(catalog, word).is_some()
    {
        (number, Some(Unit::Other(word.to_owned())), rest[1..].after("long|old?")?)
    } else {
        (number, None, rest)
    };
    // "An" and "one" are numbers only before a unit.
    let is_number = unit.is_some() || !words[0].among("a|an|one|half");
    is_number.then_some((Amount { number, unit }, rest))
}

fn number(words: &[Word]) -> Option<(f64, &[Word])> {
    let first = words.first()?;
    if first.text.starts_with(|c: char| c.is_ascii_digit()) {
        let (mut written, mut rest, mut end) = (first.text.clone(), &words[1..], first.span.end);
        while let [comma, group, after @ ..] = rest
            && (comma.text == "," && comma.span.start == end && comma.span.end == group.span.start)
            && group.text.starts_with(|c: char| c.is_ascii_digit())
        {
            // A comma before anything but three digits is a decimal comma.
            let is_decimal = group.text.find('.').unwrap_or(group.text.len()) != 3;
            written = format!("{written}{}{}", if is_decimal { "." } else { "" }, group.text);
            (rest, end) = (after, group.span.end);
        }
        let number = written.parse().ok().filter(|number: &f64| number.is_finite())?;
        return Some(rest.after("k").map_or((number, rest), |rest| (1000.0 * number, rest)));
    }
    if let Some(rest) = words.after("half a|an") {
        return Some((0.5, rest));
    }
    let start = words.after("a|an?")?;
    let is_numeral = |word: &&Word| word.text.split('-').all(|part| digits(part).is_some());
    let spelt: Vec<&str> =
        start.iter().take(6).take_while(is_numeral).map(|it| &*it.text).collect();
    let rest = &start[spelt.len()..];
    let number = match digits(&spelt.join(" ")) {
        Some(digits) => digits.parse().ok()?,
        None => (start.len() < words.len()).then_some(1.0)?,
    };
    let rest = if spelt.last() == Some(&"couple") { rest.after("of?")? } else { rest };
    Some(rest.after("and a half").map_or((number, rest), |rest| (number + 0.5, rest)))
}

impl Unit {
    /// The attribute that is measured in this unit, among those `named` if any are, and what one
    /// of this unit is in that attribute's own.
    pub fn column<'c>(
        &self,
        catalog: &'c Catalog,
        named: Option<&'c Column>,
    ) -> Option<(&'c Column, f64)> {
        let says =
            |column: &Column, list: &str| name_words(column.name()).any(|it| among(it, list));
        match self {
            Self::Money(code) => {
                let own = code.and_then(|code| numeric(catalog, &format!("price_{code}")));
                let column = own.or(named).or_else(|| numeric(catalog, PRICE))?;
                let mut others = CURRENCIES.iter().filter(|it| code.is_some_and(|own| own != it.0));
                let factor = if says(column, "cents pence") { 100.0 } else { 1.0 };
                (!others.any(|(other, _)| says(column, other))).then_some((column, factor))
            }
            Self::Minutes => {
                let column = named.or_else(|| numeric(catalog, DURATION))?;
                let units = [
                    ("ms millis milliseconds", 60_000.0),
                    ("s sec secs seconds", 60.0),
                    ("m min mins minutes", 1.0),
                    ("h hrs hours", 1.0 / 60.0),
                ];
                let stated = units.into_iter().find(|(names, _)| says(column, names));
                // Few things last 1,000 minutes, so such a number is in some other unit.
                let assumed = (column.quantile(0.5)? < 1000.0).then_some(1.0);
                Some((column, stated.map(|(_, factor)| factor).or(assumed)?))
            }
            Self::Other(unit) => {
                let named = named.filter(|column| says(column, unit) || !among(unit, MEASURES));
                Some((named.or_else(|| counted(catalog, unit))?, 1.0))
            }
        }
    }
}

/// The attribute that counts what this word names, as `num_pages` does "pages".
fn counted<'c>(catalog: &'c Catalog, word: &str) -> Option<&'c Column> {
    match word {
        "star" | "stars" => numeric(catalog, &format!("stars {RATING}")),
        _ if word.len() < 4 && !among(word, MEASURES) || singular(word) == "year" => None,
        _ => numeric(catalog, &format!("{word} {}", singular(word))),
    }
}

/// The attribute with numbers that has one of these names, or else has one as a word of its name.
pub(super) fn numeric<'c>(catalog: &'c Catalog, names: &str) -> Option<&'c Column> {
    // "Rating count" is no rating.
    let is_tally =
        |name: &str| names.contains("rating") && name_words(name).any(|it| among(it, "count num"));
    let partly = catalog
        .attribute_names()
        .filter(|name| name_words(name).any(|word| among(word, names)) && !is_tally(name));
    let whole = names.split(' ').filter_map(|name| catalog.column(name));
    let mut all = whole.chain(partly.filter_map(|name| catalog.column(name)));
    all.find(|column| column.has_numbers())
}

fn name_words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
