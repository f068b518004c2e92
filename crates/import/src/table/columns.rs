//! Finding columns by name.

use crate::{Error, cell, error::quoted_list};

/// A column that a reader wants.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    /// The usual name, then others from the most to the least telling.
    names: &'static [&'static str],
    /// Names that are less telling still.
    others: &'static [&'static str],
    required: bool,
    /// The name that the caller gave, which replaces the others.
    mapped: Option<&'a str>,
    /// Where the text is in a JSON value that is an object or a list, as a JSON pointer.
    pub(super) pointer: &'static str,
}

impl<'a> Column<'a> {
    pub(crate) const fn required(names: &'static [&'static str]) -> Self {
        Self { names, others: &[], required: true, mapped: None, pointer: "" }
    }

    pub(crate) const fn optional(names: &'static [&'static str]) -> Self {
        Self { names, others: &[], required: false, mapped: None, pointer: "" }
    }

    pub(crate) const fn or_called(self, others: &'static [&'static str]) -> Self {
        Self { others, ..self }
    }

    pub(crate) const fn or_absent(self) -> Self {
        Self { required: false, ..self }
    }

    pub(crate) const fn needed(self) -> Self {
        Self { required: true, ..self }
    }

    pub(crate) const fn at(self, pointer: &'static str) -> Self {
        Self { pointer, ..self }
    }

    pub(crate) fn mapped_to(self, name: &'a str) -> Self {
        Self { mapped: Some(name), ..self }
    }

    pub(crate) fn is_called(&self, wanted_key: &str) -> bool {
        self.names.iter().chain(self.others).any(|name| key(name) == wanted_key)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.names[0]
    }
}

/// Where the wanted columns are among a header's names or an object's keys.
pub(super) struct Layout<const N: usize> {
    pub names: Vec<String>,
    pub positions: [Option<usize>; N],
    missing: Option<&'static str>,
    repeated: Option<&'static str>,
}

impl<const N: usize> Layout<N> {
    pub fn new(columns: &[Column; N], names: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let names: Vec<_> = names.map(|name| cell::clean(name.as_ref()).to_owned()).collect();
        let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
        let exactly = |name: &str| names.iter().position(|found| found == name);
        let loosely = |name: &str| {
            let name = key(name);
            keys.iter().position(|key| *key == name && !key.is_empty())
        };
        let mapped = columns
            .map(|column| column.mapped.and_then(|name| exactly(name).or_else(|| loosely(name))));
        let (mut missing, mut repeated) = (None, None);
        let positions = std::array::from_fn(|number| {
            let column = &columns[number];
            let position = match column.mapped {
                Some(_) => mapped[number],
                None => (column.names.iter().chain(column.others))
                    .find_map(|name| loosely(name).filter(|&at| !mapped.contains(&Some(at)))),
            };
            // An exact name tells `Rating (mine)` from `Rating (critics)`.
            let spelled = if column.mapped.and_then(exactly).is_some() { &names } else { &keys };
            match position {
                Some(at) if spelled[at + 1..].contains(&spelled[at]) => {
                    repeated = Some(column.name());
                }
                None if column.required => missing = missing.or(Some(column.name())),
                _ => {}
            }
            position
        });
        Self { names, positions, missing, repeated }
    }

    /// How much the names look like the header: higher is likelier.
    pub fn fit(&self) -> (bool, usize) {
        (self.missing.is_none(), self.positions.iter().flatten().count())
    }

    pub fn check(&self, line: u64) -> Result<(), Error> {
        match (self.missing, self.repeated) {
            (Some(column), _) => {
                Err(Error::MissingColumn { column, line, found: quoted_list(&self.names) })
            }
            (_, Some(column)) => Err(Error::RepeatedColumn { column, line }),
            _ => Ok(()),
        }
    }

    /// The position and name of each column that was not asked for.
    pub fn others(&self) -> impl Iterator<Item = (usize, &str)> {
        (self.names.iter().map(String::as_str).enumerate())
            .filter(|&(at, name)| !name.is_empty() && !self.positions.contains(&Some(at)))
    }

    /// Names the columns that nothing reads, so that a misnamed one does not vanish unnoticed.
    pub fn ignored_note(&self) -> Option<String> {
        let ignored: Vec<_> = self.others().map(|(_, name)| name).collect();
        (!ignored.is_empty()).then(|| format!("{IGNORED}: {}", quoted_list(&ignored)))
    }
}

/// The start of the note that [`Layout::ignored_note`] writes.
pub(crate) const IGNORED: &str = "columns not read";

/// A name without its case, spacing, punctuation and remark: `Item ID (required)` is `itemid`.
pub(crate) fn key(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or(name);
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
