//! The conventions of Hugging Face's own tools, with the real embedder's files on a loopback mirror.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use nearlore_model::{Manifest, Models};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::{Home, failure};

const NAME: &str = Models::DEFAULT_EMBEDDER;
const FILES: [&str; 5] = [
    "config.json",
    "tokenizer.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "model.safetensors",
];

fn published() -> PathBuf {
    Models::new(Models::default_folder()).published(NAME).unwrap()
}

fn manifest() -> &'static Manifest {
    Manifest::built_in().iter().find(|manifest| manifest.name == NAME).unwrap()
}

/// A mirror that speaks HTTPS under a private authority, and a home with no models.
struct Mirror {
    home: Home,
    url: String,
    /// The files, or other paths, that it has been asked for.
    asked: Arc<Mutex<Vec<String>>>,
}

impl Mirror {
    fn start() -> Self {
        let (home, asked) = (Home::empty(), Arc::<Mutex<Vec<_>>>::default());
        let config = Arc::new(certified(&home.path("authority.pem")));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let (log, folder) = (asked.clone(), published());
        let prefix = format!("/{}/resolve/{}/", manifest().repository, manifest().revision);
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let connection = ServerConnection::new(config.clone()).unwrap();
                let mut stream = BufReader::new(StreamOwned::new(connection, socket));
                let mut head = String::new();
                while stream.read_line(&mut head).unwrap_or(0) > 2 {}
                let Some(path) = head.split(' ').nth(1) else { continue };
                let name = path.trim_start_matches(&prefix);
                log.lock().unwrap().push(name.to_owned());
                let body = FILES.contains(&name).then(|| fs::read(folder.join(name)).unwrap());
                let (status, body) = body.map_or((404, Vec::new()), |body| (200, body));
                let head = format!(
                    "HTTP/1.1 {status} -\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                    body.len()
                );
                let stream = stream.get_mut();
                let _ = stream.write_all(&[head.as_bytes(), &body].concat()).and(stream.flush());
            }
        });
        Self { home, url, asked }
    }

    /// A command that sees only this mirror, its authority and this home.
    fn command(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Command {
        let mut command = self.home.command(arguments);
        command.env_clear().env("HOME", self.home.path(""));
        command.env("HF_ENDPOINT", format!("{}/", self.url));
        command.env("SSL_CERT_FILE", "authority.pem").envs(variables.iter().copied());
        command
    }

    fn pull(&self, variables: &[(&str, &str)]) -> Command {
        self.command(&["model", "pull", NAME], variables)
    }

    fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }

    /// Lays out the embedder under `cache` as the hub's tools do, and gives the snapshot's folder.
    fn fill_cache(&self, cache: &str, commit: &str) -> PathBuf {
        let repository =
            self.home.path(cache).join("models--sentence-transformers--all-MiniLM-L6-v2");
        let (snapshot, published) = (repository.join("snapshots").join(commit), published());
        fs::create_dir_all(snapshot.join("1_Pooling")).unwrap();
        for name in FILES {
            std::os::unix::fs::symlink(published.join(name), snapshot.join(name)).unwrap();
        }
        snapshot
    }
}

/// A server's settings for 127.0.0.1, under a new authority whose certificate goes in `file`.
fn certified(file: &Path) -> ServerConfig {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    fs::write(file, authority.pem()).unwrap();
    let key = KeyPair::generate().unwrap();
    let server = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let chain = vec![server.signed_by(&key, &authority).unwrap().into()];
    #[allow(deprecated, reason = "ring is the only provider in the build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    config.unwrap().with_no_client_auth().with_single_cert(chain, key).unwrap()
}

#[track_caller]
fn succeeds(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_mirror_is_used_once_the_system_trusts_its_authority() {
    let mirror = Mirror::start();
    certified(&mirror.home.path("another.pem"));
    let error = failure(mirror.pull(&[("SSL_CERT_FILE", "another.pem")]));
    assert!(error.contains(&mirror.url) && error.contains("certificate"), "{error}");
    succeeds(mirror.pull(&[("HF_HUB_OFFLINE", "0"), ("HF_HUB_CACHE", "")]));
    assert_eq!(mirror.asked(), FILES);
}

#[test]
fn an_endpoint_under_a_private_authority_is_reached() {
    let mirror = Mirror::start();
    let endpoint =
        format!("reader = 'prompt'\n[endpoint]\nurl = '{}/v1'\nmodel = 'any'", mirror.url);
    mirror.home.write("config.toml", endpoint);
    let tell = ["--model", "any", "--offline", "tell", "I moved to Leeds last spring"];
    succeeds(mirror.command(&tell, &[]));
    assert_eq!(mirror.asked().first().map(String::as_str), Some("/v1/chat/completions"));
}

#[test]
fn offline_mode_is_honoured_in_each_spelling() {
    let mirror = Mirror::start();
    let spellings = ["1", "true", "YES", "On"].map(|value| ("HF_HUB_OFFLINE", value));
    for variable in spellings.into_iter().chain([("TRANSFORMERS_OFFLINE", "1")]) {
        assert!(failure(mirror.pull(&[variable])).contains("offline mode"), "{variable:?}");
    }
    assert_eq!(mirror.asked(), [""; 0]);
}

#[test]
fn the_hubs_cache_serves_offline_from_wherever_the_variables_put_it() {
    for (cache, variables) in [
        (".cache/huggingface/hub", &[][..]),
        ("caches/huggingface/hub", &[("XDG_CACHE_HOME", "caches")]),
        ("hf/hub", &[("HF_HOME", "~/hf"), ("XDG_CACHE_HOME", "caches")]),
        ("older", &[("HUGGINGFACE_HUB_CACHE", "older"), ("HF_HOME", "hf")]),
        ("named", &[("HF_HUB_CACHE", "named"), ("HUGGINGFACE_HUB_CACHE", "older")]),
    ] {
        let mirror = Mirror::start();
        let snapshot = mirror.fill_cache(cache, &manifest().revision);
        succeeds(mirror.pull(&[variables, &[("HF_HUB_OFFLINE", "1")]].concat()));
        assert!(FILES.iter().all(|name| snapshot.join(name).exists()), "{cache} is left whole");
    }
}

#[test]
fn only_what_the_cache_lacks_or_has_altered_is_downloaded() {
    let mirror = Mirror::start();
    let snapshot = mirror.fill_cache(".cache/huggingface/hub", &"a".repeat(40));
    let config = snapshot.join("config.json");
    let altered = fs::read_to_string(&config).unwrap().replace("384", "383");
    for name in ["config.json", "tokenizer.json"] {
        fs::remove_file(snapshot.join(name)).unwrap();
    }
    fs::write(&config, &altered).unwrap();
    succeeds(mirror.pull(&[]));
    assert_eq!(mirror.asked(), ["config.json", "tokenizer.json"]);
    assert_eq!(fs::read_to_string(config).unwrap(), altered);
}

#[test]
fn an_assistant_that_has_no_shell_is_given_the_variables() {
    let mirror = Mirror::start();
    let shown =
        succeeds(mirror.command(&["connect", "cursor", "--dry-run"], &[("HF_HOME", "/hf")]));
    assert!(shown.contains(&mirror.url) && shown.contains(r#""HF_HOME": "/hf""#), "{shown}");
}
