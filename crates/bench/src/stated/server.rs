//! llama.cpp's server on loopback, with a model and an adapter loaded.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nearlore_model::{Adapter, Control, Endpoint, LanguageModel, Prompt, Reply, Request, Scope};
use rayon::prelude::*;

use crate::daemon::Daemon;

/// Room for the reader's longest prompt and answer.
const SLOT_TOKENS: usize = 768;

pub struct Server {
    endpoint: Endpoint,
    /// A thread for each slot.
    clients: rayon::ThreadPool,
    _process: Daemon,
}

impl Server {
    pub fn start(
        program: &Path,
        model: &Path,
        adapter: &Adapter,
        threads: usize,
        slots: usize,
    ) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, adapter.bytes())?;
        let context = slots * SLOT_TOKENS;
        let options = format!(
            "--host 127.0.0.1 --port {port} --threads {threads} --parallel {slots} --ctx-size {context}"
        );
        let mut command = Command::new(program);
        command.args(options.split(' ')).arg("--model").arg(model).arg("--lora").arg(file.path());
        let process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let process = Daemon(process.context("starting llama.cpp's server")?);

        let endpoint = Endpoint::local(&format!("http://127.0.0.1:{port}/v1"), "reader")?;
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(200));
            endpoint.score(&Prompt::new(Scope::new("")).user("?"), &[], &Control::default()).is_ok()
        };
        ensure!((0..600).any(is_up), "llama.cpp's server did not start");
        let clients = rayon::ThreadPoolBuilder::new().num_threads(slots).build()?;
        Ok(Self { endpoint: endpoint.cache_prompts(), clients, _process: process })
    }

    /// The replies in order, with every slot kept busy.
    pub fn answer(&self, requests: &[Request]) -> Result<Vec<Reply>> {
        let answer = |(index, request): (usize, &Request)| {
            // The server has loaded the adapter itself.
            let mut plain = request.clone();
            plain.prompt.adapter = None;
            Ok((index, self.endpoint.generate(&plain, &Control::default())?))
        };
        let all = || requests.iter().enumerate().par_bridge().map(answer).collect();
        let mut replies = self.clients.install::<_, Result<Vec<_>>>(all)?;
        replies.sort_by_key(|&(index, _)| index);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }
}
