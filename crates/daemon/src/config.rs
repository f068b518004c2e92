//! The configuration file.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use nearlore_api::{Budget as Span, Code, Result};
use nearlore_device::{Planning, Retention};
use nearlore_model::Models;
use serde::Deserialize;

use crate::{Home, home};

/// The settings of a home folder. `docs/daemon.md` describes each.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The language model: a name, a GGUF file, or `none` for no models at all.
    pub model: Option<String>,
    /// The embedder: a name, or a sentence-transformers folder.
    pub embedder: Option<String>,
    /// How the model reads: an adapter's file, `prompt` or `none`.
    pub(crate) reader: Option<PathBuf>,
    /// Raised to have stored words read again.
    pub(crate) reader_revision: u32,
    /// Threads for the models.
    pub threads: Option<usize>,
    /// A model that needs more memory than this is refused.
    pub memory_cap_mb: Option<u64>,
    /// Never download a model.
    pub offline: bool,
    /// Where the daemon listens.
    pub listen: Option<SocketAddr>,
    /// Serve the routes of MemoryArena's harness, which take no token.
    pub memory_arena: bool,
    /// The file of the heads that read a task's variables from words.
    pub(crate) tracker: Option<PathBuf>,
    pub(crate) allowed_hosts: Vec<String>,
    planner: Planner,
    keep_events: Option<usize>,
    keep_for: Option<Span>,
    maintain_after: Option<Span>,
    unload_after: Option<Span>,
    sync_every: Option<Span>,
    pub(crate) endpoint: Option<Endpoint>,
}

/// A language model behind the OpenAI API, in place of the built-in one.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Endpoint {
    pub url: String,
    pub model: String,
    pub api_key: Option<String>,
    /// Consent to send the history to an address that is not loopback.
    #[serde(default)]
    pub allow_remote: bool,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Planner {
    #[default]
    Rules,
    Model,
    Every(NonZeroUsize),
}

impl Config {
    /// The home's configuration, or the defaults if it has no file.
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.config_path();
        let Some(text) = home::read(path)? else { return Ok(Self::default()) };
        let problem = |line: usize, problem: &str| {
            Code::Setup.because(format!("{}, line {line}: {problem}", path.display()))
        };
        let config: Self = toml::from_str(&text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            problem(1 + before.iter().filter(|&&byte| byte == b'\n').count(), error.message())
        })?;
        if config.keep_events.is_some() && config.keep_for.is_some() {
            return Err(Code::Setup
                .because(format!("{}: set keep_events or keep_for, not both", path.display())));
        }
        Ok(config)
    }

    /// Whether any model is to be used.
    pub fn uses_models(&self) -> bool {
        self.model.as_deref() != Some("none")
    }

    /// The language model's name or file.
    pub fn model_name(&self) -> &str {
        let built_in = self.model.as_deref().unwrap_or(Models::DEFAULT_LANGUAGE_MODEL);
        self.endpoint.as_ref().map_or(built_in, |endpoint| &endpoint.model)
    }

    /// Where the language model is served, if it is not the built-in one.
    pub fn endpoint_url(&self) -> Option<&str> {
        self.endpoint.as_ref().map(|endpoint| endpoint.url.as_str())
    }

    /// The embedder's name or folder.
    pub fn embedder_name(&self) -> &str {
        self.embedder.as_deref().unwrap_or(Models::DEFAULT_EMBEDDER)
    }

    /// The usual folder of models, under these settings.
    pub fn models(&self) -> Models {
        let models = Models::new(Models::default_folder()).offline(self.offline);
        let models = self.threads.into_iter().fold(models, Models::threads);
        self.memory_cap_mb
            .map(|megabytes| megabytes.saturating_mul(1_000_000))
            .into_iter()
            .fold(models, Models::memory_cap)
    }

    pub(crate) fn planning(&self) -> Planning {
        match self.planner {
            Planner::Rules => Planning::Rules,
            Planner::Model => Planning::Model,
            Planner::Every(events) => Planning::Interval(events),
        }
    }

    pub(crate) fn retention(&self) -> Retention {
        let by_age = self.keep_for.map(|age| Retention::Within(age.0));
        self.keep_events.map(Retention::Newest).or(by_age).unwrap_or_default()
    }

    pub(crate) fn maintain_after(&self) -> Duration {
        self.maintain_after.map_or(Duration::from_secs(2), |span| span.0)
    }

    pub(crate) fn unload_after(&self) -> Duration {
        self.unload_after.map_or(Duration::from_secs(300), |span| span.0)
    }

    pub(crate) fn sync_every(&self) -> Duration {
        self.sync_every
            .map_or(Duration::from_secs(6 * 3600), |span| span.0)
            .max(Duration::from_secs(1))
    }
}
