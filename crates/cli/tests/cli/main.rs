//! The `nearlore` binary as a person at a terminal uses it.

mod everyday;
mod federation;
mod support;
