//! What a relay keeps from epoch to epoch: the coordinator's last word.

use std::cmp::Ordering;

use nearlore_protocol::codec::Format;
use nearlore_protocol::{Conflict, Counted, Phase, PublicKeys, SignedStatus, VerifiedStatus};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::storage::{Owner, Records, STATE, Storage, StorageExt};
use crate::{Error, Location, Result, gate};

const FORMAT: Format<{ 64 << 20 }> = Format::new("relay state", *b"NLrl", 2);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    pub mirror: Option<Mirror>,
    /// Whether an earlier release made this relay.
    pub is_migrated: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Mirror {
    pub signed: SignedStatus,
    pub verified: VerifiedStatus,
    pub phase: Phase,
    pub counted: Counted,
    pub snapshot: ByteBuf,
}

impl State {
    pub fn load(records: &mut dyn Records) -> Result<Self> {
        let bytes = records.get(STATE)?;
        Ok(if bytes.is_empty() { Self::default() } else { FORMAT.decode(&bytes)? })
    }

    pub fn save(&self, records: &mut dyn Records) -> Result<()> {
        records.put(STATE, &FORMAT.encode(self))
    }

    pub fn check_next(&self, next: &VerifiedStatus) -> Result<()> {
        Ok(self.mirror.as_ref().map_or(Ok(()), |held| held.check_next(next))?)
    }
}

impl Mirror {
    /// Unlike a device, a relay does not go back even for newer keys. It would give up a second
    /// sum for an epoch, or give up its sum under another epsilon.
    pub fn check_next(&self, next: &VerifiedStatus) -> Result<(), Conflict> {
        let (old, new) = (self.verified.status, next.status);
        match new.open.number.cmp(&old.open.number) {
            Ordering::Less => Err(Conflict::Stale),
            Ordering::Equal if new != old => Err(Conflict::Equivocation),
            _ => next.check_follows(&self.verified),
        }
    }
}

/// Forgets what is of any other federation than that of `keys`.
pub(super) fn keep_only(
    keys: &PublicKeys,
    storage: &dyn Storage,
    records: &mut dyn Records,
) -> Result<()> {
    let mirror = State::load(records)?.mirror;
    let is_foreign = mirror.is_some_and(|held| !held.verified.keys().is_same_federation(keys));
    if is_foreign { forget(storage, records) } else { Ok(()) }
}

pub(super) fn forget(storage: &dyn Storage, records: &mut dyn Records) -> Result<()> {
    storage.epochs()?.into_iter().try_for_each(|epoch| storage.discard(epoch))?;
    State { mirror: None, ..State::load(records)? }.save(records)
}

/// Migrates the folder of a relay that spoke wire 2. The envelopes that waited there can go into
/// no sum, and the coordinator reports their epoch as not counted.
pub(super) fn migrate(location: &Location) -> Result<()> {
    let folder = location.local(Owner::Relay);
    if !folder.has_records() || location.is_in_database() {
        return Ok(());
    }
    folder.locked(|records| {
        if records.get("role")?.is_empty() {
            return Ok(());
        }
        let database = folder.records()?;
        let delete_queue = || {
            let transaction = database.begin_write()?;
            for name in ["seen", "waiting", "outgoing"] {
                transaction.delete_table(redb::TableDefinition::<(), ()>::new(name))?;
            }
            Ok::<_, redb::Error>(transaction.commit()?)
        };
        delete_queue().map_err(Error::storage)?;
        drop(database);
        gate::date_revocations(records)?;
        State { mirror: None, is_migrated: true }.save(records)?;
        ["status", "role"].iter().try_for_each(|name| records.put(name, &[]))
    })
}
