//! The stores, the catalogue and the models of one home folder, opened as requests need them.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use nearlore_api::{Code, Description, Result, Share};
use nearlore_device::session::Host;
use nearlore_device::task::Tracker;
use nearlore_device::{Builder, Catalog, Device, Reader, Session, Transport};
use nearlore_model::{Adapter, Models};
use nearlore_text::compose;
use parking_lot::Mutex;

use crate::changes::Changes;
use crate::key::Secret;
use crate::models::SharedModels;
use crate::{Config, Home, consent, home, link, names};

/// Past this many open stores, the least recently used one that is idle is closed.
const OPEN_STORES: usize = 64;

/// Answers requests in this process.
pub struct Service {
    pub(crate) home: Home,
    pub(crate) config: Config,
    pub(crate) models: SharedModels,
    pub(crate) changes: Arc<Changes>,
    reader: OnceLock<Result<Reader>>,
    tracker: OnceLock<Result<Option<Arc<Tracker>>>>,
    /// The home's key, once a store has needed it.
    pub(crate) secret: Mutex<Option<Secret>>,
    open: Mutex<Open>,
}

struct Open {
    /// By user, the one used last at the end.
    sessions: Vec<(String, Arc<Session>)>,
    catalog: Arc<Catalog>,
    /// The pack's time and size when it was read.
    stamp: Option<(SystemTime, u64)>,
}

/// The home folder, as the host of one user's session.
struct UserHost {
    home: Home,
    user: String,
    models: SharedModels,
    changes: Arc<Changes>,
}

impl Service {
    /// Opens nothing yet. `models` is [`Config::models`], perhaps with a report of progress.
    pub fn new(home: Home, config: Config, models: Models) -> Self {
        let open = Open { sessions: Vec::new(), catalog: Arc::new(Catalog::empty()), stamp: None };
        Self {
            models: SharedModels::new(&config, models),
            changes: Arc::new(Changes::new()),
            reader: OnceLock::new(),
            tracker: OnceLock::new(),
            secret: Mutex::default(),
            open: Mutex::new(open),
            home,
            config,
        }
    }

    /// Answers a request in JSON.
    pub(crate) fn answer(
        &self,
        user: &str,
        operation: &Description,
        request: &[u8],
    ) -> Result<String> {
        let session = self.open_session(user, !operation.reads)?;
        let reply = session.call(operation, request)?;
        names::update(&self.home, user, session.device())?;
        if let Some(is_empty) =
            operation.changes.then(|| session.device().is_empty().ok()).flatten()
        {
            consent::update_name(&self.home, user, !is_empty)?;
        }
        Ok(reply)
    }

    /// A session on one of the home's stores, for when its user's name is not known.
    pub fn session_on(&self, store: &Path) -> Result<Session> {
        Ok(Session::new(self.open_store(self.builder_with_catalog()?, store)?, ""))
    }

    pub(crate) fn builder_with_catalog(&self) -> Result<Builder> {
        let mut open = self.open.lock();
        self.refresh_catalog(&mut open)?;
        Ok(self.builder()?.catalog(open.catalog.clone()))
    }

    /// A user who has no store gets an empty memory, which is not kept.
    pub(crate) fn session(&self, user: &str) -> Result<Arc<Session>> {
        self.open_session(user, false)
    }

    fn open_session(&self, user: &str, creates: bool) -> Result<Arc<Session>> {
        let (mut open, name) = (self.open.lock(), compose(user).into_owned());
        self.refresh_catalog(&mut open)?;
        let session = match open.sessions.iter().position(|(other, _)| *other == name) {
            Some(at) => open.sessions.remove(at).1,
            None => {
                let builder = self.builder()?.catalog(open.catalog.clone());
                let (home, models) = (self.home.clone(), self.models.clone());
                let host =
                    UserHost { home, user: name.clone(), models, changes: self.changes.clone() };
                let folder = self.home.users_folder();
                if !creates && !Device::has_store(&folder, user)? {
                    return Ok(Arc::new(Session::hosted(builder.open_in_memory()?, user, host)));
                }
                let device = self.open_store(builder, &Device::store_path(&folder, user)?)?;
                Arc::new(Session::hosted(device, user, host))
            }
        };
        while open.sessions.len() >= OPEN_STORES {
            let is_idle = |(_, session): &(String, Arc<Session>)| Arc::strong_count(session) == 1;
            let Some(at) = open.sessions.iter().position(is_idle) else { break };
            open.sessions.remove(at);
        }
        open.sessions.push((name, session.clone()));
        Ok(session)
    }

    /// A device as the configuration has it, with no catalogue.
    pub(crate) fn builder(&self) -> Result<Builder> {
        let read = |path: &std::path::PathBuf| {
            let path = self.home.folder().join(path);
            let tracker = Tracker::from_bytes(
                &nearlore_files::read_within(&path, 64 << 20).map_err(home::io_error(&path))?,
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
            builder.model(self.models.language.clone()).embedder(self.models.embedder.clone())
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

    pub(crate) fn open_stores(&self) -> usize {
        self.open.lock().sessions.len()
    }

    pub(crate) fn is_open(&self, user: &str) -> bool {
        self.open.lock().sessions.iter().any(|(name, _)| *name == compose(user))
    }

    /// Stops whatever the language model is doing.
    pub(crate) fn interrupt(&self) {
        self.open.lock().sessions.iter().for_each(|(_, session)| session.device().interrupt());
    }

    /// Frees every store. They are opened again as needed.
    pub(crate) fn close(&self) {
        self.open.lock().sessions.drain(..).for_each(|(_, session)| session.device().close());
    }

    /// The pack's time and size, which change when it is replaced.
    pub(crate) fn pack_stamp(&self) -> Option<(SystemTime, u64)> {
        let file = self.home.pack_path().metadata().ok()?;
        Some((file.modified().ok()?, file.len()))
    }

    /// Follows the pack, which `catalog import` may replace at any time.
    fn refresh_catalog(&self, open: &mut Open) -> Result<()> {
        let stamp = self.pack_stamp();
        if stamp != open.stamp {
            open.catalog = Arc::new(self.home.catalog()?.unwrap_or_else(Catalog::empty));
            for (_, session) in &open.sessions {
                session.device().set_catalog(open.catalog.clone())?;
            }
            open.stamp = stamp;
        }
        Ok(())
    }
}

impl Host for UserHost {
    fn has_model(&self) -> bool {
        self.models.has_language_model()
    }

    fn has_embedder(&self) -> bool {
        self.models.has_embedder()
    }

    fn load_model(&self) -> Result<()> {
        self.models.load_language_model()
    }

    fn fetch_models(&self) -> Result<()> {
        self.models.fetch();
        self.load_model()
    }

    fn report_import(&self, share: Option<f32>) {
        self.changes.set_importing(&self.user, share);
    }

    fn consent(&self) -> Result<Option<Share>> {
        consent::read(&self.home, &self.user)
    }

    fn stores_consent(&self) -> bool {
        true
    }

    fn set_consent(&self, share: Option<Share>) -> Result<()> {
        consent::write(&self.home, &self.user, share)
    }

    fn connect(&self, address: &str, certificate: Option<&str>) -> Result<Box<dyn Transport>> {
        link::open(address, certificate)
    }
}
