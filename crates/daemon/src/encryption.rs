//! Encrypting a home's stores, and opening them with its key.
//!
//! The key is saved first, then the setting, and only then is a store converted, by an atomic
//! rename. So after a crash each store is whole, and its key is at hand. Until the last is done, any
//! process that opens a store converts it.
//!
//! The setting is `encryption.json`. It has a `version`, a `phase` (`encrypting`, `on` or
//! `decrypting`), the `key_file` or null for the system's key store, and a `fingerprint`: the
//! 8-byte digest of `nearlore key` and the key, in hexadecimal.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nearlore_api::{Code, Error, Result, to_json};
use nearlore_device::Error::{NotEncrypted, WrongKey};
use nearlore_device::{Builder, Device};
use nearlore_files as files;
use serde::{Deserialize, Serialize};

use crate::client::RETRY_TIMEOUT;
use crate::home::{self, io_error};
use crate::key::Secret;
use crate::{Client, Home, Service, names};

const VERSION: u32 = 1;

/// How a home's stores are encrypted. A home whose stores are not has no such file.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Encryption {
    version: u32,
    /// How far the stores have been converted.
    pub phase: Phase,
    /// Identifies the key, and is its name in the system's key store.
    pub fingerprint: String,
    /// Where the key is, unless it is in the system's key store.
    pub key_file: Option<PathBuf>,
}

/// How far a home's stores have been converted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Some may still be plain.
    Encrypting,
    /// All are encrypted, and a plain one is refused.
    On,
    /// Some may still be encrypted.
    Decrypting,
}

impl Encryption {
    /// The home's setting, or `None` if encryption is off.
    pub fn of(home: &Home) -> Result<Option<Self>> {
        let path = home.encryption_path();
        let Some(text) = home::read(&path)? else { return Ok(None) };
        let setting = serde_json::from_str(&text).ok().filter(|it: &Self| it.version == VERSION);
        setting.map(Some).ok_or_else(|| {
            Code::Setup.because(format!(
                "{} is damaged, or from a newer nearlore; nothing was changed. With the key in a \
                 file, move it away and run `nearlore encryption on --key-file FILE`",
                path.display()
            ))
        })
    }

    /// The key in hexadecimal, as a key file holds it.
    pub fn reveal_key(&self) -> Result<String> {
        Ok(self.secret()?.to_hex().to_string())
    }

    pub(crate) fn secret(&self) -> Result<Secret> {
        let fetch = || Secret::fetch(&self.fingerprint);
        let secret = self.key_file.as_deref().map_or_else(fetch, Secret::read);
        secret.and_then(|secret| self.check(secret)).map_err(|error| {
            error.code.because(format!(
                "the stores are encrypted, and {error}; nothing was changed. If the key is \
                 elsewhere, run `nearlore encryption on --key-file FILE`"
            ))
        })
    }

    fn check(&self, secret: Secret) -> Result<Secret> {
        let place = self.key_file.as_ref().map(|path| path.display().to_string());
        let place = place.unwrap_or_else(|| "the system's key store".to_owned());
        let wrong = || Code::WrongKey.because(format!("the key in {place} is not this home's key"));
        (secret.fingerprint() == self.fingerprint).then_some(secret).ok_or_else(wrong)
    }

    fn save(&mut self, home: &Home, phase: Phase) -> Result<()> {
        self.phase = phase;
        home::write_private(&home.encryption_path(), &to_json(self), true)
    }
}

impl Client {
    /// Encrypts every user's store, and each new one from now on. Says how many stores there are.
    ///
    /// The key is the one in `key_file`, which is made if it is missing. With none, a new key goes
    /// into the system's key store. Once encryption is on the key stays the same, and `key_file`
    /// only says where to keep it.
    pub fn encrypt(&self, key_file: Option<&Path>) -> Result<usize> {
        let (home, _turn) = (&self.service.home, self.conversion_lock()?);
        let absolute = |path: &Path| std::path::absolute(path).map_err(io_error(path));
        let (key_file, old) = (key_file.map(absolute).transpose()?, Encryption::of(home)?);
        if key_file.as_ref().is_some_and(|path| path.to_str().is_none()) {
            return Err(Code::InvalidInput.because("the key file's path must be Unicode"));
        }
        let given = key_file.as_deref().filter(|path| path.symlink_metadata().is_ok());
        let secret = match (given, &old) {
            (Some(path), _) => Secret::read(path)?,
            (None, Some(old)) => old.secret()?,
            (None, None) => Secret::random(),
        };
        let (is_given, is_new) = (given.is_some(), old.is_none());
        let mut setting = old.unwrap_or_else(|| Encryption {
            version: VERSION,
            phase: Phase::Encrypting,
            fingerprint: secret.fingerprint(),
            key_file: None,
        });
        setting.key_file = key_file.clone().or(setting.key_file);
        let secret = setting.check(secret)?;
        if is_new {
            // A store that is under some other key would be shut out by this one.
            self.each_store(|builder, path| open_either(&builder, path, &secret, false).map(drop))?;
        }
        match &key_file {
            Some(path) if !is_given => secret.write(path)?,
            None if is_new => secret.store().map_err(|error| {
                error
                    .code
                    .because(format!("{error}; use --key-file FILE to keep the key in a file"))
            })?,
            _ => {}
        }
        let was_on = setting.phase == Phase::On;
        setting.save(home, if was_on { Phase::On } else { Phase::Encrypting })?;
        let stores = self.each_store(|builder, path| {
            convert(&builder, path, &secret, was_on, true)?;
            names::remove(path)
        })?;
        setting.save(home, Phase::On).map(|()| stores)
    }

