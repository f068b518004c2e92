//! The `nearlore` binary as a person at a terminal uses it.

mod chat;
mod daemon;
mod everyday;
mod federation;
mod histories;
mod memory;
mod support;
