//! The one error that every operation gives.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[error("{message}")]
pub struct Error {
    /// For programs. A code keeps its meaning; new ones may be added.
    pub code: Code,
    /// For the person who asked. It may quote their input, so it is not for logs.
    pub message: String,
    /// What the request must add, if the failure is a question that the user can answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<Missing>,
    #[serde(skip)]
    quotes_input: bool,
}

/// A field that would let a request succeed, such as the order of the dates in a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Missing {
    /// The field's name in the request.
    pub field: String,
    /// The values that it could have. They may quote the user's input.
    pub choices: Vec<String>,
}

/// The JSON that takes a reply's place when a request fails.
#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Failure {
    /// Why.
    pub error: Error,
}

/// A kind of failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// A value is missing, malformed or out of range.
    InvalidInput,
    /// A file cannot be read as it is.
    BadFile,
    /// The file that was given as a history is a catalogue of items.
    NotAHistory,
    /// The token is missing or wrong.
    Unauthorized,
    /// The token is another user's, or the request came from another site.
    Forbidden,
    /// There is no such operation, item or belief.
    NotFound,
    /// The route takes another method.
    WrongMethod,
    /// The memory is paused.
    Paused,
    /// An erasure would no longer do what its preview said. Nothing was changed.
    StalePreview,
    /// There are no items yet.
    NoCatalog,
    /// Sharing is off.
    SharingOff,
    /// The consent lacks an invitation, or does not allow this way of sharing.
    NotAllowed,
    /// The request is over a limit, which the message names.
    TooLarge,
    /// The configuration or a file in the home folder needs attention.
    Setup,
    /// A model is missing, too large or failed.
    Model,
    /// The store has another key, or none. Nothing was changed.
    WrongKey,
    /// A newer nearlore wrote the store. Nothing was changed.
    NewerStore,
    /// The store is damaged.
    Damaged,
    /// The disk failed or is full. The next request tries again.
    Storage,
    /// The coordinator, the relay or the daemon cannot be reached. Nothing is lost.
    Unreachable,
    /// The coordinator or the relay refused, or cannot be trusted.
    Refused,
    /// Another process holds the store. Try again.
    Busy,
    /// The device has been closed.
    Closed,
    /// A fault in nearlore.
    #[serde(other)]
    Internal,
}

impl Code {
    /// An error whose message holds none of the caller's text.
    pub fn because(self, message: impl Display) -> Error {
        Error { code: self, message: message.to_string(), missing: None, quotes_input: false }
    }

    /// An error whose message has some of the caller's text between quotation marks.
    pub fn quoting(self, message: impl Display) -> Error {
        Error { quotes_input: true, ..self.because(message) }
    }
}

impl Error {
    /// The message without any of the caller's text, which is safe to log.
    pub fn redacted(&self) -> String {
        const MARKS: [char; 4] = ['"', '`', '“', '”'];
        match self.message.split_once(MARKS).filter(|_| self.quotes_input) {
            Some((before, rest)) => {
                format!("{before}“…”{}", rest.rsplit_once(MARKS).map_or("", |(_, after)| after))
            }
            None => self.message.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Tell, from_json};

    #[test]
    fn a_redacted_message_names_the_cause_and_quotes_nothing() {
        for json in
            [r#"{"zebra": 1}"#, r#"{"text": "", "source": "a `zebra` \" zebra"}"#, r#""my zebra""#]
        {
            let error = from_json::<Tell>(json.as_bytes()).unwrap_err();
            assert!(error.message.contains("zebra"));
            assert!(!error.redacted().contains("zebra") && error.redacted().contains("at line 1"));
        }
    }
}
