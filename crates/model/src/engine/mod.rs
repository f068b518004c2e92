//! The built-in [`LanguageModel`]: a network, its vocabulary and a prefix cache, loaded on demand.

mod cache;
mod choice;
mod embedder;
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

use crate::draft::Draft;
use crate::gguf::Gguf;
use crate::kernels::PAGE;
use crate::network::{FORKS, Footprint, Network, Sequence, Settings};
use crate::{
    Adapter, Control, Error, LanguageModel, Prompt, Reply, Request, Result, Scope, Score, Stop,
};
use cache::{Key, PrefixCache};
use choice::Choice;
use grammar::{Constraint, Grammars};
use readers::Reader;
use vocabulary::Vocabulary;

/// Evaluates `$body` with `$network` as the type that runs `$file` here.
macro_rules! with_network {
    ($file:expr, $settings:expr, |$network:ident| $body:expr) => {
        match $file.architecture()? {
            "llama" | "qwen3" => {
                type $network = $crate::network::Llama;
                $body
            }
            other => Err($file.bad(format!(
                "its architecture is {other:?}; language models must be \"llama\" or \"qwen3\""
            ))),
        }
    };
}
use with_network;

/// Checks the file's header and the memory cap, and leaves the weights for the first call.
pub(crate) fn open(name: &str, path: &Path, settings: Settings) -> Result<Arc<dyn LanguageModel>> {
    let file = Gguf::open(path)?;
    with_network!(file, settings, |N| {
        admit::<N>(&file, settings)?;
        Ok(Arc::new(Engine::<N> {
            name: name.into(),
            // The process may change folder before the first call.
            path: std::path::absolute(path).map_err(Error::io(path))?,
            settings,
            reader: N::TAKES_ADAPTERS.then(|| Reader::find(&file)).flatten(),
            loaded: Mutex::default(),
            cache: Mutex::default(),
        }))
    })
}

struct Engine<N: Network> {
    name: String,
    path: PathBuf,
    settings: Settings,
    reader: Option<&'static Reader>,
    /// Held for the whole of a call.
    loaded: Mutex<Option<Loaded<N>>>,
    /// Held only for moments, so that `forget` never waits for a call.
    cache: Mutex<PrefixCache<N::Sequence>>,
}

struct Loaded<N> {
    network: N,
    footprint: Footprint,
    /// Bytes held for the adapter last used.
    adapter_bytes: u64,
    vocabulary: Arc<Vocabulary>,
    /// Built for the first request that has a grammar.
    grammars: Option<Grammars>,
}

impl<N: Network> LanguageModel for Engine<N> {
    fn name(&self) -> &str {
        &self.name
    }

