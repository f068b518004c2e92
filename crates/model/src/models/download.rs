//! Fetching a manifest's files from the hub, resumably, and checking them.

use std::error::Error as _;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use hf_hub::{HFClient, HFError, HFRepositorySync, RepoTypeModel};
use sha2::{Digest, Sha256};

use super::manifest::{Manifest, Published};
use crate::convert::hex;
use crate::{Error, Result, gguf};

/// Bytes asked for at a time, and so the most that a broken connection wastes.
const PIECE: u64 = 16 << 20;

/// How long the hub may stay silent.
const SILENCE: Duration = Duration::from_secs(60);

/// Puts the files that `folder` lacks into it. A file gets its name only once it has been checked.
pub(super) fn download(
    hub: &str,
    manifest: &Manifest,
    folder: &Path,
    progress: &dyn Fn(u64, u64),
) -> Result<()> {
    let download = Download::new(hub, manifest, folder)?;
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
    repository: HFRepositorySync<RepoTypeModel>,
}

impl<'a> Download<'a> {
    fn new(hub: &'a str, manifest: &'a Manifest, folder: &Path) -> Result<Self> {
        let http = reqwest::Client::builder().connect_timeout(SILENCE / 4).read_timeout(SILENCE);
        let client = http.build().map_err(HFError::from).and_then(|http| {
            HFClient::builder()
                .client(http)
                .endpoint(hub)
                .cache_dir(folder)
                .cache_enabled(false)
                // Given no token, hf-hub finds the user's own and sends it. It leaves out one that
                // cannot be a header, which is the only way to stay anonymous.
                .token("\n")
                .retry_max_attempts(2)
                .build_sync()
        });
        let client = client.map_err(|error| explain(hub, manifest, &error))?;
        let (owner, name) = hf_hub::split_id(&manifest.repository);
        Ok(Self { hub, manifest, repository: client.model(owner, name) })
    }

    fn size(&self, file: &Published) -> Result<u64> {
        file.bytes.map(Ok).unwrap_or_else(|| {
            let request = self.repository.get_file_metadata().filepath(&file.path);
            let metadata = request.revision(&self.manifest.revision).send();
            Ok(metadata.map_err(|error| explain(self.hub, self.manifest, &error))?.file_size)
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
        while have < size {
            progress(have);
            let wanted = have..size.min(have + PIECE);
            let piece = (self.repository.download_file_to_bytes().filename(&file.path))
                .revision(&self.manifest.revision)
                .range(wanted)
                .send()
                .map_err(|error| explain(self.hub, self.manifest, &error))?;
            // A mirror that ignores ranges sends the whole file.
            let new = if piece.len() as u64 == size { &piece[have as usize..] } else { &piece };
            if new.is_empty() {
                break;
            }
            out.write_all(new).map_err(Error::io(&partial))?;
            have += new.len() as u64;
        }
        out.sync_all().map_err(Error::io(&partial))?;
        drop(out);

        let digest = hex(&Sha256::digest(gguf::map(&partial)?.1));
        if have == size
            && file.sha256.as_ref().is_none_or(|expected| expected.eq_ignore_ascii_case(&digest))
        {
            return fs::rename(&partial, path).map_err(Error::io(path));
        }
        fs::remove_file(&partial).map_err(Error::io(&partial))?;
        Err(self.manifest.unavailable(format!(
            "{} from {} does not match its checksum and was discarded; try again",
            file.path, self.hub
        )))
    }
}

/// Names the cause and the way out.
fn explain(hub: &str, manifest: &Manifest, error: &HFError) -> Error {
    let elsewhere = "or use a GGUF file made elsewhere by `nearlore model quantize`";
    manifest.unavailable(match error {
        HFError::Request { source, .. } => {
            let causes = std::iter::successors(source.source(), |&cause| cause.source());
            let cause = causes.last().map_or_else(|| source.to_string(), ToString::to_string);
            if source.is_connect() {
                format!("cannot reach {hub} ({cause}); connect to the network and try again, {elsewhere}")
            } else {
                format!("the download from {hub} was cut off ({cause}); try again to resume it")
            }
        }
        other => {
            let said = other.to_string();
            format!("{hub} did not serve it ({}); try later, {elsewhere}", said.lines().next().unwrap_or_default())
        }
    })
}
