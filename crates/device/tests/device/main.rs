//! The device as an app uses it. One binary, since each takes a while to link.

mod controls;
mod conversing;
mod erasure;
mod formats;
mod learning;
#[cfg(feature = "quic")]
mod links;
mod merging;
mod models;
mod packs;
mod ranking;
mod recalling;
mod recording;
mod sharing;
mod support;
mod telling;
