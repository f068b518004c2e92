//! llama.cpp's GGUF format for LoRA adapters, with every length checked before it is believed.
//!
//! Models are read by candle, but adapters must also be readable in a build that lacks it.

use std::collections::BTreeMap;

/// The error is the reason that the file cannot be used.
type Result<T> = std::result::Result<T, String>;

const CUT_SHORT: &str = "it is cut short or damaged; download or copy it again";

/// The matrices of a layer that an adapter may update.
const MATRICES: [&str; 7] =
    ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];

/// What an adapter's file holds.
pub(crate) struct Contents<'a> {
    pub architecture: &'a str,
    /// By the layer and the name of the matrix that each updates.
    pub updates: BTreeMap<(usize, &'a str), Update<'a>>,
}

/// Adds `scale × b × a` to a matrix. The rank is the number of rows of `a` and of columns of `b`.
pub(crate) struct Update<'a> {
    pub a: Factor<'a>,
    pub b: Factor<'a>,
    pub scale: f32,
}

/// A matrix, row after row.
#[derive(Clone, Copy)]
pub(crate) struct Factor<'a> {
    pub rows: usize,
    pub columns: usize,
    pub values: Values<'a>,
}

/// Finite floats, in little-endian order.
#[derive(Clone, Copy)]
pub(crate) enum Values<'a> {
    F16(&'a [[u8; 2]]),
    F32(&'a [[u8; 4]]),
}

impl<'a> Contents<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut header = Reader(bytes.strip_prefix(b"GGUF").ok_or("it is not a GGUF file")?);
        if !matches!(header.u32()?, 2 | 3) {
            return Err("its version of GGUF is not supported".into());
        }
        let (tensor_count, setting_count) = (header.size()?, header.size()?);
        let settings = (0..setting_count).map(|_| Ok((header.text()?, header.value()?)));
        let settings = Settings::check(&settings.collect::<Result<_>>()?)?;
        let tensors: Vec<_> = (0..tensor_count).map(|_| header.tensor()).collect::<Result<_>>()?;
        let start = (bytes.len() - header.0.len()).checked_next_multiple_of(settings.alignment);
        let data = start.and_then(|start| bytes.get(start..)).ok_or(CUT_SHORT)?;

        let mut pairs = BTreeMap::<_, [Option<Factor>; 2]>::new();
        // llama.cpp's converter may include norms, which llama.cpp itself ignores.
        for tensor in tensors.iter().filter(|tensor| !tensor.name.ends_with("_norm.weight")) {
            let name = tensor.name;
            let (target, side) = parse_name(name).ok_or_else(|| {
                format!("its tensor {name:?} is not a LoRA factor of one of a layer's matrices")
            })?;
            if pairs.entry(target).or_default()[side].replace(tensor.factor(data)?).is_some() {
                return Err(format!("it has the tensor {name} twice"));
            }
        }
        if pairs.is_empty() {
            return Err("it updates no matrix".into());
        }
        let updates = pairs.into_iter().map(|((layer, matrix), pair)| match pair {
            [Some(a), Some(b)] if a.rows == b.columns => {
                Ok(((layer, matrix), Update { a, b, scale: settings.scale(a.rows) }))
            }
            _ => Err(format!("blk.{layer}.{matrix} needs a lora_a and a lora_b of the same rank")),
        });
        Ok(Self { architecture: settings.architecture, updates: updates.collect::<Result<_>>()? })
    }
}

/// The layer and matrix that a tensor updates, with 0 for `lora_a` or 1 for `lora_b`.
fn parse_name(name: &str) -> Option<((usize, &str), usize)> {
    let (layer, rest) = name.strip_prefix("blk.")?.split_once('.')?;
    let (matrix, side) = rest.split_once(".weight.").filter(|(own, _)| MATRICES.contains(own))?;
    let side = ["lora_a", "lora_b"].iter().position(|&known| known == side)?;
    Some(((layer.parse().ok()?, matrix), side))
}

struct Settings<'a> {
    architecture: &'a str,
    alignment: usize,
    alpha: f32,
    rank_stabilized: bool,
}

