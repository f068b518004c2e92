//! Fetching a model from a hub that misbehaves.

mod support;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use nearlore_model::{Models, Stage};
use sha2::{Digest, Sha256};
use support::{refusal, server, tiny};
use tempfile::TempDir;

const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    /// Drops the connection half way through the large file.
    CutOff,
    Corrupt,
    IgnoreRanges,
    Forbid,
}

/// A hub on loopback with one small embedder, and a manifest for it.
struct Hub {
    folder: TempDir,
    manifest: String,
    models: Models,
    fault: Arc<Mutex<Fault>>,
    /// Bytes of files sent.
    sent: Arc<AtomicUsize>,
    size: usize,
}

impl Hub {
    fn new(fault: Fault) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let published = folder.path().join("published");
        tiny::embedder(&published, 1);
        fs::write(
            published.join("large.bin"),
            Vec::from_iter((0..1 << 20).map(|i: u32| (i % 251) as u8)),
        )
        .unwrap();

        let mut text = format!(
            "name = 'tiny'\nkind = 'embedder'\nsummary = ''\nlicence = 'MIT'\n\
             repository = 'someone/tiny'\nrevision = '{REVISION}'\n"
        );
        let mut size = 0;
        for path in ["config.json", "tokenizer.json", "model.safetensors", "large.bin"] {
            let bytes = fs::read(published.join(path)).unwrap();
            let digest = hex::encode(Sha256::digest(&bytes));
            text += &format!(
                "[[files]]\npath = '{path}'\nbytes = {}\nsha256 = '{digest}'\n",
                bytes.len()
            );
            size += bytes.len();
        }
        let manifest = folder.path().join("tiny.toml").to_str().unwrap().to_owned();
        fs::write(&manifest, text).unwrap();

        let (fault, sent) = (Arc::new(Mutex::new(fault)), Arc::new(AtomicUsize::new(0)));
        let (current, counter) = (Arc::clone(&fault), Arc::clone(&sent));
        let url = server::serve(move |head, stream| {
            assert_eq!(server::header(head, "authorization"), None);
            let fault = *current.lock().unwrap();
            let path = head.split(' ').nth(1).unwrap();
            let name = path.strip_prefix(&format!("/someone/tiny/resolve/{REVISION}/")).unwrap();
            let file = fs::read(published.join(name)).unwrap();
            let range = server::header(head, "range").filter(|_| fault != Fault::IgnoreRanges);
            let start = range.map(|range| range["bytes=".len()..range.len() - 1].parse().unwrap());
            let status = if fault == Fault::Forbid {
                403
            } else if range.is_some() {
                206
            } else {
                200
            };
            let mut body = file[start.unwrap_or(0)..].to_vec();
            let len = body.len();
            let _ = write!(
                stream,
                "HTTP/1.1 {status} -\r\ncontent-length: {len}\r\nconnection: close\r\n\r\n"
            );
            match fault {
                _ if head.starts_with("HEAD") => body.clear(),
                Fault::CutOff if name == "large.bin" => body.truncate(len / 2),
                Fault::Corrupt => body[0] ^= 1,
                _ => {}
            }
            counter.fetch_add(body.len(), Relaxed);
            let _ = stream.write_all(&body);
        });
        let models = Models::new(folder.path().join("models")).hub(url);
        Self { folder, manifest, models, fault, sent, size }
    }

    fn set(&self, fault: Fault) {
        *self.fault.lock().unwrap() = fault;
    }
}

#[test]
fn many_pulls_at_once_download_once_and_keep_only_the_converted_file() {
    let hub = Hub::new(Fault::None);
    let finished = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&finished);
    let models = hub.models.clone().on_progress(move |progress| {
        assert!(progress.model == "tiny" && progress.done <= progress.total);
        log.lock().unwrap().extend((progress.done == progress.total).then_some(progress.stage));
    });
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!(models.embedder(&hub.manifest).unwrap().dimensions(), 128));
        }
    });
    assert_eq!(hub.sent.load(Relaxed), hub.size);
    assert_eq!(*finished.lock().unwrap(), [Stage::Download, Stage::Quantize]);
    let kept = fs::read_dir(hub.folder.path().join("models")).unwrap().flatten();
    let mut kept: Vec<_> = kept.map(|entry| entry.file_name()).collect();
    kept.sort();
    assert_eq!(kept, ["tiny-0123456789-q8_0.gguf", "tiny-0123456789.lock"]);
    assert!(models.offline(true).embedder(&hub.manifest).is_ok());
}

#[test]
fn a_cut_off_download_says_so_and_resumes() {
    let hub = Hub::new(Fault::CutOff);
    refusal(hub.models.pull(&hub.manifest), "try again to resume");
    hub.set(Fault::None);
    hub.models.pull(&hub.manifest).unwrap();
    assert_eq!(hub.sent.load(Relaxed), hub.size, "nothing was fetched twice");
}

