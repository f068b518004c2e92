//! How what the user has said steers a ranking.

use std::sync::Arc;

use nearlore_core::catalog::{Catalog, Diet, Filter, Likeness, Meaning};
use nearlore_core::rank::Boost;
use nearlore_core::{Basis, Belief, Claim, Holder, Subject, Timestamp};
use nearlore_model::Error;
use nearlore_text::normalize;

use super::quality::Quality;
use super::{CACHED, Interpretation, Interpreter, Requirement, TAGS, TASTES, topic};
use crate::grammar::conditions::{Condition, Target};
use crate::grammar::instruction::parse_with_conditions;
use crate::lexicon::{Class, Classes};
use crate::with_plain_relations;

/// From this cosine on, a tag answers to a word, as "Comedy" does to "funny".
const AKIN: f32 = 0.55;
/// How many wanted terms of an instruction steer one ranking. All that keep items out do.
const TERMS: usize = 16;

impl Interpreter {
    /// How what the user has said, and asks for now, steers a ranking, and how the instruction was
    /// taken. If it names someone else, their tastes take the place of the user's; the user's hard
    /// rules and diet always hold.
    pub fn steer(
        &self,
        catalog: &Catalog,
        told: &[Belief],
        instruction: Option<&str>,
        now: Timestamp,
    ) -> (Vec<Boost>, Interpretation) {
        let instruction = instruction.unwrap_or_default();
        let guests = guests(told, instruction);
        let counts = |belief: &&Belief| match &belief.claim.holder {
            _ if !belief.claim.is_taste() => false,
            Holder::User => guests.is_empty() || belief.claim.is_rule(),
            other => guests.contains(other),
        };
        let (rules, tastes): (Vec<&Belief>, Vec<_>) =
            told.iter().filter(counts).partition(|belief| belief.claim.is_rule());
        let beliefs = rules.into_iter().chain(tastes.into_iter().take(TASTES));
        let mut boosts: Vec<Boost> = beliefs
            .map(|belief| Boost::of(belief, self.likeness(catalog, &belief.claim)))
            .collect();
        for belief in told.iter().filter(|belief| Diet::of(&belief.claim).is_some()) {
            if belief.claim.holder == Holder::User || guests.contains(&belief.claim.holder) {
                boosts.push(Boost::diet(belief, self.likeness(catalog, &belief.claim)));
            }
        }
        let is_seen = |belief: &&Belief| {
            let Claim { holder, subject, .. } = &belief.claim;
            let counts =
                if guests.is_empty() { *holder == Holder::User } else { guests.contains(holder) };
            counts && subject.attribute() == Some(Subject::SEEN)
        };
        for belief in told.iter().filter(is_seen) {
            boosts.push(Boost::seen(belief, catalog.titled(belief.claim.subject.name()).into()));
        }

        let now = jiff::Timestamp::from_millisecond(now.0).unwrap_or_default();
        let year = jiff::tz::Offset::UTC.to_datetime(now).year();
        let asked = parse_with_conditions(instruction, catalog, year);
        let mut taken = Interpretation::default();
        for (words, target) in merged(instruction, asked.conditions) {
            let followed = match target {
                Target::Bound(filter) | Target::Choice(_, filter) => {
                    Boost::filter(catalog, &filter).ok().zip(Some(Requirement::Filter(filter)))
                }
                Target::Item(item) => {
                    Boost::similar_to(catalog, &item).zip(Some(Requirement::SimilarTo(item)))
                }
                Target::Unknown => None,
            };
            let (boost, requirement) = followed.unzip();
            boosts.extend(boost);
            taken.note(&words, true, requirement);
        }
        let wanted = asked.wanted.iter().flat_map(|term| parts(catalog, term)).map(|it| (it, true));
        let unwanted = asked.unwanted.iter().map(|term| (term.as_str(), false));
        for (place, (term, wanted)) in wanted.chain(unwanted).enumerate() {
            if guests.iter().any(|guest| guest.is_named_in(&with_plain_relations(term))) {
                taken.note(term, true, Some(Requirement::Person));
                continue;
            }
            let counts = !wanted || place < TERMS;
            let likeness = counts.then(|| self.answering(catalog, instruction, term, wanted));
            let likeness = likeness.flatten().filter(|likeness| !likeness.is_empty());
            let requirement = likeness.as_ref().map(|likeness| match likeness.tag() {
                Some(tag) => Requirement::Tag(tag.to_owned()),
                None if likeness.has_matches() => Requirement::Words,
                None => Requirement::Meaning,
            });
            boosts.extend(likeness.map(|likeness| Boost::asked(term, wanted, likeness)));
            taken.note(term, wanted, requirement);
        }
        (boosts, taken)
    }

