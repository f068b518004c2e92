//! What the user's words and corrections do to the beliefs.

use nearlore_protocol::codec;
use nearlore_text::{different_media, lowercase, normalize, same_words};

use super::operation::Change;
use super::{Memory, Operations, Why};
use crate::catalog::Catalog;
use crate::{Basis, Belief, BeliefId, Claim, Content, Ending, Event, History, Key, Subject};

/// The most stated beliefs. Past this, the oldest gives way; rules and pinned ones never do.
const MAX_STATED: usize = 1000;

/// Each belief's key, which is too slow to work out again for every event of a long history.
#[derive(Clone, Default)]
pub(super) struct Keys(foldhash::HashMap<BeliefId, Key>);

impl Keys {
    pub fn of(&mut self, belief: &Belief) -> &Key {
        self.0.entry(belief.id).or_insert_with(|| belief.claim.key())
    }
}

impl Memory {
    /// This memory with all that the user has said or corrected since, if there is any. Words take
    /// effect at once; only actions wait for maintenance.
    pub fn heard(&self, catalog: &Catalog, history: &History) -> Option<Self> {
        let (events, heard) = (history.events(), self.checkpoint.heard(catalog, history));
        let last = history.digests_of_claims(0).last().map(|(count, _)| count);
        if heard == last {
            return None;
        }
        let mut memory = self.clone();
        if heard.is_none() {
            memory.drop_told(None);
        }
        memory.hear_all(catalog, history, &events[heard.unwrap_or(0)..], None);
        Some(memory)
    }

    /// Hears the event that has just been put at `place`, having heard all others. If later events
    /// speak of the same things, only those things are heard again.
    pub fn hear_inserted(&mut self, catalog: &Catalog, history: &History, place: usize) {
        let events = history.events();
        let keys: Vec<Key> = events[place].claims().iter().map(Claim::key).collect();
        if history.about(&keys).next_back() == Some(place) {
            return self.hear_all(catalog, history, [&events[place]], None);
        }
        self.drop_told(Some(&keys));
        self.hear_all(catalog, history, history.about(&keys).map(|at| &events[at]), Some(&keys));
    }

    /// Whether [`Self::heard`] can go on from where this memory stopped.
    pub fn has_heard_in_order(&self, catalog: &Catalog, history: &History) -> bool {
        self.checkpoint.heard(catalog, history).is_some()
    }

