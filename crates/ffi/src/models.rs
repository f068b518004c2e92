//! The models that a device can be opened with: the built-in ones, or the host's.

use std::sync::Arc;

use nearlore_device::{model, task};

use crate::host::Hosted;
use crate::{HostEmbedder, HostModel, NearloreError, Result};

/// A language model. One can serve any number of devices.
#[derive(uniffi::Object)]
pub struct LanguageModel(pub(crate) Arc<dyn model::LanguageModel>);

/// An embedder. One can serve any number of devices.
#[derive(uniffi::Object)]
pub struct Embedder(pub(crate) Arc<dyn model::Embedder>);

/// The heads that read a task's variables from words.
#[derive(uniffi::Object)]
pub struct Tracker(pub(crate) Arc<task::Tracker>);

#[uniffi::export]
impl LanguageModel {
    /// The host's own model, under the name to show a person.
    #[uniffi::constructor]
    pub fn hosted(name: String, host: Arc<dyn HostModel>) -> Self {
        Self(Arc::new(Hosted { name, dimensions: 0, host }))
    }
}

#[uniffi::export]
impl Embedder {
    /// The host's own embedder. `id` must change whenever its vectors would.
    #[uniffi::constructor]
    pub fn hosted(id: String, dimensions: u32, host: Arc<dyn HostEmbedder>) -> Self {
        Self(Arc::new(Hosted { name: id, dimensions: dimensions as usize, host }))
    }
}

#[uniffi::export]
impl Tracker {
    /// Reads a tracker's file.
    #[uniffi::constructor]
    pub fn new(contents: Vec<u8>) -> Result<Self> {
        let tracker = task::Tracker::from_bytes(&contents);
        Ok(Self(tracker.map_err(|error| NearloreError::BadFile(error.to_string()))?.into()))
    }
}

/// Runs models in this process. It reads nothing from the environment.
#[cfg(feature = "engine")]
#[derive(uniffi::Object)]
pub struct Engine(model::Models);

#[cfg(feature = "engine")]
#[uniffi::export]
impl Engine {
    /// Keeps models in `folder`, runs them on this many threads, and refuses one that needs more
    /// memory than the cap. It uses the network only if `download` is set, in a build with `hub`.
    #[uniffi::constructor(default(download = false, progress = None))]
    pub fn new(
        folder: String,
        threads: u32,
        memory_cap_mb: u32,
        download: bool,
        progress: Option<Arc<dyn crate::ProgressListener>>,
    ) -> Self {
        let models = model::Models::new(folder).offline(!download).threads(threads as usize);
        let report = crate::host::reporter(progress);
        let models = models
            .on_progress(move |progress| report(progress.done as usize, progress.total as usize));
        Self(models.memory_cap(u64::from(memory_cap_mb) * 1_000_000))
    }

    /// A language model, by its name or the path of its GGUF file.
    pub fn language_model(&self, model: String) -> Result<LanguageModel> {
        Ok(LanguageModel(self.0.language_model(&model)?))
    }

    /// An embedder, by its name or the path of its folder.
    pub fn embedder(&self, model: String) -> Result<Embedder> {
        Ok(Embedder(self.0.embedder(&model)?))
    }
}
