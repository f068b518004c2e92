//! `nearlore doctor`: checks each part of a home, and says how to mend what is wrong.

use anyhow::{Result, ensure};
use nearlore_api as api;
use nearlore_daemon::Tokens;
use nearlore_model::Manifest;
use serde_json::{Value, json};

use super::catalog;
use super::memory::status_line;
use crate::Context;

type Check = fn(&Context) -> Result<String>;

const CHECKS: [(&str, Check); 7] = [
    ("home", home),
    ("catalogue", catalogue),
    ("memory", memory),
    ("language model", |context| model(context, context.config.model_name())),
    ("embedder", |context| model(context, context.config.embedder_name())),
    ("token", token),
    ("daemon", daemon),
];

pub fn run(context: &Context) -> Result<()> {
    let results = CHECKS.map(|(name, check)| match check(context) {
        Ok(detail) => (name, true, detail),
        Err(error) => (name, false, format!("{error:#}")),
    });
    let json: Value = results
        .iter()
        .map(|(name, ok, detail)| json!({"check": name, "ok": ok, "detail": detail}))
        .collect();
    let lines = results.iter().map(|(name, ok, detail)| {
        format!("{:<4}  {name:<14}  {detail}", if *ok { "ok" } else { "FAIL" })
    });
    context.print(json, lines)?;
    let failed: Vec<&str> =
        results.iter().filter(|(_, ok, _)| !ok).map(|&(name, ..)| name).collect();
    ensure!(failed.is_empty(), "these need attention: {}", failed.join(", "));
    Ok(())
}

fn home(context: &Context) -> Result<String> {
    let config = context.home.config_path();
    let found = if config.exists() { "configured by" } else { "with no" };
    Ok(format!("{}, {found} {}", context.home.folder().display(), config.display()))
}

fn catalogue(context: &Context) -> Result<String> {
    Ok(context
        .home
        .catalog()?
        .as_ref()
        .map_or("none; imported histories bring their own items".to_owned(), catalog::summary))
}

fn memory(context: &Context) -> Result<String> {
    let faults = context.call(&api::Check {})?.faults;
    ensure!(
        faults.is_empty(),
        "{}; restore a backup, or export, forget --all and import again",
        faults.join("; ")
    );
    Ok(status_line(&context.call(&api::Status {})?))
}

/// Downloads nothing.
fn model(context: &Context, name: &str) -> Result<String> {
    if !context.config.uses_models() {
        return Ok("none; rules and words do its work".to_owned());
    }
    if let Some(url) = context.config.endpoint_url().filter(|_| name == context.config.model_name())
    {
        return Ok(format!("{name} at {url}, which is not called here"));
    }
    let models = context.config.models().offline(true);
    models.verify(name)?;
    let loaded = if name == context.config.embedder_name() {
        models.embedder(name).map(drop)
    } else {
        models.language_model(name).map(drop)
    };
    let can_fetch = !context.config.offline
        && Manifest::built_in().iter().any(|manifest| manifest.name == name);
    match loaded {
        Err(nearlore_model::Error::Unavailable { .. }) if can_fetch => {
            Ok(format!("{name} will be downloaded at first use"))
        }
        loaded => Ok(loaded.map(|()| format!("{name} loads"))?),
    }
}

fn token(context: &Context) -> Result<String> {
    Tokens::of(&context.home).owner()?;
    Ok("only this account can read it".to_owned())
}

fn daemon(context: &Context) -> Result<String> {
    Ok(context
        .home
        .daemon()
        .map_or("not running".to_owned(), |address| format!("serving on http://{address}")))
}