    fn hear_all<'a>(
        &mut self,
        catalog: &Catalog,
        history: &History,
        events: impl IntoIterator<Item = &'a Event>,
        only: Option<&[Key]>,
    ) {
        let mut keys = Keys::default();
        for event in events.into_iter().filter(|event| !event.claims().is_empty()) {
            self.hear(catalog, history, event, only, &mut keys, &mut Operations::default());
        }
        self.sort();
        self.checkpoint.mark_heard(catalog, history);
    }

    /// Drops what came of the user's words, or `only` of those about some things.
    fn drop_told(&mut self, only: Option<&[Key]>) {
        let mut dropped = foldhash::HashSet::default();
        for beliefs in [&mut self.beliefs, &mut self.past] {
            let told = beliefs.extract_if(.., |Belief { claim, .. }| {
                (claim.basis != Basis::Observed || claim.pinned)
                    && only.is_none_or(|keys| keys.contains(&claim.key()))
            });
            dropped.extend(told.map(|belief| belief.id));
        }
        self.log.retain(|entry| {
            !matches!(entry.why, Why::Said | Why::Corrected | Why::Summarised)
                || only.is_some() && entry.belief.is_some_and(|(id, _)| !dropped.contains(&id))
        });
    }

    /// Takes in what an `event` of the history claims, or `only` what it claims about some things.
    pub(super) fn hear(
        &mut self,
        catalog: &Catalog,
        history: &History,
        event: &Event,
        only: Option<&[Key]>,
        keys: &mut Keys,
        done: &mut Operations,
    ) {
        for claim in event.claims() {
            let claim = resolved(catalog, claim);
            let key = claim.key();
            if only.is_some_and(|only| !only.contains(&key)) {
                continue;
            }
            let held = self.beliefs.iter().find(|belief| *keys.of(belief) == key);
            if claim.ended {
                let is_correction = matches!(event.content, Content::Correction(_));
                let why = if is_correction { Why::Corrected } else { Why::Said };
                let gives_way = |held: &Claim| !held.is_rule() && (is_correction || !held.pinned);
                if let Some(held) =
                    held.filter(|it| agree(&claim, &it.claim) && gives_way(&it.claim))
                {
                    let change = Change::Forget { belief: held.id, ending: Ending::Superseded };
                    self.apply(change, why, event, done);
                }
                continue;
            }
            let others =
                self.beliefs.iter().filter(|other| held.is_none_or(|held| held.id != other.id));
            let overruled = others.filter(|other| {
                overrules(catalog, &claim, &other.claim, || *keys.of(other) == key)
            });
            let overruled: Vec<Change> = overruled
                .map(|other| Change::Forget { belief: other.id, ending: Ending::Superseded })
                .collect();
            let denied =
                held.filter(|held| claim.denies_condition() && claim.basis == held.claim.basis);
            let mut belief = Belief::new(claim, event.id.clone(), event.at);
            // One message can give two attributes one value: "I'm from Leeds and I live in Leeds".
            while keys.0.get(&belief.id).is_some_and(|other| *other != key) {
                belief.id = BeliefId(codec::digest([belief.id.0]));
            }
            let (why, changes) = match event.content {
                Content::Correction(_) => (Why::Corrected, revise(held, belief)),
                Content::Summary { belief: id, since, .. } => {
                    (belief.id, belief.since) = (id, since);
                    (Why::Summarised, summarised(held, belief, event))
                }
                _ => (Why::Said, said(held, belief)),
            };
            let restored = denied.filter(|_| !changes.is_empty()).and_then(|condition| {
                let earlier = history.about(std::slice::from_ref(&key));
                let earlier = earlier.map(|at| &history.events()[at]);
                beneath(catalog, condition, earlier.take_while(|it| it.id != event.id))
            });
            let restored = restored.map(Change::Extract);
            for change in overruled.into_iter().chain(changes).chain(restored) {
                self.apply(change, why, event, done);
            }
        }
        let stated = || {
            let beliefs = self.beliefs.iter();
            beliefs.filter(|belief| belief.claim.basis == Basis::Stated && !belief.claim.pinned)
        };
        if stated().count() > MAX_STATED {
            let mut stated: Vec<_> = stated().map(|belief| (belief.since, belief.id)).collect();
            stated.sort_by_key(|&(since, _)| std::cmp::Reverse(since));
            for (_, belief) in stated.split_off(MAX_STATED) {
                let change = Change::Forget { belief, ending: Ending::Displaced };
                self.apply(change, Why::Crowded, event, done);
            }
        }
    }
}

/// The dislike, rule or intolerance that these events would have formed without an allergy or an
/// intolerance. One belief stands for both, so this one holds again when the `condition` is denied.
pub(super) fn beneath<'a>(
    catalog: &Catalog,
    condition: &Belief,
    events: impl Iterator<Item = &'a Event>,
) -> Option<Belief> {
    let is_milder = |claim: &Claim| claim.basis < condition.claim.basis;
    let events = events.cloned().filter_map(|mut event| {
        if let Content::Said { claims, .. } = &mut event.content {
            claims.retain(is_milder);
        }
        event.claims().iter().all(is_milder).then_some(event)
    });
    let (history, mut memory) = (History::new(events.collect()), Memory::default());
    memory.hear_all(catalog, &history, history.events(), Some(&[condition.claim.key()]));
    let is_against = |it: &Belief| it.claim.strength < 0.0 && it.claim.basis != Basis::Observed;
    // The condition may have begun as this belief, and has kept its id.
    let id = BeliefId(codec::digest([condition.id.0]));
    memory.beliefs.pop().filter(is_against).map(|belief| Belief { id, ..belief })
}

/// The claim, about a tag if its subject is one in other words. Words that set or lift an allergy
/// stay as they are, since "fish food" must not become the tag "fish".
pub(super) fn resolved(catalog: &Catalog, claim: &Claim) -> Claim {
    let subject = catalog.resolve(&claim.subject);
    let must_be_exact = claim.is_medical() || claim.strength == 0.0 && claim.basis == Basis::Stated;
    if must_be_exact && !is_exactly(subject.name(), claim.subject.name()) {
        return claim.clone();
    }
    Claim { subject, ..claim.clone() }
}

/// A rule gives way only to the user's own plain words about exactly its subject, and an allergy
/// not even to a liking.
fn lifts(claim: &Claim, rule: &Claim) -> bool {
    let (said, ruled) = (claim.subject.name(), rule.subject.name());
    if rule.is_medical() {
        claim.strength == 0.0 && !claim.by_model && is_exactly(said, ruled)
    } else {
        !claim.by_model && !different_media(said, ruled)
    }
}

