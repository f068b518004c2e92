//! The checksum at the end of each GGUF file that this crate writes: the CRC-32 of everything
//! before it, little-endian, and then [`MAGIC`].
//!
//! It follows the tensors, where other readers of GGUF do not look. Among the settings, it would
//! be copied by tools that requantize a file, and would then be wrong.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::{Error, Result};

const MAGIC: [u8; 8] = *b"NLcrc32\n";
const TRAILER_BYTES: u64 = 12;

/// The length and CRC-32 of the built-in models as they were converted before files carried a
/// checksum: the embedder, the 135M model, and the 360M model in Q8_0 and Q4_0.
const WITHOUT_TRAILER: [(u64, u32); 4] = [
    (24_724_352, 0x5668_6b9f),
    (144_810_624, 0x5c56_0d9d),
    (386_404_512, 0x6460_ea78),
    (229_118_112, 0x8628_936b),
];

/// Passes bytes on, and keeps their checksum.
pub(crate) struct ChecksumWriter<W> {
    out: W,
    hasher: crc32fast::Hasher,
    written: u64,
}

impl<W: Write> ChecksumWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out, hasher: crc32fast::Hasher::new(), written: 0 }
    }

    /// Ends the file with its checksum.
    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(&self.hasher.finalize().to_le_bytes())?;
        self.out.write_all(&MAGIC)
    }
}

impl<W: Write> Write for ChecksumWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.out.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// candle's writer seeks only to learn its position.
impl<W> Seek for ChecksumWriter<W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match to {
            SeekFrom::Current(0) => Ok(self.written),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}

/// Reads a file that this crate wrote, and refuses it unless every byte is as it was written.
pub(crate) fn verify(path: &Path) -> Result<()> {
    let is_intact = || match stored(path)?.or_else(|| listed(path)) {
        Some((len, expected)) => crc32(path, len).map(|found| found == expected),
        None => Ok(false),
    };
    is_intact().map_err(Error::io(path))?.then_some(()).ok_or_else(|| {
        let reason = "it is damaged (its checksum is wrong or missing); \
            run `nearlore model pull` with the model's name when online, or copy the file again";
        Error::bad_file(path, reason)
    })
}

/// Whether the file ends in a checksum. One that another program wrote does not.
pub(crate) fn is_present(path: &Path) -> bool {
    matches!(stored(path), Ok(Some(_)))
}

/// How many bytes the file's checksum covers, and its value.
fn stored(path: &Path) -> io::Result<Option<(u64, u32)>> {
    let Some(len) = path.metadata()?.len().checked_sub(TRAILER_BYTES) else { return Ok(None) };
    let (mut file, mut value, mut magic) = (File::open(path)?, [0; 4], [0; 8]);
    file.seek(SeekFrom::Start(len))?;
    file.read_exact(&mut value)?;
    file.read_exact(&mut magic)?;
    Ok((magic == MAGIC).then_some((len, u32::from_le_bytes(value))))
}

/// The same for a file in the models folder that is known by its length.
pub(crate) fn listed(path: &Path) -> Option<(u64, u32)> {
    let len = path.metadata().ok()?.len();
    WITHOUT_TRAILER.into_iter().find(|&(known, _)| known == len)
}

/// Reads through a buffer and not a mapping, so that the file does not become resident.
fn crc32(path: &Path, len: u64) -> io::Result<u32> {
    let mut sum = ChecksumWriter::new(io::sink());
    io::copy(&mut BufReader::with_capacity(1 << 18, File::open(path)?.take(len)), &mut sum)?;
    Ok(sum.hasher.finalize())
}
