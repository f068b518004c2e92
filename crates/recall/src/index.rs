//! The index: scoring every entry for a question, and deciding which are relevant.
//!
//! Ranking and relevance are apart. A score orders the entries however poor they all are, while
//! relevance rests on two things that mean the same in any index: the share of the question that
//! an entry covers, and their cosine.

use foldhash::HashSet;
use nearlore_text::{Vector, Word, is_mostly_latin, smallest_words};

use crate::bm25::Bm25;
use crate::dates::Period;
use crate::dialogue::{Dialogue, Turn};
use crate::terms::{Term, terms};
use crate::{Entry, Hit, Question, english};

/// Bounds the time that a pasted page takes.
const MOST_TERMS: usize = 64;

/// With no vectors, an entry must cover this share of the question.
const COVERED: f32 = 0.35;
/// With vectors, covering this much is enough whatever the embedder thinks.
const WELL_COVERED: f32 = 0.6;
/// A cosine that is enough alone. For all-MiniLM-L6-v2, unrelated sentences seldom reach it.
const ALIKE: f32 = 0.3;
/// A cosine that is enough for an entry that is `COVERED`.
const SOMEWHAT_ALIKE: f32 = 0.2;
/// Once something is relevant, so is a turn of a conversation with this share of the best score.
const NEAR_THE_BEST: f32 = 0.4;

/// Memories, ready to be searched. It keeps no copy of their texts.
#[derive(Clone, Default)]
pub struct Index {
    words: Bm25,
    vectors: Vec<Vector>,
    dialogue: Dialogue,
}

impl Index {
    /// Adds an entry and returns its position, counted from 0. Push entries in time order.
    pub fn push(&mut self, entry: Entry<'_>) -> usize {
        let words = smallest_words(entry.text);
        self.words.push(terms(&words));
        self.dialogue.push(&entry, &words);
        self.vectors.push(Vector::new(entry.vector));
        self.vectors.len() - 1
    }

    /// Up to `limit` relevant entries, best first; none if nothing is relevant.
    ///
    /// Of two that score alike, the later comes first. Only the first 64 distinct terms of the
    /// question are matched by words.
    pub fn search(&self, question: &Question<'_>, limit: usize) -> Vec<Hit> {
        let mut hits = relevant(self, question);
        let order =
            |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(b.position.cmp(&a.position));
        if limit < hits.len() {
            hits.select_nth_unstable_by(limit, order);
            hits.truncate(limit);
        }
        hits.sort_unstable_by(order);
        hits
    }
}

/// Every relevant entry, in no order.
fn relevant(index: &Index, question: &Question<'_>) -> Vec<Hit> {
    let words = smallest_words(question.text);
    let matches = match_words(index, &words, question.at);
    let is_readable = question.multilingual || is_mostly_latin(question.text);
    let vector = Vector::new(if is_readable { question.vector } else { &[] });
    let (speakers, asks_when) = (index.dialogue.named(&words), english::asks_when(&words));

    let mut best = None;
    let mut scored = Vec::with_capacity(matches.len());
    for (position, (found, turn)) in matches.iter().zip(&index.dialogue.turns).enumerate() {
        let cosine = vector.cosine(&index.vectors[position]);
        let score =
            (found.strength + cosine.unwrap_or(0.0).max(0.0)) * prior(turn, &speakers, asks_when);
        let is_relevant = is_relevant(found.covered, cosine.map(|cosine| cosine - chatter(turn)));
        if is_relevant {
            best = Some(score.max(best.unwrap_or(0.0)));
        }
        scored.push((Hit { position, score }, is_relevant, turn.is_in_conversation()));
    }
    let Some(best) = best else { return Vec::new() };
    let kept = scored.into_iter().filter(|(hit, is_relevant, is_in_conversation)| {
        *is_relevant || (*is_in_conversation && hit.score >= NEAR_THE_BEST * best)
    });
    kept.map(|(hit, ..)| hit).collect()
}

