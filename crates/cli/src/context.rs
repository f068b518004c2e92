//! The options that every command takes, and the things that they open.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use nearlore_api::{self as api, Code, Description, Operation};
use nearlore_daemon::{Client, Config, Home, Service};
use nearlore_device::{Builder, Catalog};
use nearlore_model::{Embedder, Models};
use serde::Serialize;

use crate::{hub, output, progress};

const DEFAULT_USER: &str = "default";

#[derive(clap::Args)]
pub struct Options {
    /// The folder for the catalogue and the users' memories [default: the platform's data folder]
    #[arg(long, global = true, env = "NEARLORE_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    /// Whose memory to use
    #[arg(long, global = true, default_value = DEFAULT_USER, value_name = "NAME")]
    user: String,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
    /// The language model: a name, a GGUF file, or `none` for no models at all [default: smollm2-360m]
    #[arg(long, global = true, value_name = "NAME|FILE|none")]
    model: Option<String>,
    /// The model that compares texts by meaning: a name, or a sentence-transformers folder [default: all-minilm-l6-v2]
    #[arg(long, global = true, value_name = "NAME|DIR")]
    embedder: Option<String>,
    /// How many threads the models use [default: one for each core, up to 4]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<usize>,
    /// Refuse a model that needs more memory than this
    #[arg(long, global = true, value_name = "MB")]
    memory_cap: Option<u64>,
    /// Never download a model
    #[arg(long, global = true)]
    offline: bool,
}

/// The options, over the home's configuration.
pub struct Context {
    pub home: Home,
    pub config: Config,
    pub user: String,
    pub json: bool,
    /// The options that another `nearlore` needs to see the same home, user and models, from any folder.
    pub passed_on: Vec<OsString>,
}

impl Context {
    pub fn new(options: Options) -> Result<Self> {
        let Options { home, user, json, model, embedder, threads, memory_cap, offline } = options;
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or(path.into()).into();
        let name_or_path = |given: &String| match Path::new(given) {
            path if path.exists() && given != "none" => absolute(path),
            _ => given.into(),
        };
        let values: [(&str, Option<OsString>); 5] = [
            ("--home", home.as_deref().map(absolute)),
            ("--model", model.as_ref().map(name_or_path)),
            ("--embedder", embedder.as_ref().map(name_or_path)),
            ("--threads", threads.map(|threads| threads.to_string().into())),
            ("--memory-cap", memory_cap.map(|cap| cap.to_string().into())),
        ];
        let given = values.into_iter().filter_map(|(name, value)| Some([name.into(), value?]));
        let mut passed_on: Vec<OsString> = given.flatten().collect();
        passed_on.extend(offline.then(|| "--offline".into()));
        match user.as_str() {
            DEFAULT_USER => {}
            name if name.starts_with('-') => passed_on.push(format!("--user={name}").into()),
            name => passed_on.extend(["--user".into(), name.into()]),
        }

        let home = Home::new(home)?;
        let mut config = Config::load(&home)?;
        config.model = model.or(config.model);
        config.embedder = embedder.or(config.embedder);
        config.threads = threads.or(config.threads);
        config.memory_cap_mb = memory_cap.or(config.memory_cap_mb);
        config.offline |= offline || hub::is_offline();
        Ok(Self { home, config, user, json, passed_on })
    }

    /// Carries out a request for the user, through the daemon if one is up.
    pub fn call<O: Operation>(&self, request: &O) -> Result<O::Reply> {
        self.client_for(Description::named(O::NAME)?)?.call(request).map_err(with_remedy)
    }

    /// A client, unless `--user` looks mistyped.
    pub fn client_for(&self, operation: &Description) -> Result<Client> {
        let client = self.client();
        if self.user != DEFAULT_USER {
            client.check_user(operation)?;
        }
        Ok(client)
    }

    /// Prints a result: `json` with `--json`, and `lines` without.
    pub fn print(
        &self,
        json: impl Serialize,
        lines: impl IntoIterator<Item = impl Display>,
    ) -> Result<()> {
        if self.json {
            output::print_json(&api::to_json(&json))
        } else {
            output::print_lines(lines)
        }
    }

    pub fn client(&self) -> Client {
        Client::new(self.service(), &self.user)
    }

    pub fn service(&self) -> Service {
        Service::new(self.home.clone(), self.config.clone(), self.models())
    }

    /// The catalogue, for commands that cannot do without one.
    pub fn catalog(&self) -> Result<Arc<Catalog>> {
        self.home
            .catalog()?
            .map(Arc::new)
            .context("there is no catalogue yet; build one with `nearlore catalog import FILE`")
    }

    pub fn models(&self) -> Models {
        hub::configure(self.config.models()).on_progress(progress::for_models())
    }

    /// `builder` with the language model. Everything works without one, so only a model that was
    /// asked for by name is worth failing for.
    pub fn with_model(&self, builder: Builder) -> Result<Builder> {
        if !self.config.uses_models() {
            return Ok(builder);
        }
        let name = self.config.model.as_deref();
        match self.models().language_model(name.unwrap_or(Models::DEFAULT_LANGUAGE_MODEL)) {
            Err(error) if name.is_none() => {
                output::note(format!("warning: going on without a language model: {error}"));
                Ok(builder)
            }
            model => Ok(builder.model(model?)),
        }
    }

    pub fn embedder(&self) -> Result<Option<Arc<dyn Embedder>>> {
        let embedder =
            self.config.uses_models().then(|| self.models().embedder(self.config.embedder_name()));
        embedder.transpose().map_err(|error| {
            anyhow::anyhow!("{error}; or use --model none to match by words and tags alone")
        })
    }
}

/// An operation's error, with the command that leads out of it.
pub fn with_remedy(error: api::Error) -> anyhow::Error {
    let remedy = match error.code {
        Code::Paused => " with `nearlore resume`",
        Code::NoCatalog => {
            "; import a history with `nearlore import FILE`, and items with `nearlore catalog import FILE`, \
            such as the films of MovieLens (https://grouplens.org/datasets/movielens/, not for commercial use)"
        }
        Code::Damaged => "; `nearlore doctor` says more",
        Code::SharingOff => "; turn it on with `nearlore share on`",
        Code::NotFound if error.message.contains("no item") => {
            "; `nearlore items TEXT` finds an item's id"
        }
        _ => return error.into(),
    };
    anyhow::anyhow!("{error}{remedy}")
}
