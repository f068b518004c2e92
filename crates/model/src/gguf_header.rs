//! The header of a GGUF file, a model's or an adapter's, with every length checked before it is
//! believed.
//!
//! candle's reader refuses a whole file for one tensor type that it does not know, such as IQ4_XS,
//! and adapters must also be readable in a build without candle.

use std::collections::HashMap;

/// The error is the reason that the file cannot be used.
pub(crate) type Result<T> = std::result::Result<T, String>;

pub(crate) const CUT_SHORT: &str = "it is cut short or damaged; download or copy it again";

/// GGUF's number for the type of an array.
const ARRAY: u32 = 9;

/// Where things are in a file. It holds no borrow, so it can be kept beside the file's mapping.
pub(crate) struct Header {
    /// Where each setting's value starts.
    settings: HashMap<String, usize>,
    pub tensors: Vec<Tensor>,
}

/// A tensor as the header describes it. Nothing says yet that it lies within the file.
pub(crate) struct Tensor {
    pub name: String,
    /// The length of a row comes last.
    pub shape: Vec<usize>,
    /// ggml's number for how its values are stored.
    pub encoding: u32,
    /// Its offset in the file.
    pub start: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Value<'a> {
    Integer(i128),
    F32(f32),
    Bool(bool),
    Text(&'a str),
    Array(Array<'a>),
    /// A double, or a text that is not UTF-8. No setting that matters here is either.
    Other,
}

/// The items of an array, read on demand.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Array<'a> {
    kind: u32,
    len: usize,
    items: Reader<'a>,
}

impl Header {
    pub fn read(file: &[u8]) -> Result<Self> {
        let mut reader = Reader(file.strip_prefix(b"GGUF").ok_or("it is not a GGUF file")?);
        if !matches!(reader.u32().ok_or(CUT_SHORT)?, 2 | 3) {
            return Err("its version of GGUF is not supported".into());
        }
        let mut header = reader.header(file.len()).ok_or(CUT_SHORT)?;
        let alignment = match header.get(file, "general.alignment") {
            None => 32,
            Some(Value::Integer(bytes @ 1..0x1_0000_0000)) if bytes.count_ones() == 1 => bytes,
            Some(_) => return Err("its header's general.alignment is not a power of two".into()),
        };
        let data = (file.len() - reader.0.len()).checked_next_multiple_of(alignment as usize);
        for tensor in &mut header.tensors {
            tensor.start = data.and_then(|data| data.checked_add(tensor.start)).ok_or(CUT_SHORT)?;
        }
        Ok(header)
    }

    /// A setting of the `file` that this was read from.
    pub fn get<'a>(&self, file: &'a [u8], key: &str) -> Option<Value<'a>> {
        Reader(&file[*self.settings.get(key)?..]).value()
    }
}

impl<'a> Iterator for Array<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        self.len = self.len.checked_sub(1)?;
        self.items.scalar(self.kind)
    }
}

/// The part of the file that is still unread. Each method gives nothing if the file is damaged.
#[derive(Clone, Copy, PartialEq)]
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// Leaves the tensors' offsets counting from the start of their data.
    fn header(&mut self, file_len: usize) -> Option<Header> {
        let (tensors, settings) = (self.size()?, self.size()?);
        let setting = |_| {
            let (key, at) = (self.name()?, file_len - self.0.len());
            self.value().map(|_| (key, at))
        };
        let settings = (0..settings).map(setting).collect::<Option<_>>()?;
        Some(Header {
            settings,
            tensors: (0..tensors).map(|_| self.tensor()).collect::<Option<_>>()?,
        })
    }

    fn tensor(&mut self) -> Option<Tensor> {
        // ggml has at most four dimensions.
        let (name, rank) = (self.name()?, self.u32().filter(|rank| (1..=4).contains(rank))?);
        let mut shape: Vec<_> = (0..rank).map(|_| self.size()).collect::<Option<_>>()?;
        shape.reverse();
        Some(Tensor { name, shape, encoding: self.u32()?, start: self.size()? })
    }

    fn value(&mut self) -> Option<Value<'a>> {
        match self.u32()? {
            ARRAY => {
                let array = Array { kind: self.u32()?, len: self.size()?, items: *self };
                (0..array.len).try_for_each(|_| self.scalar(array.kind).map(drop))?;
                Some(Value::Array(array))
            }
            kind => self.scalar(kind),
        }
    }

    /// `kind` is GGUF's number for the value's type.
    fn scalar(&mut self, kind: u32) -> Option<Value<'a>> {
        Some(match kind {
            0 => Value::Integer(u8::from_le_bytes(self.take()?).into()),
            1 => Value::Integer(i8::from_le_bytes(self.take()?).into()),
            2 => Value::Integer(u16::from_le_bytes(self.take()?).into()),
            3 => Value::Integer(i16::from_le_bytes(self.take()?).into()),
            4 => Value::Integer(u32::from_le_bytes(self.take()?).into()),
            5 => Value::Integer(i32::from_le_bytes(self.take()?).into()),
            6 => Value::F32(f32::from_le_bytes(self.take()?)),
            7 => Value::Bool(self.take()? != [0]),
            8 => str::from_utf8(self.bytes()?).map_or(Value::Other, Value::Text),
            10 => Value::Integer(u64::from_le_bytes(self.take()?).into()),
            11 => Value::Integer(i64::from_le_bytes(self.take()?).into()),
            12 => self.take::<8>().map(|_| Value::Other)?,
            _ => return None,
        })
    }

    /// No name is empty, which stops a file of zeros from being read as millions of entries.
    fn name(&mut self) -> Option<String> {
        str::from_utf8(self.bytes()?).ok().filter(|name| !name.is_empty()).map(String::from)
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.size()?;
        self.0.split_off(..len)
    }

    fn size(&mut self) -> Option<usize> {
        usize::try_from(u64::from_le_bytes(self.take()?)).ok()
    }

    fn u32(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }
}
