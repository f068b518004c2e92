//! What the commands of a coordinator and of a relay have in common.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use nearlore_coordinator::{Error, Identity, Listen, Location, Server, Service};
use serde_json::json;

use crate::Context;

const TICK: Duration = Duration::from_secs(1);
/// Holds a certificate that is not yet in use, with its key.
const NEXT_FOLDER: &str = "next";
const BOTH_FILE: &str = "both.pem";

/// A server's command, and where that server keeps its state.
#[derive(clap::Args)]
pub struct Located<C: clap::Subcommand> {
    /// Keep the state in PostgreSQL, where several processes can share it
    #[arg(long, global = true, value_name = "URL")]
    #[arg(env = "NEARLORE_DATABASE", hide_env_values = true)]
    database: Option<String>,
    #[command(subcommand)]
    pub command: C,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Certificate {
    /// Make the next certificate, for this name or address; may be repeated
    #[arg(long = "host", value_name = "HOST")]
    hosts: Vec<String>,
    /// Start to use the next certificate, once clients trust it
    #[arg(long)]
    switch: bool,
}

#[derive(clap::Args)]
pub struct Hosts {
    /// A name or address by which it will be reached; may be repeated
    #[arg(long = "host", default_values = ["localhost", "127.0.0.1", "::1"], value_name = "HOST")]
    hosts: Vec<String>,
}

#[derive(clap::Args)]
pub struct Listening<const PORT: u16> {
    /// The UDP address to listen on [default: 127.0.0.1:4433, or for a relay 127.0.0.1:4434]
    #[arg(long)]
    listen: Option<SocketAddr>,
    /// Also take requests as plain HTTP here, for your own HTTPS proxy to pass on
    #[arg(long, value_name = "ADDRESS")]
    http: Option<SocketAddr>,
    /// Serve Prometheus metrics at /metrics here; they are exact, so keep it private
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
    /// The most QUIC requests a minute from one address, or 0 for no limit
    #[arg(long, default_value_t = Listen::DEFAULT_RATE)]
    rate: u32,
}

impl<C: clap::Subcommand> Located<C> {
    /// The server's folder in the home, and its location.
    pub fn locate(&self, server: &str, context: &Context) -> (PathBuf, Location) {
        let folder = context.home.folder().join(server);
        let location = Location::from(&folder).database(self.database.clone());
        (folder, location)
    }
}

/// Adds the command or the flag that mends a server's error.
pub fn with_remedy(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Error::Missing(_)) => anyhow::anyhow!("{error} with `nearlore coordinator init`"),
        Some(Error::InDatabase(_)) => anyhow::anyhow!("{error} with --database"),
        Some(Error::TooFewItems) => {
            anyhow::anyhow!("{error}; import more with `nearlore catalog import --rebuild`")
        }
        _ => error,
    }
}

impl Certificate {
    pub fn run(self, folder: &Path, context: &Context) -> Result<()> {
        let (current, next) = (Identity::load(folder)?, folder.join(NEXT_FOLDER));
        let both = next.join(BOTH_FILE);
        if self.switch {
            ensure!(next.exists(), "there is no next certificate; make one with --host");
            Identity::load(&next)?.save(folder)?;
            nearlore_files::remove(&both)?;
            Identity::delete(&next)?;
            let certificate = folder.join(Identity::CERTIFICATE_FILE);
            let line = format!("Switched. Clients now need only {}.", certificate.display());
            return context.print(json!({"certificate": certificate.to_string_lossy()}), [line]);
        } else if both.exists() {
            bail!("{} holds a next certificate; switch to it, or delete it", next.display());
        }
        let identity = Identity::generate(&self.hosts)?;
        identity.save(&next)?;
        nearlore_files::write(&both, [current.certificate(), identity.certificate()].join("\n"))
            .with_context(|| format!("cannot write {}", both.display()))?;
        let line = format!(
            "Give clients {}, which has the present certificate and the next. Then run this with --switch.",
            both.display()
        );
        context.print(json!({"certificate": both.to_string_lossy()}), [line])
    }
}

impl Hosts {
    pub fn identity(&self) -> Result<Identity> {
        Ok(Identity::generate(&self.hosts)?)
    }
}

impl<const PORT: u16> Listening<PORT> {
    /// Serves until Ctrl-C or SIGTERM, and calls `chore` every second. One that fails is reported,
    /// once, and tried again. A certificate that is replaced meanwhile is used from then on.
    pub fn serve(
        &self,
        service: Arc<dyn Service>,
        folder: &Path,
        context: &Context,
        mut chore: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut stop = Box::pin(stop_signal());
        let mut wait =
            |time| runtime.block_on(async { tokio::time::timeout(time, &mut stop).await.ok() });
        // The first wait installs the signal handlers, which must come before anyone is told to connect.
        if let Some(stopped) = wait(Duration::ZERO) {
            return Ok(stopped?);
        }
        let mut reported = None;
        let mut chores = |renewed: Result<()>| {
            let failure = service.reload().map_err(Into::into).and(chore()).and(renewed).err();
            let failure = failure.map(|error| format!("{error:#}"));
            if let Some(new) = failure.as_ref().filter(|_| failure != reported) {
                tracing::warn!("{new}");
            }
            reported = failure;
        };
        chores(Ok(()));

        let listen = Listen::on(self.listen.unwrap_or(([127, 0, 0, 1], PORT).into()));
        let listen = listen
            .http(self.http)
            .metrics(self.metrics)
            .rate(Some(self.rate).filter(|&rate| rate > 0));
        let mut identity = Identity::load(folder)?;
        let server = Server::start(service.clone(), &identity, listen)?;
        let mut renew = || {
            let new = Identity::load(folder)?;
            if new != identity {
                server.set_identity(&new)?;
                tracing::info!("Now using the new certificate.");
                identity = new;
            }
            Ok(())
        };
        context.print(
            json!({"listening": server.address(), "http": server.http_address(), "metrics": server.metrics_address()}),
            [format!("Listening on {}. Stop with Ctrl-C.", server.address())],
        )?;
        loop {
            match wait(TICK) {
                Some(stopped) => return Ok(stopped?),
                None => chores(renew()),
            }
        }
    }
}

async fn stop_signal() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            stopped = tokio::signal::ctrl_c() => stopped,
            _ = terminate.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
