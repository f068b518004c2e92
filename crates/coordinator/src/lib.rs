//! The server that tallies what nearlore devices share and publishes noisy snapshots.
//!
//! A [`Coordinator`] answers encoded requests and knows nothing of sockets. A [`Server`] puts one
//! on QUIC, under an [`Identity`].

mod coordinator;
mod error;
mod identity;
mod release;
mod server;
mod store;

pub use coordinator::{Coordinator, Overview, Tallies};
pub use error::{Error, Result};
pub use identity::Identity;
pub use nearlore_protocol::Epsilon;
pub use server::Server;
