//! Published weights (a folder of safetensors and JSON) to one quantized GGUF file.

mod bert;
mod llama;
mod rotary;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use candle_core::quantized::ggml_file::qtensor_from_ggml;
use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::safetensors::SliceSafetensors;
use candle_core::{DType, Device, Tensor};
use memmap2::Mmap;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::checksum::ChecksumWriter;
use crate::kernels::BLOCK;
use crate::{Error, Result, gguf};

/// How finely a converted model keeps its weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Quantization {
    /// 8.5 bits a weight, and nearly the published model's answers.
    #[default]
    Q8_0,
    /// 4.5 bits a weight: smaller, and faster at writing, but noticeably less exact. The embedding
    /// table stays at 8 bits.
    Q4_0,
}

impl Quantization {
    /// Every choice, the default first.
    pub const ALL: [Self; 2] = [Self::Q8_0, Self::Q4_0];

    fn dtype(self) -> GgmlDType {
        match self {
            Self::Q8_0 => GgmlDType::Q8_0,
            Self::Q4_0 => GgmlDType::Q4_0,
        }
    }
}

impl fmt::Display for Quantization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Q8_0 => "q8_0",
            Self::Q4_0 => "q4_0",
        })
    }
}

impl FromStr for Quantization {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|q| q.to_string().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("the quantization must be q8_0 or q4_0, not {text:?}"))
    }
}

/// Converts the model in `folder` and writes it to `out`, which appears whole or not at all.
/// `progress` is told the bytes of published weights done, and their total.
pub(crate) fn convert(
    folder: &Path,
    quantization: Quantization,
    out: &Path,
    progress: &dyn Fn(u64, u64),
) -> Result<()> {
    let source = Source::open(folder)?;
    let files: Vec<_> = (source.weights.iter())
        .map(|(path, map)| SliceSafetensors::new(map).map_err(|error| Error::bad_file(path, error)))
        .collect::<Result<_>>()?;
    let mut writer = Writer::new(&source, &files, quantization, progress);
    match source.json::<Kind>("config.json")?.model_type.as_str() {
        name @ ("llama" | "qwen3") => llama::convert(&mut writer, name)?,
        "bert" => bert::convert(&mut writer)?,
        other => {
            return Err(source.bad(format!("it is a {other:?} model, not llama, qwen3 or bert")));
        }
    }
    writer.save(out)
}

#[derive(serde::Deserialize)]
struct Kind {
    model_type: String,
}

/// A model's folder as published.
pub(crate) struct Source {
    folder: PathBuf,
    /// In order of name.
    weights: Vec<(PathBuf, Mmap)>,
}

impl Source {
    pub fn open(folder: &Path) -> Result<Self> {
        let entries = std::fs::read_dir(folder).map_err(Error::io(folder))?;
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|end| end == "safetensors"));
        paths.sort();
        if paths.is_empty() {
            return Err(Error::bad_file(folder, "it holds no .safetensors file"));
        }
        let map = |path: PathBuf| gguf::map(&path).map(|(_, map)| (path, map));
        let weights = paths.into_iter().map(map).collect::<Result<_>>()?;
        Ok(Self { folder: folder.to_owned(), weights })
    }

    /// A digest of everything that decides the model's output, wherever the folder lies.
    pub fn fingerprint(&self) -> Result<String> {
        let mut hash = Sha256::new();
        for (_, weights) in &self.weights {
            hash.update(Sha256::digest(weights));
        }
        for name in ["config.json", "tokenizer.json", bert::LIMITS, bert::POOLING] {
            let text = self.has(name).then(|| self.text(name)).transpose()?;
            hash.update(Sha256::digest(text.unwrap_or_default()));
        }
        Ok(hex::encode(&hash.finalize()[..10]))
    }

    fn has(&self, name: &str) -> bool {
        self.folder.join(name).exists()
    }

    fn text(&self, name: &str) -> Result<String> {
        let path = self.folder.join(name);
        std::fs::read_to_string(&path).map_err(Error::io(&path))
    }

    fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        serde_json::from_str(&self.text(name)?)
            .map_err(|e| Error::bad_file(&self.folder.join(name), e))
    }

    fn bad(&self, reason: impl fmt::Display) -> Error {
        Error::bad_file(&self.folder, reason)
    }
}

/// Takes tensors from a [`Source`] and gathers the settings and tensors of a GGUF file.
struct Writer<'a> {
    source: &'a Source,
    quantization: Quantization,
    /// The tensors not yet taken: the file that holds each, and its size in bytes.
    unread: HashMap<String, (&'a SliceSafetensors<'a>, u64)>,
    total: u64,
    progress: &'a dyn Fn(u64, u64),
    settings: Vec<(String, Value)>,
    tensors: Vec<(String, QTensor)>,
}