#[test]
fn a_mirror_that_ignores_ranges_can_finish_a_download() {
    let hub = Hub::new(Fault::CutOff);
    refusal(hub.models.pull(&hub.manifest), "was cut off");
    hub.set(Fault::IgnoreRanges);
    assert!(hub.models.pull(&hub.manifest).unwrap().exists());
}

#[test]
fn a_corrupt_download_is_discarded() {
    let hub = Hub::new(Fault::Corrupt);
    refusal(hub.models.pull(&hub.manifest), "does not match its checksum");
    hub.set(Fault::None);
    assert!(hub.models.pull(&hub.manifest).unwrap().exists());
}

/// A flipped bit in the header, the weights or the checksum, and a cut by a byte, a half or all.
const DAMAGE: [fn(&mut Vec<u8>); 6] = [
    |bytes| bytes[100] ^= 1,
    |bytes| *bytes.iter_mut().nth_back(1000).unwrap() ^= 0x10,
    |bytes| *bytes.iter_mut().nth_back(10).unwrap() ^= 1,
    |bytes| bytes.truncate(bytes.len() / 2),
    Vec::clear,
    |bytes| bytes.truncate(bytes.len() - 1),
];

fn damage(path: &Path, damage: fn(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    damage(&mut bytes);
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_damaged_model_is_noticed_and_fetched_again() {
    let hub = Hub::new(Fault::None);
    assert!(!hub.models.is_here(&hub.manifest));
    let file = hub.models.pull(&hub.manifest).unwrap();
    let (whole, offline) = (fs::read(&file).unwrap(), hub.models.clone().offline(true));
    for how in DAMAGE {
        damage(&file, how);
        assert!(hub.models.is_here(&hub.manifest));
        refusal(hub.models.verify(&hub.manifest), "it is damaged");
        refusal(offline.pull(&hub.manifest), "it is damaged");
        hub.models.pull(&hub.manifest).unwrap();
        assert!(fs::read(&file).unwrap() == whole);
        hub.models.verify(&hub.manifest).unwrap();
    }
}

#[test]
fn opening_a_model_never_uses_damaged_weights() {
    let hub = Hub::new(Fault::None);
    let file = hub.models.pull(&hub.manifest).unwrap();
    let (whole, shipped) = (fs::read(&file).unwrap(), hub.folder.path().join("shipped.gguf"));
    // The last kind of damage takes only a byte of the checksum.
    for &how in &DAMAGE[..5] {
        damage(&file, how);
        fs::copy(&file, &shipped).unwrap();
        refusal(hub.models.embedder(shipped.to_str().unwrap()), "cannot use");
        hub.models.embedder(&hub.manifest).unwrap();
        assert!(fs::read(&file).unwrap() == whole);
    }
}

#[test]
fn a_kept_download_that_is_damaged_is_fetched_again_before_it_is_converted() {
    let hub = Hub::new(Fault::None);
    let weights = hub.models.published(&hub.manifest).unwrap().join("model.safetensors");
    let file = hub.models.pull(&hub.manifest).unwrap();
    let whole = fs::read(&file).unwrap();
    for how in DAMAGE {
        damage(&weights, how);
        fs::remove_file(&file).unwrap();
        hub.models.pull(&hub.manifest).unwrap();
        assert!(fs::read(&file).unwrap() == whole);
    }
}

#[test]
fn no_network_offline_mode_and_a_refusal_each_name_the_way_out() {
    let hub = Hub::new(Fault::Forbid);
    refusal(hub.models.pull(&hub.manifest), "did not serve it");
    refusal(
        hub.models.clone().hub(server::closed_port()).pull("smollm2-135m"),
        "connect to the network",
    );
    refusal(
        hub.models.clone().offline(true).pull("smollm2-135m"),
        "nearlore model pull smollm2-135m",
    );
}

#[test]
fn a_manifest_is_checked_and_only_an_untried_one_may_lack_checksums() {
    let hub = Hub::new(Fault::None);
    let good = fs::read_to_string(&hub.manifest).unwrap();
    let pull = |text: String| {
        fs::write(&hub.manifest, text).unwrap();
        hub.models.pull(&hub.manifest)
    };
    refusal(pull(good.replace("'large.bin'", "'../large.bin'")), "paths may hold only");
    refusal(pull(good.replace(REVISION, "main")), "must be a commit");
    refusal(pull(good.replace("kind", "sort")), "unknown field");
    let unchecked = good.replace("\nbytes", "\n#").replace("\nsha256", "\n#");
    refusal(pull(unchecked.clone()), "needs `bytes` and `sha256`");
    assert!(pull(format!("untried = true\n{unchecked}")).unwrap().exists());
}
