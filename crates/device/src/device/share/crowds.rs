//! One reading of a snapshot for all the devices in a process that hold it. Snapshots are public,
//! so this passes nothing between users.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use nearlore_core::rank::Crowd;
use nearlore_protocol::{Fingerprint, Snapshot};

use crate::Catalog;

/// A catalogue's digest, and a snapshot's.
type Key = ([u8; 16], Fingerprint);

static IN_USE: Mutex<Vec<(Key, Weak<Crowd>)>> = Mutex::new(Vec::new());

/// `None` if the snapshot is not over this catalogue's vocabulary.
pub(in crate::device) fn crowd(catalog: &Catalog, snapshot: &Snapshot) -> Option<Arc<Crowd>> {
    let key = (catalog.digest(), Fingerprint::of(&snapshot.to_bytes()));
    let in_use = || IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    let held =
        in_use().iter().filter(|(held, _)| *held == key).find_map(|(_, crowd)| crowd.upgrade());
    held.or_else(|| {
        let crowd = Arc::new(Crowd::new(catalog, snapshot)?);
        let mut in_use = in_use();
        in_use.retain(|(_, crowd)| crowd.strong_count() > 0);
        in_use.push((key, Arc::downgrade(&crowd)));
        Some(crowd)
    })
}
