//! `nearlore encryption`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use nearlore_daemon::{Encryption, Phase};
use serde_json::json;

use crate::Context;
use crate::output::{self, count};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Encrypt every user's memory, and keep the key in the system's key store
    On {
        /// Keep the key in this file instead. An existing file is read as the key, and must hold 64
        /// hexadecimal digits or 32 random bytes
        #[arg(long, value_name = "FILE")]
        key_file: Option<PathBuf>,
    },
    /// Decrypt every user's memory. The key stays where it is, since backups may need it
    Off,
    /// Say whether encryption is on, and where the key is
    Status,
    /// Print the key, so that you can keep a copy somewhere safe
    Key,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let done = match command {
        Command::On { key_file } => {
            let stores = context.client().encrypt(key_file.as_deref())?;
            output::note(
                "note: nothing can be read without the key; `nearlore encryption key` prints it for safe keeping",
            );
            let real = |path: &std::path::Path| path.canonicalize().ok();
            let paths = key_file.as_deref().and_then(real).zip(real(context.home.folder()));
            if paths.is_some_and(|(key, home)| key.starts_with(home)) {
                output::note(
                    "warning: the key is in the home folder, so anyone who copies the folder gets the key too",
                );
            }
            Some(stores)
        }
        Command::Off => Some(context.client().decrypt()?),
        Command::Status => None,
        Command::Key => {
            let setting = Encryption::of(&context.home)?.context("encryption is off")?;
            let key = setting.reveal_key()?;
            return context.print(json!({"key": key}), [&key]);
        }
    };
    let setting = Encryption::of(&context.home)?;
    let stores = done.filter(|&stores| stores > 0).map(|it| format!(" for {}", count(it, "store")));
    let line =
        format!("Encryption is {}.", describe(setting.as_ref(), &stores.unwrap_or_default()));
    let json = json!({
        "state": setting.as_ref().map_or(json!("off"), |it| json!(it.phase)),
        "key_file": setting.as_ref().map(|it| &it.key_file),
        "fingerprint": setting.as_ref().map(|it| &it.fingerprint),
    });
    context.print(json, [line])
}

/// Such as "on, with the key in /media/key". `scope` follows "on" or "off".
pub fn describe(setting: Option<&Encryption>, scope: &str) -> String {
    let Some(setting) = setting else { return format!("off{scope}") };
    let place = setting.key_file.as_ref().map(|path| path.display().to_string());
    let place = place.unwrap_or_else(|| "the system's key store".to_owned());
    match setting.phase {
        Phase::On => format!("on{scope}, with the key in {place}"),
        Phase::Encrypting => "partly on; `nearlore encryption on` finishes that".to_owned(),
        Phase::Decrypting => "partly off; `nearlore encryption off` finishes that".to_owned(),
    }
}
