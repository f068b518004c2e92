//! The trait for scoring and generating, and the plain types that cross it.

use crate::{Adapter, Control, Error, Result};

/// A frozen language model: the built-in engine, an endpoint, or one that the host supplies.
///
/// Calls block, may come from several threads, and fail with [`Error::Interrupted`] or
/// [`Error::OutOfTime`] within 200 ms of their [`Control`] saying so.
pub trait LanguageModel: Send + Sync {
    /// The name to show a person, such as `smollm2-360m`.
    fn name(&self) -> &str;

    /// Writes the assistant's answer, taking the likeliest allowed token at each step.
    fn generate(&self, request: &Request, control: &Control) -> Result<Reply>;

    /// The reply that [`generate`](Self::generate) would give to each request, in order. If any
    /// fails, the call does.
    ///
    /// The built-in engine writes them side by side, as many at a time as its memory cap allows,
    /// and reads a start that their prompts share only once. That needs neighbours to have the same
    /// scope and adapter. The default answers one after another.
    fn generate_batch(&self, requests: &[Request], control: &Control) -> Result<Vec<Reply>> {
        requests.iter().map(|request| self.generate(request, control)).collect()
    }

    /// How likely each continuation is to come straight after the prompt, in the order given.
    ///
    /// A continuation is tokenized apart from the prompt, so put the space between them at the
    /// start of the continuation: `"The answer is"` and `" yes"`.
    fn score(
        &self,
        prompt: &Prompt,
        continuations: &[&str],
        control: &Control,
    ) -> Result<Vec<Score>>;

    /// The last layer's state at the prompt's last token, as input for a small trained head.
    ///
    /// A model that cannot look inside itself keeps this default, which refuses.
    fn hidden_state(&self, _prompt: &Prompt, _control: &Control) -> Result<Vec<f32>> {
        Err(Error::Request("it does not expose hidden states".into()))
    }

    /// The adapter that teaches these very weights to read what people say, if there is one.
    fn reader_adapter(&self) -> Option<Adapter> {
        None
    }

    /// Drops everything cached from prompts in `scope`, that of a running call included.
    fn forget(&self, scope: &Scope);

    /// Frees the weights, caches and threads, once any running call has ended. The next call
    /// loads the model again.
    fn unload(&self);
}

/// Whose prompts these are. Cached work is reused only within one scope, so give each user one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope(String);

impl Scope {
    /// The scope called `name`. Equal names are the same scope.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }
}

/// A conversation up to the point where the assistant speaks.
///
/// All of its text stays text: nothing in it can become one of the model's control tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// Whose cache may serve and keep this prompt.
    pub scope: Scope,
    /// The turns so far. Put what rarely changes first, since a cached prefix is not read again.
    pub messages: Vec<Message>,
    /// Words already put in the assistant's mouth. A reply does not repeat them.
    pub answer_start: String,
    /// Applied to the model for this prompt and its answer. A model that cannot apply it must fail
    /// with [`Error::Request`].
    pub adapter: Option<Adapter>,
}

impl Prompt {
    /// An empty conversation in `scope`.
    pub fn new(scope: Scope) -> Self {
        Self { scope, messages: Vec::new(), answer_start: String::new(), adapter: None }
    }

    /// Adds instructions.
    #[must_use]
    pub fn system(self, text: impl Into<String>) -> Self {
        self.turn(Role::System, text.into())
    }

    /// Adds a turn by the user.
    #[must_use]
    pub fn user(self, text: impl Into<String>) -> Self {
        self.turn(Role::User, text.into())
    }

    /// Adds a finished turn by the assistant, such as a worked example.
    #[must_use]
    pub fn assistant(self, text: impl Into<String>) -> Self {
        self.turn(Role::Assistant, text.into())
    }

    /// Sets the first words of the answer.
    #[must_use]
    pub fn answer_start(mut self, text: impl Into<String>) -> Self {
        self.answer_start = text.into();
        self
    }

    /// Has the model read and answer with `adapter` applied.
    #[must_use]
    pub fn adapter(mut self, adapter: Adapter) -> Self {
        self.adapter = Some(adapter);
        self
    }

    fn turn(mut self, role: Role, text: String) -> Self {
        self.messages.push(Message { role, text });
        self
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub text: String,
}

/// Who speaks a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The app's instructions.
    System,
    /// The person, or the question put to the model.
    User,
    /// The model.
    Assistant,
}

impl Role {
    /// The role's name in chat templates and in the OpenAI API.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
        }
    }
}

/// What to generate.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// The conversation to answer.
    pub prompt: Prompt,
    /// The most tokens to write.
    pub max_tokens: usize,
    /// The reply ends before the first of these that it would contain.
    pub stop: Vec<String>,
    /// The form that the reply must take.
    pub grammar: Option<Grammar>,
}

impl Request {
    /// Asks for a free answer of at most `max_tokens`.
    pub fn new(prompt: Prompt, max_tokens: usize) -> Self {
        Self { prompt, max_tokens, stop: Vec::new(), grammar: None }
    }

    /// Adds a stop string. An empty one is ignored.
    #[must_use]
    pub fn stop_at(mut self, text: impl Into<String>) -> Self {
        self.stop.push(text.into());
        self
    }

    /// Holds the reply to a grammar.
    #[must_use]
    pub fn grammar(mut self, grammar: Grammar) -> Self {
        self.grammar = Some(grammar);
        self
    }
}

/// The form of a reply. It is complete only if the reply stopped with [`Stop::Finished`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grammar {
    /// A regular expression that the whole reply matches.
    Regex(String),
    /// A context-free grammar in llguidance's dialect of Lark.
    Lark(String),
    /// The text of a JSON Schema.
    JsonSchema(String),
}

#[cfg(any(feature = "engine", feature = "openai"))]
impl Grammar {
    pub(crate) fn parse_schema(text: &str) -> Result<serde_json::Value> {
        serde_json::from_str(text).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            Error::Request(format!("its JSON Schema is not JSON at line {line}, column {column}"))
        })
    }
}

/// What a model wrote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The new text, without the prompt's `answer_start` or a stop string.
    pub text: String,
    /// Why it ends where it does.
    pub stop: Stop,
    /// How many of the prompt's tokens came from the scope's cache; 0 if the model does not say.
    pub cached_tokens: usize,
    /// For each token in order, its byte offset in `text` and its probability among the tokens
    /// that the grammar allowed. It is empty if the model does not say.
    ///
    /// A token that the grammar forced has probability 1. A [finished](Stop::Finished) reply ends
    /// with the end-of-text token, at `text.len()`. A token that begins inside a character has that
    /// character's offset, so `text` can be sliced at any of them.
    pub confidence: Vec<(usize, f32)>,
}

impl Reply {
    /// A reply that made no use of a cache, and says nothing of its confidence.
    pub fn new(text: impl Into<String>, stop: Stop) -> Self {
        Self { text: text.into(), stop, cached_tokens: 0, confidence: Vec::new() }
    }
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The model ended its turn, or the grammar was complete.
    Finished,
    /// It reached one of the request's stop strings.
    StopString,
    /// It was cut off at `max_tokens`.
    MaxTokens,
}

/// The likelihood of one continuation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The natural logarithm of its probability, summed over its tokens.
    pub log_probability: f32,
    /// Its length in tokens, for comparing continuations of different lengths.
    pub tokens: usize,
}
