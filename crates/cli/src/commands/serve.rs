//! `nearlore serve`, `mcp`, `inspect` and `token`.

use std::fs::File;
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result};
use nearlore_daemon::{Client, Home, Server, Tokens};
use serde_json::json;

use crate::{Context, output, parse};

/// How long a daemon that another command started outlasts its last request.
const LINGER: &str = "30m";

#[derive(clap::Args)]
pub struct Serve {
    /// Where to listen [default: 127.0.0.1:7437, or a free port if that is taken]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Stop once no request has come for this long
    #[arg(long, value_name = "TIME", value_parser = parse::duration)]
    exit_when_idle: Option<Duration>,
    /// Also serve the routes that the MemoryArena benchmark calls, which need no token
    #[arg(long)]
    memory_arena: bool,
}

impl Serve {
    pub fn run(self, mut context: Context) -> Result<()> {
        let config = &mut context.config;
        config.listen = self.listen.or(config.listen);
        config.memory_arena |= self.memory_arena;
        // One core is kept from the model, so that requests are answered while it works.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        config.threads.get_or_insert((cores - 1).clamp(1, 4));
        if config.listen.is_some_and(|address| !address.ip().is_loopback()) {
            output::note(
                "warning: other machines can reach this address, and the daemon speaks plain HTTP",
            );
        }
        let server = Server::bind(context.service())?;
        server.resume(&context.user)?;
        let url = format!("http://{}", server.address());
        context.print(
            json!({"url": url}),
            [format!("Serving on {url}. `nearlore inspect` prints the link to the page.")],
        )?;
        Ok(self.exit_when_idle.into_iter().fold(server, Server::idle_limit).run()?)
    }
}

pub fn mcp(context: &Context) -> Result<()> {
    Ok(nearlore_daemon::serve_stdio(with_daemon(context)?)?)
}

pub fn inspect(context: &Context) -> Result<()> {
    with_daemon(context)?.wait_for_daemon();
    let address = context
        .home
        .daemon()
        .context("the daemon did not start; run `nearlore serve` to see why")?;
    let user: String = context.user.bytes().map(escape).collect();
    // A browser keeps what follows the # to itself.
    let url = format!(
        "http://{address}/#user={user}&token={}",
        Tokens::of(&context.home).user(&context.user)?
    );
    context.print(json!({"url": url}), [&url])
}

#[derive(clap::Args)]
pub struct Token {
    /// Print the owner's token, which reaches every user
    #[arg(long)]
    owner: bool,
    /// Replace all tokens first, so that the old ones stop working
    #[arg(long)]
    rotate: bool,
}

impl Token {
    pub fn run(self, context: &Context) -> Result<()> {
        let tokens = Tokens::of(&context.home);
        if self.rotate {
            tokens.rotate()?;
        }
        let token = if self.owner { tokens.owner() } else { tokens.user(&context.user) }?;
        context.print(json!({"token": token}), [&token])
    }
}

/// A client that starts a daemon if none runs. That one outlives this process, for other hosts.
pub fn with_daemon(context: &Context) -> Result<Client> {
    let (program, options) = (std::env::current_exe()?, context.passed_on.clone());
    // Making the token makes the folder, and shows at once if either is unusable.
    Tokens::of(&context.home).owner()?;
    let home = context.home.clone();
    Ok(context.client().starting_daemon(move || {
        let mut command = detached(&program, &home);
        command.args(&options).args(["serve", "--exit-when-idle", LINGER]);
        match command.spawn() {
            Ok(mut daemon) => drop(std::thread::spawn(move || daemon.wait())),
            Err(error) => output::note(format!("warning: cannot start the daemon: {error}")),
        }
    }))
}

/// A process that holds none of this one's streams, outlives it, and logs to `daemon.log`.
pub fn detached(program: &Path, home: &Home) -> Command {
    let log = File::options().create(true).append(true).open(home.folder().join("daemon.log"));
    let mut command = Command::new(program);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log.map_or(Stdio::null(), Stdio::from));
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

fn escape(byte: u8) -> String {
    if byte.is_ascii_alphanumeric() { char::from(byte).to_string() } else { format!("%{byte:02X}") }
}
