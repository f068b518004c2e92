//! Encryption at rest: each page of the database is sealed on its own with XChaCha20-Poly1305.
//!
//! The file is a preamble and then blocks, each a nonce, a page and a tag. redb never overwrites a
//! live page except its first, so that one has two blocks, and a torn write leaves the other.
//!
//! The preamble is `NLcr`, the version, a salt of 16 bytes, and a nonce and a tag over nothing. The
//! file's own key is the digest of `nearlore store`, the host's key and the salt. A block is a
//! 24-byte nonce, a 4,096-byte page and a 16-byte tag, with the page's number, as eight
//! little-endian bytes, for associated data. A block that does not open reads as zeros, which fail
//! the page's checksum.
//!
//! Page N is in block N + 1. Page 0 alternates between blocks 0 and 1 from one sync to the next.
//! Its nonce starts with a count, and the sound copy with the higher count holds.

use std::fmt;

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305, aead};
use nearlore_protocol::codec;
use parking_lot::Mutex;
use redb::{BackendError, StorageBackend};
use zeroize::Zeroizing;

use super::pages::PAGE;
use crate::draft::random;
use crate::{Error, InvalidInput, Result};

const MAGIC: &[u8; 4] = b"NLcr";
const VERSION: u8 = 1;
const SALT: usize = 16;
const NONCE: usize = 24;
const TAG: usize = 16;
const BLOCK: usize = NONCE + PAGE + TAG;
/// The magic, the version, the salt, and a seal of nothing by which a wrong key is known.
const PREAMBLE: usize = MAGIC.len() + 1 + SALT + NONCE + TAG;
/// The page number that the preamble's seal is bound to.
const NO_PAGE: u64 = u64::MAX;

/// The secret that a store is encrypted with. The host makes it and keeps it, in the Keychain or
/// under the Keystore; without it the store cannot be read.
#[derive(Clone)]
pub struct Key(Zeroizing<[u8; 32]>);

