//! What is put to the user in a turn, and when a conversation ends.
//!
//! If no item agrees with every answer, the closest are recommended, with a note. If the user's
//! wishes rule out every item, the oldest wish is set aside, but a hard rule never is. Turns 15 and
//! 30 always recommend.

use super::{Dialogue, MAX_TURNS, Move, Turn, best};
use crate::ItemId;
use crate::catalog::{Facet, Item};
use crate::rank::Recommendation;

/// How many items are named to show what a concept is.
const EXAMPLES: usize = 2;

/// What to put to the user next.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Prompt {
    /// The policy's move, or `None` once the conversation is over.
    pub made: Option<Move>,
    /// The move in words, or why the conversation is over.
    pub text: String,
    /// The two items to choose between, or the recommended ones.
    pub items: Vec<Item>,
    /// For recommended items, their scores and reasons, in the same order.
    pub recommendations: Vec<Recommendation>,
    /// The item that the user took, once they have.
    pub accepted: Option<ItemId>,
    /// Set if not all that the user said can be met.
    pub note: Option<String>,
}

impl Prompt {
    /// The prompt that `decide` gives for the user's `wishes`. Those may rule every item out; then
    /// the oldest are dropped until an item is left, unless none would be left even so.
    pub fn relaxing<E>(
        wishes: &mut Vec<String>,
        mut decide: impl FnMut(&[String]) -> Result<Option<Self>, E>,
    ) -> Result<Self, E> {
        for dropped in 0..=wishes.len() {
            let Some(prompt) = decide(&wishes[dropped..])? else { continue };
            let note = |wish| format!("Nothing is left with “{wish}”, so that is set aside.");
            let note = wishes.drain(..dropped).next_back().map(note).or(prompt.note);
            return Ok(Self { note, ..prompt });
        }
        let why =
            "Nothing is left: every item has been turned down, finished, hidden or ruled out.";
        Ok(Self::closing(why.to_owned()))
    }

    fn closing(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl Dialogue<'_> {
    /// The prompt after the stored `turns`, or `None` if no item is left. The user has `answered`
    /// more turns than are stored if some were erased.
    pub fn prompt(mut self, turns: &[&Turn], answered: usize) -> Option<Prompt> {
        let catalog = self.ranker.catalog;
        if let Some(last) = turns.iter().find(|turn| turn.is_last()) {
            let text = match last.accepted().and_then(|id| catalog.item(id)) {
                Some(item) => format!("You chose “{}”.", item.label()),
                None => "Goodbye.".to_owned(),
            };
            return Some(Prompt { accepted: last.accepted().cloned(), ..Prompt::closing(text) });
        }
        if answered.max(turns.len()) >= MAX_TURNS {
            return Some(Prompt::closing(format!(
                "That makes {MAX_TURNS} turns, the most there can be. Try saying what you are after."
            )));
        }
        turns.iter().for_each(|turn| self.hear(turn));
        let made = self.next_move()?;
        let is_offer = matches!(made, Move::Recommend(_));
        let conflict = "Nothing fits all of your answers, so these come closest.";
        Some(Prompt {
            text: self.wording(&made),
            items: made.items().iter().filter_map(|id| catalog.item(id)).cloned().collect(),
            recommendations: if is_offer { self.recommendations() } else { Vec::new() },
            note: (is_offer && self.consistent_items().next().is_none()).then(|| conflict.into()),
            accepted: None,
            made: Some(made),
        })
    }

    /// What to say for a move. A concept's name says little alone, so its likeliest items follow.
    fn wording(&self, made: &Move) -> String {
        let (catalog, question) = (self.ranker.catalog, made.wording(self.aim));
        let facet = made.subject().and_then(|subject| catalog.facet(subject));
        let Some(facet @ Facet::Concept(_)) = facet else { return question };
        let members = self.scores.iter().filter(|&&(item, _)| catalog.has(item, facet));
        let title = |(item, _)| format!("“{}”", Item::label(&catalog.items()[item]));
        let titles: Vec<String> = best(members, EXAMPLES).into_iter().map(title).collect();
        format!("{question} It has {}.", titles.join(" and "))
    }
}
