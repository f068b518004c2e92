//! Reading one stored message with both the grammar and the model, and settling what it claims.

use std::sync::Arc;

use foldhash::HashSet;
use nearlore_core::catalog::Catalog;
use nearlore_core::{Basis, Claim, Content, Event, History, Key, ReadStatus};
use nearlore_model::{Control, Result};
use nearlore_protocol::codec;
use nearlore_text::keywords;

use crate::Interpreter;
use crate::reader::{Findings, ModelReader, Passage};
use crate::statement::lasting_claims;

/// The most earlier claims that a message could end, which is as many as are believed.
const EARLIER: usize = 1000;
/// A message of more passages is simply read again when earlier beliefs change. Finding out
/// whether they bear on it might not fit in a budget.
const COMPARED: usize = 4;

/// One message, with a copy of all that reading it needs, so that no lock is held meanwhile. The
/// copies are of the claims that its project sees, and are compared without their projects.
pub struct Message {
    /// The message as it is stored.
    pub event: Event,
    catalog: Arc<Catalog>,
    previous: String,
    /// Newest first. The first `latest` are from the user's message before this one.
    earlier: Vec<Claim>,
    latest: usize,
    rules: Vec<Claim>,
    corrected: HashSet<Key>,
}

impl Message {
    /// The message at this place in the history.
    pub fn at(history: &History, place: usize, catalog: Arc<Catalog>) -> Self {
        let (before, after) = history.events().split_at(place);
        let event = after[0].clone();
        let is_seen = |claim: &&Claim| claim.is_seen_from(event.project.as_ref());
        let last =
            before.iter().rposition(|it| it.words().is_some() && it.project == event.project);
        let earlier = history.stated_before(place).filter(|(_, claim)| is_seen(claim));
        let earlier: Vec<(usize, &Claim)> = earlier.take(EARLIER).collect();
        let corrections = after.iter().filter(|it| matches!(it.content, Content::Correction(_)));
        let is_latest = |(at, _): &&(usize, _)| last.is_some_and(|last| *at >= last);
        let claimed_before = before.iter().flat_map(Event::claims).filter(is_seen);
        let corrected = corrections.flat_map(Event::claims).filter(is_seen);
        Self {
            catalog,
            previous: history.question_before(place, &event).to_owned(),
            latest: earlier.iter().take_while(is_latest).count(),
            earlier: earlier.into_iter().map(|(_, claim)| claim.unscoped()).collect(),
            rules: claimed_before.filter(|it| it.is_rule()).map(Claim::unscoped).collect(),
            corrected: corrected.map(|claim| claim.unscoped().key()).collect(),
            event,
        }
    }

    /// Brings `events`, which are copies of the `messages`, up to date a passage at a time, so
    /// that they are worth storing even on failure. The model gets a passage of each as one batch,
    /// and no message sees what is found in another. No passage starts once `starts` has run out.
    pub fn read_all(
        messages: &[Self],
        interpreter: &Interpreter,
        reader: &ModelReader,
        events: &mut [Event],
        starts: &Control,
        control: &Control,
    ) -> Result<()> {
        let mut readings = Vec::new();
        for (message, event) in messages.iter().zip(events) {
            starts.check()?;
            readings.extend(Reading::start(message, interpreter, reader.version, event));
        }
        loop {
            readings.retain_mut(|reading| !reading.finish());
            if readings.is_empty() {
                return Ok(());
            }
            starts.check()?;
            let shown: Vec<Vec<Claim>> = readings.iter().map(Reading::shown).collect();
            let held: Vec<Vec<&Claim>> = shown.iter().map(Vec::from_iter).collect();
            let passages = readings.iter().zip(&held).map(|(it, held)| (it.passage(), &held[..]));
            let found = reader.read_all(&Vec::from_iter(passages), control)?;
            for ((reading, found), shown) in readings.iter_mut().zip(found).zip(&shown) {
                reading.take(found, shown);
            }
        }
    }

    fn held(&self) -> impl Iterator<Item = &Claim> + Clone {
        self.earlier.iter().chain(&self.rules)
    }

    /// A digest of the earlier beliefs that the reader is shown with these passages.
    fn context(&self, interpreter: &Interpreter, passages: &[Passage]) -> u32 {
        let earlier: Vec<&Claim> = self.earlier.iter().collect();
        let shown = |it: &Passage| interpreter.nearest_held(it.text(), &earlier, self.latest);
        let lines = passages.iter().flat_map(shown).map(Claim::statement);
        u32::from_le_bytes(codec::digest(lines))
    }
}

/// A message, part of the way through its passages.
struct Reading<'a> {
    message: &'a Message,
    interpreter: &'a Interpreter,
    /// The reader's.
    version: u32,
    event: &'a mut Event,
    passages: Vec<Passage>,
    done: usize,
    context: Option<u32>,
    claims: Vec<Claim>,
}

impl<'a> Reading<'a> {
    /// Goes on from where `event` has got to, unless its reading turns out to stand as it is.
    fn start(
        message: &'a Message,
        interpreter: &'a Interpreter,
        version: u32,
        event: &'a mut Event,
    ) -> Option<Self> {
        let Message { catalog, previous, .. } = message;
        let text = message.event.words().unwrap_or_default();
        let passages = Passage::all(text, previous);
        let context = (passages.len() <= COMPARED).then(|| message.context(interpreter, &passages));
        let old: Vec<Claim> = event.claims().iter().map(Claim::unscoped).collect();
        let (done, claims) = match event.status {
            ReadStatus::Outdated { reader, context: old }
                if reader >= version && Some(old) == context =>
            {
                event.status = ReadStatus::Read { reader, context: old };
                return None;
            }
            ReadStatus::Partly { reader, passages } if reader == version => {
                (passages as usize, old)
            }
            _ => {
                let at = (event.at, event.utc_offset);
                let mut plain = interpreter.read(text, previous, at, catalog, message.held());
                _ = interpreter.use_known_names(&mut plain, catalog, message.held());
                let words = format!("{previous} {text}");
                (0, restart(&old, plain, &words, &message.corrected))
            }
        };
        Some(Self { message, interpreter, version, event, passages, done, context, claims })
    }

