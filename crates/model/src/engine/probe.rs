//! A language model at the level of token ids, for measuring it against other engines.

use std::path::Path;
use std::time::Instant;

use super::Loaded;
use super::choice::likeliest;
use crate::gguf::Gguf;
use crate::kernels::Block;
use crate::network::{Pages, Settings};
use crate::{Adapter, Control, Error, Result};

/// One sequence of tokens on a loaded model, with no chat template and no cache.
pub trait Probe: Send {
    /// The tokens of plain text.
    fn tokenize(&self, text: &str) -> Result<Vec<u32>>;

    /// Empties the sequence.
    fn clear(&mut self);

    /// Empties the sequence, and applies `adapter`, or none, from now on.
    fn adapt(&mut self, adapter: Option<&Adapter>) -> Result<()>;

    /// Appends tokens.
    fn read(&mut self, tokens: &[u32]) -> Result<()>;

    /// The logit of each token to come next.
    fn logits(&mut self) -> Result<Vec<f32>>;

    /// The log probability of each continuation. The sequence is left as it was.
    fn score(&mut self, continuations: &[Vec<u32>]) -> Result<Vec<f32>>;

    /// Appends the likeliest token `count` times, past any end of turn, and returns them.
    fn generate(&mut self, count: usize) -> Result<Vec<u32>> {
        let step = |_| {
            let token = likeliest(&self.logits()?);
            self.read(&[token]).map(|()| token)
        };
        (0..count).map(step).collect()
    }

    /// Measures the model on this machine, and leaves the sequence empty.
    fn speed(&mut self) -> Result<Speed> {
        let mut prompt =
            self.tokenize(&"A ship sailed north past the old lighthouse. ".repeat(512))?;
        prompt.truncate(512);
        let mut speed = Speed { read_512: 0.0, generate_64: 0.0 };
        for _ in 0..3 {
            self.clear();
            let start = Instant::now();
            self.read(&prompt)?;
            speed.read_512 = speed.read_512.max(512.0 / start.elapsed().as_secs_f64());

            self.clear();
            self.read(&prompt[..64])?;
            let start = Instant::now();
            self.generate(64)?;
            speed.generate_64 = speed.generate_64.max(64.0 / start.elapsed().as_secs_f64());
        }
        self.clear();
        Ok(speed)
    }
}

/// Tokens a second, each the best of three runs.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Speed {
    /// Reading a prompt of 512 tokens.
    pub read_512: f64,
    /// Writing 64 tokens after a prompt of 64.
    pub generate_64: f64,
}

pub(crate) fn open_probe(path: &Path, settings: Settings) -> Result<Box<dyn Probe>> {
    let model = Loaded::new(&Gguf::open(path)?, settings, &Control::default())?;
    Ok(Box::new((model, Pages::default())))
}

impl Probe for (Loaded, Pages) {
    fn tokenize(&self, text: &str) -> Result<Vec<u32>> {
        self.0.vocabulary.encode(text)
    }

    fn clear(&mut self) {
        self.1 = Pages::default();
    }

    fn adapt(&mut self, adapter: Option<&Adapter>) -> Result<()> {
        self.clear();
        self.0.network.adapt(adapter)
    }

    fn read(&mut self, tokens: &[u32]) -> Result<()> {
        let (model, sequence) = self;
        check_tokens(model, sequence, tokens)?;
        model.network.read(sequence, tokens, &Control::default())
    }

    fn logits(&mut self) -> Result<Vec<f32>> {
        let (model, sequence) = self;
        model.network.logits(state(sequence)?)
    }

    fn score(&mut self, continuations: &[Vec<u32>]) -> Result<Vec<f32>> {
        let (model, sequence) = self;
        for tokens in continuations {
            check_tokens(model, sequence, tokens)?;
        }
        state(sequence)?;
        model.network.score(sequence, continuations, &Control::default())
    }
}

fn check_tokens(model: &Loaded, after: &Pages, tokens: &[u32]) -> Result<()> {
    if tokens.iter().any(|&token| token as usize >= model.vocabulary.spellings().len()) {
        return Err(Error::Request("a token is not in the vocabulary".into()));
    }
    model.fit(after.tokens().len() + tokens.len())
}

fn state(sequence: &Pages) -> Result<&[Block]> {
    sequence.state().ok_or_else(|| Error::Request("no token has been read".into()))
}
