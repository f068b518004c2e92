//! One reading of a snapshot for all the devices in a process that hold it. Snapshots are public,
//! so this passes nothing between users.

use std::sync::{Arc, Weak};

use nearlore_core::rank::PeerModel;
use nearlore_protocol::codec::DecodeError;
use nearlore_protocol::{Fingerprint, ItemKey, Layout, Snapshot, Vocabulary};
use parking_lot::Mutex;

use crate::Catalog;
use crate::store::StoredSnapshot;

static SNAPSHOTS: InUse<Fingerprint, Published> = InUse(Mutex::new(Vec::new()));
/// By a catalogue's digest and a snapshot's.
static MODELS: InUse<([u8; 16], Fingerprint), PeerModel> = InUse(Mutex::new(Vec::new()));

/// A snapshot, and the bytes that it was read from.
pub(super) struct Published {
    pub fingerprint: Fingerprint,
    pub stored: StoredSnapshot,
    pub snapshot: Snapshot,
    /// The layout's keys, sorted.
    listed: Vec<ItemKey>,
    /// Keeps the model for the app's catalogue in use.
    shipped_peers: Mutex<Option<Arc<PeerModel>>>,
}

impl Published {
    fn new(fingerprint: Fingerprint, stored: StoredSnapshot, snapshot: Snapshot) -> Self {
        let mut listed = snapshot.layout.keys.clone();
        listed.sort_unstable();
        Self { fingerprint, stored, snapshot, listed, shipped_peers: Mutex::default() }
    }

    /// A snapshot that was made here.
    pub fn of(snapshot: Snapshot) -> Arc<Self> {
        let stored = StoredSnapshot(snapshot.to_bytes());
        Arc::new(Self::new(Fingerprint::of(&stored.0), stored, snapshot))
    }

    /// The snapshot with this fingerprint, if any device here holds it.
    pub fn in_use(fingerprint: Fingerprint) -> Option<Arc<Self>> {
        SNAPSHOTS.get(&fingerprint)
    }

    /// Reads a snapshot of this release.
    pub fn decode(stored: StoredSnapshot) -> Result<Arc<Self>, DecodeError> {
        let fingerprint = Fingerprint::of(&stored.0);
        if let Some(held) = Self::in_use(fingerprint) {
            return Ok(held);
        }
        let snapshot = Snapshot::from_bytes(&stored.0)?;
        Ok(SNAPSHOTS.insert(fingerprint, Self::new(fingerprint, stored, snapshot)))
    }

    /// Reads any stored snapshot. One of an earlier release does not say what its numbers mean, so
    /// it gives `None` unless it is over this `vocabulary`.
    pub fn read(
        stored: StoredSnapshot,
        vocabulary: &Vocabulary,
        layout: impl FnOnce() -> Layout,
    ) -> Result<Option<Arc<Self>>, DecodeError> {
        if !stored.is_earlier() {
            return Self::decode(stored).map(Some);
        }
        let fingerprint = Fingerprint::of(&stored.0);
        let upgraded = Snapshot::upgrade(&stored.0, vocabulary, &layout());
        Ok(upgraded.map(|snapshot| Self::new(fingerprint, stored, snapshot).into()))
    }

    /// Whether the federation knows of this item yet.
    pub fn lists(&self, item: &ItemKey) -> bool {
        self.listed.is_empty() || self.listed.binary_search(item).is_ok()
    }

    /// [`Self::peers`] for the app's own catalogue, which holds nothing of any user.
    pub fn shipped_peers(&self, catalog: &Catalog) -> Option<Arc<PeerModel>> {
        self.peers(catalog).inspect(|peers| *self.shipped_peers.lock() = Some(peers.clone()))
    }

    /// `None` if the snapshot is of another catalogue.
    pub fn peers(&self, catalog: &Catalog) -> Option<Arc<PeerModel>> {
        let key = (catalog.digest(), self.fingerprint);
        MODELS
            .get(&key)
            .or_else(|| Some(MODELS.insert(key, PeerModel::new(catalog, &self.snapshot)?)))
    }
}

/// The values that someone still holds.
struct InUse<K, V>(Mutex<Vec<(K, Weak<V>)>>);

impl<K: PartialEq, V> InUse<K, V> {
    fn get(&self, key: &K) -> Option<Arc<V>> {
        self.0.lock().iter().filter(|it| it.0 == *key).find_map(|it| it.1.upgrade())
    }

    fn insert(&self, key: K, value: V) -> Arc<V> {
        let (value, mut all) = (Arc::new(value), self.0.lock());
        all.retain(|(_, held)| held.strong_count() > 0);
        all.push((key, Arc::downgrade(&value)));
        value
    }
}
