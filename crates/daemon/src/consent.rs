//! Each user's consent to share, as a file. With no file, sharing is off.

use std::path::{Path, PathBuf};

use nearlore_device::{Sharing, Transport, compose};
use nearlore_protocol::codec;
use serde::{Deserialize, Serialize};

use crate::api::Share;
use crate::{Code, Home, Result, home, link};

#[derive(Serialize, Deserialize)]
pub(crate) struct Consent {
    version: u32,
    user: String,
    pub share: Share,
}

impl Consent {
    pub fn new(user: &str, share: Share) -> Self {
        Self { version: 2, user: user.to_owned(), share }
    }

    /// Where the user's shares go first.
    pub fn address(&self) -> &str {
        self.share.coordinator.as_deref().unwrap_or_default()
    }

    pub fn link(&self) -> Result<Box<dyn Transport>> {
        link::open(self.address(), self.share.certificate.as_deref())
    }

    /// As the device takes it.
    pub fn terms(&self) -> Result<nearlore_device::Consent> {
        let (share, invalid) = (&self.share, |why: &str| Code::InvalidInput.because(why));
        let invitation =
            share.invitation.as_ref().ok_or_else(|| invalid("sharing needs an invitation"))?;
        let limit = share.limit.unwrap_or(nearlore_device::Consent::DEFAULT_LIMIT);
        if !(limit >= 0.0 && limit.is_finite()) {
            return Err(invalid("the limit must be a number of at least 0"));
        }
        let is_set = |flag: Option<bool>| flag == Some(true);
        let mut consent = nearlore_device::Consent::new(if is_set(share.items) {
            Sharing::Items
        } else {
            Sharing::Concepts
        })
        .invitation(invitation.parse().map_err(|error| Code::InvalidInput.because(error))?)
        .limit(Some(limit).filter(|_| !is_set(share.unlimited)))
        .sensitive(share.sensitive.iter().flatten());
        if is_set(share.independent_relay) {
            consent = consent.independent_relay();
        }
        if is_set(share.prose) {
            consent = consent.prose();
        }
        consent.check()?;
        Ok(consent)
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
