//! Reading a streamed answer, without the thinking that some models put before it.

use serde::Deserialize;

use super::http::{Choices, Events};
use crate::draft::Draft;
use crate::{Control, Error, Reply, Request, Result, Stop};

/// How an answer went.
pub(super) struct Answer {
    pub reply: Reply,
    /// Whether the model thought in the open. OpenAI's models think unseen.
    thought: bool,
}

impl Answer {
    /// `server_counts` is false if the server was given more than the request's `max_tokens`, as
    /// room to think. The limit is then kept here, with each event counted as one token.
    pub fn read(
        mut events: Events,
        request: &Request,
        server_counts: bool,
        control: &Control,
    ) -> Result<Self> {
        let (mut draft, mut filter) = (Draft::new(&request.stop), ThinkingFilter::default());
        let (mut thought, mut tokens) = (false, 0);
        let stop = loop {
            let event: Choices<Choice> = events.next(control)?;
            let Some(choice) = event.choices.into_iter().next() else { continue };
            let delta = choice.delta.unwrap_or_default();
            let reasoning = [delta.reasoning_content, delta.reasoning];
            thought |= reasoning.iter().flatten().any(|text| !text.is_empty());
            let text =
                filter.push(&delta.content.unwrap_or_default(), choice.finish_reason.is_some());
            thought |= filter.has_thought;
            // Templates put blank lines between the thinking and the answer.
            let text = if thought && tokens == 0 { text.trim_start() } else { &text };
            tokens += usize::from(!text.is_empty());
            if !server_counts && tokens > request.max_tokens {
                break Stop::MaxTokens;
            }
            // Stop strings are watched here, because the API does not say whether it met one.
            if draft.push(text.as_bytes()) {
                break Stop::StopString;
            }
            match choice.finish_reason.as_deref() {
                Some("length") => break Stop::MaxTokens,
                Some("stop") => break Stop::Finished,
                Some(_) => return Err(Error::Failed("the endpoint withheld its answer".into())),
                None => {}
            }
        };
        Ok(Self { reply: draft.finish(stop), thought })
    }

    /// Whether thinking took tokens that the answer needed.
    pub fn lacked_room(&self) -> bool {
        self.reply.stop == Stop::MaxTokens && (self.thought || self.reply.text.is_empty())
    }

    /// Whether the model gave nothing but its thinking. A caller would take that for "nothing to say".
    pub fn is_only_thinking(&self) -> bool {
        self.reply.text.is_empty()
            && (self.lacked_room() || self.thought && self.reply.stop == Stop::Finished)
    }
}

/// Removes `<think>…</think>` from the start of an answer, for servers that leave it there.
#[derive(Default)]
struct ThinkingFilter {
    /// Text that may yet prove to be part of a tag.
    held: String,
    has_thought: bool,
    is_answering: bool,
}

impl ThinkingFilter {
    const OPEN: &str = "<think>";
    const CLOSE: &str = "</think>";

    /// Takes the next piece of text, and gives what is now known to belong to the answer.
    fn push(&mut self, piece: &str, is_last: bool) -> String {
        self.held.push_str(piece);
        if !self.is_answering {
            let start = self.held.trim_start();
            self.has_thought |= start.starts_with(Self::OPEN);
            if self.has_thought {
                let end = self.held.find(Self::CLOSE).map(|at| at + Self::CLOSE.len());
                let tail = self.held.len().saturating_sub(Self::CLOSE.len());
                self.held.drain(..end.unwrap_or(self.held.floor_char_boundary(tail)));
                self.is_answering = end.is_some();
            } else {
                self.is_answering = is_last || !Self::OPEN.starts_with(start);
            }
        }
        if self.is_answering { std::mem::take(&mut self.held) } else { String::new() }
    }
}

#[derive(Deserialize)]
struct Choice {
    /// A server that cannot stream sends the whole `message` in its place.
    #[serde(alias = "message")]
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    /// Where llama.cpp and DeepSeek put the thinking.
    reasoning_content: Option<String>,
    /// Where Ollama and vLLM do.
    reasoning: Option<String>,
}
