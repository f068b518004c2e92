//! Cursors: where a page ended, as text that the caller sends back. No state is kept for one.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nearlore_api::{self as api, Code, Result};
use nearlore_core::Position;
use nearlore_protocol::codec::Format;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Event, Timestamp};

/// The cursors of one operation.
pub(super) struct Cursor(Format<{ 8 * api::REQUEST_LIMIT }>);

/// The ids of the items that have been served, since any event can change the order of the rest.
pub(super) const RECOMMENDED: Cursor = Cursor(Format::new("cursor", *b"NLcr", 1));
/// The rank of the last item that was served.
pub(super) const FOUND: Cursor = Cursor(Format::new("cursor", *b"NLci", 1));
/// The last event that was served: its position, how many older ones share that, and its id.
const EVENTS: Cursor = Cursor(Format::new("cursor", *b"NLce", 1));

impl Cursor {
    pub fn write(&self, place: &impl Serialize) -> String {
        URL_SAFE_NO_PAD.encode(self.0.encode(place))
    }

    pub fn read<T: DeserializeOwned>(&self, cursor: Option<&str>) -> Result<Option<T>> {
        let read = |cursor: &str| self.0.decode(&URL_SAFE_NO_PAD.decode(cursor.trim()).ok()?).ok();
        let foreign = || {
            Code::InvalidInput.because(
                "this cursor did not come from this operation; start again from the first page",
            )
        };
        cursor.map(|cursor| read(cursor).ok_or_else(foreign)).transpose()
    }
}

/// The page of `all` the events that a request asks for, oldest first, and the next one's cursor.
pub(super) fn page_of_events<'a>(
    all: &'a [&'a Event],
    request: &api::Events,
) -> Result<(&'a [&'a Event], Option<String>)> {
    let before = |position| all.partition_point(|event| event.position() < position);
    let mut end = all.len().saturating_sub(request.offset.unwrap_or(0) as usize);
    if let Some((order, at, older, id)) = EVENTS.read(request.cursor.as_deref())? {
        let (position, id): (_, String) =
            (Position { order: Timestamp(order), at: Timestamp(at) }, id);
        let start = before(position);
        let equals = &all[start..][..all[start..].partition_point(|it| it.position() == position)];
        // The event may have been erased since.
        let place = equals.iter().position(|event| event.id.as_str() == id);
        end = start + place.unwrap_or(equals.len().min(older));
    }
    let start = end.saturating_sub(request.count.unwrap_or(50) as usize);
    let next = all[start..end].first().filter(|_| start > 0).map(|last| {
        let position = last.position();
        EVENTS.write(&(position.order.0, position.at.0, start - before(position), last.id.as_str()))
    });
    Ok((&all[start..end], next))
}
