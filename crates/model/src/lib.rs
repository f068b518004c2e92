//! The language model and the embedder of nearlore.
//!
//! The rest of nearlore knows only the two traits, [`LanguageModel`] and [`Embedder`]. With
//! `default-features = false` this crate is those traits and their plain types, for a host that
//! brings its own model or none.
//!
//! ```no_run
//! # #[cfg(feature = "engine")] {
//! use std::time::Duration;
//!
//! use nearlore_model::{Control, Models, Prompt, Scope};
//!
//! let model = Models::new("models").language_model(Models::DEFAULT_LANGUAGE_MODEL)?;
//! let prompt = Prompt::new(Scope::new("ann"))
//!     .user("Is Alien a horror film or a comedy?")
//!     .answer_start("Alien is a");
//! let control = Control::default().within(Duration::from_secs(5));
//! let scores = model.score(&prompt, &[" horror film", " comedy"], &control)?;
//! assert!(scores[0].log_probability > scores[1].log_probability);
//! # }
//! # Ok::<(), nearlore_model::Error>(())
//! ```
//!
//! | feature | adds | default |
//! | --- | --- | --- |
//! | `engine` | `Models`, which runs GGUF files in this process | yes |
//! | `hub` | downloading models by name | yes |
//! | `openai` | `Endpoint`, a model behind the OpenAI API | yes |

mod adapter;
pub mod conformance;
mod control;
#[cfg(any(feature = "engine", feature = "openai"))]
mod draft;
mod embedder;
mod error;
mod gguf_header;
mod language;

#[cfg(feature = "engine")]
mod checksum;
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
#[cfg(feature = "openai")]
mod openai;
#[cfg(feature = "engine")]
mod pool;
#[cfg(any(feature = "hub", feature = "openai"))]
mod tls;

pub use adapter::Adapter;
pub use control::{Control, Interrupt};
pub use embedder::Embedder;
pub use error::{Error, Result};
pub use language::{
    Grammar, LanguageModel, Message, Prompt, Reply, Request, Role, Scope, Score, Stop,
};
#[cfg(feature = "openai")]
pub use openai::Endpoint;
#[cfg(any(feature = "hub", feature = "openai"))]
#[doc(hidden)]
pub use tls::tls_config;
#[cfg(feature = "engine")]
pub use {
    convert::Quantization,
    engine::{Probe, Speed},
    kernels::InstructionSet,
    models::{Kind, Manifest, Models, Progress, Stage},
};
