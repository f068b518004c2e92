//! A model that answers each prompt once, so that thresholds can be compared at no further cost.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use nearlore_model::{
    Adapter, Control, Error, LanguageModel, Prompt, Reply, Request, Result, Stop,
};
use nearlore_protocol::codec;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::intercepted::Intercepted;

struct Cache {
    answers: Mutex<HashMap<String, Answer>>,
    file: Option<File>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Answer {
    key: String,
    prompt: String,
    text: String,
    is_cut_off: bool,
    confidence: Vec<(usize, f32)>,
}

/// The model, with its answers kept in memory and in the file at `path`, if there is one.
pub fn cached(
    model: Arc<dyn LanguageModel>,
    path: Option<&Path>,
) -> anyhow::Result<impl LanguageModel + use<>> {
    let file = path.map(|path| File::options().create(true).append(true).open(path)).transpose()?;
    let answers: Vec<Answer> = path.map(crate::data::json_lines).transpose()?.unwrap_or_default();
    let answers = answers.into_iter().map(|answer| (answer.key.clone(), answer));
    let cache = Cache { answers: Mutex::new(answers.collect()), file };
    let answer = move |model: &dyn LanguageModel, requests: &[Request], control: &Control| {
        requests.iter().map(|request| cache.reply(model, request, control)).collect()
    };
    Ok(Intercepted { model, answer })
}

impl Cache {
    fn reply(
        &self,
        model: &dyn LanguageModel,
        request: &Request,
        control: &Control,
    ) -> Result<Reply> {
        let Prompt { messages, answer_start, adapter, .. } = &request.prompt;
        let (name, adapter, grammar) =
            (model.name(), adapter.as_ref().map(Adapter::id), &request.grammar);
        let parts = format!("{name} {adapter:?} {messages:?} {answer_start} {grammar:?}");
        let key = hex::encode(codec::digest::<16>([parts]));
        let mut answers = self.answers.lock();
        if !answers.contains_key(&key) {
            let Reply { text, stop, confidence, .. } = model.generate(request, control)?;
            let (prompt, is_cut_off) = (answer_start.clone(), stop == Stop::MaxTokens);
            let answer = Answer { key: key.clone(), prompt, text, is_cut_off, confidence };
            if let Some(mut file) = self.file.as_ref() {
                let line = serde_json::to_string(&answer).expect("plain data is JSON") + "\n";
                file.write_all(line.as_bytes())
                    .map_err(|error| Error::Failed(error.to_string()))?;
            }
            answers.insert(key.clone(), answer);
        }
        let answer = &answers[&key];
        let mut reply = Reply::new(
            &answer.text,
            if answer.is_cut_off { Stop::MaxTokens } else { Stop::Finished },
        );
        reply.confidence = answer.confidence.clone();
        Ok(reply)
    }
}
