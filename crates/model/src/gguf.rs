//! A memory-mapped GGUF file, with every length checked before it is believed.

use std::fmt::Display;
use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use candle_core::Device;
use candle_core::quantized::GgmlDType;
use candle_core::quantized::ggml_file::qtensor_from_ggml;
use candle_core::quantized::gguf_file::{Content, TensorInfo, Value};
use memmap2::Mmap;

use crate::kernels::{BLOCK, Block, Format, InstructionSet, Quantized, Weights};
use crate::{Control, Error, Result};

/// Blocks converted between two looks at the [`Control`]: a few milliseconds' worth.
const CONVERSION_STEP: usize = 8192;

pub(crate) struct Gguf {
    path: PathBuf,
    file: File,
    map: Arc<Mmap>,
    content: Content,
}

impl Gguf {
    /// Reads the header and checks that every tensor lies within the file. No weight is touched.
    pub fn open(path: &Path) -> Result<Self> {
        let (file, map) = map(path)?;
        if !map.starts_with(b"GGUF") {
            return Err(Error::bad_file(path, "it is not a GGUF file"));
        }
        // Huge pages read about a tenth faster. Where the system has none, nothing is lost.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        // candle divides by the file's alignment without looking at it.
        let content = std::panic::catch_unwind(|| Content::read(&mut Cursor::new(&map[..])))
            .unwrap_or_else(|_| Err(candle_core::Error::msg("an impossible value")))
            .map_err(|error| {
                let reason = "its header is cut short, damaged or uses an unsupported quantization";
                Error::bad_file(path, format!("{reason}: {error}"))
            })?;
        let gguf = Self { path: path.to_owned(), file, map: Arc::new(map), content };
        for info in gguf.content.tensor_infos.values() {
            gguf.range(info)?;
        }
        Ok(gguf)
    }

    /// An error about this file.
    pub fn bad(&self, reason: impl Display) -> Error {
        Error::bad_file(&self.path, reason)
    }

    pub fn architecture(&self) -> Result<&str> {
        self.text("general.architecture")
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.content.metadata.get(key)
    }

    pub fn text(&self, key: &str) -> Result<&str> {
        self.setting(key, |value| value.to_string().ok().map(String::as_str))
    }

    pub fn texts(&self, key: &str) -> Result<Vec<&str>> {
        self.setting(key, |value| {
            let items = value.to_vec().ok()?.iter();
            items.map(|item| item.to_string().ok().map(String::as_str)).collect()
        })
    }

    /// The architecture's setting `name`, a whole number from 1 to `most`.
    pub fn count(&self, name: &str, most: usize) -> Result<usize> {
        self.setting(&self.key(name)?, |value| {
            let count = usize::try_from(value.to_u64().ok()?).ok()?;
            (1..=most).contains(&count).then_some(count)
        })
    }

    /// As [`Gguf::count`], for a setting that may be left out.
    pub fn count_or(&self, name: &str, most: usize, default: usize) -> Result<usize> {
        match self.get(&self.key(name)?) {
            Some(_) => self.count(name, most),
            None => Ok(default),
        }
    }

    /// The architecture's setting `name`, a positive number.
    pub fn number(&self, name: &str) -> Result<f32> {
        self.setting(&self.key(name)?, |value| {
            value.to_f32().ok().filter(|number| number.is_finite() && *number > 0.0)
        })
    }

    fn key(&self, name: &str) -> Result<String> {
        Ok(format!("{}.{name}", self.architecture()?))
    }

    fn setting<'a, T>(&'a self, key: &str, read: impl Fn(&'a Value) -> Option<T>) -> Result<T> {
        let value = self.get(key).and_then(read);
        value.ok_or_else(|| self.bad(format!("its setting {key} is missing or out of range")))
    }

    pub fn tensor_names(&self) -> impl Iterator<Item = &str> {
        self.content.tensor_infos.keys().map(String::as_str)
    }

    /// The length of the tensor's first dimension, if the tensor exists.
    pub fn rows(&self, name: &str) -> Option<usize> {
        self.content.tensor_infos.get(name)?.shape.dims().first().copied()
    }

    /// The whole file.
    #[cfg(feature = "transformers")]
    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Bytes that the tensors occupy once [`Gguf::matrix`] and [`Gguf::floats`] have read them all.
    pub fn loaded_bytes(&self) -> u64 {
        let size = |info: &TensorInfo| match *info.shape.dims() {
            [rows, columns] => {
                let format = native(info.ggml_dtype, rows).unwrap_or(Format::Q8);
                rows.next_multiple_of(BLOCK) * (columns / BLOCK) * format.block_bytes()
            }
            _ => info.shape.elem_count() * size_of::<f32>(),
        };
        self.content.tensor_infos.values().map(|info| size(info) as u64).sum()
    }

