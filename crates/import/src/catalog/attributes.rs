//! A catalogue's other columns, as typed attributes. All of a column's cells decide its type.
//!
//! A column is a flag if its cells are words for yes and no; `1` and `0` count under a name such as
//! `in_stock`. It is a number if 95% of its cells are, or half under a name such as `price`. Digits
//! with a leading zero, and columns such as `sku`, `ean` and `*_id`, are text. If no other cell
//! shows whether `1.299` has a decimal mark, it is 1299 in a price or a count, and otherwise read
//! as in English.

use std::collections::{BTreeSet, HashMap};

use nearlore_core::catalog::{Item, Value};

use super::amount::{Amount, Mark};
use crate::{
    MAX_ATTRIBUTE_BYTES, MAX_ATTRIBUTES, cell,
    error::{Quoted, quoted_list},
    outside_id, subject, table,
};

/// The cells of the columns that are not an item's id, title, tags and so on.
#[derive(Default)]
pub(super) struct Columns {
    columns: Vec<Column>,
    /// By heading: a position in `columns`, or `None` for a column that is not read.
    places: HashMap<String, Option<usize>>,
    unread: Vec<String>,
}

struct Column {
    heading: String,
    name: String,
    /// Each filled cell, with its item's position and its line.
    cells: Vec<(usize, u64, String)>,
}

impl Columns {
    /// Adds a row's cells, each under its heading.
    pub fn add(&mut self, item: usize, line: u64, cells: &[(&str, &str)]) {
        for &(heading, text) in cells {
            let Some(text) = cell::value(text) else { continue };
            let place = self.places.get(heading).copied().unwrap_or_else(|| self.open(heading));
            if let Some(place) = place {
                self.columns[place].cells.push((item, line, text.to_owned()));
            }
        }
    }

    /// Gives the items their attributes, and returns notes.
    pub fn apply(self, items: &mut [Item]) -> Vec<String> {
        let (mut notes, mut types) = (Vec::new(), Vec::new());
        let names: BTreeSet<String> = self.columns.iter().map(|it| it.name.clone()).collect();
        for column in self.columns {
            let (name, kind, values) = column.read(&names, &mut notes);
            let mut strays = Vec::new();
            for ((item, line, text), value) in column.cells.iter().zip(values) {
                match value {
                    Some(value) => _ = items[*item].attributes.entry(name.clone()).or_insert(value),
                    None => strays.push((line, text)),
                }
            }
            if let Some((line, text)) = strays.first() {
                let (text, heading, count) = (Quoted(text), Quoted(&column.heading), strays.len());
                notes.push(format!("line {line}: {text} is not {kind}, so its item has no {heading} (cells like it: {count})"));
            }
            let typed = format!(
                "{name} ({})",
                kind.trim_start_matches("a short ")
                    .trim_start_matches("a ")
                    .trim_start_matches("an ")
            );
            if !types.contains(&typed) {
                types.push(typed);
            }
        }
        if !self.unread.is_empty() {
            notes.push(format!("{}: {}", table::IGNORED, quoted_list(&self.unread)));
        }
        if !types.is_empty() {
            types.sort();
            notes.insert(0, format!("attributes: {}", types.join(", ")));
        }
        notes
    }

    fn open(&mut self, heading: &str) -> Option<usize> {
        const NAME_BYTES: usize = 64;
        // `Price (GBP)` is `price`, unless another column is. Objects may spell one key in two ways.
        let short = name_of(heading.split(['(', '[']).next().unwrap_or(heading));
        let is_taken = self.columns.iter().any(|column| column.name == short);
        let name = Some(if is_taken { name_of(heading) } else { short });
        let name = name.filter(|name| (1..=NAME_BYTES).contains(&name.len()));
        let known = self.columns.iter().position(|it| Some(&it.name) == name.as_ref());
        let place = known.or_else(|| {
            let name = name.filter(|_| self.columns.len() < MAX_ATTRIBUTES)?;
            self.columns.push(Column { heading: heading.to_owned(), name, cells: Vec::new() });
            Some(self.columns.len() - 1)
        });
        self.unread.extend(place.is_none().then(|| heading.to_owned()));
        self.places.insert(heading.to_owned(), place);
        place
    }
}

