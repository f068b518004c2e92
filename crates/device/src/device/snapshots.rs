//! One reading of a snapshot for all the devices in a process that hold it. Snapshots are public,
//! so this passes nothing between users.

use std::sync::{Arc, Weak};

use nearlore_core::rank::PeerModel;
use nearlore_protocol::{Fingerprint, Snapshot};
use parking_lot::Mutex;

use crate::Catalog;

/// A catalogue's digest, and a snapshot's.
type Key = ([u8; 16], Fingerprint);

static IN_USE: Mutex<Vec<(Key, Weak<PeerModel>)>> = Mutex::new(Vec::new());

/// `None` if the snapshot is not over this catalogue's vocabulary.
pub(super) fn read(catalog: &Catalog, snapshot: &Snapshot) -> Option<Arc<PeerModel>> {
    let key = (catalog.digest(), Fingerprint::of(&snapshot.to_bytes()));
    let held = IN_USE.lock().iter().filter(|it| it.0 == key).find_map(|it| it.1.upgrade());
    held.or_else(|| {
        let model = Arc::new(PeerModel::new(catalog, snapshot)?);
        let mut in_use = IN_USE.lock();
        in_use.retain(|(_, model)| model.strong_count() > 0);
        in_use.push((key, Arc::downgrade(&model)));
        Some(model)
    })
}
