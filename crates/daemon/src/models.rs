//! Models that are fetched and loaded only once something needs them.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use nearlore_api::{self as api, Code};
use nearlore_model::{
    Adapter, Control, Embedder, Endpoint, Error, LanguageModel, Models, Prompt, Reply, Request,
    Result, Scope, Score,
};
use parking_lot::Mutex;

use crate::Config;

/// A model that failed to load is not tried again for this long.
const RETRY_AFTER: Duration = Duration::from_secs(60);

/// The models that the configuration names. All users share them.
#[derive(Clone)]
pub(crate) struct SharedModels {
    config: Config,
    models: Arc<Models>,
    pub language: Arc<Lazy<dyn LanguageModel>>,
    pub embedder: Arc<Lazy<dyn Embedder>>,
}

pub(crate) struct Lazy<M: ?Sized> {
    name: String,
    load: Box<dyn Fn() -> Result<Arc<M>> + Send + Sync>,
    loaded: OnceLock<Arc<M>>,
    /// Held while loading, so that two callers do not both download.
    failure: Mutex<Option<(Instant, String)>>,
    /// If set, it is used only once these say that it is on the disk. Maintenance fetches it.
    disk: OnceLock<Arc<Models>>,
}

impl SharedModels {
    pub fn new(config: &Config, models: Models) -> Self {
        let models = Arc::new(models);
        Self {
            language: Arc::new(language_model(config, models.clone())),
            embedder: Arc::new(embedder(config, models.clone())),
            models,
            config: config.clone(),
        }
    }

    /// From now on no request waits for a download, which outlasts a host's patience. It does
    /// without the model, and says so.
    pub fn leave_downloads_to_maintenance(&self) {
        if !self.config.offline {
            self.embedder.disk.get_or_init(|| self.models.clone());
            if self.config.endpoint.is_none() {
                self.language.disk.get_or_init(|| self.models.clone());
            }
        }
    }

    /// Whether the language model can be had without a download.
    pub fn has_language_model(&self) -> bool {
        let is_here = || self.models.is_here(self.config.model_name());
        let is_loaded = self.language.loaded.get().is_some();
        self.config.uses_models() && (is_loaded || self.config.endpoint.is_some() || is_here())
    }

    /// The same for the embedder.
    pub fn has_embedder(&self) -> bool {
        self.embedder.loaded.get().is_some() || self.models.is_here(self.config.embedder_name())
    }

    /// Everything works without a language model, so only one that was asked for by name is worth
    /// failing for.
    pub fn load_language_model(&self) -> api::Result<()> {
        match self.config.uses_models().then(|| self.language.get()) {
            Some(Err(why)) if self.config.model.is_some() => Err(Code::Setup.because(why)),
            _ => Ok(()),
        }
    }

    /// Downloads and loads both models. A failure shows when one is first used.
    pub fn fetch(&self) {
        self.load_embedder();
        let _ = self.config.uses_models().then(|| self.language.fetch());
    }

    /// Loads the embedder ahead of need. A failure shows when it is first used.
    pub fn load_embedder(&self) {
        let _ = self.config.uses_models().then(|| self.embedder.fetch());
    }
}

fn language_model(config: &Config, models: Arc<Models>) -> Lazy<dyn LanguageModel> {
    let (name, endpoint) = (config.model_name().to_owned(), config.endpoint.clone());
    Lazy::new(config.model_name(), move || {
        let Some(endpoint) = &endpoint else { return models.language_model(&name) };
        let connect = if endpoint.allow_remote { Endpoint::remote } else { Endpoint::local };
        let model = connect(&endpoint.url, &endpoint.model)?;
        Ok(Arc::new(endpoint.api_key.iter().fold(model, Endpoint::api_key)))
    })
}

fn embedder(config: &Config, models: Arc<Models>) -> Lazy<dyn Embedder> {
    let name = config.embedder_name().to_owned();
    Lazy::new(config.embedder_name(), move || models.embedder(&name))
}

impl<M: ?Sized> Lazy<M> {
    fn new(name: &str, load: impl Fn() -> Result<Arc<M>> + Send + Sync + 'static) -> Self {
        Self {
            name: name.to_owned(),
            load: Box::new(load),
            loaded: OnceLock::new(),
            failure: Mutex::default(),
            disk: OnceLock::new(),
        }
    }

    /// The model, or why it cannot be had.
    pub fn get(&self) -> Result<&M, String> {
        let disk = self.disk.get().filter(|_| self.loaded.get().is_none());
        if disk.is_some_and(|disk| !disk.is_here(&self.name)) {
            let failure =
                self.failure.try_lock().and_then(|failure| Some(failure.as_ref()?.1.clone()));
            return Err(
                failure.unwrap_or_else(|| format!("{} has not been downloaded yet", self.name))
            );
        }
        self.fetch()
    }

    /// The same, even if that takes a download.
    fn fetch(&self) -> Result<&M, String> {
        if let Some(model) = self.loaded.get() {
            return Ok(model);
        }
        let mut failure = self.failure.lock();
        if let Some((_, why)) = failure.as_ref().filter(|(at, _)| at.elapsed() < RETRY_AFTER) {
            return Err(why.clone());
        }
        match self.loaded.get().map_or_else(&self.load, |model| Ok(model.clone())) {
            Ok(model) => Ok(self.loaded.get_or_init(|| model)),
            Err(error) => Err(failure.insert((Instant::now(), error.to_string())).1.clone()),
        }
    }
}

impl LanguageModel for Lazy<dyn LanguageModel> {
    fn name(&self) -> &str {
        &self.name
    }

    fn generate(&self, request: &Request, control: &Control) -> Result<Reply> {
        self.get().map_err(Error::Failed)?.generate(request, control)
    }

    fn generate_batch(&self, requests: &[Request], control: &Control) -> Result<Vec<Reply>> {
        self.get().map_err(Error::Failed)?.generate_batch(requests, control)
    }

    fn score(&self, prompt: &Prompt, answers: &[&str], control: &Control) -> Result<Vec<Score>> {
        self.get().map_err(Error::Failed)?.score(prompt, answers, control)
    }

    fn hidden_state(&self, prompt: &Prompt, control: &Control) -> Result<Vec<f32>> {
        self.get().map_err(Error::Failed)?.hidden_state(prompt, control)
    }

    fn reader_adapter(&self) -> Option<Adapter> {
        self.get().ok()?.reader_adapter()
    }

    fn forget(&self, scope: &Scope) {
        self.loaded.get().inspect(|model| model.forget(scope));
    }

    fn unload(&self) {
        self.loaded.get().inspect(|model| model.unload());
    }
}

impl Embedder for Lazy<dyn Embedder> {
    fn id(&self) -> &str {
        self.get().map_or(&self.name, Embedder::id)
    }

    fn dimensions(&self) -> usize {
        self.get().map_or(0, Embedder::dimensions)
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.get().map_err(Error::Failed)?.embed(texts)
    }
}