    fn passage(&self) -> &Passage {
        &self.passages[self.done]
    }

    /// The beliefs that the reader is shown with the next passage.
    fn shown(&self) -> Vec<Claim> {
        let own = self.claims.iter().rev().filter(|it| self.done > 0 && it.by_model && !it.ended);
        let latest = match own.clone().count() {
            0 => self.message.latest,
            own => own.min(2),
        };
        let candidates: Vec<&Claim> = own.chain(&self.message.earlier).collect();
        let shown = self.interpreter.nearest_held(self.passage().text(), &candidates, latest);
        shown.into_iter().cloned().collect()
    }

    /// Takes in what was `found` in the next passage, beside the beliefs that were `shown`.
    fn take(&mut self, found: Findings, shown: &[Claim]) {
        let Self { message, event, claims, .. } = self;
        let mut new = lasting_claims(found.statements, (event.at, event.utc_offset));
        // If the embedder fails, the user's own words stand.
        _ = self.interpreter.use_known_names(&mut new, &message.catalog, message.held());
        new.into_iter().for_each(|claim| add(claims, claim, self.passages[self.done].text()));
        found.ended.iter().for_each(|&place| end(claims, &shown[place]));
        self.done += 1;
        let text = message.event.words().unwrap_or_default().to_owned();
        event.content = Content::Said { text, claims: claims.clone() };
        event.scope_claims();
        event.status = ReadStatus::Partly { reader: self.version, passages: self.done as u32 };
    }

    /// Marks the event as read if no passage is left, and says whether it did.
    fn finish(&mut self) -> bool {
        let is_finished = self.done >= self.passages.len();
        if is_finished {
            let context = self.context.unwrap_or_default();
            self.event.status = ReadStatus::Read { reader: self.version, context };
        }
        is_finished
    }
}

/// The claims that a new reading of `words` starts from: the grammar's `plain` ones, and those of
/// the `old` that must outlast it. Those are rules, claims that the user has since `corrected` or
/// pinned, and claims that are not in the words, which a caller must have given.
fn restart(old: &[Claim], plain: Vec<Claim>, words: &str, corrected: &HashSet<Key>) -> Vec<Claim> {
    let words = keywords(words);
    let is_given = |claim: &Claim| {
        !claim.by_model && !keywords(claim.subject.name()).iter().all(|word| words.contains(word))
    };
    let restated: HashSet<Key> = plain.iter().map(Claim::key).collect();
    let outlasts = |claim: &&Claim| {
        let (key, is_lift) = (claim.key(), claim.strength == 0.0 || claim.ended);
        !is_lift
            && !restated.contains(&key)
            && (claim.is_rule() || corrected.contains(&key) || is_given(claim))
    };
    // A rule comes last, so that nothing else in its message lifts it.
    let kept: Vec<&Claim> = old.iter().filter(outlasts).collect();
    let room = Content::MAX_CLAIMS - kept.len();
    if plain.len() > room { old.to_vec() } else { plain.iter().chain(kept).cloned().collect() }
}

/// Adds the model's claim to those of a message, unless one of them covers the same words of its
/// `text`. The grammar is the more precise of the two, so its claims come first.
pub(crate) fn add(claims: &mut Vec<Claim>, mut new: Claim, text: &str) {
    new.by_model = new.basis == Basis::Stated;
    let covers = |old: &Claim| {
        let is_milder = new.is_medical() && old.strength < 0.0 && !old.is_rule();
        let is_same = if old.by_model { *old == new } else { overlap(old, &new, text) };
        is_same && !is_milder
    };
    let has_room = claims.len() < Content::MAX_CLAIMS;
    if has_room && !claims.iter().any(covers) {
        claims.push(new);
    }
}

/// Adds that a `held` claim has ended. That comes first, so that its replacement stands.
pub(crate) fn end(claims: &mut Vec<Claim>, held: &Claim) {
    let is_restated = |other: &Claim| {
        other.key() == held.key()
            && other.strength * held.strength > 0.0
            && keywords(other.subject.name()) == keywords(held.subject.name())
    };
    if let Some(own) = claims.iter().position(|claim| claim == held && claim.by_model) {
        claims.remove(own);
    } else if claims.len() < Content::MAX_CLAIMS && !claims.iter().any(is_restated) {
        claims.insert(0, held.ending());
    }
}

/// Whether one has all the words of the other, and they cannot be two separate statements: both
/// are one person's tastes or facts, or `text` has those words only once.
fn overlap(plain: &Claim, new: &Claim, text: &str) -> bool {
    let [of_plain, of_new] = [plain, new].map(|claim| keywords(claim.subject.name()));
    let within = |inner: &[String], outer: &[String]| inner.iter().all(|it| outer.contains(it));
    let is_alike =
        plain.holder == new.holder && plain.subject.can_be_liked() == new.subject.can_be_liked();
    let is_said_once = || {
        let words = keywords(text);
        of_plain.iter().any(|own| words.iter().filter(|word| *word == own).count() == 1)
    };
    // "My wife and I are allergic to nuts" names the nuts once, and protects both.
    let protects_another = new.is_medical() && plain.holder != new.holder;
    (within(&of_plain, &of_new) || within(&of_new, &of_plain))
        && (is_alike || is_said_once() && !protects_another)
}
