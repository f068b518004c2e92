//! Whether llama.cpp, given the same model and adapter files, answers as the engine does.

use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nearlore_model::{
    self as model, Control, Endpoint, LanguageModel, Prompt, Reply, Request, Scope, Score,
};
use parking_lot::Mutex;

use super::{Bench, cases};

const MESSAGES: usize = 100;

/// The engine, with each of its answers set beside the server's.
struct Both {
    engine: Arc<dyn LanguageModel>,
    server: Endpoint,
    answers: Mutex<Vec<[String; 2]>>,
}

pub fn run(bench: &Bench) -> Result<()> {
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let threads = bench.args.threads.to_string();
    let mut process = Command::new(&bench.args.llama_server)
        .args(["--host", "127.0.0.1", "--port", &port, "--threads", &threads, "--parallel", "1"])
        .arg("--model")
        .arg(bench.models.pull(&bench.args.model)?)
        .arg("--lora")
        .arg(bench.args.adapter.as_ref().context("name the adapter's file with --adapter")?)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .context("starting llama.cpp's server")?;
    let compared = compare(bench, &port);
    process.kill()?;
    process.wait()?;
    compared
}

fn compare(bench: &Bench, port: &str) -> Result<()> {
    let server = Endpoint::local(&format!("http://127.0.0.1:{port}/v1"), "reader")?;
    let is_up = |_| {
        std::thread::sleep(Duration::from_millis(200));
        server.score(&Prompt::new(Scope::new("")).user("?"), &[], &Control::default()).is_ok()
    };
    ensure!((0..600).any(is_up), "llama.cpp's server did not start");
    let both = Arc::new(Both { engine: bench.model.clone(), server, answers: Mutex::default() });
    let answers = || both.answers.lock();
    for case in cases::written(cases::TEST)?.iter().step_by(3) {
        if answers().len() < MESSAGES {
            case.is_right(&bench.device(both.clone(), &bench.reader)?)?;
        }
    }
    let answers = answers();
    let differing: Vec<_> = answers.iter().filter(|[ours, theirs]| ours != theirs).collect();
    differing.iter().filter(|_| bench.args.errors).for_each(|pair| println!("  {pair:?}"));
    println!("the same answer for {} of {}", answers.len() - differing.len(), answers.len());
    Ok(())
}

impl LanguageModel for Both {
    fn name(&self) -> &str {
        self.engine.name()
    }

    fn generate(&self, request: &Request, control: &Control) -> model::Result<Reply> {
        // The server has loaded the adapter itself.
        let mut plain = request.clone();
        plain.prompt.adapter = None;
        let (ours, theirs) =
            (self.engine.generate(request, control)?, self.server.generate(&plain, control)?);
        self.answers.lock().push([ours.text.clone(), theirs.text]);
        Ok(ours)
    }

    fn score(
        &self,
        prompt: &Prompt,
        answers: &[&str],
        control: &Control,
    ) -> model::Result<Vec<Score>> {
        self.engine.score(prompt, answers, control)
    }

    fn forget(&self, _: &Scope) {}

    fn unload(&self) {}
}
