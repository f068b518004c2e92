//! Typed facts about an item, such as its price, which a request can filter on.
//!
//! Flags and numbers other than `year` are left out of the digest that a memory depends on. Prices
//! and stock change daily, and must not cause a replay.

use std::collections::BTreeMap;
use std::fmt;

use crate::InvalidInput;

/// An item's attributes by name: up to 64. A name is in lower case and has up to 64 bytes.
///
/// A few have a meaning of their own: `year`, `author`, and the outside ids `imdb` (as in
/// "tt0133093"), `tmdb` and `isbn`, which are text.
pub type Attributes = BTreeMap<String, Value>;

/// The value of an attribute.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// Yes or no, as for being in stock.
    Flag(bool),
    /// A finite number, such as a price or a year.
    Number(f64),
    /// Anything else, such as a language: up to 1,024 bytes.
    Text(String),
}

// A catalogue refuses numbers that are not finite.
impl Eq for Value {}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// Refuses attributes that are past the limits.
pub(super) fn check(attributes: &Attributes) -> Result<(), InvalidInput> {
    InvalidInput::check_size("an item's list of attributes", attributes.len(), 64, "attributes")?;
    attributes.iter().try_for_each(|(name, value)| {
        InvalidInput::check_text("an attribute's name", name, 64)?;
        if name.chars().any(|letter| letter.is_control() || !letter.to_lowercase().eq([letter])) {
            return Err(InvalidInput::AttributeName);
        }
        match value {
            Value::Number(number) if !number.is_finite() => Err(InvalidInput::AttributeNumber),
            Value::Text(text) => {
                InvalidInput::check_size("an attribute's text", text.len(), 1024, "bytes")
            }
            _ => Ok(()),
        }
    })
}

/// Whether a belief can rest on this attribute. None rests on a price, a stock level or the like,
/// so those can change without any memory being formed again.
pub(super) fn shapes_memory(name: &str, value: &Value) -> bool {
    name == "year" || matches!(value, Value::Text(_))
}
