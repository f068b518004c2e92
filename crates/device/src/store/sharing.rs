//! What is stored of sharing.

mod upgrade;

use std::collections::BTreeSet;

use nearlore_core::Timestamp;
use nearlore_protocol::codec::{DecodeError, Format};
use nearlore_protocol::{
    Entry, Epoch, ItemKey, Loss, Share, Snapshot, SnapshotV2, TokenId, VerifiedStatus, VocabularyId,
};
use serde::{Deserialize, Serialize};

use self::upgrade::EarlierShare;

const LEDGER: Format<{ 64 << 20 }> = Format::new("ledger", *b"NLle", 3);
const SENT: Format<{ 256 << 20 }> = Format::new("list of sent shares", *b"NLst", 3);
const DOMAINS: Format<{ 256 << 20 }> = Format::new("list of task snapshots", *b"NLdo", 2);

/// How much has been shared, and on what terms. It holds nothing of the user's events.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    /// Every upload, oldest first.
    pub entries: Vec<LedgerEntry>,
    /// Whether the memory comes from a release whose default was a lifetime limit, and has not
    /// uploaded under an explicit allowance since.
    pub has_earlier_default: bool,
    /// The coordinator's latest word, whose snapshot is the one in the store.
    pub latest: Option<VerifiedStatus>,
}

/// One upload. The ledger says how much was shared and never what, so erasure leaves it be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LedgerEntry {
    /// The epoch that it went to.
    pub epoch: Epoch,
    /// When it left. An upload by an earlier release has the time of the upgrade.
    #[serde(with = "Milliseconds")]
    pub at: Timestamp,
    /// What it cost, on the terms that the coordinator signed.
    pub loss: Loss,
    /// How many shares it held.
    pub shares: usize,
    /// What became of it.
    pub outcome: UploadOutcome,
    /// The invitation that it went with, unless another store or an earlier release sent it.
    pub(crate) token: Option<TokenId>,
    /// The generation of the taste axes that it reported items under, if it reported items.
    pub(crate) generation: Option<u32>,
    /// Whether it drew on no new choice.
    pub(crate) is_repeat: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Timestamp")]
struct Milliseconds(i64);

/// What became of an upload. Whatever did, its privacy loss stays spent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UploadOutcome {
    /// It may or may not have arrived.
    Unconfirmed,
    /// It arrived, and is not known to be in a published sum yet.
    Received,
    /// It is in its epoch's published sum.
    Counted,
    /// It was refused, its server's sum was lost or late, or a restore undid its epoch.
    NotCounted,
}

/// An upload that has not been acknowledged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outbox {
    /// The digest of the consent that it was made under.
    pub consent: [u8; 16],
    /// The digest of the status that it was made for.
    pub status: [u8; 32],
    pub shares: Vec<Share>,
    /// With no relay they are already randomised, so that a retry spends nothing more.
    pub entries: Vec<Entry>,
}

/// For each coordinator, a digest of each choice that an upload to it has drawn on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Reported(pub BTreeSet<([u8; 8], ItemKey)>);

/// The shares that have left. Unlike the ledger, an erasure drops it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sent {
    /// Those of earlier releases, which kept no sentences.
    pub earlier: Vec<(VocabularyId, EarlierShare)>,
    pub shares: Vec<SentShare>,
}

/// A share that has left, in a form that outlives its vocabulary.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SentShare {
    /// Its numbers, as JSON.
    pub json: String,
    /// What they meant.
    pub sentence: String,
}

/// A snapshot as it came over the wire, to this release or an earlier one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StoredSnapshot(#[serde(with = "serde_bytes")] pub Vec<u8>);

/// What the coordinators of tasks last said. It is all public.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Domains(pub Vec<Domain>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Domain {
    /// The one in the consent, which may differ from the snapshot's.
    pub vocabulary: VocabularyId,
    pub latest: Option<VerifiedStatus>,
    pub snapshot: StoredSnapshot,
}

impl Ledger {
    /// Adds the uploads of another store of the same memory.
    pub fn merge(&mut self, other: Self) {
        let key = |it: &LedgerEntry| (it.at, it.epoch.coordinator, it.epoch.number);
        self.has_earlier_default |= other.has_earlier_default;
        self.entries.extend(other.entries);
        self.entries.sort_by_key(key);
        self.entries.dedup_by(|theirs, own| {
            let is_same = key(theirs) == key(own) && theirs.loss == own.loss;
            if is_same {
                own.outcome = own.outcome.max(theirs.outcome);
            }
            is_same
        });
    }
}

impl StoredSnapshot {
    /// Whether it is of an earlier release, and so needs [`Snapshot::upgrade`].
    pub fn is_earlier(&self) -> bool {
        self.0.starts_with(b"NLsn\x02")
    }

    /// Fails unless it is a whole snapshot of either kind.
    pub fn check(&self) -> Result<(), DecodeError> {
        match self.is_earlier() {
            true => upgrade::SNAPSHOT.decode::<SnapshotV2>(&self.0).map(drop),
            false => Snapshot::from_bytes(&self.0).map(drop),
        }
    }
}

/// Gives types a format, and a way to read the version before it.
macro_rules! formats {
    ($($type:ty: $format:expr, $upgrade:expr;)*) => {$(
        impl $type {
            pub(super) fn to_bytes(&self) -> Vec<u8> {
                $format.encode(self)
            }

            pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
                match $format.decode(bytes) {
                    Err(DecodeError::Version { found, supported, .. }) if found < supported => {
                        $upgrade(bytes)
                    }
                    read => read,
                }
            }
        }
    )*};
}

formats! {
    Domains: DOMAINS, upgrade::domains;
    Ledger: LEDGER, upgrade::ledger;
    Sent: SENT, upgrade::sent;
}
