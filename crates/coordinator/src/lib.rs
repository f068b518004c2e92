//! The servers of a nearlore federation.
//!
//! A [`Coordinator`] tallies what devices share and publishes noisy snapshots. A [`Relay`], which
//! another party runs, shuffles sealed uploads on their way there. Both are a [`Service`]: they
//! answer encoded requests and know nothing of sockets. A [`Server`] puts one on QUIC, under an
//! [`Identity`].

mod coordinator;
mod error;
mod files;
mod gate;
mod identity;
mod intake;
mod metrics;
mod relay;
mod release;
mod server;
mod service;
mod settings;
mod store;
mod tally;

pub use coordinator::{Coordinator, Overview};
pub use error::{Error, Result};
pub use files::{load_issuer, revoke};
pub use identity::Identity;
pub use nearlore_protocol::{Epsilon, Invitation, Issuer, Role, SecretKeys, TokenId};
pub use relay::{Forwarded, Relay};
pub use server::{Listen, Server};
pub use service::Service;
pub use settings::Settings;
pub use tally::{Cell, Tallies};
