//! One module for each command, or group of commands.

pub mod catalog;
pub mod coordinator;
pub mod demo;
pub mod events;
pub mod memory;
pub mod model;
pub mod recommend;
pub mod share;
pub mod simulate;
