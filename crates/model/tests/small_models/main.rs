//! The engine on small models of random weights. These need no network, and also run under qemu.

mod adapters;
mod answers;
mod batches;
mod embedders;
mod refusals;
#[path = "../support/mod.rs"]
mod support;
mod transformers;

use std::fs::File;
use std::path::{Path, PathBuf};

use candle_core::Device;
use candle_core::quantized::gguf_file::{self, Content, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use nearlore_model::Models;
use support::tiny;
use tempfile::TempDir;

/// A converted model in a folder of its own.
struct Fixture {
    folder: TempDir,
    models: Models,
    file: PathBuf,
}

impl Fixture {
    fn llama() -> Self {
        Self::new("llama", tiny::CHATML, "")
    }

    fn new(architecture: &str, markers: &[&str], suffix: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let models = Models::new(folder.path().join("models")).offline(true).threads(2);
        let source = folder.path().join("published");
        tiny::language_model(&source, architecture, markers);
        let file = models.pull(&format!("{}{suffix}", name(&source))).unwrap();
        Self { folder, models, file }
    }

    fn name(&self) -> &str {
        name(&self.file)
    }

    /// A copy of the file with every matrix in another format.
    fn quantized(&self, dtype: GgmlDType) -> PathBuf {
        self.edited(|_, tensors| {
            for (_, tensor) in tensors.iter_mut().filter(|(_, tensor)| tensor.rank() == 2) {
                *tensor =
                    QTensor::quantize(&tensor.dequantize(&Device::Cpu).unwrap(), dtype).unwrap();
            }
        })
    }

    /// A copy of the file with its settings and tensors edited.
    fn edited(
        &self,
        edit: impl FnOnce(&mut Vec<(String, Value)>, &mut Vec<(String, QTensor)>),
    ) -> PathBuf {
        let mut file = File::open(&self.file).unwrap();
        let content = Content::read(&mut file).unwrap();
        let read =
            |name: &String| (name.clone(), content.tensor(&mut file, name, &Device::Cpu).unwrap());
        let mut tensors: Vec<_> = content.tensor_infos.keys().map(read).collect();
        let mut settings: Vec<_> = content.metadata.into_iter().collect();
        edit(&mut settings, &mut tensors);

        let settings: Vec<_> = settings.iter().map(|(key, value)| (&**key, value)).collect();
        let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (&**name, tensor)).collect();
        let (mut out, path) =
            tempfile::NamedTempFile::new_in(&self.folder).unwrap().keep().unwrap();
        gguf_file::write(&mut std::io::BufWriter::new(&mut out), &settings, &tensors).unwrap();
        path
    }
}

fn name(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Token ids that are the same on every run.
fn tokens(count: u32) -> Vec<u32> {
    (0..count).map(|index| (index * index * 31 + 7) % 257).collect()
}
