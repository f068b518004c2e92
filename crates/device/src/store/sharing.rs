//! What is stored of sharing.

use nearlore_protocol::codec::{DecodeError, Format};
use nearlore_protocol::{Epoch, Epsilon, PublicKeys, Share, Snapshot, Status, VocabularyId};
use serde::{Deserialize, Serialize};

use super::records::{Record, stored_as_it_is};
use crate::LedgerEntry;

const OUTBOX: Format<{ 1 << 20 }> = Format::new("outbox", *b"NLou", 2);
const LEDGER: Format<{ 64 << 20 }> = Format::new("ledger", *b"NLle", 2);
const SENT: Format<{ 64 << 20 }> = Format::new("list of sent shares", *b"NLst", 2);
const REFLECTION: Format<1024> = Format::new("reflection", *b"NLrf", 1);

const DOMAINS: Format<{ 256 << 20 }> = Format::new("list of task snapshots", *b"NLdo", 1);

/// What the coordinators of task vocabularies last said. It is all public.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Domains(pub Vec<Domain>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Domain {
    pub latest: (PublicKeys, Status),
    pub snapshot: Option<Snapshot>,
}

/// An upload that has not been acknowledged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outbox {
    /// The digest of the consent that it was made under.
    pub consent: [u8; 16],
    pub epoch: Epoch,
    pub shares: Vec<Share>,
}

/// The shares that have left, by vocabulary. Unlike the ledger, an erasure drops it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sent(pub Vec<(VocabularyId, Share)>);

/// Prose that waits for the next upload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reflection {
    pub consent: [u8; 16],
    pub vocabulary: VocabularyId,
    pub share: Share,
}

/// How much has been shared, and on what terms. It holds nothing of the user's events.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Ledger {
    /// Every upload, oldest first.
    pub entries: Vec<LedgerEntry>,
    /// The coordinator's latest word, whose snapshot is the one in the store.
    pub latest: Option<(PublicKeys, Status)>,
}

type StoredLedger = (Vec<(Epoch, Option<Epsilon>, u32, bool)>, Option<(PublicKeys, Status)>);

impl Record for Ledger {
    const NAME: &str = "ledger";

    fn encode(&self) -> Vec<u8> {
        let stored = |entry: &LedgerEntry| {
            (entry.epoch, entry.epsilon, entry.shares as u32, entry.acknowledged)
        };
        let stored: StoredLedger = (self.entries.iter().map(stored).collect(), self.latest);
        LEDGER.encode(&stored)
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (entries, latest): StoredLedger = LEDGER.decode(bytes)?;
        let entry = |(epoch, epsilon, shares, acknowledged)| LedgerEntry {
            epoch,
            epsilon,
            shares: shares as usize,
            acknowledged,
        };
        Ok(Self { entries: entries.into_iter().map(entry).collect(), latest })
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

stored_as_it_is!(Sent, "sent", SENT);
stored_as_it_is!(Outbox, "outbox", OUTBOX);
stored_as_it_is!(Reflection, "reflection", REFLECTION);
stored_as_it_is!(Domains, "domains", DOMAINS);
