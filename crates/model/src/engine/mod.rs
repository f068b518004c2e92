//! The built-in [`LanguageModel`]: a network, its vocabulary and a prefix cache, loaded on demand.

mod batch;
mod cache;
mod choice;
mod embedder;
mod generation;
mod grammar;
mod probe;
mod readers;
mod vocabulary;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use embedder::{ID_KEY, SentenceEmbedder, TOKENIZER_KEY};
pub(crate) use probe::open_probe;
pub use probe::{Probe, Speed};
pub(crate) use vocabulary::NORMAL;

use parking_lot::Mutex;

use crate::gguf::Gguf;
use crate::kernels::PAGE;
use crate::network::{FORKS, Footprint, Llama, Pages, Settings};
use crate::{Adapter, Control, Error, LanguageModel, Prompt, Reply, Request, Result, Scope, Score};
use batch::Batch;
use cache::{Key, PrefixCache};
use grammar::{Constraint, Grammars};
use readers::Reader;
use vocabulary::Vocabulary;

/// Checks the file's header and the memory cap, and leaves the weights for the first call.
pub(crate) fn open(name: &str, path: &Path, settings: Settings) -> Result<Arc<dyn LanguageModel>> {
    let file = Gguf::open(path)?;
    admit(&file, settings)?;
    Ok(Arc::new(Engine {
        name: name.into(),
        // The process may change folder before the first call.
        path: std::path::absolute(path).map_err(Error::io(path))?,
        settings,
        reader: Reader::find(&file),
        loaded: Mutex::default(),
        cache: Mutex::default(),
    }))
}

struct Engine {
    name: String,
    path: PathBuf,
    settings: Settings,
    reader: Option<&'static Reader>,
    /// Held for the whole of a call.
    loaded: Mutex<Option<Loaded>>,
    /// Held only for moments, so that `forget` never waits for a call.
    cache: Mutex<PrefixCache>,
}

struct Loaded {
    network: Llama,
    settings: Settings,
    footprint: Footprint,
    /// Bytes held for the adapter last used.
    adapter_bytes: u64,
    vocabulary: Arc<Vocabulary>,
    /// Built for the first request that has a grammar.
    grammars: Option<Grammars>,
}

impl LanguageModel for Engine {
    fn name(&self) -> &str {
        &self.name
    }

    fn generate(&self, request: &Request, control: &Control) -> Result<Reply> {
        Ok(self.generate_batch(std::slice::from_ref(request), control)?.remove(0))
    }

    fn generate_batch(&self, requests: &[Request], control: &Control) -> Result<Vec<Reply>> {
        let mut replies = Vec::new();
        for alike in requests.chunk_by(|a, b| Key::of(&a.prompt) == Key::of(&b.prompt)) {
            let run = |model: &mut Loaded| Batch::new(model, &self.cache, control).run(alike);
            replies.extend(self.call(&alike[0].prompt, control, run)?);
        }
        Ok(replies)
    }

    fn score(
        &self,
        prompt: &Prompt,
        continuations: &[&str],
        control: &Control,
    ) -> Result<Vec<Score>> {
        self.call(prompt, control, |model| {
            let encode = |text: &&str| {
                model.fit(model.vocabulary.fewest_tokens(text))?;
                model.vocabulary.encode_until(text, control)
            };
            let tokens: Vec<Vec<u32>> = continuations.iter().map(encode).collect::<Result<_>>()?;
            self.after(model, prompt, AddedTokens::to_score(&tokens), control, |model, sequence| {
                let totals = model.network.score(sequence, &tokens, control)?;
                let score = |(log_probability, tokens): (f32, &Vec<u32>)| Score {
                    log_probability,
                    tokens: tokens.len(),
                };
                Ok(totals.into_iter().zip(&tokens).map(score).collect())
            })
        })
    }

    fn hidden_state(&self, prompt: &Prompt, control: &Control) -> Result<Vec<f32>> {
        self.call(prompt, control, |model| {
            self.after(model, prompt, AddedTokens::default(), control, |model, sequence| {
                model.network.hidden_state(sequence)
            })
        })
    }

    fn reader_adapter(&self) -> Option<Adapter> {
        self.reader?.adapter()
    }

    fn forget(&self, scope: &Scope) {
        self.cache.lock().forget(scope);
    }

    fn unload(&self) {
        let mut loaded = self.loaded.lock();
        *loaded = None;
        *self.cache.lock() = PrefixCache::default();
    }
}

/// Tokens that a call adds after its prompt.
#[derive(Clone, Copy, Default)]
struct AddedTokens {
    /// In any one sequence.
    longest: usize,
    /// In memory at once.
    total: usize,
}

