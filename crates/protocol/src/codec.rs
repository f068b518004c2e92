//! The one place where values become bytes, on the wire and on disk.
//!
//! Every encoding is a four-byte tag, a version byte, and the value in bincode 2's standard
//! layout, which `docs/formats.md` spells out.

use serde::{Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

/// A tagged, versioned encoding that never reads more than `LIMIT` bytes.
#[derive(Debug, Clone, Copy)]
pub struct Format<const LIMIT: usize> {
    name: &'static str,
    tag: [u8; 4],
    version: u8,
}

impl<const LIMIT: usize> Format<LIMIT> {
    /// `name` is what errors call the format.
    pub const fn new(name: &'static str, tag: [u8; 4], version: u8) -> Self {
        Self { name, tag, version }
    }

    /// Encodes `value` behind the tag and the version.
    pub fn encode(&self, value: &impl Serialize) -> Vec<u8> {
        let mut bytes = self.tag.to_vec();
        bytes.push(self.version);
        bincode::serde::encode_into_std_write(value, &mut bytes, bincode::config::standard())
            .expect("plain data encodes into a vector");
        bytes
    }

    /// Decodes exactly one value.
    pub fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, DecodeError> {
        let format = self.name;
        if bytes.len() > LIMIT {
            return Err(DecodeError::TooLarge { format, limit: LIMIT });
        }
        let Some((&found, body)) = bytes.strip_prefix(&self.tag).and_then(<[u8]>::split_first)
        else {
            return Err(DecodeError::Foreign { format });
        };
        if found != self.version {
            return Err(DecodeError::Version { format, found, supported: self.version });
        }
        let config = bincode::config::standard().with_limit::<LIMIT>();
        match bincode::serde::decode_from_slice(body, config) {
            Ok((value, used)) if used == body.len() => Ok(value),
            _ => Err(self.damaged()),
        }
    }

    /// Decodes the value that `bytes` begin with, whatever follows it.
    pub(crate) fn decode_start<T: DeserializeOwned>(&self, bytes: &[u8]) -> Option<T> {
        let body = bytes.strip_prefix(&self.tag)?.strip_prefix(&[self.version])?;
        let config = bincode::config::standard().with_limit::<LIMIT>();
        Some(bincode::serde::decode_from_slice(body, config).ok()?.0)
    }

    /// The error for a value that decoded but breaks one of the format's rules.
    pub fn damaged(&self) -> DecodeError {
        DecodeError::Damaged { format: self.name }
    }
}

/// Why bytes could not be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum DecodeError {
    #[error("this is not a nearlore {format}")]
    Foreign { format: &'static str },
    #[error(
        "this {format} has format version {found} and this build reads version {supported}; upgrade the older side"
    )]
    Version { format: &'static str, found: u8, supported: u8 },
    #[error("the {format} is over its limit of {limit} bytes")]
    TooLarge { format: &'static str, limit: usize },
    #[error("the {format} is cut off or damaged")]
    Damaged { format: &'static str },
}

/// The first `N` bytes of a SHA-256 over `parts`, each prefixed by its length so that no two
/// lists share an input.
pub fn digest<const N: usize>(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> [u8; N] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let hash = hasher.finalize();
    std::array::from_fn(|index| hash[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: Format<64> = Format::new("note", *b"NOTE", 1);

    #[test]
    fn each_kind_of_bad_input_is_told_apart() {
        let format = "note";
        let good = NOTE.encode(&"hello");
        let decode = |bytes: &[u8]| NOTE.decode::<String>(bytes);
        assert_eq!(decode(&good).unwrap(), "hello");
        assert_eq!(decode(b"item_id,title"), Err(DecodeError::Foreign { format }));
        assert_eq!(
            decode(b"NOTE\x02"),
            Err(DecodeError::Version { format, found: 2, supported: 1 })
        );
        assert_eq!(decode(&good[..good.len() - 1]), Err(NOTE.damaged()));
        assert_eq!(decode(&[&good[..], b"!"].concat()), Err(NOTE.damaged()));
        assert_eq!(decode(&[0; 65]), Err(DecodeError::TooLarge { format, limit: 64 }));
    }

    #[test]
    fn a_huge_claimed_length_allocates_nothing() {
        let bytes = [&b"NOTE\x01\xfd"[..], &(1u64 << 60).to_le_bytes()].concat();
        assert_eq!(NOTE.decode::<String>(&bytes), Err(NOTE.damaged()));
    }

    #[test]
    fn digests_keep_parts_apart() {
        assert_ne!(digest::<8>(["ab", "c"]), digest::<8>(["a", "bc"]));
    }
}
