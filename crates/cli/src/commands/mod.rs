//! One module for each command, or group of commands.

pub mod call;
pub mod catalog;
pub mod chat;
mod chats;
pub mod connect;
pub mod context;
pub mod coordinator;
pub mod demo;
pub mod doctor;
pub mod encryption;
pub mod erasure;
pub mod evaluate;
pub mod events;
pub mod files;
pub mod hook;
pub mod log;
pub mod memory;
pub mod model;
pub mod recall;
pub mod recommend;
pub mod relay;
pub mod serve;
pub mod serving;
pub mod share;
pub mod simulate;
