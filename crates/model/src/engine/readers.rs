//! The reader's adapters, and how the models that they were trained on are recognized.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use crate::Adapter;
use crate::gguf::Gguf;

/// An adapter that is built into the library.
pub(super) struct Reader {
    /// The [`norms_digest`] of the model that it belongs to.
    base: &'static str,
    bytes: &'static [u8],
    checked: OnceLock<Option<Adapter>>,
}

static READERS: [Reader; 2] = [
    // SmolLM2-360M-Instruct.
    Reader {
        base: "67c1bc6352dc56b4884736e59bb4a3e38eb7ac7bbfb7102718269ffa82f8aa52",
        bytes: include_bytes!("../../adapters/smollm2-360m-reader.gguf"),
        checked: OnceLock::new(),
    },
    // SmolLM2-135M-Instruct.
    Reader {
        base: "98a8503257087692b69d5498332d2a3aa2b9c7dc5928f0f7173a2157a341b45e",
        bytes: include_bytes!("../../adapters/smollm2-135m-reader.gguf"),
        checked: OnceLock::new(),
    },
];

impl Reader {
    /// The one that was trained on the model in `file`.
    pub fn find(file: &Gguf) -> Option<&'static Self> {
        let digest = norms_digest(file)?;
        READERS.iter().find(|reader| reader.base == digest)
    }

    /// The bytes are first touched here, so they cost no memory in a program that never reads.
    pub fn adapter(&self) -> Option<Adapter> {
        self.checked.get_or_init(|| Adapter::from_static(self.bytes).ok()).clone()
    }
}

/// The SHA-256 of every norm's weights as little-endian `f32`, in the order that a pass uses them.
/// No quantization touches these, and they differ between models of one shape.
fn norms_digest(file: &Gguf) -> Option<String> {
    let width = file.count("embedding_length", 1 << 16).ok()?;
    let layers = 0..file.count("block_count", 1024).ok()?;
    let names = layers.flat_map(|layer| ["attn", "ffn"].map(|part| format!("blk.{layer}.{part}")));
    let mut digest = Sha256::new();
    for name in names.chain(["output".into()]) {
        let weights = file.floats(&format!("{name}_norm.weight"), &[width]).ok()?;
        digest.update(Vec::from_iter(weights.into_iter().flat_map(f32::to_le_bytes)));
    }
    Some(hex::encode(digest.finalize()))
}
