//! What an erasure takes from the messages that stay.

use foldhash::HashSet;
use nearlore_core::{Claim, Content, Event, ReadStatus};
use nearlore_text::{Phrase, normalize};

use crate::with_plain_relations;

/// The reader sees earlier beliefs, so a claim can hold words from another event: the belief that
/// it ends, or the name behind "she" or "it". Drops those whose source is gone, and each digest of what
/// the reader saw.
pub fn drop_borrowed_words(events: &mut Vec<Event>) {
    events.sort_by_key(|event| event.at);
    let (mut stated, mut names) = (HashSet::default(), HashSet::default());
    events.retain_mut(|event| {
        let words = with_plain_relations(event.words().unwrap_or_default());
        let mut lost = HashSet::default();
        let mut stands = |claim: &Claim| {
            let subject = (claim.key(), normalize(claim.subject.name()));
            let is_borrowed = lost.contains(&subject.1) && !Phrase::new(&subject.1).is_in(&words);
            let is_named =
                |name: &str| claim.holder.is_named_in(&words) || names.contains(&normalize(name));
            let stands = match claim.holder.name() {
                _ if claim.ended => stated.contains(&subject),
                _ if is_borrowed => false,
                Some(name) if claim.by_model && !words.is_empty() => is_named(name),
                _ => true,
            };
            if stands {
                names.extend(claim.texts().map(normalize));
                stated.insert(subject);
            } else if claim.ended {
                lost.insert(subject.1);
            }
            stands
        };
        if let ReadStatus::Read { context, .. } | ReadStatus::Outdated { context, .. } =
            &mut event.status
        {
            *context = 0;
        }
        match &mut event.content {
            Content::Said { claims, .. } => claims.retain(stands),
            other => return other.claims().iter().all(&mut stands),
        }
        true
    });
}
