//! A LoRA adapter as checked bytes. Applying it is the engine's job.

// Without the engine, the file is checked and its contents go unused.
#[cfg_attr(not(feature = "engine"), allow(dead_code))]
pub(crate) mod file;

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// A LoRA adapter in llama.cpp's GGUF format: small trained updates to a frozen model's matrices.
///
/// Give it to [`Prompt::adapter`](crate::Prompt::adapter). The file is checked when it is read, and
/// whether it fits a model is checked by the first call that uses it. Clones share the bytes, and
/// two adapters are equal if their bytes are.
///
/// Its tensors are F16, or F32 that is rounded to F16. They may update `attn_q`, `attn_k`, `attn_v`,
/// `attn_output`, `ffn_gate`, `ffn_up` and `ffn_down`; updates to the embeddings or the output, and
/// activated LoRA, are refused. An update is scaled by `adapter.lora.alpha` over its rank, or over
/// the rank's square root with `adapter.lora.use_rslora`, or by 1 if alpha is zero or absent. No
/// check shows that an adapter was trained on the model's weights.
#[derive(Clone)]
pub struct Adapter(Arc<Checked>);

struct Checked {
    bytes: Cow<'static, [u8]>,
    digest: [u8; 32],
}

impl Adapter {
    /// An adapter that is part of the program, as `include_bytes!` gives it.
    pub fn from_static(bytes: &'static [u8]) -> Result<Self> {
        Self::check(bytes.into()).map_err(Error::BadAdapter)
    }

    /// An adapter from the contents of its file.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::check(bytes.into()).map_err(Error::BadAdapter)
    }

    /// Reads an adapter's file into memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        match std::fs::read(&path) {
            Ok(bytes) => {
                Self::check(bytes.into()).map_err(|reason| Error::BadFile { path, reason })
            }
            Err(cause) => Err(Error::Io { path, cause }),
        }
    }

    /// The first 16 hex digits of the file's SHA-256.
    pub fn id(&self) -> String {
        hex::encode(&self.0.digest[..8])
    }

    /// The whole file, for a host's model that applies adapters by itself.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// Tells adapters apart without keeping their bytes alive.
    pub(crate) fn digest(&self) -> [u8; 32] {
        self.0.digest
    }

    fn check(bytes: Cow<'static, [u8]>) -> Result<Self, String> {
        file::Contents::read(&bytes)?;
        Ok(Self(Arc::new(Checked { digest: Sha256::digest(&bytes).into(), bytes })))
    }
}

impl PartialEq for Adapter {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl Eq for Adapter {}

impl fmt::Debug for Adapter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Adapter").field(&self.id()).finish()
    }
}
