//! Between what speech states and what the memory holds.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use nearlore_core::{Basis, Claim, Content, Holder, Key, Subject, Timestamp, stems};
use nearlore_speech::reader::{Label, date_of, takes_one_value};
use nearlore_speech::{self as speech, Statement};

/// The claims of what was said `at` a time. A wish of the moment is no belief.
pub(crate) fn claims(statements: Vec<Statement>, at: Timestamp) -> Vec<Claim> {
    let lasting = statements.into_iter().filter(|said| said.lasting);
    lasting.map(|said| claim(said, at)).filter(|claim| claim.check().is_ok()).collect()
}

fn claim(said: Statement, at: Timestamp) -> Claim {
    let (value, topic) = (said.topic.clone(), Subject::Topic(said.topic));
    let stated = |subject| Claim::new(subject, 1.0, Basis::Stated);
    let mut claim = match said.claim {
        speech::Claim::Likes => Claim::new(topic, said.strength, Basis::Stated),
        speech::Claim::Dislikes => Claim::new(topic, -said.strength, Basis::Stated),
        speech::Claim::Never => Claim::new(topic, -1.0, Basis::Rule),
        speech::Claim::Intolerant => Claim::new(topic, -1.0, Basis::Intolerance),
        speech::Claim::Allergic => Claim::new(topic, -1.0, Basis::Allergy),
        speech::Claim::Allowed => Claim::new(topic, 0.0, Basis::Stated),
        speech::Claim::Seen => stated(Subject::Detail { attribute: Subject::SEEN.into(), value }),
        speech::Claim::Fact { attribute } if takes_one_value(&attribute) => {
            stated(Subject::Fact { attribute, value })
        }
        speech::Claim::Fact { attribute } | speech::Claim::Detail { attribute } => {
            stated(Subject::Detail { attribute, value })
        }
        speech::Claim::Instruction => stated(Subject::Instruction(value)),
        speech::Claim::Plan { when } => {
            let at = jiff::Timestamp::from_millisecond(at.0).ok();
            let date = at.and_then(|at| date_of(&when, TimeZone::system().to_datetime(at).date()));
            stated(Subject::Plan { what: value, when, date })
        }
    };
    if let speech::Holder::Other(name) = said.holder {
        claim.holder = Holder::Other(name);
    }
    claim
}

/// A held claim as the reader is shown it.
pub(crate) fn label(claim: &Claim) -> Label {
    let stated = match (&claim.subject, claim.subject.attribute()) {
        (_, Some(Subject::SEEN)) => speech::Claim::Seen,
        (_, Some(attribute)) => speech::Claim::Fact { attribute: attribute.to_owned() },
        (Subject::Instruction(_), _) => speech::Claim::Instruction,
        (Subject::Plan { when, .. }, _) => speech::Claim::Plan { when: when.clone() },
        _ if claim.strength > 0.0 => speech::Claim::Likes,
        _ => speech::Claim::Dislikes,
    };
    let holder = claim.holder.name().map(|name| speech::Holder::Other(name.to_owned()));
    let holder = holder.unwrap_or(speech::Holder::User);
    Label::of(&Statement::new(holder, stated, claim.subject.name(), claim.strength.abs()))
}

/// The claims that a new reading of `words` starts from: the grammar's `plain` ones, and those of
/// the `old` that must outlast it. Those are rules, claims that the user has since `corrected` or
/// pinned, and claims that are not in the words, which a caller must have given.
pub(crate) fn restart(
    old: &[Claim],
    plain: Vec<Claim>,
    words: &str,
    corrected: &HashSet<Key>,
) -> Vec<Claim> {
    let words = stems(words);
    let is_given = |claim: &Claim| {
        !claim.by_model && !stems(claim.subject.name()).iter().all(|word| words.contains(word))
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
            && stems(other.subject.name()) == stems(held.subject.name())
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
    let [of_plain, of_new] = [plain, new].map(|claim| stems(claim.subject.name()));
    let within = |inner: &[String], outer: &[String]| inner.iter().all(|it| outer.contains(it));
    let is_alike =
        plain.holder == new.holder && plain.subject.can_be_liked() == new.subject.can_be_liked();
    let is_said_once = || {
        let words = stems(text);
        of_plain.iter().any(|own| words.iter().filter(|word| *word == own).count() == 1)
    };
    // "My wife and I are allergic to nuts" names the nuts once, and protects both.
    let protects_another = new.is_medical() && plain.holder != new.holder;
    (within(&of_plain, &of_new) || within(&of_new, &of_plain))
        && (is_alike || is_said_once() && !protects_another)
}
