//! How what the user has said steers a ranking.

use std::sync::Arc;

use nearlore_core::catalog::{Catalog, Likeness, Meaning};
use nearlore_core::rank::Boost;
use nearlore_core::{Basis, Belief, Claim, Holder, Subject};
use nearlore_model::Error;
use nearlore_text::normalize;

use super::{CACHED, Interpreter, TAGS, TASTES, topic};
use crate::{parse_instruction, with_plain_relations};

/// From this cosine on, a tag answers to a word, as "Comedy" does to "funny".
const AKIN: f32 = 0.55;
/// How many wanted terms of an instruction steer one ranking. All that keep items out do.
const TERMS: usize = 16;

impl Interpreter {
    /// How what the user has said, and asks for now, steers a ranking. If the instruction names
    /// someone else, their tastes take the place of the user's; the user's hard rules always hold.
    pub fn boosts(
        &self,
        catalog: &Catalog,
        told: &[Belief],
        instruction: Option<&str>,
    ) -> Vec<Boost> {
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
        let is_seen = |belief: &&Belief| {
            let Claim { holder, subject, .. } = &belief.claim;
            let counts =
                if guests.is_empty() { *holder == Holder::User } else { guests.contains(holder) };
            counts && subject.attribute() == Some(Subject::SEEN)
        };
        for belief in told.iter().filter(is_seen) {
            boosts.push(Boost::seen(belief, catalog.titled(belief.claim.subject.name()).into()));
        }

        let asked = parse_instruction(instruction);
        let names_a_guest =
            |term: &str| guests.iter().any(|guest| guest.is_named_in(&with_plain_relations(term)));
        for (terms, wanted) in [(&asked.wanted, true), (&asked.unwanted, false)] {
            let most = if wanted { TERMS } else { usize::MAX };
            for term in terms.iter().filter(|term| !names_a_guest(term)).take(most) {
                let basis = if wanted { Basis::Stated } else { Basis::Rule };
                let claim = Claim::new(Subject::Topic(term.clone()), 1.0, basis);
                boosts.push(Boost::asked(term, wanted, self.likeness(catalog, &claim)));
            }
        }
        boosts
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
