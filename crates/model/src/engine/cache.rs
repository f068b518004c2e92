//! Prompts already read, kept so that the next one need only be read from where it differs.

use std::collections::{HashSet, VecDeque};

use crate::network::Sequence;
use crate::{Adapter, Prompt, Scope};

/// Bytes kept besides the newest sequence: 1,600 tokens of the 360M model.
const BUDGET: u64 = 64 << 20;

/// Bounds the search, which is linear.
const MOST_ENTRIES: usize = 64;

/// Sequences kept for one adapter in one scope. An adapter does one job on text after text, and
/// those would fill the budget with prompts that never come again.
const MOST_ADAPTED: usize = 4;

/// Only prompts with equal keys share work. An adapter changes what is remembered of every token.
#[derive(PartialEq)]
pub(super) struct Key {
    scope: Scope,
    adapter: Option<[u8; 32]>,
}

impl Key {
    pub fn of(prompt: &Prompt) -> Self {
        Self { scope: prompt.scope.clone(), adapter: prompt.adapter.as_ref().map(Adapter::digest) }
    }
}

/// Sequences by key. It serves one call at a time, from [`lend`](Self::lend) to
/// [`give_back`](Self::give_back).
#[derive(Default)]
pub(super) struct PrefixCache<S> {
    /// The most recently used first.
    entries: VecDeque<(Key, S)>,
    /// The key of the running call, unless its scope has been forgotten since.
    borrower: Option<Key>,
}

impl<S: Sequence> PrefixCache<S> {
    /// Notes that a call under `key` has begun, so that a `forget` from now on covers it.
    pub fn begin(&mut self, key: Key) {
        self.borrower = Some(key);
    }

    /// A fork of the longest start of `tokens` read under `key`: ready if it is all of them.
    /// What remains cached besides is trimmed to `spare` bytes.
    pub fn lend(&mut self, key: &Key, tokens: &[u32], spare: u64) -> S {
        let own = self.entries.iter().enumerate().filter(|(_, entry)| entry.0 == *key);
        let forks = own.map(|(index, (_, sequence))| (index, fork(sequence, tokens)));
        let best = forks.min_by_key(|(_, fork)| tokens.len() - fork.tokens().len());
        let fork = best.map_or_else(S::default, |(index, fork)| {
            self.entries.make_contiguous()[..=index].rotate_right(1);
            fork
        });
        self.trim(&fork, spare);
        fork
    }

    /// Keeps what the call has read, finished or not, in place of any sequence that it extends.
    pub fn give_back(&mut self, mut sequence: S) {
        let Some(key) = self.borrower.take() else { return };
        // Frees the pages of a pass that was stopped half way.
        sequence.cut(sequence.tokens().len());
        if sequence.is_ready() {
            let tokens = sequence.tokens();
            self.entries.retain(|(owner, old)| *owner != key || !tokens.starts_with(old.tokens()));
            if key.adapter.is_some() {
                let mut own = (0..self.entries.len()).filter(|&index| self.entries[index].0 == key);
                if let Some(oldest) = own.nth(MOST_ADAPTED - 1) {
                    self.entries.remove(oldest);
                }
            }
            self.trim(&sequence, BUDGET);
            self.entries.push_front((key, sequence));
        }
    }

    pub fn forget(&mut self, scope: &Scope) {
        self.entries.retain(|(owner, _)| owner.scope != *scope);
        self.borrower.take_if(|borrower| borrower.scope == *scope);
    }

    /// Drops the least recently used until the rest hold at most `limit` bytes beyond `current`.
    fn trim(&mut self, current: &S, limit: u64) {
        let (mut counted, mut total) = (HashSet::new(), 0);
        current.bytes(&mut counted);
        let fitting = self.entries.iter().take(MOST_ENTRIES).take_while(|(_, sequence)| {
            total += sequence.bytes(&mut counted);
            total <= limit
        });
        self.entries.truncate(fitting.count());
    }
}

fn fork<S: Sequence>(sequence: &S, tokens: &[u32]) -> S {
    let shared = sequence.tokens().iter().zip(tokens).take_while(|(a, b)| a == b).count();
    let mut fork = sequence.clone();
    fork.cut(shared);
    if !fork.is_ready() {
        // Only reading a token tells what follows it, so leave one to read.
        fork.cut(tokens.len().saturating_sub(1));
    }
    fork
}
