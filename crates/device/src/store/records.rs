//! The records of a store: each one's name and format.
//!
//! An erasure rebuilds the memory and the personal pack. It drops whatever else may hold something
//! of an erased event: the profile, a replay, the newest event's position, open attempts, and what
//! has left or waits to leave. Of the user's own items, and of the choices that uploads have drawn
//! on, it keeps those that an event still names. It keeps the settings, the clock, the embedder's
//! id, the snapshots, and the ledger, which says how much was shared and never what.

use nearlore_core::lifecycle::Memory;
use nearlore_core::merge::Erased;
use nearlore_core::{Folded, TrustedTime};
use nearlore_protocol::codec::{DecodeError, Format};
use serde::{Deserialize, Serialize};

use super::attempts::OpenAttempts;
use super::items::{LocalItems, PersonalPack};
use super::memory::{MemoryFormat, StoredMemory};
use super::sharing::{Domains, Ledger, Outbox, Reported, Sent, StoredSnapshot};
use super::time::{Latest, Replay, StoredTime};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const GIB: usize = 1 << 30;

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

/// What became of each damaged copy of the store.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Recoveries(pub Vec<Recovery>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Recovery {
    /// The copy's file name, until the copy is removed.
    pub copy: Option<String>,
    /// How many events it gave.
    pub recovered: u64,
    /// How many it had lost, if that could be told.
    pub lost: Option<u64>,
    pub acknowledged: bool,
}

/// Checks that bytes decode as one kind of record.
type Reader = fn(&[u8]) -> Result<(), DecodeError>;

/// Implements [`Record`] for each type, and lists them all in `READERS`. A type that does not exist
/// only to be stored goes `through` a stored form, so that it can change freely.
macro_rules! records {
    ($($type:ty: $name:literal, $format:expr $(, through($store:expr, $read:expr))?;)*) => {
        $(impl Record for $type {
            const NAME: &str = $name;

            fn encode(&self) -> Vec<u8> {
                let value = self;
                $(let value = &$store(value);)?
                $format.encode(value)
            }

            fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
                $format.decode(bytes) $(.and_then(|it| $read(it).ok_or($format.damaged())))?
            }
        })*

        pub(super) const READERS: &[(&str, Reader)] = &[
            $(($name, |bytes| <$type>::decode(bytes).map(drop)),)*
            (LocalItems::NAME, |bytes| LocalItems::decode(bytes).map(drop)),
            (Domains::NAME, |bytes| Domains::decode(bytes).map(drop)),
            (Ledger::NAME, |bytes| Ledger::decode(bytes).map(drop)),
            (Sent::NAME, |bytes| Sent::decode(bytes).map(drop)),
            (StoredSnapshot::NAME, |bytes| StoredSnapshot::decode(bytes)?.check()),
        ];
    };
}

records! {
    Embedded: "embedder", Format::<MIB>::new("embedder's id", *b"NLem", 1);
    Erased: "erased", Format::<GIB>::new("list of erasures", *b"NLer", 1),
        through(|erased: &Erased| erased.0.clone(), |marks| Some(Erased(marks)));
    Folded: "folded", Format::<GIB>::new("list of summarised events", *b"NLfo", 1),
        through(|it: &Folded| (it.events.clone(), it.finished.clone()),
            |(events, finished)| Some(Folded { events, finished }));
    Latest: "latest", Format::<KIB>::new("newest event's position", *b"NLla", 1),
        through(Latest::stored, |it| Some(Latest::read(it)));
    Memory: "memory", MemoryFormat("memory", *b"NLme"),
        through(StoredMemory::of, StoredMemory::read);
    OpenAttempts: "open attempts", Format::<{ 64 * MIB }>::new("list of open attempts", *b"NLat", 1);
    Outbox: "outbox", Format::<MIB>::new("outbox", *b"NLou", 3);
    PersonalPack: "personal pack", Format::<{ 2 * GIB }>::new("personal catalogue", *b"NLpc", 1);
    Recoveries: "recoveries", Format::<MIB>::new("list of recoveries", *b"NLrc", 1);
    Replay: "replay", MemoryFormat("replay", *b"NLrp"),
        through(|it: &Replay| StoredMemory::of(&it.0), |it| StoredMemory::read(it).map(Replay));
    Reported: "reported", Format::<{ 64 * MIB }>::new("list of reported choices", *b"NLrd", 1);
    Settings: "settings", Format::<KIB>::new("list of settings", *b"NLse", 1);
    TrustedTime: "clock", Format::<KIB>::new("list of clock readings", *b"NLck", 1),
        through(StoredTime::of, |it| Some(StoredTime::read(it)));
    Worded: "profile", Format::<MIB>::new("profile", *b"NLpr", 1);
}

/// Implements [`Record`] for types that read several versions of themselves.
macro_rules! versioned_records {
    ($($type:ty: $name:literal;)*) => {$(
        impl Record for $type {
            const NAME: &str = $name;

            fn encode(&self) -> Vec<u8> {
                self.to_bytes()
            }

            fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
                Self::from_bytes(bytes)
            }
        }
    )*};
}

versioned_records! {
    Domains: "domains";
    Ledger: "ledger";
    LocalItems: "local items";
    Sent: "sent";
}

/// Its bytes are checked when they are read as a snapshot, which one device does for a process.
impl Record for StoredSnapshot {
    const NAME: &str = "snapshot";

    fn encode(&self) -> Vec<u8> {
        self.0.clone()
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        Ok(Self(bytes.to_vec()))
    }
}
