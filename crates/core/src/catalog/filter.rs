//! Conditions on attributes and tags, and the items that meet them.

mod parse;

use std::fmt;

use super::column::{TAG, text_key};
use super::{Catalog, Column, Value};

/// A condition that an item must meet. Read one from text, or build it from its parts.
///
/// ```
/// use nearlore_core::catalog::{Comparison, Filter};
///
/// let typed: Filter = "price<10, language=fr".parse()?;
/// let cheap = Filter::new("price", Comparison::Less, 10);
/// assert_eq!(typed, cheap.and(Filter::new("language", Comparison::Equal, "fr")));
/// # Ok::<(), nearlore_core::catalog::FilterError>(())
/// ```
///
/// An item that lacks an attribute meets no condition on it, not even `!=`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Filter(Node);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Node {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    /// The values are as written, since only the catalogue knows whether 1 is a number or a flag.
    Test {
        name: String,
        comparison: Comparison,
        values: Vec<String>,
    },
}

/// How an attribute is compared with a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// What is wrong with a filter. It holds none of the filter's text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the filter {problem}")]
#[non_exhaustive]
pub struct FilterError {
    /// What follows "the filter" in a sentence.
    pub problem: String,
}

impl Filter {
    /// Compares the attribute with this name, or `tag`, with a value.
    pub fn new(name: &str, comparison: Comparison, value: impl Into<Value>) -> Self {
        let values = vec![value.into().to_string()];
        Self(Node::Test { name: name.to_owned(), comparison, values })
    }

    /// Met if both are.
    pub fn and(self, other: Self) -> Self {
        match self.0 {
            Node::All(all) => Self(Node::All([all, vec![other]].concat())),
            _ => Self(Node::All(vec![self, other])),
        }
    }

    /// Met if either is.
    pub fn or(self, other: Self) -> Self {
        match self.0 {
            Node::Any(any) => Self(Node::Any([any, vec![other]].concat())),
            _ => Self(Node::Any(vec![self, other])),
        }
    }

    /// The opposite condition.
    pub fn negated(self) -> Self {
        let each = |parts: Vec<Self>| parts.into_iter().map(Self::negated).collect();
        Self(match self.0 {
            Node::All(parts) => Node::Any(each(parts)),
            Node::Any(parts) => Node::All(each(parts)),
            Node::Test { name, comparison, values } => {
                Node::Test { name, comparison: comparison.opposite(), values }
            }
        })
    }

    /// Refuses a filter that names what the catalogue lacks, or compares unlike things. Otherwise
    /// it gives each attribute and text that no item has, which may be a typing mistake.
    pub fn check<'a>(&'a self, catalog: &Catalog) -> Result<Vec<[&'a str; 2]>, FilterError> {
        let mut unknown = Vec::new();
        match &self.0 {
            Node::All(parts) | Node::Any(parts) => {
                for part in parts {
                    unknown.extend(part.check(catalog)?);
                }
            }
            Node::Test { name, comparison, values } => {
                let column = column(catalog, name, values)?;
                for value in values {
                    let mut is_found = false;
                    find(column, *comparison, value, |_| is_found = true)?;
                    if !is_found && !comparison.is_order() && !column.texts.is_empty() {
                        unknown.push([name.as_str(), value.as_str()]);
                    }
                }
            }
        }
        Ok(unknown)
    }

    /// Whether each item meets it.
    pub(super) fn select(&self, catalog: &Catalog) -> Result<Vec<bool>, FilterError> {
        let mut met = vec![matches!(self.0, Node::All(_)); catalog.items.len()];
        match &self.0 {
            Node::All(parts) | Node::Any(parts) => {
                let needs_all = matches!(self.0, Node::All(_));
                for part in parts {
                    for (met, also) in met.iter_mut().zip(part.select(catalog)?) {
                        *met = if needs_all { *met & also } else { *met | also };
                    }
                }
            }
            Node::Test { name, comparison, values } => {
                let column = column(catalog, name, values)?;
                let is_wanted = *comparison != Comparison::NotEqual;
                if !is_wanted {
                    column.items.iter().for_each(|&item| met[item as usize] = true);
                }
                for value in values {
                    find(column, *comparison, value, |item| met[item as usize] = is_wanted)?;
                }
            }
        }
        Ok(met)
    }
}

fn column<'a>(
    catalog: &'a Catalog,
    name: &str,
    values: &[String],
) -> Result<&'a Column, FilterError> {
    let Some(column) = catalog.column(name) else {
        let columns = catalog.attribute_names().filter_map(|name| catalog.column(name));
        let described = columns.map(|column| format!("{} ({})", column.name(), column.kind()));
        let all = Vec::from_iter(described).join(", ");
        return Err(format!("names an attribute that no item has; the catalogue has {all}").into());
    };
    // In "language=fr, in_stock", the flag looks like a second language.
    let others = values[1..].iter().filter(|value| !column.has_text(value));
    match others.filter_map(|value| catalog.column(value)).find(|other| other.has_flags()) {
        Some(flag) => {
            Err(format!("has {0} in a list of values; write {0}=true", flag.name()).into())
        }
        None => Ok(column),
    }
}

