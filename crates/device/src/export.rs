//! The export format: a header line, then one JSON object for each event.

use nearlore_core::{Content, Event, InvalidInput, Rating, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    nearlore_export: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Action {
        id: String,
        at: String,
        source: String,
        item_id: String,
        action: String,
        /// Between 0 and 1.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rating: Option<f32>,
    },
}

/// Whether `text` starts as [`Device::export`](crate::Device::export) does.
pub fn is_export(text: &str) -> bool {
    lines(text).next().is_some_and(|(_, first)| serde_json::from_str::<Header>(first).is_ok())
}

pub(crate) fn write(events: &[Event]) -> String {
    fn json(value: &impl Serialize) -> String {
        serde_json::to_string(value).expect("plain data is JSON") + "\n"
    }
    let lines = events.iter().map(|event| {
        let (id, source) = (event.id.to_string(), event.source.name().to_owned());
        let at = jiff::Timestamp::from_millisecond(event.at.0).unwrap_or_default().to_string();
        json(&match &event.content {
            Content::Action { item, action, rating } => Line::Action {
                id,
                at,
                source,
                item_id: item.to_string(),
                action: action.name().to_owned(),
                rating: rating.map(Rating::get),
            },
            _ => unreachable!("every kind of event has an exported form"),
        })
    });
    std::iter::once(json(&Header { nearlore_export: VERSION })).chain(lines).collect()
}

pub(crate) fn read(text: &str) -> Result<Vec<Event>> {
    let bad = |line, problem: &str| Error::BadExport { line, problem: problem.to_owned() };
    let mut lines = lines(text);
    match lines.next().map(|(line, first)| (line, serde_json::from_str::<Header>(first))) {
        Some((_, Ok(header))) if header.nearlore_export <= VERSION => {}
        Some((line, Ok(_))) => {
            return Err(bad(
                line,
                "says that a newer nearlore wrote it, which is needed to read it",
            ));
        }
        _ => return Err(bad(1, "is not the header of a nearlore export")),
    }
    // The parser's own messages quote the line, which is the user's text.
    let event = |(number, line)| {
        let line: Line =
            serde_json::from_str(line).map_err(|_| bad(number, "is cut off or is not an event"))?;
        line.into_event().map_err(|error| bad(number, &format!("is not valid: {error}")))
    };
    lines.map(event).collect()
}

impl Line {
    fn into_event(self) -> Result<Event, InvalidInput> {
        let Self::Action { id, at, source, item_id, action, rating } = self;
        let at: jiff::Timestamp = at.parse().map_err(|_| InvalidInput::Time)?;
        let rating = rating.map(|share| Rating::out_of(share, 1.0)).transpose()?;
        let content = Content::Action { item: item_id.parse()?, action: action.parse()?, rating };
        Ok(Event::new(id.parse()?, Timestamp(at.as_millisecond()), content)
            .with_source(source.parse()?))
    }
}

/// The lines that are not blank, numbered as an editor would.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(text.trim_start_matches('\u{feff}').lines())
        .filter(|(_, line)| !line.trim().is_empty())
}
