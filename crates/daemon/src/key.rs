//! The key of a home's stores, and the two places where it can be kept.
//!
//! The system's key store is the Keychain on macOS, the Credential Manager on Windows and the
//! Secret Service on Linux. It holds the key in hexadecimal, under the service `nearlore`, with the
//! key's fingerprint as the account.

use std::path::Path;

use nearlore_api::{Code, Result};
use nearlore_device::Key;
use nearlore_files as files;
use nearlore_protocol::codec;
use zeroize::Zeroizing;

use crate::home::io_error;

/// The name under which the system's key store lists every home's key.
const SERVICE: &str = "nearlore";

/// A [`Key`] whose bytes can be saved.
#[derive(Clone)]
pub(crate) struct Secret(Zeroizing<[u8; 32]>);

impl Secret {
    pub fn random() -> Self {
        let mut bytes = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *bytes).expect("the operating system has a random source");
        Self(bytes)
    }

    pub fn key(&self) -> Key {
        Key::new(&*self.0).expect("it has 32 bytes")
    }

    /// Tells one key from another, and gives neither away. It names the key in the key store, so a
    /// home can move, and a new key never takes the place of an old one.
    pub fn fingerprint(&self) -> String {
        hex::encode(codec::digest::<8>([b"nearlore key".as_slice(), &*self.0]))
    }

    pub fn to_hex(&self) -> Zeroizing<String> {
        hex::encode(self.0.as_slice()).into()
    }

    fn from_hex(text: &str) -> Option<Self> {
        let mut bytes = Zeroizing::new([0; 32]);
        hex::decode_to_slice(text.trim(), &mut *bytes).ok().map(|()| Self(bytes))
    }

    /// From a file of 64 hexadecimal digits, or of 32 bytes that are not text.
    pub fn read(path: &Path) -> Result<Self> {
        let unusable = |why: &dyn std::fmt::Display| {
            let path = path.display();
            Code::WrongKey.because(format!("cannot use the key file {path}: {why}"))
        };
        let bytes = files::read_within(path, 1 << 20).map_err(|error| unusable(&error))?;
        let bytes = Zeroizing::new(bytes);
        // Random bytes are all ASCII once in four billion times. A password is.
        let raw = bytes[..].try_into().ok().filter(|_| !bytes.is_ascii());
        let written = || Self::from_hex(&nearlore_import::decode_text(&bytes).ok()?);
        raw.map(|raw| Self(Zeroizing::new(raw))).or_else(written).ok_or_else(|| {
            unusable(&"it must hold 64 hexadecimal digits or 32 random bytes, and not a password")
        })
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let text = Zeroizing::new(format!("{}\n", *self.to_hex()));
        path.parent().map_or(Ok(()), files::create_private_folder).map_err(io_error(path))?;
        files::write_private(path, &*text).map_err(io_error(path))
    }

    /// From the system's key store.
    pub fn fetch(fingerprint: &str) -> Result<Self> {
        let text = Zeroizing::new(with_entry(fingerprint, keyring::Entry::get_password)?);
        Self::from_hex(&text).ok_or_else(|| {
            Code::WrongKey.because("what the system's key store holds for this home is not a key")
        })
    }

    /// Puts it in the system's key store, and makes sure that it can be had back.
    pub fn store(&self) -> Result<()> {
        let fingerprint = self.fingerprint();
        with_entry(&fingerprint, |entry| entry.set_password(&self.to_hex()))?;
        Self::fetch(&fingerprint).map(drop)
    }
}

fn with_entry<T>(
    fingerprint: &str,
    call: impl FnOnce(&keyring::Entry) -> keyring::Result<T>,
) -> Result<T> {
    let unusable = |error: &keyring::Error| {
        Code::WrongKey.because(match error {
            keyring::Error::NoEntry => {
                format!("the system's key store has no key “{fingerprint}” under “{SERVICE}”")
            }
            _ => format!("cannot use the system's key store ({error})"),
        })
    };
    keyring::Entry::store_status().as_ref().map_err(unusable)?;
    let entry = keyring::Entry::new(SERVICE, fingerprint);
    entry.and_then(|entry| call(&entry)).map_err(|error| unusable(&error))
}