impl AddedTokens {
    fn to_score(continuations: &[Vec<u32>]) -> Self {
        // A fork copies the prompt's last page and may leave most of its own last page empty.
        let held = |forks: &[Vec<u32>]| forks.iter().map(|tokens| tokens.len() + 2 * PAGE).sum();
        Self {
            longest: continuations.iter().map(Vec::len).max().unwrap_or(0),
            total: continuations.chunks(FORKS).map(held).max().unwrap_or(0),
        }
    }
}

impl Engine {
    /// Waits for the model's turn, loads it if need be, and runs `work`.
    fn call<T>(
        &self,
        prompt: &Prompt,
        control: &Control,
        work: impl FnOnce(&mut Loaded) -> Result<T>,
    ) -> Result<T> {
        let mut loaded = loop {
            control.check()?;
            if let Some(loaded) = self.loaded.try_lock_for(Duration::from_millis(2)) {
                break loaded;
            }
        };
        self.cache.lock().begin(Key::of(prompt));
        match &mut *loaded {
            Some(model) => work(model),
            None => {
                work(loaded.insert(Loaded::new(&Gguf::open(&self.path)?, self.settings, control)?))
            }
        }
    }

    /// Reads as much of the prompt as is not cached, and runs `work`.
    fn after<T>(
        &self,
        model: &mut Loaded,
        prompt: &Prompt,
        added: AddedTokens,
        control: &Control,
        work: impl FnOnce(&mut Loaded, &Pages) -> Result<T>,
    ) -> Result<T> {
        let tokens = model.encode(prompt, added.longest, control)?;
        let spare = model.prepare(prompt, model.bytes_for(&tokens, added.total))?;
        let mut sequence = self.cache.lock().lend(&Key::of(prompt), &tokens, [].iter(), spare);
        let unread = &tokens[sequence.tokens().len()..];
        let result = (model.network.read(&mut sequence, unread, control))
            .and_then(|()| work(model, &sequence));
        self.cache.lock().give_back(sequence);
        result
    }
}

impl Loaded {
    fn new(file: &Gguf, settings: Settings, control: &Control) -> Result<Self> {
        let footprint = admit(file, settings)?;
        control.check()?;
        let network = Llama::load(file, settings, control)?;
        control.check()?;
        let vocabulary = Arc::new(Vocabulary::read(file)?);
        Ok(Self { network, settings, footprint, adapter_bytes: 0, vocabulary, grammars: None })
    }

    /// The prompt's tokens, if they leave room in the context for `added` more.
    fn encode(&self, prompt: &Prompt, added: usize, control: &Control) -> Result<Vec<u32>> {
        let texts =
            prompt.messages.iter().map(|message| &message.text).chain([&prompt.answer_start]);
        let fewest = texts.map(|text| self.vocabulary.fewest_tokens(text)).sum::<usize>();
        self.fit(fewest + prompt.messages.len())?;
        let tokens = self.vocabulary.encode_prompt(prompt, control)?;
        self.fit(tokens.len().saturating_add(added))?;
        Ok(tokens)
    }

    /// The most memory that a prompt takes with `added` more tokens.
    fn bytes_for(&self, prompt: &[u32], added: usize) -> u64 {
        (prompt.len() + added + PAGE) as u64 * self.footprint.per_token
    }

    /// Applies the prompt's adapter, if that and the `held` bytes of sequences fit under the memory
    /// cap. Returns the bytes that are left for the cache.
    fn prepare(&mut self, prompt: &Prompt, held: u64) -> Result<u64> {
        // An adapter is in memory twice: as its file, and laid out for the kernels.
        let adapter = prompt.adapter.as_ref();
        let adapter_bytes = adapter.map_or(self.adapter_bytes, |own| 2 * own.bytes().len() as u64);
        let spare = self.settings.spare(self.footprint.fixed + adapter_bytes + held)?;
        self.network.adapt(adapter)?;
        self.adapter_bytes = adapter_bytes;
        Ok(spare)
    }

    fn fit(&self, tokens: usize) -> Result<()> {
        let context = self.footprint.context;
        if tokens <= context { Ok(()) } else { Err(Error::TooLong { tokens, context }) }
    }

    fn compile(&mut self, grammar: &crate::Grammar) -> Result<Constraint> {
        match &self.grammars {
            Some(grammars) => grammars.compile(grammar),
            None => {
                self.grammars.insert(Grammars::new(Arc::clone(&self.vocabulary))?).compile(grammar)
            }
        }
    }
}

/// The model's footprint, vocabulary included, if it can run here under the memory cap.
fn admit(file: &Gguf, settings: Settings) -> Result<Footprint> {
    let architecture = file.architecture()?;
    if !["llama", "qwen3"].contains(&architecture) {
        return Err(file.bad(format!(
            "its architecture is {architecture:?}; language models must be \"llama\" or \"qwen3\""
        )));
    }
    let mut footprint = Llama::footprint(file)?;
    footprint.fixed += Vocabulary::check(file)? as u64 * vocabulary::BYTES_PER_TOKEN;
    settings.spare(footprint.fixed)?;
    Ok(footprint)
}
