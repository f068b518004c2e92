//! Conversations: the ranker's own [`Policy`](crate::policy::Policy), with a move for each question
//! and one for recommending.
//!
//! An item's score is read as the log-odds that it is the one wanted, and each answer adds to it.
//! The policy sees how much each question would settle, and how likely a list is to be taken.

mod clue;
mod doubt;
mod feedback;
mod openings;
mod talk;
mod turn;

use self::clue::Clue;
pub(crate) use self::feedback::learn;
pub use self::feedback::{Step, adapt};
pub use self::openings::Opening;
use self::talk::Manner;
pub(crate) use self::talk::Talk;
pub use self::turn::{Aim, Answer, Move, Turn};
use crate::catalog::{Facet, ItemIndex};
use crate::rank::{
    Cause, CauseKind, Ranker, RankingPolicy, Recommendation, Request, UnknownCandidate,
};
use crate::{ItemId, Subject};

/// The policy plans to finish within this many turns, and always recommends in the last of them.
pub const ROUND: usize = 15;
/// The most turns of one conversation.
pub const MAX_TURNS: usize = 2 * ROUND;
/// How many questions an introduction asks.
pub const INTRODUCTION: usize = 10;
/// How many items are named to show what a concept is.
const EXAMPLES: usize = 2;

/// One conversation under way.
#[derive(Clone)]
pub struct Dialogue<'a> {
    ranker: &'a Ranker<'a>,
    request: &'a Request,
    aim: Aim,
    /// The items that are still open, or for an introduction the base tastes.
    scores: Vec<(ItemIndex, f32)>,
    clues: Vec<Clue>,
    manner: Manner,
    turns: usize,
    questions_in_a_row: usize,
    asked: Vec<String>,
    compared: Vec<ItemIndex>,
    refused: Vec<ItemId>,
}

impl<'a> Dialogue<'a> {
    /// The start of this `conversation`. The request's count is the length of a list.
    ///
    /// The answers of an introduction are lasting, so they come through the ranker's experience,
    /// and the dialogue must be made anew after each.
    pub fn new(
        ranker: &'a Ranker<'a>,
        request: &'a Request,
        conversation: u64,
        aim: Aim,
    ) -> Result<Self, UnknownCandidate> {
        let (talk, pool) = (&ranker.experience.talk, request.pool(ranker.catalog)?.into_iter());
        let scores = match aim {
            Aim::Find => {
                pool.filter_map(|item| Some((item, ranker.score(item, request)?))).collect()
            }
            Aim::Introduce => talk.base_tastes(ranker.catalog),
        };
        Ok(Self {
            ranker,
            request,
            aim,
            scores,
            clues: Vec::new(),
            manner: talk.manner_before(ranker.catalog, conversation),
            turns: 0,
            questions_in_a_row: 0,
            asked: Vec::new(),
            compared: Vec::new(),
            refused: Vec::new(),
        })
    }

    /// Takes in the next turn.
    pub fn hear(&mut self, turn: &Turn) {
        let (catalog, made) = (self.ranker.catalog, turn.made());
        let is_offer = matches!(made, Move::Recommend(_));
        self.turns += 1;
        self.questions_in_a_row = if is_offer { 0 } else { self.questions_in_a_row + 1 };
        self.manner.note(catalog, turn);
        self.asked.extend(made.subject().map(|subject| subject.name().to_owned()));
        let shown: Vec<ItemIndex> =
            made.items().iter().filter_map(|id| catalog.position(id)).collect();
        self.compared.extend(shown.iter().filter(|_| !is_offer));
        let is_refused = turn.answer() == Answer::No || is_offer && turn.answer() == Answer::Unsure;
        self.refused.extend(made.items().iter().filter(|_| is_refused).cloned());
        if self.aim == Aim::Introduce {
            return;
        }
        if is_refused && !shown.is_empty() {
            self.scores.retain(|(item, _)| !shown.contains(item));
        }
        if let Some(clue) = Clue::of(catalog, turn) {
            self.scores.iter_mut().for_each(|(item, score)| *score += clue.value(catalog, *item));
            self.clues.push(clue);
        }
    }

    /// The move that the user's own policy scores highest. `None` if no item is left.
    pub fn next_move(&self) -> Option<Move> {
        let openings = self.openings();
        Some(openings[best_of(&openings, &self.ranker.policy)?].made.clone())
    }

