//! Helpers shared by the test programs, each of which uses only some.

#![allow(dead_code)]

pub mod reader;
pub mod reference;
pub mod server;
pub mod tiny;

use nearlore_model::{Error, Models, Prompt, Result, Scope};

/// The user's own folder, so that the real models are downloaded only once.
pub fn real_models() -> Models {
    Models::new(Models::default_folder()).threads(2)
}

pub fn prompt(user: &str, text: &str) -> Prompt {
    Prompt::new(Scope::new(user)).user(text)
}

/// The error of a call that must fail, after checking that its one line has `words` in it.
#[track_caller]
pub fn refusal<T>(result: Result<T>, words: &str) -> Error {
    let error = result.err().expect("the call is refused");
    let message = error.to_string();
    assert!(message.contains(words) && !message.contains('\n'), "{message}");
    error
}
