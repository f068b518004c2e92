//! Continuous batching: several replies share each pass through the weights, and a new request
//! joins as soon as there is room.
//!
//! The kernels give a token the same bits whatever else is in its pass, so no reply depends on how
//! the work was divided.

use parking_lot::Mutex;

use super::Loaded;
use super::cache::{Key, PrefixCache};
use super::generation::Generation;
use crate::network::{BATCH, Run, shared_len};
use crate::{Control, Reply, Request, Result};

/// The most replies that are under way at once.
const SLOTS: usize = 16;

/// A pass of this many tokens takes little longer than a pass of one, which waits for memory.
/// Guesses fill it up.
const SMALL_PASS: usize = 4;

/// A request waits a pass for another's prompt, if it then has this many fewer tokens to read.
const WORTH_SHARING: usize = 8;

/// Answers requests that have one scope and one adapter.
pub(super) struct Batch<'a> {
    model: &'a mut Loaded,
    cache: &'a Mutex<PrefixCache>,
    control: &'a Control,
    /// In the order in which they joined.
    slots: Vec<Slot<'a>>,
}

struct Slot<'a> {
    /// Of its request.
    index: usize,
    /// The most bytes that its sequence can come to.
    reserved: u64,
    generation: Generation<'a>,
}

impl<'a> Batch<'a> {
    pub fn new(model: &'a mut Loaded, cache: &'a Mutex<PrefixCache>, control: &'a Control) -> Self {
        Self { model, cache, control, slots: Vec::new() }
    }

    /// The replies, in order. Whatever was read stays cached, even after a failure.
    pub fn run(mut self, requests: &'a [Request]) -> Result<Vec<Reply>> {
        let replies = self.answer(requests);
        let mut cache = self.cache.lock();
        self.slots.into_iter().for_each(|slot| cache.give_back(slot.generation.sequence));
        replies
    }

    fn answer(&mut self, requests: &'a [Request]) -> Result<Vec<Reply>> {
        let (mut replies, mut joined, mut waiting) = (Vec::new(), 0, None);
        while replies.len() < requests.len() {
            while let Some(request) = requests.get(joined).filter(|_| self.has_room()) {
                let prompt = match waiting.take() {
                    Some(prompt) => prompt,
                    None => self.model.encode(&request.prompt, request.max_tokens, self.control)?,
                };
                waiting = self.join(joined, request, prompt)?;
                if waiting.is_some() {
                    break;
                }
                joined += 1;
            }
            self.read()?;
            self.write(&mut replies)?;
        }
        replies.sort_by_key(|&(index, _)| index);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }

    fn has_room(&self) -> bool {
        let unread: usize = self.generations().map(|it| it.unread().len()).sum();
        self.slots.len() < SLOTS && unread < BATCH
    }

    /// Starts on a request, or gives its prompt back if it must wait for those that have started.
    fn join(
        &mut self,
        index: usize,
        request: &'a Request,
        prompt: Vec<u32>,
    ) -> Result<Option<Vec<u32>>> {
        let reserved = self.model.bytes_for(&prompt, request.max_tokens);
        let others: u64 = self.slots.iter().map(|slot| slot.reserved).sum();
        let spare = match self.model.prepare(&request.prompt, others + reserved) {
            Err(_) if !self.slots.is_empty() => return Ok(Some(prompt)),
            spare => spare?,
        };
        let running = self.generations().map(|it| &it.sequence);
        let sequence = self.cache.lock().lend(&Key::of(&request.prompt), &prompt, running, spare);
        let is_coming = |other: &Generation| {
            shared_len(other.prompt(), &prompt) >= sequence.tokens().len() + WORTH_SHARING
        };
        if self.generations().any(is_coming) {
            return Ok(Some(prompt));
        }
        let constraint = request.grammar.as_ref().map(|it| self.model.compile(it)).transpose()?;
        let generation = Generation::new(request, prompt, constraint, sequence);
        self.slots.push(Slot { index, reserved, generation });
        Ok(None)
    }

    /// One pass, with the unread tokens of as many replies as fit, the oldest first.
    fn read(&mut self) -> Result<()> {
        let unread: usize = self.generations().map(|it| it.unread().len()).sum();
        let (mut room, mut spare) = (BATCH, SMALL_PASS.saturating_sub(unread));
        let mut parts = Vec::new();
        for Slot { generation, .. } in &mut self.slots {
            let unread = generation.unread();
            let mut tokens = unread[..unread.len().min(room)].to_vec();
            let is_whole = tokens.len() == unread.len();
            let guesses = generation.guess(spare, self.cache.lock().recent());
            (room, spare) = (room - tokens.len(), spare - guesses.len());
            tokens.extend(&guesses);
            parts.push((tokens, usize::from(is_whole) + guesses.len()));
        }
        let runs = self.slots.iter_mut().zip(&parts).filter(|(_, (tokens, _))| !tokens.is_empty());
        let runs = runs.map(|(slot, (tokens, states))| Run {
            sequence: &mut slot.generation.sequence,
            tokens,
            states: *states,
        });
        self.model.network.read_together(&mut Vec::from_iter(runs), self.control)
    }

    /// Takes each reply as far as it can go, and frees the slots of those that end.
    fn write(&mut self, replies: &mut Vec<(usize, Reply)>) -> Result<()> {
        let (Loaded { network, vocabulary, .. }, mut at) = (&mut *self.model, 0);
        while let Some(slot) = self.slots.get_mut(at) {
            self.control.check()?;
            if let Some(stop) = slot.generation.write(network, vocabulary)? {
                let Slot { index, generation, .. } = self.slots.remove(at);
                let (reply, sequence) = generation.finish(stop);
                self.cache.lock().give_back(sequence);
                replies.push((index, reply));
            } else {
                at += 1;
            }
        }
        Ok(())
    }

    fn generations(&self) -> impl Iterator<Item = &Generation<'a>> {
        self.slots.iter().map(|slot| &slot.generation)
    }
}