impl<'a> Settings<'a> {
    fn check(values: &BTreeMap<&str, Value<'a>>) -> Result<Self> {
        let bad = |key| format!("its setting {key} is missing or out of range");
        if values.get("general.type") != Some(&Value::Text("adapter"))
            || values.get("adapter.type") != Some(&Value::Text("lora"))
        {
            return Err("it is a GGUF file, but not a LoRA adapter".into());
        }
        if values.contains_key("adapter.alora.invocation_tokens") {
            return Err("it is an activated LoRA, which is not supported".into());
        }
        let Some(&Value::Text(architecture)) = values.get("general.architecture") else {
            return Err(bad("general.architecture"));
        };
        let alignment = match values.get("general.alignment") {
            None => 32,
            Some(&Value::U32(alignment)) if alignment.is_power_of_two() => alignment as usize,
            Some(_) => return Err(bad("general.alignment")),
        };
        let alpha = match values.get("adapter.lora.alpha") {
            None => 0.0,
            Some(&Value::F32(alpha)) if alpha.is_finite() => alpha,
            Some(_) => return Err(bad("adapter.lora.alpha")),
        };
        let rank_stabilized = values.get("adapter.lora.use_rslora") == Some(&Value::Bool(true));
        Ok(Self { architecture, alignment, alpha, rank_stabilized })
    }

    /// As in llama.cpp, where an alpha that is zero or absent leaves the update unscaled.
    fn scale(&self, rank: usize) -> f32 {
        let divisor = if self.rank_stabilized { (rank as f32).sqrt() } else { rank as f32 };
        if self.alpha == 0.0 { 1.0 } else { self.alpha / divisor }
    }
}

#[derive(PartialEq)]
enum Value<'a> {
    U32(u32),
    F32(f32),
    Bool(bool),
    Text(&'a str),
    /// Of a type that no setting of an adapter has.
    Other,
}

/// A tensor as the header describes it.
struct Tensor<'a> {
    name: &'a str,
    /// The length of a row comes first.
    dimensions: Vec<usize>,
    format: u32,
    offset: usize,
}

impl Tensor<'_> {
    fn factor<'a>(&self, data: &'a [u8]) -> Result<Factor<'a>> {
        let bad = |fault| Err(format!("its tensor {} {fault}", self.name));
        let [columns @ 1..=usize::MAX, rows @ 1..=usize::MAX] = self.dimensions[..] else {
            return bad("is not a matrix");
        };
        let data = data.get(self.offset..).ok_or(CUT_SHORT)?;
        let len = rows.checked_mul(columns).ok_or(CUT_SHORT)?;
        let values = match self.format {
            0 => Values::F32(data.as_chunks().0.get(..len).ok_or(CUT_SHORT)?),
            1 => Values::F16(data.as_chunks().0.get(..len).ok_or(CUT_SHORT)?),
            _ => return bad("is neither F16 nor F32"),
        };
        if !values.fit_half_precision() {
            return bad("is damaged: a weight is huge or not a number");
        }
        Ok(Factor { rows, columns, values })
    }
}

impl Values<'_> {
    fn fit_half_precision(self) -> bool {
        const LARGEST: f32 = 65_504.0;
        const EXPONENT: u16 = 0x7c00;
        match self {
            Self::F16(all) => all.iter().all(|&one| u16::from_le_bytes(one) & EXPONENT != EXPONENT),
            Self::F32(all) => all.iter().all(|&one| f32::from_le_bytes(one).abs() <= LARGEST),
        }
    }
}

/// The part of the file that is still unread.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn size(&mut self) -> Result<usize> {
        usize::try_from(u64::from_le_bytes(self.take()?)).map_err(|_| CUT_SHORT.into())
    }

    fn text(&mut self) -> Result<&'a str> {
        let len = self.size()?;
        let bytes = self.0.split_off(..len).ok_or(CUT_SHORT)?;
        str::from_utf8(bytes).map_err(|_| CUT_SHORT.into())
    }

    fn value(&mut self) -> Result<Value<'a>> {
        const ARRAY: u32 = 9;
        match self.u32()? {
            ARRAY => {
                let (kind, len) = (self.u32()?, self.size()?);
                (0..len).try_fold(Value::Other, |other, _| self.scalar(kind).map(|_| other))
            }
            kind => self.scalar(kind),
        }
    }

    /// `kind` is GGUF's number for the value's type.
    fn scalar(&mut self, kind: u32) -> Result<Value<'a>> {
        match kind {
            4 => self.u32().map(Value::U32),
            6 => self.take().map(f32::from_le_bytes).map(Value::F32),
            7 => self.take().map(|[byte]| Value::Bool(byte != 0)),
            8 => self.text().map(Value::Text),
            0 | 1 => self.take::<1>().map(|_| Value::Other),
            2 | 3 => self.take::<2>().map(|_| Value::Other),
            5 => self.take::<4>().map(|_| Value::Other),
            10..=12 => self.take::<8>().map(|_| Value::Other),
            _ => Err(CUT_SHORT.into()),
        }
    }

    fn tensor(&mut self) -> Result<Tensor<'a>> {
        let name = self.text()?;
        let dimensions = (0..self.u32()?).map(|_| self.size()).collect::<Result<_>>()?;
        Ok(Tensor { name, dimensions, format: self.u32()?, offset: self.size()? })
    }
}
