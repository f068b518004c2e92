//! Making sense of the user's words, with the embedder if there is one. The language model has no
//! part in this, so nothing here waits for it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nearlore_core::catalog::{Likeness, Meaning};
use nearlore_core::rank::Pull;
use nearlore_core::{
    Basis, Belief, BeliefId, Claim, Holder, Key, Subject, Timestamp, normalize, stems,
};
use nearlore_model::{Embedder, Error};
use nearlore_speech::{self as speech, Reader, Utterance};

use crate::{Catalog, Setback, statements};

/// From this cosine on, two topics are one thing in other words, as "sci-fi" and "science fiction".
const SAME: f32 = 0.8;
/// From this one on, a tag answers to a word, as "Comedy" does to "funny".
const AKIN: f32 = 0.55;
/// A topic is of the kind that is asked about unless one of these is nearer to it by this much. No
/// one cosine will do: "westerns" is further from "films" than "jazz" is from "sports".
const KINDS: [&str; 6] = ["films", "books", "music", "food", "sports", "animals"];
const NEARER: f32 = 0.06;
/// An embedder puts opposites as near as synonyms, so these are never taken for each other.
const OPPOSITES: [[&str; 2]; 12] = [
    ["long", "short"],
    ["old", "new"],
    ["happy", "sad"],
    ["light", "dark"],
    ["fast", "slow"],
    ["hot", "cold"],
    ["big", "small"],
    ["cheap", "expensive"],
    ["men", "women"],
    ["indoor", "outdoor"],
    ["sweet", "savoury"],
    ["fiction", "nonfiction"],
];
/// How many of a catalogue's tags are compared by meaning.
const TAGS: usize = 128;
/// How many stated tastes, strongest first, and terms of an instruction steer one ranking. Every
/// hard rule does.
const TASTES: usize = 64;
const TERMS: usize = 16;
/// A held belief is shown to the reader from this cosine on, after these additions for a word in
/// common and for being in the message before. Only so many of the newest are compared by meaning.
const RELATED: f32 = 0.2;
const SHARED_WORD: f32 = 0.3;
const LATEST: f32 = 0.3;
const BY_MEANING: usize = 256;
/// A cache that outgrows this many entries starts again.
const CACHED: usize = 2048;

pub(crate) struct Interpreter {
    embedder: Option<Arc<dyn Embedder>>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    vectors: HashMap<String, Arc<[f32]>>,
    /// By the catalogue's digest.
    likenesses: HashMap<([u8; 16], Subject, Basis), Arc<Likeness>>,
}

impl Interpreter {
    pub fn new(embedder: Option<Arc<dyn Embedder>>) -> Self {
        Self { embedder, cache: Mutex::default() }
    }

    pub fn embedder(&self) -> Option<&dyn Embedder> {
        self.embedder.as_deref()
    }

    /// Drops every text that has been cached.
    pub fn forget(&self) {
        *self.cache() = Cache::default();
    }

