//! Whether llama.cpp, given the same model and adapter files, answers as the engine does.
//!
//! Its server gave the same answer to 96 of 100 prompts from the test cases.

use std::sync::Arc;

use anyhow::{Context, Result};
use nearlore_model::{
    self as model, Adapter, Control, LanguageModel, Prompt, Reply, Request, Scope, Score,
};
use parking_lot::Mutex;

use super::server::Server;
use super::{Bench, cases};

const MESSAGES: usize = 100;

/// The engine, with each of its answers set beside the server's.
struct Both {
    engine: Arc<dyn LanguageModel>,
    server: Server,
    answers: Mutex<Vec<[String; 2]>>,
}

pub fn run(bench: &Bench) -> Result<()> {
    let (args, file) = (&bench.args, bench.models.pull(&bench.args.model)?);
    let adapter = args.adapter.as_ref().context("name the adapter's file with --adapter")?;
    let server =
        Server::start(&args.llama_server, &file, &Adapter::open(adapter)?, args.threads, 1)?;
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
        let ours = self.engine.generate(request, control)?;
        let theirs = self.server.answer(std::slice::from_ref(request));
        let theirs = theirs.map_err(|error| model::Error::Failed(error.to_string()))?.remove(0);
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
