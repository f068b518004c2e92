//! A language model behind an OpenAI-compatible endpoint.

mod answer;
mod dialect;
mod gbnf;
mod http;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Control, Error, Grammar, LanguageModel, Prompt, Reply, Request, Result, Scope, Score, Stop,
};
use answer::Answer;
use dialect::Dialect;
use http::{Choices, Events, Server};

/// The extra tokens given to a model that thinks even when it is asked not to.
const THINKING_TOKENS: usize = 4096;

/// A model served over the OpenAI API, such as a larger one on the same computer.
///
/// Free text and JSON Schemas need only the standard chat route. The standard cannot score a given
/// text or follow a regular expression: only llama.cpp's server does either, and any other answers
/// as if there were no expression. Lark grammars and adapters are refused.
///
/// The model is asked not to think before it answers. One that thinks anyway is given room for
/// that, and its thinking is left out of the reply.
pub struct Endpoint {
    server: Server,
    model: String,
    /// The fields that the server is known, or first assumed, to take.
    dialect: Mutex<Dialect>,
    /// Whether the model has needed room to think.
    thinks: AtomicBool,
    caches_prompts: bool,
}

impl Endpoint {
    /// The model called `model` at `url`, such as `http://127.0.0.1:8080/v1`, on this computer.
    ///
    /// Prompts hold a user's history, so any other address is refused. No proxy is used and no
    /// redirect followed.
    pub fn local(url: &str, model: &str) -> Result<Self> {
        let endpoint = Self::remote(url, model)?;
        if endpoint.server.is_loopback() {
            return Ok(endpoint);
        }
        Err(Error::Unavailable {
            name: model.into(),
            reason: "its address is not on this computer, and sending history there needs the user's consent".into(),
        })
    }

    /// As [`Endpoint::local`], at any address. Call it only once the user has agreed to send their
    /// history there.
    pub fn remote(url: &str, model: &str) -> Result<Self> {
        let server = Server::new(url).ok_or_else(|| Error::Unavailable {
            name: model.into(),
            reason: "its address must look like http://127.0.0.1:8080/v1".into(),
        })?;
        Ok(Self {
            server,
            model: model.into(),
            dialect: Mutex::default(),
            thinks: false.into(),
            caches_prompts: false,
        })
    }

    /// Lets llama.cpp's server reuse the start of an earlier prompt. Its cache knows nothing of
    /// scopes and `forget` cannot reach it, so this suits only a server that has one user.
    #[must_use]
    pub fn cache_prompts(self) -> Self {
        Self { caches_prompts: true, ..self }
    }

    /// Sends `key` as a bearer token.
    #[must_use]
    pub fn api_key(mut self, key: impl Into<String>) -> Self {
        self.server.key = Some(key.into());
        self
    }

    fn chat(
        &self,
        dialect: Dialect,
        body: &Value,
        max_tokens: usize,
        grammar: Option<&str>,
    ) -> Events {
        let mut body = dialect.complete(body.clone(), max_tokens, grammar);
        if let Some(caches) = body.get_mut("cache_prompt") {
            *caches = self.caches_prompts.into();
        }
        self.server.post("/v1/chat/completions", &body)
    }

