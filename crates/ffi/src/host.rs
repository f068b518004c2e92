//! What a host can supply: a model, an embedder, a transport, and a listener for progress.

use std::sync::Arc;

use nearlore_device::{self as lore, model};

use crate::{HostError, count};

/// A language model of the host's own, such as the system's.
#[uniffi::export(with_foreign)]
pub trait HostModel: Send + Sync {
    /// Continues the prompt, in the form that `grammar` gives if it can. Replies are checked.
    fn generate(
        &self,
        prompt: ModelPrompt,
        max_tokens: u32,
        grammar: Option<Grammar>,
        control: Arc<Control>,
    ) -> Result<String, HostError>;
    /// The natural logarithm of each continuation's probability. Throw if the model cannot say.
    fn score(
        &self,
        prompt: ModelPrompt,
        continuations: Vec<String>,
        control: Arc<Control>,
    ) -> Result<Vec<f32>, HostError>;
    /// Drops whatever is cached from prompts. It is called after an erasure.
    fn forget(&self) -> Result<(), HostError>;
    /// Frees the model's memory until it is next used.
    fn unload(&self) -> Result<(), HostError>;
}

/// An embedder of the host's own.
#[uniffi::export(with_foreign)]
pub trait HostEmbedder: Send + Sync {
    /// One vector of unit length for each text.
    fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, HostError>;
}

/// A way to the coordinator of the host's own, such as one HTTPS POST for each exchange.
#[uniffi::export(with_foreign)]
pub trait HostTransport: Send + Sync {
    /// Sends one request and waits, for a bounded time, for its response.
    fn exchange(&self, request: Vec<u8>) -> Result<Vec<u8>, HostError>;
}

/// Told how far a long call has come.
#[uniffi::export(with_foreign)]
pub trait ProgressListener: Send + Sync {
    /// `done` of `total`. An exception is ignored.
    fn progressed(&self, done: u64, total: u64) -> Result<(), HostError>;
}

/// A conversation up to the point where the assistant speaks.
#[derive(Debug, Clone, uniffi::Record)]
pub struct ModelPrompt {
    /// The turns so far.
    pub messages: Vec<ModelMessage>,
    /// Words already put in the assistant's mouth, which a reply does not repeat.
    pub answer_start: String,
}

/// One turn of a prompt.
#[derive(Debug, Clone, uniffi::Record)]
pub struct ModelMessage {
    /// system, user or assistant.
    pub role: String,
    /// What they say.
    pub text: String,
}

/// The form that a reply should take.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Grammar {
    /// regex, lark or json_schema.
    pub kind: String,
    /// Its text.
    pub source: String,
}

/// The budget and the interrupt of the call that is using a model.
#[derive(Debug, uniffi::Object)]
pub struct Control(model::Control);

#[uniffi::export]
impl Control {
    /// Whether to give up now. Ask at least every 100 ms.
    pub fn should_stop(&self) -> bool {
        self.0.check().is_err()
    }
}

/// A host's callback, with what it was declared to be.
pub(crate) struct Hosted<T: ?Sized> {
    pub name: String,
    pub dimensions: usize,
    pub host: Arc<T>,
}

impl model::LanguageModel for Hosted<dyn HostModel> {
    fn name(&self) -> &str {
        &self.name
    }

    fn generate(
        &self,
        request: &model::Request,
        control: &model::Control,
    ) -> model::Result<model::Reply> {
        if request.prompt.adapter.is_some() {
            let cause = "a host's model cannot apply an adapter; choose the prompted reader";
            return Err(model::Error::Request(cause.into()));
        }
        let grammar = request.grammar.clone().and_then(|grammar| match grammar {
            model::Grammar::Regex(source) => Some(("regex", source)),
            model::Grammar::Lark(source) => Some(("lark", source)),
            model::Grammar::JsonSchema(source) => Some(("json_schema", source)),
            _ => None,
        });
        let grammar = grammar.map(|(kind, source)| Grammar { kind: kind.to_owned(), source });
        let text = within(control, |control| {
            self.host.generate(
                (&request.prompt).into(),
                count(request.max_tokens),
                grammar,
                control,
            )
        })?;
        let stop = request
            .stop
            .iter()
            .filter(|stop| !stop.is_empty())
            .filter_map(|stop| text.find(stop))
            .min();
        Ok(match stop {
            Some(end) => model::Reply::new(&text[..end], model::Stop::StopString),
            None => model::Reply::new(text, model::Stop::Finished),
        })
    }

    fn score(
        &self,
        prompt: &model::Prompt,
        continuations: &[&str],
        control: &model::Control,
    ) -> model::Result<Vec<model::Score>> {
        let scores = within(control, |control| {
            self.host.score(prompt.into(), owned(continuations), control)
        })?;
        let lengths = continuations
            .iter()
            .map(|text| text.split_whitespace().count().max(1))
            .chain(std::iter::repeat(1));
        Ok(scores
            .into_iter()
            .zip(lengths)
            .map(|(log_probability, tokens)| model::Score { log_probability, tokens })
            .collect())
    }

    fn forget(&self, _: &model::Scope) {
        let _ = self.host.forget();
    }

    fn unload(&self) {
        let _ = self.host.unload();
    }
}

/// A call that was told to stop has been interrupted, whatever the host made of it.
fn within<T>(
    control: &model::Control,
    call: impl FnOnce(Arc<Control>) -> Result<T, HostError>,
) -> model::Result<T> {
    control.check()?;
    let result = call(Arc::new(Control(control.clone())));
    control.check()?;
    result.map_err(|error| model::Error::Failed(error.to_string()))
}

impl model::Embedder for Hosted<dyn HostEmbedder> {
    fn id(&self) -> &str {
        &self.name
    }

    fn dimensions(&self) -> usize {
        self.dimensions
    }

    fn embed(&self, texts: &[&str]) -> model::Result<Vec<Vec<f32>>> {
        self.host.embed(owned(texts)).map_err(|error| model::Error::Failed(error.to_string()))
    }
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

impl From<&model::Prompt> for ModelPrompt {
    fn from(prompt: &model::Prompt) -> Self {
        let message = |message: &model::Message| ModelMessage {
            role: message.role.as_str().to_owned(),
            text: message.text.clone(),
        };
        Self {
            messages: prompt.messages.iter().map(message).collect(),
            answer_start: prompt.answer_start.clone(),
        }
    }
}

pub(crate) struct Carrier(pub Arc<dyn HostTransport>);

impl lore::Transport for Carrier {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, lore::TransportError> {
        self.0
            .exchange(request.to_vec())
            .map_err(|error| lore::TransportError::Unreachable(error.to_string()))
    }
}

/// The listener as the library's own callbacks take it.
pub(crate) fn reporter(
    listener: Option<Arc<dyn ProgressListener>>,
) -> impl Fn(usize, usize) + Send + Sync {
    move |done, total| {
        listener.iter().for_each(|listener| drop(listener.progressed(done as u64, total as u64)))
    }
}
