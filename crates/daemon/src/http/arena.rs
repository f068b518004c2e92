//! The three routes of MemoryArena's harness.
//!
//! They carry no credentials, so they are off unless asked for, and their memories are in this
//! process only: no name reaches a store in the home folder.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::routing::post;
use nearlore_api::{Code, Result, from_json};
use nearlore_device::{Content, Device, Draft, Error, InvalidInput, Source};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Rejection, json};
use crate::daemon::{Daemon, blocking};

/// Past this many memories, the oldest is dropped.
const MEMORIES: usize = 512;
const BODY_BYTES: usize = 4 << 20;
/// A chunk is cut into pieces of at most this many bytes, each recalled on its own.
const PIECE_BYTES: usize = 1000;
const PIECES: usize = 100_000;
/// The budget of the memory in a prompt, and how much of a question is matched.
const TOKENS: usize = 4000;
const QUESTION_BYTES: usize = 16_000;

/// Each user's id, system name and memory, oldest first.
#[derive(Default)]
struct Arena(Mutex<VecDeque<(String, String, Arc<Device>)>>);

#[derive(Deserialize)]
struct Body {
    user_id: String,
    memory_system_name: String,
    chunk: Option<String>,
    question: Option<String>,
}

type Answer = fn(&Arena, &Daemon, &Body) -> Result<Value>;

pub(super) fn routes() -> Router<Arc<Daemon>> {
    let answers: [(&str, Answer); 3] =
        [("initialize", Arena::initialize), ("add", Arena::add), ("wrap_user_prompt", Arena::wrap)];
    let arena = Arc::new(Arena::default());
    answers.into_iter().fold(Router::new(), |router, (name, answer)| {
        let arena = arena.clone();
        let handler = move |State(daemon): State<Arc<Daemon>>, request: Request| async move {
            let bytes = to_bytes(request.into_body(), BODY_BYTES).await;
            let bytes = bytes
                .map_err(|_| Code::TooLarge.because("the request is over its limit of 4 MiB"))?;
            let body: Body = from_json(&bytes)?;
            let reply = blocking(move || {
                let mut reply = answer(&arena, &daemon, &body)?;
                (reply["status"], reply["user_id"]) = ("ok".into(), body.user_id.into());
                Ok(reply.to_string())
            });
            reply.await.map(json).map_err(Rejection)
        };
        router.route(&format!("/memory/{name}"), post(handler))
    })
}

impl Arena {
    fn initialize(&self, daemon: &Daemon, body: &Body) -> Result<Value> {
        [&body.user_id, &body.memory_system_name]
            .into_iter()
            .try_for_each(|name| InvalidInput::check_text("a name", name, 256))
            .map_err(Error::from)?;
        let device = Arc::new(daemon.service.builder()?.open_in_memory()?);
        let mut all = self.0.lock();
        all.retain(|(user, ..)| *user != body.user_id);
        if all.len() >= MEMORIES {
            all.pop_front();
        }
        all.push_back((body.user_id.clone(), body.memory_system_name.clone(), device));
        Ok(json!({"memory_system_name": body.memory_system_name}))
    }

    fn add(&self, _: &Daemon, body: &Body) -> Result<Value> {
        let device = self.memory(body)?;
        let (mut rest, mut count) = (field(&body.chunk, "chunk")?.trim(), 0);
        InvalidInput::check_size("this memory", device.pending()?, PIECES, "pieces")
            .map_err(Error::from)?;
        while !rest.is_empty() {
            let most = &rest[..rest.floor_char_boundary(PIECE_BYTES)];
            let end = most
                .rfind('\n')
                .or(most.rfind(' '))
                .filter(|_| most.len() < rest.len())
                .unwrap_or(most.len());
            device.record(Draft::said(&rest[..end]).source(Source::Tool))?;
            (rest, count) = (rest[end..].trim_start(), count + 1);
        }
        Ok(json!({"response": {"stored": count}}))
    }

    /// What is recalled stays in the order in which it was added, since a later step overrides an
    /// earlier one.
    fn wrap(&self, _: &Daemon, body: &Body) -> Result<Value> {
        let (device, question) = (self.memory(body)?, field(&body.question, "question")?);
        let recalled = device
            .recall(&question[..question.floor_char_boundary(QUESTION_BYTES)], TOKENS)?
            .memories;
        let pieces = device.events()?.into_iter().filter_map(|event| match event.content {
            Content::Said { text, .. } => Some((event.id, text)),
            _ => None,
        });
        let pieces: Vec<_> = pieces.collect();
        let all_fit = pieces.iter().map(|(_, text)| text.len()).sum::<usize>() <= 3 * TOKENS;
        let wanted = pieces.iter().filter(|(id, _)| {
            all_fit || recalled.iter().any(|memory| memory.event.as_ref() == Some(id))
        });
        // No piece can close the block.
        let context: String = wanted.map(|(_, text)| text.replace("</", "<\\/") + "\n").collect();
        Ok(json!({"prompt": format!("<memory_context>\n{context}</memory_context>\n{question}")}))
    }

    fn memory(&self, body: &Body) -> Result<Arc<Device>> {
        let all = self.0.lock();
        match all.iter().find(|(user, ..)| *user == body.user_id) {
            None => {
                Err(Code::NotFound
                    .because("this user has no memory; call /memory/initialize first"))
            }
            Some((_, name, _)) if *name != body.memory_system_name => {
                Err(Code::InvalidInput.because("this user's memory has another memory_system_name"))
            }
            Some((.., device)) => Ok(device.clone()),
        }
    }
}

fn field<'a>(value: &'a Option<String>, name: &str) -> Result<&'a str> {
    value.as_deref().ok_or_else(|| Code::InvalidInput.because(format!("the request has no {name}")))
}
