//! The environment variables of Hugging Face's own tools, read as `huggingface_hub` reads them.

use std::env;
use std::path::PathBuf;

use nearlore_model::Models;

/// Every variable that is read here, older names included.
pub const VARIABLES: [&str; 7] = [
    "HF_ENDPOINT",
    "HF_HUB_OFFLINE",
    "TRANSFORMERS_OFFLINE",
    "HF_HUB_CACHE",
    "HUGGINGFACE_HUB_CACHE",
    "HF_HOME",
    "XDG_CACHE_HOME",
];

/// Whether the environment forbids downloads.
pub fn is_offline() -> bool {
    let value = text("HF_HUB_OFFLINE").or_else(|| text("TRANSFORMERS_OFFLINE"));
    value.is_some_and(|value| ["1", "ON", "YES", "TRUE"].contains(&&*value.to_uppercase()))
}

/// `models`, with the environment's mirror and cache.
pub fn configure(models: Models) -> Models {
    let models = text("HF_ENDPOINT").into_iter().fold(models, Models::hub);
    cache().into_iter().fold(models, Models::hub_cache)
}

fn cache() -> Option<PathBuf> {
    let caches = || folder("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let home = || folder("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    let named = folder("HF_HUB_CACHE").or_else(|| folder("HUGGINGFACE_HUB_CACHE"));
    named.or_else(|| Some(home()?.join("hub")))
}

fn text(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// A service's or a container's settings pass through no shell, so a `~` may still be there.
fn folder(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name).filter(|value| !value.is_empty())?);
    match path.strip_prefix("~") {
        Ok(rest) => Some(env::home_dir()?.join(rest)),
        Err(_) => Some(path),
    }
}
