//! A relay's uploads in redb. An acknowledged one survives a kill.

use std::path::Path;

use nearlore_protocol::codec::Format;
use nearlore_protocol::{Batch, Envelope, Refusal, Sealed, Status};
use parking_lot::RwLock;
use rand::seq::SliceRandom;
use redb::{ReadableTable, ReadableTableMetadata, TableDefinition, WriteTransaction};

use crate::store::Store;
use crate::{Error, Result};

/// The devices that have uploaded in this epoch.
const SEEN: TableDefinition<[u8; 16], ()> = TableDefinition::new("seen");
/// Each upload that has not been shuffled, without its sender.
const WAITING: TableDefinition<u64, &[u8]> = TableDefinition::new("waiting");
/// Each shuffled batch that the coordinator has not acknowledged.
const OUTGOING: TableDefinition<u64, &[u8]> = TableDefinition::new("outgoing");

const ENVELOPES: Format<{ 1 << 20 }> = Format::new("list of envelopes", *b"NLen", 1);
const FOLLOWED: Format<1024> = Format::new("relay state", *b"NLrl", 1);
/// With a backlog of more than twice this, a shuffle takes only this many, which bounds memory.
const LARGE_SHUFFLE: usize = 20_000;

pub(super) struct Queue {
    store: Store,
    /// Read-locked during a push, so that no upload falls between two epochs.
    status: RwLock<Option<Status>>,
}

impl Queue {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let store = Store::open(path, None)?;
        store.write(create_tables)?;
        let record = store.record("status")?;
        let status = (!record.is_empty()).then(|| FOLLOWED.decode(&record)).transpose()?;
        Ok(Self { store, status: status.into() })
    }

    /// Moves on to the status's epoch, and says how many waiting uploads that dropped. It never
    /// goes back, or takes a second version of an epoch: devices would then differ.
    pub fn follow(&self, status: &Status) -> Result<u64> {
        let mut held = self.status.write();
        match *held {
            Some(held) if held == *status => return Ok(0),
            Some(Status { open, .. })
                if open.coordinator == status.open.coordinator
                    && open.number >= status.open.number =>
            {
                return Err(Error::Upstream("it contradicts a status that it signed before"));
            }
            _ => {}
        }
        let dropped = self.store.write(|transaction| {
            let dropped = transaction.open_table(WAITING)?.len()?;
            transaction.delete_table(SEEN)?;
            transaction.delete_table(WAITING)?;
            transaction.delete_table(OUTGOING)?;
            create_tables(transaction)?;
            Store::put_record(transaction, "status", &FOLLOWED.encode(status)).map(|()| dropped)
        })?;
        *held = Some(*status);
        Ok(dropped)
    }

    pub fn push(&self, sealed: &Sealed) -> Result<(), Refusal> {
        let status = self.status.read();
        if status.is_none_or(|status| status.open != sealed.epoch) {
            return Err(Refusal::EpochClosed);
        }
        let id = sealed.token.id.0;
        let push = || {
            // Looking first spares a replay the cost of a commit.
            if self
                .store
                .read(|transaction| Ok(transaction.open_table(SEEN)?.get(id)?.is_some()))?
            {
                return Ok(false);
            }
            let bytes = ENVELOPES.encode(&sealed.envelopes);
            self.store.write(|transaction| {
                let is_new = transaction.open_table(SEEN)?.insert(id, ())?.is_none();
                append(transaction, WAITING, is_new.then_some(bytes)).map(|()| is_new)
            })
        };
        let is_new = push().map_err(|_: Error| Refusal::Unavailable)?;
        if is_new { Ok(()) } else { Err(Refusal::AlreadyCounted) }
    }

    pub fn waiting(&self) -> Result<usize> {
        self.store.read(|transaction| Ok(transaction.open_table(WAITING)?.len()? as usize))
    }

    /// Turns waiting uploads into batches, if there are at least `fewest`, and says how many.
    pub fn shuffle(&self, fewest: usize) -> Result<usize> {
        let (waiting, large) = (self.waiting()?, LARGE_SHUFFLE.max(fewest));
        if waiting < fewest {
            return Ok(0);
        }
        self.store.write(|transaction| {
            let (mut table, mut envelopes) = (transaction.open_table(WAITING)?, Vec::new());
            let (taken, mut uploads) = (if waiting > 2 * large { large } else { waiting }, 0);
            while uploads < taken
                && let Some((_, upload)) = table.pop_first()?
            {
                envelopes.extend(decode(upload.value())?);
                uploads += 1;
            }
            envelopes.shuffle(&mut rand::rng());
            let batches =
                envelopes.chunks(Batch::MAX_ENVELOPES).map(|batch| ENVELOPES.encode(&batch));
            append(transaction, OUTGOING, batches).map(|()| uploads)
        })
    }

    pub fn next_batch(&self) -> Result<Option<(u64, Vec<Envelope>)>> {
        self.store.read(|transaction| {
            let table = transaction.open_table(OUTGOING)?;
            table
                .first()?
                .map(|(number, batch)| Ok((number.value(), decode(batch.value())?)))
                .transpose()
        })
    }

    pub fn sent(&self, number: u64) -> Result<()> {
        self.store
            .write(|transaction| Ok(transaction.open_table(OUTGOING)?.remove(number).map(drop)?))
    }
}

fn create_tables(transaction: &WriteTransaction) -> Result<(), redb::Error> {
    transaction.open_table(SEEN)?;
    transaction.open_table(WAITING)?;
    transaction.open_table(OUTGOING)?;
    Store::put_record(transaction, "role", b"relay")
}

fn append(
    transaction: &WriteTransaction,
    table: TableDefinition<u64, &[u8]>,
    rows: impl IntoIterator<Item = Vec<u8>>,
) -> Result<(), redb::Error> {
    let mut table = transaction.open_table(table)?;
    let next = table.last()?.map_or(0, |(last, _)| last.value() + 1);
    for (number, row) in (next..).zip(rows) {
        table.insert(number, row.as_slice())?;
    }
    Ok(())
}

fn decode(bytes: &[u8]) -> Result<Vec<Envelope>, redb::Error> {
    ENVELOPES.decode(bytes).map_err(|error| redb::Error::Corrupted(error.to_string()))
}
