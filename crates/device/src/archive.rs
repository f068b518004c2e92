//! Events in bulk, and the export format: a header line, then one JSON object a line.
//!
//! Every event has `id`, `at` (RFC 3339) and `source`. It may have an `order`, which is the time by
//! which it is sorted if a clock was wrong, a `project`, and a `utc_offset` in seconds.
//!
//! | `type` | fields |
//! | --- | --- |
//! | `action` | `item_id`, `action`, and perhaps `rating`, from 0 to 1 |
//! | `said` | `text`, `claims`, and a `status` once the reader has begun on it |
//! | `correction` | `claim` |
//! | `summary` | `belief`, `claim`, `since` |
//! | `turn` | `turn`, with its `conversation`, `aim`, `move` and `answer` |
//! | `task` | `task`, and an `entry` that is `declared`, `observed` or `finished` |
//! | `item` | `item_id`, `title`, `tags`, `description`, `repeatable`, and any `attributes` |
//! | `erased` | `mark`, a digest of an erased event's id, and whether to `refuse` it if it comes again |
//! | `folded` | `mark`, a digest of a summarised event's id |
//! | `finished` | `mark`, a digest of the id of an item that such an event had finished |
//!
//! A claim has a `holder` (null for the user), a `subject`, a `strength`, a `basis` and `pinned`.
//! The subject is a `tag`, `phrase`, `concept`, `topic`, `fact`, `detail`, `instruction` or `plan`.
//! A `detail` is a fact that can hold beside others with its attribute. Besides a belief's bases, a
//! claim can have `read`, for a stated one that a model read, and `ended`, which says that it is no
//! longer so.
//!
//! | `status` | the words |
//! | --- | --- |
//! | `partly` | have been read for so many `passages`, by this version of the `reader` |
//! | `read` | have been read, beside earlier beliefs of which `context` is a digest |
//! | `outdated` | have been read, but those beliefs may have changed since |
//! | `final` | are not to be read: the caller gave their claims, or they name the subject of an erased belief |
//!
//! Version 3 added `order`, `folded` and `finished`, and version 4 `project` and `utc_offset`.
//! Version 5 added the sharing ledger, in lines of the types `upload`, `reported` and
//! `earlier_default`. The golden files `export-*.jsonl` have examples of each.

use nearlore_core::merge::Erased;
use nearlore_core::{Content, Event, Folded, InvalidInput, Rating, Timestamp};
use nearlore_protocol::{Epoch, Epsilon, ItemKey, Loss};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::{
    Ledger, Reported, StoredClaim, StoredItem, StoredStatus, StoredTaskEntry, StoredTurn,
};
use crate::{Error, Item, LedgerEntry, Result, UploadOutcome};

const VERSION: u32 = 5;
/// What an error says of a line. The parser's own messages quote the line, which is the user's text.
const BROKEN: &str = "is cut off or is not an event";
const FOREIGN: &str = "is not the header of a nearlore export";
const NEWER: &str = "says that a newer nearlore wrote it, so upgrade to read it";

/// What [`Device::merge`](crate::Device::merge) takes in: a history, or another device's export.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Archive {
    pub(crate) events: Vec<Event>,
    pub(crate) items: Vec<Item>,
    pub(crate) erased: Erased,
    pub(crate) folded: Folded,
    pub(crate) ledger: Ledger,
    pub(crate) reported: Reported,
    pub(crate) revives: bool,
    pub(crate) token: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    nearlore_export: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Action {
        #[serde(flatten)]
        stamp: Stamp,
        item_id: String,
        action: String,
        /// Between 0 and 1.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        rating: Option<f32>,
    },
    Said {
        #[serde(flatten)]
        stamp: Stamp,
        text: String,
        claims: Vec<StoredClaim>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        status: Option<StoredStatus>,
    },
    Correction {
        #[serde(flatten)]
        stamp: Stamp,
        claim: StoredClaim,
    },
    Summary {
        #[serde(flatten)]
        stamp: Stamp,
        belief: String,
        claim: StoredClaim,
        since: String,
    },
    Turn {
        #[serde(flatten)]
        stamp: Stamp,
        turn: StoredTurn,
    },
    Task {
        #[serde(flatten)]
        stamp: Stamp,
        task: String,
        entry: StoredTaskEntry,
    },
    Item(StoredItem),
    Erased {
        mark: String,
        refuse: bool,
    },
    Folded {
        mark: String,
    },
    Finished {
        mark: String,
    },
    Upload(Upload),
    /// An upload to this coordinator has drawn on the choice with this digest.
    Reported {
        coordinator: String,
        mark: String,
    },
    /// The user may have agreed only to the lifetime limit that earlier releases had by default.
    EarlierDefault,
}