    /// Decrypts every user's store, and says how many there are. The key stays where it is, since
    /// backups may need it.
    pub fn decrypt(&self) -> Result<usize> {
        let (home, _turn) = (&self.service.home, self.conversion_lock()?);
        let Some(mut setting) = Encryption::of(home)? else { return Ok(0) };
        let (secret, path) = (setting.secret()?, home.encryption_path());
        setting.save(home, Phase::Decrypting)?;
        let stores = self
            .each_store(|builder, path| convert(&builder, path, &secret, true, false).map(drop))?;
        files::remove(&path)
            .and_then(|()| files::sync_folder_of(&path))
            .map_err(io_error(&path))?;
        Ok(stores)
    }

    fn conversion_lock(&self) -> Result<std::fs::File> {
        let (folder, path) = (self.service.home.folder(), self.service.home.encryption_path());
        let path = path.with_extension("lock");
        let lock = files::create_private_folder(folder).and_then(|()| files::open_lock(&path));
        let lock = lock.map_err(io_error(&path))?;
        let busy = |_| Code::Busy.because("another command is converting these stores");
        lock.try_lock().map(|()| lock).map_err(busy)
    }

    /// Visits each store, which a daemon is asked to let go of, and says how many there are.
    fn each_store(&self, visit: impl Fn(Builder, &Path) -> Result<()>) -> Result<usize> {
        // Once this returns, the daemon makes no store under an earlier setting.
        self.release_stores()?;
        let stores = Device::stores(&self.service.home.users_folder())?;
        for path in &stores {
            let started = Instant::now();
            while let Err(error) = visit(self.service.builder_with_catalog()?, path) {
                if error.code != Code::Busy || started.elapsed() > RETRY_TIMEOUT {
                    return Err(error.code.because(format!("{}: {error}", path.display())));
                }
                std::thread::sleep(Duration::from_millis(20));
                self.release_stores()?;
            }
        }
        Ok(stores.len())
    }
}

impl Service {
    /// Opens or creates a store as the home's setting has it now.
    pub(crate) fn open_store(&self, builder: Builder, path: &Path) -> Result<Device> {
        let Some(setting) = Encryption::of(&self.home)? else {
            return builder.open_file(path).map_err(with_remedy);
        };
        let secret = {
            // A key store may ask the user each time.
            let mut known = self.secret.lock();
            let kept = known.take().filter(|it| it.fingerprint() == setting.fingerprint);
            known.insert(kept.map_or_else(|| setting.secret(), Ok)?).clone()
        };
        match setting.phase {
            Phase::On => builder.key(secret.key()).open_file(path).map_err(with_remedy),
            Phase::Encrypting => convert(&builder, path, &secret, false, true),
            Phase::Decrypting => convert(&builder, path, &secret, true, false),
        }
    }
}

/// Opens a store, and leaves it encrypted if it `is_to_be`, or else plain.
fn convert(
    builder: &Builder,
    path: &Path,
    secret: &Secret,
    was: bool,
    is_to_be: bool,
) -> Result<Device> {
    let (device, is_encrypted) = open_either(builder, path, secret, was)?;
    if is_encrypted != is_to_be {
        device.rekey(is_to_be.then(|| secret.key()))?;
    }
    Ok(device)
}

/// Opens a store whether or not it is encrypted, and says whether it is. The likelier way is tried
/// first, because a store whose first bytes are damaged is recovered in whichever way it is opened.
fn open_either(
    builder: &Builder,
    path: &Path,
    secret: &Secret,
    is_likely: bool,
) -> Result<(Device, bool)> {
    let open = |is_encrypted: bool| {
        let key = is_encrypted.then(|| secret.key());
        let device = key.into_iter().fold(builder.clone(), Builder::key).open_file(path)?;
        Ok((device, is_encrypted))
    };
    match open(is_likely) {
        Err(WrongKey | NotEncrypted) => match open(!is_likely) {
            Err(NotEncrypted) => Err(WrongKey),
            opened => opened,
        },
        opened => opened,
    }
    .map_err(with_remedy)
}

fn with_remedy(error: nearlore_device::Error) -> Error {
    match error {
        WrongKey => Code::WrongKey.because(
            "the store is encrypted with a key that this home does not have; nothing was changed. \
             Give the key with `nearlore encryption on --key-file FILE`",
        ),
        NotEncrypted => Code::WrongKey.because(
            "the store is not encrypted, although this home's are; if you put it there, run \
             `nearlore encryption on`",
        ),
        other => other.into(),
    }
}
