//! A memory-mapped GGUF file, with every length checked before it is believed.

mod encoding;

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;

use crate::gguf_header::{self, CUT_SHORT, Header, Value};
use crate::kernels::{BLOCK, Block, Format, InstructionSet, Quantized, Weights};
use crate::{Control, Error, Result};
use encoding::Encoding;

/// Blocks converted between two looks at the [`Control`]: a few milliseconds' worth.
const CONVERSION_STEP: usize = 8192;

pub(crate) struct Gguf {
    path: PathBuf,
    file: File,
    map: Arc<Mmap>,
    header: Header,
    tensors: HashMap<String, Tensor>,
}

/// A tensor that lies within the file.
struct Tensor {
    shape: Vec<usize>,
    encoding: Encoding,
    range: Range<usize>,
}

impl Gguf {
    /// Reads the header and checks that every tensor lies within the file. No weight is touched.
    pub fn open(path: &Path) -> Result<Self> {
        let (file, map) = map(path)?;
        // Huge pages read about a tenth faster. Where the system has none, nothing is lost.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        let bad = |reason| Error::bad_file(path, reason);
        let header = Header::read(&map).map_err(bad)?;
        let locate = |tensor: &gguf_header::Tensor| {
            Ok((tensor.name.clone(), Tensor::locate(tensor, map.len())?))
        };
        let tensors = header.tensors.iter().map(locate).collect::<Result<_, _>>().map_err(bad)?;
        Ok(Self { path: path.to_owned(), file, map: Arc::new(map), header, tensors })
    }

    /// An error about this file.
    pub fn bad(&self, reason: impl Display) -> Error {
        Error::bad_file(&self.path, reason)
    }

    pub fn architecture(&self) -> Result<&str> {
        self.text("general.architecture")
    }

    pub fn get(&self, key: &str) -> Option<Value<'_>> {
        self.header.get(&self.map, key)
    }

    pub fn text(&self, key: &str) -> Result<&str> {
        self.setting(key, as_text)
    }

    pub fn texts(&self, key: &str) -> Result<Vec<&str>> {
        self.setting(key, |value| match value {
            Value::Array(items) => items.map(as_text).collect(),
            _ => None,
        })
    }

    /// The architecture's setting `name`, a whole number from 1 to `most`.
    pub fn count(&self, name: &str, most: usize) -> Result<usize> {
        self.setting(&self.key(name)?, |value| match value {
            Value::Integer(count @ 1..) => {
                usize::try_from(count).ok().filter(|&count| count <= most)
            }
            _ => None,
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
        self.setting(&self.key(name)?, |value| match value {
            Value::F32(number) if number.is_finite() && number > 0.0 => Some(number),
            _ => None,
        })
    }

    fn key(&self, name: &str) -> Result<String> {
        Ok(format!("{}.{name}", self.architecture()?))
    }

    fn setting<'a, T>(&'a self, key: &str, read: impl Fn(Value<'a>) -> Option<T>) -> Result<T> {
        let value = self.get(key).and_then(read);
        value.ok_or_else(|| self.bad(format!("its setting {key} is missing or out of range")))
    }

    pub fn tensor_names(&self) -> impl Iterator<Item = &str> {
        self.tensors.keys().map(String::as_str)
    }

    /// The length of the tensor's first dimension, if the tensor exists.
    pub fn rows(&self, name: &str) -> Option<usize> {
        self.tensors.get(name)?.shape.first().copied()
    }

    /// Bytes that the tensors occupy once [`Gguf::matrix`] and [`Gguf::floats`] have read them all.
    pub fn loaded_bytes(&self) -> u64 {
        let size = |tensor: &Tensor| match tensor.shape[..] {
            [rows, columns] => tensor.matrix_bytes(rows, columns),
            _ => tensor.shape.iter().product::<usize>() * size_of::<f32>(),
        };
        self.tensors.values().map(|tensor| size(tensor) as u64).sum()
    }

    /// A small tensor of the given shape, as floats.
    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensor(name, shape)?;
        tensor.encoding.decode(&self.read(tensor.range.clone())?).map_err(|error| self.bad(error))
    }

    /// As [`Gguf::floats`], for a shape whose rows are whole blocks.
    pub fn blocks(&self, name: &str, shape: &[usize]) -> Result<Vec<Block>> {
        Ok(to_blocks(&self.floats(name, shape)?))
    }

    /// A weight matrix. `columns` is a multiple of 32.
    ///
    /// One in a [`Format`] stays in the mapping, unless it needs padding to whole bands. Any other
    /// is converted to Q8_0.
    pub fn matrix(
        &self,
        name: &str,
        rows: usize,
        columns: usize,
        control: &Control,
    ) -> Result<Matrix> {
        let tensor = self.tensor(name, &[rows, columns])?;
        let (range, format, blocks) = (tensor.range.clone(), tensor.format(), columns / BLOCK);
        let is_native = matches!(tensor.encoding, Encoding::Native(_));
        if is_native && rows.is_multiple_of(BLOCK) {
            let storage = Storage::Mapped(Arc::clone(&self.map), range);
            return Ok(Matrix { format, rows, blocks, storage });
        }

        let len = tensor.matrix_bytes(rows, columns);
        let mut bytes = Vec::with_capacity(len);
        let step = range.len() / rows * CONVERSION_STEP.div_ceil(blocks);
        for start in range.clone().step_by(step) {
            control.check()?;
            let piece = self.read(start..range.end.min(start + step))?;
            if is_native {
                bytes.extend(piece);
                continue;
            }
            let values = tensor.encoding.decode(&piece).map_err(|error| self.bad(error))?;
            let mut quantized = vec![Quantized::default(); values.len() / BLOCK];
            InstructionSet::best().quantize(&to_blocks(&values), &mut quantized);
            for block in quantized {
                bytes.extend(block.to_weights());
            }
        }
        bytes.resize(len, 0);
        Ok(Matrix { format, rows, blocks, storage: Storage::Copied(bytes) })
    }

    fn tensor(&self, name: &str, shape: &[usize]) -> Result<&Tensor> {
        let tensor = self.tensors.get(name);
        let tensor = tensor.ok_or_else(|| self.bad(format!("it has no tensor {name}")))?;
        match &tensor.shape {
            found if found == shape => Ok(tensor),
            found => Err(self.bad(format!("its tensor {name} is {found:?}, not {shape:?}"))),
        }
    }

    /// Reads through the file and not the mapping, so that the bytes do not stay resident.
    fn read(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let (mut bytes, mut file) = (vec![0; range.len()], &self.file);
        file.seek(SeekFrom::Start(range.start as u64))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(Error::io(&self.path))?;
        Ok(bytes)
    }
}

