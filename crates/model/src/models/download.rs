//! Fetching a manifest's files from the hub, resumably, and checking them.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use ureq::http::StatusCode;

use super::manifest::{Manifest, Published};
use crate::{Error, Result, tls_config};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long the hub may stay silent.
const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// Puts the files that `folder` lacks into it. A file gets its name only once it has been checked.
pub(super) fn download(
    hub: &str,
    manifest: &Manifest,
    folder: &Path,
    progress: &dyn Fn(u64, u64),
) -> Result<()> {
    let config = ureq::Agent::config_builder()
        .tls_config(tls_config())
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(READ_TIMEOUT));
    let download = Download { hub, manifest, agent: config.build().into() };
    let sizes: Vec<u64> =
        manifest.files.iter().map(|file| download.size(file)).collect::<Result<_>>()?;
    let (mut done, total) = (0, sizes.iter().sum());
    for (file, size) in manifest.files.iter().zip(sizes) {
        let path = folder.join(&file.path);
        if !path.exists() {
            download.fetch(file, size, &path, &|part| progress(done + part, total))?;
        }
        done += size;
    }
    progress(total, total);
    Ok(())
}

struct Download<'a> {
    hub: &'a str,
    manifest: &'a Manifest,
    agent: ureq::Agent,
}

impl Download<'_> {
    fn url(&self, file: &Published) -> String {
        let Manifest { repository, revision, .. } = self.manifest;
        format!("{}/{repository}/resolve/{revision}/{}", self.hub.trim_end_matches('/'), file.path)
    }

    fn size(&self, file: &Published) -> Result<u64> {
        file.bytes.map(Ok).unwrap_or_else(|| {
            let head = self.agent.head(self.url(file)).call().map_err(|e| self.failed(e))?;
            let length = head.headers().get("content-length");
            let size = length.and_then(|length| length.to_str().ok()?.parse().ok());
            size.ok_or_else(|| self.not_served("it gave no size"))
        })
    }

    fn fetch(
        &self,
        file: &Published,
        size: u64,
        path: &Path,
        progress: &dyn Fn(u64),
    ) -> Result<()> {
        let partial = path.with_added_extension("part");
        let open = || {
            path.parent().map(fs::create_dir_all).transpose()?;
            let out = File::options().create(true).append(true).open(&partial)?;
            Ok((out.metadata()?.len(), out))
        };
        let (mut have, mut out) = open().map_err(Error::io(&partial))?;
        if have < size {
            let request = self.agent.get(self.url(file)).header("range", format!("bytes={have}-"));
            let response = request.call().map_err(|error| self.failed(error))?;
            // A mirror that ignores ranges sends the whole file.
            if response.status() != StatusCode::PARTIAL_CONTENT {
                File::create(&partial).map_err(Error::io(&partial))?;
                have = 0;
            }
            let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 16]);
            while have < size {
                progress(have);
                let count = body.read(&mut buffer).map_err(|error| self.cut_off(error))?;
                if count == 0 {
                    break;
                }
                out.write_all(&buffer[..count]).map_err(Error::io(&partial))?;
                have += count as u64;
            }
        }
        out.sync_all().map_err(Error::io(&partial))?;
        drop(out);

        if have == size && file.matches(&partial)? {
            return nearlore_files::rename(&partial, path).map_err(Error::io(path));
        }
        fs::remove_file(&partial).map_err(Error::io(&partial))?;
        Err(self.manifest.unavailable(format!(
            "{} from {} does not match its checksum and was discarded; try again",
            file.path, self.hub
        )))
    }

    fn failed(&self, error: ureq::Error) -> Error {
        match error {
            ureq::Error::StatusCode(status) => self.not_served(format!("status {status}")),
            cause => self.manifest.unavailable(format!(
                "cannot reach {} ({cause}); connect to the network and try again, {ELSEWHERE}",
                self.hub
            )),
        }
    }

    fn not_served(&self, cause: impl Display) -> Error {
        let reason = format!("{} did not serve it ({cause}); try later, {ELSEWHERE}", self.hub);
        self.manifest.unavailable(reason)
    }

    fn cut_off(&self, cause: impl Display) -> Error {
        self.manifest.unavailable(format!(
            "the download from {} was cut off ({cause}); try again to resume it",
            self.hub
        ))
    }
}

const ELSEWHERE: &str = "or use a GGUF file made elsewhere by `nearlore model quantize`";
