//! `nearlore doctor`: checks each part of a home, and says how to mend what is wrong.

use anyhow::{Result, ensure};
use nearlore_api::{self as api, Code, Description, Operation};
use nearlore_daemon::{Client, Encryption, Phase, Tokens};
use nearlore_device::Device;
use nearlore_model::Manifest;
use serde_json::{Value, json};

use super::catalog;
use super::memory::status_line;
use crate::Context;

#[derive(clap::Args)]
pub struct Doctor {
    /// Recover what can be read from any damaged memory, and stop the warnings about it
    #[arg(long)]
    recover: bool,
}

/// Carries out an operation that takes no arguments, on one store.
type Call<'a> = &'a dyn Fn(&Description) -> api::Result<String>;

impl Doctor {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut results = vec![("home", home(context)), ("catalogue", catalogue(context))];
        results.push(("memory", self.own_memory(context)));
        results.extend(self.other_memories(context).into_iter().map(|it| ("other memory", it)));
        results.extend([
            ("language model", model(context, context.config.model_name())),
            ("embedder", model(context, context.config.embedder_name())),
            ("encryption", encryption(context)),
            ("token", token(context)),
            ("daemon", daemon(context)),
        ]);
        let results = Vec::from_iter(results.into_iter().map(|(name, result)| match result {
            Ok(detail) => (name, true, detail),
            Err(error) => (name, false, format!("{error:#}")),
        }));
        let json: Value = results
            .iter()
            .map(|(name, ok, detail)| json!({"check": name, "ok": ok, "detail": detail}))
            .collect();
        let lines = results.iter().map(|(name, ok, detail)| {
            format!("{:<4}  {name:<14}  {detail}", if *ok { "ok" } else { "FAIL" })
        });
        context.print(json, lines)?;
        let mut failed: Vec<&str> =
            results.iter().filter(|(_, ok, _)| !ok).map(|&(name, ..)| name).collect();
        failed.dedup();
        ensure!(failed.is_empty(), "these need attention: {}", failed.join(", "));
        Ok(())
    }

    fn own_memory(&self, context: &Context) -> Result<String> {
        let client = context.client_for(Description::named(api::Check::NAME)?)?;
        self.memory(&|operation| client.answer(operation, ""))
    }

    fn other_memories(&self, context: &Context) -> Vec<Result<String>> {
        let own = Device::store_path(&context.home.users_folder(), &context.user).ok();
        let stores = match context.home.stores() {
            Ok(stores) => stores.into_iter().filter(|(path, _)| Some(path) != own.as_ref()),
            Err(error) => return vec![Err(error.into())],
        };
        let service = context.service();
        let results = stores.map(|(path, user)| {
            let result = match &user {
                Some(user) => {
                    let client = Client::new(context.service(), user);
                    self.memory(&|operation| client.answer(operation, ""))
                }
                None => self.memory(&|operation| service.session_on(&path)?.call(operation, b"")),
            };
            let whose = user.unwrap_or_else(|| path.display().to_string());
            match result {
                Ok(detail) => Ok(format!("{whose}: {detail}")),
                Err(error) => match error.downcast_ref::<api::Error>().map(|error| error.code) {
                    Some(Code::WrongKey) => Ok(format!("{whose}: encrypted, so not checked")),
                    Some(Code::Busy) => Ok(format!("{whose}: open elsewhere, so not checked")),
                    _ => Err(error.context(whose)),
                },
            }
        });
        results.collect()
    }

    fn memory(&self, call: Call) -> Result<String> {
        let mut lines = Vec::new();
        if self.recover {
            let recoveries = ask::<api::Recover>(call)?.recoveries;
            lines.extend(recoveries.into_iter().map(|recovery| recovery.summary));
        }
        let api::Checked { faults, set_aside, .. } = ask::<api::Check>(call)?;
        ensure!(faults.is_empty(), "{}; run `nearlore doctor --recover`", faults.join("; "));
        lines.insert(0, status_line(&ask::<api::Status>(call)?));
        let kept = |copy| format!("{copy} was set aside, and is kept until the next erasure");
        lines.extend(set_aside.iter().map(kept));
        Ok(lines.join("; "))
    }
}

/// Opening a damaged store fails once, and the next request reports on it.
fn ask<O: Operation>(call: Call) -> Result<O::Reply> {
    let operation = Description::named(O::NAME)?;
    let reply = match call(operation) {
        Err(api::Error { code: Code::Damaged, .. }) => call(operation),
        reply => reply,
    };
    Ok(serde_json::from_str(&reply?)?)
}

fn home(context: &Context) -> Result<String> {
    let config = context.home.config_path();
    let found = if config.exists() { "configured by" } else { "with no settings file at" };
    Ok(format!("{}, {found} {}", context.home.folder().display(), config.display()))
}

fn catalogue(context: &Context) -> Result<String> {
    Ok(context
        .home
        .catalog()?
        .as_ref()
        .map_or("none; imported histories bring their own items".to_owned(), catalog::summary))
}

/// Downloads nothing.
fn model(context: &Context, name: &str) -> Result<String> {
    if !context.config.uses_models() {
        return Ok("none; only plain wording and matching words are used".to_owned());
    }
    if let Some(url) = context.config.endpoint_url().filter(|_| name == context.config.model_name())
    {
        return Ok(format!("{name} at {url}, which is not called here"));
    }
    let models = context.models().offline(true);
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

fn encryption(context: &Context) -> Result<String> {
    let setting = Encryption::of(&context.home)?;
    let state = super::encryption::describe(setting.as_ref(), "");
    if let Some(setting) = setting {
        setting.reveal_key()?;
        ensure!(setting.phase == Phase::On, "{state}");
    }
    Ok(state)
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
