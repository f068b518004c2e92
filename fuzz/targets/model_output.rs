//! A model and an embedder that answer anything, about a user who says anything.

#![no_main]

use std::sync::Arc;

use libfuzzer_sys::fuzz_target;
use nearlore_device::model::{
    self, Control, Embedder, LanguageModel, Prompt, Reply, Scope, Score, Stop,
};
use nearlore_device::{Device, Planning, Reader, Request};
use nearlore_fuzz::{AMPLE, CATALOG, exercise, watch};

struct Oracle(String, Vec<f32>);

impl LanguageModel for Oracle {
    fn name(&self) -> &str {
        "oracle"
    }

    fn generate(&self, _: &model::Request, _: &Control) -> model::Result<Reply> {
        Ok(Reply::new(&self.0, Stop::Finished))
    }

    fn score(&self, _: &Prompt, continuations: &[&str], _: &Control) -> model::Result<Vec<Score>> {
        let score = |(at, &log_probability)| Score { log_probability, tokens: at };
        Ok(self.1.iter().cycle().take(continuations.len()).enumerate().map(score).collect())
    }

    fn forget(&self, _: &Scope) {}

    fn unload(&self) {}
}

impl Embedder for Oracle {
    fn id(&self) -> &str {
        "oracle"
    }

    fn dimensions(&self) -> usize {
        2
    }

    fn embed(&self, texts: &[&str]) -> model::Result<Vec<Vec<f32>>> {
        Ok(self.1.chunks(2).cycle().take(texts.len()).map(<[f32]>::to_vec).collect())
    }
}

// Up to a zero byte it is text, and after that numbers.
fuzz_target!(|bytes: &[u8]| {
    let (text, numbers) =
        bytes.split_at(bytes.iter().position(|&byte| byte == 0).map_or(bytes.len(), |at| at + 1));
    let text = String::from_utf8_lossy(text).trim_end_matches('\0').to_owned();
    let oracle = Arc::new(Oracle(
        text.clone(),
        numbers.as_chunks().0.iter().map(|&number| f32::from_le_bytes(number)).collect(),
    ));
    let builder = Device::builder()
        .catalog(CATALOG.clone())
        .model(oracle.clone())
        .embedder(oracle)
        .reader(Reader::prompted())
        .planning(Planning::Model);
    let device = builder.open_in_memory().unwrap();
    watch(&device);
    let _ = (device.tell("I love horror"), device.tell(&text), device.recall(&text, 100));
    exercise(&device);
    let request = Request::top(3).instructed(&text).unwrap_or(Request::top(3));
    assert!(
        device.rerank(&request, AMPLE).unwrap().items.iter().all(|item| item.score.is_finite())
    );
});