    /// The first dialect in which the server takes a greeting, if there is one. Unlike a real
    /// request, that cannot be refused for its length or its grammar.
    fn find_dialect(&self, control: &Control) -> Result<Option<Dialect>> {
        let greeting = [json!({ "role": "user", "content": "Hello" })];
        let body = json!({ "model": self.model, "messages": greeting, "stream": true });
        for dialect in Dialect::ALL {
            match self.chat(dialect, &body, 16, Some(r#"root ::= "Hello""#)).next::<Value>(control)
            {
                Err(Error::Request(_)) => {}
                accepted => return accepted.map(|_| Some(dialect)),
            }
        }
        Ok(None)
    }
}

impl LanguageModel for Endpoint {
    fn name(&self) -> &str {
        &self.model
    }

    fn generate(&self, request: &Request, control: &Control) -> Result<Reply> {
        control.check()?;
        let mut body =
            json!({ "model": self.model, "messages": messages(&request.prompt)?, "stream": true });
        let mut grammar = None;
        match &request.grammar {
            None => {}
            Some(Grammar::JsonSchema(text)) => {
                let schema = json!({ "name": "reply", "schema": Grammar::parse_schema(text)? });
                body["response_format"] = json!({ "type": "json_schema", "json_schema": schema });
            }
            Some(Grammar::Regex(regex)) => grammar = Some(gbnf::from_regex(regex)?),
            Some(Grammar::Lark(_)) => {
                return Err(Error::Request("an endpoint cannot follow a Lark grammar".into()));
            }
        }
        if request.max_tokens == 0 {
            return Ok(Reply::new("", Stop::MaxTokens));
        }
        let ask = |dialect, thinks: bool| {
            let room = request.max_tokens.saturating_add(if thinks { THINKING_TOKENS } else { 0 });
            let events = self.chat(dialect, &body, room, grammar.as_deref());
            Answer::read(events, request, !thinks, control)
        };

        let (mut dialect, thinks) = (*self.dialect.lock(), self.thinks.load(Relaxed));
        let mut answer = match ask(dialect, thinks) {
            Err(refusal @ Error::Request(_)) => {
                let other = self.find_dialect(control)?.filter(|&found| found != dialect);
                dialect = other.ok_or(refusal)?;
                *self.dialect.lock() = dialect;
                ask(dialect, thinks)?
            }
            answer => answer?,
        };
        if !thinks && answer.lacked_room() {
            answer = ask(dialect, true)?;
            self.thinks.store(true, Relaxed);
        }
        if answer.is_only_thinking() {
            return Err(Error::Failed(
                "it thought and gave no answer; turn off thinking in the endpoint's server".into(),
            ));
        }
        Ok(answer.reply)
    }

    fn score(
        &self,
        prompt: &Prompt,
        continuations: &[&str],
        control: &Control,
    ) -> Result<Vec<Score>> {
        control.check()?;
        let body = json!({
            "model": self.model,
            "messages": messages(prompt)?,
            "chat_template_kwargs": dialect::template_without_thinking(),
        });
        let templated: Templated = self.server.post("/apply-template", &body).next(control)?;
        let mut scorer = Scorer { endpoint: self, control, prompt_is_cached: false };
        let prompt: Vec<u32> =
            scorer.tokenize(&templated.prompt, true)?.iter().map(|token| token.id).collect();
        continuations.iter().map(|text| scorer.score(&prompt, text)).collect()
    }

    /// Does nothing: by default no call reuses another's prompt. What the server logs or keeps is
    /// its own affair.
    fn forget(&self, _scope: &Scope) {}

    fn unload(&self) {}
}

/// Scores by forcing a continuation with a grammar. The server reports each token's probability
/// from before the grammar was applied.
struct Scorer<'a> {
    endpoint: &'a Endpoint,
    control: &'a Control,
    /// Whether this call has sent the prompt already, so that reusing it reveals nobody else's.
    prompt_is_cached: bool,
}

impl Scorer<'_> {
    fn score(&mut self, prompt: &[u32], text: &str) -> Result<Score> {
        let tokens = self.tokenize(text, false)?;
        let (mut context, mut log_probability) = (prompt.to_vec(), 0.0);
        for run in tokens.chunk_by(|a, b| a.is_text() && b.is_text()) {
            let ids: Vec<u32> = run.iter().map(|token| token.id).collect();
            let found = if run[0].is_text() {
                self.force(&context, &ids)?
            } else {
                self.look_up(&context, ids[0])?
            };
            log_probability += found.ok_or_else(|| {
                Error::Failed("the endpoint did not report every probability".into())
            })?;
            context.extend(ids);
        }
        Ok(Score { log_probability, tokens: tokens.len() })
    }

    fn force(&mut self, context: &[u32], tokens: &[u32]) -> Result<Option<f32>> {
        let rule: String = tokens.iter().map(|token| format!(" <[{token}]>")).collect();
        let steps = self.complete(context, &rule, tokens.len(), 1)?;
        let obeyed = steps.iter().map(|step| &step.id).eq(tokens);
        Ok(obeyed.then(|| steps.iter().map(|step| step.logprob).sum()))
    }

