//! llama.cpp's GGUF format for LoRA adapters.

use std::collections::BTreeMap;

use crate::gguf_header::{CUT_SHORT, Header, Result, Tensor, Value};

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
        let header = Header::read(bytes)?;
        let settings = Settings::check(|key| header.get(bytes, key))?;

        let mut pairs = BTreeMap::<_, [Option<Factor>; 2]>::new();
        // llama.cpp's converter may include norms, which llama.cpp itself ignores.
        for tensor in header.tensors.iter().filter(|tensor| !tensor.name.ends_with("_norm.weight"))
        {
            let name = &tensor.name;
            let (target, side) = parse_name(name).ok_or_else(|| {
                format!("its tensor {name:?} is not a LoRA factor of one of a layer's matrices")
            })?;
            if pairs.entry(target).or_default()[side]
                .replace(Factor::read(tensor, bytes)?)
                .is_some()
            {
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
fn parse_name(name: &str) -> Option<((usize, &'static str), usize)> {
    let (layer, rest) = name.strip_prefix("blk.")?.split_once('.')?;
    let (matrix, side) = rest.split_once(".weight.")?;
    let matrix = MATRICES.into_iter().find(|&known| known == matrix)?;
    let side = ["lora_a", "lora_b"].iter().position(|&known| known == side)?;
    Some(((layer.parse().ok()?, matrix), side))
}

struct Settings<'a> {
    architecture: &'a str,
    alpha: f32,
    rank_stabilized: bool,
}

impl<'a> Settings<'a> {
    fn check(get: impl Fn(&str) -> Option<Value<'a>>) -> Result<Self> {
        let bad = |key| format!("its setting {key} is missing or out of range");
        if get("general.type") != Some(Value::Text("adapter"))
            || get("adapter.type") != Some(Value::Text("lora"))
        {
            return Err("it is a GGUF file, but not a LoRA adapter".into());
        }
        if get("adapter.alora.invocation_tokens").is_some() {
            return Err("it is an activated LoRA, which is not supported".into());
        }
        let Some(Value::Text(architecture)) = get("general.architecture") else {
            return Err(bad("general.architecture"));
        };
        let alpha = match get("adapter.lora.alpha") {
            None => 0.0,
            Some(Value::F32(alpha)) if alpha.is_finite() => alpha,
            Some(_) => return Err(bad("adapter.lora.alpha")),
        };
        let rank_stabilized = get("adapter.lora.use_rslora") == Some(Value::Bool(true));
        Ok(Self { architecture, alpha, rank_stabilized })
    }

    /// As in llama.cpp, where an alpha that is zero or absent leaves the update unscaled.
    fn scale(&self, rank: usize) -> f32 {
        let divisor = if self.rank_stabilized { (rank as f32).sqrt() } else { rank as f32 };
        if self.alpha == 0.0 { 1.0 } else { self.alpha / divisor }
    }
}

impl<'a> Factor<'a> {
    fn read(tensor: &Tensor, file: &'a [u8]) -> Result<Self> {
        let bad = |fault| Err(format!("its tensor {} {fault}", tensor.name));
        let [rows @ 1..=usize::MAX, columns @ 1..=usize::MAX] = tensor.shape[..] else {
            return bad("is not a matrix");
        };
        let data = file.get(tensor.start..).ok_or(CUT_SHORT)?;
        let len = rows.checked_mul(columns).ok_or(CUT_SHORT)?;
        let values = match tensor.encoding {
            0 => Values::F32(data.as_chunks().0.get(..len).ok_or(CUT_SHORT)?),
            1 => Values::F16(data.as_chunks().0.get(..len).ok_or(CUT_SHORT)?),
            _ => return bad("is neither F16 nor F32"),
        };
        if !values.fit_half_precision() {
            return bad("is damaged: a weight is huge or not a number");
        }
        Ok(Self { rows, columns, values })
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
