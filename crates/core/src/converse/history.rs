//! What earlier conversations leave behind: how this user answers, and what their introduction said.
//!
//! For an introduction, the user is taken as a mix of up to 512 base tastes, each that of one item
//! and its like, spread evenly over the pack's concepts. Each question is the one that is expected
//! to narrow the mix most.

use std::sync::Arc;

use super::likelihood::{Likelihood, QuestionKind};
use super::posterior::Posterior;
use super::{Aim, Answer, Move, Turn};
use crate::EventId;
use crate::catalog::{Blend, Catalog, ItemIndex};

/// How many base tastes a catalogue has at most.
const BASE_TASTES: usize = 512;
/// What each count is worth after one more of its kind.
const DECAY: f32 = 0.95;

/// The part of a user's experience that comes from conversations.
#[derive(Debug, Clone, Default)]
pub(crate) struct DialogueHistory {
    /// As it was before the newest conversation.
    before: AnswerRates,
    /// The turns of that one.
    newest: Vec<Turn>,
    pub mix: Option<Arc<TasteMix>>,
}

/// How readily the user answers each kind of question, and how readily they give up.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct AnswerRates {
    asked: [f32; QuestionKind::COUNT],
    unsure: [f32; QuestionKind::COUNT],
    conversations: f32,
    left: f32,
}

/// The user as a mix of base tastes. Each is the taste for one item and its like, and they are
/// spread evenly over the pack's concepts, so every device has the same ones.
#[derive(Debug)]
pub(crate) struct TasteMix {
    /// The log-odds of each.
    pub(super) tastes: Vec<(ItemIndex, f32)>,
    /// How the mix departs from an even one.
    pub leaning: Blend,
    /// The newest answer behind it.
    pub event: EventId,
}

impl DialogueHistory {
    pub fn observe(&mut self, catalog: &Catalog, turn: &Turn, event: &EventId) {
        if self.newest.last().is_some_and(|last| last.conversation() != turn.conversation()) {
            self.before = self.rates_before(catalog, turn.conversation());
            self.newest.clear();
        }
        if self.newest.len() < super::MAX_TURNS {
            self.newest.push(turn.clone());
        }
        if turn.aim() == Aim::Introduce
            && let Some(likelihood) = Likelihood::of(catalog, turn)
        {
            let mut tastes = self.base_tastes(catalog);
            tastes.iter_mut().for_each(|(item, odds)| *odds += likelihood.value(catalog, *item));
            let even = tastes.iter().map(|&(item, _)| (item, -1.0 / tastes.len() as f32));
            let leaning = Blend::new(catalog, even.chain(Posterior::of(&tastes).0));
            self.mix = Some(Arc::new(TasteMix { tastes, leaning, event: event.clone() }));
        }
    }

    /// Each base taste, with its log-odds so far.
    pub(super) fn base_tastes(&self, catalog: &Catalog) -> Vec<(ItemIndex, f32)> {
        if let Some(mix) = &self.mix {
            return mix.tastes.clone();
        }
        let items = catalog.tree.members(0);
        let count = items.len().min(BASE_TASTES);
        (0..count).map(|at| (items[at * items.len() / count], 0.0)).collect()
    }

    pub(super) fn rates_before(&self, catalog: &Catalog, conversation: u64) -> AnswerRates {
        let mut rates = self.before;
        let earlier = self.newest.iter().filter(|turn| turn.conversation() != conversation);
        earlier.for_each(|turn| rates.note(catalog, turn));
        rates
    }
}

impl AnswerRates {
    pub fn note(&mut self, catalog: &Catalog, turn: &Turn) {
        let count = |total: &mut f32, is: bool| *total = *total * DECAY + f32::from(is);
        let kind = match turn.made() {
            Move::Ask(subject) => catalog.facet(subject).map(QuestionKind::of),
            Move::Compare(_) => Some(QuestionKind::Choice),
            Move::Recommend(_) => None,
        };
        if let Some(kind) = kind {
            count(&mut self.asked[kind as usize], true);
            count(&mut self.unsure[kind as usize], turn.answer() == Answer::Unsure);
        }
        if turn.is_last() {
            count(&mut self.conversations, true);
            count(&mut self.left, turn.answer() == Answer::Leave && kind.is_some());
        }
    }

    /// The chance of "I don't know", starting from one in five.
    pub fn unsure(&self, kind: QuestionKind) -> f32 {
        (self.unsure[kind as usize] + 0.4) / (self.asked[kind as usize] + 2.0)
    }

    /// From 0 to 1: whether the user has walked out on a question. Once is telling.
    pub fn impatience(&self) -> f32 {
        (self.left / (1.0 + 0.1 * self.conversations)).min(1.0)
    }
}