/// Visits the items whose attribute compares so with `value`; for `!=`, those that equal it.
fn find(
    column: &Column,
    comparison: Comparison,
    value: &str,
    mut visit: impl FnMut(u32),
) -> Result<(), FilterError> {
    let (key, is_order) = (text_key(value), comparison.is_order());
    let flag = match key.as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    };
    let flag = flag.filter(|_| !is_order && column.has_flags());
    flag.iter().flat_map(|&flag| &column.flags[usize::from(flag)]).for_each(|&item| visit(item));

    let one = number(value).or(flag.map(f64::from)).map(|number| (number, number));
    let span = || {
        let (low, high) = value.split_once("..").or(value.split_once(['-', '–']))?;
        number(low).zip(number(high)).filter(|(low, high)| low <= high && !is_order)
    };
    let bounds = one.or_else(span).filter(|_| column.has_numbers());
    if let Some((low, high)) = bounds {
        let numbers = &column.numbers;
        let start = numbers.partition_point(|&(number, _)| number < low);
        let end = numbers.partition_point(|&(number, _)| number <= high);
        let found = match comparison {
            Comparison::Equal | Comparison::NotEqual => &numbers[start..end],
            Comparison::Less => &numbers[..start],
            Comparison::AtMost => &numbers[..end],
            Comparison::Greater => &numbers[end..],
            Comparison::AtLeast => &numbers[start..],
        };
        found.iter().for_each(|&(_, item)| visit(item));
    }

    // Dates are the only texts with an order. A time of day after one does not count.
    let compares_dates =
        is_order && date(&key).is_some() && column.texts().any(|it| date(it).is_some());
    for (text, items) in column.texts.iter().filter(|_| compares_dates) {
        if date(text).is_some_and(|day| comparison.holds(day.cmp(&key[..day.len()]))) {
            items.iter().for_each(|&item| visit(item));
        }
    }
    let equal = column.texts.get(&key).filter(|_| !is_order);
    equal.into_iter().flatten().for_each(|&item| visit(item));

    let is_text = !is_order && column.kind() == "text";
    if flag.is_some() || bounds.is_some() || compares_dates || equal.is_some() || is_text {
        return Ok(());
    }
    let (name, kind) = (column.name(), column.kind());
    Err(match is_order && kind != "a number" {
        true if name == TAG => "compares tags by size; they take = or !=".to_owned(),
        true => format!("compares {name} with < or >, but {name} is {kind}; use = or !="),
        false => format!("gives {name} the wrong type of value; {name} is {kind}"),
    }
    .into())
}

/// A number as people write it: "9.99", "£10", "1,200" or "9,99 €".
fn number(text: &str) -> Option<f64> {
    let text = text.trim_matches(['£', '$', '€', '¥', '₹', ' ']);
    let groups = || text.split('.').next().unwrap_or_default().split(',').skip(1);
    let plain = match text.split_once(',') {
        Some((whole, _)) if whole != "0" && groups().all(|group| group.len() == 3) => {
            text.replace(',', "")
        }
        Some((whole, fraction)) if fraction.len() <= 3 => format!("{whole}.{fraction}"),
        _ => text.to_owned(),
    };
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

/// The date at the start of a text such as "2026-03-01".
fn date(text: &str) -> Option<&str> {
    let fits = |(byte, shape): (u8, u8)| byte == shape || shape == b'0' && byte.is_ascii_digit();
    text.get(..10).filter(|day| day.bytes().zip(*b"0000-00-00").all(fits))
}

impl Comparison {
    fn is_order(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }

    fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    fn opposite(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Greater => Self::AtMost,
            Self::AtLeast => Self::Less,
        }
    }

    fn sign(self) -> &'static str {
        match self {
            Self::Equal => "=",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::AtLeast => ">=",
        }
    }
}

impl From<String> for FilterError {
    fn from(problem: String) -> Self {
        Self { problem }
    }
}

/// Writes the filter so that it can be read again.
impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let part = |part: &Self| match (&self.0, &part.0) {
            (Node::All(_), Node::Any(_)) | (Node::Any(_), Node::All(_)) => format!("({part})"),
            _ => part.to_string(),
        };
        let quoted = |text: &String| {
            let is_plain = |c: char| c.is_alphanumeric() || "_.-".contains(c);
            match !text.is_empty() && text.chars().all(is_plain) {
                true => text.clone(),
                false => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
            }
        };
        formatter.write_str(&match &self.0 {
            Node::All(parts) => Vec::from_iter(parts.iter().map(part)).join(" and "),
            Node::Any(parts) => Vec::from_iter(parts.iter().map(part)).join(" or "),
            Node::Test { name, comparison, values } => {
                let values = Vec::from_iter(values.iter().map(quoted)).join("|");
                format!("{} {} {values}", quoted(name), comparison.sign())
            }
        })
    }
}
