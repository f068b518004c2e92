//! A private memory of an app's user that stays on the device.
//!
//! Record what happens, call [`Device::maintain`] when there is time, and ask for recommendations:
//!
//! ```
//! use std::{sync::Arc, time::Duration};
//! use nearlore_device::{Action, Catalog, Device, Draft, Item, Request};
//!
//! let items = vec![
//!     Item::new("alien".parse()?, "Alien").with_tags(["space"]),
//!     Item::new("annie".parse()?, "Annie Hall").with_tags(["comedy"]),
//!     Item::new("moon".parse()?, "Moon").with_tags(["space"]),
//! ];
//! let catalog = Arc::new(Catalog::build(items, None)?);
//! let device = Device::builder().catalog(catalog).open_in_memory()?;
//!
//! device.record(Draft::action("alien".parse()?, Action::Finish))?;
//! device.maintain(Duration::from_secs(1))?;
//! let best = &device.recommend(&Request::top(1))?[0];
//! assert_eq!(best.title, "Moon");
//! assert_eq!(best.reason, "Because it is like “Alien”, which you finished.");
//! # Ok::<(), nearlore_device::Error>(())
//! ```

mod archive;
mod conversation;
mod device;
mod draft;
mod error;
pub mod pack;
mod planning;
mod scoring;
pub mod session;
mod store;

pub mod task {
    //! The state of a task, and an agent that learns from what worked.

    pub use nearlore_agent::practice::{
        Attempt, Decision, Environment, Level, Retrieval, Situation, TaskUnit, vocabulary,
    };
    pub use nearlore_agent::tracker::{Call, Tracker};
    pub use nearlore_agent::{
        Brief, Gap, Mention, Misfit, SchemaViolation, Status, TaskState, VariableState,
    };
    pub use nearlore_core::task::*;

    pub use crate::device::{Observed, Outcome, Stepped};
}

pub use archive::{Archive, write_time};
pub use conversation::Conversation;
pub use device::{
    Builder, Context, Device, Erasure, ErasureReport, Heard, Inquiry, IntegrityReport, Linking,
    Maintenance, Merged, Profile, Recalled, Recollection, Recorded, Recovery, Reranked,
};
pub use device::{Consent, Knowledge, Outlook, Sharing, Synced};
pub use draft::{Draft, now};
pub use error::{Error, Result, Warning};
pub use nearlore_api as api;
pub use nearlore_core::catalog::{
    Attributes, Catalog, Comparison, Filter, FilterError, Item, Value,
};
pub use nearlore_core::converse::{Aim, Answer, Move, Prompt, Turn};
pub use nearlore_core::explain::{BeliefExplanation, ItemExplanation, TracedCause};
pub use nearlore_core::lifecycle::erasure::BeliefChange;
pub use nearlore_core::lifecycle::{LogEntry, Operation, Operations, Why};
pub use nearlore_core::privacy::{Budget, SkipReason};
pub use nearlore_core::profile::Fault;
pub use nearlore_core::rank::{Cause, CauseKind, CitedItem, Reaction, Recommendation, Request};
pub use nearlore_core::{
    Action, Basis, Belief, BeliefId, Claim, Content, Correction, Ending, Event, EventId, Holder,
    InvalidInput, ItemId, Project, Rating, ReadStatus, Retention, Source, Subject, TaskId,
    Timestamp,
};
pub use nearlore_model as model;
pub use nearlore_protocol::{
    Epoch, Epsilon, Fingerprint, Invitation, Loss, Refusal, Share, Transport, TransportError, Unit,
    Vocabulary,
};
#[cfg(feature = "quic")]
pub use nearlore_quic::QuicTransport;
pub use nearlore_speech::reader::{Fact, Flaw, Rejection};
pub use nearlore_speech::{Interpretation, Reader, Requirement, Understood, Wording};
pub use planning::Planning;
pub use session::Session;
#[doc(hidden)]
pub use store::{Disk, read_stored};
pub use store::{Key, LedgerEntry, SentShare, UploadOutcome};
