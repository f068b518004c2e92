//! Who a clause is about, and the auxiliaries between them and the verb.

use crate::cues::{Cue, Sense};
use crate::lexicon::{Class, relation_key};
use crate::pattern::Words;
use crate::statement::Holder;
use crate::words::{Shape, Word};

/// The people that a clause starts with, and the rest of it. `other` is who "he" or "she" would be.
pub(crate) fn people<'w>(
    source: &str,
    words: &'w [Word],
    other: Option<&Holder>,
) -> Option<(Vec<Holder>, &'w [Word])> {
    let introduced = words.after("i have got?").and_then(|rest| person(source, rest, None));
    if let Some((holder, rest)) = introduced
        && let Some(rest) = rest.after("who")
    {
        return Some((vec![holder], rest));
    }
    let (first, rest) = person(source, words, other)?;
    let rest = rest.after("says|said that? he|she").unwrap_or(rest);
    let (holders, rest) = match rest.after("and").and_then(|rest| person(source, rest, other)) {
        Some((second, rest)) => (vec![first, second], rest),
        None => (vec![first], rest),
    };
    Some((holders, rest.after("both|all").unwrap_or(rest)))
}

fn person<'w>(
    source: &str,
    words: &'w [Word],
    other: Option<&Holder>,
) -> Option<(Holder, &'w [Word])> {
    if let Some(rest) = words.after("i|we|me") {
        return Some((Holder::User, rest));
    }
    if let Some(rest) = words.after("he|she|they") {
        return Some((other?.clone(), rest));
    }
    let written =
        |word: &Word| source[word.span.clone()].split(['\'', '’']).next().map(String::from);
    let owned = words.after("one_of? my|our|the|a");
    let phrase = owned.unwrap_or(words);
    let reach = if owned.is_some() { 4 } else { 1 };
    let described = phrase.iter().take(reach).take_while(|word| word.is_content());
    let mine = words.starts("my|our");
    let related = |word: &Word| word.is(Class::Relation) || mine && word.is(Class::Job);
    if let Some(at) = described.into_iter().position(related) {
        let mut key = relation_key(&phrase[at].text).to_owned();
        let mut rest = phrase[at + 1..].after("of_mine?")?;
        // "My sister's boyfriend" is not the sister.
        if let Some(later) = rest.after("'s <relation>") {
            key = format!("{key}'s {}", relation_key(&rest[rest.len() - later.len() - 1].text));
            rest = later;
        }
        if let Some((name, later)) = rest.split_first().filter(|(name, _)| is_name(name)) {
            // People have many friends and few sisters, so a friend goes by name.
            if phrase[at].among("friend|mate|colleague|coworker|neighbour|neighbor|cousin") {
                key = written(name)?;
            }
            rest = later;
        }
        let generic =
            owned.is_none() && phrase[at].among("kids|children|girls|boys|friends|parents");
        return (!generic).then_some((Holder::Other(key), rest));
    }
    let length = words.iter().take(2).take_while(|word| is_name(word)).count();
    let (name, rest) = words.split_at(length);
    // "Cats hate water" has the shape of "Tom hates jazz", but not its verb.
    let singular = rest.iter().find(|word| !word.is_adverb()).is_some_and(|verb| {
        verb.text.ends_with('s') || verb.text.ends_with("ed") || verb.among("can|did|and|never")
    });
    let name: Vec<String> = name.iter().filter_map(written).collect();
    (singular && length > 0).then(|| (Holder::Other(name.join(" ")), rest))
}

fn is_name(word: &Word) -> bool {
    let capital = matches!(word.shape, Shape::Initial | Shape::Proper);
    capital && word.classes.0 == 0 && !word.text.ends_with("ing")
}

/// What the auxiliaries before a verb make of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Manner {
    pub negated: bool,
    /// A form of "be" has come.
    pub copula: bool,
    /// "Used to".
    pub former: bool,
    /// "Was" or "did".
    pub past: bool,
    /// "Would".
    pub wished: bool,
    /// "Might" or "will".
    pub unsure: bool,
}

/// A cue, found.
pub(crate) struct Predicate<'w> {
    pub pattern: &'static str,
    pub sense: Sense,
    pub manner: Manner,
    pub object: &'w [Word],
}