/// `In Stock?` and `inStock` are `in_stock`.
fn name_of(heading: &str) -> String {
    let (mut spaced, mut lower_run) = (String::new(), 0);
    for c in heading.chars() {
        spaced.extend((c.is_uppercase() && lower_run > 1).then_some(' ').into_iter().chain([c]));
        lower_run = if c.is_lowercase() { lower_run + 1 } else { 0 };
    }
    let lower = subject::text(&spaced).to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

impl Column {
    /// Its attribute's name, its type in words, and each cell's value if it is of that type.
    fn read(
        &self,
        names: &BTreeSet<String>,
        notes: &mut Vec<String>,
    ) -> (String, &'static str, Vec<Option<Value>>) {
        let texts = || self.cells.iter().map(|cell| &*cell.2);
        let key = table::key(&self.name);
        let is_mostly = |values: &[Option<Value>], percent| {
            values.iter().flatten().count() * 100 >= values.len() * percent
        };

        let ids = |read: fn(&str) -> Option<String>| {
            texts().map(|text| read(text).map(Value::Text)).collect::<Vec<_>>()
        };
        // A column named just `IMDb` may hold its ratings.
        let are_ratings = texts().all(|text| cell::decimal(text).is_some_and(|it| it <= 10.0));
        match &*key {
            "imdb" | "tmdb" if are_ratings => {}
            "imdb" | "imdbid" | "imdbconst" | "imdburl" | "imdblink" | "tconst" => {
                return ("imdb".into(), "an IMDb id", ids(outside_id::imdb));
            }
            "tmdb" | "tmdbid" | "tmdburl" | "themoviedbid" => {
                return ("tmdb".into(), "a TMDb id", ids(outside_id::tmdb));
            }
            "isbn" | "isbn10" | "isbn13" => {
                // An ISBN with a wrong check digit may still be the app's own name for the book.
                let as_written = |text: &str| {
                    cell::id("isbn", text)
                        .ok()?
                        .map(|it| it.replace(['-', ' '], ""))
                        .filter(|it| it.len() <= 13)
                };
                let values = texts().map(|text| {
                    outside_id::isbn(text).or_else(|| as_written(text)).map(Value::Text)
                });
                return ("isbn".into(), "an ISBN", values.collect());
            }
            _ => {}
        }
        let usual = match &*key {
            "imdb" => "imdb_rating",
            "tmdb" => "tmdb_rating",
            "releaseyear" | "yearreleased" | "yearpublished" | "publicationyear" | "startyear" => {
                "year"
            }
            "authors" => "author",
            "directors" => "director",
            "artists" => "artist",
            "originaltitle" => "original_title",
            _ => &self.name,
        };
        let name = if names.contains(usual) { self.name.clone() } else { usual.to_owned() };
        let has_word =
            |words: &str| name.split('_').any(|word| words.split(' ').any(|it| it == word));

        let is_question = has_word("is has in on available active") || key == "instock";
        let is_count = has_word("price cost stock quantity qty year pages runtime weight");
        let flags: Vec<_> = texts().map(|text| flag(text).map(Value::Flag)).collect();
        let has_words = texts().any(|text| text.contains(char::is_alphabetic));
        let are_letters = texts().all(|text| text.len() == 1 && !"yYnNxX01".contains(text));
        let percent = if is_question { 51 } else { 95 };
        let has_counts = texts().any(|text| flag(text).is_none() && cell::decimal(text).is_some());
        if is_mostly(&flags, percent)
            && (has_words || is_question)
            && !has_counts
            && !are_letters
            && !has_word("language lang country")
        {
            return (name, "yes or no", flags);
        }

        let is_code = |text: &str| {
            let digits = text.trim_start_matches('\'');
            cell::is_digits(digits)
                && digits.len() > 1
                && (digits.starts_with('0') || digits.len() > 15)
        };
        if !has_word("id sku ean upc gtin asin mpn barcode code zip postcode phone title")
            && !texts().any(is_code)
        {
            let amounts: Vec<_> = texts()
                .map(|text| Amount::parse(text).or_else(|| is_count.then(|| Amount::none(text))?))
                .collect();
            let percent = if is_count { 50 } else { 95 };
            if amounts.iter().flatten().count() * 100 >= amounts.len() * percent {
                return (
                    name.clone(),
                    "a number",
                    self.numbers(
                        &amounts,
                        has_word("price cost year stock quantity qty pages"),
                        notes,
                    ),
                );
            }
        }
        let text = |text: &str| {
            let text = text.strip_prefix('\'').filter(|it| cell::is_digits(it)).unwrap_or(text);
            (text.len() <= MAX_ATTRIBUTE_BYTES)
                .then(|| subject::text(text))
                .filter(|it| (1..=MAX_ATTRIBUTE_BYTES).contains(&it.len()))
                .map(Value::Text)
        };
        (name, "a short text", texts().map(text).collect())
    }

    /// `has_no_thousandths` for prices and counts, in which `1.299` is over a thousand.
    fn numbers(
        &self,
        amounts: &[Option<Amount>],
        has_no_thousandths: bool,
        notes: &mut Vec<String>,
    ) -> Vec<Option<Value>> {
        let heading = Quoted(&self.heading);
        let marks: BTreeSet<Mark> = amounts.iter().flatten().filter_map(|it| it.mark).collect();
        let currencies: BTreeSet<&str> =
            amounts.iter().flatten().map(|it| it.currency).filter(|it| !it.is_empty()).collect();
        if currencies.len() > 1 {
            let currencies = quoted_list(&Vec::from_iter(currencies));
            notes.push(format!(
                "{heading} is in several currencies ({currencies}), and none is converted"
            ));
        }
        let settled = marks.first().copied().filter(|_| marks.len() == 1);
        let number = |amount: &Amount| match (amount.doubt, settled) {
            (Some(mark), Some(settled)) => amount.value(mark == settled),
            (Some(mark), None) => amount.value(mark == Mark::Point && !has_no_thousandths),
            (None, _) => amount.value(true),
        };
        let doubtful = self
            .cells
            .iter()
            .zip(amounts)
            .find_map(|(cell, it)| Some((cell, it.as_ref().filter(|it| it.doubt.is_some())?)));
        if let (Some(((_, line, text), amount)), None) = (doubtful, settled) {
            notes.push(format!(
                "line {line}: {} could have a decimal mark or a thousands mark, and was read as {}; if not, write {heading} with two decimals",
                Quoted(text),
                number(amount)
            ));
        }
        amounts.iter().map(|amount| amount.as_ref().map(|it| Value::Number(number(it)))).collect()
    }
}

fn flag(text: &str) -> Option<bool> {
    cell::flag("", text).ok().or(match &*table::key(text) {
        "instock" | "available" => Some(true),
        "outofstock" | "soldout" | "unavailable" | "notavailable" | "notinstock" => Some(false),
        _ => None,
    })
}
