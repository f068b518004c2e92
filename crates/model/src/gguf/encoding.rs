//! The ways that a GGUF file may store a tensor's values.

use candle_core::Device;
use candle_core::quantized::GgmlDType;
use candle_core::quantized::ggml_file::qtensor_from_ggml;

use crate::kernels::{BLOCK, Format, Weights};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    /// The kernels multiply it as it is.
    Native(Format),
    /// candle turns it into floats.
    Foreign(GgmlDType),
}

impl Encoding {
    /// From ggml's number for it. The error names one that is not supported.
    pub fn from_number(number: u32) -> Result<Self, String> {
        Ok(match number {
            2 => Self::Native(Format::Q4),
            6 => Self::Native(Format::Q5),
            8 => Self::Native(Format::Q8),
            12 => Self::Native(Format::Q4K),
            13 => Self::Native(Format::Q5K),
            14 => Self::Native(Format::Q6K),
            20 => Self::Native(Format::Iq4Nl),
            23 => Self::Native(Format::Iq4Xs),
            0 => Self::Foreign(GgmlDType::F32),
            1 => Self::Foreign(GgmlDType::F16),
            3 => Self::Foreign(GgmlDType::Q4_1),
            7 => Self::Foreign(GgmlDType::Q5_1),
            10 => Self::Foreign(GgmlDType::Q2K),
            11 => Self::Foreign(GgmlDType::Q3K),
            30 => Self::Foreign(GgmlDType::BF16),
            19 | 29 => return Err("IQ1".into()),
            16 | 17 | 22 => return Err("IQ2".into()),
            18 | 21 => return Err("IQ3".into()),
            34 | 35 => return Err("ternary weights".into()),
            39 => return Err("MXFP4".into()),
            _ => return Err(format!("ggml's type {number}")),
        })
    }

    /// The values that are stored together, and the bytes that they take.
    pub fn chunk(self) -> (usize, usize) {
        match self {
            Self::Native(format) => (format.chunk_blocks() * BLOCK, format.chunk_bytes()),
            Self::Foreign(dtype) => (dtype.block_size(), dtype.type_size()),
        }
    }

    /// The values of whole chunks.
    pub fn decode(self, bytes: &[u8]) -> candle_core::Result<Vec<f32>> {
        let len = bytes.len() / self.chunk().1 * self.chunk().0;
        match self {
            Self::Native(format) => {
                let row = Weights { format, blocks: len / BLOCK, bytes }.row(0);
                Ok(row.flat_map(|block| block.0).collect())
            }
            Self::Foreign(dtype) => {
                let tensor = qtensor_from_ggml(dtype, bytes, vec![len], &Device::Cpu)?;
                tensor.dequantize(&Device::Cpu)?.to_vec1()
            }
        }
    }
}
