//! One epoch's sums, and who is in them. Uploads themselves are never kept.
//!
//! An upload and its receipt are written in one transaction, so it counts once or not at all.

use std::collections::{BTreeMap, btree_map};
use std::sync::{Arc, mpsc};

use nearlore_protocol::codec::Format;
use nearlore_protocol::{Entry, Refusal, ReportId, TokenId, vdaf};
use parking_lot::Mutex;
use prio::field::{Field64, FieldElement};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;
use sha2::{Digest, Sha256};

use crate::storage::{Rows, Storage, StorageExt};
use crate::{Error, Result};

const ROW: Format<{ 4 << 20 }> = Format::new("row of an epoch", *b"NLep", 1);

/// Which sum: that of a relay's uploads, or with `None`, of those that came straight to this server.
pub(crate) type Way = Option<TokenId>;

/// The name of a row.
#[derive(Clone, Copy)]
pub(crate) enum Key {
    /// The [`Header`].
    Header,
    /// A [`Receipt`].
    Device(TokenId),
    /// An upload that is verified, and not yet in the coordinator's sum.
    Pending(ReportId),
    /// A relay that has joined.
    Relay(TokenId),
    /// A [`Tally`].
    Tally(Way),
    /// A sum with no noise.
    Sum(Way),
    /// A sum as it was given up.
    Released(Way),
}

/// An epoch that has none was never begun here, or has been deleted.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Header {
    /// Tells these sums from any that are begun again for the same epoch.
    pub name: [u8; 16],
    pub closed: bool,
}

/// The one way by which a device can count in this epoch, and whether it has.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub way: Way,
    pub counted: bool,
}

/// Which uploads are in a sum, in DAP's terms.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub uploads: u64,
    pub checksum: [u8; 32],
}

/// An upload on its way into a sum.
pub(crate) struct Addend {
    pub way: Way,
    pub id: ReportId,
    pub vector: Vector,
    /// Runs first, in the same transaction. If it refuses, it must have changed nothing.
    pub admit: fn(&mut dyn Rows, &Self) -> Result<()>,
}

pub(crate) enum Vector {
    Share(Vec<Field64>),
    Entries(Vec<Entry>),
}

type Reply = mpsc::Sender<Result<(), Refusal>>;

pub(crate) struct Sums {
    storage: Arc<dyn Storage>,
    epoch: u32,
    waiting: Mutex<Vec<(Addend, Reply)>>,
    /// Held during a commit. Those who wait for it are then added together, in one write of the sum.
    committing: Mutex<()>,
}

impl Sums {
    pub fn new(storage: Arc<dyn Storage>, epoch: u32) -> Self {
        Self { storage, epoch, waiting: Mutex::default(), committing: Mutex::default() }
    }

    /// Begins an epoch, unless it has begun. The caller must hold the lock on the records, and
    /// know from them that the epoch is not over.
    pub fn begin(storage: &dyn Storage, epoch: u32) -> Result<()> {
        storage.transact(epoch, true, &mut |rows| match rows.read::<Header>(Key::Header)? {
            Some(_) => Ok(()),
            None => rows.write(Key::Header, &Header { name: rand::random(), closed: false }),
        })
    }

    pub fn read<T: DeserializeOwned>(&self, key: Key) -> Result<Option<T>> {
        Ok(self.storage.row(self.epoch, &key.bytes())?.map(|row| ROW.decode(&row)).transpose()?)
    }

    pub fn write<T>(&self, work: impl FnOnce(&mut dyn Rows) -> Result<T>) -> Result<T> {
        self.storage.write(self.epoch, work)
    }

    /// Adds each that is admitted, durably, and says what became of each.
    pub fn add(&self, addends: Vec<Addend>) -> Vec<Result<(), Refusal>> {
        let (count, (sender, outcomes)) = (addends.len(), mpsc::channel());
        self.waiting.lock().extend(addends.into_iter().map(|addend| (addend, sender.clone())));
        let _committing = self.committing.lock();
        let mut done: Vec<_> = outcomes.try_iter().collect();
        if done.len() < count {
            let (addends, senders): (Vec<_>, Vec<_>) = self.waiting.lock().drain(..).unzip();
            let written = self.write(|rows| add_all(rows, &addends));
            let results = written.unwrap_or_else(|error| vec![Err(error.into()); senders.len()]);
            senders.iter().zip(results).for_each(|(sender, result)| _ = sender.send(result));
            done.extend(outcomes.try_iter());
        }
        // Only a panic in another thread's commit leaves any unanswered.
        done.resize(count, Err(Refusal::Unavailable));
        done
    }

    pub fn add_one(&self, addend: Addend) -> Result<(), Refusal> {
        self.add(vec![addend]).remove(0)
    }
}

fn add_all(rows: &mut dyn Rows, addends: &[Addend]) -> Result<Vec<Result<(), Refusal>>> {
    let (mut sums, mut results) = (BTreeMap::<Way, (Tally, _)>::new(), Vec::new());
    for addend @ &Addend { way, id, .. } in addends {
        match (addend.admit)(rows, addend) {
            Err(Error::Refused(refusal)) => {
                results.push(Err(refusal));
                continue;
            }
            admitted => results.push(Ok(admitted?)),
        }
        rows.write(Key::Device(id.device), &Receipt { way, counted: true })?;
        let (tally, sum) = match sums.entry(way) {
            btree_map::Entry::Occupied(held) => held.into_mut(),
            btree_map::Entry::Vacant(new) => {
                new.insert((rows.tally(way)?, rows.vector(Key::Sum(way))?))
            }
        };
        let hash = Sha256::new().chain_update(id.device.0).chain_update(id.nonce).finalize();
        tally.checksum.iter_mut().zip(hash).for_each(|(byte, more)| *byte ^= more);
        tally.uploads += 1;
        addend.vector.add_to(sum);
    }
    for (way, (tally, sum)) in sums {
        rows.write(Key::Tally(way), &tally)?;
        rows.write(Key::Sum(way), &encode(&sum))?;
    }
    Ok(results)
}

