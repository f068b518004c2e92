//! The folder of models on this device, and the settings that they run with.

#[cfg(feature = "hub")]
mod download;
mod hub_cache;
mod manifest;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use manifest::{Kind, Manifest};

use crate::convert::{self, Quantization, Source};
use crate::engine::{self, Probe, SentenceEmbedder};
use crate::gguf::Gguf;
use crate::network::Settings;
use crate::{Embedder, Error, InstructionSet, LanguageModel, Result, checksum};

/// Finds, fetches and opens models. Cheap to clone.
///
/// Wherever a method takes a `model`, it is one of:
///
/// - a [built-in](Manifest::built_in) name, such as `smollm2-360m`;
/// - the path of a manifest, ending in `.toml`;
/// - the path of a folder of published weights (safetensors);
/// - any of those with `:q4_0` after it, for a smaller file than the default `:q8_0`;
/// - the path of a GGUF file. It is mapped into memory, so while it is in use, replace it only by
///   renaming another file over it.
///
/// All but the last are converted to GGUF once, and kept in the folder.
#[derive(Clone)]
pub struct Models {
    folder: PathBuf,
    offline: bool,
    hub: String,
    hub_cache: Option<PathBuf>,
    settings: Settings,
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
            hub: "https://huggingface.co".into(),
            hub_cache: None,
            settings: Settings {
                threads: std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4)),
                instructions: InstructionSet::best(),
                memory_cap: u64::MAX,
            },
            progress: Arc::new(|_| {}),
        }
    }

    /// `$NEARLORE_MODELS`, or else `.cache/nearlore/models` in the home folder. For command lines
    /// and tests: only this, and a download's proxy and certificates, depend on the environment.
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

    /// The address of a mirror of the Hugging Face hub. Default: the hub itself.
    #[must_use]
    pub fn hub(mut self, url: impl Into<String>) -> Self {
        self.hub = url.into();
        self
    }

    /// The cache of Hugging Face's own tools, such as `~/.cache/huggingface/hub`. A file that is
    /// there and intact is not downloaded. Nothing in it is changed. Default: none.
    #[must_use]
    pub fn hub_cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.hub_cache = Some(folder.into());
        self
    }

    /// The vector instructions to use. All give the same answers. Default: the fastest here.
    #[must_use]
    pub fn instructions(mut self, instructions: InstructionSet) -> Self {
        self.settings.instructions = instructions;
        self
    }

    /// Threads for each model, the caller's included: 1 to 256. Default: one a core, up to 4.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = threads.clamp(1, 256);
        self
    }

    /// The most bytes that one model may hold: weights, caches and working space. Default: no cap.
    #[must_use]
    pub fn memory_cap(mut self, bytes: u64) -> Self {
        self.settings.memory_cap = bytes;
        self
    }

    /// Reports downloads and conversions.
    #[must_use]
    pub fn on_progress(mut self, report: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.progress = Arc::new(report);
        self
    }

    /// Opens a language model, fetching it if it is missing or damaged.
    ///
    /// The file's checksum, its header and the memory cap are checked now. The weights are loaded
    /// by the first call, and again after [`LanguageModel::unload`].
    pub fn language_model(&self, model: &str) -> Result<Arc<dyn LanguageModel>> {
        let name = Path::new(model).file_name().map_or(model.into(), |name| name.to_string_lossy());
        engine::open(name.trim_end_matches(".gguf"), &self.usable(model)?, self.settings)
    }

    /// Opens an embedder, fetching it if it is missing or damaged.
    pub fn embedder(&self, model: &str) -> Result<Arc<dyn Embedder>> {
        Ok(Arc::new(SentenceEmbedder::open(&self.usable(model)?, self.settings)?))
    }

    /// Loads a language model for measuring, fetching it if need be.
    pub fn probe(&self, model: &str) -> Result<Box<dyn Probe>> {
        engine::open_probe(&self.usable(model)?, self.settings)
    }

    /// The model's GGUF file, downloaded and converted first if it is missing or damaged.
    pub fn pull(&self, model: &str) -> Result<PathBuf> {
        self.obtain(model, checksum::verify)
    }

    /// Reads the model's GGUF file, if it is here, and fails if it is damaged. Changes nothing.
    pub fn verify(&self, model: &str) -> Result<()> {
        let Some((origin, quantization)) = Origin::find(model)? else {
            return check_for_loading(model.as_ref());
        };
        let file = self.file(&origin.key()?, quantization);
        if file.exists() { checksum::verify(&file) } else { Ok(()) }
    }

    /// Whether the model's files are on this device. None of them is read.
    pub fn is_here(&self, model: &str) -> bool {
        match Origin::find(model) {
            Ok(Some((Origin::Hub(manifest), quantization))) => {
                self.cached(&manifest, quantization).is_some()
                    || manifest.is_in(&self.folder.join(manifest.key()))
                    || self.hub_cache.as_ref().is_some_and(|cache| hub_cache::has(cache, &manifest))
            }
            found => found.is_ok(),
        }
    }

    /// Writes the model as the one GGUF file that an app ships.
    pub fn quantize(&self, model: &str, out: &Path) -> Result<()> {
        let (origin, quantization) = Origin::find_published(model)?;
        self.convert(&origin, &self.published(model)?, quantization, out)
    }

    /// The folder of the model's published files, downloaded if need be. Unlike those that
    /// [`Models::pull`] downloads, they are kept.
    pub fn published(&self, model: &str) -> Result<PathBuf> {
        let origin = match Origin::find_published(model)?.0 {
            Origin::Folder(folder) => return Ok(folder),
            origin => origin,
        };
        let key = origin.key()?;
        let _lock = self.lock(&key)?;
        let folder = self.fetch(&origin, &key)?;
        fs::write(folder.join(KEEP), "").map_err(Error::io(&folder))?;
        Ok(folder)
    }

    /// The GGUF file of a manifest's model, if it is here already.
    pub fn cached(&self, manifest: &Manifest, quantization: Quantization) -> Option<PathBuf> {
        Some(self.file(&manifest.key(), quantization)).filter(|file| file.exists())
    }

    /// As [`Self::pull`], but a file with no known checksum is used as long as its header is sound: it
    /// may be an intact one from before files had a checksum, which could not be replaced offline.
    fn usable(&self, model: &str) -> Result<PathBuf> {
        self.obtain(model, |file| match checksum::listed(file) {
            Some(_) => checksum::verify(file),
            None => check_for_loading(file),
        })
    }

    /// The model's GGUF file. One in the folder is made anew unless it passes `check`.
    fn obtain(&self, model: &str, check: fn(&Path) -> Result<()>) -> Result<PathBuf> {
        let Some((origin, quantization)) = Origin::find(model)? else {
            return check_for_loading(model.as_ref()).map(|()| model.into());
        };
        let key = origin.key()?;
        let file = self.file(&key, quantization);
        if check(&file).is_ok() {
            return Ok(file);
        }
        let _lock = self.lock(&key)?;
        // Another process may have made it while this one waited.
        let Err(fault) = check(&file) else { return Ok(file) };
        let source = self.fetch(&origin, &key).map_err(|error| match error {
            Error::Unavailable { .. } if self.offline && file.exists() => fault,
            error => error,
        })?;
        self.convert(&origin, &source, quantization, &file)?;
        if matches!(origin, Origin::Hub(_)) && !source.join(KEEP).exists() {
            fs::remove_dir_all(&source).map_err(Error::io(&source))?;
        }
        Ok(file)
    }

    fn file(&self, key: &str, quantization: Quantization) -> PathBuf {
        self.folder.join(format!("{key}-{quantization}.gguf"))
    }

    /// Keeps other threads and processes away from one model until the result is dropped.
    fn lock(&self, key: &str) -> Result<File> {
        fs::create_dir_all(&self.folder).map_err(Error::io(&self.folder))?;
        let path = self.folder.join(format!("{key}.lock"));
        let locked = File::create(&path).and_then(|file| file.lock().map(|()| file));
        locked.map_err(Error::io(&path))
    }

    fn fetch(&self, origin: &Origin, key: &str) -> Result<PathBuf> {
        let manifest = match origin {
            Origin::Folder(folder) => return Ok(folder.clone()),
            Origin::Hub(manifest) => manifest,
        };
        let folder = self.folder.join(key);
        for file in &manifest.files {
            let path = folder.join(&file.path);
            if path.exists() && !file.matches(&path)? {
                fs::remove_file(&path).map_err(Error::io(&path))?;
            }
            if let Some(cache) = self.hub_cache.as_ref().filter(|_| !path.exists()) {
                hub_cache::copy(cache, manifest, file, &path)?;
            }
        }
        if manifest.is_in(&folder) {
            return Ok(folder);
        }
        #[cfg(feature = "hub")]
        if !self.offline {
            let progress = self.reporter(&manifest.name, Stage::Download);
            return download::download(&self.hub, manifest, &folder, &progress).map(|()| folder);
        }
        Err(manifest.unavailable(format!(
            "it is not in {} and {} {}; run `nearlore model pull {}` when online, or use a GGUF file",
            self.folder.display(),
            if self.offline { "offline mode forbids" } else { "this build cannot make" },
            format_args!("a download from {}", self.hub),
            manifest.name,
        )))
    }

    fn convert(&self, origin: &Origin, source: &Path, to: Quantization, out: &Path) -> Result<()> {
        let name = match origin {
            Origin::Hub(manifest) => manifest.name.as_str().into(),
            Origin::Folder(folder) => folder.to_string_lossy(),
        };
        convert::convert(source, to, out, &self.reporter(&name, Stage::Quantize))
    }

    fn reporter(&self, model: &str, stage: Stage) -> impl Fn(u64, u64) {
        move |done, total| (self.progress)(Progress { model, stage, done, total })
    }
}

