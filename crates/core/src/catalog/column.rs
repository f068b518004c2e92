//! One attribute of every item, indexed by its values.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashMap;
use nearlore_text::{normalize, one_line};

use super::{Catalog, Item, Value};

/// The name under which an item's tags are filtered on.
pub(super) const TAG: &str = "tag";
/// These mean the tags too, unless an attribute has the name.
const TAG_SYNONYMS: [&str; 5] = ["tags", "genre", "genres", "category", "categories"];

/// Each attribute's name, and its column once a request has needed it.
pub(super) type Columns = OnceLock<Vec<(String, OnceLock<Column>)>>;

/// The values that one attribute takes in a catalogue, and the items that have each.
#[derive(Debug, Default)]
pub struct Column {
    name: String,
    /// The items that have a value, ascending. For tags, that is every item.
    pub(super) items: Vec<u32>,
    /// The items for which it is false, and those for which it is true.
    pub(super) flags: [Vec<u32>; 2],
    /// Ascending by number.
    pub(super) numbers: Vec<(f64, u32)>,
    /// By [`text_key`]. A list such as "English, French" is also found by each of its parts.
    pub(super) texts: HashMap<String, Vec<u32>>,
}

impl Catalog {
    /// What a [`Filter`](super::Filter) can name, in alphabetical order: the attributes, `tag`, and
    /// `year` if titles end in one.
    pub fn attribute_names(&self) -> impl Iterator<Item = &str> {
        self.columns().iter().map(|(name, _)| name.as_str())
    }

    /// The attribute with this name. Case, spaces and punctuation do not count.
    pub fn column(&self, name: &str) -> Option<&Column> {
        let letters = |name: &str| normalize(name).replace(|c: char| !c.is_alphanumeric(), "");
        let (all, wanted) = (self.columns(), letters(name));
        let named = |name: &str| all.iter().find(|(held, _)| held == name);
        let (name, column) = named(name)
            .or_else(|| all.iter().find(|(held, _)| letters(held) == wanted))
            .or_else(|| named(TAG).filter(|_| TAG_SYNONYMS.contains(&wanted.as_str())))?;
        Some(column.get_or_init(|| Column::of(&self.items, name)))
    }

    fn columns(&self) -> &[(String, OnceLock<Column>)] {
        self.columns.get_or_init(|| {
            let mut names = BTreeSet::from([TAG]);
            names.extend(self.years.iter().flatten().next().map(|_| "year"));
            names.extend(self.items.iter().flat_map(|it| it.attributes.keys().map(String::as_str)));
            names.into_iter().map(|name| (name.to_owned(), OnceLock::new())).collect()
        })
    }
}

impl Column {
    fn of(items: &[Item], name: &str) -> Self {
        let mut column = Self { name: name.to_owned(), ..Self::default() };
        for (item, listed) in (0..).zip(items) {
            let titled = || listed.year().filter(|_| name == "year").map(f64::from);
            match listed.attributes.get(name).cloned().or_else(|| titled().map(Value::Number)) {
                Some(Value::Flag(flag)) => column.flags[usize::from(flag)].push(item),
                Some(Value::Number(number)) => column.numbers.push((number, item)),
                Some(Value::Text(text)) => {
                    let parts = text.split([',', ';', '|']).chain([text.as_str()]);
                    parts.for_each(|part| column.add_text(part, item));
                }
                None if name == TAG => {}
                None => continue,
            }
            if name == TAG {
                listed.tags.iter().for_each(|tag| column.add_text(tag, item));
            }
            column.items.push(item);
        }
        column.numbers.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        column
    }

    fn add_text(&mut self, text: &str, item: u32) {
        let items = self.texts.entry(text_key(text)).or_default();
        items.extend((items.last() != Some(&item)).then_some(item));
    }

    /// The attribute's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether any item has it as true or false. Numbers that are all 0 or 1 count too.
    pub fn has_flags(&self) -> bool {
        let is_binary = || self.numbers.iter().all(|&(number, _)| number == 0.0 || number == 1.0);
        self.flags.iter().any(|items| !items.is_empty()) || self.has_numbers() && is_binary()
    }

    /// Whether any item has it as a number.
    pub fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// Whether any item has this text, in any case and with or without accents.
    pub fn has_text(&self, text: &str) -> bool {
        self.texts.contains_key(&text_key(text))
    }

    /// Its different texts, in lower case and in no order.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.texts.keys().map(String::as_str)
    }

    /// The `count` texts that most items have, in lower case, the commonest first.
    pub fn commonest_texts(&self, count: usize) -> Vec<&str> {
        let mut texts: Vec<_> = self.texts.iter().filter(|(text, _)| !text.is_empty()).collect();
        texts.sort_unstable_by_key(|&(text, items)| (std::cmp::Reverse(items.len()), text));
        texts.into_iter().take(count).map(|(text, _)| text.as_str()).collect()
    }

    /// The number that this share of the items, from 0 to 1, do not exceed.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let last = self.numbers.len().checked_sub(1)?;
        self.numbers.get((last as f64 * share).round() as usize).map(|&(number, _)| number)
    }

    /// Each item that has a number, with the share of the others that lie below it. Equals count
    /// half.
    pub(crate) fn percentiles(&self) -> impl Iterator<Item = (usize, f32)> {
        let mut below = 0;
        self.numbers.chunk_by(|a, b| a.0 == b.0).flat_map(move |equals| {
            let share = (below as f32 + equals.len() as f32 / 2.0) / self.numbers.len() as f32;
            below += equals.len();
            equals.iter().map(move |&(_, item)| (item as usize, share))
        })
    }

    /// What most of its values are, for a message.
    pub(super) fn kind(&self) -> &'static str {
        let (flags, numbers) = (self.flags[0].len() + self.flags[1].len(), self.numbers.len());
        let texts = self.items.len() - flags - numbers;
        let kinds = [(flags, "true or false"), (numbers, "a number"), (texts, "text")];
        kinds.into_iter().max_by_key(|&(count, _)| count).map_or("text", |(_, kind)| kind)
    }
}

/// The form in which texts are compared.
pub(super) fn text_key(text: &str) -> String {
    normalize(&one_line(text))
}
