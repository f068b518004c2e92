//! What `coordinator serve` and `relay serve` have in common.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use nearlore_coordinator::{Identity, Listen, Server, Service};
use serde_json::json;

use crate::Context;

const TICK: Duration = Duration::from_secs(1);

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

impl Hosts {
    pub fn identity(&self) -> Result<Identity> {
        Ok(Identity::generate(&self.hosts)?)
    }
}

impl<const PORT: u16> Listening<PORT> {
    /// Serves until Ctrl-C or SIGTERM, and calls `chore` every second. One that fails is reported,
    /// once, and tried again.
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
        let mut chores = || {
            let failure = chore().and(service.reload().map_err(Into::into)).err();
            let failure = failure.map(|error| format!("{error:#}"));
            if let Some(new) = failure.as_ref().filter(|_| failure != reported) {
                tracing::warn!("{new}");
            }
            reported = failure;
        };
        chores();

        let listen = Listen::on(self.listen.unwrap_or(([127, 0, 0, 1], PORT).into()));
        let listen = listen
            .http(self.http)
            .metrics(self.metrics)
            .rate(Some(self.rate).filter(|&rate| rate > 0));
        let server = Server::start(service.clone(), &Identity::load(folder)?, listen)?;
        context.print(
            json!({"listening": server.address(), "http": server.http_address(), "metrics": server.metrics_address()}),
            [format!("Listening on {}. Stop with Ctrl-C.", server.address())],
        )?;
        loop {
            match wait(TICK) {
                Some(stopped) => return Ok(stopped?),
                None => chores(),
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
