//! Each user's consent to share, as a file. With no file, or no coordinator in it, sharing is off.

use std::path::{Path, PathBuf};

use nearlore_api::{Code, Result, Share, to_json};
use nearlore_device::Consent;
use nearlore_protocol::codec;
use nearlore_text::compose;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Home, home};

const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
struct ConsentFile {
    version: u32,
    /// For syncing in the background. It is erased with the user's last event.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    user: Option<String>,
    share: Share,
}

pub(crate) fn read(home: &Home, user: &str) -> Result<Option<Share>> {
    Ok(read_file(&path(home, user))?.map(|file| file.share))
}

/// With `None`, withdraws it.
pub(crate) fn write(home: &Home, user: &str, share: Option<Share>) -> Result<()> {
    let path = path(home, user);
    match share.map(|share| ConsentFile { version: VERSION, user: Some(user.to_owned()), share }) {
        Some(file) => home::write_private(&path, &to_json(&file), true),
        None => nearlore_files::remove(&path).map_err(home::io_error(&path)),
    }
}

/// Keeps the user's name in their file only while they have events.
pub(crate) fn update_name(home: &Home, user: &str, has_events: bool) -> Result<()> {
    let path = path(home, user);
    // A file that cannot be read is reported when sharing next needs it.
    let Ok(Some(file)) = read_file(&path) else { return Ok(()) };
    if file.user.is_some() == has_events {
        return Ok(());
    }
    let file = ConsentFile { user: has_events.then(|| user.to_owned()), ..file };
    home::write_private(&path, &to_json(&file), true)
}

/// Everyone who has consented, and whose name is on record.
pub(crate) fn users(home: &Home) -> Vec<String> {
    let files = home.folder().join("sharing").read_dir().into_iter().flatten().flatten();
    let files = files.filter_map(|file| read_file(&file.path()).ok()?);
    files.filter_map(|file| file.share.coordinator.and(file.user)).collect()
}

fn read_file(path: &Path) -> Result<Option<ConsentFile>> {
    let unreadable = |_| {
        Code::Setup
            .because(format!("cannot read {}; run `nearlore share on` again", path.display()))
    };
    home::read(path)?.map(|text| parse(&text).map_err(unreadable)).transpose()
}

/// Version 2 could allow prose, and its default was a lifetime limit, which its user agreed to.
fn parse(text: &str) -> serde_json::Result<ConsentFile> {
    let mut json: Value = serde_json::from_str(text)?;
    json.get_mut("share").and_then(Value::as_object_mut).map(|share| share.remove("prose"));
    let mut file: ConsentFile = serde_json::from_value(json)?;
    let share = &mut file.share;
    if file.version < VERSION && share.coordinator.is_some() && share.unlimited != Some(true) {
        share.limit.get_or_insert(Consent::EARLIER_LIMIT);
    }
    Ok(file)
}

fn path(home: &Home, user: &str) -> PathBuf {
    let name = hex::encode(codec::digest::<16>([compose(user).as_bytes()]));
    home.folder().join("sharing").join(name + ".json")
}
