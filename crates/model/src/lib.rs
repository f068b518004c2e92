//! The language model and the embedder of nearlore.
//!
//! The rest of nearlore knows only the two traits, [`LanguageModel`] and [`Embedder`]. With
//! `default-features = false` this crate is those traits and their plain types, for a host that
//! brings its own model or none.

mod control;
#[cfg(any(feature = "engine", feature = "openai"))]
mod draft;
mod embedder;
mod error;
mod language;

#[cfg(feature = "engine")]
mod convert;
#[cfg(feature = "engine")]
mod engine;
#[cfg(feature = "engine")]
mod gguf;
#[cfg(feature = "engine")]
mod kernels;
#[cfg(feature = "engine")]
mod models;
#[cfg(feature = "engine")]
mod network;
#[cfg(feature = "engine")]
mod pool;

pub use control::{Control, Interrupt};
pub use embedder::Embedder;
pub use error::{Error, Result};
pub use language::{
    Grammar, LanguageModel, Message, Prompt, Reply, Request, Role, Scope, Score, Stop,
};
#[cfg(feature = "engine")]
pub use {
    convert::Quantization,
    engine::{Probe, Speed},
    kernels::InstructionSet,
    models::{Kind, Manifest, Models, Progress, Stage},
};