/// An entry of the privacy ledger.
#[derive(Serialize, Deserialize)]
struct Upload {
    coordinator: String,
    epoch: u32,
    at: String,
    epsilon: Option<Epsilon>,
    randomised: bool,
    units: usize,
    outcome: UploadOutcome,
    generation: Option<u32>,
    repeat: bool,
}

/// What every event has.
#[derive(Serialize, Deserialize)]
struct Stamp {
    id: String,
    at: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    order: Option<String>,
    source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    project: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    utc_offset: Option<i32>,
}

impl Archive {
    /// These events.
    pub fn of(events: Vec<Event>) -> Self {
        Self { events, ..Self::default() }
    }

    /// Adds the items that the events name. Those that the app's catalogue lacks are kept in the
    /// user's own store: they are recommended like any others, and never shared.
    pub fn with_items(self, items: Vec<Item>) -> Self {
        Self { items, ..self }
    }

    /// Takes in even those events that were erased on this device.
    pub fn reviving(self) -> Self {
        Self { revives: true, ..self }
    }

    /// Lets it erase only what the [preview](crate::Device::preview_merge) with this token listed.
    /// Otherwise the merge changes nothing and fails with [`Error::StalePreview`].
    pub fn as_previewed(self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self }
    }

    /// Whether `text` starts as [`Device::export`](crate::Device::export) does.
    pub fn is_export(text: &str) -> bool {
        let start =
            text.trim_start_matches(|c: char| c.is_whitespace() || "\u{feff}[{".contains(c));
        start.starts_with("\"nearlore_export\"")
    }

    /// Reads what [`Device::export`](crate::Device::export) wrote, or the same as one JSON array.
    pub fn from_export(text: &str) -> Result<Self> {
        let bad = |line, problem: &str| Error::BadExport { line, problem: problem.to_owned() };
        let text = text.trim_start_matches('\u{feff}');
        let mut lines: Box<dyn Iterator<Item = (usize, Option<Value>)>> =
            if text.trim_start().starts_with('[') {
                let all: Vec<Value> =
                    serde_json::from_str(text).map_err(|error| bad(error.line(), BROKEN))?;
                Box::new((1..).zip(all.into_iter().map(Some)))
            } else {
                let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
                Box::new(lines.map(|(number, line)| (number, serde_json::from_str(line).ok())))
            };
        let header =
            lines.next().and_then(|(at, line)| Some((at, Header::deserialize(line?).ok()?)));
        let (number, header) = header.ok_or_else(|| bad(1, FOREIGN))?;
        if header.nearlore_export > VERSION {
            return Err(bad(number, NEWER));
        }
        let mut archive = Self::default();
        for (number, line) in lines {
            let line = line.and_then(|line| Line::deserialize(line).ok());
            let added = archive.add(line.ok_or_else(|| bad(number, BROKEN))?);
            added.map_err(|error| bad(number, &format!("is not valid: {error}")))?;
        }
        Ok(archive)
    }

    pub(crate) fn to_export(&self) -> String {
        fn json(value: impl Serialize) -> String {
            serde_json::to_string(&value).expect("plain data is JSON") + "\n"
        }
        let items = self.items.iter().map(|item| Line::Item(StoredItem::of(item)));
        let erased = self.erased.0.iter();
        let erased =
            erased.map(|(mark, &refuse)| Line::Erased { mark: format!("{mark:032x}"), refuse });
        let lines = items.chain(self.events.iter().map(Line::of)).chain(erased);
        let Folded { events, finished } = &self.folded;
        let lines = lines
            .chain(events.iter().map(|mark| Line::Folded { mark: format!("{mark:016x}") }))
            .chain(finished.iter().map(|mark| Line::Finished { mark: format!("{mark:016x}") }));
        let Ledger { entries, has_earlier_default, .. } = &self.ledger;
        let reported = self.reported.0.iter();
        let lines = lines
            .chain(entries.iter().map(|entry| Line::Upload(Upload::of(entry))))
            .chain(reported.map(|(coordinator, mark)| Line::Reported {
                coordinator: hex::encode(coordinator),
                mark: hex::encode(mark.0),
            }))
            .chain((*has_earlier_default && !entries.is_empty()).then_some(Line::EarlierDefault));
        let header = Header { nearlore_export: self.version() };
        std::iter::once(json(header)).chain(lines.map(json)).collect()
    }

    /// The oldest version that can hold all of it, since more devices can read that.
    fn version(&self) -> u32 {
        let any = |has: fn(&Event) -> bool| self.events.iter().any(has);
        if !self.ledger.entries.is_empty() {
            VERSION
        } else if any(|event| event.project.is_some() || event.utc_offset.is_some()) {
            4
        } else if any(|event| event.order.is_some()) || !self.folded.events.is_empty() {
            3
        } else {
            2
        }
    }

    fn add(&mut self, line: Line) -> Result<(), InvalidInput> {
        let unknown = |what| InvalidInput::Unknown { what };
        let claim = |claim: StoredClaim| claim.read().ok_or(unknown("a claim's basis"));
        let status = if let Line::Said { status, .. } = line { status } else { None };
        let (stamp, content) = match line {
            Line::Action { stamp, item_id, action, rating } => {
                let rating = rating.map(|share| Rating::out_of(share, 1.0)).transpose()?;
                (stamp, Content::Action { item: item_id.parse()?, action: action.parse()?, rating })
            }
            Line::Said { stamp, text, claims, .. } => {
                let claims = claims.into_iter().map(claim).collect::<Result<_, _>>()?;
                (stamp, Content::Said { text, claims })
            }
            Line::Correction { stamp, claim: set } => {
                (stamp, Content::Correction(claim(set)?.into()))
            }
            Line::Summary { stamp, belief, claim: summed, since } => {
                let (belief, claim) = (belief.parse()?, claim(summed)?.into());
                (stamp, Content::Summary { belief, claim, since: read_time(&since)? })
            }
            Line::Turn { stamp, turn } => (stamp, Content::Turn(turn.read()?.into())),
            Line::Task { stamp, task, entry } => {
                (stamp, Content::Task { task: task.parse()?, entry: entry.read().into() })
            }
            Line::Item(item) => {
                self.items.push(item.read().ok_or(unknown("an item's id or attribute"))?);
                return Ok(());
            }
            Line::Erased { mark, refuse } => {
                let mark = u128::from_str_radix(&mark, 16).map_err(|_| unknown("a mark"))?;
                self.erased.0.insert(mark, refuse);
                return Ok(());
            }
            Line::Folded { ref mark } | Line::Finished { ref mark } => {
                let Folded { events, finished } = &mut self.folded;
                let marks = if matches!(line, Line::Folded { .. }) { events } else { finished };
                marks.insert(u64::from_str_radix(mark, 16).map_err(|_| unknown("a mark"))?);
                return Ok(());
            }
            Line::Upload(upload) => return upload.read().map(|it| self.ledger.entries.push(it)),
            Line::Reported { coordinator, mark } => {
                self.reported.0.insert((read_digest(&coordinator)?, ItemKey(read_digest(&mark)?)));
                return Ok(());
            }
            Line::EarlierDefault => {
                self.ledger.has_earlier_default = true;
                return Ok(());
            }
        };
        let event = Event::new(stamp.id.parse()?, read_time(&stamp.at)?, content);
        event.check()?;
        let project = stamp.project.as_deref().map(str::parse).transpose()?;
        let mut event = event.with_source(stamp.source.parse()?).in_project(project);
        event.utc_offset = stamp.utc_offset;
        event.order = stamp.order.as_deref().map(read_time).transpose()?;
        // Words with neither a status nor claims stay new, so that the grammar reads them.
        if status.is_some() || !event.claims().is_empty() {
            event.status = StoredStatus::read(status, &event);
        }
        self.events.push(event);
        Ok(())
    }
}