impl Tensor {
    fn locate(tensor: &gguf_header::Tensor, file_len: usize) -> gguf_header::Result<Self> {
        let gguf_header::Tensor { name, shape, encoding, start } = tensor;
        let encoding = Encoding::from_number(*encoding).map_err(|unknown| {
            format!("its tensor {name:?} is stored as {unknown}, which is not supported; use a file in Q4_K_M, IQ4_XS or Q8_0")
        })?;
        let (values, bytes) = encoding.chunk();
        if !shape.last().is_some_and(|row| row.is_multiple_of(values)) || shape.contains(&0) {
            return Err("it is damaged: a tensor has an impossible shape".into());
        }
        let count = shape.iter().try_fold(1_usize, |all, &len| all.checked_mul(len));
        let end = count.and_then(|count| (count / values).checked_mul(bytes)?.checked_add(*start));
        let end = end.filter(|&end| end <= file_len).ok_or(CUT_SHORT)?;
        Ok(Self { shape: shape.clone(), encoding, range: *start..end })
    }

    /// Its format once loaded as a matrix.
    fn format(&self) -> Format {
        match self.encoding {
            Encoding::Native(format) => format,
            Encoding::Foreign(_) => Format::Q8,
        }
    }

    /// Its size once loaded as a matrix.
    fn matrix_bytes(&self, rows: usize, columns: usize) -> usize {
        let (values, bytes) = Encoding::Native(self.format()).chunk();
        rows.next_multiple_of(BLOCK) * (columns / values) * bytes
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

fn as_text(value: Value<'_>) -> Option<&str> {
    match value {
        Value::Text(text) => Some(text),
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
    Copied(Vec<u8>),
}

impl Matrix {
    /// The same, marked as [`Format::Q7`] if it is. This reads every weight.
    pub fn narrowed(self) -> Self {
        let fits = |block: &[u8]| {
            block[2..].iter().fold(0, |bits, byte| bits | byte.wrapping_add(64)) < 128
        };
        let is_narrow = self.format == Format::Q8
            && self.weights().bytes.chunks(Format::Q8.chunk_bytes()).all(fits);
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
            Storage::Copied(bytes) => bytes,
        };
        Weights { format: self.format, blocks: self.blocks, bytes }
    }
}
