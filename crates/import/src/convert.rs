//! From rows to nearlore's own items and events.

use std::collections::HashMap;

use nearlore_core::catalog::Item;
use nearlore_core::{Action, Content, Event, EventId, InvalidInput, ItemId, Rating, Timestamp};
use nearlore_protocol::codec;

use crate::{CatalogRow, HistoryRow};

impl TryFrom<CatalogRow> for Item {
    type Error = InvalidInput;

    fn try_from(row: CatalogRow) -> Result<Self, InvalidInput> {
        let mut item = Self::new(ItemId::new(&row.id)?, row.title).with_tags(row.tags);
        (item.description, item.repeatable, item.withdrawn) =
            (row.description, row.repeatable, row.withdrawn);
        Ok(item)
    }
}

/// The event for each of one user's rows. Rows without a time happen at `undated`, in order.
///
/// A row without an id gets one from what it says and from how many rows before it said the same,
/// so that importing a file again, or a longer version of it, adds only what is new.
pub fn events<'a>(
    rows: impl IntoIterator<Item = &'a HistoryRow>,
    undated: Timestamp,
) -> impl Iterator<Item = Result<Event, InvalidInput>> {
    let mut seen: HashMap<String, u32> = HashMap::new();
    rows.into_iter().map(move |row| {
        let item = ItemId::new(&row.item)?;
        let action = row.action.as_deref().map_or(Ok(Action::Finish), str::parse)?;
        let rating = row.rating.map(|share| Rating::out_of(share, 1.0)).transpose()?;
        let id = row.id.clone().unwrap_or_else(|| {
            let text =
                |number: Option<i64>| number.map(|number| number.to_string()).unwrap_or_default();
            let thousandths = row.rating.map(|share| (share * 1000.0).round() as i64);
            let said =
                [text(row.at), text(thousandths), action.name().to_owned(), item.to_string()]
                    .join(" ");
            let repeats = seen.entry(said.clone()).and_modify(|repeats| *repeats += 1).or_default();
            codec::hex(&codec::digest::<10>([said, repeats.to_string()]))
        });
        let at = row.at.map_or(undated, Timestamp);
        Ok(Event::new(EventId::new(&id)?, at, Content::Action { item, action, rating }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{HistoryOptions, read_history};

    fn ids(file: &str, undated: i64) -> Vec<String> {
        let rows = read_history(file.as_bytes(), &HistoryOptions::default()).unwrap().rows;
        events(&rows, Timestamp(undated)).map(|event| event.unwrap().id.to_string()).collect()
    }

    #[test]
    fn ids_survive_a_later_import_and_keep_repeats_apart() {
        let (first, longer) = (ids("item_id\ntea\ntea\n", 1), ids("item_id\njam\ntea\ntea\n", 2));
        assert_ne!(first[0], first[1]);
        assert_eq!(first, longer[1..]);
    }
}