    /// The items that answer to one term of an instruction, if it can be told which do.
    fn answering(
        &self,
        catalog: &Catalog,
        instruction: &str,
        term: &str,
        wanted: bool,
    ) -> Option<Arc<Likeness>> {
        let basis = if wanted { Basis::Stated } else { Basis::Rule };
        let of = |words: &str| {
            self.likeness(catalog, &Claim::new(Subject::Topic(words.to_owned()), 1.0, basis))
        };
        let (word, said) = (normalize(term), format!(" {} ", normalize(instruction)));
        if catalog.column("tag")?.has_text(term) {
            return Some(of(term));
        }
        if !word.contains(char::is_alphabetic) && catalog.find_title(term).is_none() {
            return None;
        }
        // Nothing is known of this person, and "Sister Act" is not for them.
        if Classes::of(&word).has(Class::Relation) && said.contains(&format!(" my {word}")) {
            return Some(of(catalog.tag_named(of(term).tag()?)?));
        }
        // "A lighter" and "a light" are things.
        let is_noun = said.trim_end_matches([' ', '.', '?', '!']).ends_with(&format!(" a {word}"));
        let Some(quality) = Quality::of(&word).filter(|_| !is_noun) else { return Some(of(term)) };
        match quality.tags().find_map(|tag| catalog.tag_named(tag)) {
            Some(tag) => Some(of(tag)),
            None if quality.needs_tag() => None,
            None => Some(catalog.beyond_titles(&of(term), term).into()),
        }
    }

    /// If the embedder fails, this goes by words alone, and tries it again next time.
    fn likeness(&self, catalog: &Catalog, claim: &Claim) -> Arc<Likeness> {
        let key = (catalog.digest(), claim.subject.clone(), claim.basis);
        if let Some(likeness) = self.cache.lock().likenesses.get(&key) {
            return likeness.clone();
        }
        let by_meaning = || {
            let (Some(words), Some(embedder)) = (topic(claim), self.embedder()) else {
                return Ok(catalog.likeness(claim, Meaning::default()));
            };
            let vector = self.vectors(&[words])?.remove(0);
            let vector = Some(&*vector).filter(|_| catalog.embedder() == Some(embedder.id()));
            // A bare adjective says little to the embedder: "something funny" is far nearer to comedy.
            let (tags, phrased) = (catalog.common_tags(TAGS), format!("something {words}"));
            let tag = self.nearest(words, &tags, AKIN)?.or(self.nearest(&phrased, &tags, AKIN)?);
            Ok::<_, Error>(catalog.likeness(claim, Meaning { vector, tag }))
        };
        let Ok(likeness) = by_meaning().map(Arc::new) else {
            return Arc::new(catalog.likeness(claim, Meaning::default()));
        };
        let likenesses = &mut self.cache.lock().likenesses;
        if likenesses.len() * catalog.items().len() > CACHED * CACHED * 4 {
            likenesses.clear();
        }
        likenesses.entry(key).or_insert(likeness).clone()
    }
}

/// The conditions with their words, and any negation applied. Values of one attribute, as in "80s or
/// 90s", become one choice.
fn merged(instruction: &str, conditions: Vec<Condition>) -> Vec<(String, Target)> {
    let mut merged: Vec<(String, Target)> = Vec::new();
    for Condition { span, target, is_negated } in conditions {
        let words = format!("{}{}", if is_negated { "not " } else { "" }, &instruction[span]);
        let target = match target {
            Target::Bound(it) | Target::Choice(_, it) if is_negated => Target::Bound(it.negated()),
            Target::Item(_) if is_negated => Target::Unknown,
            target => target,
        };
        let earlier = merged.iter_mut().find_map(|(words, held)| match (held, &target) {
            (Target::Choice(name, held), Target::Choice(same, other)) if name == same => {
                Some((words, held, other))
            }
            _ => None,
        });
        match earlier {
            Some((earlier, held, other)) => {
                (*earlier, *held) =
                    (format!("{earlier} or {words}"), Filter::or(held.clone(), other.clone()));
            }
            None => merged.push((words, target)),
        }
    }
    merged
}

/// A wanted term, cut into its words if each is a tag or a quality, as in "light crime comedy".
fn parts<'t>(catalog: &Catalog, term: &'t str) -> Vec<&'t str> {
    let words: Vec<&str> = term.split_whitespace().collect();
    let is_tag = |word: &&str| catalog.tag_named(word).is_some();
    let stands_alone = |word: &&str| is_tag(word) || Quality::of(&normalize(word)).is_some();
    let is_cut = words.last().is_some_and(is_tag) && words.iter().all(stands_alone);
    let is_whole = || catalog.column("tag").is_some_and(|tags| tags.has_text(term));
    if is_cut && !is_whole() { words } else { vec![term] }
}

/// The other people, among those who are `told` of, whom an instruction asks for.
fn guests(told: &[Belief], instruction: &str) -> Vec<Holder> {
    let instruction = with_plain_relations(instruction);
    let claims = || told.iter().map(|belief| &belief.claim);
    let holders = || claims().map(|claim| &claim.holder);
    let mut guests: Vec<Holder> =
        holders().filter(|holder| holder.is_named_in(&instruction)).cloned().collect();
    // "For my son" means Theo, once it is known that the son is Theo.
    for claim in claims().filter(|claim| claim.holder == Holder::User) {
        let is_value = |name: &str| normalize(name) == normalize(claim.subject.name());
        if let Some(relation) = claim.subject.attribute().map(|it| Holder::Other(it.to_owned()))
            && relation.is_named_in(&instruction)
            && let Some(person) = holders().find(|it| it.name().is_some_and(is_value))
        {
            guests.extend([relation, person.clone()]);
        }
    }
    guests
}
