//! The language model and the embedder of nearlore.
//!
//! The rest of nearlore knows only the two traits, [`LanguageModel`] and [`Embedder`]. With
//! `default-features = false` this crate is those traits and their plain types, for a host that
//! brings its own model or none.

mod control;
mod embedder;
mod error;
mod language;
#[cfg(feature = "engine")]
mod models;

pub use control::{Control, Interrupt};
pub use embedder::Embedder;
pub use error::{Error, Result};
pub use language::{
    Grammar, LanguageModel, Message, Prompt, Reply, Request, Role, Scope, Score, Stop,
};
#[cfg(feature = "engine")]
pub use models::{Models, Progress, Stage};