    /// The lasting claims that the grammar finds in `text`, which answers `previous`.
    /// It knows the catalogue's names and the subjects of the `held` rules.
    pub fn read<'a>(
        &self,
        text: &str,
        previous: &str,
        at: Timestamp,
        catalog: &'a Catalog,
        held: impl Iterator<Item = &'a Claim>,
    ) -> Vec<Claim> {
        let mut names = [catalog.names_in(text), catalog.names_in(previous)].concat();
        let (ruled, words) = (held.filter(|claim| claim.basis == Basis::Rule), normalize(text));
        names.extend(ruled.map(|it| it.subject.name()).filter(|it| words.contains(&normalize(it))));
        let utterance = Utterance::new(text).after(previous).with_names(&names);
        statements::claims(speech::read_by_rule(&utterance), at)
    }

    /// Gives each new taste the name of a tag, or of a `held` topic, that means the same. A rule and
    /// its lifting keep the user's words, and nothing takes the name of a rule's subject.
    pub fn rename<'a>(
        &self,
        claims: &mut [Claim],
        catalog: &'a Catalog,
        held: impl Iterator<Item = &'a Claim> + Clone,
    ) -> Option<Setback> {
        let is_free = |claim: &Claim| claim.is_taste() && !claim.is_rule();
        self.embedder().filter(|_| claims.iter().any(is_free))?;
        let rules = held.clone().filter(|claim| claim.is_rule());
        let ruled: Vec<Vec<String>> = rules.map(|rule| stems(rule.subject.name())).collect();
        let mut known = catalog.common_tags(TAGS);
        known.extend(held.clone().filter_map(topic));
        known.retain(|name| !ruled.contains(&stems(name)));
        let keys: HashSet<Key> = held.map(Claim::key).collect();
        for claim in claims.iter_mut().filter(|it| is_free(it) && !keys.contains(&it.key())) {
            let Some(said) = topic(claim) else { continue };
            match self.nearest(said, &known, SAME) {
                Ok(Some(same)) if numerals(same) == numerals(said) => {
                    claim.subject = Subject::Topic(same.to_owned());
                }
                Ok(_) => {}
                Err(error) => return Some(Setback::Embedder(error.to_string())),
            }
        }
        None
    }

    /// The few of the `earlier` claims, which come newest first, that a passage may be about. The
    /// first `latest` are from the message before it, and can be meant by "it" or "she".
    pub fn nearest_held<'a>(
        &self,
        passage: &str,
        earlier: &[&'a Claim],
        latest: usize,
    ) -> Vec<&'a Claim> {
        let words = stems(&format!("{passage} {}", speech::with_plain_relations(passage)));
        let shares_a_word = |claim: &Claim| {
            let own = claim.texts().flat_map(stems);
            own.filter(|word| !["i", "me", "my"].contains(&word.as_str()))
                .any(|it| words.contains(&it))
        };
        let shared = earlier.iter().map(|claim| shares_a_word(claim)).enumerate();
        let shortlist: Vec<(usize, bool)> =
            shared.filter(|&(at, shares)| shares || at < BY_MEANING).take(2 * BY_MEANING).collect();
        let texts = Vec::from_iter(shortlist.iter().map(|&(at, _)| earlier[at].statement()));
        let texts: Vec<&str> = texts.iter().map(String::as_str).chain([passage]).collect();
        // With no embedder, or one that fails, the newest are as likely as any.
        let vectors =
            self.embedder().filter(|_| texts.len() > 1).and_then(|_| self.vectors(&texts).ok());
        let score = |(place, &(at, shares)): (usize, &(usize, bool))| {
            let near = vectors.as_ref().map(|all| cosine(&all[place], &all[shortlist.len()]));
            (
                near.unwrap_or(RELATED)
                    + SHARED_WORD * f32::from(shares)
                    + LATEST * f32::from(at < latest),
                at,
            )
        };
        let mut best: Vec<(f32, usize)> = shortlist.iter().enumerate().map(score).collect();
        best.retain(|&(score, _)| score >= RELATED);
        best.sort_by(|a, b| b.0.total_cmp(&a.0));
        best.truncate(Reader::MAX_HELD);
        best.sort_by_key(|&(_, at)| std::cmp::Reverse(at));
        best.into_iter().map(|(_, at)| earlier[at]).collect()
    }

    /// How what the user has said, and asks for now, steers a ranking. If the instruction names
    /// someone else, their tastes take the place of the user's; the user's hard rules always hold.
    pub fn pulls(
        &self,
        catalog: &Catalog,
        told: &[Belief],
        instruction: Option<&str>,
    ) -> Vec<Pull> {
        let instruction = instruction.unwrap_or_default();
        let holders = told.iter().map(|belief| &belief.claim.holder);
        let names =
            |text: &str, holder: &Holder| holder.is_named_in(&speech::with_plain_relations(text));
        let mut guests: Vec<Holder> =
            holders.filter(|holder| names(instruction, holder)).cloned().collect();
        // "For my son" means Theo, once it is known that the son is Theo.
        for claim in told.iter().map(|belief| &belief.claim).filter(|it| it.holder == Holder::User)
        {
            let relation = claim.subject.attribute().map(|it| Holder::Other(it.to_owned()));
            let person = |other: &&Belief| {
                other
                    .claim
                    .holder
                    .name()
                    .is_some_and(|it| it.eq_ignore_ascii_case(claim.subject.name()))
            };
            let asked_for = relation.filter(|relation| names(instruction, relation));
            if let Some((relation, belief)) =
                asked_for.and_then(|it| Some((it, told.iter().find(person)?)))
            {
                guests.extend([relation, belief.claim.holder.clone()]);
            }
        }
        let counts = |belief: &&Belief| match &belief.claim.holder {
            _ if !belief.claim.is_taste() => false,
            Holder::User => guests.is_empty() || belief.claim.is_rule(),
            other => guests.contains(other),
        };
        let (rules, tastes): (Vec<&Belief>, Vec<_>) =
            told.iter().filter(counts).partition(|belief| belief.claim.is_rule());
        let beliefs = rules.into_iter().chain(tastes.into_iter().take(TASTES));
        let mut pulls: Vec<Pull> =
            beliefs.map(|belief| Pull::of(belief, self.likeness(catalog, &belief.claim))).collect();
        let is_seen = |belief: &&Belief| {
            let Claim { holder, subject, .. } = &belief.claim;
            let counts =
                if guests.is_empty() { *holder == Holder::User } else { guests.contains(holder) };
            counts && subject.attribute() == Some(Subject::SEEN)
        };
        for belief in told.iter().filter(is_seen) {
            pulls.push(Pull::seen(belief, catalog.titled(belief.claim.subject.name()).into()));
        }

        let asked = speech::parse_instruction(instruction);
        let names_a_guest = |term: &str| guests.iter().any(|guest| names(term, guest));
        for (terms, wanted) in [(&asked.wanted, true), (&asked.unwanted, false)] {
            for term in terms.iter().filter(|term| !names_a_guest(term)).take(TERMS) {
                let basis = if wanted { Basis::Stated } else { Basis::Rule };
                let claim = Claim::new(Subject::Topic(term.clone()), 1.0, basis);
                pulls.push(Pull::asked(term, wanted, self.likeness(catalog, &claim)));
            }
        }
        pulls
    }

    /// The user's own tastes, if `question` asks for them all or for those of a kind. "Westerns"
    /// shares no word with "Which films do I like?", and little of its meaning.
    pub fn tastes_asked_for(&self, question: &str, beliefs: &[Belief]) -> Vec<BeliefId> {
        let Some(kind) = speech::taste_asked_about(question) else { return Vec::new() };
        let is_of_kind = |belief: &&Belief| {
            let is_near = || {
                let vectors = self
                    .vectors(&[&[belief.claim.subject.name(), &kind][..], &KINDS].concat())
                    .ok()?;
                let [asked, rival] = [&vectors[1..2], &vectors[2..]].map(|kinds| {
                    kinds.iter().map(|kind| cosine(&vectors[0], kind)).fold(0.0, f32::max)
                });
                Some(asked > 0.0 && asked + NEARER >= rival)
            };
            kind.is_empty() || is_near() == Some(true)
        };
        let own = beliefs
            .iter()
            .filter(|belief| belief.claim.holder == Holder::User && belief.claim.is_taste());
        own.take(TASTES).filter(is_of_kind).map(|belief| belief.id).collect()
    }

    /// A vector for each of a few short texts, computing only those not seen before.
    pub fn vectors(&self, texts: &[&str]) -> Result<Vec<Arc<[f32]>>, Error> {
        let known: Vec<Option<Arc<[f32]>>> = {
            let cache = self.cache();
            texts.iter().map(|&text| cache.vectors.get(text).cloned()).collect()
        };
        let missing = texts.iter().zip(&known).filter(|(_, vector)| vector.is_none());
        let missing: Vec<&str> = missing.map(|(&text, _)| text).collect();
        let computed: Vec<Arc<[f32]>> = self.embed(&missing)?.into_iter().map(Arc::from).collect();
        let vectors = &mut self.cache().vectors;
        if vectors.len() > CACHED {
            vectors.clear();
        }
        vectors.extend(missing.iter().map(|&text| text.to_owned()).zip(computed.iter().cloned()));
        let mut computed = computed.into_iter();
        Ok(known.into_iter().filter_map(|vector| vector.or_else(|| computed.next())).collect())
    }

    /// A vector for each text, checked, since a host may supply the embedder. With no embedder,
    /// each has no dimensions.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let Some(embedder) = self.embedder().filter(|_| !texts.is_empty()) else {
            return Ok(vec![Vec::new(); texts.len()]);
        };
        let vectors = embedder.embed(texts)?;
        let sound = |vector: &Vec<f32>| {
            vector.len() == embedder.dimensions() && vector.iter().all(|value| value.is_finite())
        };
        if vectors.len() == texts.len() && vectors.iter().all(sound) {
            Ok(vectors)
        } else {
            Err(Error::Failed("it did not give one finite vector for each text".to_owned()))
        }
    }

    /// If the embedder fails, this goes by words alone, and tries it again next time.
    fn likeness(&self, catalog: &Catalog, claim: &Claim) -> Arc<Likeness> {
        let key = (catalog.digest(), claim.subject.clone(), claim.basis);
        if let Some(likeness) = self.cache().likenesses.get(&key) {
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
        let likenesses = &mut self.cache().likenesses;
        if likenesses.len() * catalog.items().len() > CACHED * CACHED * 4 {
            likenesses.clear();
        }
        likenesses.entry(key).or_insert(likeness).clone()
    }

    /// The one of `names` that is nearest to `words` in meaning, if it is at least this `near`.
    fn nearest<'a>(
        &self,
        words: &str,
        names: &[&'a str],
        near: f32,
    ) -> Result<Option<&'a str>, Error> {
        let vectors = self.vectors(&[&[words], names].concat())?;
        let scored = names.iter().zip(vectors[1..].iter().map(|other| cosine(&vectors[0], other)));
        let best = scored
            .filter(|&(name, cosine)| cosine >= near && !are_opposed(words, name))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        Ok(best.map(|(&name, _)| name))
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The words that number a thing, as in "E102", "Rocky II", "vitamin D" and "C#". An embedder
/// hardly sees them.
fn numerals(text: &str) -> Vec<String> {
    let is_numeral = |word: &&str| {
        word.contains(|c: char| c.is_numeric() || c == '+' || c == '#')
            || word.chars().all(char::is_uppercase)
                && word.chars().all(|c| word.len() == 1 || "IVX".contains(c))
    };
    let decade = |word: &str| {
        let is_decade = word.len() == 5 && word.ends_with("0s");
        word.get(2..).filter(|_| is_decade).unwrap_or(word).to_lowercase()
    };
    text.split_whitespace().filter(is_numeral).map(decade).collect()
}

/// Whether they are opposites, or two kinds of one thing, as "red wine" and "white wine" are.
fn are_opposed(a: &str, b: &str) -> bool {
    let numbers = [a, b].map(numerals);
    if numbers[0] != numbers[1] && numbers.iter().all(|numbers| !numbers.is_empty()) {
        return true;
    }
    let [a, b] = [a, b].map(|text| stems(&text.to_lowercase().replace("non-", "non")));
    let has = |words: &[String], word: &str| words.iter().any(|other| other == word);
    let are_kinds = a.len() > 1 && a.len() == b.len() && a != b && a.last() == b.last();
    are_kinds
        || OPPOSITES
            .iter()
            .any(|[one, other]| has(&a, one) && has(&b, other) || has(&a, other) && has(&b, one))
}

fn topic(claim: &Claim) -> Option<&str> {
    if let Subject::Topic(topic) = &claim.subject { Some(topic) } else { None }
}