impl<'w> Predicate<'w> {
    pub fn plain(pattern: &'static str, sense: Sense, object: &'w [Word]) -> Self {
        Self { pattern, sense, manner: Manner::default(), object }
    }

    /// The sense once the auxiliaries have had their say: "would love" is only a wish, and after an
    /// "if" not even that.
    pub fn sense_in(&self, conditional: bool) -> Sense {
        let Manner { wished, unsure, past, copula, .. } = self.manner;
        match self.sense {
            _ if unsure || wished && conditional => Sense::Nothing,
            Sense::Love | Sense::Like | Sense::Wish if wished => Sense::Wish,
            Sense::Dislike | Sense::Hate | Sense::Refusal if wished => Sense::Refusal,
            _ if wished => Sense::Nothing,
            Sense::Fact(_) | Sense::Allergy if past && copula => Sense::Nothing,
            sense => sense,
        }
    }

    /// The "hike" of "I like to hike".
    pub fn activity(&self) -> Option<&'w [Word]> {
        let verb = self.object.after("to").filter(|_| !self.manner.wished)?;
        let figure = verb.starts("bother|admit|disagree|interrupt|complain|brag|break|disappoint");
        (self.sense != Sense::Wish && !figure && verb.first()?.is_content()).then_some(verb)
    }
}

impl Manner {
    /// More auxiliaries and adverbs in a row than anyone uses.
    const LONGEST: usize = 8;

    /// The words after each further auxiliary, starting with none.
    pub fn steps(words: &[Word]) -> impl Iterator<Item = (Self, &[Word])> {
        std::iter::successors(Some((Self::default(), words)), |&(manner, words)| manner.step(words))
            .take(Self::LONGEST)
    }

    fn step(mut self, words: &[Word]) -> Option<(Self, &[Word])> {
        const STARTING: &str = "tend~_to|come_to|grown_to|started_to|starting_to|started|learned_to|\
            learnt_to|happen_to|seem_to|kind_of|sort_of|a_bit|a_little|very_much|not_only";
        let mut flag =
            |pattern, set: fn(&mut Self)| words.after(pattern).inspect(|_| set(&mut self));
        let rest = flag(STARTING, |_| ())
            .or_else(|| flag("used_to|use_to|once", |m| m.former = true))
            .or_else(|| flag("not|never|no_longer|hardly", |m| m.negated = !m.negated))
            .or_else(|| flag("am|is|are|be|been|'s|become|became", |m| m.copula = true))
            .or_else(|| flag("was|were", |m| (m.copula, m.past) = (true, true)))
            .or_else(|| flag("did|had", |m| m.past = true))
            .or_else(|| flag("would", |m| m.wished = true))
            .or_else(|| flag("might|may|will|could|should|can", |m| m.unsure = true))
            .or_else(|| flag("do|does|have|has", |_| ()))?;
        Some((self, rest))
    }
}

/// The first cue that the words start with, once any auxiliaries are passed. `states` need a "be".
pub(crate) fn predicate<'w>(
    words: &'w [Word],
    verbs: &[Cue],
    states: &[Cue],
) -> Option<Predicate<'w>> {
    Manner::steps(words).find_map(|(manner, words)| {
        let states = if manner.copula { states } else { &[] };
        // "I am like Tom" has no verb "like", but "I am loving jazz" has a verb.
        let verbs = if manner.copula && words.starts("like") { &[] } else { verbs };
        cue(words, states, manner).or_else(|| cue(words, verbs, manner))
    })
}

/// The first of the cues that the words start with.
pub(crate) fn cue<'w>(words: &'w [Word], cues: &[Cue], manner: Manner) -> Option<Predicate<'w>> {
    cues.iter().find_map(|&(pattern, plain, negated)| {
        let found = words.matching(pattern)?;
        // A gap must not swallow an auxiliary that the next step would read.
        if found.gap.is_some_and(|gap| manner.step(gap).is_some()) {
            return None;
        }
        let sense = if manner.negated { negated } else { plain };
        Some(Predicate { pattern, sense, manner, object: found.gap.unwrap_or(found.rest) })
    })
}
