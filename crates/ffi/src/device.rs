//! Opening a device, and its life on a phone.

use std::sync::Arc;
use std::time::Duration;

use nearlore_device::{self as lore, Builder, Session};

use crate::{Api, Catalog, Embedder, LanguageModel, Result, Tracker};

/// One user's memory. Calls may come from any number of threads.
#[derive(uniffi::Object)]
pub struct Device(pub(crate) Arc<Session>);

/// What a device is opened with. All of it is optional.
#[derive(Default, uniffi::Record)]
pub struct Options {
    /// The app's items.
    #[uniffi(default)]
    pub catalog: Option<Arc<Catalog>>,
    /// 32 random bytes that encrypt the store.
    #[uniffi(default)]
    pub key: Option<Vec<u8>>,
    /// The language model. Without one, rules do its work.
    #[uniffi(default)]
    pub model: Option<Arc<LanguageModel>>,
    /// The embedder. Without one, only words are matched.
    #[uniffi(default)]
    pub embedder: Option<Arc<Embedder>>,
    /// The heads that read a task's variables from words.
    #[uniffi(default)]
    pub tracker: Option<Arc<Tracker>>,
    /// Whether the language model plans maintenance, in place of the rules.
    #[uniffi(default)]
    pub model_plans: bool,
    /// Which events are kept. Default: all.
    #[uniffi(default)]
    pub retention: Option<Retention>,
    /// How the model reads what the user says. Default: with the adapter that ships for it, if any.
    #[uniffi(default)]
    pub reader: Option<Reader>,
}

/// How the language model reads. Raise `revision` to have stored words read again.
#[derive(Debug, Clone, uniffi::Enum)]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Reader {
    /// With the app's own adapter, in this GGUF file.
    Adapter { path: String, revision: u32 },
    /// From instructions in the prompt, for a capable model of the host's.
    Prompted { revision: u32 },
    /// It does not read.
    Off,
}

/// Which events are kept. Older ones are folded into summaries.
#[derive(Debug, Clone, Copy, uniffi::Enum)]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Retention {
    /// This many.
    Newest { events: u32 },
    /// Those no older than this.
    Within { days: u32 },
}

#[uniffi::export]
impl Device {
    /// Opens `user`'s store in `folder`, creating both if need be.
    #[uniffi::constructor]
    pub fn new(folder: String, user: String, options: Options) -> Result<Self> {
        Ok(Self(Session::new(options.builder()?.open(folder, &user)?, &user).into()))
    }

    /// Opens a store that lasts only as long as the device, for a guest.
    #[uniffi::constructor]
    pub fn in_memory(options: Options) -> Result<Self> {
        Ok(Self(Session::new(options.builder()?.open_in_memory()?, "guest").into()))
    }

    /// Every operation, with all of its options.
    pub fn api(&self) -> Api {
        Api(self.0.clone())
    }

    /// Stops whatever is running on a budget. What it has done so far is kept.
    pub fn interrupt(&self) {
        self.0.device().interrupt();
    }

    /// Frees the language model's memory and threads until it is next needed.
    pub fn unload_model(&self) -> Result<()> {
        self.0.device().unload_model();
        Ok(())
    }

    /// Interrupts, and frees every lock, even while other threads are in a call.
    pub fn close(&self) -> Result<()> {
        self.0.device().close();
        Ok(())
    }

    /// Switches to another catalogue. No event is lost.
    pub fn set_catalog(&self, catalog: Arc<Catalog>) -> Result<()> {
        Ok(self.0.device().set_catalog(catalog.0.clone())?)
    }

    /// The catalogue in use, with the user's own items.
    pub fn catalog(&self) -> Result<Catalog> {
        Ok(Catalog(self.0.device().catalog()?))
    }

    /// Writes the store anew under another key, or none. Keep both keys until this returns.
    pub fn rekey(&self, key: Option<Vec<u8>>) -> Result<()> {
        Ok(self.0.device().rekey(key.as_deref().map(lore::Key::new).transpose()?)?)
    }
}

impl Options {
    fn builder(self) -> Result<Builder> {
        let retention = self.retention.map(|retention| match retention {
            Retention::Newest { events } => lore::Retention::Newest(events as usize),
            Retention::Within { days } => {
                lore::Retention::Within(Duration::from_secs(u64::from(days) * 86_400))
            }
        });
        let planning = if self.model_plans { lore::Planning::Model } else { lore::Planning::Rules };
        let builder =
            lore::Device::builder().planning(planning).retention(retention.unwrap_or_default());
        let builder = builder.reader(match &self.reader {
            None => lore::Reader::default(),
            Some(Reader::Adapter { path, revision }) => {
                let adapter = lore::model::Adapter::open(path).map_err(lore::Error::from)?;
                lore::Reader::adapter(adapter).revised(*revision)
            }
            Some(Reader::Prompted { revision }) => lore::Reader::prompted().revised(*revision),
            Some(Reader::Off) => lore::Reader::off(),
        });
        let builder =
            self.catalog.iter().map(|catalog| catalog.0.clone()).fold(builder, Builder::catalog);
        let builder = self.model.iter().map(|model| model.0.clone()).fold(builder, Builder::model);
        let builder = self
            .embedder
            .iter()
            .map(|embedder| embedder.0.clone())
            .fold(builder, Builder::embedder);
        let builder =
            self.tracker.iter().map(|tracker| tracker.0.clone()).fold(builder, Builder::tracker);
        Ok(self
            .key
            .as_deref()
            .map(lore::Key::new)
            .transpose()?
            .into_iter()
            .fold(builder, Builder::key))
    }
}