impl Vector {
    /// A sum has zeros past its end.
    pub fn add_to(&self, sum: &mut Vec<Field64>) {
        let length = match self {
            Self::Share(share) => share.len(),
            Self::Entries(entries) => entries.iter().max().map_or(0, |last| last.cell as usize + 1),
        };
        sum.resize(length.max(sum.len()), Field64::zero());
        match self {
            Self::Share(share) => sum.iter_mut().zip(share).for_each(|(cell, more)| *cell += *more),
            Self::Entries(entries) => entries
                .iter()
                .for_each(|it| sum[it.cell as usize] += vdaf::element(it.value.into())),
        }
    }
}

impl dyn Rows + '_ {
    pub fn read<T: DeserializeOwned>(&mut self, key: Key) -> Result<Option<T>> {
        Ok(self.get(&key.bytes())?.map(|row| ROW.decode(&row)).transpose()?)
    }

    pub fn write(&mut self, key: Key, value: &impl Serialize) -> Result<()> {
        self.put(&key.bytes(), &ROW.encode(value))
    }

    pub fn remove(&mut self, key: Key) -> Result<()> {
        self.delete(&key.bytes())
    }

    /// The first rows of the same kind as `like`.
    pub fn list<T: DeserializeOwned>(&mut self, like: Key, most: u32) -> Result<Vec<T>> {
        let kind = like.bytes()[0];
        let rows = self.range(&[kind], &[kind + 1], most)?;
        Ok(rows.iter().map(|(_, row)| ROW.decode(row)).collect::<Result<_, _>>()?)
    }

    pub fn tally(&mut self, way: Way) -> Result<Tally> {
        Ok(self.read(Key::Tally(way))?.unwrap_or_default())
    }

    /// Empty if there is none.
    pub fn vector(&mut self, key: Key) -> Result<Vec<Field64>> {
        Ok(decode(&self.read::<ByteBuf>(key)?.unwrap_or_default()).ok_or(ROW.damaged())?)
    }

    /// Refuses unless the epoch takes uploads, and this device can still count by this way.
    pub fn check_new(&mut self, device: TokenId, way: Way) -> Result<()> {
        match self.read::<Receipt>(Key::Device(device))? {
            Some(receipt) if receipt.way != way => Err(Refusal::WrongWayIn.into()),
            Some(receipt) if receipt.counted => Err(Refusal::AlreadyCounted.into()),
            _ if self.is_open()? => Ok(()),
            _ => Err(Refusal::EpochClosed.into()),
        }
    }

    pub fn is_open(&mut self) -> Result<bool> {
        Ok(self.read::<Header>(Key::Header)?.is_some_and(|header| !header.closed))
    }

    /// Takes no more uploads. It refuses if the epoch has been deleted.
    pub fn close(&mut self) -> Result<()> {
        let header: Header = self.read(Key::Header)?.ok_or(Refusal::EpochClosed)?;
        self.write(Key::Header, &Header { closed: true, ..header })
    }

    /// Replaces a sum by itself plus `noise`, for good. A second call changes nothing, so a sum
    /// is never given up with two different noises.
    pub fn release(&mut self, way: Way, mut noise: Vec<Field64>) -> Result<()> {
        self.close()?;
        if self.get(&Key::Released(way).bytes())?.is_none() {
            Vector::Share(self.vector(Key::Sum(way))?).add_to(&mut noise);
            self.write(Key::Released(way), &encode(&noise))?;
        }
        self.remove(Key::Sum(way))
    }
}

impl Key {
    /// One of each kind that can be [listed](Rows::list).
    pub const PENDING: Self = Self::Pending(ReportId { device: TokenId([0; 16]), nonce: [0; 16] });
    pub const RELAYS: Self = Self::Relay(TokenId([0; 16]));

    fn bytes(self) -> Vec<u8> {
        let of_way =
            |kind, way: Way| [kind].into_iter().chain(way.iter().flat_map(|id| id.0)).collect();
        match self {
            Self::Header => vec![b'h'],
            Self::Device(id) => of_way(b'd', Some(id)),
            Self::Pending(id) => [&b"p"[..], &id.device.0, &id.nonce].concat(),
            Self::Relay(id) => of_way(b'r', Some(id)),
            Self::Tally(way) => of_way(b't', way),
            Self::Sum(way) => of_way(b's', way),
            Self::Released(way) => of_way(b'n', way),
        }
    }
}

/// Eight little-endian bytes for each element, as in the VDAF draft.
pub(crate) fn encode(vector: &[Field64]) -> ByteBuf {
    let words: Vec<_> = vector.iter().map(|&element| u64::from(element).to_le_bytes()).collect();
    words.into_flattened().into()
}

pub(crate) fn decode(bytes: &[u8]) -> Option<Vec<Field64>> {
    let (words, []) = bytes.as_chunks() else { return None };
    Some(words.iter().map(|&word| u64::from_le_bytes(word).into()).collect())
}
