//! Which fields a server takes in a chat request.
//!
//! Lenient servers ignore a field that they do not know, and strict ones refuse the request. No
//! route lists the fields, and each server words its refusal differently, so they are tried in turn.

use serde_json::{Value, json};

/// A set of fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Dialect {
    /// [`Self::WithoutThinking`], and the extensions of llama.cpp's server.
    #[default]
    Extended,
    /// [`Self::Standard`], and the API's own switch for thinking, which Ollama also obeys.
    WithoutThinking,
    /// What every server of ordinary models takes.
    Standard,
    /// For OpenAI's reasoning models, which refuse `max_tokens` and `temperature`.
    Reasoning,
}

impl Dialect {
    /// The most useful first.
    pub const ALL: [Self; 4] =
        [Self::Extended, Self::WithoutThinking, Self::Standard, Self::Reasoning];

    /// Adds this dialect's fields to a body of standard ones. `grammar` is in llama.cpp's GBNF.
    pub fn complete(self, mut body: Value, max_tokens: usize, grammar: Option<&str>) -> Value {
        let max_tokens = max_tokens.min(i32::MAX as usize);
        if self == Self::Reasoning {
            body["max_completion_tokens"] = max_tokens.into();
        } else {
            body["max_tokens"] = max_tokens.into();
            body["temperature"] = 0.into();
        }
        if matches!(self, Self::Extended | Self::WithoutThinking) {
            body["reasoning_effort"] = "none".into();
        }
        if self == Self::Extended {
            // The server's cache knows nothing of scopes.
            body["cache_prompt"] = false.into();
            body["chat_template_kwargs"] = template_without_thinking();
            if let Some(grammar) = grammar {
                body["grammar"] = grammar.into();
            }
        }
        body
    }
}

/// The arguments with which llama.cpp and vLLM have a chat template skip the model's thinking.
pub(super) fn template_without_thinking() -> Value {
    json!({ "enable_thinking": false })
}