    /// What to say for a move. A concept's name says little alone, so its likeliest items follow.
    pub fn wording(&self, made: &Move) -> String {
        let (catalog, question) = (self.ranker.catalog, made.wording(self.aim));
        let Some(facet @ Facet::Concept(_)) =
            made.subject().and_then(|subject| catalog.facet(subject))
        else {
            return question;
        };
        let members = self.scores.iter().filter(|&&(item, _)| catalog.has(item, facet));
        let titles = best(members, EXAMPLES)
            .into_iter()
            .map(|(item, _)| format!("“{}”", catalog.items()[item].label()));
        format!("{question} It has {}.", titles.collect::<Vec<_>>().join(" and "))
    }

    /// What would be recommended now, with the answers among the causes.
    pub fn recommendations(&self) -> Vec<Recommendation> {
        let (ranker, catalog) = (self.ranker, self.ranker.catalog);
        if self.aim == Aim::Introduce {
            let request = self.request.first(self.count()).excluding(self.refused.iter().cloned());
            return ranker.recommend(&request).unwrap_or_default();
        }
        let present = |(item, score)| {
            let answers = self.clues.iter().filter_map(|clue| {
                let contribution = clue.value(catalog, item);
                let text = (contribution != 0.0).then(|| clue.clause(catalog, contribution))?;
                Some(Cause { kind: CauseKind::Asked, contribution, text })
            });
            ranker.present(item, score, self.request, answers)
        };
        self.best().into_iter().map(present).collect()
    }

    /// Whether any open item agrees with every yes and no.
    pub fn is_consistent(&self) -> bool {
        self.agreeing().next().is_some()
    }

    /// How many open items agree with every yes and no, and the subject not yet asked that divides
    /// them most evenly. This is the textbook way to ask, which the policy is measured against.
    pub fn evenest_question(&self) -> (usize, Option<Subject>) {
        let catalog = self.ranker.catalog;
        let even = doubt::Doubt::of(
            self.agreeing().map(|item| (item, 0.0)).collect::<Vec<_>>().into_iter(),
        );
        let facets = even.sample().facets(catalog, self.aim).into_iter();
        let mut subjects =
            facets.filter(|&(_, gain)| gain > 0.0).map(|(facet, _)| catalog.subject(facet));
        (
            even.0.len(),
            subjects.find(|subject| !self.asked.iter().any(|name| name == subject.name())),
        )
    }

    /// The items that would be recommended now, without their reasons.
    pub fn shortlist(&self) -> Vec<ItemId> {
        self.best().iter().map(|&(item, _)| self.ranker.catalog.items()[item].id.clone()).collect()
    }

    /// How many open items score higher than this one. For training.
    pub fn rank_of(&self, item: &ItemId) -> Option<usize> {
        let item = self.ranker.catalog.position(item)?;
        let &(_, own) = self.scores.iter().find(|&&(other, _)| other == item)?;
        Some(self.scores.iter().filter(|&&(_, score)| score > own).count())
    }

    fn agreeing(&self) -> impl Iterator<Item = ItemIndex> {
        let items = self.scores.iter().map(|&(item, _)| item);
        items.filter(|&item| !self.clues.iter().any(|clue| clue.misses(self.ranker.catalog, item)))
    }

    fn count(&self) -> usize {
        self.request.count.clamp(1, Move::MAX_ITEMS)
    }

    fn best(&self) -> Vec<(ItemIndex, f32)> {
        best(self.scores.iter(), self.count())
    }
}

/// Best first; of equals, the one listed first.
fn best<'a>(
    scores: impl Iterator<Item = &'a (ItemIndex, f32)>,
    count: usize,
) -> Vec<(ItemIndex, f32)> {
    let mut best: Vec<(ItemIndex, f32)> = Vec::new();
    for &(item, score) in scores {
        if best.len() < count || score > best[count - 1].1 {
            best.insert(best.partition_point(|&(_, other)| other >= score), (item, score));
            best.truncate(count);
        }
    }
    best
}

/// The position of the opening that `policy` scores highest; the first of equals.
pub fn best_of(openings: &[Opening], policy: &RankingPolicy) -> Option<usize> {
    let scored = openings.iter().map(|opening| policy.score(&opening.features)).enumerate();
    scored.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
}