impl Key {
    /// Takes 32 random bytes. A password must go through a key derivation function first.
    pub fn new(bytes: &[u8]) -> Result<Self, InvalidInput> {
        Ok(Self(Zeroizing::new(bytes.try_into().map_err(|_| InvalidInput::Key)?)))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

/// Reads and writes one file's pages.
pub(super) struct Cipher {
    aead: XChaCha20Poly1305,
    first: Mutex<FirstPage>,
}

#[derive(Default)]
struct FirstPage {
    /// The block with the newest copy, and that copy's number, which begins its nonce.
    newest: (u64, u64),
    /// The block whose copy is known to be on the disk, and so must not be written.
    durable: u64,
}

type Outcome<T> = Result<T, BackendError>;

impl Cipher {
    /// Starts an empty file.
    pub fn create(file: &dyn StorageBackend, key: &Key) -> Result<Self> {
        let salt = random::<SALT>();
        let (cipher, mut seal) = (Self::new(key, &salt), [0; NONCE + TAG]);
        cipher.seal(NO_PAGE, 0, &mut seal);
        file.set_len(PREAMBLE as u64).map_err(storage)?;
        file.write(0, &[MAGIC.as_slice(), &[VERSION], &salt, &seal].concat()).map_err(storage)?;
        Ok(cipher)
    }

    /// The cipher of an existing file, or `None` if it is rightly plain. Writes nothing.
    pub fn open(file: &dyn StorageBackend, key: Option<&Key>) -> Result<Option<Self>> {
        let mut preamble = [0; PREAMBLE];
        if file.len().map_err(storage)? < PREAMBLE as u64 {
            return Err(Error::DAMAGED);
        }
        file.read(0, &mut preamble).map_err(storage)?;
        let (head, seal) = preamble.split_at_mut(PREAMBLE - NONCE - TAG);
        let (salt, key) = match (head.strip_prefix(MAGIC), key) {
            (None, None) => return Ok(None),
            (None, Some(_)) if head.starts_with(b"redb") => return Err(Error::NotEncrypted),
            (Some([VERSION, salt @ ..]), Some(key)) => (salt, key),
            (Some([VERSION, ..]), None) => return Err(Error::WrongKey),
            (Some([newer, ..]), _) if *newer > VERSION => return Err(Error::NewerStore),
            _ => return Err(Error::DAMAGED),
        };
        let mut cipher = Self::new(key, salt);
        let is_right_key = cipher.unseal(NO_PAGE, seal).is_ok();
        let (length, mut copies) = (file.len().map_err(storage)?, Vec::new());
        for block in (0..2).filter(|&block| length >= start(block + 1)) {
            let mut bytes = vec![0; BLOCK];
            file.read(start(block), &mut bytes).map_err(storage)?;
            let number = u64::from_le_bytes(std::array::from_fn(|at| bytes[at]));
            copies.extend(cipher.unseal(0, &mut bytes).ok().map(|()| (block, number)));
        }
        // A page that opens proves the key too, should the preamble's seal be damaged.
        let newest = copies.into_iter().max_by_key(|&(_, number)| number);
        let newest = newest.ok_or(if is_right_key { Error::DAMAGED } else { Error::WrongKey })?;
        // A killed process may have left the newest copy in the system's cache only.
        file.sync_data().map_err(storage)?;
        cipher.first = Mutex::new(FirstPage { newest, durable: newest.0 });
        Ok(Some(cipher))
    }

    /// The pages of a damaged file. One that does not open is filled with a byte that no text has.
    pub fn salvage(mut file: Vec<u8>, key: &Key) -> Vec<u8> {
        let Some((preamble, blocks)) = file.split_at_mut_checked(PREAMBLE) else { return vec![] };
        let cipher = Self::new(key, &preamble[MAGIC.len() + 1..][..SALT]);
        let (mut pages, mut newest) = (vec![u8::MAX; blocks.len()], 0);
        for (at, block) in blocks.chunks_exact_mut(BLOCK).enumerate() {
            let page = at.saturating_sub(1);
            let number = u64::from_le_bytes(std::array::from_fn(|at| block[at]));
            if cipher.unseal(page as u64, block).is_ok() && (page > 0 || number > newest) {
                pages[page * PAGE..][..PAGE].copy_from_slice(&block[NONCE..][..PAGE]);
                newest = number;
            }
        }
        pages
    }

    /// Each file has a key of its own, so that no page of one can pass for another's.
    fn new(key: &Key, salt: &[u8]) -> Self {
        let own = Zeroizing::new(codec::digest::<32>([b"nearlore store", key.0.as_slice(), salt]));
        Self { aead: XChaCha20Poly1305::new((&*own).into()), first: Mutex::default() }
    }

    pub fn len(&self, file: &dyn StorageBackend) -> Outcome<u64> {
        let blocks = file.len()?.saturating_sub(PREAMBLE as u64) / BLOCK as u64;
        Ok(blocks.saturating_sub(1) * PAGE as u64)
    }

    pub fn set_len(&self, file: &dyn StorageBackend, length: u64) -> Outcome<()> {
        file.set_len(start(length.div_ceil(PAGE as u64) + 1))
    }

    pub fn sync_data(&self, file: &dyn StorageBackend) -> Outcome<()> {
        let mut first = self.first.lock();
        file.sync_data()?;
        first.durable = first.newest.0;
        Ok(())
    }

    pub fn read(&self, file: &dyn StorageBackend, offset: u64, mut out: &mut [u8]) -> Outcome<()> {
        let mut block = [0; BLOCK];
        for (page, within) in pieces(offset, out.len()) {
            self.load(file, page, &mut block)?;
            let piece = out.split_off_mut(..within.len()).expect("the pieces add up");
            piece.copy_from_slice(&block[within]);
        }
        Ok(())
    }

    pub fn write(&self, file: &dyn StorageBackend, offset: u64, mut data: &[u8]) -> Outcome<()> {
        let mut block = [0; BLOCK];
        for (page, within) in pieces(offset, data.len()) {
            if within.len() < PAGE {
                self.load(file, page, &mut block)?;
            }
            let piece = data.split_off(..within.len()).expect("the pieces add up");
            block[within].copy_from_slice(piece);
            if page == 0 {
                let mut first = self.first.lock();
                let next = (1 - first.durable, first.newest.1 + 1);
                self.seal(page, next.1, &mut block);
                file.write(start(next.0), &block)?;
                first.newest = next;
            } else {
                self.seal(page, 0, &mut block);
                file.write(start(page + 1), &block)?;
            }
        }
        Ok(())
    }

    fn load(&self, file: &dyn StorageBackend, page: u64, block: &mut [u8; BLOCK]) -> Outcome<()> {
        let first = (page == 0).then(|| self.first.lock());
        file.read(start(first.as_ref().map_or(page + 1, |first| first.newest.0)), block)?;
        // One that is altered, torn or unwritten reads as zeros, which match no page's checksum. An
        // error would keep redb from going back on a commit that a crash cut short.
        self.unseal(page, block).unwrap_or_else(|_| block.fill(0));
        Ok(())
    }

    fn seal(&self, page: u64, number: u64, block: &mut [u8]) {
        let (nonce, rest) = block.split_first_chunk_mut::<NONCE>().expect("a block has a nonce");
        let (body, tag) = rest.split_last_chunk_mut::<TAG>().expect("a block has a tag");
        *nonce = random();
        if number > 0 {
            nonce[..8].copy_from_slice(&number.to_le_bytes());
        }
        let sealed =
            self.aead.encrypt_inout_detached((&*nonce).into(), &page.to_le_bytes(), body.into());
        *tag = sealed.expect("a page is not too long").into();
    }

    fn unseal(&self, page: u64, block: &mut [u8]) -> Result<(), aead::Error> {
        let (nonce, rest) = block.split_first_chunk_mut::<NONCE>().expect("a block has a nonce");
        let (body, tag) = rest.split_last_chunk_mut::<TAG>().expect("a block has a tag");
        let (nonce, tag, page) = ((&*nonce).into(), (&*tag).into(), page.to_le_bytes());
        self.aead.decrypt_inout_detached(nonce, &page, body.into(), tag)
    }
}

impl fmt::Debug for Cipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Cipher(..)")
    }
}

fn start(block: u64) -> u64 {
    block.saturating_mul(BLOCK as u64).saturating_add(PREAMBLE as u64)
}

/// Each page that a range touches, and where in its block the range lies.
fn pieces(offset: u64, length: usize) -> impl Iterator<Item = (u64, std::ops::Range<usize>)> {
    let (size, end) = (PAGE as u64, offset.saturating_add(length as u64));
    (offset / size..end.div_ceil(size)).map(move |page| {
        let within = |at: u64| NONCE + (at.saturating_sub(page * size)).min(size) as usize;
        (page, within(offset)..within(end))
    })
}

fn storage(error: BackendError) -> Error {
    Error::Storage(error.to_string())
}
