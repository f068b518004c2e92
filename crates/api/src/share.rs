//! Seeing and controlling what leaves the device.

use crate::{Json, Time};

types! {
    share_types:

    /// Shows whether sharing is on, exactly what has left and would leave, and the privacy ledger.
    request ReadSharing {}

    /// The state of one user's sharing.
    reply SharingStatus {
        /// What may leave.
        mode: Sharing,
        /// Where units go: a coordinator, or its relay.
        coordinator: Option<String>,
        /// Who could see what under this consent, in plain sentences.
        visibility: Vec<String>,
        /// The tags whose items shape nothing that leaves.
        sensitive: Vec<String>,
        /// Exactly the units that the next upload would hold. Empty while there is nothing new.
        preview: Vec<SharedUnit>,
        /// Why a sync now would send nothing even with sharing on, by the coordinator's latest word.
        withheld: Option<String>,
        /// The units that have left since the last erasure, oldest first.
        sent: Vec<SharedUnit>,
        /// Every upload, oldest first.
        ledger: Vec<Upload>,
        /// The privacy loss over them all. Null if there is no formal bound.
        total_epsilon: Option<f64>,
        /// The bound on that loss, and what remains of it.
        budget: PrivacyBudget,
        /// What other devices have taught this one, once a snapshot has arrived.
        learned: Option<Learned>,
    }

    /// The bound on one user's privacy loss.
    reply PrivacyBudget {
        /// What period it covers.
        kind: BudgetKind,
        /// The bound, as a total epsilon.
        epsilon: Option<f64>,
        /// The loss within that period. Null if there is no formal bound.
        spent: Option<f64>,
        /// How many more uploads fit within the bound now, on the coordinator's latest terms.
        uploads_left: Option<u32>,
        /// When the next upload can go, if it must wait for the allowance.
        next_upload: Option<Time>,
        /// Whether the bound is the lifetime limit that an earlier release had by default. Ask the
        /// user before you set an allowance in its place.
        earlier_default: bool,
        /// All of this in plain words.
        sentence: String,
    }

    /// The snapshot in use.
    reply Learned {
        /// The newest epoch that it covers.
        epoch: u64,
        /// The same on every device that was given the same snapshot.
        fingerprint: String,
        /// How much it counts for this user, where 1 is as shipped.
        trust: f32,
        /// Each way that people go from a situation, and why.
        branches: Vec<String>,
    }

    /// A unit, or the part of one that a table counts.
    reply SharedUnit {
        /// The numbers that stand for it.
        unit: Json,
        /// What they mean.
        sentence: String,
    }

    /// An entry in the privacy ledger.
    reply Upload {
        /// The epoch that it went to.
        epoch: u64,
        /// When it left. An upload by an earlier release has the time of the upgrade.
        at: Time,
        /// Its privacy loss. Null is no formal guarantee.
        epsilon: Option<f64>,
        /// Whether the device randomised it, as it does with no relay.
        randomised: bool,
        /// How many units it held.
        units: u32,
        /// Whether it is known to be received or counted.
        acknowledged: bool,
        /// What became of it.
        outcome: UploadOutcome,
    }

    /// Turns sharing on, or with no coordinator off. Nothing leaves until a sync. While it is on,
    /// what a request for the same coordinator leaves out stays as it was.
    request Share {
        /// The host and port of the coordinator or its relay, or an https URL.
        coordinator: Option<String> = default,
        /// For a host and port, its certificate or that of the authority which signed it, in PEM.
        certificate: Option<String> = default,
        /// This device's invitation, from the app's back end.
        invitation: Option<String> = default,
        /// Share items, not only concepts. This needs an independent relay.
        items: Option<bool> = default,
        /// Declares that another party than the coordinator runs the relay.
        independent_relay: Option<bool> = default,
        /// The most total epsilon in any 52 weeks. Default: the allowance or limit that was last
        /// set, or an allowance of 16.
        allowance: Option<f64> = default,
        /// The total epsilon at which to stop contributing for good, in place of an allowance.
        limit: Option<f64> = default,
        /// Contribute with no allowance or limit, even to a coordinator that adds no noise.
        unlimited: Option<bool> = default,
        /// Tags whose items shape nothing that leaves. They replace those that were last set.
        sensitive: Option<Vec<String>> = default,
        /// Tags to hold back as well.
        add_sensitive: Vec<String> = default,
        /// Tags to hold back no longer.
        drop_sensitive: Vec<String> = default,
        /// Share the stages of this task, in place of the catalogue's units.
        task: Option<String> = default,
        /// That task's public vocabulary.
        stages: Vec<String> = default,
    }

    /// Fetches what everyone has shared, and sends this epoch's units if there is anything new. The
    /// daemon does this on a schedule.
    request Synchronize {
        /// Only fetch, and send nothing of the user's.
        download_only: bool = default,
    }

    /// What a sync did.
    reply SyncReport {
        /// The coordinator's open epoch.
        epoch: u64,
        /// The units that left.
        sent: Vec<SharedUnit>,
        /// Why none did, if none did.
        withheld: Option<String>,
        /// The epoch of the snapshot that arrived, if there was a new one.
        received_epoch: Option<u64>,
        /// The earlier epochs in which, as this sync found, the device's upload was not counted.
        not_counted: Vec<u64>,
    }

    /// What may leave the device.
    enum Sharing {
        /// Nothing.
        Off = "off",
        /// A few units between concepts. No item is named.
        Concepts = "concepts",
        /// A few recent items, in two secret shares, through an independent relay.
        Items = "items",
    }

    /// The period that a privacy budget covers.
    enum BudgetKind {
        /// Any 52 weeks.
        Yearly = "yearly",
        /// The whole life of the memory.
        Lifetime = "lifetime",
        /// There is no bound.
        Unlimited = "unlimited",
    }

    /// What became of an upload.
    enum UploadOutcome {
        /// It may or may not have arrived.
        Unconfirmed = "unconfirmed",
        /// It arrived, and is not known to be in a published sum yet.
        Received = "received",
        /// It is in its epoch's sum.
        Counted = "counted",
        /// Its epoch ended without it.
        NotCounted = "not_counted",
    }
}