/// For lifting an allergy even accents count, since "rosé" is not "roses".
fn is_exactly(a: &str, b: &str) -> bool {
    let accented = |text| lowercase(text).replace(|c: char| c.is_ascii() || !c.is_alphabetic(), "");
    same_words(a, b) && accented(a) == accented(b)
}

/// Whether what the user has `told` leaves no room for an `observed` claim: one about the same
/// words, or one that says otherwise of mostly the same items, as "the “horror, slashers” group"
/// may. Without this, a disowned taste would come back under another name.
pub(super) fn overrules(
    catalog: &Catalog,
    told: &Claim,
    observed: &Claim,
    have_one_key: impl FnOnce() -> bool,
) -> bool {
    let is_open = observed.basis == Basis::Observed && !observed.pinned && told.project.is_none();
    if told.basis == Basis::Observed || told.holder != observed.holder || !is_open {
        return false;
    }
    let mostly_the_same = || {
        let (ruled, guessed) = (catalog.facet(&told.subject)?, catalog.facet(&observed.subject)?);
        let items = || (0..catalog.items().len()).filter(|&item| catalog.has(item, guessed));
        Some(2 * items().filter(|&item| catalog.has(item, ruled)).count() >= items().count())
    };
    // Taking back a dislike says nothing against a liking, and another tag is a taste of its own.
    let disagrees =
        !agree(told, observed) && (told.strength != 0.0 || told.basis == Basis::Corrected);
    have_one_key()
        || disagrees
            && !matches!(observed.subject, Subject::Tag(_))
            && mostly_the_same() == Some(true)
}

fn said(held: Option<&Belief>, new: Belief) -> Vec<Change> {
    let Some(held) = held else {
        return if new.claim.strength == 0.0 { Vec::new() } else { vec![Change::Extract(new)] };
    };
    let (old, claim) = (&held.claim, &new.claim);
    if agree(old, claim) {
        // Saying "I hate horror" does not soften "never horror".
        let firmer =
            if old.basis > claim.basis || old.pinned && !claim.is_rule() { old } else { claim };
        let subject = if old.basis == Basis::Observed { &claim.subject } else { &old.subject };
        let claim = Claim { subject: subject.clone(), pinned: old.pinned, ..firmer.clone() };
        vec![Change::Restate { belief: held.id, claim }]
    } else if old.pinned && !claim.is_rule()
        || old.is_rule() && !lifts(claim, old)
        || claim.denies_condition() && claim.basis != old.basis
    {
        Vec::new()
    } else if claim.strength == 0.0 {
        let lifted = Change::Forget { belief: held.id, ending: Ending::Superseded };
        (old.strength < 0.0).then_some(lifted).into_iter().collect()
    } else {
        revise(Some(held), new)
    }
}

/// A summary replaces what the actions before it came to, since it counts them already. It does
/// not overrule what the user has said, as one from another device might. A summary goes where
/// the last of its events was, so it can come after a rule that is newer than the words in it.
fn summarised(held: Option<&Belief>, new: Belief, summary: &Event) -> Vec<Change> {
    let is_older = |held: &Belief| new.since != summary.at && new.since <= held.since;
    match held {
        Some(held) if held.claim.is_rule() && !new.claim.is_rule() && is_older(held) => Vec::new(),
        // What is left of a message that took back a dislike, a rule or an allergy.
        _ if new.claim.basis != Basis::Corrected && new.claim.strength == 0.0 => said(held, new),
        Some(held) if held.claim.basis == Basis::Observed && !held.claim.pinned => {
            vec![Change::Forget { belief: held.id, ending: Ending::Merged }, Change::Extract(new)]
        }
        Some(_) if new.claim.basis == Basis::Observed => Vec::new(),
        Some(_) => said(held, new),
        None => vec![Change::Extract(new)],
    }
}

/// The new claim holds from now on: in the same belief if it agrees, and in its place if not.
fn revise(held: Option<&Belief>, new: Belief) -> Vec<Change> {
    match held {
        Some(held) if agree(&held.claim, &new.claim) => {
            vec![Change::Restate { belief: held.id, claim: new.claim }]
        }
        Some(held) => {
            vec![
                Change::Forget { belief: held.id, ending: Ending::Superseded },
                Change::Extract(new),
            ]
        }
        None => vec![Change::Extract(new)],
    }
}

pub(super) fn agree(a: &Claim, b: &Claim) -> bool {
    let same_value = match a.subject {
        Subject::Fact { .. } => normalize(a.subject.name()) == normalize(b.subject.name()),
        _ => true,
    };
    same_value && a.strength.partial_cmp(&0.0) == b.strength.partial_cmp(&0.0)
}
