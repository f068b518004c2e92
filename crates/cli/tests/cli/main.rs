//! The `nearlore` binary as a person at a terminal uses it.

mod assistants;
mod chat;
mod chats;
mod connect;
mod daemon;
mod downloads;
mod durability;
mod encryption;
mod erasure;
mod evaluation;
mod everyday;
mod federation;
mod histories;
mod hub;
mod interfaces;
mod limits;
mod linking;
mod memory;
mod operating;
mod postgres;
mod present;
mod requests;
mod safeguards;
mod stores;
mod support;
mod tasks;