fn is_relevant(covered: f32, cosine: Option<f32>) -> bool {
    match cosine {
        None => covered >= COVERED,
        Some(cosine) => {
            covered >= WELL_COVERED
                || cosine >= if covered >= COVERED { SOMEWHAT_ALIKE } else { ALIKE }
        }
    }
}

/// How much of a cosine is owed to a turn's being chat, and to the name before it.
fn chatter(turn: &Turn) -> f32 {
    if turn.speaker.is_some() && turn.is_in_conversation() { 0.1 } else { 0.0 }
}

/// How likely a turn is to hold an answer, whatever its subject.
fn prior(turn: &Turn, speakers: &[usize], asks_when: bool) -> f32 {
    let is_named = turn.speaker.is_some_and(|speaker| speakers.binary_search(&speaker).is_ok());
    let factors = [(is_named, 1.5), (asks_when && turn.tells_time, 1.4), (turn.ends_asking, 0.9)];
    factors.iter().filter(|factor| factor.0).map(|factor| factor.1).product()
}

/// How well an entry matches one term or, summed by the terms' shares, a whole question.
#[derive(Clone, Copy, Default)]
struct Match {
    /// From 0 to 1, however long the entry.
    covered: f32,
    /// Higher in a short entry, and for a repeated term.
    strength: f32,
}

impl Match {
    fn raise(&mut self, covered: f32, strength: f32) {
        *self = Self { covered: self.covered.max(covered), strength: self.strength.max(strength) };
    }
}

fn match_words(index: &Index, words: &[Word], now: Option<i64>) -> Vec<Match> {
    let turns = &index.dialogue.turns;
    let period = Period::find(words, now, turns.iter().filter_map(|turn| turn.at));
    let date_words = period.as_ref().map_or(0..0, |period| period.words.clone());
    let other_words = [&words[..date_words.start], &words[date_words.end..]].concat();

    let (mut sums, mut total) = (vec![Match::default(); turns.len()], f32::EPSILON);
    let mut add = |weight: f32, matches: Vec<Match>| {
        total += weight;
        for (sum, found) in sums.iter_mut().zip(matches) {
            sum.covered += weight * found.covered;
            sum.strength += weight * found.strength;
        }
    };
    for term in searched(&other_words) {
        let mut matches = vec![Match::default(); turns.len()];
        let holders = index.words.find(&term.key);
        let weight = term.weight * index.words.rarity(holders.len());
        for (position, strength) in holders {
            matches[position].raise(1.0, strength);
            for (neighbour, worth) in index.dialogue.neighbours(position) {
                matches[neighbour].raise(worth, worth * strength);
            }
        }
        add(weight, matches);
    }
    if let Some(period) = period {
        let matches = match_period(index, &period, &words[date_words]);
        let within = matches.iter().filter(|found| found.covered > 0.5).count();
        add(2.0 * index.words.rarity(within), matches);
    }
    let share = |sum: Match| Match { covered: sum.covered / total, strength: sum.strength / total };
    sums.into_iter().map(share).collect()
}

/// A date is one term, which an entry matches by its time or by naming the date too.
fn match_period(index: &Index, period: &Period, words: &[Word]) -> Vec<Match> {
    let turns = &index.dialogue.turns;
    let mut terms = terms(words);
    terms.retain(|term| term.key != "of");
    let mut held = vec![0; turns.len()];
    for (position, _) in terms.iter().flat_map(|term| index.words.find(&term.key)) {
        held[position] += 1;
    }
    let matches = turns.iter().zip(held).map(|(turn, held)| {
        let nearness = turn.at.map_or(0.0, |at| period.nearness(at, !turn.standalone));
        let worth = if held == terms.len() { 1.0 } else { nearness };
        Match { covered: worth, strength: worth }
    });
    matches.collect()
}

/// The distinct terms that carry weight.
fn searched(words: &[Word]) -> Vec<Term> {
    let mut terms = terms(words);
    let mut seen = HashSet::default();
    terms.retain(|term| {
        term.weight > 0.0 && seen.len() < MOST_TERMS && seen.insert(term.key.clone())
    });
    terms
}