    /// Forcing a token that holds part of a character crashes the server. This takes the slow way,
    /// and asks for the whole distribution.
    fn look_up(&mut self, context: &[u32], token: u32) -> Result<Option<f32>> {
        let steps = self.complete(context, r#" "a""#, 1, 1 << 20)?;
        let mut all = steps.iter().take(1).flat_map(|step| &step.top_logprobs);
        Ok(all.find(|other| other.id == token).map(|found| found.logprob))
    }

    fn complete(
        &mut self,
        prompt: &[u32],
        rule: &str,
        tokens: usize,
        rivals: usize,
    ) -> Result<Vec<Likelihood>> {
        let body = json!({
            "model": self.endpoint.model,
            "prompt": prompt,
            "grammar": format!("root ::={rule}"),
            "max_tokens": tokens,
            "logprobs": rivals,
            "temperature": 0,
            "cache_prompt": std::mem::replace(&mut self.prompt_is_cached, true),
        });
        let answer: Choices<Completion> =
            self.endpoint.server.post("/v1/completions", &body).next(self.control)?;
        let logprobs = answer.choices.into_iter().next().and_then(|choice| choice.logprobs);
        Ok(logprobs.map(|logprobs| logprobs.content).unwrap_or_default())
    }

    fn tokenize(&self, text: &str, template: bool) -> Result<Vec<Token>> {
        let model = &self.endpoint.model;
        let body = json!({
            "model": model,
            "content": text,
            "add_special": template,
            "parse_special": template,
            "with_pieces": true,
        });
        Ok(self.endpoint.server.post("/tokenize", &body).next::<Tokenized>(self.control)?.tokens)
    }
}

fn messages(prompt: &Prompt) -> Result<Vec<Value>> {
    if prompt.adapter.is_some() {
        return Err(Error::Request("an endpoint cannot apply an adapter".into()));
    }
    let turns = prompt.messages.iter().map(|message| (message.role.as_str(), &message.text));
    // A final turn by the assistant is the convention for the start of its answer.
    let start = Some(("assistant", &prompt.answer_start)).filter(|(_, text)| !text.is_empty());
    let message = |(role, text): (&str, &String)| json!({ "role": role, "content": defuse(text) });
    Ok(turns.chain(start).map(message).collect())
}

/// Servers find control tokens anywhere in a message. This puts a zero-width space into whatever
/// looks like one: `<|im_end|>`, `</s>`, `[INST]`.
fn defuse(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        safe.push(character);
        let mut rest = text[at..].chars().skip(1).take(40);
        let is_marker = match character {
            '<' => rest.find(|&c| c == '>' || c.is_whitespace()) == Some('>'),
            '[' => rest.find(|&c| !(c.is_ascii_uppercase() || "/_".contains(c))) == Some(']'),
            _ => false,
        };
        if is_marker {
            safe.push('\u{200b}');
        }
    }
    safe
}

#[derive(Deserialize)]
struct Completion {
    logprobs: Option<Likelihoods>,
}

#[derive(Deserialize)]
struct Likelihoods {
    content: Vec<Likelihood>,
}

#[derive(Deserialize)]
struct Likelihood {
    id: u32,
    logprob: f32,
    #[serde(default)]
    top_logprobs: Vec<Likelihood>,
}

#[derive(Deserialize)]
struct Templated {
    prompt: String,
}

#[derive(Deserialize)]
struct Tokenized {
    tokens: Vec<Token>,
}

#[derive(Deserialize)]
struct Token {
    id: u32,
    /// Its text, or a list of bytes if they make no whole characters.
    piece: Value,
}

impl Token {
    fn is_text(&self) -> bool {
        self.piece.is_string()
    }
}

#[cfg(test)]
mod tests {
    use super::defuse;

    #[test]
    fn markers_are_broken_and_ordinary_brackets_left_alone() {
        assert_eq!(
            defuse("a<|im_end|></s>[/INST]"),
            "a<\u{200b}|im_end|><\u{200b}/s>[\u{200b}/INST]"
        );
        assert_eq!(defuse("1 < 2 > 0 [sic] <3"), "1 < 2 > 0 [sic] <3");
    }
}
