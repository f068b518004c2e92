//! The built-in [`Embedder`]: a BERT network and its tokenizer, from one GGUF file.

use std::path::Path;

use tokenizers::{Tokenizer, TruncationParams};

use crate::gguf::Gguf;
use crate::network::{Bert, Settings};
use crate::{Embedder, Error, Result};

/// The setting that holds [`Embedder::id`].
pub(crate) const ID_KEY: &str = "nearlore.embedder.id";
/// The setting that holds the whole of `tokenizer.json`.
pub(crate) const TOKENIZER_KEY: &str = "tokenizer.huggingface.json";

/// The tokenizer's tables and a pass's working space, generously.
const WORKING_BYTES: u64 = 24 << 20;

/// Only this many bytes of a text are tokenized for each token that the model reads, so that a
/// book costs no more than a page. Ordinary text has about 5.
const BYTES_PER_TOKEN: usize = 64;

/// Texts embedded under one hold of the lock, so that a query need not wait for a catalogue.
const TEXTS_PER_LOCK: usize = 256;

pub(crate) struct SentenceEmbedder {
    id: String,
    dimensions: usize,
    longest_text: usize,
    tokenizer: Tokenizer,
    network: Bert,
}

impl SentenceEmbedder {
    pub fn open(path: &Path, settings: Settings) -> Result<Self> {
        let file = Gguf::open(path)?;
        let (Ok("bert"), Ok(id)) = (file.architecture(), file.text(ID_KEY)) else {
            return Err(file.bad("it is not an embedder written by `nearlore model quantize`"));
        };
        settings.spare(file.loaded_bytes() + WORKING_BYTES)?;
        let network = Bert::load(&file, settings)?;

        // `from_bytes` is generic, and would compile the whole parser a second time in this crate.
        let mut tokenizer: Tokenizer =
            file.text(TOKENIZER_KEY)?.parse().map_err(|e| file.bad(e))?;
        // `[SEP]` in a title is five characters, not a separator.
        tokenizer.set_encode_special_tokens(true);
        tokenizer.with_padding(None);
        let markers = tokenizer.encode_fast("", true).map_err(|e| file.bad(e))?;
        let known = |id: &u32| (*id as usize) < network.vocabulary();
        if !(1..network.context()).contains(&markers.len())
            || !tokenizer.get_vocab(true).values().chain(markers.get_ids()).all(known)
        {
            return Err(file.bad("its tokenizer does not match its weights"));
        }
        let truncation = TruncationParams { max_length: network.context(), ..Default::default() };
        tokenizer.with_truncation(Some(truncation)).map_err(|e| file.bad(e))?;
        Ok(Self {
            id: id.into(),
            dimensions: network.dimensions(),
            longest_text: network.context() * BYTES_PER_TOKEN,
            tokenizer,
            network,
        })
    }

    fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let start = &text[..text.floor_char_boundary(self.longest_text)];
        let encoding = self.tokenizer.encode_fast(start, true);
        let encoding =
            encoding.map_err(|_| Error::Request("its text cannot be tokenized".into()))?;
        Ok(encoding.get_ids().to_vec())
    }
}

impl Embedder for SentenceEmbedder {
    fn id(&self) -> &str {
        &self.id
    }

    fn dimensions(&self) -> usize {
        self.dimensions
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(TEXTS_PER_LOCK) {
            let tokens: Vec<_> =
                texts.iter().map(|text| self.encode(text)).collect::<Result<_>>()?;
            vectors.extend(self.network.embed(&tokens));
        }
        if vectors.iter().flatten().all(|value| value.is_finite()) {
            Ok(vectors)
        } else {
            Err(Error::damaged_weights())
        }
    }
}
