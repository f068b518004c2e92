//! Each user's consent to share, as a file. With no file, sharing is off.

use std::path::{Path, PathBuf};

use nearlore_device::compose;
use nearlore_protocol::codec;
use serde::{Deserialize, Serialize};

use crate::{Code, Home, Result, home};

#[derive(Serialize, Deserialize)]
pub(crate) struct Consent {
    version: u32,
    user: String,
    pub coordinator: String,
    pub certificate: String,
}

impl Consent {
    pub fn new(user: &str, coordinator: String, certificate: String) -> Self {
        Self { version: 1, user: user.to_owned(), coordinator, certificate }
    }

    pub fn read(home: &Home, user: &str) -> Result<Option<Self>> {
        read(&path(home, user))
    }

    pub fn write(&self, home: &Home) -> Result<()> {
        home::write_private(&path(home, &self.user), &crate::api::to_json(self), true)
    }

    pub fn withdraw(home: &Home, user: &str) -> Result<()> {
        home::remove(&path(home, user))
    }

    /// Everyone who has consented.
    pub fn users(home: &Home) -> Vec<String> {
        let files = home.folder().join("sharing").read_dir().into_iter().flatten().flatten();
        files.filter_map(|file| Some(read(&file.path()).ok()??.user)).collect()
    }
}

fn read(path: &Path) -> Result<Option<Consent>> {
    let unreadable = |_| {
        Code::Setup
            .because(format!("cannot read {}; run `nearlore share on` again", path.display()))
    };
    home::read(path)?.map(|text| serde_json::from_str(&text).map_err(unreadable)).transpose()
}

fn path(home: &Home, user: &str) -> PathBuf {
    let name = codec::hex(&codec::digest::<16>([compose(user).as_bytes()]));
    home.folder().join("sharing").join(name + ".json")
}
