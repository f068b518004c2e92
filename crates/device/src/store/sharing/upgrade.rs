//! Reading what layouts 5 and earlier stored of sharing.

use nearlore_protocol::codec::{DecodeError, Format};
use nearlore_protocol::{
    Condition, Destination, Direction, Epoch, Epsilon, Fingerprint, Loss, Reasoning, SnapshotV2,
    Unit, VocabularyId,
};
use serde::{Deserialize, Serialize};

use super::{Domain, Domains, Ledger, LedgerEntry, Outbox, Sent, SentShare};
use super::{StoredSnapshot, UploadOutcome};
use crate::store::{RECORDS, Store};
use crate::{Catalog, Result};

const LEDGER: Format<{ 64 << 20 }> = Format::new("ledger", *b"NLle", 2);
const SENT: Format<{ 64 << 20 }> = Format::new("list of sent shares", *b"NLst", 2);
const DOMAINS: Format<{ 256 << 20 }> = Format::new("list of task snapshots", *b"NLdo", 1);
pub(super) const SNAPSHOT: Format<{ 32 << 20 }> = Format::new("snapshot", *b"NLsn", 2);

/// A coordinator's keys, and its status: vocabulary, open epoch, terms and snapshot. No status of
/// today compares with it, so it is dropped.
type Latest =
    ([[u8; 32]; 3], VocabularyId, Epoch, (Option<Epsilon>, u32, bool), Option<Fingerprint>);

/// An epoch, its epsilon, the number of shares, and whether they were acknowledged.
type Entry = (Epoch, Option<Epsilon>, usize, bool);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum EarlierShare {
    Unit(Unit),
    Step { condition: Condition, destination: Destination },
    Choice { cohort: Condition, item: u32 },
    Reason { condition: Condition, direction: Direction, reasoning: Reasoning },
    Prose { condition: Condition, direction: Direction, text: String },
}

impl Store {
    /// Dates the ledger, and notes that the user may have agreed to the earlier default. What
    /// waited to leave is dropped, since no server of today takes it.
    pub(in crate::store) fn upgrade_sharing(&self) -> Result<()> {
        let ledger = Ledger { has_earlier_default: true, ..self.get_or_default()? };
        self.write(|writer| {
            writer.0.open_table(RECORDS)?.remove("reflection")?;
            writer.remove::<Outbox>()?;
            writer.put(&ledger)
        })
    }
}

/// Its uploads had no times, so they count against an allowance as if they had just left.
pub(super) fn ledger(bytes: &[u8]) -> Result<Ledger, DecodeError> {
    let (entries, _): (Vec<Entry>, Option<Latest>) = LEDGER.decode(bytes)?;
    let at = crate::now();
    let entry = |(epoch, epsilon, shares, acknowledged): Entry| LedgerEntry {
        epoch,
        at,
        loss: epsilon.map_or(Loss::Unbounded, Loss::Gaussian),
        shares,
        outcome: if acknowledged { UploadOutcome::Received } else { UploadOutcome::Unconfirmed },
        token: None,
        generation: None,
        is_repeat: false,
    };
    let entries = entries.into_iter().map(entry).collect();
    Ok(Ledger { entries, has_earlier_default: true, latest: None })
}

pub(super) fn sent(bytes: &[u8]) -> Result<Sent, DecodeError> {
    Ok(Sent { earlier: SENT.decode(bytes)?, shares: Vec::new() })
}

pub(super) fn domains(bytes: &[u8]) -> Result<Domains, DecodeError> {
    let all: Vec<(Latest, Option<SnapshotV2>)> = DOMAINS.decode(bytes)?;
    let domain = |((_, vocabulary, ..), snapshot): (Latest, Option<SnapshotV2>)| {
        let snapshot = StoredSnapshot(snapshot?.to_bytes());
        Some(Domain { vocabulary, latest: None, snapshot })
    };
    Ok(Domains(all.into_iter().filter_map(domain).collect()))
}

impl EarlierShare {
    /// The share in the words of the vocabulary that it was sent in, which is the catalogue's or a
    /// task's.
    pub fn describe(&self, vocabulary: &crate::Vocabulary, catalog: &Catalog) -> Option<SentShare> {
        let name = |at: &Condition| vocabulary.conditions().get(at.0 as usize);
        let went = |at, direction: &Direction, because: String| {
            Some(format!("After “{}”, {}, because {because}.", name(at)?, direction.past()))
        };
        let sentence = match self {
            Self::Unit(unit) => vocabulary.sentence(unit)?,
            Self::Step { condition, destination } => {
                let to = vocabulary.destinations().get(destination.0 as usize)?;
                format!("After “{}”, went to “{to}”.", name(condition)?)
            }
            Self::Choice { cohort, item } => {
                let title = catalog.items().get(*item as usize)?.label();
                match cohort.0 {
                    0 => format!("Someone chose “{title}”."),
                    _ => format!("Someone in the “{}” cohort chose “{title}”.", name(cohort)?),
                }
            }
            Self::Reason { condition, direction, reasoning } => {
                went(condition, direction, vocabulary.because(*reasoning))?
            }
            Self::Prose { condition, direction, text } => {
                went(condition, direction, format!("“{text}”"))?
            }
        };
        Some(SentShare { json: serde_json::json!(self).to_string(), sentence })
    }
}
