//! Finding columns by name.

use crate::{Error, cell, error::quoted_list};

/// A column that a reader wants.
pub(crate) struct Column {
    /// The usual name, then others from the most to the least telling.
    names: &'static [&'static str],
    required: bool,
}

impl Column {
    pub(crate) const fn required(names: &'static [&'static str]) -> Self {
        Self { names, required: true }
    }

    pub(crate) const fn optional(names: &'static [&'static str]) -> Self {
        Self { names, required: false }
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
        let (mut missing, mut repeated) = (None, None);
        let positions = columns.each_ref().map(|column| {
            let position = column.names.iter().find_map(|name| {
                let name = key(name);
                keys.iter().position(|key| *key == name)
            });
            match position {
                Some(at) if keys[at + 1..].contains(&keys[at]) => repeated = Some(column.names[0]),
                None if column.required => missing = missing.or(Some(column.names[0])),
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

    /// Names the columns that nothing reads, so that a misnamed one does not vanish unnoticed.
    pub fn ignored_note(&self) -> Option<String> {
        let ignored: Vec<_> = (self.names.iter().enumerate())
            .filter(|&(at, name)| !name.is_empty() && !self.positions.contains(&Some(at)))
            .map(|(_, name)| name)
            .collect();
        (!ignored.is_empty()).then(|| format!("columns not read: {}", quoted_list(&ignored)))
    }
}

/// A name without its case, spacing, punctuation and remark: `Item ID (required)` is `itemid`.
fn key(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or(name);
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