impl Line {
    fn of(event: &Event) -> Self {
        let (id, source) = (event.id.to_string(), event.source.name().to_owned());
        let (at, order) = (write_time(event.at), event.order.map(write_time));
        let project = event.project.as_ref().map(ToString::to_string);
        let stamp = Stamp { id, at, order, source, project, utc_offset: event.utc_offset };
        match &event.content {
            Content::Action { item, action, rating } => Self::Action {
                stamp,
                item_id: item.to_string(),
                action: action.name().to_owned(),
                rating: rating.map(Rating::get),
            },
            Content::Said { text, claims } => Self::Said {
                stamp,
                text: text.clone(),
                claims: claims.iter().map(StoredClaim::of).collect(),
                status: StoredStatus::of(event.status),
            },
            Content::Correction(claim) => Self::Correction { stamp, claim: StoredClaim::of(claim) },
            Content::Summary { belief, claim, since } => Self::Summary {
                stamp,
                belief: belief.to_string(),
                claim: StoredClaim::of(claim),
                since: write_time(*since),
            },
            Content::Turn(turn) => Self::Turn { stamp, turn: StoredTurn::of(turn) },
            Content::Task { task, entry } => {
                Self::Task { stamp, task: task.to_string(), entry: StoredTaskEntry::of(entry) }
            }
            _ => unreachable!("every kind of event has an exported form"),
        }
    }
}