    fn generate(&self, request: &Request, control: &Control) -> Result<Reply> {
        self.call(&request.prompt, control, |model| {
            let constraint = request.grammar.as_ref().map(|grammar| model.compile(grammar));
            let constraint = constraint.transpose()?;
            let added = AddedTokens { longest: request.max_tokens, total: request.max_tokens };
            self.after(model, &request.prompt, added, control, |model, sequence, cached_tokens| {
                let reply = model.write(sequence, request, constraint, control)?;
                Ok(Reply { cached_tokens, ..reply })
            })
        })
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
            self.after(
                model,
                prompt,
                AddedTokens::to_score(&tokens),
                control,
                |model, sequence, _| {
                    let totals = model.network.score(sequence, &tokens, control)?;
                    let score = |(log_probability, tokens): (f32, &Vec<u32>)| Score {
                        log_probability,
                        tokens: tokens.len(),
                    };
                    Ok(totals.into_iter().zip(&tokens).map(score).collect())
                },
            )
        })
    }

    fn hidden_state(&self, prompt: &Prompt, control: &Control) -> Result<Vec<f32>> {
        self.call(prompt, control, |model| {
            self.after(model, prompt, AddedTokens::default(), control, |model, sequence, _| {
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

impl<N: Network> Engine<N> {
    /// Waits for the model's turn, loads it if need be, and runs `work`.
    fn call<T>(
        &self,
        prompt: &Prompt,
        control: &Control,
        work: impl FnOnce(&mut Loaded<N>) -> Result<T>,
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

    /// Reads as much of the prompt as is not cached, and runs `work` with the count that was.
    fn after<T>(
        &self,
        model: &mut Loaded<N>,
        prompt: &Prompt,
        added: AddedTokens,
        control: &Control,
        work: impl FnOnce(&mut Loaded<N>, &mut N::Sequence, usize) -> Result<T>,
    ) -> Result<T> {
        let texts =
            prompt.messages.iter().map(|message| &message.text).chain([&prompt.answer_start]);
        let fewest = texts.map(|text| model.vocabulary.fewest_tokens(text)).sum::<usize>();
        model.fit(fewest + prompt.messages.len())?;
        let tokens = model.vocabulary.encode_prompt(prompt, control)?;
        model.fit(tokens.len().saturating_add(added.longest))?;
        let held = (tokens.len() + added.total + PAGE) as u64 * model.footprint.per_token;
        // An adapter is in memory twice: as its file, and laid out for the kernels.
        let adapter = prompt.adapter.as_ref();
        let adapter_bytes = adapter.map_or(model.adapter_bytes, |own| 2 * own.bytes().len() as u64);
        let spare = self.settings.spare(model.footprint.fixed + adapter_bytes + held)?;
        model.network.adapt(adapter)?;
        model.adapter_bytes = adapter_bytes;

        let mut sequence = self.cache.lock().lend(&Key::of(prompt), &tokens, spare);
        let cached = sequence.tokens().len();
        let result = (model.network.read(&mut sequence, &tokens[cached..], control))
            .and_then(|()| work(model, &mut sequence, cached));
        self.cache.lock().give_back(sequence);
        result
    }
}

impl<N: Network> Loaded<N> {
    fn new(file: &Gguf, settings: Settings, control: &Control) -> Result<Self> {
        let footprint = admit::<N>(file, settings)?;
        control.check()?;
        let network = N::load(file, settings, control)?;
        control.check()?;
        let vocabulary = Arc::new(Vocabulary::read(file)?);
        Ok(Self { network, footprint, adapter_bytes: 0, vocabulary, grammars: None })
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

    fn write(
        &mut self,
        sequence: &mut N::Sequence,
        request: &Request,
        mut constraint: Option<Constraint>,
        control: &Control,
    ) -> Result<Reply> {
        let mut draft = Draft::new(&request.stop);
        // The reply's tokens, and how many of them the network has read. It reads them only when
        // asked what comes next, so the last is never read and forced ones are read together.
        let (mut written, mut read) = (Vec::new(), 0);
        loop {
            if constraint.as_ref().is_some_and(Constraint::is_complete) {
                draft.begin_token(1.0);
                return Ok(draft.finish(Stop::Finished));
            }
            let mut next = constraint.as_mut().map(Constraint::forced).unwrap_or_default();
            if next.is_empty() {
                if written.len() == request.max_tokens {
                    return Ok(draft.finish(Stop::MaxTokens));
                }
                self.network.read(sequence, &written[read..], control)?;
                read = written.len();
                next.push(match &mut constraint {
                    Some(constraint) => {
                        constraint.choose(|allowed| self.network.logits(sequence, Some(allowed)))?
                    }
                    None => Choice::greedy(&self.network.logits(sequence, None)?),
                });
            }
            for Choice { token, probability } in next {
                draft.begin_token(probability);
                let stop = match &*self.vocabulary.spellings()[token as usize] {
                    [] => Stop::Finished,
                    _ if written.len() == request.max_tokens => Stop::MaxTokens,
                    bytes if draft.push(bytes) => Stop::StopString,
                    _ => {
                        written.push(token);
                        continue;
                    }
                };
                return Ok(draft.finish(stop));
            }
        }
    }
}

/// The model's footprint, vocabulary included, if it can run here under the memory cap.
fn admit<N: Network>(file: &Gguf, settings: Settings) -> Result<Footprint> {
    let mut footprint = N::footprint(file)?;
    footprint.fixed += Vocabulary::check(file)? as u64 * vocabulary::BYTES_PER_TOKEN;
    settings.spare(footprint.fixed)?;
    Ok(footprint)
}