    /// A small tensor of the given shape, as floats.
    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let info = self.tensor(name, shape)?;
        self.decode(info.ggml_dtype, self.range(info)?)
    }

    /// As [`Gguf::floats`], for a shape whose rows are whole blocks.
    pub fn blocks(&self, name: &str, shape: &[usize]) -> Result<Vec<Block>> {
        Ok(to_blocks(&self.floats(name, shape)?))
    }

    /// A weight matrix. `columns` is a multiple of 32.
    ///
    /// Q8_0 and Q4_0 stay in the mapping. Any other type is converted to Q8_0, which is finer than
    /// every K-quant, and so is a matrix that needs padding to whole bands.
    pub fn matrix(
        &self,
        name: &str,
        rows: usize,
        columns: usize,
        control: &Control,
    ) -> Result<Matrix> {
        let info = self.tensor(name, &[rows, columns])?;
        let (range, blocks) = (self.range(info)?, columns / BLOCK);
        if let Some(format) = native(info.ggml_dtype, rows) {
            let storage = Storage::Mapped(Arc::clone(&self.map), range);
            return Ok(Matrix { format, rows, blocks, storage });
        }

        let len = rows.next_multiple_of(BLOCK) * blocks * Format::Q8.block_bytes();
        let mut bytes = Vec::with_capacity(len);
        let step = range.len() / rows * CONVERSION_STEP.div_ceil(blocks);
        for start in range.clone().step_by(step) {
            control.check()?;
            let values = self.decode(info.ggml_dtype, start..range.end.min(start + step))?;
            let mut quantized = vec![Quantized::default(); values.len() / BLOCK];
            InstructionSet::best().quantize(&to_blocks(&values), &mut quantized);
            for block in quantized {
                bytes.extend(block.to_weights());
            }
        }
        bytes.resize(len, 0);
        Ok(Matrix { format: Format::Q8, rows, blocks, storage: Storage::Converted(bytes) })
    }

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<&TensorInfo> {
        let info = self.content.tensor_infos.get(name);
        let info = info.ok_or_else(|| self.bad(format!("it has no tensor {name}")))?;
        match info.shape.dims() {
            found if found == shape => Ok(info),
            found => Err(self.bad(format!("its tensor {name} is {found:?}, not {shape:?}"))),
        }
    }

    /// Reads through the file and not the mapping, so that the old form does not stay resident.
    fn decode(&self, dtype: GgmlDType, range: Range<usize>) -> Result<Vec<f32>> {
        let mut bytes = vec![0; range.len()];
        let mut file = &self.file;
        file.seek(SeekFrom::Start(range.start as u64))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(Error::io(&self.path))?;
        let len = bytes.len() / dtype.type_size() * dtype.block_size();
        qtensor_from_ggml(dtype, &bytes, vec![len], &Device::Cpu)
            .and_then(|tensor| tensor.dequantize(&Device::Cpu)?.to_vec1())
            .map_err(|error| self.bad(error))
    }

    fn range(&self, info: &TensorInfo) -> Result<Range<usize>> {
        let (dtype, dims) = (info.ggml_dtype, info.shape.dims());
        if !dims.last().is_some_and(|&row| row.is_multiple_of(dtype.block_size()))
            || dims.contains(&0)
        {
            return Err(self.bad("it is damaged: a tensor has an impossible shape"));
        }
        let within_file = || {
            let elements = dims.iter().try_fold(1_usize, |all, &dim| all.checked_mul(dim))?;
            let len = (elements / dtype.block_size()).checked_mul(dtype.type_size())?;
            let start = self.content.tensor_data_offset.checked_add(info.offset)?;
            let start = usize::try_from(start).ok()?;
            Some(start..start.checked_add(len).filter(|&end| end <= self.map.len())?)
        };
        within_file().ok_or_else(|| self.bad("it is cut short; download or copy it again"))
    }
}

/// Opens a file and maps it for reading.
#[allow(unsafe_code)]
pub(crate) fn map(path: &Path) -> Result<(File, Mmap)> {
    let file = File::open(path).map_err(Error::io(path))?;
    if !file.metadata().map_err(Error::io(path))?.is_file() {
        return Err(Error::bad_file(path, "it is not a file"));
    }
    // SAFETY: sound while nobody writes to the file. This crate replaces files only by renaming,
    // and `Models` asks the same of a host that supplies its own.
    let map = unsafe { Mmap::map(&file) }.map_err(Error::io(path))?;
    Ok((file, map))
}

/// The format of a matrix that the kernels can read where it lies.
fn native(dtype: GgmlDType, rows: usize) -> Option<Format> {
    match dtype {
        _ if !rows.is_multiple_of(BLOCK) => None,
        GgmlDType::Q8_0 => Some(Format::Q8),
        GgmlDType::Q4_0 => Some(Format::Q4),
        _ => None,
    }
}

fn to_blocks(values: &[f32]) -> Vec<Block> {
    values.as_chunks().0.iter().copied().map(Block).collect()
}

/// Weights in a format that the kernels read, padded with zeros to whole bands of 32 rows.
pub(crate) struct Matrix {
    format: Format,
    rows: usize,
    blocks: usize,
    storage: Storage,
}

enum Storage {
    Mapped(Arc<Mmap>, Range<usize>),
    Converted(Vec<u8>),
}

impl Matrix {
    /// The same, marked as [`Format::Q7`] if it is. This reads every weight.
    pub fn narrowed(self) -> Self {
        let fits = |block: &[u8]| {
            block[2..].iter().fold(0, |bits, byte| bits | byte.wrapping_add(64)) < 128
        };
        let is_narrow = self.format == Format::Q8
            && self.weights().bytes.chunks(Format::Q8.block_bytes()).all(fits);
        if is_narrow { Self { format: Format::Q7, ..self } } else { self }
    }

    /// Rows before padding.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn bands(&self) -> usize {
        self.rows.div_ceil(BLOCK)
    }

    pub fn weights(&self) -> Weights<'_> {
        let bytes = match &self.storage {
            Storage::Mapped(map, range) => &map[range.clone()],
            Storage::Converted(bytes) => bytes,
        };
        Weights { format: self.format, blocks: self.blocks, bytes }
    }
}
