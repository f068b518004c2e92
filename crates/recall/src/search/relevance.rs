//! Whether a passage bears on the question at all. The cosines suit all-MiniLM-L6-v2.
//!
//! A passage's coverage is the share of the question's words that it holds or borrows. Each of
//! those words is also embedded by itself, and loose coverage counts the ones that the passage has
//! something like. That tells "passport number" from "employee number", though the two sentences
//! are alike. Once one passage is relevant, those with nearly its score are returned too.

use super::{Search, WITHIN};
use crate::Intent;
use crate::cues::Cue;
use crate::matching::Wanted;
use crate::question::{KEYWORDS, Sought};
use crate::thesaurus::FOOD;

/// With no vectors, a passage must have this share of the question's terms.
const COVERED: f32 = 0.45;
/// With vectors, having this share is enough whatever the embedder thinks.
const WELL_COVERED: f32 = 0.7;
/// Otherwise its loose coverage and its cosine must add up to this, or to the second in the turn of
/// someone whom the question names.
const SUPPORTED: [f32; 2] = [0.85, 0.6];
/// How much of a sentence's cosine is lost among the others in a passage of a long note.
const DILUTED: f32 = 0.2;
/// Between these cosines with one word, a passage goes from nothing like it to nearly having it.
const ALIKE: [f32; 2] = [0.2, 0.5];
/// The cosine from which a preference bears on a request for advice, and on any other request.
const BEARS: [f32; 2] = [0.12, 0.25];
/// A memory of more passages than this has most of the words that its user has reason to ask by.
const MANY: usize = 300;

/// How much of a question a passage has.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Coverage {
    /// The share of its terms, with rare ones counting most.
    exact: f32,
    /// The same, with the terms that it only has something like.
    pub loose: f32,
    /// Whether it has nothing like a part of what is asked for, as "wifi router" of "wifi password".
    has_gap: bool,
    /// Whether it is about someone other than the question is.
    pub is_of_another: bool,
    /// Whether it has the person, and nothing of what is asked about them.
    is_only_subject: bool,
}

/// How closely a preference bears on a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bearing {
    /// Only its meaning can show that it does.
    Possible = 1,
    /// They share a topic.
    Topic,
    /// It is an allergy or a diet, and the request is about food.
    Diet,
}

