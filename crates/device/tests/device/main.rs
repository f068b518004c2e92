//! The device as an app uses it. One binary, since each takes a while to link.

mod erasure;
mod formats;
mod learning;
mod models;
mod packs;
mod ranking;
mod recording;
mod sharing;
mod support;
