use std::path::{Path, PathBuf};
use std::sync::Arc;

use nearlore_agent::tracker::Tracker;
use nearlore_core::InvalidInput;
use nearlore_model::{Embedder, LanguageModel, Scope};
use nearlore_speech::Interpreter;
use nearlore_text::compose;
use parking_lot::{Mutex, RwLock};

use super::{Consent, Device, State};
use crate::draft::random;
use crate::store::{Disk, Key, Store, StoreFile};
use crate::{Catalog, Error, Planning, Reader, Result, Retention};

/// What a [`Device`] is opened with.
#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    catalog: Option<Arc<Catalog>>,
    model: Option<Arc<dyn LanguageModel>>,
    embedder: Option<Arc<dyn Embedder>>,
    reader: Reader,
    planning: Planning,
    retention: Retention,
    consent: Consent,
    tracker: Option<Arc<Tracker>>,
    key: Option<Key>,
    disk: Option<Disk>,
}

impl Builder {
    /// The app's items. One catalogue can serve any number of devices. Default: no items.
    pub fn catalog(self, catalog: Arc<Catalog>) -> Self {
        Self { catalog: Some(catalog), ..self }
    }

    /// The language model that maintenance may use. Default: none, and rules do its work.
    pub fn model(self, model: Arc<dyn LanguageModel>) -> Self {
        Self { model: Some(model), ..self }
    }

    /// How the model reads what the user says. Default: with the adapter that ships for it, and not
    /// at all if none does.
    pub fn reader(self, reader: Reader) -> Self {
        Self { reader, ..self }
    }

    /// The embedder that matches what is said, asked for and recalled; best the catalogue's own.
    /// Default: none, and only words are matched.
    pub fn embedder(self, embedder: Arc<dyn Embedder>) -> Self {
        Self { embedder: Some(embedder), ..self }
    }

    /// Who plans maintenance. Default: [`Planning::Rules`].
    pub fn planning(self, planning: Planning) -> Self {
        Self { planning, ..self }
    }

    /// Which events maintenance keeps. Default: [`Retention::Forever`].
    pub fn retention(self, retention: Retention) -> Self {
        Self { retention, ..self }
    }

    /// What [`Device::sync`] may send, and where. Default: nothing.
    pub fn sharing(self, consent: impl Into<Consent>) -> Self {
        Self { consent: consent.into(), ..self }
    }

    /// The heads that read a task's variables from its words. Default: none, and the host gives
    /// the readings.
    pub fn tracker(self, tracker: Arc<Tracker>) -> Self {
        Self { tracker: Some(tracker), ..self }
    }

    /// Encrypts a new store with this key, or opens one that has it. Default: no encryption.
    pub fn key(self, key: Key) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Puts something between the store and its file, to inject faults. No part of the API.
    #[doc(hidden)]
    pub fn disk(self, disk: Disk) -> Self {
        Self { disk: Some(disk), ..self }
    }

    /// Opens `user`'s store in `folder`, creating both if need be.
    ///
    /// A name is any text of 1 to 256 bytes, and case matters. Each user has a file of their own,
    /// which one device at a time can hold.
    ///
    /// A store that is found damaged, now or by a later call, is set aside, and what is readable
    /// goes into a new one. That call fails with [`Error::Damaged`], and the next one works. On a
    /// disk that refuses writes, an existing store opens, and only the calls that write fail.
    pub fn open(self, folder: impl AsRef<Path>, user: &str) -> Result<Device> {
        self.open_file(&Device::store_path(folder.as_ref(), user)?)
    }

    /// The same, for one of the [stores in a folder](Device::stores).
    pub fn open_file(self, path: &Path) -> Result<Device> {
        let store = || Store::open(StoreFile::lock(path, self.key.clone(), self.disk.clone())?);
        match self.clone().open_on(store()?) {
            Err(error @ Error::Damaged { .. }) => store()?.reopen().and(Err(error)),
            opened => opened,
        }
    }

    /// Opens a store that lasts only as long as the device: for guests, tests and simulations.
    pub fn open_in_memory(self) -> Result<Device> {
        self.open_on(Store::open(StoreFile::default())?)
    }

    fn open_on(self, store: Store) -> Result<Device> {
        let catalog = self.catalog.unwrap_or_else(|| Arc::new(Catalog::empty()));
        Ok(Device {
            state: RwLock::new(Some(State::new(store, catalog)?)),
            model: self.model,
            scope: Scope::new(hex::encode(random::<16>())),
            interpreter: Interpreter::new(self.embedder),
            reader: self.reader,
            tracker: self.tracker,
            planning: self.planning,
            retention: self.retention,
            consent: self.consent.into(),
            interrupt: Mutex::default(),
        })
    }
}

impl Device {
    /// Where `user`'s store is in `folder`, or would be.
    pub fn store_path(folder: &Path, user: &str) -> Result<PathBuf> {
        if user.is_empty() {
            return Err(InvalidInput::Empty { what: "a user's name" }.into());
        }
        InvalidInput::check_size("a user's name", user.len(), 256, "bytes")?;
        Ok(StoreFile::path(folder, &compose(user)))
    }

    /// Whether `user` has a store in `folder`.
    pub fn has_store(folder: &Path, user: &str) -> Result<bool> {
        StoreFile::exists(&Self::store_path(folder, user)?)
    }

    /// The path of every store in `folder`. Nothing there says whose each is.
    pub fn stores(folder: &Path) -> Result<Vec<PathBuf>> {
        StoreFile::all(folder)
    }
}
