//! Prompts already read, kept so that the next one need only be read from where it differs.

use std::collections::{HashSet, VecDeque};

use crate::kernels::PAGE;
use crate::network::{Pages, shared_len};
use crate::{Adapter, Prompt, Scope};

/// Bytes kept besides the newest sequence: 1,600 tokens of the 360M model.
const BUDGET: u64 = 64 << 20;

/// Bounds the search, which is linear.
const MOST_ENTRIES: usize = 64;

/// Sequences kept for one adapter in one scope. An adapter does one job on text after text, and
/// those would fill the budget with prompts that never come again. Their starts do come again, as
/// the reader's held beliefs do, so all but the newest few keep only their first tokens.
const MOST_ADAPTED: usize = 32;
const MOST_WHOLE: usize = 4;
const START_TOKENS: usize = 2 * PAGE;

/// Only prompts with equal keys share work. An adapter changes what is remembered of every token.
#[derive(Clone, PartialEq)]
pub(super) struct Key {
    scope: Scope,
    adapter: Option<[u8; 32]>,
}

impl Key {
    pub fn of(prompt: &Prompt) -> Self {
        Self { scope: prompt.scope.clone(), adapter: prompt.adapter.as_ref().map(Adapter::digest) }
    }
}

/// Sequences by key. It serves one call at a time, which borrows each of its sequences from
/// [`lend`](Self::lend) to [`give_back`](Self::give_back).
#[derive(Default)]
pub(super) struct PrefixCache {
    /// The newest first.
    entries: VecDeque<Entry>,
    /// The key of the running call, unless its scope has been forgotten since.
    borrower: Option<Key>,
}

struct Entry {
    key: Key,
    sequence: Pages,
    /// All that the sequence held before it was cut short.
    tokens: Vec<u32>,
}

impl PrefixCache {
    /// Notes that a call under `key` has begun, so that a `forget` from now on covers it.
    pub fn begin(&mut self, key: Key) {
        self.borrower = Some(key);
    }

    /// A fork of the longest start of `tokens` that has been read under `key`, here or by the
    /// call's `running` sequences. It has a state if it is all of them. What remains cached besides
    /// is trimmed to `spare` bytes.
    pub fn lend<'a>(
        &mut self,
        key: &Key,
        tokens: &[u32],
        running: impl Iterator<Item = &'a Pages>,
        spare: u64,
    ) -> Pages {
        let own = self.entries.iter().filter(|entry| entry.key == *key);
        let cached = own.map(|entry| &entry.sequence).max_by_key(|it| usable_len(it, tokens));
        let running = running.max_by_key(|it| usable_len(it, tokens));
        let best = cached.into_iter().chain(running).max_by_key(|it| usable_len(it, tokens));
        let mut fork = best.cloned().unwrap_or_default();
        fork.cut(usable_len(&fork, tokens));
        self.trim(&fork, spare);
        fork
    }

    /// Keeps what the call has read, finished or not, in place of any sequence that it extends.
    pub fn give_back(&mut self, mut sequence: Pages) {
        let Some(key) = self.borrower.clone() else { return };
        // Frees the pages of a pass that was stopped half way.
        sequence.cut(sequence.tokens().len());
        let tokens = sequence.tokens().to_vec();
        let is_start = |old: &Entry| old.key == key && old.sequence.tokens().starts_with(&tokens);
        if sequence.state().is_none() && self.entries.iter().any(is_start) {
            return;
        }
        let mut newer = 0;
        self.entries.retain_mut(|old| {
            if old.key != key {
                return true;
            }
            let is_extended = tokens.starts_with(old.sequence.tokens());
            newer += usize::from(key.adapter.is_some() && !is_extended);
            if newer >= MOST_WHOLE {
                old.sequence.cut(START_TOKENS);
            }
            !is_extended && newer < MOST_ADAPTED
        });
        self.trim(&sequence, BUDGET);
        self.entries.push_front(Entry { key, sequence, tokens });
    }

    /// The prompts and replies that were read under the running call's key, the newest first.
    pub fn recent(&self) -> impl Iterator<Item = &[u32]> {
        let own = self.entries.iter().filter(|entry| Some(&entry.key) == self.borrower.as_ref());
        own.map(|entry| &entry.tokens[..])
    }

    pub fn forget(&mut self, scope: &Scope) {
        self.entries.retain(|entry| entry.key.scope != *scope);
        self.borrower.take_if(|borrower| borrower.scope == *scope);
    }

    /// Drops the oldest until the rest hold at most `limit` bytes beyond `current`.
    fn trim(&mut self, current: &Pages, limit: u64) {
        let (mut counted, mut total) = (HashSet::new(), 0);
        current.bytes(&mut counted);
        let fitting = self.entries.iter().take(MOST_ENTRIES).take_while(|entry| {
            total += entry.sequence.bytes(&mut counted);
            total <= limit
        });
        self.entries.truncate(fitting.count());
    }
}

/// How many of `tokens` need not be read after forking `sequence`.
fn usable_len(sequence: &Pages, tokens: &[u32]) -> usize {
    match sequence.state_after(tokens) {
        Some(_) => tokens.len(),
        // Only reading a token tells what follows it, so leave one to read.
        None => shared_len(sequence.tokens(), tokens).min(tokens.len().saturating_sub(1)),
    }
}