fn check_for_loading(file: &Path) -> Result<()> {
    // A file that was cut short has lost its checksum, but its header tells.
    if checksum::is_present(file) { checksum::verify(file) } else { Gguf::open(file).map(drop) }
}

/// Marks published files that someone asked for, and that `pull` must therefore leave.
const KEEP: &str = ".keep";

/// Where published weights come from.
enum Origin {
    Hub(Manifest),
    Folder(PathBuf),
}

impl Origin {
    /// What `model` names, or nothing if it is a file that needs no converting.
    fn find(model: &str) -> Result<Option<(Self, Quantization)>> {
        let suffix = model.rsplit_once(':').and_then(|(name, end)| Some((name, end.parse().ok()?)));
        let (name, quantization) = suffix.unwrap_or((model, Quantization::default()));
        let path = Path::new(name);
        let origin = if let Some(known) =
            Manifest::built_in().iter().find(|known| known.name == name)
        {
            Self::Hub(known.clone())
        } else if path.is_dir() {
            Self::Folder(path.into())
        } else if name.ends_with(".toml") {
            let text = fs::read_to_string(path).map_err(Error::io(path))?;
            Self::Hub(Manifest::parse(&text).map_err(|reason| Error::bad_file(path, reason))?)
        } else if Path::new(model).exists() {
            return Ok(None);
        } else {
            let names: Vec<_> = Manifest::built_in().iter().map(|known| &*known.name).collect();
            let reason = format!(
                "there is no such file, and the known names are {}, each with :q8_0 or :q4_0 if wanted",
                names.join(", ")
            );
            return Err(Error::Unavailable { name: model.into(), reason });
        };
        Ok(Some((origin, quantization)))
    }

    fn find_published(model: &str) -> Result<(Self, Quantization)> {
        let converted = "it is a single file; name a model, a manifest or a folder of safetensors";
        Self::find(model)?.ok_or_else(|| Error::bad_file(model.as_ref(), converted))
    }

    /// What the model's files are called in the folder. Other weights get another key.
    fn key(&self) -> Result<String> {
        match self {
            Self::Hub(manifest) => Ok(manifest.key()),
            Self::Folder(folder) => Ok(format!("local-{}", Source::open(folder)?.fingerprint()?)),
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
