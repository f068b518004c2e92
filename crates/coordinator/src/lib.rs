//! The servers of a nearlore federation.
//!
//! A [`Coordinator`] sums what devices share and publishes noisy snapshots. A [`Relay`], which
//! another party runs, holds the other share of each upload, so that neither can read one. Both
//! are a [`Service`]: they answer encoded requests and know nothing of sockets. A [`Server`] puts
//! one on QUIC, under an [`Identity`]. Each keeps its state at a [`Location`].

mod coordinator;
mod error;
mod files;
mod gate;
mod identity;
mod metrics;
mod noise;
mod relay;
mod release;
mod server;
mod service;
mod settings;
mod storage;
mod sums;
mod verification;

pub use coordinator::{Admin, ClearRelay, Coordinator, Overview};
pub use error::{Error, Result};
pub use files::{load_issuer, save_issuer};
pub use identity::Identity;
pub use nearlore_protocol::{Epsilon, Invitation, Issuer, Role, SecretKeys, TokenId};
pub use relay::{Relay, RelayAdmin, Upstream};
pub use release::Sum;
pub use server::{Listen, Server};
pub use service::Service;
pub use settings::Settings;
pub use storage::Location;