impl Search<'_> {
    pub(super) fn is_relevant(&self, passage: usize, coverage: &Coverage) -> bool {
        let terms = || self.parsed.terms.iter().filter(|term| term.weight == 1.0);
        let (is_lookup, count) = (self.is_lookup(), terms().count());
        let is_then = self.period.as_ref().is_some_and(|(_, fits)| fits[passage] >= WITHIN);
        // "What did I get yesterday?" can be answered in any words, so all of yesterday may bear.
        let is_open = count <= 1 && !terms().any(|term| term.is_owned);
        let is_of_that_time = is_then
            && (is_lookup || count == 0)
            && !coverage.is_of_another
            && (is_open || coverage.loose >= 0.3);
        let is_of_another_time = self.period.is_some()
            && is_lookup
            && !is_then
            && !self.names_speaker
            && (count == 0 || count == 1 && self.is_limited_in_time());
        let least = BEARS[usize::from(self.parsed.intent != Intent::Advice)];
        let bears = self.bearing(passage).is_some_and(|bearing| {
            bearing != Bearing::Possible
                || self.cosine(passage).is_some_and(|cosine| cosine >= least)
        });
        is_of_that_time || bears || !is_of_another_time && self.answers(passage, coverage, count)
    }

    /// `terms` counts the question's whole words.
    fn answers(&self, passage: usize, coverage: &Coverage, terms: usize) -> bool {
        let turn = self.turn(passage);
        let is_by_named = self.names_speaker && self.is_by_named(turn);
        let doubt = match coverage {
            Coverage { is_of_another: true, .. } if self.is_lookup() && !is_by_named => {
                return false;
            }
            Coverage { is_only_subject: true, .. } => 0.3,
            Coverage { has_gap: true, .. } if terms <= 2 => 0.2,
            _ => 0.0,
        };
        // Among many passages some are alike by chance, and a word that none has was not spoken of.
        let is_unheard =
            |(term, wanted): (&Sought, &Wanted)| term.weight == 1.0 && wanted.is_unknown();
        let is_chance = self.index.vectors.len() > MANY
            && terms <= 2
            && self.parsed.terms.iter().zip(&self.wanted).any(is_unheard);
        // An assistant's reply touches on many things that are not so of the user.
        let is_aside = turn.by_assistant
            && turn.is_in_conversation
            && self.is_lookup()
            && self.parsed.is_personal;
        let is_aside = is_aside || self.is_anothers(passage);
        let doubt = doubt
            + if self.is_lookup() && is_chance && !is_by_named || is_aside { 0.3 } else { 0.0 };
        match self.cosine(passage) {
            None => coverage.exact >= COVERED + doubt / 2.0,
            Some(cosine) => {
                let is_part = turn.part > 0
                    || self.index.dialogue.turns.get(passage + 1).is_some_and(|it| it.part > 0);
                let is_diluted = is_part && !turn.is_in_conversation && coverage.exact > 0.0;
                let cosine = cosine + if is_diluted { DILUTED } else { 0.0 };
                coverage.exact >= WELL_COVERED && !is_aside
                    || coverage.loose + cosine >= SUPPORTED[usize::from(is_by_named)] + doubt
            }
        }
    }

    /// Whether the user asks about themselves, and the passage is about someone else.
    pub(super) fn is_anothers(&self, passage: usize) -> bool {
        self.parsed.is_about_self && self.index.cues[passage].0.has(Cue::Another)
    }

    /// `None` unless the passage is a preference, and the question is one that it could bear on.
    pub(super) fn bearing(&self, passage: usize) -> Option<Bearing> {
        let ((cues, topics), parsed) = (self.index.cues[passage], &self.parsed);
        if cues.has(Cue::Diet) && parsed.topics & FOOD != 0 {
            let is_about_memory = parsed.is_past
                || parsed.words.len() <= KEYWORDS
                || parsed.terms.iter().any(|term| term.is_owned);
            return (!self.is_lookup() || !is_about_memory).then_some(Bearing::Diet);
        }
        let is_preference =
            || [Cue::Preference, Cue::Diet, Cue::Instruction].iter().any(|&cue| cues.has(cue));
        let bearing = if topics & parsed.topics == 0 { Bearing::Possible } else { Bearing::Topic };
        (!self.is_lookup() && is_preference()).then_some(bearing)
    }

    pub(super) fn coverage(&self, passage: usize) -> Coverage {
        let (mut found, mut total) = (Coverage::default(), f32::EPSILON);
        // For the people and names, and for the other whole words: whether any is there.
        let (mut has_subject, mut has_rest) = (None, None);
        for ((term, wanted), probe) in self.parsed.terms.iter().zip(&self.wanted).zip(&self.probes)
        {
            let exact = wanted.covered(self.index, passage);
            let cosine = probe.as_ref().and_then(|it| it.cosine(&self.index.vectors[passage]));
            // With no vectors for single words, the whole question's stands in for each.
            let is_unprobed = term.probe.is_some() && probe.is_none();
            let cosine = if is_unprobed { self.cosine(passage) } else { cosine };
            let alike = cosine.map_or(0.0, |cosine| (cosine - ALIKE[0]) / (ALIKE[1] - ALIKE[0]));
            let loose = alike.clamp(0.0, 0.9).max(exact);
            let emphasis = if term.is_owned { 1.5 } else { 1.0 };
            let weight = wanted.weight * if term.weight < 0.5 { 0.5 } else { emphasis };
            found.exact += weight * exact;
            found.loose += weight * loose;
            total += weight;
            found.is_of_another |= wanted.is_foreign(self.index, passage);
            if term.is_subject {
                has_subject = has_subject.max(Some(exact > 0.0));
                found.is_of_another |= (term.is_owned || term.is_owner) && exact == 0.0;
            } else if term.weight == 1.0 {
                has_rest = has_rest.max(Some(loose >= 0.2));
                found.has_gap |= (term.is_owned || term.ends_compound) && loose < 0.15;
            }
        }
        found.is_of_another |= has_subject == Some(false);
        found.is_only_subject = has_subject == Some(true) && has_rest == Some(false);
        Coverage { exact: found.exact / total, loose: found.loose / total, ..found }
    }
}
