//! The options that every command takes, and the things that they open.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use nearlore_device::{Builder, Catalog, Device, pack};
use nearlore_model::{Embedder, LanguageModel, Models};

use crate::{output, progress};

/// How long to wait for another process to let go of a user's store.
const BUSY_WAIT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Context {
    /// The folder for the catalogue and the users' stores [default: the platform's data folder]
    #[arg(long, global = true, env = "NEARLORE_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    /// Whose memory to use
    #[arg(long, global = true, default_value = "default", value_name = "NAME")]
    pub user: String,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// The language model: a name, a GGUF file, or `none` for no models at all [default: smollm2-360m]
    #[arg(long, global = true, value_name = "NAME|FILE|none")]
    model: Option<String>,
    /// The embedder: a name, or a sentence-transformers folder
    #[arg(long, global = true, default_value = Models::DEFAULT_EMBEDDER, value_name = "NAME|DIR")]
    embedder: String,
    /// Threads for the models [default: one a core, up to 4]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
    /// Refuse a model that needs more memory than this
    #[arg(long, global = true, value_name = "MB")]
    memory_cap: Option<u64>,
    /// Never download a model
    #[arg(long, global = true)]
    offline: bool,
}

impl Context {
    pub fn home(&self) -> Result<PathBuf> {
        let usual =
            || Some(directories::ProjectDirs::from("", "", "nearlore")?.data_dir().to_owned());
        self.home
            .clone()
            .or_else(usual)
            .context("this account has no home folder; name one with --home")
    }

    pub fn pack_path(&self) -> Result<PathBuf> {
        Ok(self.home()?.join("catalog.pack"))
    }

    /// The catalogue, for commands that cannot do without one.
    pub fn catalog(&self) -> Result<Arc<Catalog>> {
        self.catalog_if_any()?
            .context("there is no catalogue yet; build one with `nearlore catalog import FILE`")
    }

    /// The user's device, with no model and with sharing off.
    pub fn device(&self) -> Result<Device> {
        self.open(Device::builder())
    }

    /// The user's device, with this home's catalogue.
    pub fn open(&self, mut builder: Builder) -> Result<Device> {
        if let Some(catalog) = self.catalog_if_any()? {
            builder = builder.catalog(catalog);
        }
        let (folder, started) = (self.home()?.join("users"), Instant::now());
        loop {
            match builder.clone().open(&folder, &self.user) {
                Err(nearlore_device::Error::Busy) if started.elapsed() < BUSY_WAIT => {
                    std::thread::sleep(Duration::from_millis(20))
                }
                opened => return Ok(opened?),
            }
        }
    }

    pub fn models(&self) -> Models {
        let mut models = Models::new(Models::default_folder())
            .offline(self.offline)
            .on_progress(progress::for_models());
        if let Some(threads) = self.threads {
            models = models.threads(threads);
        }
        if let Some(megabytes) = self.memory_cap {
            models = models.memory_cap(megabytes.saturating_mul(1_000_000));
        }
        models
    }

    /// `builder` with the language model. Everything works without one, so only a model that was
    /// asked for by name is worth failing for.
    pub fn with_model(&self, builder: Builder) -> Result<Builder> {
        let model: Option<Arc<dyn LanguageModel>> = match self.model.as_deref() {
            Some("none") => None,
            Some(name) => Some(self.models().language_model(name)?),
            None => {
                let model = self.models().language_model(Models::DEFAULT_LANGUAGE_MODEL);
                model
                    .inspect_err(|error| {
                        output::note(format!("warning: going on without a language model: {error}"))
                    })
                    .ok()
            }
        };
        Ok(model.into_iter().fold(builder, Builder::model))
    }

    pub fn embedder(&self) -> Result<Option<Arc<dyn Embedder>>> {
        if self.model.as_deref() == Some("none") {
            return Ok(None);
        }
        let embedder = self.models().embedder(&self.embedder);
        Ok(Some(embedder.map_err(|error| {
            anyhow::anyhow!("{error}; or use --model none to match by words and tags alone")
        })?))
    }

    fn catalog_if_any(&self) -> Result<Option<Arc<Catalog>>> {
        Ok(pack::load(self.pack_path()?).map_err(with_pack_remedy)?.map(Arc::new))
    }
}

/// Adds the way out of a damaged pack, which the library cannot know.
pub fn with_pack_remedy(error: nearlore_device::Error) -> anyhow::Error {
    match error {
        nearlore_device::Error::BadPack { .. } => anyhow::anyhow!(
            "{error}; move it away and run `nearlore catalog import FILE` again, which loses no events"
        ),
        other => other.into(),
    }
}
