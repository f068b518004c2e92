//! The server that tallies what nearlore devices share and publishes noisy snapshots
