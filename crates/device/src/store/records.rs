//! What is stored, in types of its own, so that the types in memory can change freely.

use std::collections::BTreeMap;

use nearlore_core::EventId;
use nearlore_protocol::codec::{self, DecodeError, Format};
use nearlore_protocol::{Epoch, Epsilon, Snapshot, Ticket, Unit, VocabularyId};
use serde::{Deserialize, Serialize};

use crate::LedgerEntry;

const ERASED: Format<{ 1 << 30 }> = Format::new("list of erasures", *b"NLer", 1);
const SETTINGS: Format<1024> = Format::new("list of settings", *b"NLse", 1);
const EMBEDDED: Format<{ 1 << 20 }> = Format::new("embedder's id", *b"NLem", 1);
const WORDED: Format<{ 1 << 20 }> = Format::new("profile", *b"NLpr", 1);
const OUTBOX: Format<{ 1 << 20 }> = Format::new("outbox", *b"NLou", 1);
const SENT: Format<{ 64 << 20 }> = Format::new("list of sent units", *b"NLst", 1);
const LEDGER: Format<{ 64 << 20 }> = Format::new("ledger", *b"NLle", 1);

/// Something that a store holds at most one of.
pub(crate) trait Record: Sized {
    const NAME: &str;

    fn encode(&self) -> Vec<u8>;
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError>;
}

/// The outcome of the last attempt to word the profile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Worded {
    /// The digest of the outline that it is about.
    pub outline: [u8; 16],
    /// The model that answered, if one did.
    pub model: Option<String>,
    /// Its wording, if that passed the check.
    pub text: Option<String>,
}

/// The id of the embedder that last got through every event.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Embedded(pub String);

/// What the user has chosen.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub paused: bool,
}

/// A mark for each erased event, so that its erasure can reach other devices, and whether the
/// event is refused if it comes again.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Erased(pub BTreeMap<u128, bool>);

impl Erased {
    /// A digest, since an id can be telling.
    pub fn mark(event: &EventId) -> u128 {
        u128::from_be_bytes(codec::digest(["erased", event.as_str()]))
    }

    pub fn refuses(&self, event: &EventId) -> bool {
        !self.0.is_empty() && self.0.get(&Self::mark(event)) == Some(&true)
    }
}

/// An upload that has not been acknowledged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outbox {
    pub vocabulary: VocabularyId,
    pub epoch: Epoch,
    pub ticket: Ticket,
    pub units: Vec<Unit>,
}

/// The units that have left, by vocabulary. Unlike the ledger, an erasure drops it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sent(pub Vec<(VocabularyId, Unit)>);

/// Every upload, oldest first.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Ledger(pub Vec<LedgerEntry>);

impl Record for Ledger {
    const NAME: &str = "ledger";

    fn encode(&self) -> Vec<u8> {
        let entries = self
            .0
            .iter()
            .map(|entry| (entry.epoch, entry.epsilon, entry.units as u32, entry.acknowledged));
        LEDGER.encode(&entries.collect::<Vec<_>>())
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let entries: Vec<(Epoch, Option<Epsilon>, u32, bool)> = LEDGER.decode(bytes)?;
        let entry = |(epoch, epsilon, units, acknowledged)| LedgerEntry {
            epoch,
            epsilon,
            units: units as usize,
            acknowledged,
        };
        Ok(Self(entries.into_iter().map(entry).collect()))
    }
}

impl Record for Snapshot {
    const NAME: &str = "snapshot";

    fn encode(&self) -> Vec<u8> {
        self.to_bytes()
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::from_bytes(bytes)
    }
}

/// For types that exist only to be stored.
macro_rules! stored_as_it_is {
    ($type:ty, $name:literal, $format:ident) => {
        impl Record for $type {
            const NAME: &str = $name;

            fn encode(&self) -> Vec<u8> {
                $format.encode(self)
            }

            fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
                $format.decode(bytes)
            }
        }
    };
}

stored_as_it_is!(Worded, "profile", WORDED);
stored_as_it_is!(Settings, "settings", SETTINGS);
stored_as_it_is!(Embedded, "embedder", EMBEDDED);
stored_as_it_is!(Erased, "erased", ERASED);
stored_as_it_is!(Sent, "sent", SENT);
stored_as_it_is!(Outbox, "outbox", OUTBOX);
