//! What a coordinator keeps from epoch to epoch. Its evidence has had its noise.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use nearlore_protocol::codec::Format;
use nearlore_protocol::{Counted, Epoch, Fingerprint, Snapshot, Status, Terms, TokenId, vdaf};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::release::Evidence;
use crate::storage::{Records, STATE, Storage};
use crate::sums::{Sums, Way};
use crate::{Error, Result, Settings};

const FORMAT: Format<{ 1 << 30 }> = Format::new("coordinator state", *b"NLco", 3);
/// The start of 2025, in seconds since 1970.
const CLOCK_ORIGIN: u64 = 1_735_689_600;
/// Stands for every relay that has not yet taken part, such as one with a new invitation.
const NEW_RELAY: Way = Some(TokenId([0; 16]));

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    pub status: Status,
    pub verify_key: [u8; 32],
    /// When the open epoch began, and when it began to close, in seconds since 1970.
    pub opened: u64,
    pub closing: Option<u64>,
    /// Whether the close is not to wait for relays.
    pub is_forced: bool,
    pub settings: ByteBuf,
    /// What replaces the settings when the open epoch ends.
    pub next_settings: Option<ByteBuf>,
    pub evidence: ByteBuf,
    /// The last release as it was first published.
    pub snapshot: ByteBuf,
    pub counted: BTreeMap<Way, Counted>,
    /// The epochs that an earlier release published, if it made this coordinator.
    pub inherited: Option<Counted>,
}

/// One relay's part in an epoch that ends.
pub(super) struct Part {
    pub way: Way,
    /// Each invitation that it used.
    pub ids: Vec<TokenId>,
    pub uploads: u64,
    pub is_counted: bool,
}

impl State {
    /// The state in which `evidence` has been published, and the epoch after `last` is open.
    pub fn after(last: Epoch, settings: &Settings, evidence: &Evidence) -> Result<Self> {
        let snapshot = Some(evidence.snapshot(settings, last)).filter(Snapshot::is_sound);
        let (snapshot, verify_key) = (snapshot.ok_or(Error::Layout)?, rand::random());
        let bytes = snapshot.to_bytes();
        let status = Status {
            vocabulary: snapshot.vocabulary.id(),
            open: Epoch { number: last.number.saturating_add(1), ..last },
            terms: Terms::new(settings.epsilon, &snapshot.cells()),
            published: Fingerprint::of(&bytes),
            commitment: vdaf::commitment(&verify_key),
        };
        Ok(Self {
            status,
            verify_key,
            opened: now(),
            closing: None,
            is_forced: false,
            settings: settings.to_bytes().into(),
            next_settings: None,
            evidence: evidence.to_bytes().into(),
            snapshot: bytes.into(),
            counted: BTreeMap::new(),
            inherited: None,
        })
    }

    /// The state before anything has been learned.
    pub fn first(settings: &Settings) -> Result<Self> {
        let Settings { vocabulary, layout, items, .. } = settings;
        if !layout.fits(vocabulary) {
            return Err(Error::Layout);
        } else if *items && layout.items.is_empty() {
            return Err(Error::TooFewItems);
        }
        let start = Epoch { coordinator: rand::random(), number: 0 };
        Self::after(start, settings, &Evidence::new(settings))
    }

    pub fn load(records: &mut dyn Records) -> Result<Self> {
        Ok(FORMAT.decode(&records.get(STATE)?)?)
    }

    pub fn save(&self, records: &mut dyn Records) -> Result<()> {
        records.put(STATE, &FORMAT.encode(self))
    }

    /// Saves a state whose epoch is new. Its sums are begun first, so a state that has none
    /// must have come from a backup.
    pub fn begin(&self, storage: &dyn Storage, records: &mut dyn Records) -> Result<()> {
        Sums::begin(storage, self.status.open.number)?;
        self.save(records)
    }

    /// Gives up the open epoch, and opens one that was never open before.
    ///
    /// A restored state does not know how far its successors came. But a served epoch lasts at
    /// least a second, so none has a number beyond the seconds since [`CLOCK_ORIGIN`].
    pub fn skip_ahead(
        mut self,
        storage: &dyn Storage,
        records: &mut dyn Records,
        seen: u32,
    ) -> Result<()> {
        let clock = now().saturating_sub(CLOCK_ORIGIN) as u32;
        let used = storage.epochs()?.into_iter().chain([self.status.open.number, seen, clock]);
        self.status.open.number = used.max().unwrap_or(0).saturating_add(1);
        (self.verify_key, self.opened, self.closing) = (rand::random(), now(), None);
        self.is_forced = false;
        self.status.commitment = vdaf::commitment(&self.verify_key);
        self.begin(storage, records)
    }

    pub fn counted(&self, way: Way) -> Counted {
        let known = self.counted.get(&way).or(self.counted.get(&NEW_RELAY));
        known.or(self.inherited.as_ref()).cloned().unwrap_or_default()
    }

    /// What has counted, once the open epoch is published with these parts.
    ///
    /// A relay that had no part may still be asked about the epoch, by devices that went through
    /// another, or through itself under an earlier invitation. It says that the epoch counted if
    /// every relay's sum did.
    pub fn counted_after(&self, parts: &[Part]) -> BTreeMap<Way, Counted> {
        let after = |way, is_counted: bool| {
            let mut counted = self.counted(way);
            if is_counted {
                counted.push(self.status.open);
            }
            counted
        };
        let is_whole = parts.iter().all(|part| part.is_counted);
        let ways = self.counted.keys().copied().chain([None, NEW_RELAY]);
        let mut all = BTreeMap::from_iter(ways.map(|it| (it, after(it, is_whole || it.is_none()))));
        for part in parts {
            all.extend(part.ids.iter().map(|&id| (Some(id), after(part.way, part.is_counted))));
        }
        all
    }
}

pub(super) fn now() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs())
}
