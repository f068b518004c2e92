//! The models known by name: where each is published, and what its files must be.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use sha2::{Digest, Sha256};

static BUILT_IN: LazyLock<Vec<Manifest>> = LazyLock::new(|| {
    let texts = [
        include_str!("../../manifests/smollm2-360m.toml"),
        include_str!("../../manifests/smollm2-135m.toml"),
        include_str!("../../manifests/qwen3-0.6b.toml"),
        include_str!("../../manifests/qwen3-1.7b.toml"),
        include_str!("../../manifests/all-minilm-l6-v2.toml"),
    ];
    let parse = |text| Manifest::parse(text).expect("a test parses every built-in manifest");
    texts.map(parse).into()
});

/// A model on the Hugging Face hub, at a fixed revision.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Manifest {
    /// What to call it: lower-case letters, digits, `-` and `.`.
    pub name: String,
    /// Which trait it serves.
    pub kind: Kind,
    /// One line for a person choosing a model.
    pub summary: String,
    /// The licence of the weights, as an SPDX id.
    pub licence: String,
    /// `owner/name` on the hub.
    pub repository: String,
    /// The commit, in 40 hexadecimal digits.
    pub revision: String,
    /// Whether nobody has yet run these weights with nearlore.
    #[serde(default)]
    pub untried: bool,
    pub(super) files: Vec<Published>,
}

/// What a model is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A [`LanguageModel`](crate::LanguageModel).
    Language,
    /// An [`Embedder`](crate::Embedder).
    Embedder,
}

/// One file of a model. Only an untried manifest may leave out the size and the digest.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Published {
    pub path: String,
    pub bytes: Option<u64>,
    pub sha256: Option<String>,
}

impl Published {
    /// Whether the file at `path` has this one's digest, if that is known.
    pub fn matches(&self, path: &Path) -> crate::Result<bool> {
        let Some(expected) = &self.sha256 else { return Ok(true) };
        let digest = hex::encode(Sha256::digest(crate::gguf::map(path)?.1));
        Ok(expected.eq_ignore_ascii_case(&digest))
    }
}

impl Manifest {
    /// The models that need no more than a name.
    pub fn built_in() -> &'static [Self] {
        &BUILT_IN
    }

    pub(super) fn key(&self) -> String {
        format!("{}-{}", self.name, &self.revision[..10])
    }

    /// Whether `folder` has each of its published files.
    pub(super) fn is_in(&self, folder: &Path) -> bool {
        self.files.iter().all(|file| folder.join(&file.path).exists())
    }

    pub(super) fn unavailable(&self, reason: String) -> crate::Error {
        crate::Error::Unavailable { name: self.name.clone(), reason }
    }

    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let manifest: Self = toml::from_str(text).map_err(|error| error.message().to_owned())?;
        // The name, the revision and the paths all become parts of paths on this device.
        let plain = |part: &str| {
            !part.is_empty()
                && !part.starts_with('.')
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let Self { name, repository, revision, files, untried, .. } = &manifest;
        let problem = if !plain(name) || !files.iter().all(|file| file.path.split('/').all(plain)) {
            "its name and paths may hold only letters, digits, '-', '_' and inner dots"
        } else if !repository
            .split_once('/')
            .is_some_and(|(owner, name)| plain(owner) && plain(name))
        {
            "its repository must be owner/name"
        } else if revision.len() != 40 || !revision.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            "its revision must be a commit, in 40 hexadecimal digits"
        } else if !untried && files.iter().any(|file| file.bytes.is_none() || file.sha256.is_none())
        {
            "each of its files needs `bytes` and `sha256`, unless it says `untried = true`"
        } else {
            return Ok(manifest);
        };
        Err(problem.into())
    }
}
