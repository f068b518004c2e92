//! One reply on its way: what the network has yet to read of it, and what it writes next.

use super::choice::Choice;
use super::grammar::Constraint;
use super::vocabulary::Vocabulary;
use crate::draft::Draft;
use crate::network::{Llama, Pages, shared_len};
use crate::{Reply, Request, Result, Stop};

/// The most tokens before a guess that are compared with an earlier text.
const LONGEST_MATCH: usize = 3;

pub(super) struct Generation<'a> {
    /// Between passes it holds a start of `tokens`. A pass may add guesses after them all.
    pub sequence: Pages,
    /// The prompt's, and then the reply's. The network reads them only when asked what comes next,
    /// so the last is never read and forced ones are read together.
    tokens: Vec<u32>,
    prompt_len: usize,
    max_tokens: usize,
    cached_tokens: usize,
    constraint: Option<Constraint>,
    draft: Draft<'a>,
}

impl<'a> Generation<'a> {
    /// `sequence` holds a start of `prompt`.
    pub fn new(
        request: &'a Request,
        prompt: Vec<u32>,
        constraint: Option<Constraint>,
        sequence: Pages,
    ) -> Self {
        Self {
            cached_tokens: sequence.tokens().len(),
            sequence,
            prompt_len: prompt.len(),
            tokens: prompt,
            max_tokens: request.max_tokens,
            constraint,
            draft: Draft::new(&request.stop),
        }
    }

    pub fn prompt(&self) -> &[u32] {
        &self.tokens[..self.prompt_len]
    }

    pub fn unread(&self) -> &[u32] {
        &self.tokens[self.sequence.tokens().len()..]
    }

    /// Up to `most` tokens that may come next, to be read with the unread ones. Each that proves
    /// right saves a pass, and a wrong one changes nothing.
    ///
    /// This is prompt lookup decoding: replies copy from their prompts and resemble one another,
    /// so it takes what followed the same tokens before, here or in `others`, if the grammar
    /// allows it.
    pub fn guess<'b>(&mut self, most: usize, others: impl Iterator<Item = &'b [u32]>) -> Vec<u32> {
        let (tokens, written) = (&self.tokens[..], self.tokens.len() - self.prompt_len);
        let most = most.min(self.max_tokens - written);
        if written == 0 || most == 0 {
            return Vec::new();
        }
        let mut matches = Vec::new();
        let mut search = |text: &[u32]| {
            for end in (1..text.len()).rev() {
                let pairs = text[..end].iter().rev().zip(tokens.iter().rev()).take(LONGEST_MATCH);
                if let len @ 1.. = pairs.take_while(|(a, b)| a == b).count() {
                    matches.push((len, text[end..text.len().min(end + most)].to_vec()));
                }
            }
        };
        search(tokens);
        others.for_each(search);
        matches.sort_by_key(|&(len, _)| std::cmp::Reverse(len));
        let allowed = |(_, mut next): (usize, Vec<u32>)| {
            next.truncate(self.constraint.as_mut().map_or(most, |it| it.allows(&next)));
            (!next.is_empty()).then_some(next)
        };
        matches.into_iter().take(16).find_map(allowed).unwrap_or_default()
    }

    /// Writes as far as the tokens that have been read allow, and says why if the reply has ended.
    pub fn write(&mut self, network: &mut Llama, vocabulary: &Vocabulary) -> Result<Option<Stop>> {
        if self.sequence.tokens().len() < self.prompt_len {
            return Ok(None);
        }
        let stop = self.extend(network, vocabulary);
        self.sequence.cut(shared_len(self.sequence.tokens(), &self.tokens));
        stop
    }

    pub fn finish(self, stop: Stop) -> (Reply, Pages) {
        (Reply { cached_tokens: self.cached_tokens, ..self.draft.finish(stop) }, self.sequence)
    }

    fn extend(&mut self, network: &mut Llama, vocabulary: &Vocabulary) -> Result<Option<Stop>> {
        let longest = self.prompt_len + self.max_tokens;
        loop {
            if self.constraint.as_ref().is_some_and(Constraint::is_complete) {
                self.draft.begin_token(1.0);
                return Ok(Some(Stop::Finished));
            }
            let mut next = self.constraint.as_mut().map(Constraint::forced).unwrap_or_default();
            if next.is_empty() {
                if self.tokens.len() == longest {
                    return Ok(Some(Stop::MaxTokens));
                }
                let Some(state) = self.sequence.state_after(&self.tokens) else { return Ok(None) };
                next.push(match &mut self.constraint {
                    Some(constraint) => {
                        constraint.choose(|allowed| network.logits_of(state, allowed))?
                    }
                    None => Choice::greedy(&network.logits(state)?),
                });
            }
            for Choice { token, probability } in next {
                self.draft.begin_token(probability);
                return Ok(Some(match &*vocabulary.spellings()[token as usize] {
                    [] => Stop::Finished,
                    _ if self.tokens.len() == longest => Stop::MaxTokens,
                    bytes if self.draft.push(bytes) => Stop::StopString,
                    _ => {
                        self.tokens.push(token);
                        continue;
                    }
                }));
            }
        }
    }
}