impl Upload {
    fn of(entry: &LedgerEntry) -> Self {
        Self {
            coordinator: hex::encode(entry.epoch.coordinator),
            epoch: entry.epoch.number,
            at: write_time(entry.at),
            epsilon: entry.loss.epsilon(),
            randomised: matches!(entry.loss, Loss::Pure(_)),
            units: entry.shares,
            outcome: entry.outcome,
            generation: entry.generation,
            repeat: entry.is_repeat,
        }
    }

    fn read(self) -> Result<LedgerEntry, InvalidInput> {
        let loss = if self.randomised { Loss::Pure } else { Loss::Gaussian };
        Ok(LedgerEntry {
            epoch: Epoch { coordinator: read_digest(&self.coordinator)?, number: self.epoch },
            at: read_time(&self.at)?,
            loss: self.epsilon.map_or(Loss::Unbounded, loss),
            shares: self.units,
            outcome: self.outcome,
            token: None,
            generation: self.generation,
            is_repeat: self.repeat,
        })
    }
}

/// A time in RFC 3339, in UTC.
pub fn write_time(at: Timestamp) -> String {
    jiff::Timestamp::from_millisecond(at.0).unwrap_or_default().to_string()
}

fn read_digest<const N: usize>(text: &str) -> Result<[u8; N], InvalidInput> {
    let bytes = hex::decode(text).ok().and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or(InvalidInput::Unknown { what: "a digest" })
}

fn read_time(text: &str) -> Result<Timestamp, InvalidInput> {
    let at: jiff::Timestamp = text.parse().map_err(|_| InvalidInput::Time)?;
    Ok(Timestamp(at.as_millisecond()))
}
