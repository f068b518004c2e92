//! What is stored of sharing.

use nearlore_protocol::{Epoch, Epsilon, PublicKeys, Share, Snapshot, Status, VocabularyId};
use serde::{Deserialize, Serialize};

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
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    /// Every upload, oldest first.
    pub entries: Vec<LedgerEntry>,
    /// The coordinator's latest word, whose snapshot is the one in the store.
    pub latest: Option<(PublicKeys, Status)>,
}

/// One upload. The ledger says how much was shared and never what, so erasure leaves it be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LedgerEntry {
    /// The epoch that it went to.
    pub epoch: Epoch,
    /// The privacy that the coordinator signed for that epoch. `None` is no formal guarantee.
    pub epsilon: Option<Epsilon>,
    /// How many shares it held.
    pub shares: usize,
    /// False if it may or may not have arrived.
    pub acknowledged: bool,
}