impl<'a> Writer<'a> {
    fn new(
        source: &'a Source,
        files: &'a [SliceSafetensors<'a>],
        quantization: Quantization,
        progress: &'a dyn Fn(u64, u64),
    ) -> Self {
        let mut unread = HashMap::new();
        for file in files {
            let tensors = file.tensors().into_iter();
            unread.extend(tensors.map(|(name, view)| (name, (file, view.data().len() as u64))));
        }
        let total = unread.values().map(|(_, bytes)| bytes).sum();
        Self {
            source,
            quantization,
            unread,
            total,
            progress,
            settings: Vec::new(),
            tensors: Vec::new(),
        }
    }

    fn set(&mut self, key: impl Into<String>, value: Value) {
        self.settings.push((key.into(), value));
    }

    /// Names the architecture and sets its whole-number settings.
    fn describe(&mut self, architecture: &str, counts: &[(&str, u32)]) {
        self.set("general.architecture", Value::String(architecture.into()));
        self.set("general.quantization_version", Value::U32(2));
        let file_type = match self.quantization {
            Quantization::Q8_0 => 7,
            Quantization::Q4_0 => 2,
        };
        self.set("general.file_type", Value::U32(file_type));
        for &(name, count) in counts {
            self.set(format!("{architecture}.{name}"), Value::U32(count));
        }
    }

    fn has(&self, name: &str) -> bool {
        self.unread.contains_key(name)
    }

    fn take(&mut self, name: &str) -> Result<Tensor> {
        let left: u64 = self.unread.values().map(|(_, bytes)| bytes).sum();
        (self.progress)(self.total - left, self.total);
        let found = self.unread.remove(name);
        let (file, _) = found.ok_or_else(|| self.source.bad(format!("it has no tensor {name}")))?;
        let tensor = file.load(name, &Device::Cpu).and_then(|tensor| tensor.to_dtype(DType::F32));
        tensor.map_err(|error| self.source.bad(error))
    }

    fn put(
        &mut self,
        name: impl Into<String>,
        tensor: candle_core::Result<Tensor>,
        dtype: GgmlDType,
    ) -> Result<()> {
        let tensor = tensor.and_then(|tensor| QTensor::quantize(&tensor, dtype));
        self.tensors.push((name.into(), tensor.map_err(|error| self.source.bad(error))?));
        Ok(())
    }

    /// Renames a tensor, and quantizes it if it is a matrix.
    fn copy(&mut self, from: &str, to: impl Into<String>) -> Result<()> {
        let tensor = self.take(from)?;
        self.put_as_usual(to, tensor)
    }

    fn put_as_usual(&mut self, name: impl Into<String>, tensor: Tensor) -> Result<()> {
        let dtype = if tensor.rank() == 2 { self.quantization.dtype() } else { GgmlDType::F32 };
        self.put(name, Ok(tensor), dtype)
    }

    /// As [`Self::copy`], but a Q8_0 matrix uses only seven bits of each byte, which is quicker to
    /// multiply and costs an embedder next to nothing.
    fn copy_narrowly(&mut self, from: &str, to: String) -> Result<()> {
        let tensor = self.take(from)?;
        if tensor.rank() != 2
            || self.quantization != Quantization::Q8_0
            || !tensor.dims()[1].is_multiple_of(BLOCK)
        {
            return self.put_as_usual(to, tensor);
        }
        let narrow = || {
            let mut bytes = Vec::new();
            for block in tensor.flatten_all()?.to_vec1::<f32>()?.chunks(BLOCK) {
                let scale =
                    block.iter().fold(f32::MIN_POSITIVE, |top, value| value.abs().max(top)) / 63.0;
                bytes.extend(half::f16::from_f32(scale).to_le_bytes());
                bytes.extend(block.iter().map(|value| (value / scale).round() as i8 as u8));
            }
            qtensor_from_ggml(GgmlDType::Q8_0, &bytes, tensor.dims().to_vec(), &Device::Cpu)
        };
        self.tensors.push((to, narrow().map_err(|error| self.source.bad(error))?));
        Ok(())
    }

    fn save(self, out: &Path) -> Result<()> {
        let settings: Vec<_> = self.settings.iter().map(|(key, value)| (&**key, value)).collect();
        let tensors: Vec<_> = self.tensors.iter().map(|(name, tensor)| (&**name, tensor)).collect();
        nearlore_files::write_with(out, |file| {
            let mut file = ChecksumWriter::new(file);
            gguf_file::write(&mut file, &settings, &tensors).map_err(std::io::Error::other)?;
            file.finish()
        })
        .map_err(Error::io(out))?;
        (self.progress)(self.total, self.total);
        Ok(())
    }
}
