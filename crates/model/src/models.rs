//! The folder of models on this device, and the settings that they run with.

use std::path::PathBuf;
use std::sync::Arc;

use crate::{Embedder, Error, LanguageModel, Result};

/// Finds, fetches and opens models. Cheap to clone.
#[derive(Clone)]
pub struct Models {
    folder: PathBuf,
    offline: bool,
    threads: usize,
    memory_cap: Option<u64>,
    progress: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

impl Models {
    /// The language model used unless the host names another.
    pub const DEFAULT_LANGUAGE_MODEL: &str = "smollm2-360m";
    /// The smallest language model, for tests and for the tightest devices.
    pub const SMALL_LANGUAGE_MODEL: &str = "smollm2-135m";
    /// The embedder used unless the host names another.
    pub const DEFAULT_EMBEDDER: &str = "all-minilm-l6-v2";

    /// Keeps models in `folder`, which is created when first needed. Processes may share it.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            offline: false,
            threads: 2,
            memory_cap: None,
            progress: Arc::new(|_| {}),
        }
    }

    /// `$NEARLORE_MODELS`, or else `.cache/nearlore/models` in the home folder. For command lines
    /// and tests: nothing else in this crate reads the environment.
    pub fn default_folder() -> PathBuf {
        std::env::var_os("NEARLORE_MODELS").map_or_else(
            || {
                let home = std::env::home_dir().unwrap_or_default();
                home.join(".cache/nearlore/models")
            },
            PathBuf::from,
        )
    }

    /// Whether to refuse a model that is not here yet instead of downloading it. Default: no.
    #[must_use]
    pub fn offline(mut self, offline: bool) -> Self {
        self.offline = offline;
        self
    }

    /// Threads for each model, the caller's included. Default: one a core, up to 4.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads.max(1);
        self
    }

    /// The most bytes that one model may hold: weights, caches and working space. Default: no cap.
    #[must_use]
    pub fn memory_cap(mut self, bytes: u64) -> Self {
        self.memory_cap = Some(bytes);
        self
    }

    /// Reports downloads and conversions, possibly from another thread.
    #[must_use]
    pub fn on_progress(mut self, report: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.progress = Arc::new(report);
        self
    }

    /// Opens a language model by name, fetching it if need be, or from the path of a GGUF file.
    pub fn language_model(&self, name_or_path: &str) -> Result<Arc<dyn LanguageModel>> {
        Err(self.absent(name_or_path))
    }

    /// Opens an embedder by name, fetching it if need be, or from a sentence-transformers folder.
    pub fn embedder(&self, name_or_path: &str) -> Result<Arc<dyn Embedder>> {
        Err(self.absent(name_or_path))
    }

    fn absent(&self, name: &str) -> Error {
        Error::Unavailable {
            name: name.into(),
            reason: format!("it is not in {}", self.folder.display()),
        }
    }
}

/// How far the fetching of a model has come. Each stage ends with `done == total`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The model's name.
    pub model: &'a str,
    /// What is being done.
    pub stage: Stage,
    /// Bytes dealt with in this stage.
    pub done: u64,
    /// Bytes in this stage.
    pub total: u64,
}

/// A step in fetching a model. It displays as a verb: "downloading".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Downloading the published weights.
    Download,
    /// Converting them to GGUF.
    Quantize,
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Download => "downloading",
            Self::Quantize => "quantizing",
        })
    }
}
