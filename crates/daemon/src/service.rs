//! The stores, the catalogue and the models of one home folder, opened as requests need them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use nearlore_device::task::Tracker;
use nearlore_device::{Builder, Catalog, Device, Reader, compose, pack};
use nearlore_model::{Adapter, Embedder, LanguageModel, Models};

use crate::api::Route;
use crate::attempts::Attempts;
use crate::models::{self, Lazy};
use crate::{Code, Config, Error, Home, Result};

/// Past this many open stores, those that no request is using are closed.
const OPEN_STORES: usize = 64;

/// Answers requests in this process.
pub struct Service {
    pub(crate) home: Home,
    pub(crate) config: Config,
    model: Arc<Lazy<dyn LanguageModel>>,
    embedder: Arc<Lazy<dyn Embedder>>,
    reader: OnceLock<Result<Reader>>,
    tracker: OnceLock<Result<Option<Arc<Tracker>>>>,
    pub(crate) attempts: Attempts,
    open: Mutex<Open>,
}

struct Open {
    devices: HashMap<String, Arc<Device>>,
    catalog: Arc<Catalog>,
    /// The pack's time and size when it was read.
    stamp: Option<(SystemTime, u64)>,
}

/// One request's view of the service.
pub struct Session<'a> {
    pub(crate) service: &'a Service,
    pub(crate) user: &'a str,
    pub(crate) device: Arc<Device>,
}

impl Service {
    /// Opens nothing yet. `models` is [`Config::models`], perhaps with a report of progress.
    pub fn new(home: Home, config: Config, models: Models) -> Self {
        let models = Arc::new(models);
        let open =
            Open { devices: HashMap::new(), catalog: Arc::new(Catalog::empty()), stamp: None };
        Self {
            model: Arc::new(models::language_model(&config, models.clone())),
            embedder: Arc::new(models::embedder(&config, models)),
            reader: OnceLock::new(),
            tracker: OnceLock::new(),
            attempts: Attempts::default(),
            open: Mutex::new(open),
            home,
            config,
        }
    }

    /// Answers a request to `route` in JSON.
    pub(crate) fn answer(&self, user: &str, route: &Route, request: &[u8]) -> Result<String> {
        (route.answer)(self, user, request)
    }

    pub(crate) fn session<'a>(&'a self, user: &'a str) -> Result<Session<'a>> {
        let (mut open, name) = (self.open(), compose(user));
        self.refresh_catalog(&mut open)?;
        if !open.devices.contains_key(&*name) {
            if open.devices.len() >= OPEN_STORES {
                open.devices.retain(|_, device| Arc::strong_count(device) > 1);
            }
            let builder = self.builder()?.catalog(open.catalog.clone());
            let device = builder.open(self.home.folder().join("users"), user)?;
            open.devices.insert(name.to_string(), Arc::new(device));
        }
        Ok(Session { service: self, user, device: open.devices[&*name].clone() })
    }

    /// A device as the configuration has it, with no catalogue.
    pub(crate) fn builder(&self) -> Result<Builder> {
        let read = |path: &std::path::PathBuf| {
            let path = self.home.folder().join(path);
            let tracker = Tracker::from_bytes(
                &nearlore_device::read_within(&path, 64 << 20).map_err(Error::io(&path))?,
            );
            tracker.map(Arc::new).map_err(|error| {
                Code::Setup.because(format!("cannot use {}: {error}", path.display()))
            })
        };
        let tracker = self
            .tracker
            .get_or_init(|| self.config.tracker.as_ref().map(read).transpose())
            .clone()?;
        let builder =
            Device::builder().planning(self.config.planning()).retention(self.config.retention());
        let builder = builder.reader(self.reader.get_or_init(|| self.open_reader()).clone()?);
        let builder = tracker.into_iter().fold(builder, Builder::tracker);
        Ok(if self.config.uses_models() {
            builder.model(self.model.clone()).embedder(self.embedder.clone())
        } else {
            builder
        })
    }

    fn open_reader(&self) -> Result<Reader> {
        let reader = match &self.config.reader {
            None => Reader::default(),
            Some(name) if name.as_os_str() == "prompt" => Reader::prompted(),
            Some(name) if name.as_os_str() == "none" => Reader::off(),
            Some(file) => {
                Reader::adapter(Adapter::open(self.home.folder().join(file)).map_err(|error| {
                    Code::Setup.because(format!("cannot use the reader: {error}"))
                })?)
            }
        };
        Ok(reader.revised(self.config.reader_revision))
    }

    /// Whether the language model can be had without a download.
    pub(crate) fn has_model(&self) -> bool {
        let is_here = || self.config.models().offline(true).pull(self.config.model_name()).is_ok();
        self.config.uses_models() && (self.config.endpoint.is_some() || is_here())
    }

    /// Fetches and loads the language model, so that this does not eat a budget. Everything works
    /// without one, so only a model that was asked for by name is worth failing for.
    pub(crate) fn load_model(&self) -> Result<()> {
        if !self.config.uses_models() {
            return Ok(());
        }
        match self.model.get() {
            Err(why) if self.config.model.is_some() => Err(Code::Setup.because(why)),
            _ => Ok(()),
        }
    }

    /// Loads the embedder ahead of need. A failure shows when it is first used.
    pub(crate) fn load_embedder(&self) {
        let _ = self.config.uses_models().then(|| self.embedder.get());
    }

    pub(crate) fn unload_model(&self) {
        self.model.unload();
    }

    pub(crate) fn open_stores(&self) -> usize {
        self.open().devices.len()
    }

    /// Stops whatever the language model is doing.
    pub(crate) fn interrupt(&self) {
        self.open().devices.values().for_each(|device| device.interrupt());
    }

    /// Frees every store. They are opened again as needed.
    pub(crate) fn close(&self) {
        self.open().devices.drain().for_each(|(_, device)| device.close());
    }

    /// Follows the pack, which `catalog import` may replace at any time.
    fn refresh_catalog(&self, open: &mut Open) -> Result<()> {
        let path = self.home.pack_path();
        let stamp = path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        if stamp != open.stamp {
            open.catalog = Arc::new(pack::load(path)?.unwrap_or_else(Catalog::empty));
            open.devices
                .values()
                .try_for_each(|device| device.set_catalog(open.catalog.clone()))?;
            open.stamp = stamp;
        }
        Ok(())
    }

    fn open(&self) -> MutexGuard<'_, Open> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
